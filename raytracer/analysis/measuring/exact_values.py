"""The reference's value at each meter, as far as time allows."""

import math
import time
from collections import Counter

import numpy as np

from raytracer.analysis.reference import NoReference, Reference
from raytracer.analysis.sampling import Probe
from raytracer.scene.loading import Scene


def exact_values(
    scene: Scene, meters: list[Probe], rows: int, time_limit: float
) -> tuple[np.ndarray, list[str | None], list[str]]:
    """The values, NaN where there is none; the method behind each; and notes on those that are missing."""
    values = np.full((rows, 3), np.nan)
    reasons = Counter[str]()
    methods: list[str | None] = [None] * rows
    reference = Reference(scene)
    deadline = time.monotonic() + time_limit
    try:
        if meters:
            reference.require()
    except NoReference as reason:
        return values, methods, [f"No exact values: {reason}."]
    sizes = [math.prod(sensor.shape) for sensor in scene.description.sensors]
    smallest_first = np.argsort(np.repeat(sizes, sizes), kind="stable")[: len(meters)]
    for done, row in enumerate(smallest_first):
        if time.monotonic() > deadline:
            reasons["their share of the time limit ran out"] = rows - done
            break
        try:
            values[row], _, methods[row] = meters[row].exact(reference)
        except NoReference as reason:
            reasons[str(reason)] += 1
    return (
        values,
        methods,
        [f"No exact value for {n:,} of {rows:,} meters: {why}." for why, n in reasons.most_common(5)],
    )
