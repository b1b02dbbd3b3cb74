"""Emissive objects as lights."""

import numpy as np

from raytracer.analysis.reference.errors import NoReference
from raytracer.analysis.reference.receivers import Receiver
from raytracer.analysis.reference.shape import AnalyticShapeReference
from raytracer.analysis.reference.windows import TOUCHING, Window
from raytracer.analysis.reference.world import World
from raytracer.scene import frames

MAX_EMISSIVE_TRIANGLES = 64


class GlowingBody:
    def __init__(self, world: World, index: int, radiance: np.ndarray) -> None:
        self.world = world
        self.body = world.bodies[index]
        self.shape = world.analytic.get(index)
        self.triangles = world.triangles[world.owners == index]
        self.radiance = radiance
        self.bounds = world.bounds_of(index)
        if self.shape is None:
            is_simple = len(self.triangles) <= MAX_EMISSIVE_TRIANGLES
        else:
            is_simple = self.shape.can_glow and not self.body.doubt
        if not is_simple:
            raise NoReference(f"`{self.body.name}` glows, and is not a simple, even shape")

    def illuminate(self, receiver: Receiver) -> None:
        if self.shape is None:
            windows = self._triangle_windows(receiver.position)
        else:
            windows = self.shape.glow_windows(receiver.position)
            if windows and self.shape.glow_clearance:
                self._require_clearance(self.shape)
        receiver.add_windows(receiver.trim(windows), self.radiance)

    def _triangle_windows(self, point: np.ndarray) -> list[Window]:
        distance = float(np.linalg.norm(self.body.centre - point))
        windows = []
        for corners in self.triangles:
            front = np.cross(*(corners[1:] - corners[0]))
            middle = corners.mean(axis=0)
            if front @ (point - middle) > TOUCHING * distance * np.linalg.norm(front):
                axes = frames.axes(front)
                windows.append(Window(middle - point, axes, (corners - middle) @ axes[:2].T))
        return windows

    def _require_clearance(self, shape: AnalyticShapeReference) -> None:
        world = self.world
        clearance = shape.glow_clearance * shape.radius
        gaps = np.linalg.norm(world.centres - shape.centre, axis=1) - world.radii
        plane_gaps = np.abs(np.einsum("ij,ij->i", world.centres - shape.centre, world.normals))
        others = (abs(other.height(shape.centre)) for other in world.analytic.values() if other is not shape)
        if (np.maximum(gaps, plane_gaps) < clearance).any() or any(gap < clearance for gap in others):
            raise NoReference(f"`{self.body.name}` glows, and another object is close beside it")
