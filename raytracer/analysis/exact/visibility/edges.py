"""Straight edges in a window: segments, lines and ellipses, clipped and projected."""

from typing import Annotated

from rayjit.language import (
    Double,
    Doubles,
    Pointer,
    Struct,
    bits,
    doubles,
    inline,
    local,
    maximum,
    minimum,
    noinline,
    precise,
    sqrt,
)
from rayjit.wide_vectors import (
    Frame,
    combined,
    dot,
    length,
    normalize,
    vec,
)
from raytracer.analysis.exact.visibility.views import View, distances, place_of, turned

MOST_EDGES = 1 << 14
LEAST_RUN = 1e-9  # an upright edge is given this much width, so that the sweep meets it like any other
_DEEPEST_ARC = 48


class Edges(Struct):
    count: int
    is_full: bool  # some were lost
    has_curves: bool
    tolerance: Double  # how far an arc may bow from its chord. Its two edges stray a third as far
    lopsided_tolerance: Double  # for an arc whose edges do not keep its area
    items: Annotated[Pointer[Doubles], MOST_EDGES]  # x and y of the left end, then of the right


@inline
@precise
def clear(edges: Edges, tolerance: Double, lopsided_tolerance: Double) -> None:
    edges.count = 0
    edges.is_full = False
    edges.has_curves = False
    edges.tolerance = tolerance
    edges.lopsided_tolerance = lopsided_tolerance


@noinline
@precise
def _add(edges: Edges, ends: Doubles) -> None:
    ends = minimum(maximum(ends, 0.0), 1.0)
    if ends.z < ends.x:
        ends = doubles(ends.z, ends.w, ends.x, ends.y)
    if edges.count == MOST_EDGES:
        edges.is_full = True
    else:
        edges.items[edges.count] = doubles(ends.x, ends.y, max(ends.z, ends.x + LEAST_RUN), ends.w)
        edges.count += 1


@inline
@precise
def _kept(first: Doubles, second: Doubles, start: Double, end: Double) -> tuple[Double, Double]:
    """Narrow a span of a segment to where it is inside four planes, given the distances of the segment's ends."""
    for lane in range(4):
        if first[lane] < 0.0:
            start = max(first[lane] / (first[lane] - second[lane]), start) if second[lane] > 0.0 else 2.0
        elif second[lane] < 0.0:
            end = min(first[lane] / (first[lane] - second[lane]), end)
    return start, end


@noinline
@precise
def span_within(view: View, a: Doubles, b: Doubles) -> tuple[Double, Double]:
    """The shares of the way from a to b between which the view holds it. There is none unless they ascend."""
    start, end = _kept(distances(view.sides, a - view.apex), distances(view.sides, b - view.apex), 0.0, 1.0)
    if start >= end:
        return start, end
    return _kept(distances(view.ends, a - view.apex), distances(view.ends, b - view.apex), start, end)


@noinline
@precise
def add_span(edges: Edges, view: View, a: Doubles, b: Doubles, start: Double, end: Double) -> None:
    first = distances(view.sides, a - view.apex)
    second = distances(view.sides, b - view.apex)
    x0, y0 = place_of(first + (second - first) * start)
    x1, y1 = place_of(second + (first - second) * (1.0 - end))
    _add(edges, doubles(x0, y0, x1, y1))


@noinline
@precise
def add_segment(edges: Edges, view: View, a: Doubles, b: Doubles) -> None:
    start, end = span_within(view, a, b)
    if start < end:
        add_span(edges, view, a, b, start, end)


@noinline
@precise
def add_horizon(edges: Edges, view: View, normal: Doubles, rise: Double) -> None:
    """The line of directions, of depth 1, that rise this far along a normal."""
    at_corner = dot(normal, view.corner) - rise
    by_x = dot(normal, view.across)
    by_y = dot(normal, view.along)
    if at_corner + max(by_x, 0.0) + max(by_y, 0.0) <= 0.0 or at_corner + min(by_x, 0.0) + min(by_y, 0.0) >= 0.0:
        return
    a = vec(0.0, -at_corner / by_y, 0.0)
    b = vec(1.0, -(at_corner + by_x) / by_y, 0.0)
    if abs(by_x) > abs(by_y):
        a = vec(-at_corner / by_x, 0.0, 0.0)
        b = vec(-(at_corner + by_y) / by_x, 1.0, 0.0)
    start, end = _kept(doubles(a.x, 1.0 - a.x, a.y, 1.0 - a.y), doubles(b.x, 1.0 - b.x, b.y, 1.0 - b.y), 0.0, 1.0)
    first = a + (b - a) * start
    second = a + (b - a) * end
    _add(edges, doubles(first.x, first.y, second.x, second.y))


