"""One ray against the tree: the closest hit, or any hit. Both are watertight."""

from typing import Annotated, NamedTuple

from brdf.jit.language import (
    Pointer,
    Struct,
    Vec,
    bits,
    copysign,
    inline,
    local,
    lowest_bit,
    maximum,
    minimum,
    outline,
    select,
    unfused_determinant,
    vec4,
    view,
)
from brdf.jit.vectors import dots_with, lane_min, to_world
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
    Hit,
    Instance,
    Node,
    Pack,
    columns,
    vectors_at,
)

WIDENED = 1 + 1e-6  # covers the rounding of a box test (Ize 2013)


class Ray(NamedTuple):
    origin: Vec
    direction: Vec
    inverse: Vec
    near_x: int  # which of a node's planes the ray meets first
    near_y: int
    near_z: int


class Stack(Struct):
    children: Annotated[Pointer[int], STACK_DEPTH]
    distances: Annotated[Pointer[float], STACK_DEPTH]


@inline
def reciprocal(direction: Vec) -> Vec:
    """Finite even along an axis, so that no box test is ever NaN."""
    return 1.0 / copysign(maximum(abs(direction), 1e-25), direction)


@inline
def make_ray(origin: Vec, direction: Vec) -> Ray:
    inverse = reciprocal(direction)
    backwards = bits(inverse < 0.0)
    return Ray(origin, direction, inverse, backwards & 1, 2 | backwards >> 1 & 1, 4 | backwards >> 2 & 1)


@inline
def local_ray(instance: Instance, origin: Vec, direction: Vec) -> Ray:
    to_local = columns(instance.to_local)
    return make_ray(to_world(to_local, origin - instance.centre), to_world(to_local, direction))


@inline
def enter_boxes(planes: Pointer[Vec], ray: Ray, limit: float) -> tuple[int, Vec]:
    """Which of four boxes the ray meets, as bits, and where it enters them."""
    origin, inverse = ray.origin, ray.inverse
    near = maximum((planes[ray.near_x] - origin.x) * inverse.x, (planes[ray.near_y] - origin.y) * inverse.y)
    near = maximum(near, maximum((planes[ray.near_z] - origin.z) * inverse.z, 0.0))
    far = minimum((planes[ray.near_x ^ 1] - origin.x) * inverse.x, (planes[ray.near_y ^ 1] - origin.y) * inverse.y)
    far = minimum(far, minimum((planes[ray.near_z ^ 1] - origin.z) * inverse.z, limit))
    return bits(near <= far * WIDENED), near


@inline
def yzx(a: Vec) -> Vec:
    return vec4(a.y, a.z, a.x, a.w)


@inline
def _sheared(corner: Pointer[Vec], start: Vec, shear: Vec, x: int, y: int, z: int) -> tuple[Vec, Vec]:
    depth = corner[z] - start.z
    return (corner[x] - start.x) - depth * shear.x, (corner[y] - start.y) - depth * shear.y


@inline
def triangle_distances(pack: Pack, ray: Ray, limit: float) -> tuple[int, Vec]:
    """Which of four triangles the ray meets before `limit`, and where (edges by Woop, Benthin and Wald 2013)."""
    normal = vectors_at(pack.normal)
    distance = (pack.height - dots_with(normal, ray.origin)) / dots_with(normal, ray.direction)
    size = abs(ray.direction)
    if size.x > max(size.y, size.z):
        x, y, z = 1, 2, 0
        start, along = yzx(ray.origin), yzx(ray.direction) * ray.inverse.x
    elif size.y > size.z:
        x, y, z = 2, 0, 1
        start, along = yzx(yzx(ray.origin)), yzx(yzx(ray.direction)) * ray.inverse.y
    else:
        x, y, z = 0, 1, 2
        start, along = ray.origin, ray.direction * ray.inverse.z
    ax, ay = _sheared(pack.corners, start, along, x, y, z)
    bx, by = _sheared(pack.corners + 3, start, along, x, y, z)
    cx, cy = _sheared(pack.corners + 6, start, along, x, y, z)
    u = unfused_determinant(cx, by, cy, bx)
    v = unfused_determinant(ax, cy, ay, cx)
    w = unfused_determinant(bx, ay, by, ax)
    least, most = minimum(minimum(u, v), w), maximum(maximum(u, v), w)
    inside = ((least >= 0.0) & (most > 0.0)) | ((most <= 0.0) & (least < 0.0))
    met = inside & (distance > 0.0) & (distance < limit)
    return bits(met), select(met, distance, FAR)


