"""What each point of a light gives out, by direction and by distance."""

from typing import Annotated

from rayjit.language import (
    Double,
    Doubles,
    Pointer,
    Struct,
    atan2,
    double,
    inline,
    noinline,
    precise,
    sqrt,
)
from rayjit.vectors import PI
from rayjit.wide_vectors import (
    clamp,
    dot,
)

ISOTROPIC, COSINE, TABLE = range(3)
INVERSE_SQUARE, POLYNOMIAL, RANGE, CUTOFF = range(4)
_GAUSS_NODE = 0.6**0.5
_PANELS = 6  # of three-point Gauss rules along a ray


class Pattern(Struct):
    """See `PatternTable`."""

    kind: int
    axes: Annotated[Pointer[Doubles], 3]
    crease_slopes: Doubles  # tangents of the angles from the axis at which it bends or jumps, or 0
    plane_count: int
    gamma_count: int
    planes: Pointer[Double]
    gammas: Pointer[Double]
    values: Pointer[Double]


class Falloff(Struct):
    kind: int
    metres: Double  # in the scene's unit of length
    terms: Doubles  # constant, linear and quadratic; or a range in the scene's unit


@inline
@precise
def _bracket(knots: Pointer[Double], count: int, value: Double) -> tuple[int, Double]:
    low = 0
    high = count - 1
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if knots[middle] <= value else (low, middle)
    return low, clamp((value - knots[low]) / (knots[high] - knots[low]), 0.0, 1.0)


@noinline
@precise
def relative_intensity(pattern: Pattern, travel: Doubles) -> Double:
    if pattern.kind == ISOTROPIC:
        return 1.0
    x, y, z = dot(travel, pattern.axes[0]), dot(travel, pattern.axes[1]), dot(travel, pattern.axes[2])
    if pattern.kind == COSINE:
        return max(z, 0.0)
    gamma = atan2(sqrt(x * x + y * y), z)
    if gamma > pattern.gammas[pattern.gamma_count - 1] + 1e-14:
        return 0.0
    azimuth = atan2(y, -x) + PI if pattern.plane_count > 2 else 0.0
    plane, around = _bracket(pattern.planes, pattern.plane_count, azimuth)
    row, down = _bracket(pattern.gammas, pattern.gamma_count, gamma)
    first = pattern.values + (plane * pattern.gamma_count + row)
    second = first + pattern.gamma_count
    return (first[0] + (first[1] - first[0]) * down) * (1.0 - around) + (
        second[0] + (second[1] - second[0]) * down
    ) * around


@noinline
@precise
def falloff_at(falloff: Falloff, distance: Double) -> Double:
    metres = distance * falloff.metres
    terms = falloff.terms
    if falloff.kind == INVERSE_SQUARE:
        return 1.0 / (metres * metres)
    if falloff.kind == POLYNOMIAL:
        return 1.0 / (terms.x + metres * (terms.y + metres * terms.z))
    share = distance / terms.x
    if falloff.kind == RANGE:
        return max(1.0 - share, 0.0)
    return max(1.0 - share * share * share * share, 0.0) / (metres * metres)


@inline
@precise
def per_steradian(falloff: Falloff, distance: Double) -> Double:
    """Falloff times the square of the distance, which is what a surface's radiance goes by."""
    if falloff.kind == INVERSE_SQUARE:
        return 1.0 / (falloff.metres * falloff.metres)
    return falloff_at(falloff, distance) * distance * distance


@noinline
@precise
def along_ray(falloff: Falloff, near: Double, far: Double) -> Double:
    """The integral of `per_steradian`, for a glowing volume."""
    if falloff.kind == RANGE or falloff.kind == CUTOFF:
        far = min(far, falloff.terms.x)
    if far <= near:
        return 0.0
    if falloff.kind == INVERSE_SQUARE:
        return (far - near) * per_steradian(falloff, far)
    half = 0.5 * (far - near) / double(_PANELS)
    total = 0.0
    for panel in range(_PANELS):
        middle = near + half * double(2 * panel + 1)
        sides = per_steradian(falloff, middle - half * _GAUSS_NODE) + per_steradian(
            falloff, middle + half * _GAUSS_NODE
        )
        total += (5.0 * sides + 8.0 * per_steradian(falloff, middle)) / 9.0
    return total * half
