"""The rectangles through which the sky reaches a room. `learning.windows` finds them.

They only guide samples: they need not be exact, and light that misses them all still counts.
"""

from typing import Annotated

from rayjit.language import (
    Int32,
    Pointer,
    Struct,
    Vec,
    inline,
    maximum,
    minimum,
    noinline,
    select,
    splat,
)
from rayjit.vectors import ALMOST_ONE, PI, Vecs, clamp, dot, dots_with, shifted, spread
from raytracer.geometry.records import FAR

MOST_OPENINGS = 12
_EDGE = 1.0001  # so that rounding puts no sample outside its own opening


class Opening(Struct):
    centre: Vec
    outwards: Vec
    x: Vec  # half of each side
    y: Vec
    per_x: Vec  # the same over their squared lengths
    per_y: Vec
    area: float
    clearness: float  # the share of the rays towards it that reach the sky


class Openings(Struct):
    items: Pointer[Opening]
    count: Int32
    stray_chance: float  # with which a sample of the sky that passes through none is traced indoors


class OpeningsView(Struct):
    """As one point sees them."""

    origin: Vec
    total: float  # of the weights
    is_indoors: bool  # on the inner side of all of them
    is_near: bool  # to one, so that samples by its area are uneven
    weights: Annotated[Pointer[float], MOST_OPENINGS]


@noinline
def look_at_openings(openings: Openings, view: OpeningsView, origin: Vec, normal: Vec) -> None:
    """Weigh each by the irradiance that it is likely to give."""
    total = 0.0
    lowest = nearest = FAR
    for index in range(openings.count):
        opening = openings.items[index]
        offset = opening.centre - origin
        height = dot(offset, opening.outwards)
        square = dot(offset, offset)
        rise = dot(offset, normal)
        reach = abs(dot(opening.x, normal)) + abs(dot(opening.y, normal)) + 1e-6 * abs(rise) + 1e-12
        above = clamp(rise + reach, 0.0, 2.0 * reach)
        mean_rise = above * above + 4.0 * reach * max(rise - reach, 0.0)  # times 4 · reach
        blurred = square + opening.area * (1.0 / PI)
        weight = opening.clearness * opening.area * max(height, 0.0) * mean_rise / (reach * blurred * blurred)
        view.weights[index] = weight
        total += weight
        lowest = min(height, lowest)
        nearest = min(square - 2.0 * opening.area, nearest)
    view.origin = origin
    view.total = total
    view.is_indoors = lowest > 0.0
    view.is_near = nearest < 0.0


@inline
def sample_openings(openings: Openings, view: OpeningsView, u: Vec, v: Vec) -> Vecs:
    """Four directions of any length, if the view's `total` is positive."""
    left = u * view.total
    directions = spread(splat(0.0))
    up = 2.0 * v - 1.0
    for index in range(openings.count):
        opening = openings.items[index]
        weight = view.weights[index]
        is_reached = (left >= 0.0) & (splat(weight) > 0.0)
        across = 2.0 * minimum(left / weight, ALMOST_ONE) - 1.0
        towards = shifted(shifted(spread(opening.centre - view.origin), opening.x, across), opening.y, up)
        directions = Vecs(
            select(is_reached, towards.x, directions.x),
            select(is_reached, towards.y, directions.y),
            select(is_reached, towards.z, directions.z),
        )
        left -= weight
    return directions


@inline
def densities_through(openings: Openings, view: OpeningsView, directions: Vecs) -> Vec:
    """Of `sample_openings`, per steradian, for unit directions."""
    densities = splat(0.0)
    for index in range(openings.count):
        opening = openings.items[index]
        stretch = 1.0 / dots_with(directions, opening.outwards)
        offset = opening.centre - view.origin
        distance = dot(offset, opening.outwards) * stretch
        across = dots_with(directions, opening.per_x) * distance - dot(offset, opening.per_x)
        up = dots_with(directions, opening.per_y) * distance - dot(offset, opening.per_y)
        is_met = (maximum(abs(across), abs(up)) < _EDGE) & (stretch > 0.0)
        densities += select(is_met, distance * distance * stretch * (view.weights[index] / opening.area), 0.0)
    return densities / max(view.total, 1e-37)
