"""Exact shadows: project the blockers from a point onto a flat window, and cut them out of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import shapely

from raytracer.analysis.reference.world import TOUCHING, Curved, NoReference, World
from raytracer.scene import frames

MAX_BLOCKERS = 60_000
RIM = 256  # sides that stand for a light's circle; with its area kept, they are good to about 1e-7
BLOCKER_RIM = 2048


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
            box = _padded_box(self.outline)
            kept, _ = clip(box, np.zeros(4, int), self.placed(box) @ normal)
            self.region = self.region.intersection(shapely.polygons(kept))


def _padded_box(outline: np.ndarray) -> np.ndarray:
    low, high = outline.min(axis=0), outline.max(axis=0)
    (left, bottom), (right, top) = low - (high - low) / 100, high + (high - low) / 100
    return np.array([[left, bottom], [right, bottom], [right, top], [left, top]])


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


def _outlines(shape: Curved, point: np.ndarray, extent: float) -> Iterator[np.ndarray]:
    """Flat convex polygons, in the shape's own space, that together hide what it hides from a point outside it."""
    eye = shape.local(point)
    rim = np.pad(circle(BLOCKER_RIM), ((0, 0), (0, 1)))
    if shape.kind == "plane":
        half = 1e7 * abs(eye[2]) + 10 * extent * np.linalg.norm(shape.inverse[:3, :3])
        yield eye * (1, 1, 0) + half * np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
    elif shape.kind == "disk":
        yield rim
    elif shape.kind == "sphere":
        yield eye / (eye @ eye) + rim @ frames.axes(eye) * np.sqrt(1 - 1 / (eye @ eye))
    else:
        up = np.array([0, 0, 1])
        yield from (rim + up, rim - up)
        if (square := eye[:2] @ eye[:2]) > 1:
            middle = eye * (1, 1, 0) / square
            side = np.cross(up, eye) * np.sqrt(square - 1) / square
            yield middle + np.array([side + up, side - up, -side - up, up - side])


