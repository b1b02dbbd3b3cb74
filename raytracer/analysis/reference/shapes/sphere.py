"""The unit sphere."""

import numpy as np

from raytracer.analysis.reference.shape import (
    BLOCKER_RIM,
    SHAPE_REFERENCES,
    ConvexShapeReference,
    unit_sphere_crossings,
)
from raytracer.analysis.reference.windows import TOUCHING, Window, circle
from raytracer.scene import frames


@SHAPE_REFERENCES.register("sphere")
class SphereReference(ConvexShapeReference):
    glow_clearance = 1.5

    def crossings(self, origin: np.ndarray, directions: np.ndarray) -> list[np.ndarray]:
        return unit_sphere_crossings(origin, directions)

    def local_normal(self, point: np.ndarray) -> np.ndarray:
        return point

    def gauge(self, point: np.ndarray) -> float:
        return float(np.linalg.norm(point))

    def silhouettes(self, eye: np.ndarray, extent: float) -> list[np.ndarray]:
        return [eye / (eye @ eye) + BLOCKER_RIM @ frames.axes(eye) * np.sqrt(1 - 1 / (eye @ eye))]

    @property
    def can_glow(self) -> bool:
        return not self.thing.transform

    def glow_windows(self, point: np.ndarray) -> list[Window]:
        offset = self.centre - point
        distance = float(np.linalg.norm(offset))
        if distance <= self.radius * (1 + TOUCHING):
            return []
        # On the plane that touches its front, so that it does not hide itself.
        depth = distance - self.radius
        outline = circle() * self.radius * depth / np.sqrt(distance**2 - self.radius**2)
        return [Window(offset * depth / distance, frames.axes(offset), outline)]
