"""Rectangular blocks of solid glass, such as a table top."""

import itertools
from typing import Any

import numpy as np
import shapely

from raytracer.analysis.reference import regions
from raytracer.analysis.reference.bounds import Bounds
from raytracer.analysis.reference.errors import NoReference
from raytracer.analysis.reference.optics.faces import Face
from raytracer.analysis.reference.optics.finishes import Finish
from raytracer.analysis.reference.shape import AnalyticShapeReference
from raytracer.analysis.reference.windows import SQUARE, TOUCHING, clip
from raytracer.analysis.reference.world import World
from raytracer.scene import frames

NO_BLOCK = "is not a closed, rectangular block"


class Block:
    """Made from a body's triangles, however they are wound. Raises `NoReference` if they form no closed box."""

    def __init__(self, world: World, body: int, finish: Finish) -> None:
        self.world = world
        self.body = body
        self.finish = finish
        self.name = world.bodies[body].name
        self.margin = TOUCHING * world.bodies[body].radius
        own = world.triangles_of(body)
        triangles = world.triangles[own]
        areas = np.linalg.norm(np.cross(*np.moveaxis(triangles[:, 1:] - triangles[:, :1], 1, 0)), axis=1) / 2
        self.axes = _axes_of_box(world.normals[own], areas)
        around = Bounds.around(triangles.reshape(-1, 3) @ self.axes.T)
        self.centre = around.centre @ self.axes
        self.halves = around.half_axes.diagonal()
        self._require_closed(self.local(triangles), areas)
        self.faces = [self._face(axis, side, own) for axis in range(3) for side in (1, -1)]

    def _require_closed(self, triangles: np.ndarray, areas: np.ndarray) -> None:
        on_sides = [(np.abs(triangles - side * self.halves) <= self.margin).all(axis=1) for side in (1, -1)]
        covered = areas @ np.hstack(on_sides)
        whole = np.tile(4 * self.halves.prod() / np.maximum(self.halves, self.margin), 2)
        is_box = np.hstack(on_sides).any(axis=1).all() and np.allclose(covered, whole, rtol=1e-3, atol=0)
        if not is_box or self.halves.min() <= 2 * self.margin:
            raise NoReference(NO_BLOCK)

    def _face(self, axis: int, side: int, own: np.ndarray) -> Face:
        order = np.roll(np.arange(3), 2 - axis)
        axes = self.axes[order] * np.array([[1], [1], [side]])
        origin = self.centre + self.halves[axis] * axes[2]
        return Face(
            self.world, self.body, self.finish, origin, axes, shapely.polygons(SQUARE * self.halves[order[:2]]), own
        )

    def opposite(self, face: Face) -> Face:
        return self.faces[self.faces.index(face) ^ 1]

    def local(self, points: np.ndarray) -> np.ndarray:
        return (points - self.centre) @ self.axes.T

    def holds(self, bounds: Bounds) -> bool:
        return bool((np.abs(self.local(bounds.centre)) + bounds.half_widths(self.axes) < self.halves).all())

    def gap_to(self, bounds: Bounds) -> float:
        """No more than the distance between the two; negative if they may overlap."""
        return float((np.abs(self.local(bounds.centre)) - bounds.half_widths(self.axes) - self.halves).max())

    def uncovered(self, face: Face, region: Any) -> Any:
        """Glass lies just inside its own surface, so whatever is flush with a face hides it."""
        return regions.difference(region, regions.union(list(face.covers.values()))) if face.covers else region

    def intruders(self) -> set[int]:
        """The bodies that may reach inside it."""
        world = self.world
        is_near = (np.abs(self.local(world.centres)) - self.halves).max(axis=1) < world.radii
        near = np.flatnonzero(is_near & (world.owners != self.body))
        points = self.local(world.triangles[near]).reshape(-1, 3)
        rings = np.repeat(near, 3)
        for axis, side in itertools.product(range(3), (1, -1)):
            points, rings = clip(points, rings, self.halves[axis] - self.margin - side * points[:, axis])
        found = set(world.owners[rings].tolist())
        corners = np.concatenate([face.corners for face in self.faces[:2]])
        for body, shape in world.analytic.items():
            if self.gap_to(world.bounds_of(body)) < -self.margin and not _keeps_clear(shape, corners, self.margin):
                found.add(body)
        return found


def _axes_of_box(normals: np.ndarray, areas: np.ndarray) -> np.ndarray:
    first = normals[areas.argmax()]
    across = areas * (np.abs(normals @ first) < 0.5)
    if not across.any():
        raise NoReference(NO_BLOCK)
    return frames.axes(first, normals[across.argmax()])


def _keeps_clear(shape: AnalyticShapeReference, corners: np.ndarray, margin: float) -> bool:
    """Whether these corners all lie on one side of a planar shape, or all inside a convex one."""
    if shape.is_planar:
        heights = (corners - shape.centre) @ shape.normal(shape.centre)
        return bool(heights.min() >= -margin or heights.max() <= margin)
    return all(shape.height(corner) < 0 for corner in corners)
