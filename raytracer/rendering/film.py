"""The sums of a picture in progress: all that a checkpoint has to hold."""

import os
from dataclasses import dataclass

import numpy as np

from brdf.jit.memory import layout, records
from raytracer.errors import InputError
from raytracer.ranks import quantile
from raytracer.rendering.order import team_order
from raytracer.rendering.sums import Pilot, Pixel

DARK = 0.5  # errors are relative to a pixel's brightness and this share of the picture's, added in squares
SPECK = 0.5  # a pixel that its last doubling changed by this share of its value owes that value to a few samples
MOST_UNSEEN = 0.8  # the variance that is put down to pixels of one sample, as a share of all the others'
_PIXELS_IN_CACHE = 4096  # taking a field at a time from a whole film would read all its memory for each
_WORKING_BYTES = 190  # a pixel's share of the arrays that planning and saving make


@dataclass
class Film:
    width: int
    height: int
    has_teams: bool
    pixels: np.ndarray
    pilots: np.ndarray
    layers: np.ndarray  # (pixels, layers, 3)
    samples: float = 0  # the mean that the current stage aims at
    step: int = 0  # how many of the stage's steps have had their goals set
    shadow_rays: int = 0
    seconds: float = 0
    fewest_for_noise: int = 2  # stratified samples show their error only over several rounds
    first_gain: float = 3  # the variance of one sample over that of two

    @classmethod
    def blank(cls, width: int, height: int, layer_count: int, has_teams: bool) -> "Film":
        count = width * height
        needed = count * (layout(Pixel).itemsize + layout(Pilot).itemsize + _WORKING_BYTES + 36 * layer_count)
        if needed > _memory():
            size, have = needed / 2**30, _memory() / 2**30
            raise InputError(
                f"image: {width} × {height} is too large: it needs {size:.1f} GB of this machine's {have:.1f}"
            )
        return cls(
            width, height, has_teams, records(Pixel, count), records(Pilot, count), np.zeros((count, layer_count, 3))
        )

    @property
    def is_piloting(self) -> bool:
        return self.step == 1

    def shaped(self, values: np.ndarray) -> np.ndarray:
        """One value for each of the film's pixels, as an image."""
        if self.has_teams:
            values = values.take(team_order(self.width, self.height).places, axis=0)
        return values.reshape(self.height, self.width, *values.shape[1:])

    def fields(self, table: np.ndarray) -> dict[str, np.ndarray]:
        """Each field of `pixels` or `pilots`, as an image."""
        names = table.dtype.names or ()
        if not self.has_teams:
            return {name: self.shaped(table[name]) for name in names}
        places = team_order(self.width, self.height).places
        fields = {name: np.empty(len(table), table.dtype[name]) for name in names}
        for start in range(0, len(table), _PIXELS_IN_CACHE):
            some = table.take(places[start : start + _PIXELS_IN_CACHE])
            for name in names:
                fields[name][start : start + len(some)] = some[name]
        return {name: values.reshape(self.height, self.width, *values.shape[1:]) for name, values in fields.items()}

    def listed(self, image: np.ndarray) -> np.ndarray:
        """The reverse of `shaped`."""
        values = image.reshape(self.width * self.height, *image.shape[2:])
        return values.take(team_order(self.width, self.height).numbers, axis=0) if self.has_teams else values

    def radiance(self) -> np.ndarray:
        counts, means = self.pixels["count"].astype(float), np.empty((len(self.pixels), 3), np.float32)
        divisors = np.maximum(counts, 1)
        for channel in range(3):  # numpy is slow along so short an axis
            np.divide(self.pixels["total"][:, channel], divisors, out=means[:, channel], casting="same_kind")
        if not counts.all():  # stopped early: the pilot is better than a hole
            means[counts == 0] = (self.pilots["mean"] + self.pilots["bounced"])[counts == 0, :3]
        return self.shaped(means)

    @np.errstate(all="ignore")
    def noise(self, radiance: np.ndarray) -> float | None:
        """The estimated root-mean-square relative error, or None with too few samples to tell.

        Doubling a pixel's samples changes its mean by V(n/2) − V(n) in expectation, where V is its variance. The change
        before that, pooled over the pixels with the same count, shows how fast V falls, and so how much of it is left.
        """
        counts = self.pixels["count"].copy()
        pairs = np.count_nonzero(counts == 2)
        calm = np.count_nonzero((counts == 1) & (self.pixels["goal"] == 1)) if pairs else 0
        if np.count_nonzero(counts < self.fewest_for_noise) - calm > len(counts) / 2:
            return None
        latest, earlier = (np.ascontiguousarray(self.pixels[name]) for name in ("change", "earlier_change"))
        weights = 1 / reference_squares(self.listed(self._without_specks(radiance, latest, counts)))
        fractions, levels = np.frexp(np.maximum(counts, 1).astype(np.float32))
        levels = (levels - 1).astype(np.intp)
        change = np.bincount(levels, latest * weights / (2 * fractions))
        latest, earlier = np.bincount(levels, latest * weights), np.bincount(levels, earlier * weights)
        gain = np.clip(earlier / np.maximum(latest, 1e-300), 2, 8)
        gain[:2] = self.first_gain  # two samples have no change before the last
        variances = (change / (gain - 1))[1:]
        # A pixel that the plan left at one sample shows no change, and is taken to be like those with two.
        unseen = min(calm * variances[0] / pairs, MOST_UNSEEN * variances.sum()) if calm else 0
        noise = float(np.sqrt((variances.sum() + unseen) / (np.count_nonzero(counts >= 2) + calm)))
        return noise if np.isfinite(noise) else None

    def _without_specks(self, radiance: np.ndarray, changes: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Each pixel's squared value.

        A caustic's speck would pass for a bright pixel that is nearly right, so the light that bounced into it counts
        as no more than its neighbours' values.
        """
        squares = np.einsum("...i,...i", radiance, radiance, dtype=float)
        direct = self.shaped(self.pixels["direct"] / np.maximum(counts, 1))
        specks = rows, columns = np.nonzero((self.shaped(changes) > SPECK**2 * squares) & (direct**2 < squares))
        padded, around = np.pad(squares, 1, "reflect"), [step for step in np.ndindex(3, 3) if step != (1, 1)]
        neighbours = np.mean([np.sqrt(padded[rows + down, columns + across]) for down, across in around], axis=0)
        squares[specks] = np.fmin(squares[specks], (direct[specks] + neighbours) ** 2)
        return squares


def reference_squares(squares: np.ndarray) -> np.ndarray:
    """What each pixel's squared error is measured against, given its squared value."""
    some = np.sqrt(squares[:: len(squares) // 4096 | 1])
    some = some if some.any() else np.sqrt(squares)
    # A lamp in view should not make the rest of the picture count as dark.
    level = np.minimum(some, 4 * quantile(some[some > 0], 0.5)).mean() if some.any() else 1.0
    return squares + (DARK * level) ** 2


def _memory() -> float:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else np.inf