@inline
def _meet_quadric(shape: Instance, origin: Vec, direction: Vec, hit: Hit) -> None:
    distance, face = quadrics.intersect(shape, origin, direction)
    if distance < hit.distance:
        hit.distance, hit.instance, hit.lane = distance, shape.index, face


@outline
def closest_in(group: Group, origin: Vec, direction: Vec, hit: Hit) -> None:
    """Update `hit` with anything nearer."""
    for i in range(group.plane_count):
        _meet_quadric(group.instances[group.planes[i]], origin, direction, hit)
    stack, top, child, work = local(Stack), 0, group.root, 0
    ray, limit = make_ray(origin, direction), hit.distance
    inside, entered_at = NOTHING, 0
    while True:
        work += 1
        if child & TAG == NODE:
            node = view(Node, child)
            met, near = enter_boxes(node.planes, ray, limit)
            if met:
                lane = lowest_bit(met)
                child, met = node.children[lane], met & met - 1
                if met:
                    # Keep the nearest, and stack the others in order behind it.
                    nearest, base = near[lane], top
                    while met:
                        lane = lowest_bit(met)
                        other, distance, met = node.children[lane], near[lane], met & met - 1
                        if distance < nearest:
                            other, distance, child, nearest = child, nearest, other, distance
                        slot = top
                        while slot > base and stack.distances[slot - 1] < distance:
                            stack.children[slot] = stack.children[slot - 1]
                            stack.distances[slot] = stack.distances[slot - 1]
                            slot -= 1
                        stack.children[slot], stack.distances[slot] = other, distance
                        top += 1
                continue
        elif child & TAG == PACK:
            pack = view(Pack, child - PACK)
            met, distances = triangle_distances(pack, ray, limit)
            if met:
                limit = lane_min(distances)
                lane = lowest_bit(bits(distances <= limit))
                hit.distance, hit.pack, hit.lane = limit, pack, lane
                hit.instance = pack.instances[lane] if inside == NOTHING else inside
        else:
            instance = view(Instance, child - INSTANCE)
            if instance.kind == MESH:
                ray, child, inside, entered_at = (
                    local_ray(instance, origin, direction),
                    instance.root,
                    instance.index,
                    top,
                )
                continue
            _meet_quadric(instance, origin, direction, hit)
            limit = hit.distance
        top -= 1
        while top >= 0 and stack.distances[top] > limit * WIDENED:
            top -= 1
        if top < 0:
            hit.work += work
            return
        child = stack.children[top]
        if inside != NOTHING and top < entered_at:
            ray, inside = make_ray(origin, direction), NOTHING


@inline
def closest_hit(geometry: Geometry, origin: Vec, direction: Vec, hit: Hit) -> bool:
    hit.distance, hit.instance = FAR, NOTHING
    closest_in(geometry.solids, origin, direction, hit)
    if geometry.has_panes:
        closest_in(geometry.panes, origin, direction, hit)
    return hit.instance != NOTHING


@outline
def any_hit(root: int, origin: Vec, direction: Vec, limit: float, ignored: int) -> int:
    """The steps taken, negated if something other than the quadric `ignored` lies before `limit`."""
    stack, top, child, work = local(Stack).children, 0, root, 0
    ray, entered_at = make_ray(origin, direction), NOTHING
    while True:
        work += 1
        if child & TAG == NODE:
            node = view(Node, child)
            met, _ = enter_boxes(node.planes, ray, limit)
            if met:
                child, met = node.children[lowest_bit(met)], met & met - 1
                while met:
                    stack[top], met = node.children[lowest_bit(met)], met & met - 1
                    top += 1
                continue
        elif child & TAG == PACK:
            if triangle_distances(view(Pack, child - PACK), ray, limit)[0]:
                return -work
        else:
            instance = view(Instance, child - INSTANCE)
            if instance.kind == MESH:
                ray, child, entered_at = local_ray(instance, origin, direction), instance.root, top
                continue
            if instance.index != ignored and quadrics.intersect(instance, origin, direction)[0] < limit:
                return -work
        top -= 1
        if top < 0:
            return work
        child = stack[top]
        if top < entered_at:
            ray, entered_at = make_ray(origin, direction), NOTHING
