"""Cutting the boxes of long, thin, slanting triangles into pieces.

Such a box is nearly empty, so where many overlap a ray has to test them all. Each piece becomes an item of its own,
and its triangle then lies in several leaves.
"""

import numpy as np

from raytracer.ranks import quantile
from raytracer.scene.arrangement import runs

SMALLEST_CROWD = 128  # slivers of like size in one place; fewer cost a ray too little to matter
LEAST_SHARE = 0.25  # of the area of all boxes, below which the slivers' are left whole
SLIVERS_PER_PIECE = 8  # of its crowd
MOST_PIECES = 64  # of one sliver
MOST_PIECES_IN_ALL = 1 << 18


def with_slivers_cut(items: np.ndarray, slivers: np.ndarray, vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """The builder's items, with pieces in place of those of the triangles numbered `slivers` that crowd together."""
    sample = items[: len(faces) : len(faces) // 1000 + 1]
    # By the median, since one huge floor must not make all else seem small.
    usual_total = len(faces) * quantile(_half_areas(sample["high"] - sample["low"]), 0.5)
    if _half_areas(items["high"][slivers] - items["low"][slivers]).sum() < LEAST_SHARE * usual_total:
        return items
    corners = vertices[faces[slivers]].astype(float)
    counts = _piece_counts(corners)
    slivers, corners, counts = (each[counts > 1] for each in (slivers, corners, counts))
    if not len(slivers):
        return items
    pieces = items[slivers].repeat(counts)
    # Twice the whole box's margin, since a piece's own corners are rounded too.
    margins = 2 * (items["high"][slivers, :3] - corners.max(axis=1)).repeat(counts, axis=0)
    low, high = _piece_boxes(corners, counts)
    pieces["low"][:, :3] = low - margins
    pieces["high"][:, :3] = high + margins
    return np.concatenate([np.delete(items, slivers), pieces])


def _half_areas(sides: np.ndarray) -> np.ndarray:
    x, y, z = sides[:, :3].T
    return x * y + y * z + z * x


def _crowd_sizes(low: np.ndarray, high: np.ndarray, shift: float) -> np.ndarray:
    """A crowd is the slivers of one size, to a power of two, whose centres lie in one cell of that size."""
    levels = np.ceil(np.log2((high - low).max(axis=1)) + shift)
    cells = np.floor((low + high) / 2 / np.exp2(levels)[:, None] + shift)
    keys = np.column_stack([cells, levels]).astype(np.int64) @ np.array([1 << 48, 1 << 30, 1 << 12, 1])
    _, crowds, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    return sizes[crowds]


def _piece_counts(corners: np.ndarray) -> np.ndarray:
    low, high = corners.min(axis=1), corners.max(axis=1)
    # On two grids, since a crowd may straddle the cells of one.
    sizes = np.maximum(_crowd_sizes(low, high, 0), _crowd_sizes(low, high, 0.5))
    wanted = np.where(sizes >= SMALLEST_CROWD, np.minimum(sizes // SLIVERS_PER_PIECE, MOST_PIECES), 1)

    # Pieces that are shorter than the triangle is wide gain nothing.
    doubled_areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    wanted = np.minimum(wanted, _half_areas(high - low) / np.maximum(2 * doubled_areas, 1e-60)).clip(1)
    share = min(1, MOST_PIECES_IN_ALL / max((wanted - 1).sum(), 1))
    return 1 + ((wanted - 1) * share).astype(np.int64)


def _piece_boxes(corners: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The low and high corners of each triangle's pieces: its parts in equal slabs across its box's longest side."""
    axes = np.ptp(corners, axis=1).argmax(axis=1)
    heights = corners[np.arange(len(corners)), :, axes]
    order = heights.argsort(axis=1)
    first, middle, last = np.take_along_axis(corners, order[..., None], axis=1).repeat(counts, axis=0).swapaxes(0, 1)
    heights = np.take_along_axis(heights, order, axis=1)
    bend = ((heights[:, 1] - heights[:, 0]) / (heights[:, 2] - heights[:, 0])).repeat(counts)[:, None]
    _, slabs = runs(0, counts)
    start, end = (((slabs + step) / counts.repeat(counts))[:, None] for step in (0, 1))

    # Between two heights, one outline runs straight. The other leaves it by `offset` at the bend, and comes back.
    along = last - first
    offset = middle - first - bend * along
    points = []
    for share in (start, end, bend.clip(start, end)):
        rise = np.divide(share, bend, out=np.ones_like(share), where=share < bend)
        fall = np.divide(1 - share, 1 - bend, out=np.ones_like(share), where=share > bend)
        points += [first + share * along, first + share * along + rise * fall * offset]
    return np.minimum.reduce(points), np.maximum.reduce(points)
