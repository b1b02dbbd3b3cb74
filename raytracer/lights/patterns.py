"""What one point source sends towards a receiver: its pattern, and its falloff with distance."""

from rayjit.language import Vec, atan2, inline, maximum, noinline, power, sin, splat, sqrt, with_lane
from rayjit.vectors import TWO_PI, Vecs, clamp, pick
from raytracer.lights.records import (
    COSINE,
    CUTOFF,
    GLTF_SPOT,
    INVERSE_SQUARE,
    ISOTROPIC,
    POLYNOMIAL,
    SINE,
    SPOT,
    Light,
    Pattern,
)
from raytracer.sampling.distribution import interval_of


@inline
def _cosine_gap(smaller: float, larger: float) -> float:
    """The difference of two angles' cosines, without cancellation."""
    return 2.0 * sin(0.5 * (larger + smaller)) * sin(0.5 * (larger - smaller))


@inline
def _spot(pattern: Pattern, gamma: float, cosine: float) -> float:
    if gamma > pattern.outer:
        return 0.0
    fade = clamp((pattern.outer - gamma) / (pattern.outer - pattern.inner), 0.0, 1.0) if gamma > pattern.inner else 1.0
    if pattern.kind == GLTF_SPOT and gamma > pattern.inner:
        fade = _cosine_gap(gamma, pattern.outer) / _cosine_gap(pattern.inner, pattern.outer)
        fade *= fade
    return fade * power(max(cosine, 0.0), pattern.exponent)


@inline
def _tabulated(pattern: Pattern, gamma: float, outwards: Vec) -> float:
    column, along = interval_of(pattern.gammas, pattern.gamma_count - 1, gamma)
    # C runs anticlockwise seen from behind the light, so from +x towards −y.
    azimuth = atan2(-outwards.y, outwards.x) if pattern.plane_count > 2 else 0.0
    row, around = interval_of(pattern.planes, pattern.plane_count - 1, azimuth + TWO_PI if azimuth < 0.0 else azimuth)
    here = pattern.values + row * pattern.gamma_count + column
    following = here + pattern.gamma_count
    first, second = here[0] + (here[1] - here[0]) * along, following[0] + (following[1] - following[0]) * along
    return first + (second - first) * around


@noinline
def _shaped(pattern: Pattern, offset: Vecs, closeness: Vec) -> Vec:
    sideways = sqrt(offset.x * offset.x + offset.y * offset.y)
    if pattern.kind == SINE:
        return sideways * closeness
    values = splat(0.0)
    for lane in range(4):
        outwards = -pick(offset, lane)
        gamma = atan2(sideways[lane], outwards.z)
        if pattern.kind == SPOT or pattern.kind == GLTF_SPOT:
            values = with_lane(values, lane, _spot(pattern, gamma, outwards.z * closeness[lane]))
        else:
            values = with_lane(values, lane, _tabulated(pattern, gamma, outwards))
    return values


@inline
def pattern_towards(light: Light, offset: Vecs, closeness: Vec) -> Vec:
    """For sources at these offsets from the receiver; `closeness` is the reciprocal of their distance."""
    if light.pattern.kind == COSINE:
        return maximum(-offset.z * closeness, 0.0)
    return splat(1.0) if light.pattern.kind == ISOTROPIC else _shaped(light.pattern, offset, closeness)


@inline
def falloff_at(light: Light, closeness: Vec) -> Vec:
    if light.falloff == INVERSE_SQUARE:
        return closeness * closeness
    distance = 1.0 / closeness
    law = light.law
    if light.falloff == POLYNOMIAL:
        return 1.0 / (law.x + distance * (law.y + distance * law.z))
    if light.falloff == CUTOFF:
        squared = (distance * law.x) * (distance * law.x)
        return maximum(1.0 - squared * squared, 0.0) * closeness * closeness
    return maximum(1.0 - distance * law.x, 0.0) * law.y