class _Arcs(Struct):
    waiting: Annotated[Pointer[Doubles], _DEEPEST_ARC + 8]  # the cosine and sine at one end, then at the other


@inline
@precise
def _is_flat(first: Doubles, second: Doubles, peak: Doubles, edges: Edges) -> bool:
    """From the distances to the view's sides: of an arc's ends, and of where their tangents meet."""
    depths = vec(first.x + first.y, second.x + second.y, peak.x + peak.y)
    if bits(depths > 0.0) != 7:
        return False
    x0, y0 = place_of(first)
    x1, y1 = place_of(second)
    x2, y2 = place_of(peak)
    chord = vec(x1 - x0, y1 - y0, 0.0)
    bow = 0.5 * abs(chord.x * (y2 - y0) - chord.y * (x2 - x0))
    # Strong perspective, or the window's border, would upset the balance of areas that `add_ellipse` relies on.
    is_even = max(depths.x, depths.y) < 1.2 * min(depths.x, depths.y) and not bits(minimum(first, second) < 0.0)
    return bow <= length(chord) * (edges.tolerance if is_even else edges.lopsided_tolerance)


@noinline
@precise
def add_ellipse(edges: Edges, view: View, centre: Doubles, u: Doubles, v: Doubles) -> None:
    """centre + u cos t + v sin t. Each short arc becomes two edges that enclose the same area."""
    sides = Frame(turned(view.sides, u), turned(view.sides, v), distances(view.sides, centre - view.apex))
    ends = Frame(turned(view.ends, u), turned(view.ends, v), distances(view.ends, centre - view.apex))
    if bits(sides.z + sqrt(sides.x * sides.x + sides.y * sides.y) < 0.0):
        return
    if bits(ends.z + sqrt(ends.x * ends.x + ends.y * ends.y) < 0.0):
        return
    world = Frame(u, v, centre)
    waiting = local(_Arcs).waiting
    waiting[0] = doubles(1.0, 0.0, 0.0, 1.0)
    waiting[1] = doubles(0.0, 1.0, -1.0, 0.0)
    waiting[2] = doubles(-1.0, 0.0, 0.0, -1.0)
    waiting[3] = doubles(0.0, -1.0, 1.0, 0.0)
    count = 4
    while count:
        count -= 1
        arc = waiting[count]
        start = vec(arc.x, arc.y, 1.0)
        end = vec(arc.z, arc.w, 1.0)
        spread = 1.0 + arc.x * arc.z + arc.y * arc.w
        peak = vec((arc.x + arc.z) / spread, (arc.y + arc.w) / spread, 1.0)
        first, second, third = combined(sides, start), combined(sides, end), combined(sides, peak)
        if bits(maximum(maximum(first, second), third) < 0.0):
            continue
        if bits(maximum(maximum(combined(ends, start), combined(ends, end)), combined(ends, peak)) < 0.0):
            continue
        middle = normalize(vec(peak.x, peak.y, 0.0))
        square = dot(end - start, end - start)
        if square < 1e-24 or (square < 0.2 and _is_flat(first, second, third, edges)):
            outwards = 1.0 + square * (1.0 / 24.0 + square * 3.0 / 640.0)  # the arc over its chord
            bend = combined(world, middle * outwards + vec(0.0, 0.0, 1.0))
            before = edges.count
            add_segment(edges, view, combined(world, start), bend)
            add_segment(edges, view, bend, combined(world, end))
            edges.has_curves |= edges.count > before
        else:
            waiting[count] = doubles(arc.x, arc.y, middle.x, middle.y)
            waiting[count + 1] = doubles(middle.x, middle.y, arc.z, arc.w)
            count += 2
