"""The wall of a tube along z: by area, or by angle across its facing side and then by solid angle along it."""

from dataclasses import replace

import numpy as np

from rayjit.language import Vec, inline, maximum, minimum, noinline, select, splat, sqrt
from rayjit.vectors import PI, Vecs, cos_turns, dots, scaled, sin_turns
from raytracer.lights import records
from raytracer.lights.emission import Emission
from raytracer.lights.emitters import Emitter
from raytracer.lights.kinds import line
from raytracer.lights.records import (
    BY_ANGLE,
    Light,
    LightSampleContext,
    LightSamples,
    no_samples,
    seen_from,
    settle,
    untextured_samples,
)
from raytracer.lights.sections import (
    SMALLEST,
    Body,
    Radiant,
    Segment,
    along,
)
from raytracer.sampling.sequences import Numbers
from raytracer.scene.files import Files
from raytracer.scene.lights import LIGHTS
from raytracer.scene.values import NonNegative


@inline
def chord(light: Light, context: LightSampleContext, directions: Vecs) -> tuple[Vec, Vec]:
    """Where rays enter and leave the endless tube; a miss leaves before it enters."""
    place = context.place
    inverse = 1.0 / maximum(directions.x * directions.x + directions.y * directions.y, 1e-20)
    middle = -(directions.x * place.x + directions.y * place.y) * inverse
    x, y = place.x + middle * directions.x, place.y + middle * directions.y
    room = light.half.x * light.half.x - x * x - y * y
    half = sqrt(maximum(room * inverse, 0.0))
    return middle - half, select(room > 0.0, middle + half, -1e30)


@inline
def _widest(light: Light, square: float) -> float:
    """The tangent of a quarter of the angle across the tube. Sampling that tangent evenly needs no trigonometry."""
    return light.half.x / (sqrt(square) + sqrt(square - light.half.x * light.half.x))


@inline
def _is_long(light: Light, context: LightSampleContext, square: float) -> bool:
    return light.half.z > line.RESOLVABLE * sqrt(square + context.place.z * context.place.z)


@inline
def _sines(light: Light, context: LightSampleContext, apart: Vec) -> tuple[Vec, Vec]:
    """Of the elevation of the tube's start, and the change along its length."""
    low, high = -light.half.z - context.place.z, light.half.z - context.place.z
    start = low / sqrt(apart * apart + low * low)
    return start, high / sqrt(apart * apart + high * high) - start


@inline
def _on_facing_side(
    light: Light, context: LightSampleContext, offset: Vecs, apart: Vec, angle: Vec, is_long: bool
) -> LightSamples:
    stretch = splat(2.0 * light.half.z)
    if is_long:
        wide = line.widened(apart, context.place.z, light.half.z)
        slant = wide * wide + offset.z * offset.z
        stretch = _sines(light, context, wide)[1] * slant * sqrt(slant) / (wide * wide)
    square = dots(offset, offset)
    projected = angle * stretch * apart * apart / sqrt(square)
    return untextured_samples(offset, projected / light.measure, projected / square)


class TubeEmitter(Emitter):
    @inline
    def prepare(self, light: Light, context: LightSampleContext) -> None:
        settle(context, True, True)

    @noinline
    def sample(self, light: Light, context: LightSampleContext, numbers: Numbers) -> LightSamples:
        place = context.place
        radius = light.half.x
        half = light.half.z
        square = place.x * place.x + place.y * place.y
        if square <= radius * radius:
            return no_samples()
        along = (2.0 * numbers.u - 1.0) * half
        if context.method != BY_ANGLE:
            x, y = cos_turns(numbers.v), sin_turns(numbers.v)
            offset = seen_from(context, x * radius, y * radius, along)
            weight = PI * maximum(-(x * offset.x + y * offset.y) / sqrt(dots(offset, offset)), 0.0)
            return untextured_samples(offset, weight, weight * light.measure / dots(offset, offset))

        widest = _widest(light, square)
        distance = sqrt(square)
        tangent = (2.0 * numbers.v - 1.0) * widest
        scale = 1.0 / (1.0 + tangent * tangent)
        sine, cosine = 2.0 * tangent * scale, (1.0 - tangent * tangent) * scale
        inside = sqrt(maximum(radius * radius - square * sine * sine, 0.0))
        apart = (square - radius * radius) / (distance * cosine + inside)
        along = along - place.z
        is_long = _is_long(light, context, square)
        if is_long:
            wide = line.widened(apart, place.z, half)
            start, span = _sines(light, context, wide)
            rise = start + numbers.u * span
            along = minimum(
                maximum(wide * rise / sqrt(maximum(1.0 - rise * rise, 1e-20)), -half - place.z), half - place.z
            )
        outwards = apart * (-1.0 / distance)
        offset = Vecs(
            (place.x * cosine - place.y * sine) * outwards, (place.y * cosine + place.x * sine) * outwards, along
        )
        return _on_facing_side(light, context, offset, apart, 4.0 * widest * scale, is_long)

    @inline
    def intersect(self, light: Light, context: LightSampleContext, directions: Vecs, w: Vec) -> LightSamples:
        place = context.place
        square = place.x * place.x + place.y * place.y
        if square <= light.half.x * light.half.x:
            return no_samples()
        enter, leave = chord(light, context, directions)
        found = (enter > 0.0) & (enter <= leave) & (enter < context.limit)
        found &= abs(place.z + enter * directions.z) <= light.half.z
        offset = scaled(directions, select(found, enter, 1.0))
        apart = sqrt(maximum(offset.x * offset.x + offset.y * offset.y, 1e-30))
        cosine = -(offset.x * place.x + offset.y * place.y) / (apart * sqrt(square))
        angle = select(found, 2.0 * _widest(light, square) * (1.0 + cosine), 0.0)
        return _on_facing_side(light, context, offset, apart, angle, _is_long(light, context, square))


@LIGHTS.register("tube")
class Tube(Segment, Radiant):
    """A fluorescent tube, which shines from its side wall."""

    dimensions = 2
    radius: NonNegative = 0.013

    def body(self, files: Files) -> Body:
        return along(TubeEmitter, self.start, self.end, self.radius, 2 * self.radius)

    def emitted(self, files: Files) -> Emission:
        return Emission({"kind": records.SINE}, np.pi**2) if self.start != self.end else Emission()

    def simplified(self, body: Body, emission: Emission) -> tuple[Body | None, Emission]:
        if max(body.half) < SMALLEST or not body.half[2]:
            return None, emission
        if body.half[0] < SMALLEST or (self.points and self.grid[1] == 1):  # one cell around it has no side
            return replace(body, emitter=line.LineEmitter, measure=0), emission
        return body, Emission(flux=emission.flux)  # the wall's own cosines make the sine
