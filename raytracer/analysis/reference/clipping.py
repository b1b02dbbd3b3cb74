"""Exact shadows: project the blockers from a point onto a flat window, and cut them out of it."""

from typing import Any

import numpy as np
import shapely

from raytracer.analysis.reference import regions
from raytracer.analysis.reference.bodies import Body
from raytracer.analysis.reference.errors import NoReference
from raytracer.analysis.reference.openings import Opening
from raytracer.analysis.reference.windows import TOUCHING, Window, clip, padded_box, reaching
from raytracer.analysis.reference.world import World
from raytracer.scene import frames

MAX_BLOCKERS = 60_000
_NONE = np.empty(0, object)
_REACHES_INTO_OPTIC = "`{}` is curved and reaches into a mirror or a glass, or nearly"


class Shadows:
    """What blocks one window from one point. With an `opening`, the point looks through that and is blind before it."""

    def __init__(
        self, world: World, point: np.ndarray, normal: np.ndarray, window: Window, opening: Opening | None = None
    ) -> None:
        self.opening = opening
        self.ignored = opening.own_triangles if opening else np.empty(0, int)
        self.typical_area = min(window.region.area, window.centre @ window.centre)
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
        self.sides = np.vstack([sides, normal])

    def _nearby(self, centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
        offsets = centres - self.point
        within = (offsets @ self.sides.T).min(axis=1) > -radii
        return np.flatnonzero(within & (offsets @ self.window.axes[2] - radii < self.reach))

    def _clipped(self, points: np.ndarray, rings: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
        """What lies between the point and the window, of some convex polygons."""
        window = self.window
        for side in self.sides:
            points, rings = clip(points, rings, points @ side)
        points, rings = clip(points, rings, points @ window.axes[2] - 1e-12 * window.depth)
        points, rings = clip(points, rings, reach - points @ window.axes[2])
        whole = np.bincount(rings)[rings] >= 3
        return points[whole], rings[whole]

    def _on_window(self, points: np.ndarray) -> np.ndarray:
        window = self.window
        local = points @ window.axes.T
        return local[:, :2] * (window.depth / local[:, 2:]) - window.axes[:2] @ window.centre

    def _require_before_light(self, points: np.ndarray) -> None:
        if (points @ self.window.axes[2] > self.window.front).any():
            raise NoReference("an object reaches into the light, or nearly")

    def _projected(self, points: np.ndarray, rings: np.ndarray, reach: float) -> np.ndarray:
        """The shadows of convex polygons on the window."""
        points, rings = self._clipped(points, rings, reach)
        if not len(points):
            return _NONE
        _, rings = np.unique(rings, return_inverse=True)
        shadows = shapely.convex_hull(shapely.linestrings(self._on_window(points), indices=rings))
        falls = shapely.area(shadows) > 1e-14 * self.typical_area
        falls[falls] = shapely.intersects(self.window.region, shadows[falls])
        self._require_before_light(points[falls[rings]])
        return shadows[falls]

    def _of_triangles(self) -> np.ndarray:
        world = self.world
        near = self._nearby(world.centres, world.radii)
        near = near[
            np.abs(np.einsum("ij,ij->i", world.centres[near] - self.point, world.normals[near])) > self.touching
        ]
        if len(self.ignored):
            near = near[~np.isin(near, self.ignored)]
        if len(near) > MAX_BLOCKERS:
            raise NoReference(f"more than {MAX_BLOCKERS:,} triangles lie between the point and the light")
        if not len(near):
            return _NONE
        corners = (world.triangles[near] - self.point).reshape(-1, 3)
        return self._projected(*self._past_opening(corners, np.repeat(near, 3)), self.reach)

    def _of_analytic(self, index: int) -> np.ndarray:
        body = self.world.bodies[index]
        shape = self.world.analytic[index]
        window = self.window
        height = shape.height(self.point)
        if shape.is_planar:
            return self._of_outlines(index, self.reach, True) if height > self.touching else _NONE
        is_cut = False
        if opening := self.opening:
            half = shape.half_width(opening.axes[2] @ shape.matrix[:3, :3])
            place = opening.axes @ (body.centre - opening.origin)
            if place[2] + half <= self.touching:
                return _NONE
            is_cut = place[2] - half < -self.touching
            if is_cut and all(shape.height(corner) < 0 for corner in opening.corners):
                return self._of_enclosure(index, None)
            if is_cut and _comes_within(opening.region, place, body.radius):
                raise NoReference(_REACHES_INTO_OPTIC.format(body.name))
            if height <= 0:
                return _NONE
        elif height <= self.touching:
            return self._of_enclosure(index, shape.normal(self.point) if height >= -self.touching else None)
        half = shape.half_width(window.axes[2] @ shape.matrix[:3, :3])
        depth = (body.centre - self.point) @ window.axes[2]
        behind = np.linalg.norm(body.centre - self.point) - body.radius > self.extent and not window.distant
        if depth - half >= self.reach or behind:
            return _NONE
        reach, doubt = self._reach_for_solid(body, depth + half)
        shadows = self._of_outlines(index, reach, is_cut)
        if len(shadows) and doubt:
            raise NoReference(doubt)
        return shadows

    def _reach_for_solid(self, body: Body, furthest: float) -> tuple[float, str]:
        """The depth to which a convex body's outlines count, and why their shadow cannot be trusted, if it cannot."""
        straddles = furthest > min(self.reach, self.window.front) and not self._lies_beyond(body.centre, body.radius)
        return np.inf, f"`{body.name}` is curved and crosses the plane of the light" if straddles else ""

    def _of_enclosure(self, index: int, outwards: np.ndarray | None) -> np.ndarray:
        """Of a convex body inside which the rays start, or on which, if `outwards` gives its normal there."""
        body = self.world.bodies[index]
        window = self.window
        furthest = self.point + self.corners * max(1, window.back / window.depth)
        if not window.distant and all(self.world.analytic[index].height(corner) < 0 for corner in furthest):
            self.world.trust(np.array([index]))
            return _NONE
        if outwards is not None and (outwards @ self.sides[-1] > 1 - 1e-9 or (self.corners @ outwards).min() >= 0):
            return _NONE
        if outwards is None and (window.distant or self._lies_beyond(body.centre, body.radius)):
            return np.array([window.region])
        raise NoReference(f"the point lies inside `{body.name}`, or on it and turned from its normal")

    def _of_outlines(self, index: int, reach: float, may_cross_opening: bool) -> np.ndarray:
        shape = self.world.analytic[index]
        outlines = shape.silhouettes(shape.local(self.point), self.extent)
        points = frames.moved(shape.matrix, np.concatenate(outlines)) - self.point
        rings = np.repeat(np.arange(len(outlines)), [len(outline) for outline in outlines])
        if may_cross_opening:
            points, rings = self._past_opening(points, rings)
        shadows = self._projected(points, rings, reach)
        if len(shadows):
            self.world.trust(np.array([index]))
        return shadows

    def _past_opening(self, points: np.ndarray, rings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.opening is None:
            return points, rings
        normal = self.opening.axes[2]
        start = -self.opening.heights(self.point)
        points, rings = reaching(points, rings, points @ normal > start + self.touching)
        return clip(points, rings, points @ normal - start)

    def _lies_beyond(self, centre: np.ndarray, radius: float) -> bool:
        """Whether all of the window is further from the point than all of a ball."""
        foot = shapely.points(-self.window.axes[:2] @ self.window.centre)
        nearest = np.hypot(self.window.depth, shapely.distance(foot, self.window.region))
        return bool(
            np.linalg.norm(centre - self.point) + radius < nearest * min(1, self.window.front / self.window.depth)
        )

    def keep_within_opening(self) -> bool:
        """Keep the part of the window's region that shows through the opening, and say whether any was lost."""
        if self.opening is None:
            return False
        opening = self.opening
        corners, _ = self._clipped(opening.corners - self.point, np.zeros(4, int), self.reach)
        ahead = opening.within(corners + self.point)
        shown = shapely.transform(ahead, lambda places: self._on_window(opening.placed(places) - self.point))
        shown = regions.repaired(shown)
        if shown.intersects(self.window.region):
            self._require_before_light(opening.placed(shapely.get_coordinates(ahead)) - self.point)
        if shown.covers(self.window.region):
            return False
        self._keep(regions.intersection(self.window.region, shown))
        return True

    def _keep(self, region: Any) -> None:
        parts = shapely.get_parts(region)
        parts = parts[shapely.area(parts) > 1e-13 * self.typical_area]
        self.window.region = shapely.multipolygons(parts) or shapely.Polygon()

    def cut_out(self) -> bool:
        """Take the shadows out of the window's region, and say whether there were any."""
        world = self.world
        window = self.window
        near = world.analytic_bodies[self._nearby(world.analytic_centres, world.analytic_radii)]
        analytic = [self._of_analytic(index) for index in near]
        shadows = np.concatenate([self._of_triangles(), *analytic])
        if not len(shadows):
            return False
        if world.optics:
            self._keep(regions.difference(window.region, regions.union(shadows)))
        else:
            self._keep(window.region.difference(shapely.union_all(shadows)))
        return True


class FaceShadows(Shadows):
    """What blocks a face of a mirror or a glass. Objects may stand on it, and their shadows must meet its edges."""

    def __init__(
        self,
        world: World,
        point: np.ndarray,
        normal: np.ndarray,
        window: Window,
        opening: Opening | None,
        own_triangles: np.ndarray,
    ) -> None:
        super().__init__(world, point, normal, window, opening)
        self.ignored = np.append(self.ignored, own_triangles)

    def _clipped(self, points: np.ndarray, rings: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
        if reach == np.inf:
            return super()._clipped(points, rings, reach)
        in_front = reaching(points, rings, points @ self.window.axes[2] < reach)
        return super()._clipped(*in_front, self.window.depth)

    def _reach_for_solid(self, body: Body, furthest: float) -> tuple[float, str]:
        window = self.window
        if furthest <= window.depth + self.touching:
            return np.inf, ""
        if _comes_within(window.region, window.axes @ (body.centre - self.point - window.centre), body.radius):
            return np.inf, _REACHES_INTO_OPTIC.format(body.name)
        return self.reach, ""


def _comes_within(region: Any, place: np.ndarray, distance: float) -> bool:
    """Whether a region of the plane z = 0 comes this near to a place."""
    return bool(np.hypot(place[2], shapely.distance(shapely.points(place[:2]), region)) < distance)
