"""Choosing how many samples each meter gets. Counts are powers of two, and are of all its replicates together.

Pilots choose, and are then thrown away. A meter that stopped when its own samples looked good enough would stop early
just when it had missed its rare, bright samples, and would read low on average.
"""

import numpy as np

from raytracer.analysis import sampling
from raytracer.analysis.measuring.aims import DIMMEST, Aim, levels_of
from raytracer.analysis.measuring.open_light import open_light
from raytracer.analysis.measuring.readings import REPLICATES, WORK_AT_ONCE, Reader, Readings
from raytracer.analysis.measuring.unseen import Unseen
from raytracer.scene.settings import MAX_SAMPLES

_PILOT_REPLICATES = 64
_LEAST_SAMPLES = 2048
_MOST_SAMPLES = MAX_SAMPLES * REPLICATES
# Of all the meters together, so that a few meters look hard for rare light.
_LEAST_PATHS = 1 << 15
_LEAST_LIGHT_SAMPLES = 1 << 18
_MOST_DARK_WORK = 2 * WORK_AT_ONCE  # for all the meters that find no light
_VARIANCE_MARGIN = 2  # since the pilot's spread and the reading's both vary, and the reading is never taken again
_FURTHEST_FORECAST = 8  # times the pilot's samples
_FASTEST_DECAY = 1.5  # Sobol's variance falls as this power of the count, behind a slanting edge


class Planner:
    def __init__(self, reader: Reader, aim: Aim) -> None:
        self.reader = reader
        self.aim = aim
        self.least_samples = _least_samples(reader)
        is_indirect = sampling.has_indirect_light(reader.scene)
        light = open_light(reader.scene, reader.meters, reader.seed, reader.threads, turns_all=is_indirect)
        reader.start_clock()
        self.pilot = Readings.blank(len(reader.meters))
        reader.read(self.pilot, np.arange(len(reader.meters)), self.least_samples, _PILOT_REPLICATES)
        self.first_spread = self.pilot.spread.copy()
        self.unseen = Unseen(reader, self.pilot, light)

    def lengthen_pilots(self, time_limit: float) -> bool:
        """Until each is long enough to forecast from. Returns whether there was time for that."""
        reader = self.reader
        pilot = self.pilot
        while True:
            needs = self.needs()
            # A pilot that has found nothing forecasts nothing, so it has to finish the search itself.
            reach = np.where(pilot.is_dark, 1, _FURTHEST_FORECAST)
            is_unsure = needs > reach * pilot.samples
            if not is_unsure.any():
                return True
            wanted = np.where(pilot.is_dark, needs, needs // (2 * _FURTHEST_FORECAST))
            longer = reader.in_step(np.clip(wanted, 2 * pilot.samples, 8 * pilot.samples) * is_unsure)
            for samples in np.unique(longer[is_unsure]).tolist():
                rows = np.flatnonzero(is_unsure & (longer == samples))
                for batch in reader.batches(rows, samples, _PILOT_REPLICATES):
                    if reader.would_pass(time_limit, samples * len(batch)):
                        return False
                    reader.read(pilot, batch, samples, _PILOT_REPLICATES)

    def needs(self) -> np.ndarray:
        """The samples with which each meter is forecast to reach the aim."""
        pilot = self.pilot
        dark_work = self.reader.work_per_sample * max(pilot.is_dark.sum(), 1)
        most = np.where(pilot.is_dark, _power_of_two_within(_MOST_DARK_WORK / dark_work), _MOST_SAMPLES)
        allowed = self._allowed_variance() / _VARIANCE_MARGIN
        decay = self._decay()
        more_replicates = _PILOT_REPLICATES / REPLICATES
        needs = pilot.samples.copy()
        while True:
            lengthening = needs * more_replicates / pilot.samples
            variance = more_replicates * pilot.spread**2 / lengthening[:, None] ** decay
            variance += self.unseen.error(pilot, needs) ** 2
            is_short = (variance > allowed).any(axis=1) & (needs < most)
            if not is_short.any():
                return needs
            needs[is_short] *= 2

    def _allowed_variance(self) -> np.ndarray:
        mean = self.pilot.mean
        tolerances = self.aim.tolerances(mean)
        # Where nothing was found, it is enough to show that the meter is under the levels that the aim is for.
        dark_share = min(self.aim.of_brightest, DIMMEST / 5)
        tolerances[self.pilot.is_dark] = dark_share * levels_of(mean).max(axis=0)
        # No number of samples lowers the rounding, so an aim that is under it is given up.
        rounding = sampling.rounding_of(self.reader.scene) * mean
        return np.maximum(tolerances**2 - rounding**2, rounding**2 / 4)

    def _decay(self) -> np.ndarray:
        """The power of the count by which each variance falls: 1, unless its pilots have shown better."""
        pilot = self.pilot
        decay = np.ones_like(pilot.spread)
        growth = np.broadcast_to(pilot.samples[:, None] / self.least_samples, decay.shape)
        # With indirect light, one firefly in the first pilot would pass for a fast fall.
        if not sampling.has_indirect_light(self.reader.scene):
            is_known = (growth >= 8) & (self.first_spread > 0) & (pilot.spread > 0)
            fall = (self.first_spread[is_known] / pilot.spread[is_known]) ** 2 / _VARIANCE_MARGIN
            decay[is_known] = np.log(fall) / np.log(growth[is_known])
        return decay.clip(1, _FASTEST_DECAY)


def _power_of_two_within(limit: float) -> int:
    return 1 << max(int(limit).bit_length() - 1, 0)


def _least_samples(reader: Reader) -> int:
    """What every meter gets, however short the time. Only a large grid has to make do with few."""
    in_all = _LEAST_PATHS if reader.per_path == 1 else _LEAST_LIGHT_SAMPLES
    wanted = max(_LEAST_SAMPLES, in_all / len(reader.meters))
    affordable = WORK_AT_ONCE / (reader.work_per_sample * len(reader.meters))
    return max(_power_of_two_within(min(wanted, affordable)), _PILOT_REPLICATES)
