"""Rays against the world."""

from rayjit.language import (
    Double,
    Doubles,
    Struct,
    bits,
    copysign,
    inline,
    local,
    maximum,
    noinline,
    precise,
)
from rayjit.wide_vectors import (
    cross,
    dot,
    vec,
)
from raytracer.analysis.exact.visibility.records import NOTHING, Node, Primitive, Stack, World, start_at_roots
from raytracer.analysis.exact.visibility.shape import Chart, Placed, local_chart, local_point, span_of, world_normal

NEAREST, ANY, FROM_CAMERA = range(3)  # what a ray looks for; the last is the nearest that the camera can see
LEAVING = 4  # added to a shape's face, where the ray meets it from inside
_TIE = 2e-7  # surfaces whose distances differ by less than this share lie in one another
_OVERLAP = 1e-9  # of a triangle over its edges, so that no ray slips between two


class Ray(Struct):
    origin: Doubles
    direction: Doubles
    start: Double
    distance: Double  # its end, and then its hit; both in lengths of `direction`
    primitive: int
    face: int
    only_body: int  # or NOTHING
    is_tied: bool  # a surface of another material lies there too


@inline
@precise
def set_ray(ray: Ray, origin: Doubles, direction: Doubles, start: Double, end: Double) -> None:
    ray.origin = origin
    ray.direction = direction
    ray.start = start
    ray.distance = end
    ray.only_body = NOTHING


@inline
@precise
def plane_distance(triangle: Primitive, origin: Doubles, direction: Doubles) -> Double:
    return dot(triangle.corners[0] - origin, triangle.normal) / dot(direction, triangle.normal)


@inline
@precise
def corner_weights(triangle: Primitive, point: Doubles) -> Doubles:
    """Barycentric."""
    a = triangle.corners[0]
    first = cross(triangle.normal, triangle.corners[1] - a)
    second = cross(triangle.normal, triangle.corners[2] - a)
    scale = 1.0 / dot(first, triangle.corners[2] - a)
    b = -dot(second, point - a) * scale
    c = dot(first, point - a) * scale
    return vec(1.0 - b - c, b, c)


@inline
@precise
def _hit_on(world: World, primitive: Primitive, ray: Ray, end: Double) -> tuple[Double, int]:
    """The distance, and the face, which is NOTHING for a miss."""
    if primitive.face == NOTHING:
        span = span_of(world.bodies[primitive.body].placed, ray.origin, ray.direction)
        distance, face = (span.near, span.near_face) if span.near > ray.start else (span.far, span.far_face + LEAVING)
        return distance, face if span.is_met and ray.start < distance < end else NOTHING
    distance = plane_distance(primitive, ray.origin, ray.direction)
    if not ray.start < distance < end:
        return distance, NOTHING
    weights = corner_weights(primitive, ray.origin + ray.direction * distance)
    return distance, NOTHING if bits(weights < -_OVERLAP) else 0


@noinline
@precise
def _wins_tie(world: World, ray: Ray, index: int) -> bool:
    """Over the hit so far. A lamp wins, then the front of two faces that lie back to back, then the first."""
    new = world.primitives[index]
    old = world.primitives[ray.primitive]
    new_body = world.bodies[new.body]
    old_body = world.bodies[old.body]
    agreement = dot(new.normal, old.normal)
    if abs(agreement) > 1.0 - 1e-9:
        if new_body.is_lamp != old_body.is_lamp:
            return new_body.is_lamp
        if agreement < 0.0 and new_body.owner == old_body.owner:
            return dot(new.normal, ray.direction) < 0.0
        ray.is_tied |= new_body.material != old_body.material
    return index < ray.primitive


@inline
@precise
def _try_leaf(world: World, leaf: Node, ray: Ray, purpose: int) -> None:
    for index in range(leaf.first, leaf.first + leaf.count):
        primitive = world.primitives[index]
        if ray.only_body != NOTHING and primitive.body != ray.only_body:
            continue
        may_tie = purpose == FROM_CAMERA and ray.primitive != NOTHING
        distance, face = _hit_on(world, primitive, ray, ray.distance * (1.0 + _TIE if may_tie else 1.0))
        if face == NOTHING:
            continue
        is_back = dot(primitive.normal, ray.direction) > 0.0
        if purpose == FROM_CAMERA and is_back and world.bodies[primitive.body].is_one_sided:
            continue
        if not (may_tie and distance > ray.distance * (1.0 - _TIE)):
            ray.is_tied = False
        elif not _wins_tie(world, ray, index):
            continue
        ray.distance = distance
        ray.primitive = index
        ray.face = face


@noinline
@precise
def trace(world: World, ray: Ray, purpose: int) -> bool:
    """Whether it meets anything."""
    ray.primitive = NOTHING
    ray.is_tied = False
    ray.face = 0
    slowness = 1.0 / copysign(maximum(abs(ray.direction), 1e-60), ray.direction)
    stack = local(Stack).nodes
    count = start_at_roots(world, stack)
    while count:
        count -= 1
        node = world.nodes[stack[count]]
        middle = (node.centre - ray.origin) * slowness
        half = node.half * abs(slowness)
        enter = middle - half
        leave = middle + half
        last = min(min(leave.x, leave.y), min(leave.z, ray.distance * (1.0 + _TIE)))
        if max(max(enter.x, enter.y), max(enter.z, ray.start)) > last:
            continue
        if node.count:
            _try_leaf(world, node, ray, purpose)
            if purpose == ANY and ray.primitive != NOTHING:
                break
            continue
        apart = world.nodes[node.first + 1].centre - world.nodes[node.first].centre
        nearer = 0 if dot(apart, ray.direction) > 0.0 else 1
        stack[count] = node.first + 1 - nearer
        stack[count + 1] = node.first + nearer
        count += 2
    return ray.primitive != NOTHING


@noinline
@precise
def chart_at(shape: Placed, point: Doubles, face: int) -> Chart:
    return local_chart(shape, local_point(shape, point), face % LEAVING)


@inline
@precise
def surface_normal(world: World, ray: Ray) -> Doubles:
    """Of the front of what it has met."""
    primitive = world.primitives[ray.primitive]
    if primitive.face != NOTHING:
        return primitive.normal
    shape = world.bodies[primitive.body].placed
    return world_normal(shape, chart_at(shape, ray.origin + ray.direction * ray.distance, ray.face).normal)
