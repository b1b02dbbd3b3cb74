"""Exact shadows: project the blockers from a point onto a flat window, and cut them out of it."""

import numpy as np
import shapely

from raytracer.analysis.reference.errors import NoReference
from raytracer.analysis.reference.windows import TOUCHING, Window, clip, padded_box
from raytracer.analysis.reference.world import World
from raytracer.scene import frames

MAX_BLOCKERS = 60_000


class Shadows:
    """What blocks one window from one point."""

    def __init__(self, world: World, point: np.ndarray, normal: np.ndarray | None, window: Window) -> None:
        self.world = world
        self.point = point
        self.window = window
        self.corners = window.placed(padded_box(window.outline))
        back = max(window.depth, window.back)
        self.extent = float(np.linalg.norm(self.corners, axis=1).max()) * back / window.depth
        self.touching = TOUCHING * (world.size if window.distant else float(np.linalg.norm(window.centre)))
        self.reach = np.inf if window.distant else back * (1 - TOUCHING)
        sides = np.cross(self.corners, np.diff(padded_box(window.outline)[[0, 1, 2, 3, 0]], axis=0) @ window.axes[:2])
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
        casters, rings = np.unique(rings[whole], return_inverse=True)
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

    def _of_analytic(self, index: int) -> np.ndarray:
        body = self.world.bodies[index]
        shape = self.world.analytic[index]
        window = self.window
        reach = self.reach
        height = shape.height(self.point)
        if not shape.is_planar and height <= self.touching:
            furthest = self.corners * max(1, window.back / window.depth)
            if not window.distant and all(shape.height(self.point + corner) < 0 for corner in furthest):
                self.world.trust(np.array([index]))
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
        if not shape.is_planar:
            half = shape.half_width(window.axes[2] @ shape.matrix[:3, :3])
            depth = (body.centre - self.point) @ window.axes[2]
            behind = np.linalg.norm(body.centre - self.point) - body.radius > self.extent and not window.distant
            if depth - half >= reach or behind:
                return np.empty(0, object)
            straddles = depth + half > min(reach, window.front) and not self._lies_beyond(body.centre, body.radius)
            reach = np.inf
        outlines = shape.silhouettes(shape.local(self.point), self.extent)
        rings = np.repeat(np.arange(len(outlines)), [len(outline) for outline in outlines])
        shadows, _ = self._projected(frames.moved(shape.matrix, np.concatenate(outlines)) - self.point, rings, reach)
        if len(shadows):
            self.world.trust(np.array([index]))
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
        world = self.world
        window = self.window
        near = world.analytic_bodies[self._nearby(world.analytic_centres, world.analytic_radii)]
        analytic = [self._of_analytic(index) for index in near]
        shadows = np.concatenate([self._of_triangles(), *analytic])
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
