"""Rays against the tree, many at a time: the closest hit, or any hit. Both are watertight.

The tree is walked once for a whole list of rays, which each node deals out to its children (Barringer and
Akenine-Möller 2014). One ray's walk waits on every load and mispredicts most branches; a list's has neither trouble.
"""

from typing import Annotated

from brdf.jit.language import (
    Int32,
    Mask,
    Pointer,
    Struct,
    Vec,
    address,
    as_float,
    as_int,
    as_words,
    bits,
    copysign,
    either,
    inline,
    least_word,
    local,
    lowest_bit,
    maximum,
    minimum,
    outline,
    prefetch,
    select,
    splat,
    store_mask,
    view,
    with_lane,
    words,
)
from brdf.jit.vectors import Vecs, lane_max, lanes_in, to_world
from raytracer.geometry import quadrics
from raytracer.geometry.records import (
    FAR,
    INSTANCE,
    MESH,
    NODE,
    NOTHING,
    PACK,
    STACK_DEPTH,
    TAG,
    Geometry,
    Group,
    Instance,
    Node,
    Pack,
    Ray,
    columns,
)
from raytracer.geometry.triangles import nearest_triangle

WIDENED = 1 + 1e-6  # covers the rounding of a box test (Ize 2013)
MOST_RAYS, FEW_RAYS = 512, 64
BLOCKED = -1.0  # the distance of a shadow ray that has met something


class _Visit(Struct):
    child: int
    rays: Pointer[Int32]
    free: Pointer[Int32]  # where lists may go once this is the top of the stack
    count: Int32
    is_mixed: bool  # its rays point into different octants, and so enter boxes by different sides
    entry: Int32  # the bits of the least distance at which a ray enters it; negative if none can have ended since
    inside: Int32  # the instance whose own tree this is


class _Counts(Struct):
    of: Annotated[Pointer[Int32], 4]


