"""Kernels that build a 4-wide BVH from the top down, by the binned surface-area heuristic."""

from typing import Annotated

from rayjit.entry import entry
from rayjit.language import (
    Byte,
    Int32,
    Pointer,
    Struct,
    Vec,
    address,
    copy,
    double,
    inline,
    local,
    maximum,
    minimum,
    noinline,
    precise,
    splat,
    sqrt,
    truncate,
    view,
    with_lane,
)
from rayjit.vectors import cross, dot, lane_max, vec
from raytracer.geometry.backs import SETBACK
from raytracer.geometry.records import FAR, INSTANCE, TRIANGLES, Instance, Node, Triangle4

NODE_BYTES, PACK_BYTES = 128, 448
BINS = 16
DEEPEST_SAH = 24  # below this, halving keeps the depth within what the traversal's stack holds
LIFT = 2e-6  # of an emissive triangle's plane, as a share of its coordinates
DOUBT = 6e-7  # bounds the rounding in `triangles.nearest_triangle`, as a share of the coordinates
LARGE = 1 / 16  # of the whole BVH's area: a box that many rays meet
EMPTIEST_BOX = 16.0  # half its area over twice its triangle's; an emptier one holds a sliver
BOUND, START, GROW_ONE_NODE, GROW = range(4)


class Box(Struct):
    low: Vec
    high: Vec


class Span(Struct):
    """A run of items that is to become a subtree."""

    bounds: Box
    centres: Box  # of low + high
    begin: int
    end: int
    depth: int
    slot: Pointer[int]  # where its parent expects it


class Source(Struct):
    """Triangles, then instances. An item is a box whose fourth lanes hold its number, in two halves."""

    items: Pointer[Box]
    triangle_count: int
    large_area: float
    vertices: Pointer[float]
    faces: Pointer[Int32]
    primitives: Pointer[Int32]  # null for a mesh's own BVH
    owners: Pointer[Int32]  # the instance of each item; null for a mesh's own BVH
    instances: Pointer[Instance]
    is_backed: Pointer[Byte]  # by triangle; null if none is
    is_sliver: Pointer[Byte]  # by triangle; `BOUND` fills it


class _Bins(Struct):
    boxes: Annotated[Pointer[Box], 3 * BINS]
    counts: Annotated[Pointer[Int32], 3 * BINS]
    costs: Annotated[Pointer[float], BINS]


class _Pending(Struct):
    spans: Annotated[Pointer[Span], 160]


@inline
def _number(item: Box) -> int:
    return int(item.low.w) << 16 | int(item.high.w)


@inline
def _corner(source: Source, triangle: int, corner: int) -> Vec:
    at = source.vertices + 3 * source.faces[3 * triangle + corner]
    return vec(at[0], at[1], at[2])


@inline
def _bound(source: Source, number: int) -> None:
    item = source.items[number]
    low, high = item.low, item.high
    margin = 3e-7
    if number < source.triangle_count:
        a, b, c = _corner(source, number, 0), _corner(source, number, 1), _corner(source, number, 2)
        low, high = minimum(minimum(a, b), c), maximum(maximum(a, b), c)
        if source.owners:
            margin += source.instances[source.owners[number]].lift
        normal = cross(b - a, c - a)
        if 0.0 < EMPTIEST_BOX * sqrt(dot(normal, normal)) < _half_area(low, high):
            source.is_sliver[number] = 1
    pad = margin * lane_max(maximum(abs(low), abs(high))) + 1e-18
    item.low = with_lane(low - pad, 3, float(number >> 16))
    item.high = with_lane(high + pad, 3, float(number & 0xFFFF))


@inline
def _measure(source: Source, span: Span) -> None:
    low = centre_low = splat(FAR)
    high = centre_high = splat(-FAR)
    for i in range(span.begin, span.end):
        item = source.items[i]
        low, high = minimum(low, item.low), maximum(high, item.high)
        centre = item.low + item.high
        centre_low = minimum(centre_low, centre)
        centre_high = maximum(centre_high, centre)
    span.bounds.low = low
    span.bounds.high = high
    span.centres.low = centre_low
    span.centres.high = centre_high


@inline
def _half_area(low: Vec, high: Vec) -> float:
    side = high - low
    return dot(side, vec(side.y, side.z, side.x))


@inline
def _pack_bits(source: Source, span: Span) -> int:
    """log₂ of the triangles in a leaf. Large ones go in pairs: the box of a wall is thin, but that of two is a room."""
    is_large = _half_area(span.bounds.low, span.bounds.high) > source.large_area
    return 1 if is_large and span.end - span.begin <= 64 else 2


@inline
def _cost(low: Vec, high: Vec, count: int, pack_bits: int) -> float:
    """Triangles are tested a pack at a time, so one more than a leaf costs as much as two."""
    return _half_area(low, high) * float(((count - 1) >> pack_bits) + 1) if count else FAR


