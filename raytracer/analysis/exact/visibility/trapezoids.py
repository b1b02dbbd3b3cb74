"""Cut a window along its edges into trapezoids with upright sides, by sweeping from left to right."""

from typing import Annotated

from rayjit.language import (
    Double,
    Doubles,
    Pointer,
    Struct,
    copy,
    doubles,
    inline,
    noinline,
    precise,
)
from rayjit.wide_vectors import (
    clamp,
    splat,
)
from raytracer.analysis.exact.visibility.edges import MOST_EDGES, Edges

MOST_TRAPEZOIDS = 4 * MOST_EDGES
_MOST_REGIONS = 4 * MOST_TRAPEZOIDS
_SMALLEST = 2e-9  # of the window; this drops what lies beside an upright edge
_NEVER = 9.0


class Trapezoid(Struct):
    left: Double
    right: Double
    heights: Doubles  # of its corners, anticlockwise from the lower left
    area: Double
    region: int  # trapezoids that no edge parts may share one


class Region(Struct):
    """For whoever reads the trapezoids."""

    largest: int
    radiance: Double


class _Gap(Struct):
    """Between one edge that the sweep is crossing, and the next above it."""

    floor: Doubles
    since: Double
    closes: Double  # where the two cross
    region: int


class Trapezoids(Struct):
    count: int
    region_count: int
    gap_count: int
    items: Annotated[Pointer[Trapezoid], MOST_TRAPEZOIDS]
    regions: Annotated[Pointer[Region], _MOST_REGIONS + 3]
    gaps: Annotated[Pointer[_Gap], MOST_EDGES + 2]


@inline
@precise
def place_in(trapezoid: Trapezoid, s: Double, t: Double) -> tuple[Double, Double, Double]:
    """For s and t from 0 to 1: x, y, and the area for each unit of s and t."""
    heights = trapezoid.heights
    low = heights.x + (heights.y - heights.x) * s
    high = heights.w + (heights.z - heights.w) * s
    width = trapezoid.right - trapezoid.left
    return trapezoid.left + width * s, low + (high - low) * t, width * (high - low)


@inline
@precise
def _height(edge: Doubles, x: Double) -> Double:
    return edge.y + (edge.w - edge.y) * clamp((x - edge.x) / (edge.z - edge.x), 0.0, 1.0)


@inline
@precise
def _sort_by_left_end(edges: Edges) -> None:
    """Shell's sort."""
    items = edges.items
    step = edges.count
    while step > 1:
        step = step * 5 // 11 if step > 2 else 1
        for index in range(step, edges.count):
            edge = items[index]
            place = index
            while place >= step and items[place - step].x > edge.x:
                items[place] = items[place - step]
                place -= step
            items[place] = edge


@noinline
@precise
def _close(cut: Trapezoids, index: int, x: Double) -> None:
    gap = cut.gaps[index]
    low = gap.floor
    high = cut.gaps[index + 1].floor
    if x <= gap.since or cut.count == MOST_TRAPEZOIDS:
        return
    heights = doubles(_height(low, gap.since), _height(low, x), _height(high, x), _height(high, gap.since))
    area = 0.5 * (x - gap.since) * (heights.z + heights.w - heights.x - heights.y)
    if area > _SMALLEST:
        made = cut.items[cut.count]
        made.left = gap.since
        made.right = x
        made.heights = heights
        made.area = area
        made.region = gap.region
        cut.count += 1


@noinline
@precise
def _open(cut: Trapezoids, index: int, x: Double, continues_region: bool) -> None:
    gap = cut.gaps[index]
    low = gap.floor
    high = cut.gaps[index + 1].floor
    room = max(_height(high, x) - _height(low, x), 0.0)
    end = min(low.z, high.z)
    # Judged where the first of them ends, two edges change places at most once, whatever rounding does.
    overlap = _height(low, end) - _height(high, end)
    gap.closes = x + max(end - x, 0.0) * room / (room + overlap) if overlap > 1e-13 else _NEVER
    gap.since = x
    if not (continues_region and room > 1e-6):
        gap.region = cut.region_count
        cut.region_count += 1


@inline
@precise
def _insert(cut: Trapezoids, edge: Doubles, x: Double) -> None:
    gaps = cut.gaps
    below = 0
    while below + 1 < cut.gap_count and _height(gaps[below + 1].floor, x) < edge.y:
        below += 1
    _close(cut, below, x)
    for index in range(cut.gap_count, below, -1):
        copy(gaps[index], gaps[index + 1])
    cut.gap_count += 1
    gaps[below + 1].floor = edge
    _open(cut, below, x, False)
    _open(cut, below + 1, x, False)


@inline
@precise
def _swap(cut: Trapezoids, index: int, x: Double) -> None:
    gaps = cut.gaps
    for each in range(index - 1, index + 2):
        _close(cut, each, x)
    lower = gaps[index].floor
    gaps[index].floor = gaps[index + 1].floor
    gaps[index + 1].floor = lower
    for each in range(index - 1, index + 2):
        _open(cut, each, x, False)


@inline
@precise
def _finish_edge(cut: Trapezoids, index: int, x: Double, following: Doubles) -> bool:
    """Returns whether the following edge starts where this one ends, and has taken its place."""
    gaps = cut.gaps
    _close(cut, index - 1, x)
    _close(cut, index, x)
    edge = gaps[index].floor
    goes_on = abs(following.x - edge.z) + abs(following.y - edge.w) < 1e-12
    if goes_on:
        gaps[index].floor = following
        _open(cut, index, x, True)
    else:
        for each in range(index, cut.gap_count):
            copy(gaps[each + 1], gaps[each])
        cut.gap_count -= 1
    _open(cut, index - 1, x, goes_on)
    return goes_on


@noinline
@precise
def sweep(edges: Edges, cut: Trapezoids) -> bool:
    """Returns whether there was room for everything."""
    _sort_by_left_end(edges)
    gaps = cut.gaps
    gaps[0].floor = doubles(0.0, 0.0, 2.0, 0.0)
    gaps[1].floor = doubles(0.0, 1.0, 2.0, 1.0)
    cut.gap_count = 1
    cut.count = cut.region_count = 0
    _open(cut, 0, 0.0, False)
    taken = 0
    x = 0.0
    while cut.region_count < _MOST_REGIONS:
        following = edges.items[taken] if taken < edges.count else splat(_NEVER)
        soonest = following.x + 1e-12  # an edge that ends there goes first, so that this one can take its place
        chosen = 0
        is_crossing = False
        for index in range(1, cut.gap_count):
            if gaps[index].floor.z < soonest:
                soonest, chosen, is_crossing = gaps[index].floor.z, index, False
            if gaps[index].closes <= soonest and index + 1 < cut.gap_count:
                soonest, chosen, is_crossing = gaps[index].closes, index, True
        if soonest >= 1.0:
            for index in range(cut.gap_count):
                _close(cut, index, 1.0)
            return not edges.is_full and cut.count < MOST_TRAPEZOIDS
        x = max(soonest, x)
        if is_crossing:
            _swap(cut, chosen, x)
        elif chosen:
            taken += 1 if _finish_edge(cut, chosen, x, following) else 0
        else:
            _insert(cut, following, x)
            taken += 1
    return False
