"""Which triangle each texel stands for. A texel's centre is at (column + ½, row + ½), with row 0 at v = 0."""

from typing import NamedTuple

import numpy as np

from raytracer.baking.triangles import dots, lengths

FOOTPRINT = 0.99  # how far from a triangle bilinear filtering reads, along each axis
INSET = 0.1  # samples keep this far from an edge, where another face may rise
CLASH = 4  # two claims on a texel this many texels apart on the surface are an overlap
TRIANGLES_AT_ONCE = 1 << 15


class Raster(NamedTuple):
    texels: np.ndarray  # row · width + column
    triangles: np.ndarray
    weights: np.ndarray  # of the corners, at the triangle's point nearest to the texel
    is_inside: np.ndarray
    overlapping: np.ndarray  # triangles that wanted a texel which lies elsewhere on the surface


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def doubled_areas(flat: np.ndarray) -> np.ndarray:
    return _cross(flat[:, 1] - flat[:, 0], flat[:, 2] - flat[:, 0])


def steps(flat: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """(triangles, 2, 3): how far the surface moves for a unit along each axis of the map."""
    opposite = np.roll(flat, -2, axis=1) - np.roll(flat, -1, axis=1)
    areas = doubled_areas(flat)
    slopes = np.stack([-opposite[..., 1], opposite[..., 0]], axis=1) / np.where(areas, areas, np.inf)[:, None, None]
    return slopes @ (corners - corners[:, :1])


def _runs(low: np.ndarray, high: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each texel whose filter reaches into an interval, with that interval's index."""
    first = np.ceil(low - FOOTPRINT - 0.5).clip(0, count).astype(np.int64)
    sizes = (np.floor(high + FOOTPRINT - 0.5).clip(-1, count - 1).astype(np.int64) - first + 1).clip(0)
    owners = np.repeat(np.arange(len(low)), sizes)
    return owners, np.arange(len(owners)) + (first - np.cumsum(sizes) + sizes)[owners]


def _claims(flat: np.ndarray, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Row by row, so that long slivers cost their area and not that of a box around them."""
    triangles, rows = _runs(flat[..., 1].min(axis=1), flat[..., 1].max(axis=1), size[1])
    starts = flat[triangles]
    edges = np.roll(starts, -1, axis=1) - starts
    band = rows[:, None] + 0.5 + np.array([-FOOTPRINT, FOOTPRINT])[:, None, None]
    along = (band - starts[..., 1]) / np.where(edges[..., 1], edges[..., 1], 1e-30)
    crosses = (along.max(axis=0) >= 0) & (along.min(axis=0) <= 1)
    x = starts[..., 0] + along.clip(0, 1) * edges[..., 0]
    low, high = np.where(crosses, x, np.inf).min(axis=(0, 2)), np.where(crosses, x, -np.inf).max(axis=(0, 2))
    spans, columns = _runs(low, high, size[0])
    return triangles[spans], columns, rows[spans]


def _nearest(flat: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights of each triangle's point nearest to the given one, and the distance between the two."""
    offsets = points[:, None] - flat
    edges = np.roll(flat, -1, axis=1) - flat
    weights = np.roll(_cross(edges, offsets), -1, axis=1) / doubled_areas(flat)[:, None]
    distances = np.zeros(len(points))
    is_outside = (weights < -1e-9).any(axis=1)
    offsets = offsets[is_outside]
    edges = edges[is_outside]
    along = (dots(offsets, edges) / dots(edges, edges)).clip(0, 1)
    gaps = lengths(offsets - edges * along[..., None])
    edge = gaps.argmin(axis=1)
    share = np.take_along_axis(along, edge[:, None], axis=1)
    weights[is_outside] = np.eye(3)[edge] * (1 - share) + np.eye(3)[(edge + 1) % 3] * share
    distances[is_outside] = gaps.min(axis=1)
    return weights, distances


def _inset(flat: np.ndarray, weights: np.ndarray) -> np.ndarray:
    opposite = lengths(np.roll(flat, -2, axis=1) - np.roll(flat, -1, axis=1))
    weights = np.maximum(weights, np.minimum(INSET * opposite / np.abs(doubled_areas(flat))[:, None], INSET))
    return weights / weights.sum(axis=1, keepdims=True)


def rasterise(flat: np.ndarray, corners: np.ndarray, size: tuple[int, int]) -> Raster:
    """`flat` holds the triangles on the map, in texels, and `corners` the same in space."""
    usable = np.flatnonzero(np.abs(doubled_areas(flat)) > 1e-12)
    parts = []
    for chunk in np.array_split(usable, len(usable) // TRIANGLES_AT_ONCE + 1):
        claimants, columns, rows = _claims(flat[chunk], size)
        nearest = _nearest(flat[chunk[claimants]], np.column_stack([columns, rows]) + 0.5)
        parts.append((rows * size[0] + columns, chunk[claimants], *nearest))
    texels, triangles, weights, distances = map(np.concatenate, zip(*parts, strict=True))
    least = np.full(size[0] * size[1], np.inf)
    winners = np.full(size[0] * size[1], -1)
    np.minimum.at(least, texels, distances)
    best = np.flatnonzero(distances == least[texels])
    winners[texels[best]] = best

    def places(claims: np.ndarray) -> np.ndarray:
        return np.einsum("ni,nij->nj", weights[claims], corners[triangles[claims]])

    losers = np.flatnonzero(winners[texels] != np.arange(len(texels)))
    rivals = winners[texels[losers]]
    spacing = lengths(steps(flat, corners)).max(axis=1)
    allowed = CLASH * np.maximum(spacing[triangles[losers]], spacing[triangles[rivals]])
    overlapping = np.unique(triangles[losers[lengths(places(losers) - places(rivals)) > allowed]])
    won = winners[winners >= 0]
    inset = _inset(flat[triangles[won]], weights[won])
    return Raster(texels[won], triangles[won], inset, distances[won] == 0, overlapping)
