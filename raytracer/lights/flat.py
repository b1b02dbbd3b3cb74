"""What flat lights share. They lie in z = 0 and face +z."""

from rayjit.language import Double, Vec, inline, maximum, precise, select, splat, sqrt
from rayjit.vectors import Vecs, dots, length
from raytracer.lights.records import Light, LightSampleContext, LightSamples, seen_from, settle

NEAR = 0.8  # the radius of a light, over its distance, from which sampling it by angle pays
RESOLVABLE = 1e-3


@inline
def choose_method(light: Light, context: LightSampleContext, allowed: bool) -> bool:
    gap = length(maximum(abs(context.place) - light.half, 0.0))
    is_near = light.bound > NEAR * gap
    is_resolvable = light.bound > RESOLVABLE * gap and abs(context.place.z) > 1e-9 * light.bound
    by_angle = settle(context, is_near, allowed and is_resolvable and light.measure > 0.0)
    context.wants_help = is_near and not by_angle
    return by_angle


@inline
def _subtended(light: Light, offset: Vecs) -> Vec:
    """The solid angle of the whole light, if it were all like the spot at each offset."""
    square = dots(offset, offset)
    return light.measure * abs(offset.z) / (square * sqrt(square))


@inline
def by_area(light: Light, context: LightSampleContext, x: Vec, y: Vec, weight: Vec, u: Vec, v: Vec) -> LightSamples:
    offset = seen_from(context, x, y, splat(0.0))
    return LightSamples(offset, weight, weight * _subtended(light, offset), u, v)


@inline
def by_angle(light: Light, offset: Vecs, solid_angle: Vec, u: Vec, v: Vec) -> LightSamples:
    return LightSamples(offset, solid_angle / _subtended(light, offset), solid_angle, u, v)


@inline
def crossing(context: LightSampleContext, directions: Vecs) -> tuple[Vec, Vec, Vec]:
    """Where rays cross the plane, and 1 for those that do."""
    distance = -context.place.z / directions.z
    crosses = (distance > 0.0) & (distance < context.limit)
    distance = select(crosses, distance, 0.0)
    return (
        context.place.x + distance * directions.x,
        context.place.y + distance * directions.y,
        select(crosses, 1.0, 0.0),
    )


@inline
@precise
def _cosine_at(height: Double, radius: Double) -> Double:
    return abs(height) / sqrt(height * height + radius * radius)


@inline
@precise
def along_spoke(height: Double, inner: Double, outer: Double, v: Double) -> tuple[Double, Double]:
    """Pick a radius about the receiver's foot, evenly in solid angle. Also returns the solid angle per radian."""
    steepest = _cosine_at(height, inner)
    span = max(steepest - _cosine_at(height, outer), 0.0)
    cosine = steepest - v * span
    return abs(height) * sqrt(max(1.0 - cosine * cosine, 0.0)) / cosine, span
