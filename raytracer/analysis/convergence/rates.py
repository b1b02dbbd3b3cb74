"""Error against the number of samples, for each sampler; and the test for bias."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from raytracer.analysis import sampling
from raytracer.analysis.convergence.probing import LONG_RUN, PENUMBRA, UNSHADOWED, Site, long_run_samples
from raytracer.analysis.statistics import Comparison, Slope, compare, fit_slope, largest_outlier, mean_and_error
from raytracer.scene.lights import LocalLight
from raytracer.scene.loading import Scene

RESOLUTION = 2e-6  # relative errors below this are single precision's, not the sampler's


class Method(NamedTuple):
    sampler: str  # grid, random, stratified or sobol
    light_sampling: str  # area, solid_angle or auto

    def __str__(self) -> str:
        if self.sampler == "grid" or self.light_sampling == "auto":
            return "regular grid" if self.sampler == "grid" else "default (Sobol, auto)"
        return f"{self.sampler.replace('sobol', 'Sobol')}, {self.light_sampling.replace('_', ' ')}"


GRID = Method("grid", "area")
SAMPLED = [Method(sampler, by) for sampler in ("random", "stratified", "sobol") for by in ("area", "solid_angle")]
DEFAULT = Method("sobol", "auto")
SAMPLED.append(DEFAULT)
FOR_POINTS = [Method("random", "area"), Method("stratified", "area"), DEFAULT]  # only their paths are sampled


@dataclass
class Rate:
    method: Method
    group: str
    counts: np.ndarray
    errors: np.ndarray  # relative, root mean square over probes and scrambles
    floor: float  # errors under it are not fitted
    slope: Slope | None
    theory: float


def theoretical_slope(sampler: str, dimensions: int, has_edge: bool) -> float:
    """An edge crosses N^(1−1/d) of N cells, each wrong by 1/N (Mitchell 1996); smooth Sobol is Owen's (1997)."""
    if sampler == "random":
        return -0.5
    if has_edge:
        return -0.5 - 0.5 / dimensions
    return {"grid": -2 / dimensions, "stratified": -0.5 - 1 / dimensions, "sobol": -1.5}[sampler]


def _counts(sampler: str, dimensions: int, most: int) -> np.ndarray:
    if sampler == "grid":
        return np.unique(np.geomspace(1, most ** (1 / dimensions) + 1e-9, 13).astype(int)) ** dimensions
    base = 2**dimensions if sampler == "stratified" else 2
    return np.array([base**power for power in range(25) if base**power <= most])


def _grid_sum(scene: Scene, sites: list[Site], side: int, seed: int, threads: int | None) -> np.ndarray:
    gridded = sampling.with_lights(scene, points=side)
    return sampling.sample(gridded, [site.probe for site in sites], 1, 1, [seed], threads=threads)


def measure_rates(
    scene: Scene, sites: list[Site], dimensions: int, most: int, replicates: int, seed: int, threads: int | None
) -> tuple[list[Rate], dict[Method, Comparison]]:
    """The rates, and for each sampler its largest run compared with the truth."""
    probes = [site.probe for site in sites]
    truth = np.array([site.value for site in sites])
    levels = np.abs(truth).max(axis=1)
    per_path = sampling.points_per_path(scene)
    uncertainty = np.array([site.uncertainty for site in sites])
    # The grid's sum has no randomness to spare for anything but itself.
    lights = scene.description.lights
    has_grid = per_path > 1 and 0 < len(lights) <= 8 and all(isinstance(light, LocalLight) for light in lights)
    has_grid = has_grid and not sampling.has_glowing_objects(scene)
    rates = []
    largest_runs = {}
    for number, method in enumerate([GRID] * has_grid + (SAMPLED if dimensions else FOR_POINTS)):
        counts = _counts(method.sampler, dimensions or 2, most)
        if method == GRID:
            runs = [_grid_sum(scene, sites, round(count ** (1 / dimensions)), seed, threads) for count in counts]
        else:
            settings: dict[str, Any] = method._asdict() | {"per_path": per_path, "threads": threads}
            runs = [
                sampling.sample(scene, probes, n, replicates, [seed, 4, number, n], **settings) for n in counts.tolist()
            ]
            largest_runs[method] = runs[-1], int(counts[-1])
        squares = np.array([(np.abs(run - truth[:, None]).max(axis=2) ** 2).mean(axis=1) for run in runs])
        for group in (UNSHADOWED, PENUMBRA):
            if (members := np.array([site.group == group for site in sites]) & (levels > 0)).any():
                errors = np.sqrt((squares[:, members] / levels[members] ** 2).mean(axis=1))
                # Quadrature's own estimate of its error is far too gloomy to set a floor.
                noisy = np.array([bool(site.reason) for site in sites])[members]
                floor = max(RESOLUTION, 3 * np.sqrt(np.mean((noisy * uncertainty[members] / levels[members]) ** 2)))
                fitted = (counts >= 8) & (errors > floor)
                fitted |= (counts >= 2) & (errors > floor) & (fitted.sum() < 3)
                theory = -0.5
                if not sampling.has_indirect_light(scene):
                    theory = theoretical_slope(method.sampler, dimensions, group == PENUMBRA)
                slope = fit_slope(counts[fitted], errors[fitted])
                rates.append(Rate(method, group, counts, errors, floor, slope, theory))
    return rates, _comparisons(scene, sites, largest_runs, long_run_samples(scene, most * replicates))


def _comparisons(
    scene: Scene, sites: list[Site], runs: dict[Method, tuple[np.ndarray, int]], long_samples: int
) -> dict[Method, Comparison]:
    """Each run comes with the samples in one of its replicates."""
    truth = np.array([site.value for site in sites])
    levels = np.array([site.level for site in sites])
    uncertainty = np.array([[site.uncertainty] for site in sites])
    long_run_error = uncertainty * [[site.method == LONG_RUN] for site in sites]
    rare_worth = np.mean([largest_outlier(run) * count for run, count in runs.values()], axis=0)
    comparisons = {}
    for method, (run, count) in runs.items():
        variance = uncertainty**2 + (sampling.rounding_of(scene) * truth) ** 2
        if sampling.has_indirect_light(scene):
            # A run may hold none of the rare, bright paths, and its own spread then shows no sign of them. The other
            # samplers' outliers do, and so does the long run's spread, scaled to this run's length.
            samples = count * run.shape[1]
            expected = np.maximum(long_run_error**2 * long_samples / samples, (2 * rare_worth / samples) ** 2)
            variance += np.maximum(expected - mean_and_error(run)[1] ** 2, 0)
        comparisons[method] = compare(run, truth, levels, len(runs) * truth.size, np.sqrt(variance), count)
    return comparisons
