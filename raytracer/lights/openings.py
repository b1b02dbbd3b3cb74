"""The rectangles through which the sky reaches a room. `learning.windows` finds them.

They only guide samples: they need not be exact, and light that misses them all still counts.
"""

from typing import Annotated

from rayjit.language import Int32, Pointer, Struct, Vec, bits, inline, load, maximum, noinline, select, splat, store
from rayjit.vectors import ALMOST_ONE, PI, Vecs, dots, dots_with, lane_sum, normalize, pick
from raytracer.geometry.records import vectors_at

MOST_OPENINGS = 16
_EDGE = 1.0001  # so that rounding puts no sample outside its own opening


class Opening4(Struct):
    """Four, by component. An unused one has no `clearness`."""

    centre: Annotated[Pointer[Vec], 3]
    outwards: Annotated[Pointer[Vec], 3]
    x: Annotated[Pointer[Vec], 3]  # unit vectors along its sides
    y: Annotated[Pointer[Vec], 3]
    half_width: Vec
    half_height: Vec
    clearness: Vec  # the share of the rays towards it that reach the sky


class Openings(Struct):
    fours: Pointer[Opening4]
    four_count: Int32
    stray_chance: float  # with which a sample of the sky that passes through none is traced indoors


class OpeningsView(Struct):
    """As one point sees them."""

    origin: Vec
    total: float  # of the weights
    is_indoors: bool  # on the inner side of all of them
    is_near: bool  # to one, so that samples by its area are uneven
    weights: Annotated[Pointer[float], MOST_OPENINGS]
    heights: Annotated[Pointer[Vec], MOST_OPENINGS // 4]  # where each centre lies, along its own axes
    xs: Annotated[Pointer[Vec], MOST_OPENINGS // 4]
    ys: Annotated[Pointer[Vec], MOST_OPENINGS // 4]


@inline
def _offsets(four: Opening4, origin: Vec) -> Vecs:
    return Vecs(four.centre[0] - origin.x, four.centre[1] - origin.y, four.centre[2] - origin.z)


@noinline
def look_at_openings(openings: Openings, view: OpeningsView, origin: Vec, normal: Vec) -> None:
    """Weigh each by the irradiance that it is likely to give."""
    total = splat(0.0)
    outside = near = 0
    for index in range(openings.four_count):
        four = openings.fours[index]
        x, y = vectors_at(four.x), vectors_at(four.y)
        offset = _offsets(four, origin)
        height = dots(offset, vectors_at(four.outwards))
        area = 4.0 * four.half_width * four.half_height
        square = dots(offset, offset)
        rise = dots_with(offset, normal)
        reach = abs(dots_with(x, normal)) * four.half_width + abs(dots_with(y, normal)) * four.half_height + 1e-12
        above = maximum(rise + reach, 0.0)
        mean_rise = select(rise > reach, rise, above * above / (4.0 * reach))
        blurred = square + area * (1.0 / PI) + 1e-18
        weights = four.clearness * area * maximum(height, 0.0) * mean_rise / (blurred * blurred)
        store(view.weights + 4 * index, weights)
        view.heights[index] = height
        view.xs[index] = dots(offset, x)
        view.ys[index] = dots(offset, y)
        total += weights
        outside |= bits((height < -0.2 * (four.half_width + four.half_height)) & (four.clearness > 0.0))
        near |= bits((square < 2.0 * area) & (weights > 0.0))
    view.origin = origin
    view.total = lane_sum(total)
    view.is_indoors = not outside
    view.is_near = near != 0


@inline
def sample_openings(openings: Openings, view: OpeningsView, u: float, v: float) -> Vec:
    """A unit direction, if the view's `total` is positive."""
    left = u * view.total
    chosen = 0
    within = 0.0
    for index in range(4 * openings.four_count):
        is_reached = min(left + 1e-37, view.weights[index]) > 0.0
        chosen = index if is_reached else chosen
        within = left if is_reached else within
        left -= view.weights[index]
    four = openings.fours[chosen >> 2]
    lane = chosen & 3
    across = (2.0 * min(within / view.weights[chosen], ALMOST_ONE) - 1.0) * four.half_width[lane]
    up = (2.0 * v - 1.0) * four.half_height[lane]
    to_centre = pick(vectors_at(four.centre), lane) - view.origin
    return normalize(to_centre + pick(vectors_at(four.x), lane) * across + pick(vectors_at(four.y), lane) * up)


@inline
def density_through(openings: Openings, view: OpeningsView, direction: Vec) -> float:
    """Of `sample_openings`, per steradian."""
    densities = splat(0.0)
    for index in range(openings.four_count):
        four = openings.fours[index]
        stretch = 1.0 / dots_with(vectors_at(four.outwards), direction)
        distance = view.heights[index] * stretch
        across = dots_with(vectors_at(four.x), direction) * distance - view.xs[index]
        up = dots_with(vectors_at(four.y), direction) * distance - view.ys[index]
        is_met = (abs(across) < four.half_width * _EDGE) & (abs(up) < four.half_height * _EDGE) & (stretch > 0.0)
        per_area = load(view.weights + 4 * index) / (4.0 * four.half_width * four.half_height)
        densities += select(is_met, per_area * distance * distance * stretch, 0.0)
    return lane_sum(densities) / view.total
