"""Irradiance against the distance from a light, beside the inverse-square law."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from brdf.colour import LUMINANCE
from raytracer.analysis import sampling
from raytracer.analysis.convergence.limit import POINT_TOLERANCE
from raytracer.analysis.reference import LocalLightReference, NoReference, Reference
from raytracer.analysis.reference.light import light_reference
from raytracer.analysis.sampling import Probe
from raytracer.scene import frames
from raytracer.scene.loading import Scene

_GAPS = np.geomspace(0.02, 50, 18)  # from its side, in the light's sizes


@dataclass
class Distances:
    """Meters that face the light, alone in empty space, along a direction in which it is brightest."""

    light: str
    size: float
    distances: np.ndarray  # from its centre
    sampled: np.ndarray  # in lux
    exact: np.ndarray  # NaN where there is none
    inverse_square: np.ndarray
    is_inverse_square: bool  # each of its points falls off so

    @property
    def slopes(self) -> np.ndarray:
        """Between each meter and the next, on log-log axes."""
        lux = np.where(np.isnan(self.exact), self.sampled, self.exact)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.diff(np.log(lux)) / np.diff(np.log(self.distances))

    @property
    def obeys_law_throughout(self) -> bool:
        return bool((np.abs(self.sampled / self.inverse_square - 1) < POINT_TOLERANCE).all())


def irradiance_by_distance(scene: Scene, index: int, seed: int, threads: int | None) -> Distances:
    name = scene.description.names("lights")[index]
    alone = sampling.with_lights(scene, index).changed({"objects": [], "render.bounces": 0})
    source = light_reference(alone, alone.description.lights[0])
    if not isinstance(source, LocalLightReference):
        raise NoReference("it is infinitely far away")
    sides = [frames.unit(axis) for axis in source.half_axes if axis.any()]
    ways = np.array([*getattr(source.light, "axes", np.eye(3))[2:], *sides, *frames.axes(sides[-1])])
    # Among equally bright ways, the one along which the light is thinnest shows most of its nearness.
    strengths = source.pattern.towards(ways)
    reaches = np.abs(ways @ source.half_axes.T).sum(axis=1)
    chosen = np.lexsort([reaches.round(12), -strengths.round(9)])[0]
    distances = reaches[chosen] + source.size * _GAPS
    meters = [Probe("", "meter", source.centre + ways[chosen] * distance, -ways[chosen]) for distance in distances]
    settings = {"sampler": "sobol", "light_sampling": "auto", "threads": threads}
    per_path = sampling.points_per_path(alone)
    sampled = sampling.sample(alone, meters, 16384, 1, [seed, 7], per_path=per_path, **settings)[:, 0] @ LUMINANCE
    reference = Reference(alone)
    exact = np.full(len(meters), np.nan)
    for row, meter in enumerate(meters):
        with suppress(NoReference):
            exact[row] = meter.exact(reference).value @ LUMINANCE
    intensity = (source.intensity * source.mean_tint) @ LUMINANCE * strengths[chosen]
    if not intensity > 0:
        raise NoReference("it is dark along its axes")
    law = intensity / (distances * source.metres) ** 2
    return Distances(name, source.size, distances, sampled, exact, law, source.falloff.is_inverse_square)
