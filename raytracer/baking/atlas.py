"""Texture coordinates for a mesh that has none fit for a light map: flat charts, packed side by side."""

import numpy as np

from raytracer.baking.raster import Raster, rasterise
from raytracer.baking.triangles import Triangles, dots, lengths, sums, units

GUTTER = 2  # a chart's edges run through the centres of texels, and one spare texel parts it from the next
MOST_SPLITS = 8
_AXES = np.concatenate([np.eye(3), -np.eye(3)])


def pack(extents: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray, tuple[int, int]]:
    """Place rectangles, as large as fit, on shelves. Returns their corners and sizes in texels, and the map's size.

    The map grows beyond `side` if there are so many that their gutters would fill half of it.
    """
    side = max(side, (1 + GUTTER) * int(np.ceil(np.sqrt(2 * len(extents)))))
    order = np.argsort(-extents[:, 1], kind="stable")
    low = 0.0
    high = side / max(extents.max(), 1e-300)

    def shelve(density: float) -> tuple[np.ndarray, np.ndarray, int]:
        spans = np.maximum(np.ceil(extents * density), 1)
        cells = spans[order] + GUTTER
        corners = np.empty_like(spans)
        ends = np.r_[0, np.cumsum(cells[:, 0])]
        first = 0
        height = 0
        while first < len(cells) and height <= side:
            last = int(np.searchsorted(ends, ends[first] + side, "right")) - 1
            corners[order[first:last], 0] = ends[first:last] - ends[first]
            corners[order[first:last], 1] = height
            first, height = last, height + int(cells[first, 1])
        return corners + 0.5, spans, height

    for _ in range(16):
        middle = (low + high) / 2
        low, high = (middle, high) if shelve(middle)[2] <= side else (low, middle)
    corners, spans, height = shelve(low)
    return corners, spans, (side, height)


def _bounds(charts: np.ndarray, flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.full((charts.max() + 1, 2), np.inf), np.full((charts.max() + 1, 2), -np.inf)
    np.minimum.at(low, charts, flat.min(axis=1))
    np.maximum.at(high, charts, flat.max(axis=1))
    return low, high


def _flattened(corners: np.ndarray, fronts: np.ndarray, axes: np.ndarray, charts: np.ndarray) -> np.ndarray:
    """Each chart seen face on, and turned to fit a small, wide box."""
    order = np.lexsort((lengths(fronts), charts))
    largest = order[np.r_[np.diff(charts[order]) > 0, True]]
    normals = units(sums(charts, fronts))
    is_steep = np.bincount(charts, dots(units(fronts), normals[charts]) < 0.5) > 0
    normals[is_steep] = axes[largest[is_steep]]
    corners = corners - corners[largest, :1][charts]
    best = np.zeros((len(corners), 3, 2))
    least = np.full(len(largest), np.inf)
    for edge in range(3):
        y = units(np.cross(normals, corners[largest, edge] - corners[largest, edge - 1]))
        flat = corners @ np.stack([np.cross(y, normals), y], axis=2)[charts]
        low, high = _bounds(charts, flat)
        flat = flat - low[charts, None]
        extents = high - low
        flat = np.where((extents[:, 1] > extents[:, 0])[charts, None, None], flat[..., ::-1], flat)
        is_better = (extents.prod(axis=1) < least)[charts]
        best[is_better] = flat[is_better]
        least = np.minimum(least, extents.prod(axis=1))
    return best


def make_atlas(
    triangles: Triangles, sides: np.ndarray, crease: float, side: int
) -> tuple[np.ndarray, tuple[int, int], Raster]:
    """The corners in texels, the map's size and its raster. Charts end at edges sharper than `crease` degrees."""
    corners = triangles.corners
    fronts = triangles.area_vectors * sides[:, None]
    normals = units(fronts)
    labels = (fronts @ _AXES.T).argmax(axis=1)
    axes = _AXES[labels]
    pairs = triangles.neighbours
    pairs = pairs[:, dots(*normals[pairs]) > np.cos(np.radians(crease))]
    depths = dots(corners.mean(axis=1), axes)
    for _ in range(MOST_SPLITS + 1):
        charts = triangles.groups(pairs[:, labels[pairs[0]] == labels[pairs[1]]])
        flat = _flattened(corners, fronts, axes, charts)
        extents = _bounds(charts, flat)[1]
        origins, spans, size = pack(extents, side)
        flat = origins[charts, None] + flat / np.maximum(extents, 1e-300)[charts, None] * spans[charts, None]
        raster = rasterise(flat, corners, size)
        if not len(raster.overlapping):
            break
        # A chart that winds over itself, like a spiral ramp, is cut into a near and a far half.
        middles = np.bincount(charts, depths) / np.bincount(charts)
        labels = 2 * labels + (np.isin(charts, charts[raster.overlapping]) & (depths > middles[charts]))
    return flat, size, raster
