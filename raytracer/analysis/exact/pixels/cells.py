"""Convex quadrilaterals in a pixel, waiting to be integrated."""

from typing import Annotated

from rayjit.language import (
    Double,
    Doubles,
    Pointer,
    Struct,
    double,
    doubles,
    inline,
    local,
    noinline,
    precise,
)
from rayjit.wide_vectors import (
    cross,
    lane_sum,
    length,
    vec,
)

MOST_CELLS = 1 << 17
INSET = 1e-3  # of a pixel: samples keep this far within their cell, whose sides may stand for curves
WIDEST_INSET = 0.25  # of a sliver


class Cell(Struct):
    xs: Doubles  # anticlockwise from s = t = 0; two corners may coincide
    ys: Doubles


class Cells(Struct):
    count: int
    items: Annotated[Pointer[Cell], MOST_CELLS]


@inline
@precise
def push(cells: Cells, xs: Doubles, ys: Doubles) -> None:
    cells.items[cells.count].xs = xs
    cells.items[cells.count].ys = ys
    cells.count += 1


@inline
@precise
def place_at(cell: Cell, s: Double, t: Double) -> Doubles:
    """For s and t from 0 to 1."""
    weights = doubles(1.0 - s, s, s, 1.0 - s) * doubles(1.0 - t, 1.0 - t, t, t)
    return vec(lane_sum(cell.xs * weights), lane_sum(cell.ys * weights), 0.0)


@inline
@precise
def corner_of(cell: Cell, corner: int) -> Doubles:
    return vec(cell.xs[corner & 3], cell.ys[corner & 3], 0.0)


@noinline
@precise
def density_at(cell: Cell, s: Double, t: Double) -> Double:
    """The area for each unit of s and t. In the middle it is the cell's area."""
    return cross(place_at(cell, 1.0, t) - place_at(cell, 0.0, t), place_at(cell, s, 1.0) - place_at(cell, s, 0.0)).z


@inline
@precise
def insets_of(cell: Cell) -> tuple[Double, Double]:
    """As shares of s and of t."""
    side_s = max(length(corner_of(cell, 1) - corner_of(cell, 0)), length(corner_of(cell, 2) - corner_of(cell, 3)))
    side_t = max(length(corner_of(cell, 3) - corner_of(cell, 0)), length(corner_of(cell, 2) - corner_of(cell, 1)))
    scale = INSET / density_at(cell, 0.5, 0.5)
    return min(side_t * scale, WIDEST_INSET), min(side_s * scale, WIDEST_INSET)


@noinline
@precise
def divide(cells: Cells, cell: Cell, parts_s: int, parts_t: int) -> None:
    step_s = 1.0 / double(parts_s)
    step_t = 1.0 / double(parts_t)
    for part in range(parts_s * parts_t):
        s = double(part % parts_s) * step_s
        t = double(part // parts_s) * step_t
        a, b = place_at(cell, s, t), place_at(cell, s + step_s, t)
        c, d = place_at(cell, s + step_s, t + step_t), place_at(cell, s, t + step_t)
        push(cells, doubles(a.x, b.x, c.x, d.x), doubles(a.y, b.y, c.y, d.y))


class _Polygon(Struct):
    corners: Annotated[Pointer[Doubles], 8]


@noinline
@precise
def push_left_part(cells: Cells, cell: Cell, start: Doubles, end: Doubles) -> None:
    """What lies to the left of the line through two places."""
    corners = local(_Polygon).corners
    count = 0
    for corner in range(4):
        here, following = corner_of(cell, corner), corner_of(cell, corner + 1)
        leftness = cross(end - start, here - start).z
        next_leftness = cross(end - start, following - start).z
        if leftness > 0.0 and length(following - here) > 0.0:
            corners[count] = here
            count += 1
        if (leftness > 0.0) != (next_leftness > 0.0):
            corners[count] = here + (following - here) * (leftness / (leftness - next_leftness))
            count += 1
    for second in range(1, count - 1, 2):
        a, b, c, d = corners[0], corners[second], corners[second + 1], corners[min(second + 2, count - 1)]
        push(cells, doubles(a.x, b.x, c.x, d.x), doubles(a.y, b.y, c.y, d.y))
