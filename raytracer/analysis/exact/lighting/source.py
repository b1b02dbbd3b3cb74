# mypy: disable-error-code="empty-body"
"""A light as the exact picture integrates it. The kinds are in `sources`, a file each."""

from typing import Annotated, NamedTuple

from brdf.lanes import Colour
from rayjit.kinds import Family
from rayjit.language import (
    Double,
    Doubles,
    Pointer,
    Ref,
    Struct,
    double,
    inline,
    maximum,
    minimum,
    noinline,
    precise,
    sqrt,
)
from rayjit.wide_vectors import (
    Frame,
    combined,
    components,
    dot,
    frame_towards,
    length,
    normalize,
    splat,
    vec,
)
from raytracer.analysis.exact.lighting.emission import Falloff, Pattern
from raytracer.analysis.exact.surfaces.textures import Texture
from raytracer.analysis.exact.visibility.edges import Edges
from raytracer.analysis.exact.visibility.records import World
from raytracer.analysis.exact.visibility.shape import Placed, axes_of
from raytracer.analysis.exact.visibility.views import ENDLESS, View

CLEARANCE = 2e-6  # shadow rays stop this share short of a light, and so of a surface that is flush with it
NO_WINDOW, ONE_WINDOW, ALL_AROUND = 0, 1, 6  # the last: a window on each face of a cube


class Light(Struct):
    tag: int
    own: Annotated[Pointer[Doubles], 2]
    placed: Placed  # its unit shape lies within ±1
    half_width: Double  # across its length, which sets its narrowest penumbra; an angle if it is distant
    strength: Double  # the intensity of each of its `points`, or else as its kind says
    colour: Colour
    ambient: Doubles  # classic lighting's colours
    diffuse: Doubles
    specular: Doubles
    centre_intensity: Double  # of the point source that it equals while a matte surface sees all of it, or 0
    classic_glow: Double  # what the camera sees of it, times its colour
    pattern: Pattern
    falloff: Falloff
    picture: Ref[Texture]
    roughness: Pointer[Double]  # of the picture, to tell where detail could lie between nodes
    points: Pointer[Doubles]  # places, or directions if it is distant
    point_count: int  # 0 for an extended light
    body: int  # of an emissive object, or NOTHING
    is_distant: bool
    is_visible: bool
    is_even: bool  # its radiance is the same wherever it is met
    is_smooth: bool  # its radiance has no kink that its outline leaves unmarked
    is_crowded: bool  # objects reach into it, so that a trapezoid does not see it all alike
    fades_at_outline: bool  # as a square root


class Window(NamedTuple):
    """Through which a point sees a light. The vectors are those of a `View`."""

    faces: int
    across: Doubles
    along: Doubles
    corner: Doubles
    far: Double  # the depth beyond which nothing can hide it
    is_flat: bool  # the light lies in the window, so objects may pass through it
    is_filled: bool  # the light's outline is the window's border


class Meeting(NamedTuple):
    """Of a ray with a light. One that just misses gets the values of one that just hits."""

    distance: Double
    radiance: Double
    is_met: bool


SOURCES = Family(Light, "raytracer.analysis.exact.lighting.sources")


@SOURCES.switch
def window_from(light: Light, position: Doubles) -> Window: ...
@SOURCES.switch
def add_outline(light: Light, world: World, edges: Edges, view: View) -> None:
    """And any other edge across which its radiance jumps or bends."""


@SOURCES.switch
def ellipse_from(light: Light, position: Doubles) -> Frame:
    """Two half axes and a centre, as directions, if it is round and smooth up to its rim; otherwise zeros."""


@SOURCES.switch
def meet(light: Light, world: World, origin: Doubles, direction: Doubles, limit: Double) -> Meeting:
    """The direction has length 1. What lies past `limit` adds no radiance."""


@inline
@precise
def no_ellipse() -> Frame:
    return Frame(splat(0.0), splat(0.0), splat(0.0))


@inline
@precise
def cone_about(axis: Doubles, sine: Double) -> Frame:
    x, y, z = frame_towards(axis, axis)
    return Frame(x * sine, y * sine, z * sqrt(1.0 - sine * sine))


@inline
@precise
def no_window() -> Window:
    return Window(NO_WINDOW, splat(0.0), splat(0.0), splat(0.0), 0.0, False, False)


@inline
@precise
def _window_towards(box: Placed, position: Doubles, axis: Doubles, longest: Doubles, least_cosine: Double) -> Window:
    frame = frame_towards(normalize(axis), longest)
    low = splat(ENDLESS)
    high = splat(-ENDLESS)
    for corner in range(8):
        signs = vec(double(corner & 1), double(corner >> 1 & 1), double(corner >> 2)) * 2.0 - vec(1.0, 1.0, 1.0)
        offset = components(frame, box.centre - position + combined(axes_of(box), signs))
        if offset.z <= least_cosine * length(offset):
            return no_window()
        place = vec(offset.x / offset.z, offset.y / offset.z, offset.z)
        low = minimum(low, place)
        high = maximum(high, place)
    depth = dot(box.centre - position, frame.z)
    size = maximum(high - low, 1e-12) * depth
    corner_ray = combined(frame, vec(low.x, low.y, 1.0)) * depth
    return Window(ONE_WINDOW, frame.x * size.x, frame.y * size.y, corner_ray, high.z / depth, False, False)


@noinline
@precise
def window_around(box: Placed, position: Doubles) -> Window:
    """For a light within a box."""
    x, y, z = axes_of(box)
    longest = x if length(x) > length(y) else y
    longest = longest if length(longest) > length(z) else z
    offset = box.centre - position
    window = _window_towards(box, position, offset, longest, 0.3)
    if window.faces == NO_WINDOW:  # from beside a tube, all of it lies ahead of the nearest point on its axis
        foot = offset - longest * (dot(offset, longest) / dot(longest, longest))
        window = _window_towards(box, position, foot, longest, 0.03)
    if window.faces == ONE_WINDOW:
        return window
    reach = length(offset) + length(x) + length(y) + length(z)
    return Window(ALL_AROUND, splat(0.0), splat(0.0), vec(reach, 0.0, 0.0), 1.0, False, False)
