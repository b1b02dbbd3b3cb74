"""Four boxes at a time, against one ray or against the frustum that holds many. Both tests err towards a hit."""

from typing import Annotated, NamedTuple

from rayjit.language import (
    Mask,
    Pointer,
    Struct,
    Vec,
    as_int,
    copysign,
    inline,
    maximum,
    minimum,
    select,
    splat,
)
from rayjit.vectors import Vecs, lanes_in

WIDENED = 1 + 1e-6  # covers the rounding of a box test (Ize 2013)
TINY = 1e-20


class Bounds(NamedTuple):
    low: Vec
    high: Vec


class Slopes(Struct):
    """A ray as a box test reads it, in one line of the cache."""

    offsets: Annotated[Pointer[Vec], 3]  # −origin/direction, each component in every lane
    inverse: Vec  # 1/direction


class Frustum(Struct):
    """Bounds on rays of one octant: those that would enter a box soonest, and those that would leave it last."""

    early_origin: Vec
    early_inverse: Vec
    late_origin: Vec
    late_inverse: Vec
    limit: float


@inline
def reciprocal(direction: Vec) -> Vec:
    """Finite even along an axis, so that no box test is ever NaN."""
    return 1.0 / copysign(maximum(abs(direction), TINY), direction)


@inline
def set_slopes(slopes: Slopes, origin: Vec, direction: Vec) -> None:
    slopes.inverse = reciprocal(direction)
    offsets = -origin * slopes.inverse
    slopes.offsets[0], slopes.offsets[1], slopes.offsets[2] = splat(offsets.x), splat(offsets.y), splat(offsets.z)


@inline
def octant_of(slopes: Slopes) -> int:
    inverse = slopes.inverse
    return as_int(inverse.x) >> 31 & 1 | as_int(inverse.y) >> 31 & 2 | as_int(inverse.z) >> 31 & 4


@inline
def facing_planes(planes: Pointer[Vec], octant: int) -> tuple[Vecs, Vecs]:
    """The sides by which rays of this octant enter, and those by which they leave."""
    x, y, z = octant & 1, 2 | octant >> 1 & 1, 4 | octant >> 2 & 1
    return Vecs(planes[x], planes[y], planes[z]), Vecs(planes[x ^ 1], planes[y ^ 1], planes[z ^ 1])


@inline
def enter_boxes(front: Vecs, back: Vecs, slopes: Slopes, limit: float) -> tuple[Mask, Vec]:
    """Which boxes the ray meets before `limit`, and where."""
    offsets = slopes.offsets
    inverse = slopes.inverse
    near = maximum(offsets[0] + front.x * inverse.x, offsets[1] + front.y * inverse.y)
    near = maximum(near, maximum(offsets[2] + front.z * inverse.z, 0.0))
    far = minimum(offsets[0] + back.x * inverse.x, offsets[1] + back.y * inverse.y)
    far = minimum(far, minimum(offsets[2] + back.z * inverse.z, limit))
    return near <= far * WIDENED, near


@inline
def set_frustum(frustum: Frustum, origins: Bounds, directions: Bounds, octant: int, limit: float) -> None:
    """For those of the rays within these bounds that point into `octant`."""
    is_backwards = lanes_in(octant)
    frustum.early_origin = select(is_backwards, origins.low, origins.high)
    frustum.late_origin = select(is_backwards, origins.high, origins.low)
    frustum.limit = limit
    frustum.early_inverse = 1.0 / select(is_backwards, minimum(directions.low, -TINY), maximum(directions.high, TINY))
    frustum.late_inverse = 1.0 / select(is_backwards, minimum(directions.high, -TINY), maximum(directions.low, TINY))


@inline
def frustum_enters(front: Vecs, back: Vecs, frustum: Frustum) -> tuple[Mask, Vec]:
    """Which boxes some ray may meet, and a distance before which none does."""
    origin = frustum.early_origin
    inverse = frustum.early_inverse
    near = maximum((front.x - origin.x) * inverse.x, (front.y - origin.y) * inverse.y)
    near = maximum(near, maximum((front.z - origin.z) * inverse.z, 0.0))
    origin = frustum.late_origin
    inverse = frustum.late_inverse
    far = minimum((back.x - origin.x) * inverse.x, (back.y - origin.y) * inverse.y)
    far = minimum(far, minimum((back.z - origin.z) * inverse.z, frustum.limit))
    return near <= far * WIDENED, near
