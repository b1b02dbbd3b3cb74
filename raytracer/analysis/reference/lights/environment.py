"""An even sky."""

import numpy as np

from raytracer.analysis.reference.errors import NoReference
from raytracer.analysis.reference.light import LIGHT_REFERENCES, LightReference
from raytracer.analysis.reference.receivers import Receiver
from raytracer.analysis.reference.sources import Distant
from raytracer.analysis.reference.windows import cube_windows


@LIGHT_REFERENCES.register("environment")
class EnvironmentReference(LightReference):
    def require(self) -> None:
        if self.light.file:
            raise NoReference("an environment image has no closed form")

    def illuminate(self, receiver: Receiver) -> None:
        receiver.add_windows(receiver.trim(cube_windows(1, distant=True)), self.colour * self.light.radiance)

    @property
    def strength(self) -> float:
        return self.light.radiance

    def source(self) -> Distant:
        self.require()
        return Distant(np.array([0, 0, 1]), np.pi)
