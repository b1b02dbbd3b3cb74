"""Rays against the BVH, many at a time: the closest hit, or any hit. Both are watertight.

The BVH is walked once for a whole list of rays, which each node divides among its children (Barringer and
Akenine-Möller 2014). One ray's walk waits on every load and mispredicts most branches; a list's has neither trouble.
Where a long list stays together, as one pixel's rays do, a test of the frustum around it stands for all of theirs.
"""

from typing import Annotated

from rayjit.language import (
    Int32,
    Pointer,
    Struct,
    Vec,
    address,
    as_float,
    as_int,
    as_words,
    bits,
    either,
    inline,
    least_word,
    local,
    lowest_bit,
    maximum,
    minimum,
    noinline,
    prefetch,
    select,
    splat,
    store_mask,
    view,
    words,
)
from rayjit.vectors import Vecs, lane_max, lanes_in, to_world
from raytracer.geometry import exact
from raytracer.geometry.backs import has_setbacks, nearest_facing
from raytracer.geometry.boxes import (
    Bounds,
    Frustum,
    Slopes,
    enter_boxes,
    facing_planes,
    frustum_enters,
    octant_of,
    set_frustum,
    set_slopes,
)
from raytracer.geometry.cutouts import meet_cutouts
from raytracer.geometry.records import (
    BLOCKED,
    FAR,
    INSTANCE,
    NODE,
    NOTHING,
    STACK_DEPTH,
    TAG,
    TRIANGLES,
    WIDTH,
    Aggregate,
    Geometry,
    Instance,
    Node,
    Ray,
    Triangle4,
    columns,
)
from raytracer.geometry.triangles import DOUBTFUL, nearest_exactly, nearest_triangle

MOST_RAYS = 512
MANY_RAYS = 32  # a list this long is worth testing as a frustum first


class _Visit(Struct):
    child: int
    rays: Pointer[Int32]  # all of one octant; siblings may share the list
    free: Pointer[Int32]  # where lists may go once this is the top of the stack
    count: Int32
    octant: Int32
    entry: Int32  # the bits of the least distance at which a ray enters it
    hits: Int32  # the search's, when the list was made
    inside: Int32  # the instance whose own BVH this is


class _Counts(Struct):
    of: Annotated[Pointer[Int32], 8]


class _Frame(Struct):
    """The rays in the world's coordinates, or in those of the instance at hand."""

    slopes: Annotated[Pointer[Slopes], MOST_RAYS]
    frustums: Annotated[Pointer[Frustum], 8]  # by octant
    doubt: float  # scales the triangles' own


