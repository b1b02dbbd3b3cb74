"""Rooms with every bounce: a matte one that is lit through a window, and a glossy one. Each has its own reference."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from raytracer.analysis.sampling import Probe
from raytracer.analysis.validation.checks import Bench, Check, meters
from raytracer.analysis.validation.laws import BOUNCED_SHARPNESS, ggx_formula
from raytracer.scene.loading import scene_from_dict

ALBEDO = 0.5  # of the matte room: a cube of side 2, whose window is the middle ninth of the wall at x = 1
GLOSS: dict[str, Any] = {"type": "ggx", "diffuse": 0.4, "specular": 0.3, "roughness": 0.45}
_NODES = 64


def rooms(bench: Bench) -> Iterator[Check]:
    for name, (data, probes, truth) in {"windowed room": _windowed(), "glossy room": _glossy()}.items():
        scene = scene_from_dict(data | {"render": {"bounces": "unlimited"}})
        run = partial(bench.sample, scene, probes, per_path=1)
        comparison = bench.sharpened(run, truth, truth.max(), count=1024, sharpness=BOUNCED_SHARPNESS)
        yield Check("rooms", name, "default", comparison, BOUNCED_SHARPNESS)


def _tiles(side: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cube's walls in side × side squares: their corners, their inward normals, and which are the window."""
    steps = np.linspace(-1, 1, side + 1)
    lows = np.stack(np.meshgrid(steps[:-1], steps[:-1]), axis=-1).reshape(-1, 1, 2)
    flat = lows + np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (2 / side)
    walls = [(axis, sign) for axis in range(3) for sign in (1, -1)]
    corners = np.concatenate([np.insert(flat, axis, sign, axis=2) for axis, sign in walls])
    normals = np.repeat([-sign * np.eye(3)[axis] for axis, sign in walls], side**2, axis=0)
    centres = corners.mean(axis=1)
    return corners, normals, (centres[:, 0] == 1) & (np.abs(centres[:, 1:]).max(axis=1) < 1 / 3)


def _form_factors(points: np.ndarray, normals: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """From each point to each tile, by Lambert's formula. No tile may cross a point's horizon."""
    rays = corners - points[:, None, None]
    following = np.roll(rays, 1, axis=2)
    across = np.cross(rays, following)
    sines = np.linalg.norm(across, axis=3)
    angles = np.arctan2(sines, np.einsum("ijkl,ijkl->ijk", rays, following))
    factors = np.abs((np.einsum("ijkl,il->ijk", across, normals) * angles / (sines + 1e-300)).sum(axis=2)) / (2 * np.pi)
    return factors * (np.einsum("ijl,il->ij", rays.mean(axis=2), normals) > 1e-9)


def _by_radiosity(side: int, points: np.ndarray, facing: np.ndarray) -> np.ndarray:
    """The irradiance, under a sky of radiance 1."""
    corners, normals, is_window = _tiles(side)
    reflected = _form_factors(corners.mean(axis=1), normals, corners) * (ALBEDO * ~is_window)[:, None]
    radiosities = np.linalg.solve(np.eye(len(corners)) - reflected, np.pi * is_window)
    return _form_factors(points, facing, corners) @ radiosities


def _windowed() -> tuple[dict[str, Any], list[Probe], np.ndarray]:
    corners, normals, is_window = _tiles(3)
    wall = {"type": "rectangle", "size": [2 / 3 + 1e-6] * 2, "material": {"type": "lambertian", "diffuse": ALBEDO}}
    tiles = zip(corners.mean(axis=1)[~is_window].tolist(), normals[~is_window].tolist(), strict=True)
    objects = [wall | {"position": centre, "normal": normal} for centre, normal in tiles]
    # The last has its back to the window, and gets only bounced light.
    points = np.array([[0.2, -1 / 3, 0.1], [-1 / 3, 0.2, 0.3], [1 / 3, 0.1, -0.2]])
    facing = np.array([[0, 1.0, 0], [1, 0, 0], [-1, 0, 0]])
    coarse, fine = (_by_radiosity(side, points, facing) for side in (6, 12))
    truth = fine + (fine - coarse) / 3  # the tiles' error falls as their area
    return {"lights": [{"type": "environment"}], "objects": objects}, meters(points, facing), truth


def _glossy() -> tuple[dict[str, Any], list[Probe], np.ndarray]:
    """A chord meets a sphere at the same angle at both ends. So with the lamp in the middle, only angles matter."""
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    angles = (nodes + 1) * np.pi / 4
    projected = weights * (np.pi / 4) * np.sin(angles) * np.cos(angles) * 2 * np.pi
    azimuths = (np.arange(4 * _NODES) + 0.5) * np.pi / (4 * _NODES)

    def leaving(views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Towards those views: the lamp's own light, and the weight of the radiance that arrives at each node."""
        bounced = ggx_formula(GLOSS, angles[:, None], views[:, None, None], azimuths).mean(axis=2) * projected
        return ggx_formula(GLOSS, 0, views, 0), bounced

    direct, bounced = leaving(angles)
    radiances = np.linalg.solve(np.eye(_NODES) - bounced, direct)
    views = np.radians([25, 65])
    direct, bounced = leaving(views)
    rays = [Probe("", "ray", np.array([np.sin(view), 0, 0]), np.array([0.0, 0, 1])) for view in views]
    data = {"lights": [{"type": "point"}], "objects": [{"type": "sphere", "radius": 1, "material": GLOSS}]}
    return (
        data,
        [*rays, *meters([0, -1, 0], [0, 1, 0])],
        np.append(direct + bounced @ radiances, 1 + projected @ radiances),
    )
