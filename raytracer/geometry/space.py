"""The kernels' coordinates: centred on the action and near 1 in size, so that single precision serves any scene."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from raytracer.ranks import quantile
from raytracer.scene import frames


@dataclass(frozen=True)
class Space:
    origin: tuple[float, ...]
    scale: float  # a power of two, so that scaling rounds nothing

    @classmethod
    def around(cls, origin: np.ndarray, landmarks: np.ndarray) -> "Space":
        distances = np.abs(landmarks - origin).max(axis=1, initial=0)
        typical = quantile(distances[distances > 0], 0.5) if distances.any() else 1.0
        return cls(tuple(origin.tolist()), 2.0 ** -round(np.log2(typical)))

    def points(self, points: ArrayLike) -> np.ndarray:
        return (np.asarray(points, float) - self.origin) * self.scale

    def matrix(self, matrix: np.ndarray) -> np.ndarray:
        """Placements in the scene, as ones in this space."""
        return frames.affine(matrix[..., :3, :3] * self.scale, self.points(matrix[..., :3, 3]))
