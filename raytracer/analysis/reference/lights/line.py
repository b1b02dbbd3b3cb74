"""A filament, each point of which shines alike in all directions."""

import numpy as np

from raytracer.analysis.reference.light import LIGHT_REFERENCES
from raytracer.analysis.reference.receivers import Receiver
from raytracer.analysis.reference.segment_light import SegmentLightReference
from raytracer.analysis.reference.sources import Filament


@LIGHT_REFERENCES.register("line")
class LineReference(SegmentLightReference):
    @property
    def radius(self) -> float:
        return 0

    def grid_points(self) -> np.ndarray:
        return self.cell_centres(self.light.grid[::-1])

    def illuminate_extended(self, receiver: Receiver, offset: np.ndarray) -> None:
        self.illuminate_from_axis(receiver, offset)

    def extended_source(self) -> Filament:
        return Filament()
