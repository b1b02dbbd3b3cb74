"""A path from a light at a surface that has a BRDF: how it lands, what it sends on, and where it goes next."""

from brdf import dispatch as brdfs
from rayjit.language import Vec, inline, local, noinline, splat, sqrt
from rayjit.vectors import PI, dot, frame_around, normalize, pick, polar, spread, to_local, to_world
from raytracer.caustics.photons import Photon
from raytracer.geometry.surface import just_off
from raytracer.lights.openings import Openings, OpeningsView, densities_through, look_at_openings, sample_openings
from raytracer.rendering.light_jobs import LightWorkspace
from raytracer.shading.frozen import FrozenBrdf, thaw
from raytracer.shading.materials import apply_textures
from raytracer.shading.point import UNTILTED, ShadingPoint, local_frame, orient, real_normal
from raytracer.shading.records import MaterialBinding

_OFF_THE_FACE = 0.25  # the share of a tilted gloss's bounces that go by the face's own cosine, and so reach all viewers

_INDOORS = 0.6  # the share of those outside an opening that are aimed at it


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
def scatter(space: LightWorkspace, entrances: Openings, is_first: bool, u: float, v: float) -> tuple[Vec, float]:
    """A direction and its density. A glossy point must be turned to the light. A matte one outdoors aims indoors."""
    surface = space.surface
    view = local(OpeningsView)
    view.total = 0.0
    if is_first and bool(entrances) and space.point.reflectance.is_matte:
        look_at_openings(entrances, view, surface.position, surface.normal)
    if not view.total > 0.0:
        return scatter_freely(space, u, v)
    if u < _INDOORS:
        onward = normalize(pick(sample_openings(entrances, view, splat(u / _INDOORS), splat(v)), 0))
    else:
        onward = scatter_freely(space, (u - _INDOORS) / (1.0 - _INDOORS), v)[0]
    cosine = dot(onward, surface.normal)
    density = _INDOORS * densities_through(entrances, view, spread(onward)).x + (1.0 - _INDOORS) * cosine / PI
    return onward, density if cosine > 0.0 else 0.0
