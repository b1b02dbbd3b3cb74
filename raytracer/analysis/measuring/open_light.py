"""The direct light that would reach the meters if nothing cast shadows."""

from typing import NamedTuple

import numpy as np

from raytracer.analysis import sampling
from raytracer.analysis.measuring.readings import with_lux
from raytracer.analysis.sampling import Probe
from raytracer.geometry.pieces import pieces_of
from raytracer.lights.sections import Lamp
from raytracer.scene.loading import Scene

_SIX_WAYS = np.concatenate([np.eye(3), -np.eye(3)])
_SAMPLES = 16
_MOST_SOURCES = 64


class OpenLight(NamedTuple):
    """Rough values, in a row of red, green, blue and lux for each meter."""

    facing: np.ndarray
    turned: np.ndarray  # on the meter when turned to the best of six directions; 0 where that was not asked for


def open_light(scene: Scene, meters: list[Probe], seed: int, threads: int | None, turns_all: bool = False) -> OpenLight:
    """Unless it `turns_all` the meters, only those that face no light are turned."""
    positions = np.array([meter.position for meter in meters])
    normals = np.array([meter.direction for meter in meters])
    facing = _unshadowed(scene, positions, normals, seed, threads)
    turned = np.zeros_like(facing)
    rows = np.flatnonzero(turns_all | ~facing.any(axis=1))
    each_way = _unshadowed(scene, positions[rows].repeat(6, axis=0), np.tile(_SIX_WAYS, (len(rows), 1)), seed, threads)
    turned[rows] = each_way.reshape(-1, 6, 4).max(axis=1)
    return OpenLight(facing, turned)


def strongest_beam(scene: Scene, place: np.ndarray, seed: int, threads: int | None) -> np.ndarray:
    """The most that a meter would read along any axis of any source, as far from that source as `place` is."""
    bodies = [light.body(scene.files) for light in scene.description.lights if isinstance(light, Lamp)]
    sources = [(body.centre, body.axes) for body in bodies]
    if sampling.has_glowing_objects(scene):
        pieces = pieces_of(scene)
        sources += [
            (each.matrix[:3, 3] if each.is_endless else each.corners.mean(axis=0), np.eye(3)) for each in pieces
        ]
    positions = []
    normals = []
    for centre, axes in sources[:_MOST_SOURCES]:
        outwards = _SIX_WAYS @ axes
        positions.append(centre + outwards * np.linalg.norm(place - centre))
        normals.append(-outwards)
    return _unshadowed(scene, np.array(positions), np.array(normals), seed, threads).max(axis=0, initial=0)


def _unshadowed(scene: Scene, positions: np.ndarray, normals: np.ndarray, seed: int, threads: int | None) -> np.ndarray:
    from raytracer.rendering.probes import estimate

    colours = estimate(
        scene, positions, normals, light_samples=_SAMPLES, shadows=False, bounces=0, seed=seed, threads=threads
    )
    return np.abs(with_lux(colours[:, 0]))
