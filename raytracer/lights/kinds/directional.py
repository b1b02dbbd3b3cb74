"""The sun: one direction, or a cone of them."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from rayjit.language import Vec, inline, noinline, select, splat
from rayjit.vectors import TWO_PI, Vecs, spread, vec
from raytracer.geometry.records import FAR
from raytracer.lights.emitters import Emitter
from raytracer.lights.records import Light, LightSampleContext, LightSamples, no_samples, untextured_samples
from raytracer.lights.sections import Body, DistantLight
from raytracer.sampling.sequences import Numbers
from raytracer.sampling.warps import square_to_cone
from raytracer.scene import frames
from raytracer.scene.files import Files
from raytracer.scene.lights import LIGHTS
from raytracer.scene.values import Direction, Mistake, NonNegative


class DirectionEmitter(Emitter):
    dimensions = 0

    @inline
    def sample(self, light: Light, context: LightSampleContext, numbers: Numbers) -> LightSamples:
        return untextured_samples(spread(vec(0.0, 0.0, -1.0)), splat(1.0), splat(0.0))


class SunEmitter(Emitter):
    is_round = True

    depth: float  # 1 − cos of its angular radius

    @inline
    def _towards(self, directions: Vecs, found: Vec) -> LightSamples:
        return untextured_samples(directions, found * (2.0 / (2.0 - self.depth)), found * (TWO_PI * self.depth))

    @noinline
    def sample(self, light: Light, context: LightSampleContext, numbers: Numbers) -> LightSamples:
        around = square_to_cone(numbers.u, numbers.v, self.depth)
        return self._towards(Vecs(around.x, around.y, -around.z), splat(1.0))

    @inline
    def intersect(self, light: Light, context: LightSampleContext, directions: Vecs, w: Vec) -> LightSamples:
        drop = (directions.x * directions.x + directions.y * directions.y) / (1.0 - directions.z)
        found = select((directions.z < 0.0) & (drop <= self.depth), 1.0, 0.0)
        return self._towards(directions, found) if context.limit >= FAR else no_samples()


@LIGHTS.register("directional")
class Directional(DistantLight):
    """The sun."""

    direction: Direction = Field((0, -1, 0), description="Of travel.")
    irradiance: NonNegative = Field(1, description="On a surface that faces it.")
    angular_diameter: Annotated[NonNegative, Field(le=180)] = 0

    @model_validator(mode="after")
    def _fits_the_sky(self) -> Self:
        if self.angular_diameter * self.scale > 180:
            raise Mistake("makes `angular_diameter` more than 180", "scale")
        return self

    @property
    def strength(self) -> float:
        return self.irradiance

    def body(self, files: Files) -> Body:
        radius = np.radians(self.angular_diameter * self.scale) / 2
        axes = frames.axes(self.direction)
        sine = np.sin(radius)
        if not radius:
            return Body(DirectionEmitter, (0, 0, 0), axes)
        own = {"depth": 2 * np.sin(radius / 2) ** 2}
        return Body(SunEmitter, (0, 0, 0), axes, (sine, sine, 0), np.pi * sine**2, own=own)
