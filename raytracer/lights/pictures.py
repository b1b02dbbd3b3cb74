"""Where to sample a light that has a picture. Large pictures are worked through in bands, and get a coarser table."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rayjit.memory import Memory
from raytracer.assets.images import as_floats, bands_of
from raytracer.assets.model import Map, Picture
from raytracer.memos import kept_with_first_argument
from raytracer.sampling.distribution import RunningSums, pack_sums, running_sums

MOST_CELLS = 4096 * 2048


def pack_choices(memory: Memory, image: Map, srgb: bool, is_sky: bool) -> np.ndarray:
    """A `Distribution` by brightness, with row 0 at the bottom."""
    return pack_sums(memory, _sums(image.picture, srgb, image.wrap[0] == "repeat", is_sky))


@kept_with_first_argument
def _sums(picture: Picture, srgb: bool, wraps: bool, is_sky: bool) -> RunningSums:
    height, width, _ = picture.pixels.shape
    coarseness = math.ceil(math.sqrt(height * width / MOST_CELLS))
    rows = math.ceil(height / coarseness)
    columns = math.ceil(width / coarseness)
    row_edges = np.arange(rows + 1) * height / rows
    column_edges = np.arange(columns + 1) * width / columns
    ring_sizes = np.sin((np.arange(rows) + 0.5) / rows * np.pi)[::-1, None]

    def bands() -> Iterator[np.ndarray]:
        for band in reversed(bands_of(rows, columns)):
            edges = row_edges[band.start : band.stop + 1]
            top = math.floor(edges[0])
            weights = _mean_levels(picture, top, math.ceil(edges[-1]), srgb, wraps)
            if coarseness > 1:
                weights = _between(_between(weights, edges - top).T, column_edges).T
            yield (weights * ring_sizes[band] if is_sky else weights)[::-1]

    return running_sums(rows, columns, bands())


def _mean_levels(picture: Picture, top: int, bottom: int, srgb: bool, wraps: bool) -> np.ndarray:
    """The mean over each texel in these rows, once the picture is filtered bilinearly."""
    with_neighbours = picture.pixels.take(np.arange(top - 1, bottom + 1), axis=0, mode="clip")
    red, green, blue = np.moveaxis(np.abs(as_floats(replace(picture, pixels=with_neighbours), srgb)), 2, 0)
    levels = np.pad((red + green + blue) / 3, ((0, 0), (1, 1)), "wrap" if wraps else "edge")
    rows = 6 * levels[1:-1] + levels[2:] + levels[:-2]
    return (6 * rows[:, 1:-1] + rows[:, 2:] + rows[:, :-2]) / 64


def _between(rows: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The sums of the rows from each edge to the next. A row that an edge cuts is shared, so no lit cell gets 0."""
    starts = edges[:-1].astype(int)
    counts = np.ceil(edges[1:]).astype(int) - starts
    sums = np.zeros((len(starts), rows.shape[1]), np.float32)
    for row in starts + np.arange(counts.max())[:, None]:
        shares = (np.minimum(row + 1, edges[1:]) - np.maximum(row, edges[:-1])).clip(0)
        sums += rows[np.minimum(row, len(rows) - 1)] * shares.astype(np.float32)[:, None]
    return sums
