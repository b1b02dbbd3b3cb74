"""A sphere that shines outwards: evenly over the cone that it fills, or by area."""

from typing import Any

import numpy as np

from rayjit.language import Vec, inline, maximum, noinline, select, splat, sqrt
from rayjit.vectors import (
    TWO_PI,
    Vecs,
    all_to_world,
    dot,
    dots,
    dots_with,
    frame_around,
    normalize,
    scaled,
)
from raytracer.lights.emission import Emission
from raytracer.lights.emitters import Emitter
from raytracer.lights.records import (
    BY_ANGLE,
    OVER_GLOBE,
    Light,
    LightSampleContext,
    LightSamples,
    no_samples,
    seen_from,
    settle,
    untextured_samples,
)
from raytracer.lights.sections import NO_TURN, Body, Lamp, Radiant
from raytracer.sampling.sequences import Numbers
from raytracer.sampling.warps import square_to_cone, square_to_sphere
from raytracer.scene.files import Files
from raytracer.scene.lights import LIGHTS
from raytracer.scene.values import NonNegative, Vector


@inline
def cone_depth(light: Light, context: LightSampleContext) -> float:
    """1 − cos of the half-angle that the sphere fills; 2 from inside."""
    sine_squared = light.half.x * light.half.x / dot(context.place, context.place)
    return sine_squared / (1.0 + sqrt(1.0 - sine_squared)) if sine_squared < 1.0 else 2.0


@inline
def into_cone(light: Light, context: LightSampleContext, numbers: Numbers) -> tuple[Vecs, Vec, Vec]:
    """Directions, and where each enters and leaves the sphere."""
    place = context.place
    radius = light.half.x
    square = dot(place, place)
    around = square_to_cone(numbers.u, numbers.v, cone_depth(light, context))
    half_chord = sqrt(maximum(radius * radius - square * (around.x * around.x + around.y * around.y), 0.0))
    leave = sqrt(square) * around.z + half_chord
    inwards = normalize(-place) if square > 1e-30 else light.z
    return all_to_world(frame_around(inwards), around), maximum((square - radius * radius) / leave, 0.0), leave


@inline
def chord(light: Light, context: LightSampleContext, directions: Vecs) -> tuple[Vec, Vec]:
    """Where rays enter and leave the sphere; a miss leaves before it enters."""
    middle = -dots_with(directions, context.place)
    nearest = Vecs(
        context.place.x + middle * directions.x,
        context.place.y + middle * directions.y,
        context.place.z + middle * directions.z,
    )
    room = light.half.x * light.half.x - dots(nearest, nearest)
    return middle - sqrt(maximum(room, 0.0)), select(room > 0.0, middle + sqrt(maximum(room, 0.0)), -1e30)


@inline
def _in_cone(light: Light, context: LightSampleContext, directions: Vecs, distance: Vec, found: Vec) -> LightSamples:
    solid_angle = found * (TWO_PI * cone_depth(light, context))
    return untextured_samples(
        scaled(directions, distance), solid_angle / light.measure * distance * distance, solid_angle
    )


class SphereEmitter(Emitter):
    is_round = is_globe = True
    short_cut = OVER_GLOBE

    @inline
    def prepare(self, light: Light, context: LightSampleContext) -> None:
        settle(context, True, True)

    @noinline
    def sample(self, light: Light, context: LightSampleContext, numbers: Numbers) -> LightSamples:
        radius = light.half.x
        if dot(context.place, context.place) <= radius * radius:
            return no_samples()
        if context.method == BY_ANGLE:
            directions, distance, _ = into_cone(light, context, numbers)
            return _in_cone(light, context, directions, distance, splat(1.0))
        normals = square_to_sphere(numbers.u, numbers.v)
        offset = seen_from(context, normals.x * radius, normals.y * radius, normals.z * radius)
        square = dots(offset, offset)
        weight = 4.0 * maximum(-dots(normals, offset) / sqrt(square), 0.0)
        return untextured_samples(offset, weight, weight * light.measure / square)

    @inline
    def intersect(self, light: Light, context: LightSampleContext, directions: Vecs, w: Vec) -> LightSamples:
        enter, leave = chord(light, context, directions)
        found = (enter > 0.0) & (enter <= leave) & (enter < context.limit)
        return _in_cone(light, context, directions, select(found, enter, 1.0), select(found, 1.0, 0.0))


@LIGHTS.register("sphere")
class Sphere(Lamp, Radiant):
    """A globe that shines outwards."""

    dimensions = 2
    position: Vector = (0, 0, 0)
    radius: NonNegative = 0.5

    def body(self, files: Files) -> Body:
        return sphere_body(self.position, self.radius)

    def simplified(self, body: Body, emission: Emission) -> tuple[Body | None, Emission]:
        return (None, emission) if self.points and self.grid[0] == 1 else super().simplified(body, emission)


def sphere_body(centre: Any, radius: float) -> Body:
    return Body(SphereEmitter, centre, NO_TURN, (radius, radius, radius), np.pi * radius**2)
