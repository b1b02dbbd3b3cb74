"""A glowing box, ball or cylinder.

From afar its points are drawn evenly. From nearby a ball is sampled by direction and then along the chord, and the
others as a bundle of lines along z. For a ray, a source is a point drawn evenly from the part of the ray that is
inside.
"""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from rayjit.language import Vec, inline, maximum, minimum, noinline, power, select, splat, sqrt
from rayjit.vectors import TWO_PI, Vecs, dots, length, scaled
from raytracer.geometry.boxes import reciprocal
from raytracer.lights.emitters import Emitter
from raytracer.lights.kinds import line, sphere, tube
from raytracer.lights.records import (
    BY_ANGLE,
    Light,
    LightSampleContext,
    LightSamples,
    seen_from,
    settle,
    untextured_samples,
)
from raytracer.lights.sections import NO_TURN, Body, Lamp, along
from raytracer.sampling.sequences import Numbers
from raytracer.sampling.warps import square_to_disk, square_to_sphere
from raytracer.scene.files import Files
from raytracer.scene.lights import LIGHTS
from raytracer.scene.values import Folded, Mistake, NonNegative, Size3, Vector


@inline
def _between(place: float, half: float, direction: Vec, enter: Vec, leave: Vec) -> tuple[Vec, Vec]:
    first, second = (-half - place) * reciprocal(direction), (half - place) * reciprocal(direction)
    return maximum(minimum(first, second), enter), minimum(maximum(first, second), leave)


@inline
def _in_cone(light: Light, context: LightSampleContext, offset: Vecs, chord: Vec) -> LightSamples:
    solid_angle = splat(TWO_PI * sphere.cone_depth(light, context))
    return untextured_samples(offset, solid_angle * chord * dots(offset, offset) / light.measure, solid_angle)


@inline
def _weighted(light: Light, offset: Vecs, weight: Vec, chord: Vec) -> LightSamples:
    solid_angle = weight * light.measure / (dots(offset, offset) * maximum(chord, 1e-6 * light.bound))
    return untextured_samples(offset, weight, solid_angle)


class _VolumeEmitter(Emitter):
    dimensions = 3

    def crossing(self, light: Light, context: LightSampleContext, directions: Vecs) -> tuple[Vec, Vec]:
        """A kernel: where rays enter and leave the body. A miss leaves before it enters."""
        raise NotImplementedError

    @noinline
    def inside(self, light: Light, context: LightSampleContext, directions: Vecs) -> tuple[Vec, Vec]:
        """Where each ray's path through the body starts, and its length."""
        enter, leave = self.crossing(light, context, directions)
        enter = maximum(enter, 0.0)
        return enter, maximum(minimum(leave, context.limit) - enter, 0.0)

    @inline
    def at(self, light: Light, context: LightSampleContext, offset: Vecs, weight: Vec) -> LightSamples:
        chord = self.inside(light, context, scaled(offset, 1.0 / sqrt(dots(offset, offset))))[1]
        return _weighted(light, offset, weight, chord)

    @inline
    def along_rays(self, light: Light, context: LightSampleContext, directions: Vecs, w: Vec) -> tuple[Vecs, Vec]:
        enter, chord = self.inside(light, context, directions)
        return scaled(directions, select(chord > 0.0, enter + w * chord, 1.0)), chord


class BallEmitter(_VolumeEmitter):
    @inline
    def crossing(self, light: Light, context: LightSampleContext, directions: Vecs) -> tuple[Vec, Vec]:
        return sphere.chord(light, context, directions)

    @inline
    def prepare(self, light: Light, context: LightSampleContext) -> None:
        gap = length(maximum(abs(context.place) - light.half, 0.0))
        settle(context, light.half.x > gap, light.half.x > 1e-4 * gap)

    @noinline
    def sample(self, light: Light, context: LightSampleContext, numbers: Numbers) -> LightSamples:
        if context.method == BY_ANGLE:
            directions, enter, leave = sphere.into_cone(light, context, numbers)
            return _in_cone(light, context, scaled(directions, enter + numbers.w * (leave - enter)), leave - enter)
        point = scaled(square_to_sphere(numbers.u, numbers.v), power(numbers.w, splat(1.0 / 3.0)) * light.half.x)
        return self.at(light, context, seen_from(context, point.x, point.y, point.z), splat(1.0))

    @inline
    def intersect(self, light: Light, context: LightSampleContext, directions: Vecs, w: Vec) -> LightSamples:
        offset, chord = self.along_rays(light, context, directions, w)
        if context.method == BY_ANGLE:
            return _in_cone(light, context, offset, chord)
        return _weighted(light, offset, select(chord > 0.0, 1.0, 0.0), chord)