@inline
def _bin_of(item: Box, start: Vec, scale: Vec, last: float) -> Vec:
    return minimum((item.low + item.high - start) * scale, last)


@inline
def _add_to_bin(bins: _Bins, index: int, low: Vec, high: Vec) -> None:
    box = bins.boxes[index]
    box.low = minimum(box.low, low)
    box.high = maximum(box.high, high)
    bins.counts[index] += 1


@inline
def _partition(source: Source, span: Span) -> int:
    """Reorder the span about its cheapest plane, and return where the second side starts."""
    bins = local(_Bins)
    items = source.items
    begin = span.begin
    end = span.end
    used = min(BINS, 4 + ((end - begin) >> 2))
    for i in range(3 * used):
        bins.boxes[i].low = splat(FAR)
        bins.boxes[i].high = splat(-FAR)
        bins.counts[i] = 0
    start = span.centres.low
    last = float(used - 1)
    scale = float(used) / maximum(span.centres.high - start, 1e-30)
    for i in range(begin, end):
        low, high = items[i].low, items[i].high
        place = truncate(_bin_of(items[i], start, scale, last))
        _add_to_bin(bins, 3 * place[0], low, high)
        _add_to_bin(bins, 3 * place[1] + 1, low, high)
        _add_to_bin(bins, 3 * place[2] + 2, low, high)

    best_cost = FAR
    best_axis = -1
    best_bin = 0
    pack_bits = _pack_bits(source, span)
    for axis in range(3):
        low = splat(FAR)
        high = splat(-FAR)
        count = 0
        for i in range(1, used):
            at = 3 * (used - i) + axis
            low, high = minimum(low, bins.boxes[at].low), maximum(high, bins.boxes[at].high)
            count += bins.counts[at]
            bins.costs[used - i] = _cost(low, high, count, pack_bits)
        low = splat(FAR)
        high = splat(-FAR)
        count = 0
        for i in range(1, used):
            at = 3 * (i - 1) + axis
            low, high = minimum(low, bins.boxes[at].low), maximum(high, bins.boxes[at].high)
            count += bins.counts[at]
            cost = _cost(low, high, count, pack_bits) + bins.costs[i]
            if cost < best_cost:
                best_cost = cost
                best_axis = axis
                best_bin = i
    if best_axis < 0:
        return (begin + end) >> 1

    # Always swapping costs less than a branch that cannot be predicted.
    middle = begin
    for i in range(begin, end):
        low, high = items[i].low, items[i].high
        goes_first = _bin_of(items[i], start, scale, last)[best_axis] < float(best_bin)
        copy(items[middle], items[i])
        items[middle].low = low
        items[middle].high = high
        middle += 1 if goes_first else 0
    return middle


@noinline
def _split(source: Source, span: Span, second: Span) -> None:
    middle = _partition(source, span) if span.depth < DEEPEST_SAH else (span.begin + span.end) >> 1
    second.begin = middle
    second.end = span.end
    second.depth = span.depth
    span.end = middle
    _measure(source, span)
    _measure(source, second)


@inline
def _is_leaf(source: Source, span: Span) -> bool:
    """One instance, or a pack of triangles."""
    count = span.end - span.begin
    if count > 4 or (count > 2 and _pack_bits(source, span) == 1):
        return False
    highest = 0
    for i in range(span.begin, span.end):
        highest = max(highest, _number(source.items[i]))
    return count <= 1 or highest < source.triangle_count


@inline
@precise
def _unit_normal(a: Vec, b: Vec, c: Vec) -> Vec:
    """In double precision, so that slivers get true planes."""
    ux, uy, uz = double(b.x) - a.x, double(b.y) - a.y, double(b.z) - a.z
    vx, vy, vz = double(c.x) - a.x, double(c.y) - a.y, double(c.z) - a.z
    x, y, z = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
    size = sqrt(x * x + y * y + z * z)
    has_area = size > 1e-14 * (ux * ux + uy * uy + uz * uz + vx * vx + vy * vy + vz * vz)
    return vec(x / size, y / size, z / size) if has_area else splat(0.0)


@inline
def _put(components: Pointer[Vec], lane: int, vector: Vec) -> None:
    for axis in range(3):
        components[axis] = with_lane(components[axis], lane, vector[axis])


@inline
@precise
def _put_weight(plane: Pointer[Vec], lane: int, corner: Vec, start: Vec, end: Vec) -> float:
    """The linear function that is 1 at a corner and 0 along the opposite edge. Returns its steepness."""
    ex, ey, ez = double(end.x) - start.x, double(end.y) - start.y, double(end.z) - start.z
    x, y, z = double(corner.x) - start.x, double(corner.y) - start.y, double(corner.z) - start.z
    along = (x * ex + y * ey + z * ez) / (ex * ex + ey * ey + ez * ez)
    x, y, z = x - along * ex, y - along * ey, z - along * ez
    scale = 1.0 / (x * x + y * y + z * z)
    _put(plane, lane, vec(x * scale, y * scale, z * scale))
    plane[3] = with_lane(plane[3], lane, -(x * start.x + y * start.y + z * start.z) * scale)
    return (abs(x) + abs(y) + abs(z)) * scale


