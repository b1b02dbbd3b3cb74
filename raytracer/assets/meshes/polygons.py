"""Cutting polygons into triangles of the same winding and area."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from raytracer.assets.meshes.parallel import map_on_threads
from raytracer.assets.reading import BadFile
from raytracer.errors import InputError

CORNERS_AT_ONCE = 1 << 16
MOST_CONCAVE_CORNERS = 50_000  # ear clipping can take quadratic time


def triangulate(vertices: ArrayLike, polygons: Sequence[Sequence[int]]) -> np.ndarray:
    """The triangles, (m, 3) int32, of polygons that list vertices counted from 0. They may be concave."""
    points = np.asarray(vertices, dtype=float).reshape(-1, 3)
    for number, polygon in enumerate(polygons):
        if len(polygon) < 3:
            raise InputError(f"face {number} has {len(polygon)} corners, and needs at least 3")
        if min(polygon) < 0 or max(polygon) >= len(points):
            raise InputError(f"face {number} names a vertex outside 0 to {len(points) - 1}")
    indices = np.array([index for polygon in polygons for index in polygon], dtype=np.int32)
    try:
        return indices[triangle_corners(points, indices, np.array([len(polygon) for polygon in polygons], dtype=int))]
    except BadFile as error:
        raise InputError(str(error)) from None


def triangle_corners(vertices: np.ndarray, indices: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Triangles as (m, 3) places in `indices`, which lists one polygon after another. They keep the polygons' order."""
    sizes = sizes.astype(np.int64)
    starts = np.cumsum(sizes) - sizes
    counts = np.maximum(sizes - 2, 0)
    first_triangle = np.cumsum(counts) - counts
    triangles = np.empty((counts.sum(), 3), np.int32)

    def cut_batch(chosen: np.ndarray) -> None:
        size = int(sizes[chosen[0]])
        firsts = starts[chosen, None]
        with np.errstate(all="ignore"):
            cut = _fan(3) if size == 3 else _cut(vertices.take(indices[firsts + np.arange(size)], axis=0))
        triangles[first_triangle[chosen, None] + np.arange(size - 2)] = firsts[..., None] + cut

    batches = []
    for size in (3 + np.flatnonzero(np.bincount(sizes)[3:])).tolist():
        of_size = np.flatnonzero(sizes == size)
        step = max(1, CORNERS_AT_ONCE // size)
        batches += [of_size[begin : begin + step] for begin in range(0, len(of_size), step)]
    map_on_threads(cut_batch, batches, is_worth_it=len(indices) > CORNERS_AT_ONCE)
    return triangles


def strip_triangles(strip: np.ndarray) -> np.ndarray:
    """The triangles of a strip, in which a negative index starts a new strip."""
    triangles = np.stack([strip[:-2], strip[1:-1], strip[2:]], axis=1)
    places = np.arange(len(triangles))
    strip_start = np.maximum.accumulate(np.where(triangles[:, 0] < 0, places + 1, 0))
    odd = (places - strip_start) % 2 == 1
    triangles[odd] = triangles[odd][:, [0, 2, 1]]
    return triangles[(triangles >= 0).all(axis=1)]


def _fan(size: int) -> np.ndarray:
    second = np.arange(1, size - 1)
    return np.stack([np.zeros_like(second), second, second + 1], axis=1)


def _cut(polygons: np.ndarray) -> np.ndarray:
    """(count, size, 3) points → (count, size - 2, 3) corner numbers."""
    count, size, _ = polygons.shape
    spokes = np.subtract(polygons, polygons[:, :1], dtype=float)
    fan_normals = np.cross(spokes[:, 1:-1], spokes[:, 2:])
    normals = np.einsum("ptk->pk", fan_normals)
    # A fan covers a polygon exactly when none of its triangles is turned over.
    folded = (np.einsum("ptk,pk->pt", fan_normals, normals) < 0).any(axis=1)
    triangles = np.tile(_fan(size), (count, 1, 1))
    if size == 4:
        triangles[folded] = (_fan(4) + 1) % 4
    else:
        for polygon in np.flatnonzero(folded):
            triangles[polygon] = _clip_ears(spokes[polygon], normals[polygon])
    return triangles


def _clip_ears(points: np.ndarray, normal: np.ndarray) -> np.ndarray:
    import mapbox_earcut

    if len(points) > MOST_CONCAVE_CORNERS:
        raise BadFile(f"a concave face has {len(points):,} corners; the limit is {MOST_CONCAVE_CORNERS:,}")
    outline = np.ascontiguousarray(np.delete(points, np.abs(normal).argmax(), axis=1))
    ears = mapbox_earcut.triangulate_float64(outline, np.array([len(points)], np.uint32)).reshape(-1, 3)
    a, b, c = np.moveaxis(points[ears], 1, 0)
    if np.cross(b - a, c - a).sum(axis=0) @ normal < 0:
        ears = ears[:, ::-1]
    # Corners on a straight edge give no ear; triangles of no area keep the count at size - 2.
    triangles = np.zeros((len(points) - 2, 3), int)
    triangles[: len(ears)] = ears[: len(triangles)]
    return triangles
