"""What a sample that has not been drawn could be worth. Replicates that all missed it agree, and show no error."""

import numpy as np

from raytracer.analysis import sampling
from raytracer.analysis.measuring.open_light import OpenLight, strongest_beam
from raytracer.analysis.measuring.readings import Reader, Readings

# A 95% interval then reaches three such samples, and 95 times in 100 no more than three were due when none came.
_SAMPLES_ALLOWED_FOR = 1.5


class Unseen:
    def __init__(self, reader: Reader, first_pilot: Readings, light: OpenLight) -> None:
        scene = reader.scene
        self.is_indirect = sampling.has_indirect_light(scene)
        # One shadow ray carries the unshadowed light; a path may find a white surface that faces the lights.
        self.worth = np.maximum(np.maximum(light.facing, light.turned), np.abs(first_pilot.mean))
        is_unlit = ~self.worth.any(axis=1)
        if is_unlit.all():
            place = np.median([meter.position for meter in reader.meters], axis=0)
            self.worth[:] = strongest_beam(scene, place, reader.seed, reader.threads)
        else:
            self.worth[is_unlit] = self.worth.max(axis=0)
        if not (scene.description.objects and scene.description.render.shadows) and not self.is_indirect:
            self.worth[~first_pilot.is_dark] = 0  # nothing hides any part of a light
        # What one meter met by luck, the others may have missed. Row n is the mean of the n + 1 largest outliers.
        ranked = -np.sort(-first_pilot.outlier, axis=0)
        self.pooled_outliers = ranked.cumsum(axis=0) / np.arange(1, len(ranked) + 1)[:, None]
        self.pooled_samples = int(first_pilot.samples.sum())

    def error(self, readings: Readings, samples: np.ndarray) -> np.ndarray:
        """Its part of each standard error, if meters that read like these take so many samples."""
        worth = self.worth
        if self.is_indirect:
            # Of the pooled samples, this many are as rare as the rarest that a meter can expect to draw.
            rarest = np.clip(self.pooled_samples // samples, 1, len(worth))
            worth = np.maximum.reduce(
                [worth, np.abs(readings.mean), readings.outlier, self.pooled_outliers[rarest - 1]]
            )
        return _SAMPLES_ALLOWED_FOR * worth / samples[:, None]
