"""Work on a picture's arrays a band of rows at a time, so that it fits the cache and all threads share it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from raytracer.sampling.joint import GROUP_SIZE
from raytracer.threads import on_threads

BAND = 1 << 17  # pixels, at most; the bands depend on no count of threads, so nor do the bits
_ROWS_TOGETHER = 4  # those of a coarse blur


def _bands_of(length: int, count: int, step: int) -> list[slice]:
    """About so many, each a multiple of `step` long."""
    size = -(-length // (max(count, 1) * step)) * step
    return [slice(first, min(first + size, length)) for first in range(0, length, size)]


def in_runs(work: Callable[[slice], Any], count: int, threads: int) -> list[Any]:
    """Of a film's pixels."""
    return on_threads(work, _bands_of(count, -(-count // BAND), GROUP_SIZE), threads)


def by_bands(
    work: Callable[[dict[str, np.ndarray]], tuple[np.ndarray, ...]],
    images: Mapping[str, np.ndarray],
    reach: int,
    threads: int,
) -> list[np.ndarray]:
    """The images that `work` makes of these. It may look `reach` rows either way."""
    height, width = next(iter(images.values())).shape[:2]

    def run(band: slice) -> list[np.ndarray]:
        start = max(band.start - reach, 0)
        made = work({name: image[start : band.stop + reach] for name, image in images.items()})
        return [image[band.start - start : band.stop - start] for image in made]

    bands = _bands_of(height, min(-(-height * width // BAND), height // (8 * reach)), _ROWS_TOGETHER)
    return [np.concatenate(parts) for parts in zip(*on_threads(run, bands, threads), strict=True)]
