"""Flat outlines through which light reaches a point, and the polygon geometry that they need."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import shapely

TOUCHING = 1e-6  # nearer than this share of the distance to the light, a point lies on a surface
RIM = 256  # sides that stand for a light's circle; with its area kept, they are good to about 1e-7
SQUARE = np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])


@cache
def circle(sides: int = RIM) -> np.ndarray:
    """A regular polygon with the unit circle's area."""
    step = 2 * np.pi / sides
    angles = (np.arange(sides) + 0.5) * step
    return np.column_stack([np.cos(angles), np.sin(angles)]) * np.sqrt(step / np.sin(step))


@dataclass
class Window:
    """A flat outline through which light reaches a point. Positions are relative to that point."""

    centre: np.ndarray
    axes: np.ndarray  # the rows x and y; a third, pointing away, is added
    outline: np.ndarray  # (n, 2)
    distant: bool = False  # the light lies behind everything
    front: float = np.inf  # the depth at which a solid light begins
    back: float = 0  # the depth at which it ends, if that is behind the window
    sign: float = 1

    def __post_init__(self) -> None:
        away = np.cross(self.axes[0], self.axes[1])
        self.axes = np.array([self.axes[0], self.axes[1], away if away @ self.centre >= 0 else -away])
        self.depth = float(self.axes[2] @ self.centre)
        self.region: Any = shapely.polygons(self.outline)

    def placed(self, coordinates: np.ndarray) -> np.ndarray:
        return self.centre + coordinates @ self.axes[:2]

    def keep_above(self, normal: np.ndarray) -> None:
        """Cut off what lies below the horizon."""
        heights = self.placed(self.outline) @ normal
        if heights.max() <= 0:
            self.region = shapely.Polygon()
        elif heights.min() < 0:
            box = padded_box(self.outline)
            kept, _ = clip(box, np.zeros(4, int), self.placed(box) @ normal)
            self.region = self.region.intersection(shapely.polygons(kept))


def padded_box(outline: np.ndarray) -> np.ndarray:
    margin = np.ptp(outline, axis=0) / 100
    left, bottom = outline.min(axis=0) - margin
    right, top = outline.max(axis=0) + margin
    return np.array([[left, bottom], [right, bottom], [right, top], [left, top]])


def reaching(points: np.ndarray, rings: np.ndarray, is_far: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The polygons of which at least one corner `is_far`."""
    kept = np.isin(rings, rings[is_far])
    return points[kept], rings[kept]


def clip(points: np.ndarray, rings: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sutherland-Hodgman for many convex polygons at once: keep where `heights` ≥ 0. `rings` numbers each corner."""
    inside = heights >= 0
    if inside.all():
        return points, rings
    starts = np.flatnonzero(np.diff(rings, prepend=-1))
    following = np.arange(1, len(points) + 1)
    following[np.append(starts[1:], len(points)) - 1] = starts
    crosses = inside != inside[following]
    # From the inner end, so that two faces cut their common edge at the very same point.
    ends = np.flatnonzero(crosses), following[crosses]
    inner, outer = np.where(inside[crosses], ends, ends[::-1])
    both = np.stack([points, points], axis=1)
    share = heights[inner] / (heights[inner] - heights[outer])
    both[crosses, 1] = points[inner] + share[:, None] * (points[outer] - points[inner])
    keep = np.column_stack([inside, crosses])
    return both[keep], np.repeat(rings, keep.sum(axis=1))


def cube_windows(half: float, **options: Any) -> list[Window]:
    """Six windows around the point."""
    turns = [np.roll(np.eye(3), axis, axis=1) for axis in range(3)]
    return [Window(side * half * axes[2], axes, half * SQUARE, **options) for axes in turns for side in (1, -1)]


def boundary(region: Any) -> tuple[np.ndarray, np.ndarray]:
    """The start and the step of every edge of a region, which lies to their left."""
    parts = shapely.get_parts(region)
    rings = shapely.get_rings(shapely.orient_polygons(parts[shapely.area(parts) > 0]))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    joined = ring[1:] == ring[:-1]
    return points[:-1][joined], np.diff(points, axis=0)[joined]


def triangles_of(region: Any) -> np.ndarray:
    """(n, 3, 2) corners. A convex region becomes a fan, whose thin triangles can be refined along their length."""
    if region.convex_hull.area <= region.area * (1 + 1e-12):
        starts, steps = boundary(region)
        apex = starts[0] if len(starts) <= 4 else shapely.get_coordinates(region.centroid)[0]
        fan = np.stack([np.broadcast_to(apex, starts.shape), starts, starts + steps], axis=1)
        return fan[1:-1] if len(starts) <= 4 else fan
    parts = shapely.get_parts(region)
    pieces = shapely.constrained_delaunay_triangles(parts[shapely.area(parts) > 0])
    return shapely.get_coordinates(pieces).reshape(-1, 4, 2)[:, :3]