class _BundleEmitter(_VolumeEmitter):
    """A bundle of lines along z."""

    @inline
    def prepare(self, light: Light, context: LightSampleContext) -> None:
        half = light.half
        gap = length(maximum(abs(context.place) - half, 0.0))
        settle(context, half.z > 2.0 * line.NEAR * gap, half.z > line.RESOLVABLE * gap)
        context.wants_help = max(half.x, half.y) > 2.0 * gap

    @inline
    def on_line(self, light: Light, context: LightSampleContext, x: Vec, y: Vec, u: Vec) -> LightSamples:
        offset = seen_from(context, x, y, (2.0 * u - 1.0) * light.half.z)
        weight = splat(1.0)
        if context.method == BY_ANGLE:
            apart = sqrt(offset.x * offset.x + offset.y * offset.y)
            height, weight = line.by_angle(apart, context.place.z, light.half.z, u)
            offset = Vecs(offset.x, offset.y, height)
        return self.at(light, context, offset, weight)

    @inline
    def intersect(self, light: Light, context: LightSampleContext, directions: Vecs, w: Vec) -> LightSamples:
        offset, chord = self.along_rays(light, context, directions, w)
        weight = select(chord > 0.0, 1.0, 0.0)
        if context.method == BY_ANGLE:
            place = context.place.z
            half = light.half.z
            apart = line.widened(sqrt(offset.x * offset.x + offset.y * offset.y), place, half)
            weight *= line.weight_by_angle(apart, offset.z, half, line.angles(apart, place, half)[1])
        return _weighted(light, offset, weight, chord)


class BoxEmitter(_BundleEmitter):
    @inline
    def crossing(self, light: Light, context: LightSampleContext, directions: Vecs) -> tuple[Vec, Vec]:
        place = context.place
        half = light.half
        enter, leave = _between(place.x, half.x, directions.x, splat(0.0), splat(context.limit))
        enter, leave = _between(place.y, half.y, directions.y, enter, leave)
        return _between(place.z, half.z, directions.z, enter, leave)

    @noinline
    def sample(self, light: Light, context: LightSampleContext, numbers: Numbers) -> LightSamples:
        x, y = (2.0 * numbers.u - 1.0) * light.half.x, (2.0 * numbers.v - 1.0) * light.half.y
        return self.on_line(light, context, x, y, numbers.w)


class CylinderEmitter(_BundleEmitter):
    @inline
    def crossing(self, light: Light, context: LightSampleContext, directions: Vecs) -> tuple[Vec, Vec]:
        enter, leave = tube.chord(light, context, directions)
        return _between(context.place.z, light.half.z, directions.z, enter, leave)

    @noinline
    def sample(self, light: Light, context: LightSampleContext, numbers: Numbers) -> LightSamples:
        x, y = square_to_disk(numbers.v, numbers.w)
        return self.on_line(light, context, x * light.half.x, y * light.half.x, numbers.u)


@LIGHTS.register("volume")
class Volume(Lamp):
    """A transparent body that glows evenly."""

    dimensions = 3
    shape: Annotated[Literal["box", "sphere", "cylinder"], Folded] = "box"
    position: Vector = (0, 0, 0)
    size: Size3 = (1, 1, 1)
    radius: NonNegative = 0.5
    start: Vector | None = Field(None, alias="from")
    end: Vector | None = Field(None, alias="to")

    @model_validator(mode="after")
    def _keys_suit_shape(self) -> Self:
        foreign = {
            "box": ("radius", "start", "end"),
            "sphere": ("size", "start", "end"),
            "cylinder": ("size", "position"),
        }
        for key in self.given(*foreign[self.shape]):
            raise Mistake(f"does not apply to `shape: {self.shape}`", Volume.model_fields[key].alias or key)
        if self.shape == "cylinder" and not (self.start and self.end):
            raise Mistake("a cylinder needs `from` and `to`")
        return self

    def body(self, files: Files) -> Body:
        radius = self.radius
        if self.shape == "cylinder":
            return along(CylinderEmitter, self.start, self.end, radius, np.pi * radius**2)
        if self.shape == "sphere":
            return Body(BallEmitter, self.position, NO_TURN, (radius,) * 3, 4 / 3 * np.pi * radius**3)
        # The kernel samples by angle along z, which should be the longest side. A grid keeps the user's order.
        order = [0, 1, 2] if self.points else np.roll([0, 1, 2], 2 - int(np.argmax(self.size))).tolist()
        x, y, z = (self.size[axis] / 2 for axis in order)
        return Body(BoxEmitter, self.position, NO_TURN[order], (x, y, z), 8 * x * y * z)
