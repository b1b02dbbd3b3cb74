"""Vector algebra for kernels, on one `Vec` and on four vectors at a time."""

import math
from typing import NamedTuple

from rayjit.language import (
    Mask,
    Vec,
    copysign,
    floor,
    greatest_lane,
    inline,
    maximum,
    minimum,
    select,
    splat,
    sqrt,
    to_floats,
    vec4,
    with_lane,
    words,
)

PI = math.pi
TWO_PI = 2 * math.pi
ALMOST_ONE = 1 - 2.0**-24


@inline
def vec(x: float, y: float, z: float) -> Vec:
    return vec4(x, y, z, 0.0)


@inline
def dot(a: Vec, b: Vec) -> float:
    product = a * b
    return product.x + product.y + product.z


@inline
def cross(a: Vec, b: Vec) -> Vec:
    turned = a * vec4(b.y, b.z, b.x, b.w) - vec4(a.y, a.z, a.x, a.w) * b
    return vec4(turned.y, turned.z, turned.x, 0.0)


@inline
def length(a: Vec) -> float:
    return sqrt(dot(a, a))


@inline
def normalize(a: Vec) -> Vec:
    """The unit vector along `a`; zero stays zero."""
    return a * (1.0 / max(length(a), 1e-30))


@inline
def reflect(direction: Vec, normal: Vec) -> Vec:
    """The mirror image of a direction that points away from the surface."""
    return normal * (2.0 * dot(direction, normal)) - direction


@inline
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inline
def mix(a: Vec, b: Vec, share: float) -> Vec:
    return a + (b - a) * share


@inline
def lane_sum(a: Vec) -> float:
    return (a.x + a.y) + (a.z + a.w)


@inline
def lane_max(a: Vec) -> float:
    return greatest_lane(a)


@inline
def lane_min(a: Vec) -> float:
    return min(min(a.x, a.y), min(a.z, a.w))


@inline
def lanes_in(flags: int) -> Mask:
    """The reverse of `bits`."""
    return to_floats(words(1, 2, 4, 8) & flags) > 0.0


@inline
def polar(cos_theta: float, turns: float) -> Vec:
    """The unit vector with this z, at an azimuth given in whole turns."""
    sin_theta = sqrt(max(1.0 - cos_theta * cos_theta, 0.0))
    around = sin_turns(vec4(turns + 0.25, turns, 0.0, 0.0)) * sin_theta
    return vec(around.x, around.y, cos_theta)


@inline
def sin_turns(turns: Vec) -> Vec:
    """sin(2π · turns), to 2e-7."""
    wrapped = turns - floor(turns + 0.5)
    x = select(abs(wrapped) > 0.25, copysign(splat(0.5), wrapped) - wrapped, wrapped) * TWO_PI
    square = x * x
    series = 1.0 / 362880.0 - square * (1.0 / 39916800.0)
    return x + x * square * (square * (1.0 / 120.0 + square * (square * series - 1.0 / 5040.0)) - 1.0 / 6.0)


@inline
def cos_turns(turns: Vec) -> Vec:
    return sin_turns(turns + 0.25)


@inline
def atan2_turns(y: Vec, x: Vec) -> Vec:
    """atan2(y, x) / 2π, to 1e-7."""
    larger = maximum(maximum(abs(x), abs(y)), 1e-37)
    smaller = minimum(abs(x), abs(y))
    is_steep = smaller > 0.41421356 * larger  # so measure from the diagonal
    slope = select(is_steep, smaller - larger, smaller) / select(is_steep, smaller + larger, larger)
    square = slope * slope
    series = 1.0 / 9.0 - square * (1.0 / 11.0 - square * (1.0 / 13.0))
    angle = slope - slope * square * (1.0 / 3.0 - square * (1.0 / 5.0 - square * (1.0 / 7.0 - square * series)))
    turns = angle * (1.0 / TWO_PI) + select(is_steep, 0.125, 0.0)
    turns = select(abs(y) > abs(x), 0.25 - turns, turns)
    return copysign(select(x < 0.0, 0.5 - turns, turns), y)


class Frame(NamedTuple):
    """Three orthonormal axes."""

    x: Vec
    y: Vec
    z: Vec


@inline
def frame_around(z: Vec) -> Frame:
    """Some frame with this z axis (Duff et al. 2017)."""
    sign = copysign(1.0, z.z)
    a = -1.0 / (sign + z.z)
    b = z.x * z.y * a
    return Frame(vec(1.0 + sign * z.x * z.x * a, sign * b, -sign * z.x), vec(b, sign + z.y * z.y * a, -z.y), z)


@inline
def to_local(frame: Frame, a: Vec) -> Vec:
    return vec(dot(a, frame.x), dot(a, frame.y), dot(a, frame.z))


@inline
def to_world(frame: Frame, a: Vec) -> Vec:
    return frame.x * a.x + frame.y * a.y + frame.z * a.z


class Vecs(NamedTuple):
    """Four vectors, stored by component."""

    x: Vec
    y: Vec
    z: Vec


@inline
def spread(a: Vec) -> Vecs:
    return Vecs(splat(a.x), splat(a.y), splat(a.z))


@inline
def pick(vectors: Vecs, lane: int) -> Vec:
    return vec(vectors.x[lane], vectors.y[lane], vectors.z[lane])


@inline
def dots(a: Vecs, b: Vecs) -> Vec:
    return a.x * b.x + a.y * b.y + a.z * b.z


@inline
def dots_with(a: Vecs, b: Vec) -> Vec:
    return a.x * b.x + a.y * b.y + a.z * b.z


@inline
def shifted(start: Vecs, axis: Vec, amount: Vec) -> Vecs:
    """start + axis · amount, for four amounts."""
    return Vecs(start.x + amount * axis.x, start.y + amount * axis.y, start.z + amount * axis.z)


@inline
def scaled(a: Vecs, factor: Vec) -> Vecs:
    return Vecs(a.x * factor, a.y * factor, a.z * factor)


@inline
def all_to_world(frame: Frame, a: Vecs) -> Vecs:
    return shifted(shifted(scaled(spread(frame.x), a.x), frame.y, a.y), frame.z, a.z)


@inline
def with_vector(vectors: Vecs, lane: int, a: Vec) -> Vecs:
    return Vecs(with_lane(vectors.x, lane, a.x), with_lane(vectors.y, lane, a.y), with_lane(vectors.z, lane, a.z))
