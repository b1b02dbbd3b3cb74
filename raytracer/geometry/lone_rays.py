"""One ray against the BVH, for callers whose next ray depends on this one. Lists of rays are `traversal`'s."""

from typing import Annotated

from rayjit.language import (
    Pointer,
    Struct,
    Vec,
    address,
    as_float,
    as_int,
    bits,
    inline,
    local,
    lowest_bit,
    noinline,
    view,
)
from rayjit.vectors import lane_max, to_world
from raytracer.geometry import exact
from raytracer.geometry.boxes import Slopes, enter_boxes, facing_planes, octant_of, set_slopes
from raytracer.geometry.records import (
    INSTANCE,
    NODE,
    NOTHING,
    STACK_DEPTH,
    TAG,
    TRIANGLES,
    Aggregate,
    Instance,
    Node,
    Ray,
    Triangle4,
    columns,
)
from raytracer.geometry.traversal import Tracer, set_ray
from raytracer.geometry.triangles import DOUBTFUL, nearest_exactly, nearest_triangle


class _Walk(Struct):
    """The ray in the coordinates of the BVH at hand, and the boxes that wait, the nearest last."""

    origin: Vec
    direction: Vec
    slopes: Slopes
    doubt: float
    octant: int
    children: Annotated[Pointer[int], STACK_DEPTH]
    entries: Annotated[Pointer[float], STACK_DEPTH]


@inline
def _set_walk(walk: _Walk, origin: Vec, direction: Vec) -> None:
    walk.origin = origin
    walk.direction = direction
    set_slopes(walk.slopes, origin, direction)
    walk.octant = octant_of(walk.slopes)
    walk.doubt = lane_max(abs(direction)) * (2.0 + 2.0 * lane_max(abs(origin)))


@inline
def _meet_shape(shape: Instance, ray: Ray) -> None:
    distance, face = exact.first_hit(shape, ray.origin, ray.direction)
    if distance < ray.distance and shape.index != ray.ignored:
        ray.distance = distance
        ray.instance = shape.index
        ray.triangle = face


@inline
def _meet_triangles(triangles: Triangle4, walk: _Walk, ray: Ray, inside: int) -> None:
    found = nearest_triangle(triangles, walk.origin, walk.direction, walk.doubt) & 0xFFFFFFFF
    if found <= DOUBTFUL:
        found = nearest_exactly(triangles, walk.origin, walk.direction)
    if found < as_int(ray.distance):
        ray.distance = as_float(found)
        ray.triangle = address(triangles) + (found & 3)
        ray.instance = triangles.instances[found & 3] if inside == NOTHING else inside


@inline
def _push_children(node: Node, walk: _Walk, bottom: int, limit: float) -> int:
    """Returns the new top."""
    front, back = facing_planes(node.planes, walk.octant)
    meets, entries = enter_boxes(front, back, walk.slopes, limit)
    waiting = bits(meets & (node.planes[0] <= node.planes[1]))
    top = bottom
    while waiting:
        lane = lowest_bit(waiting)
        waiting &= waiting - 1
        entry = entries[lane] * (1.0 - 4e-6)
        place = top
        while place > bottom and walk.entries[place - 1] < entry:
            walk.entries[place] = walk.entries[place - 1]
            walk.children[place] = walk.children[place - 1]
            place -= 1
        walk.entries[place] = entry
        walk.children[place] = node.children[lane]
        top += 1
    return top


@noinline
def shorten(aggregate: Aggregate, ray: Ray) -> None:
    """To the first thing that it meets."""
    for i in range(aggregate.plane_count):
        _meet_shape(aggregate.instances[aggregate.planes[i]], ray)
    walk = local(_Walk)
    _set_walk(walk, ray.origin, ray.direction)
    walk.children[0] = aggregate.root
    walk.entries[0] = 0.0
    top = 1
    inside = NOTHING  # the instance whose own BVH holds the boxes from `floor` up
    floor = 0
    while top:
        if top == floor:
            _set_walk(walk, ray.origin, ray.direction)
            inside = NOTHING
            floor = 0
        top -= 1
        child = walk.children[top]
        if walk.entries[top] > ray.distance:
            continue
        if child & TAG == NODE:
            top = _push_children(view(Node, child), walk, top, ray.distance)
        elif child & TAG == TRIANGLES:
            _meet_triangles(view(Triangle4, child - TRIANGLES), walk, ray, inside)
        elif view(Instance, child - INSTANCE).is_mesh:
            mesh = view(Instance, child - INSTANCE)
            to_local = columns(mesh.to_local)
            _set_walk(walk, to_world(to_local, ray.origin - mesh.centre), to_world(to_local, ray.direction))
            inside = mesh.index
            floor = top
            walk.children[top] = mesh.root
            top += 1
        else:
            _meet_shape(view(Instance, child - INSTANCE), ray)


@inline
def closest_hit(aggregate: Aggregate, origin: Vec, direction: Vec, limit: float, tracer: Tracer) -> Ray:
    """The ray that comes back lasts until the next use of `tracer.few`."""
    set_ray(tracer.few[0], origin, direction, limit, NOTHING)
    shorten(aggregate, tracer.few[0])
    return tracer.few[0]
