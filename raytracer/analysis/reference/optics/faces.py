"""The flat faces of mirrors and glass."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from raytracer.analysis.reference import regions
from raytracer.analysis.reference.bounds import FAR
from raytracer.analysis.reference.openings import Opening
from raytracer.analysis.reference.optics.finishes import Finish
from raytracer.analysis.reference.shape import AnalyticShapeReference
from raytracer.analysis.reference.windows import SQUARE, TOUCHING, Window
from raytracer.analysis.reference.world import World
from raytracer.scene import frames


@dataclass(eq=False)
class Face:
    world: World
    body: int
    finish: Finish
    origin: np.ndarray
    axes: np.ndarray  # the rows x and y, and the normal; a block's points outwards
    region: Any  # None for an endless plane
    own_triangles: np.ndarray

    @property
    def name(self) -> str:
        return self.world.bodies[self.body].name

    @cached_property
    def corners(self) -> np.ndarray:
        """Four points of its plane that enclose it."""
        outline = FAR * SQUARE if self.region is None else regions.quadrilateral_around(self.region)
        return self.origin + outline @ self.axes[:2]

    def local(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) @ self.axes.T

    def seen_from(self, eye: np.ndarray) -> Window:
        """Its window, whose coordinates are the face's own."""
        x, y, height = self.local(eye)
        region = self.region or shapely.polygons((x, y) + SQUARE * abs(height) / TOUCHING)
        left, bottom, right, top = region.bounds
        window = Window(self.origin - eye, self.axes, np.where(SQUARE < 0, (left, bottom), (right, top)))
        window.region = region
        return window

    def opening(self, region: Any, side: float) -> Opening:
        """For rays that go on along its normal if `side` is 1, and against it if `side` is −1."""
        return Opening(self.origin, self.axes * np.array([[1], [1], [side]]), region, self.own_triangles)

    @cached_property
    def covers(self) -> dict[int, Any]:
        """The regions in which other bodies lie flush on it, by body."""
        world = self.world
        size = world.size if self.region is None else float(np.linalg.norm(np.ptp(self.corners, axis=0)))
        margin = TOUCHING * size
        flush = np.flatnonzero(np.abs((world.centres - self.origin) @ self.axes[2]) <= margin)
        flush = flush[np.abs(self.local(world.triangles[flush])[..., 2]).max(axis=1) <= margin]
        flush = flush[~np.isin(flush, self.own_triangles)]
        owners = world.owners[flush]
        covers = {int(body): _union(self.local(world.triangles[flush[owners == body]])) for body in np.unique(owners)}
        for body, shape in world.analytic.items():
            is_level = shape.is_planar and frames.are_parallel(shape.normal(self.origin), self.axes[2])
            if is_level and body != self.body and shape.height(self.origin) <= margin:
                covers[body] = _union(self.local(_outlines(shape, self.origin, size / TOUCHING)))
        if self.region is not None:
            covers = {body: self._within(cover, margin) for body, cover in covers.items()}
        return {body: cover for body, cover in covers.items() if not cover.is_empty}

    def _within(self, cover: Any, margin: float) -> Any:
        nearby = cover & self.region.envelope.buffer(margin / TOUCHING, join_style="mitre")
        overlap = regions.intersection(self.region, nearby if nearby.area else shapely.Polygon())
        return overlap if overlap.area > margin * overlap.length else shapely.Polygon()


def _outlines(shape: AnalyticShapeReference, near: np.ndarray, extent: float) -> np.ndarray:
    return frames.moved(shape.matrix, np.array(shape.silhouettes(shape.local(near), extent)))


def _union(polygons: np.ndarray) -> Any:
    """Of convex polygons, (n, corners, 2 or more), without the corners that this leaves along straight edges."""
    shapes = shapely.polygons(polygons[..., :2])
    return shapely.simplify(regions.union(shapes[shapely.area(shapes) > 0]), 0)


def planar_face(world: World, body: int, finish: Finish) -> Face:
    """Of a disk or an endless plane."""
    shape = world.analytic[body]
    axes = frames.axes(shape.normal(shape.centre))
    is_endless = shape.radius == np.inf
    region = None if is_endless else _union((_outlines(shape, shape.centre, 0) - shape.centre) @ axes.T)
    return Face(world, body, finish, shape.centre, axes, region, np.empty(0, int))


def facets(world: World, body: int, finish: Finish) -> list[Face]:
    """One face for each plane in which the body has triangles."""
    left = world.triangles_of(body)
    left = left[world.normals[left].any(axis=1)]
    margin = 1e-12 * (world.bodies[body].radius + np.linalg.norm(world.bodies[body].centre))
    faces = []
    while len(left):
        axes = frames.axes(world.normals[left[0]])
        is_own = np.abs((world.triangles[left] - world.centres[left[0]]) @ axes[2]).max(axis=1) <= margin
        is_own[0] = True
        own = left[is_own]
        origin = world.centres[own].mean(axis=0)
        local = frames.moved(frames.affine(axes), world.triangles[own] - origin)
        if not (region := _union(local)).is_empty:
            faces.append(Face(world, body, finish, origin, axes, region, own))
        left = left[~is_own]
    return faces
