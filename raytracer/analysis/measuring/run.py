"""Reading a scene's sensors."""

import numpy as np

from brdf.colour import LUMINANCE
from raytracer.analysis import sampling
from raytracer.analysis.measuring.estimates import sample_until
from raytracer.analysis.measuring.exact_values import exact_values
from raytracer.analysis.measuring.report import Measurement
from raytracer.analysis.sampling import SceneLike
from raytracer.analysis.statistics import mean_and_error
from raytracer.errors import DroppedSamplesWarning, InputError, gathering_dropped
from raytracer.scene.loading import as_scene

DIRECT_TARGET = 5e-4
BOUNCED_TARGET = 5e-3
TIME_LIMIT = 60.0


def measure(
    scene: SceneLike,
    *,
    error: float | None = None,
    time_limit: float = TIME_LIMIT,
    exact: bool = True,
    seed: int | None = None,
    threads: int | None = None,
) -> Measurement:
    """Read every sensor of a scene.

    Sampling goes on until each standard error is under `error`, a share of the brightest meter (0.05%, or 0.5% with
    bounces), or for `time_limit` seconds. Exact values get a third as long again.
    """
    scene = as_scene(scene)
    sampling.require_physical(scene, "measuring")
    if not (meters := sampling.meters_of(scene)):
        example = "sensors: [{name: desk, position: [0, 0.8, 0], normal: [0, 1, 0]}]"
        raise InputError(f"{scene.source}: has no sensors to measure; add some, such as `{example}`")
    settings = scene.settings(seed=seed)
    target = error if error is not None else BOUNCED_TARGET if settings.bounces else DIRECT_TARGET
    if not (0 < target < 1 and time_limit > 0):
        raise InputError("the error to reach must lie between 0 and 100%, and the time limit must be above 0")
    with gathering_dropped() as dropped:
        estimates = sample_until(scene, meters, target, time_limit, settings.seed, threads)
    values, methods, notes = exact_values(scene, meters if exact else [], len(meters), time_limit / 3)
    if dropped.count:
        notes.append(f"{DroppedSamplesWarning(dropped.count)}. The standard errors do not cover that.")
    if not estimates.replicates.any():
        notes.append("Every meter reads 0: check that a light reaches them, and that each `normal` faces it.")
    mean, spread = mean_and_error(estimates.replicates)
    return Measurement(
        scene=scene,
        names=[meter.name for meter in meters],
        positions=np.array([meter.position for meter in meters]),
        normals=np.array([meter.direction for meter in meters]),
        irradiance=mean,
        standard_error=np.hypot(spread, estimates.grains),
        lux_error=np.hypot(mean_and_error(estimates.replicates @ LUMINANCE)[1], estimates.grains @ LUMINANCE),
        samples=estimates.samples,
        exact=values,
        methods=methods,
        target=target,
        hit_time_limit=estimates.hit_time_limit,
        notes=notes,
    )
