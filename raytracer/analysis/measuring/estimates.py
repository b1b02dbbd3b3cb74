"""Sampling meters until their standard errors are small enough."""

import time
from functools import partial
from typing import NamedTuple

import numpy as np

from raytracer.analysis import sampling
from raytracer.analysis.reference.light import dimensions_of
from raytracer.analysis.reference.materials import is_spectral
from raytracer.analysis.sampling import Probe
from raytracer.analysis.statistics import mean_and_error
from raytracer.scene.loading import Scene
from raytracer.scene.settings import MAX_SAMPLES

REPLICATES = 32
LEAST_SAMPLES = 256  # with fewer, every scramble may miss the same sliver of a light, and agree
_WORK_AT_ONCE = 1 << 24  # light samples, about a second's worth


class Estimates(NamedTuple):
    """One row for each meter."""

    replicates: np.ndarray
    samples: np.ndarray  # in each replicate
    # What one sample in a penumbra is worth. Scrambles may all count the same number blocked, so their spread alone can
    # be too small.
    grains: np.ndarray
    hit_time_limit: bool


def sample_until(
    scene: Scene, meters: list[Probe], target: float, time_limit: float, seed: int, threads: int | None
) -> Estimates:
    """Each pass starts afresh with four times the samples: pooling passes would slow Sobol's convergence."""
    lights = scene.description.lights
    bounces = scene.description.render.bounces
    spectral = is_spectral(scene)
    cost = min(len(lights) + 1, 8) * (16 if bounces else 4 if spectral else 1) * REPLICATES
    is_sampled = any(dimensions_of(scene, light) and not getattr(light, "points", None) for light in lights)
    is_random = is_sampled or bounces or spectral or len(lights) > 8 or sampling.has_glowing_objects(scene)
    least = LEAST_SAMPLES // (4 if bounces else 1) if is_random else 1
    run = partial(sampling.sample, scene, per_path=1 if spectral or bounces else 64, threads=threads)
    run(meters[:1], 1, 1, [seed])  # compiling and building are not charged to the time limit
    started = time.monotonic()
    seconds_per_sample = 0.0
    count = least
    while count > 1 and count * cost * len(meters) > 4 * _WORK_AT_ONCE:
        count //= 4
    values = np.zeros((len(meters), REPLICATES, 3))
    counts = np.zeros(len(meters), int)
    unfinished = np.arange(len(meters))
    grains = np.zeros((len(meters), 3))
    while len(unfinished):
        step = max(1, _WORK_AT_ONCE // (count * cost))
        for start in range(0, len(unfinished), step):
            chunk = unfinished[start : start + step]
            now = time.monotonic()
            is_late = now + seconds_per_sample * count * len(chunk) > started + time_limit
            if counts[chunk].all() and (is_late or count > MAX_SAMPLES):
                return Estimates(values, counts, grains, hit_time_limit=True)
            read = partial(run, [meters[i] for i in chunk], count, REPLICATES, [seed, count, start])
            values[chunk] = read()
            grains[chunk] /= 4
            if is_sampled and scene.description.objects and not bounces and count <= least:
                seen = values[chunk].mean(axis=1)
                whole = read(shadows=False).mean(axis=1)
                grains[chunk] = whole * ((seen > 0) & (seen < whole * (1 - 1e-5))) / (count * REPLICATES)
            counts[chunk] = count
            seconds_per_sample = (time.monotonic() - now) / (count * len(chunk))
        mean, errors = mean_and_error(values)
        unfinished = np.flatnonzero(
            (np.hypot(errors, grains).max(axis=1) > target * np.abs(mean).max()) | (counts < least)
        )
        count *= 4
    return Estimates(values, counts, grains, hit_time_limit=False)
