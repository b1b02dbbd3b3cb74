"""The capped cylinder of radius 1, from z = −1 to 1."""

import numpy as np

from raytracer.analysis.reference.shape import (
    BLOCKER_RIM,
    SHAPE_REFERENCES,
    ConvexShapeReference,
    disk_crossing,
    unit_sphere_crossings,
)


@SHAPE_REFERENCES.register("cylinder")
class CylinderReference(ConvexShapeReference):
    unit_radius = 2**0.5

    def crossings(self, origin: np.ndarray, directions: np.ndarray) -> list[np.ndarray]:
        caps = [disk_crossing(origin, directions, z) for z in (-1, 1)]
        wall = unit_sphere_crossings(origin[:2], directions[:, :2])
        return caps + [np.where(np.abs(origin[2] + t * directions[:, 2]) <= 1, t, np.inf) for t in wall]

    def local_normal(self, point: np.ndarray) -> np.ndarray:
        return point * ((1, 1, 0) if np.hypot(*point[:2]) > abs(point[2]) else (0, 0, 1))

    def gauge(self, point: np.ndarray) -> float:
        return max(np.hypot(*point[:2]), abs(point[2]))

    def half_width(self, direction: np.ndarray) -> float:
        return np.hypot(*direction[:2]) + abs(direction[2])

    def silhouettes(self, eye: np.ndarray, extent: float) -> list[np.ndarray]:
        up = np.array([0, 0, 1])
        caps = [BLOCKER_RIM + up, BLOCKER_RIM - up]
        if (square := eye[:2] @ eye[:2]) <= 1:
            return caps
        middle = eye * (1, 1, 0) / square
        side = np.cross(up, eye) * np.sqrt(square - 1) / square
        return [*caps, middle + np.array([side + up, side - up, -side - up, up - side])]
