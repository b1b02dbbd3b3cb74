# mypy: disable-error-code="empty-body"
"""A unit shape, placed. The kinds are in `shapes`, a file each, named after the `type` of their object."""

from typing import Annotated, NamedTuple

from rayjit.kinds import Family
from rayjit.language import (
    Double,
    Doubles,
    Pointer,
    Struct,
    copysign,
    inline,
    noinline,
    precise,
    sqrt,
)
from rayjit.wide_vectors import (
    Frame,
    combined,
    components,
    dot,
    normalize,
)
from raytracer.analysis.exact.visibility.edges import Edges, add_ellipse, add_segment
from raytracer.analysis.exact.visibility.views import View


class Placed(Struct):
    tag: int
    own: Annotated[Pointer[Doubles], 1]
    centre: Doubles
    to_world: Annotated[Pointer[Doubles], 3]  # columns
    to_local: Annotated[Pointer[Doubles], 3]  # rows


class Span(NamedTuple):
    """Where a ray enters and leaves. One that just misses gets the values of one that just hits."""

    near: Double
    far: Double
    near_face: int
    far_face: int
    is_met: bool


class Chart(NamedTuple):
    """The surface at a place, in the unit shape's space."""

    normal: Doubles
    uv: Doubles
    along_u: Doubles
    along_v: Doubles
    wraps_around: bool  # u = 1 is u = 0


SHAPES = Family(Placed, "raytracer.analysis.exact.visibility.shapes")


@SHAPES.switch
def local_span(shape: Placed, origin: Doubles, direction: Doubles) -> Span: ...
@SHAPES.switch
def local_chart(shape: Placed, place: Doubles, face: int) -> Chart: ...
@SHAPES.switch
def add_silhouette(shape: Placed, edges: Edges, view: View) -> None:
    """Also its sharp edges."""


@SHAPES.switch
def add_section(shape: Placed, edges: Edges, view: View, normal: Doubles, height: Double) -> None:
    """Its cut by a plane of the unit shape's space, whose `normal` has length 1."""


@inline
@precise
def axes_of(shape: Placed) -> Frame:
    return Frame(shape.to_world[0], shape.to_world[1], shape.to_world[2])


@inline
@precise
def inverse_of(shape: Placed) -> Frame:
    return Frame(shape.to_local[0], shape.to_local[1], shape.to_local[2])


@inline
@precise
def local_point(shape: Placed, point: Doubles) -> Doubles:
    return components(inverse_of(shape), point - shape.centre)


@inline
@precise
def world_point(shape: Placed, place: Doubles) -> Doubles:
    return shape.centre + combined(axes_of(shape), place)


@inline
@precise
def world_normal(shape: Placed, normal: Doubles) -> Doubles:
    return normalize(combined(inverse_of(shape), normal))


@noinline
@precise
def span_of(shape: Placed, origin: Doubles, direction: Doubles) -> Span:
    return local_span(shape, local_point(shape, origin), components(inverse_of(shape), direction))


@inline
@precise
def local_eye(shape: Placed, view: View) -> tuple[Doubles, Double]:
    """In homogeneous coordinates, since that of a parallel view is infinitely far off."""
    if view.is_parallel:
        return components(inverse_of(shape), view.corner), 0.0
    return local_point(shape, view.apex), 1.0


@noinline
@precise
def add_local_segment(shape: Placed, edges: Edges, view: View, a: Doubles, b: Doubles) -> None:
    add_segment(edges, view, world_point(shape, a), world_point(shape, b))


@noinline
@precise
def add_local_ellipse(shape: Placed, edges: Edges, view: View, centre: Doubles, u: Doubles, v: Doubles) -> None:
    add_ellipse(edges, view, world_point(shape, centre), combined(axes_of(shape), u), combined(axes_of(shape), v))


@inline
@precise
def round_span(origin: Doubles, direction: Doubles) -> Span:
    """Through the unit ball, or with z left out the unit tube."""
    inverse = 1.0 / max(dot(direction, direction), 1e-200)
    middle = -dot(origin, direction) * inverse
    closest = origin + direction * middle
    room = 1.0 - dot(closest, closest)
    half = sqrt(max(room, 0.0) * inverse)
    return Span(middle - half, middle + half, 0, 0, room > 0.0)


@inline
@precise
def slab_span(origin: Double, direction: Double) -> tuple[Double, Double]:
    """Between −1 and 1 on one axis."""
    speed = max(abs(direction), 1e-100)
    behind = origin * copysign(1.0, direction)
    return (-1.0 - behind) / speed, (1.0 - behind) / speed
