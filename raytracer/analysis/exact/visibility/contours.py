"""Find the edges of the world that cross a view."""

from typing import NamedTuple

from rayjit.language import (
    Double,
    Doubles,
    bits,
    double,
    inline,
    local,
    noinline,
    precise,
)
from rayjit.wide_vectors import (
    components,
    dot,
    length,
    normalize,
    splat,
)
from raytracer.analysis.exact.visibility.edges import Edges, add_segment, add_span, span_within
from raytracer.analysis.exact.visibility.rays import ANY, FROM_CAMERA, Ray, set_ray, trace
from raytracer.analysis.exact.visibility.records import NOTHING, Node, Primitive, Stack, World, start_at_roots
from raytracer.analysis.exact.visibility.shape import Placed, add_section, add_silhouette, axes_of
from raytracer.analysis.exact.visibility.views import View, distances, reach_over


class Wanted(NamedTuple):
    """Contours are always wanted: the edges at which a surface ends, or turns away from the eye."""

    every_edge: bool  # as the camera needs, since shading may jump or bend at any
    sections: bool  # where objects pass through the view's far end
    only_in_sight: bool
    only_body: int  # or NOTHING
    not_body: int


@noinline
@precise
def _is_hidden(world: World, view: View, point: Doubles, purpose: int) -> bool:
    depth = dot(point - view.apex, view.depth_axis)
    origin = point - view.corner * depth if view.is_parallel else view.apex
    ray = local(Ray)
    set_ray(ray, origin, (point - origin) / depth, view.near, depth * (1.0 - 1e-6))
    return trace(world, ray, purpose)


@inline
@precise
def _add_edge(world: World, edges: Edges, view: View, a: Doubles, b: Doubles, wanted: Wanted) -> None:
    start, end = span_within(view, a, b)
    if start >= end:
        return
    # An edge that shows only between these three points lies among others that do show, and `jumps` finds it.
    is_in_sight = not wanted.only_in_sight
    for step in range(0 if is_in_sight else 3):
        point = a + (b - a) * (start + (end - start) * (0.02 + 0.48 * double(step)))
        is_in_sight = is_in_sight or not _is_hidden(world, view, point, FROM_CAMERA if wanted.every_edge else ANY)
    if is_in_sight:
        add_span(edges, view, a, b, start, end)


@noinline
@precise
def _add_triangle_section(triangle: Primitive, edges: Edges, view: View) -> None:
    first = splat(0.0)
    is_started = False
    for corner in range(3):
        a = triangle.corners[corner]
        b = triangle.corners[(corner + 1) % 3]
        past_a = dot(a - view.apex, view.depth_axis) - view.far
        past_b = dot(b - view.apex, view.depth_axis) - view.far
        if (past_a > 0.0) != (past_b > 0.0):
            crossing = a + (b - a) * (past_a / (past_a - past_b))
            if is_started:
                add_segment(edges, view, first, crossing)
            first = crossing
            is_started = True


@inline
@precise
def _add_triangle(world: World, triangle: Primitive, edges: Edges, view: View, wanted: Wanted) -> None:
    for corner in range(3):
        beyond = triangle.beyond[corner]
        if not beyond:
            continue
        a = triangle.corners[corner]
        sight = view.corner if view.is_parallel else a - view.apex
        agreement = dot(sight, triangle.normal) * dot(sight, world.primitives[abs(beyond) - 1].normal)
        if wanted.every_edge or agreement * double(beyond) <= 0.0:
            _add_edge(world, edges, view, a, triangle.corners[corner + 1 if corner < 2 else 0], wanted)


@noinline
@precise
def add_outline_of(shape: Placed, edges: Edges, view: View) -> None:
    add_silhouette(shape, edges, view)


@noinline
@precise
def add_section_of(shape: Placed, edges: Edges, view: View, normal: Doubles, height: Double) -> None:
    add_section(shape, edges, view, normal, height)


@inline
@precise
def _add_shape_section(shape: Placed, edges: Edges, view: View) -> None:
    normal = components(axes_of(shape), view.depth_axis)
    height = view.far - dot(shape.centre - view.apex, view.depth_axis)
    add_section_of(shape, edges, view, normalize(normal), height / length(normal))


@inline
@precise
def _has_no_contour(node: Node, view: View) -> bool:
    if view.is_parallel:
        return abs(dot(node.cone, view.corner)) > node.cone.w * length(view.corner)
    sight = node.centre - view.apex
    return abs(dot(node.cone, sight)) > node.cone.w * length(sight) + length(node.half)


@noinline
@precise
def add_contours(world: World, edges: Edges, view: View, wanted: Wanted) -> None:
    stack = local(Stack).nodes
    count = start_at_roots(world, stack)
    while count and not edges.is_full:
        count -= 1
        node = world.nodes[stack[count]]
        offset = node.centre - view.apex
        if bits(distances(view.sides, offset) + reach_over(view.sides, node.half) < 0.0):
            continue
        ends = distances(view.ends, offset)
        reach = reach_over(view.ends, node.half)
        if bits(ends + reach < 0.0):
            continue
        may_be_cut = wanted.sections and ends.y - reach.y <= 2e-9 * view.far
        if not (wanted.every_edge or may_be_cut) and _has_no_contour(node, view):
            continue
        if not node.count:
            stack[count] = node.first
            stack[count + 1] = node.first + 1
            count += 2
        for index in range(node.first, node.first + node.count):
            primitive = world.primitives[index]
            if primitive.body == wanted.not_body or (
                wanted.only_body != NOTHING and primitive.body != wanted.only_body
            ):
                continue
            if primitive.face == NOTHING:
                add_outline_of(world.bodies[primitive.body].placed, edges, view)
                if may_be_cut:
                    _add_shape_section(world.bodies[primitive.body].placed, edges, view)
            else:
                _add_triangle(world, primitive, edges, view, wanted)
                if may_be_cut:
                    _add_triangle_section(primitive, edges, view)
