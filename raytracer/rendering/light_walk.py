"""A path from a light at a surface that has a BRDF: how it lands, what it sends on, and where it goes next."""

from brdf import dispatch as brdfs
from rayjit.language import Vec, inline, local, noinline, splat, sqrt
from rayjit.vectors import (
    ALMOST_ONE,
    PI,
    cross,
    dot,
    frame_around,
    length,
    normalize,
    pick,
    polar,
    spread,
    to_local,
    to_world,
)
from raytracer.caustics.photons import Photon
from raytracer.geometry.surface import just_off
from raytracer.lights.openings import OpeningsView, densities_through, look_at_openings, sample_openings
from raytracer.rendering.light_jobs import Focus, LightJob, LightWorkspace
from raytracer.shading.frozen import FrozenBrdf, thaw
from raytracer.shading.materials import apply_textures
from raytracer.shading.point import UNTILTED, ShadingPoint, local_frame, orient, real_normal
from raytracer.shading.records import MaterialBinding

_OFF_THE_FACE = 0.25  # the share of a tilted gloss's bounces that go by the face's own cosine, and so reach all viewers

_INDOORS = 0.6  # the share of those outside an opening that are aimed at it
_FOCUSED, _FAR_OFF = 0.2, 2.0  # and at the focus, from this many radii away


@inline
def _freeze(point: ShadingPoint, binding: MaterialBinding, frozen: FrozenBrdf, to_light: Vec) -> None:
    reflectance = point.reflectance
    frame = local_frame(point)
    frozen.x, frozen.y, frozen.z = frame.x, frame.y, frame.z
    frozen.to_light = to_local(frame, to_light)
    frozen.fold_normal = reflectance.fold_normal
    frozen.packed = reflectance.packed
    frozen.is_folded = reflectance.is_folded
    frozen.is_baked = bool(binding.light_map)
    frozen.own_count = max(reflectance.packed.own_count, 1) if binding.needs_coordinates else 0
    for slot in range(frozen.own_count):
        frozen.own[slot] = reflectance.own[slot]


@noinline
def land(space: LightWorkspace, binding: MaterialBinding, photon: Photon, to_light: Vec) -> bool:
    """On `space.surface`. The photon's power is left as its shading normal takes it. False if none is reflected."""
    if not binding.material.has_brdf:
        return False
    point = space.point
    surface = space.surface
    reflectance = point.reflectance
    point.lanes = photon.lanes
    point.origin = just_off(surface, to_light) + surface.bulge
    brdfs.begin(reflectance, binding.material.brdf, point.lanes)
    space.unmapped_normal = surface.shading_normal
    if binding.needs_coordinates:
        apply_textures(point, binding)
    cosine = dot(to_light, surface.shading_normal)
    if cosine <= 0.0 or (bool(binding.light_map) and (reflectance.is_matte or not reflectance.packed.has_matte_term)):
        return False
    if not reflectance.is_matte:
        orient(point, binding.needs_north, binding.north, real_normal(point, space.unmapped_normal))
        _freeze(point, binding, space.frozen, to_light)
    photon.power *= cosine / max(dot(to_light, surface.normal), 1e-6)
    return True


@noinline
def turn_to(space: LightWorkspace, to_viewer: Vec) -> None:
    """Leave a glossy point's BRDF as a path from the camera would have it."""
    thaw(space.frozen, space.point.reflectance, space.point.lanes, to_viewer)


@inline
def response(space: LightWorkspace, to_viewer: Vec) -> Vec:
    """The intensity towards the viewer, for a unit of the power that has landed."""
    reflectance = space.point.reflectance
    cosine = dot(to_viewer, space.surface.normal)
    if reflectance.is_matte:
        return brdfs.diffuse_of(reflectance) * (cosine / PI)
    turn_to(space, to_viewer)
    return brdfs.evaluate(reflectance, space.frozen.to_light) * cosine


@inline
def scatter_freely(space: LightWorkspace, u: float, v: float) -> tuple[Vec, float]:
    point = space.point
    surface = space.surface
    reflectance = point.reflectance
    is_tilted = dot(surface.normal, surface.shading_normal) < UNTILTED
    share = 1.0 if reflectance.is_matte else _OFF_THE_FACE if is_tilted else 0.0
    if u < share:
        onward = to_world(frame_around(surface.normal), polar(sqrt(1.0 - u / share), v))
    else:
        onward = normalize(to_world(local_frame(point), brdfs.sample(reflectance, (u - share) / (1.0 - share), v)))
    cosine = dot(onward, surface.normal)
    density = share * cosine / PI
    if not reflectance.is_matte:
        tilted = to_local(local_frame(point), onward)
        is_drawn = u < share or tilted.z > 0.0  # a lobe's own sample below its horizon carries nothing
        density = density + (1.0 - share) * brdfs.pdf(reflectance, tilted) if is_drawn else 0.0
    return onward, density if cosine > 0.0 else 0.0


@inline
def _towards(focus: Focus, offset: Vec, u: float, v: float) -> Vec:
    """Through a disk that faces the point, as wide as the ball."""
    across = to_world(frame_around(normalize(offset)), polar(0.0, v))
    return normalize(offset + across * (focus.radius * sqrt(u)))


@inline
def _density_towards(focus: Focus, offset: Vec, onward: Vec) -> float:
    cosine = dot(onward, normalize(offset))
    miss = length(cross(onward, offset))
    density = dot(offset, offset) / (PI * focus.radius * focus.radius * cosine * cosine * cosine)
    return density if miss < focus.radius * cosine else 0.0


@inline
def scatter(job: LightJob, space: LightWorkspace, is_first: bool, u: float, v: float) -> tuple[Vec, float]:
    """A direction and its density. A glossy point must be turned to the light.

    A matte point outdoors aims indoors, and a far one at the focus too. Rays land thinly there, so they are strong.
    """
    if not (is_first and space.point.reflectance.is_matte):
        return scatter_freely(space, u, v)
    surface = space.surface
    entrances = job.settings.openings
    view = local(OpeningsView)
    view.total = 0.0
    if entrances:
        look_at_openings(entrances, view, surface.position, surface.normal)
    offset = job.focus.centre - surface.position
    indoors = _INDOORS if view.total > 0.0 else 0.0
    focused = _FOCUSED if 0.0 < _FAR_OFF * job.focus.radius < length(offset) else 0.0
    free = 1.0 - indoors - focused
    if u < indoors:
        onward = normalize(pick(sample_openings(entrances, view, splat(u / indoors), splat(v)), 0))
    elif u < indoors + focused:
        onward = _towards(job.focus, offset, (u - indoors) / focused, v)
    else:
        onward = scatter_freely(space, min((u - indoors - focused) / free, ALMOST_ONE), v)[0]
    by_openings = indoors * densities_through(entrances, view, spread(onward)).x if indoors > 0.0 else 0.0
    by_focus = focused * _density_towards(job.focus, offset, onward) if focused > 0.0 else 0.0
    cosine = dot(onward, surface.normal)
    # From far away, rounding can put an aimed ray beside its target. Weighed as a free one, it would flood the room.
    own = by_openings if u < indoors else by_focus if u < indoors + focused else 1.0
    return onward, by_openings + by_focus + free * cosine / PI if cosine > 0.0 and own > 0.0 else 0.0
