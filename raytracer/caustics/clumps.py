"""Divide a mesh of scattered parts, such as all the bolts in a room, into clumps that photons can be aimed at."""

from typing import NamedTuple

import numpy as np

from raytracer.assets.model import Mesh
from raytracer.memos import kept_with_first_argument

PADDING = 0.1  # of a box's longest side: a lamp close to a face would light it very unevenly
SPARSE = 0.2  # a mesh whose area is more than this share of its box's stays whole
LEAST_SAVING = 0.5  # of a box's area, by dividing it


class Clumps(NamedTuple):
    numbers: np.ndarray  # by triangle
    bounds: np.ndarray  # (clumps, 2, 3)


def _box_area(low: np.ndarray, high: np.ndarray) -> float:
    x, y, z = (high - low + 2 * PADDING * (high - low).max()).tolist()
    return 2 * (x * y + y * z + z * x)


@kept_with_first_argument
def clumps_of(mesh: Mesh, most: int) -> Clumps | None:
    """None if it is best taken whole."""
    a, b, c = (mesh.vertices[mesh.faces[:, corner]] for corner in range(3))
    lows, highs = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
    centres = (lows + highs) / 2

    def divided(triangles: np.ndarray, most: int) -> tuple[list[tuple[np.ndarray, np.ndarray]], float]:
        """Each clump's triangles and bounds, and the area of all their boxes."""
        low, high = lows[triangles].min(axis=0), highs[triangles].max(axis=0)
        area = _box_area(low, high)
        whole = [(triangles, np.array([low, high]))], area
        axis = (high - low).argmax()
        is_first = centres[triangles, axis] < (low[axis] + high[axis]) / 2
        if most < 2 or areas[triangles].sum() > SPARSE * area or is_first.all() or not is_first.any():
            return whole
        first, first_area = divided(triangles[is_first], most // 2)
        second, second_area = divided(triangles[~is_first], most - len(first))
        return (first + second, first_area + second_area) if first_area + second_area < LEAST_SAVING * area else whole

    parts = divided(np.arange(len(areas)), most)[0]
    numbers = np.zeros(len(areas), np.int32)
    for number, (triangles, _) in enumerate(parts):
        numbers[triangles] = number
    return Clumps(numbers, np.array([bounds for _, bounds in parts])) if len(parts) > 1 else None
