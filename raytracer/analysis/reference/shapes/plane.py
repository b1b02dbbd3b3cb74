"""The endless plane z = 0."""

import numpy as np

from raytracer.analysis.reference.shape import SHAPE_REFERENCES, PlanarShapeReference


@SHAPE_REFERENCES.register("plane")
class PlaneReference(PlanarShapeReference):
    unit_radius = np.inf

    def crossings(self, origin: np.ndarray, directions: np.ndarray) -> list[np.ndarray]:
        return [-origin[2] / directions[:, 2]]

    def silhouettes(self, eye: np.ndarray, extent: float) -> list[np.ndarray]:
        half = 1e7 * abs(eye[2]) + 10 * extent * np.linalg.norm(self.inverse[:3, :3])
        return [eye * (1, 1, 0) + half * np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])]
