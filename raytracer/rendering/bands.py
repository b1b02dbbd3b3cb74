"""Work on a picture's arrays a band of rows at a time, so that it fits the cache and all threads share it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from raytracer.threads import on_threads

BAND = 1 << 17  # pixels, at most; the bands depend on no count of threads, so nor do the bits
_ALIGNMENT = 32  # a multiple of a group of pixels, and of the rows of a coarse blur


def bands_of(rows: int, width: int = 1, least: int = 1) -> list[slice]:
    step = _ALIGNMENT if width == 1 else _ALIGNMENT // 8
    count = max(min(-(-rows * width // BAND), rows // least), 1)
    size = -(-rows // (count * step)) * step
    return [slice(first, min(first + size, rows)) for first in range(0, rows, size)]


def in_runs(work: Callable[[slice], Any], count: int, threads: int) -> list[Any]:
    """Of a film's pixels."""
    return on_threads(work, bands_of(count), threads)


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

    return [
        np.concatenate(parts)
        for parts in zip(*on_threads(run, bands_of(height, width, 8 * reach), threads), strict=True)
    ]
