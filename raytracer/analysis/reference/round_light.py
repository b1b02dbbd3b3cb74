"""What the references of spherical lights share."""

import numpy as np

from raytracer.analysis.reference.light import LocalLightReference
from raytracer.analysis.reference.outlines import DISK_POINTS
from raytracer.analysis.reference.windows import Window, circle
from raytracer.scene import frames


class RoundLightReference(LocalLightReference):
    """A `radius` about a `position`."""

    def half_extents(self) -> np.ndarray:
        return np.eye(3) * self.light.radius

    def bounding_radius(self, half_lengths: np.ndarray) -> float:
        return float(half_lengths[0])

    def outline_points(self, offset: np.ndarray) -> np.ndarray:
        radius = self.half_lengths[0]
        shrink = max(0.0, 1 - (radius / np.linalg.norm(offset)) ** 2)
        return offset * shrink + DISK_POINTS @ frames.axes(offset)[:2] * radius * shrink**0.5

    def silhouette(self, offset: np.ndarray) -> Window:
        radius = self.half_lengths[0]
        distance = float(np.linalg.norm(offset))
        shrink = 1 - (radius / distance) ** 2
        return Window(offset * shrink, frames.axes(offset), circle() * radius * shrink**0.5, front=distance - radius)


def chords(directions: np.ndarray, centre: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """Where rays from the origin enter and leave a ball."""
    middle = directions @ centre
    half = np.sqrt(np.maximum(radius**2 - (np.cross(directions, centre) ** 2).sum(axis=1), 0))
    return np.maximum(middle - half, 0), np.maximum(middle + half, 0)
