"""A glowing box, ball or cylinder.

From afar its points are drawn evenly. From nearby a ball is sampled by direction and then along the chord, and the
others as a bundle of lines along z. For a ray, a source is a point drawn evenly from the part of the ray that is
inside.
"""

from rayjit.language import Vec, inline, maximum, minimum, noinline, power, select, splat, sqrt
from rayjit.vectors import TWO_PI, Vecs, dots, length, scaled
from raytracer.geometry.boxes import reciprocal
from raytracer.lights.records import (
    BALL,
    BOX,
    BY_ANGLE,
    Light,
    LightSampleContext,
    LightSamples,
    seen_from,
    settle,
    untextured_samples,
)
from raytracer.lights.shapes import line, sphere, tube
from raytracer.sampling.sequences import Numbers
from raytracer.sampling.warps import square_to_disk, square_to_sphere


@inline
def prepare(light: Light, context: LightSampleContext) -> None:
    half = light.half
    gap = length(maximum(abs(context.place) - half, 0.0))
    if light.shape == BALL:
        settle(context, half.x > gap, half.x > 1e-4 * gap)
    else:
        settle(context, half.z > 2.0 * line.NEAR * gap, half.z > line.RESOLVABLE * gap)
        context.wants_help = max(half.x, half.y) > 2.0 * gap


@inline
def _between(place: float, half: float, direction: Vec, enter: Vec, leave: Vec) -> tuple[Vec, Vec]:
    first, second = (-half - place) * reciprocal(direction), (half - place) * reciprocal(direction)
    return maximum(minimum(first, second), enter), minimum(maximum(first, second), leave)


@noinline
def _inside(light: Light, context: LightSampleContext, directions: Vecs) -> tuple[Vec, Vec]:
    """Where each ray's path through the body starts, and its length."""
    place = context.place
    half = light.half
    if light.shape == BALL:
        enter, leave = sphere.chord(light, context, directions)
    else:
        if light.shape == BOX:
            enter, leave = _between(place.x, half.x, directions.x, splat(0.0), splat(context.limit))
            enter, leave = _between(place.y, half.y, directions.y, enter, leave)
        else:
            enter, leave = tube.chord(light, context, directions)
        enter, leave = _between(place.z, half.z, directions.z, enter, leave)
    enter = maximum(enter, 0.0)
    return enter, maximum(minimum(leave, context.limit) - enter, 0.0)


@inline
def _in_cone(light: Light, context: LightSampleContext, offset: Vecs, chord: Vec) -> LightSamples:
    solid_angle = splat(TWO_PI * sphere.cone_depth(light, context))
    return untextured_samples(offset, solid_angle * chord * dots(offset, offset) / light.measure, solid_angle)


@inline
def _weighted(light: Light, offset: Vecs, weight: Vec, chord: Vec) -> LightSamples:
    return untextured_samples(
        offset, weight, weight * light.measure / (dots(offset, offset) * maximum(chord, 1e-6 * light.bound))
    )


@noinline
def sample(light: Light, context: LightSampleContext, numbers: Numbers) -> LightSamples:
    half = light.half
    weight = splat(1.0)
    if light.shape == BALL:
        if context.method == BY_ANGLE:
            directions, enter, leave = sphere.into_cone(light, context, numbers)
            return _in_cone(light, context, scaled(directions, enter + numbers.w * (leave - enter)), leave - enter)
        point = scaled(square_to_sphere(numbers.u, numbers.v), power(numbers.w, splat(1.0 / 3.0)) * half.x)
    elif light.shape == BOX:
        point = Vecs(
            (2.0 * numbers.u - 1.0) * half.x, (2.0 * numbers.v - 1.0) * half.y, (2.0 * numbers.w - 1.0) * half.z
        )
    else:
        x, y = square_to_disk(numbers.v, numbers.w)
        point = Vecs(x * half.x, y * half.x, (2.0 * numbers.u - 1.0) * half.z)
    offset = seen_from(context, point.x, point.y, point.z)
    if context.method == BY_ANGLE:
        apart = sqrt(offset.x * offset.x + offset.y * offset.y)
        along, weight = line.by_angle(apart, context.place.z, half.z, numbers.w if light.shape == BOX else numbers.u)
        offset = Vecs(offset.x, offset.y, along)
    return _weighted(
        light, offset, weight, _inside(light, context, scaled(offset, 1.0 / sqrt(dots(offset, offset))))[1]
    )


@inline
def intersect(light: Light, context: LightSampleContext, directions: Vecs, w: Vec) -> LightSamples:
    enter, chord = _inside(light, context, directions)
    offset = scaled(directions, select(chord > 0.0, enter + w * chord, 1.0))
    weight = select(chord > 0.0, 1.0, 0.0)
    if context.method == BY_ANGLE:
        if light.shape == BALL:
            return _in_cone(light, context, offset, chord)
        place = context.place.z
        half = light.half.z
        apart = line.widened(sqrt(offset.x * offset.x + offset.y * offset.y), place, half)
        weight *= line.weight_by_angle(apart, offset.z, half, line.angles(apart, place, half)[1])
    return _weighted(light, offset, weight, chord)
