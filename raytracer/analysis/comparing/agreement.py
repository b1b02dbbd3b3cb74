"""Whether an image differs from its standard by more than its own noise explains.

The differences are summed over tiles of several sizes, over each region, and over the whole picture. Noise cancels in
such a sum, and a fault does not.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from raytracer.analysis.comparing.images import Reading
from raytracer.analysis.comparing.standard import Standard

_SIGMAS = 6  # so that none of a picture's thousands of sums passes it by chance
# A dim spot may be lit by a few bright samples. If by chance none fell there, its pixels show no noise at all.
_MISSED_SAMPLES = 14
_LARGE = 0.2  # of the pixels: a sum that holds so many speaks for the picture
_TILE_SIDES = 8, 24, 72
_NEIGHBOURS = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])[..., None]


class Agreement(NamedTuple):
    differs: np.ndarray  # the pixels of the smallest sums that are past their allowance
    sharpness: float  # the least bias of the whole picture that would show, as a share of its mean

    @property
    def holds(self) -> bool:
        return not self.differs.any()


def judged_pixels(reading: Reading, standard: Standard) -> np.ndarray:
    return standard.covered & np.isfinite(reading.radiance).all(axis=2)


def differences(reading: Reading, standard: Standard, predicted: np.ndarray | None = None) -> np.ndarray:
    """Both are clipped where either is. Pixels that are not judged have 0."""
    ceiling = min(reading.ceiling, standard.ceiling)
    floor = 0 if ceiling < np.inf else -np.inf
    expected = standard.radiance if predicted is None else predicted
    with np.errstate(invalid="ignore"):
        apart = reading.radiance.clip(floor, ceiling) - expected.clip(floor, ceiling)
    return np.where(judged_pixels(reading, standard)[..., None], apart, 0)


def grain(apart: np.ndarray, judged: np.ndarray) -> np.ndarray:
    """What is left of each difference once its neighbours' mean is taken out, scaled to have the noise's variance."""
    counts = ndimage.convolve(judged[..., None].astype(float), _NEIGHBOURS, mode="constant")
    means = ndimage.convolve(apart, _NEIGHBOURS, mode="constant") / np.maximum(counts, 1)
    return (apart - means) / np.sqrt(1 + 1 / np.maximum(counts, 1)) * judged[..., None]


def _groupings(standard: Standard) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
    """Each numbers the pixels by the sum that they belong to, and may give each a sign."""
    places = np.indices(standard.covered.shape)
    rows, columns = places[0], places[1]
    tiles = [rows // side * (columns.max() // side + 1) + columns // side for side in _TILE_SIDES]
    regions: np.ndarray = np.argmax(list(standard.regions.values()), axis=0)
    plain: list[np.ndarray] = [*tiles, rows, columns, regions, np.zeros_like(rows)]
    for numbers in plain:
        yield numbers, None
    # A fine texture that is lost or inverted leaves every plain sum as it was.
    yield tiles[-1], standard.fine_pattern
    yield np.zeros_like(rows), standard.fine_pattern


def _lost_to_clipping(apart: np.ndarray, slack: np.ndarray, is_clipped: np.ndarray) -> np.ndarray:
    """Clipping takes the peaks off noise, which darkens the mean about as much as the noise that is left."""
    return np.abs(apart) * (np.abs(apart) > slack) * ndimage.maximum_filter(is_clipped, (3, 3, 1))


def agreement(reading: Reading, standard: Standard, tolerance: float) -> Agreement:
    """`tolerance` is the bias that is let pass, as a share of the value."""
    judged = judged_pixels(reading, standard)
    apart = differences(reading, standard)
    noise = grain(apart, judged)
    smooth = np.abs(noise[judged & ~ndimage.binary_dilation(standard.edges)])
    one_sample = np.quantile(smooth, 0.9995, axis=0) if len(smooth) else 0
    level = np.abs(np.minimum(np.nan_to_num(standard.radiance), reading.ceiling)) * judged[..., None]
    slack = np.nan_to_num(tolerance * level + reading.step + standard.uncertainty, posinf=0) * judged[..., None]
    # Where a filter or a centre ray would have given other values, those are right too.
    spills = [apart - differences(reading, standard, each) for each in standard.filterings]
    darkened = _lost_to_clipping(apart, slack, reading.is_clipped)
    brightened = _lost_to_clipping(apart, slack, standard.radiance >= standard.ceiling * (1 - 1e-6))
    if reading.ceiling < np.inf:  # spectral noise may be negative in one channel, and is then clipped at black
        brightened += _lost_to_clipping(
            apart, slack, (reading.radiance <= 0) & (reading.radiance > 0).any(axis=2, keepdims=True)
        )
    differs = np.zeros_like(judged)
    sharpness = 1.0
    for numbers, signs in _groupings(standard):
        total, *moves = (
            _sums(each if signs is None else each * signs[..., None], numbers) for each in (apart, *spills)
        )
        allowed = _sums(slack, numbers) + _SIGMAS * np.sqrt(_sums(noise**2, numbers)) + _MISSED_SAMPLES * one_sample
        below, above = (darkened, brightened) if signs is None else (darkened + brightened,) * 2
        lowest = np.min(moves, axis=0, initial=0) - allowed - _sums(below, numbers)
        highest = np.max(moves, axis=0, initial=0) + allowed + _sums(above, numbers)
        if not differs.any():
            differs = ((total < lowest) | (total > highest)).any(axis=1)[numbers] & judged
        if signs is None:
            is_large = np.bincount(numbers.ravel(), judged.ravel()) >= _LARGE * judged.sum()
            unclipped = _sums(level * ~reading.is_clipped, numbers).sum(axis=1)
            least_seen = np.maximum(-lowest, highest).sum(axis=1) / np.maximum(unclipped, 1e-300)
            sharpness = least_seen[is_large].min(initial=sharpness)
    if not level.any():
        return Agreement(differs, 0.0)
    # A bias that it has let pass, as from a firefly, evidently does not show.
    return Agreement(differs, float(max(sharpness, 1.5 * abs(apart.sum()) / level.sum())))


def _sums(values: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(numbers.ravel(), values[..., channel].ravel()) for channel in range(3)])