@inline
def _fill_leaf(source: Source, span: Span, triangles: Triangle4) -> None:
    for lane in range(span.end - span.begin):
        number = _number(source.items[span.begin + lane])
        a, b, c = _corner(source, number, 0), _corner(source, number, 1), _corner(source, number, 2)
        normal = _unit_normal(a, b, c)
        lift = 0.0
        triangles.primitives[lane] = source.primitives[number] if source.primitives else number
        if source.owners:
            owner = source.instances[source.owners[number]]
            triangles.instances[lane] = owner.index
            normal = -normal if owner.is_mirrored else normal
            lift = owner.lift
        size = maximum(maximum(abs(a), abs(b)), abs(c))
        lift *= lane_max(size)
        _put(triangles.normal, lane, normal)
        triangles.height = with_lane(triangles.height, lane, dot(normal, a) + lift)
        triangles.magnitude = with_lane(triangles.magnitude, lane, dot(abs(normal), size))
        if bool(source.is_backed) and source.is_backed[number] != 0:
            triangles.setback = with_lane(triangles.setback, lane, SETBACK * max(triangles.magnitude[lane], 0.1))
        steepness = _put_weight(triangles.first_weight, lane, a, b, c) + _put_weight(
            triangles.second_weight, lane, b, c, a
        )
        triangles.doubt = with_lane(
            triangles.doubt, lane, steepness * max(lane_max(size), 1.0) * (DOUBT + (LIFT if lift else 0.0))
        )
        _put(triangles.corners, lane, a)
        _put(triangles.corners + 3, lane, b)
        _put(triangles.corners + 6, lane, c)


@inline
def _cover(span: Span) -> float:
    return _half_area(span.bounds.low, span.bounds.high) / float(span.end - span.begin)


@noinline
def _sort_by_cover(spans: Pointer[Span], count: int) -> None:
    """A shadow ray visits the last child first, and few large triangles are the cheapest to be stopped by."""
    spare = local(Span)
    for end in range(1, count):
        for i in range(end):
            if _cover(spans[i]) > _cover(spans[end]):
                copy(spans[i], spare)
                copy(spans[end], spans[i])
                copy(spare, spans[end])


@inline
def _fill_node(source: Source, node: Node, spans: Pointer[Span]) -> int:
    """Split the first of `spans` into as many as four, largest first, and return how many."""
    count = 1
    spans[0].depth += 1
    while count < 4:
        widest = -1
        widest_size = -1.0
        for i in range(count):
            span = spans[i]
            by_area = span.depth < DEEPEST_SAH
            size = _half_area(span.bounds.low, span.bounds.high) if by_area else float(span.end - span.begin)
            if size > widest_size and not _is_leaf(source, span):
                widest = i
                widest_size = size
        if widest < 0:
            break
        _split(source, spans[widest], spans[count])
        count += 1
    _sort_by_cover(spans, count)
    for axis in range(3):
        low, high = splat(FAR), splat(-FAR)
        for i in range(count):
            low, high = with_lane(low, i, spans[i].bounds.low[axis]), with_lane(high, i, spans[i].bounds.high[axis])
        node.planes[2 * axis] = low
        node.planes[2 * axis + 1] = high
    for i in range(count):
        spans[i].slot = node.children + i
    return count


@entry
def build_nodes(source: Source, task: int, spans: Pointer[Span], free: int) -> int:
    """Do one task on the first of `spans`, putting what it makes in zeroed memory at `free`.

    Returns how many spans `GROW_ONE_NODE` left in `spans`.
    """
    if task == BOUND:
        for number in range(spans[0].begin, spans[0].end):
            _bound(source, number)
        return 0
    if task == START:
        _measure(source, spans[0])
        source.large_area = LARGE * _half_area(spans[0].bounds.low, spans[0].bounds.high)
        return 0
    pending = local(_Pending).spans
    waiting = 1
    copy(spans[0], pending[0])
    while waiting:
        waiting -= 1
        span = pending[waiting]
        if not _is_leaf(source, span):
            span.slot[0] = free
            waiting += _fill_node(source, view(Node, free), pending + waiting)
            free += NODE_BYTES
        elif span.end > span.begin and _number(source.items[span.begin]) >= source.triangle_count:
            span.slot[0] = address(source.instances[source.owners[_number(source.items[span.begin])]]) | INSTANCE
        else:
            span.slot[0] = free | TRIANGLES
            _fill_leaf(source, span, view(Triangle4, free))
            free += PACK_BYTES
        if task == GROW_ONE_NODE:
            break
    for i in range(waiting):
        copy(pending[i], spans[i])
    return waiting