class Shadows:
    """What blocks one window from one point."""

    def __init__(self, world: World, point: np.ndarray, normal: np.ndarray | None, window: Window) -> None:
        self.world = world
        self.point = point
        self.window = window
        self.corners = window.placed(_padded_box(window.outline))
        back = max(window.depth, window.back)
        self.extent = float(np.linalg.norm(self.corners, axis=1).max()) * back / window.depth
        self.touching = TOUCHING * (world.size if window.distant else float(np.linalg.norm(window.centre)))
        self.reach = np.inf if window.distant else back * (1 - TOUCHING)
        sides = np.cross(self.corners, np.diff(_padded_box(window.outline)[[0, 1, 2, 3, 0]], axis=0) @ window.axes[:2])
        sides /= np.linalg.norm(sides, axis=1, keepdims=True) * np.sign(sides[0] @ self.corners.mean(axis=0))
        self.sides = sides if normal is None else np.vstack([sides, normal])

    def _nearby(self, centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
        offsets = centres - self.point
        within = (offsets @ self.sides.T).min(axis=1) > -radii
        return np.flatnonzero(within & (offsets @ self.window.axes[2] - radii < self.reach))

    def _projected(self, points: np.ndarray, rings: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
        """The shadows of convex polygons on the window, and the polygon that casts each."""
        window = self.window
        for side in self.sides:
            points, rings = clip(points, rings, points @ side)
        points, rings = clip(points, rings, points @ window.axes[2] - 1e-12 * window.depth)
        points, rings = clip(points, rings, reach - points @ window.axes[2])
        whole = np.bincount(rings)[rings] >= 3
        if not whole.any():
            return np.empty(0, object), rings[:0]
        local = points[whole] @ window.axes.T
        (casters, rings) = np.unique(rings[whole], return_inverse=True)
        flat = local[:, :2] * (window.depth / local[:, 2:]) - window.axes[:2] @ window.centre
        shadows = shapely.convex_hull(shapely.linestrings(flat, indices=rings))
        falls = shapely.area(shadows) > 1e-14 * window.region.area
        falls[falls] = shapely.intersects(window.region, shadows[falls])
        if (falls[rings] & (local[:, 2] > window.front)).any():
            raise NoReference("an object reaches into the light, or nearly")
        return shadows[falls], casters[falls]

    def _of_triangles(self) -> np.ndarray:
        world = self.world
        near = self._nearby(world.centres, world.radii)
        near = near[
            np.abs(np.einsum("ij,ij->i", world.centres[near] - self.point, world.normals[near])) > self.touching
        ]
        if len(near) > MAX_BLOCKERS:
            raise NoReference(f"more than {MAX_BLOCKERS:,} triangles lie between the point and the light")
        if not len(near):
            return np.empty(0, object)
        corners = (world.triangles[near] - self.point).reshape(-1, 3)
        shadows, casters = self._projected(corners, np.repeat(near, 3), self.reach)
        world.trust(world.owners[casters])
        return shadows

    def _of_curved(self, shape: Curved) -> np.ndarray:
        body = self.world.bodies[shape.body]
        window = self.window
        reach = self.reach
        height = shape.height(self.point)
        solid = shape.kind in ("sphere", "cylinder")
        if solid and height <= self.touching:
            furthest = self.corners * max(1, window.back / window.depth)
            if not window.distant and all(shape.height(self.point + corner) < 0 for corner in furthest):
                self.world.trust(np.array([shape.body]))
                return np.empty(0, object)
            outwards = shape.normal(self.point) if height >= -self.touching else None
            if outwards is not None and (outwards @ self.sides[-1] > 1 - 1e-9 or (self.corners @ outwards).min() >= 0):
                return np.empty(0, object)
            if outwards is None and (window.distant or self._lies_beyond(body.centre, body.radius)):
                return np.array([window.region])
            raise NoReference(f"the point lies inside `{body.name}`, or on it and turned from its normal")
        if height <= self.touching:
            return np.empty(0, object)
        straddles = False
        if solid:
            spans = np.abs(window.axes[2] @ shape.matrix[:3, :3])
            half = np.linalg.norm(spans) if shape.kind == "sphere" else np.hypot(*spans[:2]) + spans[2]
            depth = (body.centre - self.point) @ window.axes[2]
            behind = np.linalg.norm(body.centre - self.point) - body.radius > self.extent and not window.distant
            if depth - half >= reach or behind:
                return np.empty(0, object)
            straddles = depth + half > min(reach, window.front) and not self._lies_beyond(body.centre, body.radius)
            reach = np.inf
        outlines = list(_outlines(shape, self.point, self.extent))
        rings = np.repeat(np.arange(len(outlines)), [len(outline) for outline in outlines])
        shadows, _ = self._projected(frames.moved(shape.matrix, np.concatenate(outlines)) - self.point, rings, reach)
        if len(shadows):
            self.world.trust(np.array([shape.body]))
            if straddles:
                raise NoReference(f"`{body.name}` is curved and crosses the plane of the light")
        return shadows

    def _lies_beyond(self, centre: np.ndarray, radius: float) -> bool:
        """Whether all of the window is further from the point than all of a ball."""
        foot = shapely.points(-self.window.axes[:2] @ self.window.centre)
        nearest = np.hypot(self.window.depth, shapely.distance(foot, self.window.region))
        return bool(
            np.linalg.norm(centre - self.point) + radius < nearest * min(1, self.window.front / self.window.depth)
        )

    def cut_out(self) -> bool:
        """Take the shadows out of the window's region, and say whether there were any."""
        world, window = self.world, self.window
        curved = [self._of_curved(world.curved[i]) for i in self._nearby(world.curved_centres, world.curved_radii)]
        shadows = np.concatenate([self._of_triangles(), *curved])
        if not len(shadows):
            return False
        whole = window.region.area
        left = shapely.get_parts(window.region.difference(shapely.union_all(shadows)))
        window.region = shapely.multipolygons(left[shapely.area(left) > 1e-13 * whole]) or shapely.Polygon()
        return True


def lit_spans(
    world: World,
    point: np.ndarray,
    normal: np.ndarray | None,
    centre: np.ndarray,
    half: np.ndarray,
    shadows: bool = True,
) -> tuple[np.ndarray, bool]:
    """The spans of the segment centre ± half, within −1 to 1, that a point sees; and whether anything shadows it."""
    offset = centre - point
    length = float(np.linalg.norm(half))
    across = np.cross(offset, half)
    if np.linalg.norm(across) <= 1e-7 * length * np.linalg.norm(offset):
        if np.linalg.norm(offset) <= length:
            raise NoReference("the point lies on a line light")
        ends = np.linalg.norm(offset) + np.array([-length, length])
        hidden = world.blocked(point, np.tile(frames.unit(offset), (2, 1)), ends) & shadows
        if hidden[0] != hidden[1]:
            raise NoReference("an object cuts through a line light")
        above = normal is None or normal @ offset > 0
        return np.array([[-1.0, 1.0]] if above and not hidden[0] else []).reshape(-1, 2), bool(hidden[0])
    strip = length * np.array([[-1, -1e-4], [1, -1e-4], [1, 1e-4], [-1, 1e-4]])
    window = Window(offset, np.array([half / length, frames.unit(across)]), strip)
    if normal is not None:
        window.keep_above(normal)
    shadowed = shadows and not window.region.is_empty and Shadows(world, point, normal, window).cut_out()
    # A hair off the axis, which symmetric scenes like to put exactly along an edge.
    axis = shapely.linestrings([[-length, 1e-9 * length], [length, 1e-9 * length]])
    pieces = shapely.get_parts(window.region.intersection(axis))
    return shapely.bounds(pieces[shapely.length(pieces) > 0]).reshape(-1, 4)[:, ::2] / length, shadowed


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
