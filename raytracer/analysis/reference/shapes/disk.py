"""The unit disk in z = 0."""

import numpy as np

from raytracer.analysis.reference.shape import BLOCKER_RIM, SHAPE_REFERENCES, PlanarShapeReference, disk_crossing
from raytracer.analysis.reference.windows import TOUCHING, Window, circle


@SHAPE_REFERENCES.register("disk")
class DiskReference(PlanarShapeReference):
    def crossings(self, origin: np.ndarray, directions: np.ndarray) -> list[np.ndarray]:
        return [disk_crossing(origin, directions, 0)]

    def silhouettes(self, eye: np.ndarray, extent: float) -> list[np.ndarray]:
        return [BLOCKER_RIM]

    @property
    def can_glow(self) -> bool:
        return not self.thing.transform

    def glow_windows(self, point: np.ndarray) -> list[Window]:
        offset = self.centre - point
        axes = self.matrix[:3, :3].T / self.radius
        faces_point = offset @ axes[2] < -TOUCHING * np.linalg.norm(offset)
        return [Window(offset, axes, circle() * self.radius)] if faces_point else []
