"""A spot light: a disk, whose points each shine within a cone."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from raytracer.lights import records
from raytracer.lights.emission import Emission
from raytracer.lights.kinds.disk import disk_body
from raytracer.lights.sections import Aimed, Body
from raytracer.scene.files import Files
from raytracer.scene.lights import LIGHTS
from raytracer.scene.values import Folded, Mistake, NonNegative, Positive


@LIGHTS.register("spot")
class Spot(Aimed):
    """A cone of light, from a point or from a disk of such points."""

    dimensions = 2
    angle: Annotated[Positive, Field(le=180)] = Field(30, description="The cone's half-angle.")
    inner_angle: NonNegative | None = Field(None, description="Where it starts to fade.")
    fade: Annotated[Literal["linear", "gltf"], Folded] = Field("linear", description="Its curve between the angles.")
    exponent: Annotated[NonNegative, Field(le=1e5)] = 0
    radius: NonNegative = 0

    @model_validator(mode="after")
    def _fades_outwards(self) -> Self:
        if (self.inner_angle or 0) > self.angle:
            raise Mistake(f"must not exceed `angle`, which is {self.angle:g}", "inner_angle")
        return self

    def body(self, files: Files) -> Body:
        return disk_body(self.position, self.axes, self.radius)

    def emitted(self, files: Files) -> Emission:
        outer = np.radians(self.angle)
        inner = outer if self.inner_angle is None else np.radians(self.inner_angle)
        gammas = np.union1d(np.linspace(0, min(outer, 8 / np.sqrt(self.exponent + 1)), 4001), [inner, outer])
        fade = self._fade_at(gammas, inner, outer) if inner < outer else 1
        flux = 2 * np.pi * np.trapezoid(fade * np.cos(gammas).clip(0) ** self.exponent * np.sin(gammas), gammas)
        kind = records.GLTF_SPOT if self.fade == "gltf" else records.SPOT
        return Emission({"kind": kind, "inner": inner, "outer": outer, "exponent": self.exponent}, float(flux), outer)

    def _fade_at(self, gammas: np.ndarray, inner: float, outer: float) -> np.ndarray:
        if self.fade == "linear":
            return np.clip((outer - gammas) / (outer - inner), 0, 1)
        # This is (cos γ − cos outer) / (cos inner − cos outer), in a form that keeps its digits in a narrow cone.
        gammas = gammas.clip(inner, outer)
        rise = np.sin((outer + gammas) / 2) * np.sin((outer - gammas) / 2)
        return (rise / (np.sin((outer + inner) / 2) * np.sin((outer - inner) / 2))) ** 2
