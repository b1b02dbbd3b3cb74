"""A point source."""

import numpy as np

from raytracer.analysis.reference.light import LIGHT_REFERENCES, LocalLightReference
from raytracer.analysis.reference.receivers import Receiver


@LIGHT_REFERENCES.register("point")
class PointReference(LocalLightReference):
    def half_extents(self) -> np.ndarray:
        return np.zeros((3, 3))

    def outline_points(self, offset: np.ndarray) -> np.ndarray:
        return offset[None]

    def illuminate_extended(self, receiver: Receiver, offset: np.ndarray) -> None:
        self.illuminate_from_points(receiver, offset[None])
