"""Rays against the tree, many at a time: the closest hit, or any hit. Both are watertight.

The tree is walked once for a whole list of rays, which each node deals out to its children (Barringer and
Akenine-Möller 2014). One ray's walk waits on every load and mispredicts most branches; a list's has neither trouble.
"""

from typing import Annotated

from brdf.jit.language import (
    Int32,
    Pointer,
    Struct,
    Vec,
    address,
    bits,
    copysign,
    either,
    inline,
    local,
    lowest_bit,
    maximum,
    minimum,
    outline,
    select,
    splat,
    unfused_determinant,
    view,
    words,
)
from brdf.jit.vectors import dots_with, lane_max, lane_min, lanes_in, to_world, vec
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
    vectors_at,
)

WIDENED = 1 + 1e-6  # covers the rounding of a box test (Ize 2013)
MOST_RAYS = 512
BLOCKED = -1.0  # the distance of a shadow ray that has met something


class _Visit(Struct):
    child: int
    rays: Pointer[Int32]
    free: Pointer[Int32]  # where lists may go once this is the top of the stack
    count: Int32
    inside: Int32  # the instance whose own tree this is


class Tracer(Struct):
    """Room for one search at a time."""

    moved: Annotated[Pointer[Ray], MOST_RAYS]  # into the coordinates of the instance at hand
    few: Annotated[Pointer[Ray], 64]  # for callers with no rays of their own
    visits: Annotated[Pointer[_Visit], STACK_DEPTH]
    lists: Annotated[Pointer[Int32], 4 * MOST_RAYS * (STACK_DEPTH // 3)]


@inline
def set_ray(ray: Ray, origin: Vec, direction: Vec, limit: float, ignored: int) -> None:
    ray.origin, ray.direction, ray.distance = origin, direction, limit
    ray.instance, ray.ignored, ray.work = NOTHING, ignored, 0


@inline
def reciprocal(direction: Vec) -> Vec:
    """Finite even along an axis, so that no box test is ever NaN."""
    return 1.0 / copysign(maximum(abs(direction), 1e-25), direction)


@inline
def _set_up(ray: Ray, origin: Vec, direction: Vec) -> None:
    size, inverse = abs(direction), reciprocal(direction)
    z = lowest_bit(bits(size >= max(max(size.x, size.y), size.z)) | 4)
    x, y = 0b001001 >> 2 * z & 3, 0b010010 >> 2 * z & 3
    ray.inverse, ray.x, ray.y, ray.z = inverse, x, y, z
    ray.start, ray.shear = vec(origin[x], origin[y], origin[z]), vec(direction[x], direction[y], 0.0) * inverse[z]


@inline
def box_distances(planes: Pointer[Vec], origin: Vec, inverse: Vec, limit: float) -> tuple[Vec, Vec]:
    """Where a ray enters and leaves four boxes. It meets the unused ones too."""
    x0, x1 = (planes[0] - origin.x) * inverse.x, (planes[1] - origin.x) * inverse.x
    y0, y1 = (planes[2] - origin.y) * inverse.y, (planes[3] - origin.y) * inverse.y
    z0, z1 = (planes[4] - origin.z) * inverse.z, (planes[5] - origin.z) * inverse.z
    near = maximum(maximum(minimum(x0, x1), minimum(y0, y1)), maximum(minimum(z0, z1), 0.0))
    far = minimum(minimum(maximum(x0, x1), maximum(y0, y1)), minimum(maximum(z0, z1), limit))
    return near, far * WIDENED


@inline
def _sheared(corner: Pointer[Vec], ray: Ray) -> tuple[Vec, Vec]:
    start, shear = ray.start, ray.shear
    depth = corner[ray.z] - start.z
    return (corner[ray.x] - start.x) - depth * shear.x, (corner[ray.y] - start.y) - depth * shear.y


@inline
def _triangle_distances(pack: Pack, ray: Ray) -> Vec:
    """Where the ray meets four triangles, or FAR (edges by Woop, Benthin and Wald 2013)."""
    normal = vectors_at(pack.normal)
    distance = (pack.height - dots_with(normal, ray.origin)) / dots_with(normal, ray.direction)
    ax, ay = _sheared(pack.corners, ray)
    bx, by = _sheared(pack.corners + 3, ray)
    cx, cy = _sheared(pack.corners + 6, ray)
    u = unfused_determinant(cx, by, cy, bx)
    v = unfused_determinant(ax, cy, ay, cx)
    w = unfused_determinant(bx, ay, by, ax)
    least, most = minimum(minimum(u, v), w), maximum(maximum(u, v), w)
    return select(((least >= 0.0) | (most <= 0.0)) & (maximum(most, -least) > 0.0) & (distance > 0.0), distance, FAR)


@inline
def _meet_pack(pack: Pack, visit: _Visit, rays: Pointer[Ray], placed: Pointer[Ray], wants_closest: bool) -> None:
    listed, inside = visit.rays, visit.inside
    for k in range(visit.count):
        ray = rays[listed[k]]
        distances, limit = _triangle_distances(pack, placed[listed[k]]), ray.distance
        nearest = lane_min(distances)
        ray.work += 2
        if wants_closest:
            lane, is_nearer = lowest_bit(bits(distances <= nearest) | 8), nearest < limit
            instance, triangle, known = pack.instances[lane], ray.triangle, ray.instance
            ray.distance = min(nearest, limit)
            ray.triangle = either(is_nearer, address(pack) + lane, triangle)
            ray.instance = either(is_nearer, either(inside == NOTHING, instance, inside), known)
        else:
            ray.distance = select(splat(nearest) < limit, BLOCKED, limit).x


@outline
def _meet_quadric(shape: Instance, listed: Pointer[Int32], count: int, rays: Pointer[Ray], wants_closest: bool) -> None:
    for k in range(count):
        ray = rays[listed[k]]
        distance, face = quadrics.intersect(shape, ray.origin, ray.direction)
        ray.work += 3
        if distance < ray.distance and shape.index != ray.ignored:
            ray.distance, ray.instance, ray.triangle = distance if wants_closest else BLOCKED, shape.index, face


@inline
def _deal_out(node: Node, visits: Pointer[_Visit], rays: Pointer[Ray], placed: Pointer[Ray], in_order: bool) -> int:
    """Replace the first of `visits` by those to the node's children, the nearest last, and return how many."""
    listed, count, inside, lists = visits[0].rays, visits[0].count, visits[0].inside, visits[0].free
    planes = local(Node).planes
    for i in range(6):
        planes[i] = node.planes[i]  # a copy that no store can alias stays in registers
    a, b, c, d, entries = 0, count, 2 * count, 3 * count, splat(FAR)
    for k in range(count):
        index = listed[k]
        near, far = box_distances(planes, placed[index].origin, placed[index].inverse, rays[index].distance)
        rays[index].work += 1
        met = bits(near <= far)
        lists[a] = lists[b] = lists[c] = lists[d] = index
        a, b, c, d = a + (met & 1), b + (met >> 1 & 1), c + (met >> 2 & 1), d + (met >> 3)
        entries = minimum(entries, select(near <= far, near, FAR))
    counts, made = words(a, b - count, c - 2 * count, d - 3 * count), 0
    waiting = bits((entries < FAR) & (planes[0] <= planes[1]))
    while waiting:
        lane = lowest_bit(waiting)
        if in_order:
            lane = lowest_bit(bits(entries >= lane_max(select(lanes_in(waiting), entries, -1.0))) & waiting)
        waiting ^= 1 << lane
        visit = visits[made]
        visit.child, visit.rays, visit.count = node.children[lane], lists + lane * count, counts[lane]
        visit.free, visit.inside = lists + 4 * count, inside
        made += 1
    return made


@inline
def _search(group: Group, rays: Pointer[Ray], count: int, tracer: Tracer, wants_closest: bool) -> None:
    everyone = tracer.lists
    for index in range(count):
        everyone[index] = index
        _set_up(rays[index], rays[index].origin, rays[index].direction)
    for i in range(group.plane_count):
        _meet_quadric(group.instances[group.planes[i]], everyone, count, rays, wants_closest)
    visit, top = tracer.visits[0], 1
    visit.child, visit.rays, visit.count, visit.free, visit.inside = group.root, everyone, count, everyone + count, NOTHING
    while top:
        top -= 1
        visit = tracer.visits[top]
        child, placed = visit.child, rays if visit.inside == NOTHING else tracer.moved
        if child & TAG == NODE:
            top += _deal_out(view(Node, child), tracer.visits + top, rays, placed, wants_closest)
        elif child & TAG == PACK:
            _meet_pack(view(Pack, child - PACK), visit, rays, placed, wants_closest)
        elif view(Instance, child - INSTANCE).kind != MESH:
            _meet_quadric(view(Instance, child - INSTANCE), visit.rays, visit.count, rays, wants_closest)
        else:
            mesh = view(Instance, child - INSTANCE)
            to_local = columns(mesh.to_local)
            for k in range(visit.count):
                ray, moved = rays[visit.rays[k]], tracer.moved[visit.rays[k]]
                origin, direction = to_world(to_local, ray.origin - mesh.centre), to_world(to_local, ray.direction)
                moved.origin, moved.direction = origin, direction
                _set_up(moved, origin, direction)
                ray.work += 2
            visit.child, visit.inside = mesh.root, mesh.index
            top += 1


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
