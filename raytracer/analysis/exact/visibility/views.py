"""A frustum through a window, whose places run from 0 to 1 in x and y."""

from rayjit.language import (
    Double,
    Doubles,
    Struct,
    doubles,
    inline,
    noinline,
    precise,
)
from rayjit.wide_vectors import (
    Frame,
    cross,
    dot,
    splat,
)

ENDLESS = 1e100


class Planes(Struct):
    """Four, by component. Each is positive on the side that it keeps."""

    x: Doubles
    y: Doubles
    z: Doubles
    offset: Doubles


class View(Struct):
    """Its rays leave `apex` along `corner` + x · `across` + y · `along`, and reach depth 1 in the window.

    If they are parallel, they leave `apex` + x · `across` + y · `along`, along `corner`.
    """

    apex: Doubles
    corner: Doubles
    across: Doubles
    along: Doubles
    depth_axis: Doubles
    near: Double
    far: Double
    is_parallel: bool
    sides: Planes  # left, right, bottom and top, for points measured from the apex
    ends: Planes  # near, far and the horizon


@inline
@precise
def turned(planes: Planes, step: Doubles) -> Doubles:
    """How much a step changes the distance from each plane."""
    return planes.x * step.x + planes.y * step.y + planes.z * step.z


@inline
@precise
def distances(planes: Planes, offset: Doubles) -> Doubles:
    return turned(planes, offset) + planes.offset


@inline
@precise
def reach_over(planes: Planes, half: Doubles) -> Doubles:
    """How far a box of these half-sizes reaches from its centre towards each plane."""
    return abs(planes.x) * half.x + abs(planes.y) * half.y + abs(planes.z) * half.z


@inline
@precise
def _set_planes(planes: Planes, a: Doubles, b: Doubles, c: Doubles, d: Doubles, offset: Doubles) -> None:
    planes.x = doubles(a.x, b.x, c.x, d.x)
    planes.y = doubles(a.y, b.y, c.y, d.y)
    planes.z = doubles(a.z, b.z, c.z, d.z)
    planes.offset = offset


@noinline
@precise
def aim(view: View, apex: Doubles, window: Frame, near: Double, far: Double, is_parallel: bool) -> None:
    """`window` holds `across`, `along` and `corner`."""
    across, along, corner = window
    view.apex = apex
    view.corner = corner
    view.across = across
    view.along = along
    view.near = near
    view.far = far
    view.is_parallel = is_parallel
    facing = cross(across, along)
    scale = 1.0 / dot(corner, facing)
    view.depth_axis = facing * scale
    to_x = cross(along, corner) * scale
    to_y = cross(corner, across) * scale
    widening = splat(0.0) if is_parallel else view.depth_axis
    width = 1.0 if is_parallel else 0.0
    _set_planes(view.sides, to_x, widening - to_x, to_y, widening - to_y, doubles(0.0, width, 0.0, width))
    keep_above(view, splat(0.0), -1.0)


@inline
@precise
def keep_above(view: View, normal: Doubles, height: Double) -> None:
    """Leave out all that is no higher than this over the apex."""
    beyond_far = view.far * (1.0 + 1e-9)  # sections at the far end must survive rounding
    offsets = doubles(-view.near, beyond_far, -height, 1.0)
    _set_planes(view.ends, view.depth_axis, -view.depth_axis, normal, splat(0.0), offsets)


@inline
@precise
def place_of(sides: Doubles) -> tuple[Double, Double]:
    """In the window, from a point's distances to the four sides."""
    return sides.x / (sides.x + sides.y), sides.z / (sides.z + sides.w)


@inline
@precise
def ray_through(view: View, x: Double, y: Double) -> tuple[Doubles, Doubles]:
    """An origin, and a direction that gains one unit of depth."""
    aside = view.across * x + view.along * y
    if view.is_parallel:
        return view.apex + aside, view.corner
    return view.apex, view.corner + aside