class Tracer(Struct):
    """Room for one search at a time."""

    world: _Frame
    instance: _Frame
    moved: Annotated[Pointer[Ray], MOST_RAYS]  # into the instance
    few: Annotated[Pointer[Ray], WIDTH]  # for callers with no rays of their own
    limits: Annotated[Pointer[float], MOST_RAYS]  # the rays' distances, side by side
    notes: Annotated[Pointer[Int32], 4 * MOST_RAYS]  # tests leave their answers here, so that none waits on its use
    hits: Int32  # counts the leaves that have shortened a ray
    counts_work: bool
    visits: Annotated[Pointer[_Visit], STACK_DEPTH + 16]
    lists: Annotated[Pointer[Int32], 5 * MOST_RAYS * (STACK_DEPTH // 3 + 5)]


@inline
def set_ray(ray: Ray, origin: Vec, direction: Vec, limit: float, ignored: int) -> None:
    ray.origin = origin
    ray.direction = direction
    ray.distance = limit
    ray.instance = NOTHING
    ray.ignored = ignored
    ray.work = 0


@inline
def _intersect_triangles(
    triangles: Triangle4, visit: _Visit, rays: Pointer[Ray], tracer: Tracer, wants_closest: bool, sets_back: bool
) -> None:
    listed = visit.rays
    inside = visit.inside
    notes = tracer.notes
    limits = tracer.limits
    hits = 0
    placed, doubt = (rays, tracer.world.doubt) if inside == NOTHING else (tracer.moved, tracer.instance.doubt)
    last = visit.count - 1
    if sets_back:
        for k in range(visit.count):
            notes[k] = nearest_facing(triangles, placed[listed[k]].origin, placed[listed[k]].direction, doubt)
    else:
        for pair in range((last + 2) >> 1):
            one, other = placed[listed[2 * pair]], placed[listed[min(2 * pair + 1, last)]]
            notes[2 * pair] = nearest_triangle(triangles, one.origin, one.direction, doubt)
            notes[2 * pair + 1] = nearest_triangle(triangles, other.origin, other.direction, doubt)
    for k in range(visit.count):
        index = listed[k]
        found = notes[k] & 0xFFFFFFFF
        limit = as_int(limits[index])
        if found <= DOUBTFUL:
            found = nearest_exactly(triangles, placed[index].origin, placed[index].direction)
        is_nearer = found < limit
        limits[index] = as_float(either(is_nearer, found if wants_closest else as_int(BLOCKED), limit))
        hits = either(is_nearer, 1, hits)
        if wants_closest:
            ray = rays[index]
            instance = triangles.instances[found & 3]
            triangle = ray.triangle
            known = ray.instance
            ray.triangle = either(is_nearer, address(triangles) + (found & 3), triangle)
            ray.instance = either(is_nearer, either(inside == NOTHING, instance, inside), known)
    tracer.hits += hits


@noinline
def _intersect_cutouts(
    aggregate: Aggregate, visit: _Visit, rays: Pointer[Ray], tracer: Tracer, wants_closest: bool
) -> None:
    triangles = view(Triangle4, visit.child - TRIANGLES)
    inside = visit.inside
    placed, doubt = (rays, tracer.world.doubt) if inside == NOTHING else (tracer.moved, tracer.instance.doubt)
    sets_back = wants_closest and has_setbacks(aggregate, triangles)
    hits = 0
    candidates = 0
    prefetch(address(triangles.second_weight))
    prefetch(address(triangles.primitives))
    # Most rays miss the leaf altogether, and are sifted out without a branch.
    for k in range(visit.count):
        index = tracer.notes[candidates] = visit.rays[k]
        found = nearest_triangle(triangles, placed[index].origin, placed[index].direction, doubt) & 0xFFFFFFFF
        candidates = either(found < as_int(tracer.limits[index]), candidates + 1, candidates)
    for k in range(candidates):
        index = tracer.notes[k]
        limit = tracer.limits[index]
        tracer.limits[index] = meet_cutouts(
            triangles, aggregate.instances, inside, rays[index], placed[index], limit, doubt, wants_closest, sets_back
        )
        hits = either(tracer.limits[index] < limit, 1, hits)
    tracer.hits += hits


@noinline
def _intersect_shape(
    shape: Instance, visit: _Visit, rays: Pointer[Ray], tracer: Tracer, shortens: bool, blocks: bool
) -> None:
    for k in range(visit.count):
        index = visit.rays[k]
        ray = rays[index]
        if shape.index == ray.ignored:
            continue
        distance, face = exact.first_hit(shape, ray.origin, ray.direction)
        if distance < tracer.limits[index]:
            tracer.limits[index] = distance if shortens else BLOCKED if blocks else tracer.limits[index]
            ray.instance = shape.index
            ray.triangle = face
    tracer.hits += 1


@inline
def _farthest(entries: Vec, waiting: int) -> int:
    """Complemented, the bits of the largest distance are the least."""
    keys = as_words(select(lanes_in(waiting), abs(entries) + 1e-30, 0.0)) & ~3
    return least_word(keys ^ words(-4, -3, -2, -1)) & 3


@inline
def _goes_whole(front: Vecs, back: Vecs, visit: _Visit, frame: _Frame, limits: Pointer[float]) -> tuple[bool, int, Vec]:
    """Whether the list may go whole to each box that its frustum meets; which those are; and how far off.

    That is never wrong, and wastes little if its first and last rays meet them all.
    """
    may_meet, entries = frustum_enters(front, back, frame.frustums[visit.octant])
    first, last = visit.rays[0], visit.rays[visit.count - 1]
    first_meets = enter_boxes(front, back, frame.slopes[first], limits[first])[0]
    last_meets = enter_boxes(front, back, frame.slopes[last], limits[last])[0]
    return bits(may_meet & ~(first_meets & last_meets)) == 0, bits(may_meet), entries


@inline
def _test_each(front: Vecs, back: Vecs, visit: _Visit, frame: _Frame, tracer: Tracer, in_order: bool) -> Vec:
    """Note which boxes each ray meets. If `in_order`, return the least distance to each box."""
    listed = visit.rays
    last = visit.count - 1
    slopes = frame.slopes
    limits = tracer.limits
    entries = splat(FAR)
    for pair in range((last + 2) >> 1):
        one, other = listed[2 * pair], listed[min(2 * pair + 1, last)]
        meets, near = enter_boxes(front, back, slopes[one], limits[one])
        other_meets, other_near = enter_boxes(front, back, slopes[other], limits[other])
        store_mask(tracer.notes + 8 * pair, meets)
        store_mask(tracer.notes + 8 * pair + 4, other_meets)
        if in_order:
            entries = minimum(minimum(select(meets, near, FAR), select(other_meets, other_near, FAR)), entries)
    return entries


@inline
def _part(visit: _Visit, notes: Pointer[Int32], counts: Pointer[Int32]) -> int:
    """List each box's rays in the free space, a whole list's length apart. Returns a bit for each box that has any."""
    listed = visit.rays
    count = visit.count
    lists = visit.free
    a, b, c, d = 0, count, 2 * count, 3 * count
    for k in range(count):
        index = listed[k]
        met = notes + 4 * k
        lists[a] = lists[b] = lists[c] = lists[d] = index
        a, b, c, d = a - met[0], b - met[1], c - met[2], d - met[3]
    counts[0] = a
    counts[1] = b - count
    counts[2] = c - 2 * count
    counts[3] = d - 3 * count
    return min(counts[0], 1) | min(counts[1], 1) << 1 | min(counts[2], 1) << 2 | min(counts[3], 1) << 3


@inline
def _count_work(visit: _Visit, rays: Pointer[Ray], tracer: Tracer, steps: int) -> None:
    for k in range(visit.count if tracer.counts_work else 0):
        rays[visit.rays[k]].work += steps


@inline
def _visit_children(node: Node, visits: Pointer[_Visit], rays: Pointer[Ray], tracer: Tracer, in_order: bool) -> int:
    """Replace the first of `visits` by those to the node's children, the nearest last, and return how many."""
    parent = visits[0]
    counts = local(_Counts).of
    listed = parent.rays
    count = parent.count
    inside = parent.inside
    free = parent.free
    octant = parent.octant
    frame = tracer.world if inside == NOTHING else tracer.instance
    front, back = facing_planes(node.planes, octant)
    is_whole = False
    waiting = 0
    entries = splat(0.0)
    stride = 0
    if count >= MANY_RAYS:
        is_whole, waiting, entries = _goes_whole(front, back, parent, frame, tracer.limits)
        counts[0] = counts[1] = counts[2] = counts[3] = count
    if not is_whole:
        _count_work(parent, rays, tracer, 1)
        entries = _test_each(front, back, parent, frame, tracer, in_order)
        waiting = _part(parent, tracer.notes, counts)
        listed = free
        stride = count
    waiting &= bits(node.planes[0] <= node.planes[1])  # a ray of NaN meets even the unused boxes
    made = 0
    while waiting:
        lane = lowest_bit(waiting)
        if in_order and waiting & waiting - 1:
            lane = _farthest(entries, waiting)
        waiting ^= 1 << lane
        visit = visits[made]
        visit.child = node.children[lane]
        visit.rays = listed + lane * stride
        visit.count = counts[lane]
        visit.free = free + 4 * stride
        visit.inside = inside
        visit.octant = octant
        visit.hits = tracer.hits
        visit.entry = as_int(entries[lane] * (1.0 - 4e-6) if in_order else 0.0) & 0x7FFFFFFF
        prefetch(visit.child)
        prefetch(visit.child + 64)
        prefetch(visit.child + 128 * (visit.child & TRIANGLES))
        prefetch(visit.child + 192 * (visit.child & TRIANGLES))
        made += 1
    return made


@noinline
def _start_at(root: int, inside: int, visits: Pointer[_Visit], rays: Pointer[Ray], tracer: Tracer) -> int:
    """Replace the first of `visits` by one to `root` for each octant of its rays, and return how many."""
    listed = visits[0].rays
    count = visits[0].count
    free = visits[0].free
    counts = local(_Counts).of
    frame = tracer.world if inside == NOTHING else tracer.instance
    limit = 0
    made = 0
    origins = directions = Bounds(splat(FAR), splat(-FAR))
    for k in range(count):
        index = listed[k]
        origin = rays[index].origin
        direction = rays[index].direction
        set_slopes(frame.slopes[index], origin, direction)
        origins = Bounds(minimum(origin, origins.low), maximum(origin, origins.high))
        directions = Bounds(minimum(direction, directions.low), maximum(direction, directions.high))
        limit = max(as_int(tracer.limits[index]), limit)
    frame.doubt = lane_max(maximum(directions.high, -directions.low)) * (
        2.0 + 2.0 * lane_max(maximum(origins.high, -origins.low))
    )
    for octant in range(8):
        counts[octant] = 0
    stride = 0
    if bits(directions.low * directions.high > 0.0) & 7 == 7:
        counts[bits(directions.high < 0.0) & 7] = count
    else:
        for k in range(count):
            octant = octant_of(frame.slopes[listed[k]])
            free[octant * count + counts[octant]] = listed[k]
            counts[octant] += 1
        listed = free
        stride = count
    for octant in range(8):
        if counts[octant]:
            visit = visits[made]
            visit.rays = listed + octant * stride
            visit.count = counts[octant]
            visit.free = free + 8 * stride
            visit.child = root
            visit.inside = inside
            visit.octant = octant
            visit.entry = 0
            visit.hits = tracer.hits
            set_frustum(frame.frustums[octant], origins, directions, octant, as_float(limit))
            made += 1
    return made


@noinline
def _enter_mesh(mesh: Instance, visits: Pointer[_Visit], rays: Pointer[Ray], tracer: Tracer) -> int:
    to_local = columns(mesh.to_local)
    centre = mesh.centre
    listed = visits[0].rays
    for k in range(visits[0].count):
        ray = rays[listed[k]]
        moved = tracer.moved[listed[k]]
        moved.origin = to_world(to_local, ray.origin - centre)
        moved.direction = to_world(to_local, ray.direction)
    return _start_at(mesh.root, mesh.index, visits, tracer.moved, tracer)


@inline
def _drop_ended(visit: _Visit, limits: Pointer[float]) -> int:
    """Keep only the rays that still reach a box that had to wait, and return how many."""
    listed = visit.rays
    left = visit.free
    kept = 0
    entry = visit.entry
    for k in range(visit.count):
        index = left[kept] = listed[k]
        kept = either(as_int(limits[index]) >= entry, kept + 1, kept)
    visit.rays = left
    visit.count = kept
    visit.free = left + kept
    return kept


@inline
def _search(aggregate: Aggregate, rays: Pointer[Ray], count: int, tracer: Tracer, wants_closest: bool) -> None:
    everyone = tracer.lists
    visits = tracer.visits
    limits = tracer.limits
    for index in range(count):
        everyone[index] = index
        limits[index] = rays[index].distance
    visits[0].rays = everyone
    visits[0].count = count
    visits[0].free = everyone + count
    tracer.hits = 0
    is_opaque = not aggregate.is_non_opaque
    for i in range(aggregate.plane_count):
        _intersect_shape(aggregate.instances[aggregate.planes[i]], visits[0], rays, tracer, wants_closest, is_opaque)
    top = _start_at(aggregate.root, NOTHING, visits, rays, tracer)
    while top:
        top -= 1
        visit = visits[top]
        if visit.hits != tracer.hits and not _drop_ended(visit, limits):
            continue
        child = visit.child
        if child & TAG == NODE:
            top += _visit_children(view(Node, child), visits + top, rays, tracer, wants_closest)
            continue
        _count_work(visit, rays, tracer, 1 + (child & TAG))  # a leaf costs about two nodes, and an instance three
        if child & TAG == TRIANGLES and is_opaque:
            triangles = view(Triangle4, child - TRIANGLES)
            sets_back = wants_closest and has_setbacks(aggregate, triangles)
            _intersect_triangles(triangles, visit, rays, tracer, wants_closest, sets_back)
        elif child & TAG == TRIANGLES:
            _intersect_cutouts(aggregate, visit, rays, tracer, wants_closest)
        elif view(Instance, child - INSTANCE).is_mesh:
            top += _enter_mesh(view(Instance, child - INSTANCE), visits + top, rays, tracer)
        else:
            _intersect_shape(view(Instance, child - INSTANCE), visit, rays, tracer, wants_closest, is_opaque)
    for index in range(count):
        rays[index].distance = limits[index]


@noinline
def closest_in(aggregate: Aggregate, rays: Pointer[Ray], count: int, tracer: Tracer) -> None:
    """Shorten each ray to the first thing that it meets."""
    _search(aggregate, rays, count, tracer, True)


@inline
def closest_hits(geometry: Geometry, rays: Pointer[Ray], count: int, tracer: Tracer) -> None:
    closest_in(geometry.solids, rays, count, tracer)
    if geometry.has_non_opaque:
        closest_in(geometry.non_opaque, rays, count, tracer)


@noinline
def any_hits(aggregate: Aggregate, rays: Pointer[Ray], count: int, tracer: Tracer) -> None:
    """Set the distance of each ray that meets something opaque to BLOCKED. One that is only dimmed gets an instance."""
    _search(aggregate, rays, count, tracer, False)
