"""A panel of any flat outline."""

from functools import cached_property

import numpy as np

from raytracer.analysis.reference.flat_light import FlatLightReference
from raytracer.analysis.reference.light import LIGHT_REFERENCES
from raytracer.analysis.reference.outlines import polygon_points


@LIGHT_REFERENCES.register("polygon")
class PolygonReference(FlatLightReference):
    @cached_property
    def _corners(self) -> np.ndarray:
        """From its centre, at scale 1."""
        return np.subtract(self.light.vertices, self.centre)

    def half_extents(self) -> np.ndarray:
        axes = self.light.axes
        return axes * np.abs(self._corners @ axes.T).max(axis=0)[:, None]

    @cached_property
    def size(self) -> float:
        vertices = np.array(self.light.vertices)
        return self.light.scale * max(float(np.linalg.norm(vertices - vertex, axis=1).max()) for vertex in vertices)

    def projected_area(self) -> float:
        return self.light.area

    def outline(self) -> np.ndarray:
        return self._corners @ self.light.axes[:2].T * self.light.scale

    def outline_points(self, offset: np.ndarray) -> np.ndarray:
        return offset + polygon_points(self._corners * self.light.scale)
