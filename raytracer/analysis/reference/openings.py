"""The part of a flat mirror or glass from which a bundle of rays sets out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from raytracer.analysis.reference.regions import intersection, quadrilateral_around


@dataclass(frozen=True, eq=False)
class Opening:
    origin: np.ndarray
    axes: np.ndarray  # the rows x and y, and the normal on the side where the rays go on
    region: Any
    own_triangles: np.ndarray  # of the world, which cannot stop these rays

    def placed(self, coordinates: np.ndarray) -> np.ndarray:
        return self.origin + coordinates[:, :1] * self.axes[0] + coordinates[:, 1:] * self.axes[1]

    def heights(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) @ self.axes[2]

    @cached_property
    def corners(self) -> np.ndarray:
        """Four points of its plane that enclose it."""
        return self.placed(quadrilateral_around(self.region))

    def within(self, corners: np.ndarray) -> Any:
        """The part of its region inside a convex polygon of its plane."""
        polygon = shapely.convex_hull(shapely.multipoints((corners - self.origin) @ self.axes[:2].T))
        if not polygon.area:
            return shapely.Polygon()
        return polygon if self.region.covers(polygon) else intersection(self.region, polygon)

    def distances(self, eye: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """How far each ray from behind it goes to pass through; infinite for a miss."""
        speeds = directions @ self.axes[2]
        distances = -self.heights(eye) / np.where(speeds > 0, speeds, np.nan)
        places = (eye - self.origin + distances[:, None] * directions) @ self.axes[:2].T
        return np.where(shapely.contains_xy(self.region, *places.T), distances, np.inf)