class Tracer(Struct):
    """Room for one search at a time."""

    moved: Annotated[Pointer[Ray], MOST_RAYS]  # into the coordinates of the instance at hand
    few: Annotated[Pointer[Ray], FEW_RAYS]  # for callers with no rays of their own
    notes: Annotated[Pointer[Int32], 4 * MOST_RAYS]  # tests leave their answers here, so that none waits on its use
    counts_work: bool
    visits: Annotated[Pointer[_Visit], STACK_DEPTH + 16]
    lists: Annotated[Pointer[Int32], 4 * MOST_RAYS * (STACK_DEPTH // 3 + 2)]


@inline
def set_ray(ray: Ray, origin: Vec, direction: Vec, limit: float, ignored: int) -> None:
    ray.origin, ray.direction, ray.distance = origin, direction, limit
    ray.instance, ray.ignored, ray.work = NOTHING, ignored, 0


@inline
def reciprocal(direction: Vec) -> Vec:
    """Finite even along an axis, so that no box test is ever NaN."""
    return 1.0 / copysign(maximum(abs(direction), 1e-20), direction)


@inline
def set_up(ray: Ray, origin: Vec, direction: Vec) -> None:
    """Work out what the tests of boxes and triangles need."""
    inverse, size, place = reciprocal(direction), abs(direction), abs(origin)
    offsets = -origin * inverse
    ray.offsets[0], ray.offsets[1], ray.offsets[2] = splat(offsets.x), splat(offsets.y), splat(offsets.z)
    ray.inverse = with_lane(inverse, 3, lane_max(size) * (2.0 + 2.0 * lane_max(place)))
    ray.octant = bits(inverse < 0.0) & 7


@inline
def facing_planes(planes: Pointer[Vec], octant: int) -> tuple[Vecs, Vecs]:
    """Of four boxes: the sides by which rays of this octant enter, and those by which they leave."""
    x, y, z = octant & 1, 2 | octant >> 1 & 1, 4 | octant >> 2 & 1
    return Vecs(planes[x], planes[y], planes[z]), Vecs(planes[x ^ 1], planes[y ^ 1], planes[z ^ 1])


@inline
def enter_boxes(front: Vecs, back: Vecs, ray: Ray, limit: float) -> tuple[Mask, Vec]:
    """Which of four boxes the ray meets before `limit`, and where."""
    offsets, inverse = ray.offsets, ray.inverse
    near = maximum(offsets[0] + front.x * inverse.x, offsets[1] + front.y * inverse.y)
    near = maximum(near, maximum(offsets[2] + front.z * inverse.z, 0.0))
    far = minimum(offsets[0] + back.x * inverse.x, offsets[1] + back.y * inverse.y)
    far = minimum(far, minimum(offsets[2] + back.z * inverse.z, limit))
    return near <= far * WIDENED, near


@inline
def _meet_pack(
    pack: Pack, visit: _Visit, rays: Pointer[Ray], placed: Pointer[Ray], notes: Pointer[Int32], wants_closest: bool
) -> None:
    listed, inside = visit.rays, visit.inside
    for k in range(visit.count):
        notes[k] = nearest_triangle(pack, placed[listed[k]])
    for k in range(visit.count):
        ray = rays[listed[k]]
        found, limit = notes[k] & 0xFFFFFFFF, as_int(ray.distance)
        is_nearer = found < limit
        ray.distance = as_float(either(is_nearer, found if wants_closest else as_int(BLOCKED), limit))
        if wants_closest:
            instance, triangle, known = pack.instances[found & 3], ray.triangle, ray.instance
            ray.triangle = either(is_nearer, address(pack) + (found & 3), triangle)
            ray.instance = either(is_nearer, either(inside == NOTHING, instance, inside), known)


@outline
def _meet_quadric(shape: Instance, listed: Pointer[Int32], count: int, rays: Pointer[Ray], wants_closest: bool) -> None:
    for k in range(count):
        ray = rays[listed[k]]
        distance, face = quadrics.intersect(shape, ray.origin, ray.direction)
        if distance < ray.distance and shape.index != ray.ignored:
            ray.distance, ray.instance, ray.triangle = distance if wants_closest else BLOCKED, shape.index, face


@inline
def _farthest(entries: Vec, waiting: int) -> int:
    """Complemented, the bits of the largest distance are the least."""
    keys = as_words(select(lanes_in(waiting), abs(entries) + 1e-30, 0.0)) & ~3
    return least_word(keys ^ words(-4, -3, -2, -1)) & 3


@inline
def _deal_out(
    node: Node, visits: Pointer[_Visit], rays: Pointer[Ray], placed: Pointer[Ray], notes: Pointer[Int32], in_order: bool
) -> int:
    """Replace the first of `visits` by those to the node's children, the nearest last, and return how many."""
    listed, count, inside, lists = visits[0].rays, visits[0].count, visits[0].inside, visits[0].free
    front, back = facing_planes(node.planes, placed[listed[0]].octant)
    entries, is_mixed = splat(FAR), visits[0].is_mixed
    for k in range(count):
        if is_mixed:
            front, back = facing_planes(node.planes, placed[listed[k]].octant)
        meets, near = enter_boxes(front, back, placed[listed[k]], rays[listed[k]].distance)
        store_mask(notes + 4 * k, meets)
        if in_order:
            entries = minimum(select(meets, near, FAR), entries)
    a, b, c, d = 0, count, 2 * count, 3 * count
    for k in range(count):
        index, met = listed[k], notes + 4 * k
        lists[a] = lists[b] = lists[c] = lists[d] = index
        a, b, c, d = a - met[0], b - met[1], c - met[2], d - met[3]
    counts, made = local(_Counts).of, 0
    counts[0], counts[1], counts[2], counts[3] = a, b - count, c - 2 * count, d - 3 * count
    waiting = min(counts[0], 1) | min(counts[1], 1) << 1 | min(counts[2], 1) << 2 | min(counts[3], 1) << 3
    waiting &= bits(node.planes[0] <= node.planes[1])  # a ray of NaN meets even the unused boxes
    while waiting:
        lane = lowest_bit(waiting)
        if in_order and waiting & waiting - 1:
            lane = _farthest(entries, waiting)
        waiting ^= 1 << lane
        visit = visits[made]
        visit.child, visit.rays, visit.count = node.children[lane], lists + lane * count, counts[lane]
        visit.free, visit.inside, visit.is_mixed = lists + 4 * count, inside, is_mixed
        visit.entry = as_int(entries[lane] * (1.0 - 4e-6) if in_order else 0.0) & 0x7FFFFFFF if waiting else -1
        prefetch(visit.child)
        prefetch(visit.child + 64)
        prefetch(visit.child + 128 * (visit.child & PACK))
        made += 1
    return made


@inline
def _start_at(root: int, inside: int, visit: _Visit, octants: int) -> int:
    """`octants` has a bit for each one that the visit's rays point into."""
    visit.child, visit.inside, visit.entry, visit.is_mixed = root, inside, -1, octants & octants - 1 != 0
    return 1


@outline
def _enter_mesh(mesh: Instance, visits: Pointer[_Visit], rays: Pointer[Ray], moved: Pointer[Ray]) -> int:
    to_local, listed, octants = columns(mesh.to_local), visits[0].rays, 0
    for k in range(visits[0].count):
        ray, local_ray = rays[listed[k]], moved[listed[k]]
        origin, direction = to_world(to_local, ray.origin - mesh.centre), to_world(to_local, ray.direction)
        local_ray.origin, local_ray.direction = origin, direction
        set_up(local_ray, origin, direction)
        octants |= 1 << local_ray.octant
    return _start_at(mesh.root, mesh.index, visits[0], octants)


@inline
def _drop_ended(visit: _Visit, rays: Pointer[Ray]) -> int:
    """Keep only the rays that still reach a box that had to wait, and return how many."""
    listed, kept, entry = visit.rays, 0, visit.entry
    for k in range(visit.count):
        index = listed[kept] = listed[k]
        kept = either(as_int(rays[index].distance) >= entry, kept + 1, kept)
    visit.count = kept
    return kept


@inline
def _search(group: Group, rays: Pointer[Ray], count: int, tracer: Tracer, wants_closest: bool) -> None:
    everyone, visits, octants = tracer.lists, tracer.visits, 0
    for index in range(count):
        everyone[index] = index
        set_up(rays[index], rays[index].origin, rays[index].direction)
        octants |= 1 << rays[index].octant
    for i in range(group.plane_count):
        _meet_quadric(group.instances[group.planes[i]], everyone, count, rays, wants_closest)
    visits[0].rays, visits[0].count, visits[0].free = everyone, count, everyone + count
    top = _start_at(group.root, NOTHING, visits[0], octants)
    while top:
        top -= 1
        visit = visits[top]
        if visit.entry >= 0 and not _drop_ended(visit, rays):
            continue
        child, placed = visit.child, rays if visit.inside == NOTHING else tracer.moved
        for k in range(visit.count if tracer.counts_work else 0):
            rays[visit.rays[k]].work += 1 + (child & TAG)  # a pack costs about two nodes, and an instance three
        if child & TAG == NODE:
            top += _deal_out(view(Node, child), visits + top, rays, placed, tracer.notes, wants_closest)
        elif child & TAG == PACK:
            _meet_pack(view(Pack, child - PACK), visit, rays, placed, tracer.notes, wants_closest)
        elif view(Instance, child - INSTANCE).kind == MESH:
            top += _enter_mesh(view(Instance, child - INSTANCE), visits + top, rays, tracer.moved)
        else:
            _meet_quadric(view(Instance, child - INSTANCE), visit.rays, visit.count, rays, wants_closest)


@outline
def closest_in(group: Group, rays: Pointer[Ray], count: int, tracer: Tracer) -> None:
    """Shorten each ray to the first thing that it meets."""
    _search(group, rays, count, tracer, True)


@inline
def closest_hits(geometry: Geometry, rays: Pointer[Ray], count: int, tracer: Tracer) -> None:
    closest_in(geometry.solids, rays, count, tracer)
    if geometry.has_panes:
        closest_in(geometry.panes, rays, count, tracer)


@inline
def closest_hit(group: Group, origin: Vec, direction: Vec, limit: float, tracer: Tracer) -> Ray:
    """For rare needs. The ray that comes back lasts until the next use of `tracer.few`."""
    set_ray(tracer.few[0], origin, direction, limit, NOTHING)
    closest_in(group, tracer.few, 1, tracer)
    return tracer.few[0]


@outline
def any_hits(group: Group, rays: Pointer[Ray], count: int, tracer: Tracer) -> None:
    """Set the distance of each ray that meets something to BLOCKED."""
    _search(group, rays, count, tracer, False)
