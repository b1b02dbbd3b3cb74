"""The point-source limit: a light shrinks at a fixed intensity, and is compared with the point that it tends to."""

from dataclasses import dataclass

import numpy as np

from raytracer.analysis import sampling
from raytracer.analysis.reference import NoReference, Reference
from raytracer.analysis.reference.light import compact_reference
from raytracer.analysis.sampling import Probe
from raytracer.analysis.statistics import Slope, fit_slope, mean_and_error
from raytracer.scene.lights import LocalLight
from raytracer.scene.loading import Scene

POINT_TOLERANCE = 0.01
RATIOS = 2.0 ** np.arange(0.5, -7.1, -0.5)
ASYMPTOTIC = 0.3  # size/distance under which the slope is fitted
RESOLUTION = 1e-5
MAX_PROBES = 3


@dataclass
class Limit:
    """Arrays are (probes, sizes). Errors are relative to the analytic point source."""

    light: str
    size: float
    is_distant: bool
    theory: int  # the slope for small sizes
    probes: list[str]
    ratios: np.ndarray  # size/distance; for the sun, its angular diameter in radians
    sampled: np.ndarray
    standard_error: np.ndarray
    exact: np.ndarray  # NaN where there is none

    @property
    def best(self) -> np.ndarray:
        return np.abs(np.where(np.isnan(self.exact), self.sampled, self.exact))

    @property
    def is_exact(self) -> bool:
        """Whether its size makes no difference, as for a sphere above a matte surface's horizon."""
        small = (self.ratios < ASYMPTOTIC) & (self.ratios > 0.01)
        return bool((np.abs(self.exact[small]) < 1e-7).all() and (np.abs(self.sampled[small]) < 1e-3).all())

    @property
    def resolved(self) -> np.ndarray:
        return np.abs(self.sampled) > np.maximum(RESOLUTION, 5 * self.standard_error)

    @property
    def slope(self) -> Slope | None:
        fitted = self.resolved & (self.ratios < ASYMPTOTIC)
        if self.is_exact:
            return None
        return fit_slope(self.ratios[fitted], np.abs(self.sampled[fitted]), np.nonzero(fitted)[0])

    @property
    def largest_ratio(self) -> float | None:
        """The size/distance below which every probe is within 1%. Infinite if all sizes are, and None if none is."""
        found = []
        for ratios, errors in zip(self.ratios, self.best, strict=True):
            if errors[-1] > POINT_TOLERANCE:
                return None
            for last in np.flatnonzero(errors > POINT_TOLERANCE)[-1:]:
                pair = [last + 1, last]
                logarithms = np.log(np.maximum(errors[pair], 1e-12)), np.log(ratios[pair])
                found.append(float(np.exp(np.interp(np.log(POINT_TOLERANCE), *logarithms))))
        return min(found, default=np.inf)

    @property
    def distance(self) -> float | None:
        """Beyond it, the light at its own size is a point to within 1%, in the directions of the probes."""
        ratio = self.largest_ratio
        return None if ratio is None or self.is_distant else self.size / ratio


def point_source_limit(
    scene: Scene, reference: Reference, index: int, probes: list[Probe], seed: int, threads: int | None
) -> Limit:
    """Of one light alone, without shadows. Raises `NoReference` if no probe can show it."""
    light = scene.description.lights[index]
    source = compact_reference(scene, light)
    is_distant = not isinstance(light, LocalLight)
    if sampling.has_glowing_objects(scene):
        raise NoReference("glowing objects add light of their own")
    alone = sampling.with_lights(scene, index).changed({"render.bounces": 0, "render.shadows": False})

    def scaled(factor: float) -> Reference:
        return Reference(sampling.with_lights(alone, scale=light.scale * factor), world=reference.world)

    point = scaled(0)
    usable = []
    reason = "its point source lights no probe"
    for probe in probes:
        try:
            if (value := probe.exact(point).value).max() > 0:
                hit = reference.world.cast(probe.position, probe.direction) if probe.kind == "ray" else None
                place = hit.position if hit else probe.position
                distance = 1.0 if is_distant else source.arrival_at(place)[1]
                usable.append((probe, value, distance))
        except NoReference as why:
            reason = str(why)
    if not usable:
        raise NoReference(reason)
    usable.sort(key=lambda each: -each[1].max())
    usable = [each for each in usable if each[1].max() >= 0.05 * usable[0][1].max()]
    usable = [usable[i] for i in np.unique(np.linspace(0, len(usable) - 1, MAX_PROBES).round().astype(int))]
    probes = [each[0] for each in usable]
    distances = np.array([each[2] for each in usable])
    points = np.array([each[1].sum() for each in usable])
    factors = RATIOS * distances.min() / source.size
    runs = []
    exact = np.full((len(probes), len(factors)), np.nan)
    settings = {"sampler": "sobol", "light_sampling": "auto", "threads": threads}
    for step, factor in enumerate(factors):
        smaller = scaled(factor)
        per_path = sampling.points_per_path(smaller.scene)
        runs.append(sampling.sample(smaller.scene, probes, 4096, 8, [seed, 5, step], per_path=per_path, **settings))
        for row, probe in enumerate(probes):
            try:
                exact[row, step] = probe.exact(smaller).value.sum() / points[row] - 1
            except NoReference:
                continue
    mean, error = mean_and_error(np.stack(runs, axis=2).sum(axis=3) / points[:, None, None])
    name = scene.description.names("lights")[index]
    ratios = np.outer(1 / distances, factors * source.size)
    return Limit(
        name,
        source.size,
        is_distant,
        source.point_source_order,
        [probe.name for probe in probes],
        ratios,
        mean - 1,
        error,
        exact,
    )
