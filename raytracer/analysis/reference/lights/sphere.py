"""A globe that shines outwards."""

import numpy as np

from raytracer.analysis.reference.light import LIGHT_REFERENCES
from raytracer.analysis.reference.receivers import Receiver
from raytracer.analysis.reference.round_light import RoundLightReference, chords
from raytracer.analysis.reference.sources import Solid


@LIGHT_REFERENCES.register("sphere")
class SphereReference(RoundLightReference):
    def projected_area(self) -> float:
        return np.pi * self.light.radius**2

    def illuminate_extended(self, receiver: Receiver, offset: np.ndarray) -> None:
        radius = self.half_lengths[0]
        if np.linalg.norm(offset) > radius:
            radiance = self.intensity / (np.pi * (radius * self.metres) ** 2)
            varying = self.falloff.on_surface(lambda to_light: chords(to_light, offset, radius)[0])
            receiver.add_windows(receiver.trim([self.silhouette(offset)]), radiance, varying)

    def extended_source(self) -> Solid:
        return Solid("sphere", glows_throughout=False)
