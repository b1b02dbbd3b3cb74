"""A round panel."""

import numpy as np

from raytracer.analysis.reference.flat_light import FlatLightReference
from raytracer.analysis.reference.light import LIGHT_REFERENCES
from raytracer.analysis.reference.outlines import DISK_POINTS
from raytracer.analysis.reference.sources import Panel
from raytracer.analysis.reference.windows import circle


@LIGHT_REFERENCES.register("disk")
class DiskReference(FlatLightReference):
    def half_extents(self) -> np.ndarray:
        return self.light.axes * np.array([[1], [1], [0]]) * self.light.radius

    def bounding_radius(self, half_lengths: np.ndarray) -> float:
        return float(half_lengths[0])

    def projected_area(self) -> float:
        return np.pi * self.light.radius**2

    def outline(self) -> np.ndarray:
        return self.half_sides * circle()

    def outline_points(self, offset: np.ndarray) -> np.ndarray:
        return offset + DISK_POINTS @ self.half_axes[:2]

    def extended_source(self) -> Panel:
        return Panel(None)
