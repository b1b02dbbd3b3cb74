"""A path from a light at a surface that has a BRDF: how it lands, what it sends on, and where it goes next."""

from typing import Annotated

from brdf import dispatch as brdfs
from rayjit.language import Int32, Pointer, Ref, Struct, Vec, inline, local, noinline, splat, sqrt
from rayjit.vectors import PI, dot, frame_around, lane_max, normalize, pick, polar, spread, to_local, to_world
from raytracer.caustics.photons import Photon
from raytracer.caustics.targets import Targets
from raytracer.geometry.records import Ray
from raytracer.geometry.surface import Surface, just_off
from raytracer.geometry.traversal import MOST_RAYS, Tracer
from raytracer.lights.openings import Openings, OpeningsView, densities_through, look_at_openings, sample_openings
from raytracer.rendering.camera import Camera
from raytracer.rendering.wavelengths import Spectrometer
from raytracer.sampling.regions import RegionNode
from raytracer.shading.frozen import FrozenBrdf, thaw
from raytracer.shading.materials import apply_textures
from raytracer.shading.paths import Bands, Path
from raytracer.shading.point import UNTILTED, ShadingPoint, local_frame, orient, real_normal
from raytracer.shading.records import MaterialBinding, PackedScene, Settings
from raytracer.shading.setup import Setup
from raytracer.shading.virtual_lights import VirtualLight

_OFF_THE_FACE = 0.25  # the share of a tilted gloss's bounces that go by the face's own cosine, and so reach all viewers

_INDOORS = 0.6  # the share of those outside an opening that are aimed at it


class Splat(Struct):
    """What one path adds to one pixel, as if it were the only path."""

    colour: Vec
    pixel: Int32  # row by row
    layer: Int32
    cell: Int32  # see `Photon`
    chance: float


class LightJob(Struct):
    scene: Ref[PackedScene]
    camera: Camera
    spectrometer: Spectrometer
    settings: Settings
    targets: Targets
    has_one_sided_faces: bool
    sequence: int  # which scramble
    first: int
    count: int
    # It makes either splats or virtual lights. Both counts go on past the room that there is.
    splats: Pointer[Splat]
    virtual_lights: Pointer[VirtualLight]
    capacity: int
    made: int
    glosses: int  # the address of the room for those
    gloss_capacity: int  # in bytes
    gloss_bytes: int
    sharpest: float  # see `VirtualLights`
    sharpest_glint: float
    sources: Pointer[RegionNode]  # if the regions of virtual lights are known yet
    bounds: Pointer[Vec]
    dropped_samples: int


class LightPath(Struct):
    photon: Photon
    bands: Bands
    bounces: int
    has_just_missed: bool  # a surface, by its opacity
    landed: float  # its power at its first landing, by which roulette judges it


class LightWorkspace(Struct):
    setup: Setup
    tracer: Tracer
    point: ShadingPoint
    path: Path  # which stands in for the camera's, when materials are applied
    surface: Surface
    frozen: FrozenBrdf
    light_paths: Annotated[Pointer[LightPath], MOST_RAYS]
    rays: Annotated[Pointer[Ray], MOST_RAYS]
    # Splats that wait for their rays to the camera.
    waiting: int
    sights: Annotated[Pointer[Ray], MOST_RAYS]
    distances: Annotated[Pointer[float], MOST_RAYS]
    splats: Annotated[Pointer[Splat], MOST_RAYS]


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


@inline
def _unseen_share(normal: Vec, tilted: Vec) -> float:
    """Of the view about a tilted normal, what lies under the other's horizon."""
    return 0.5 - 0.5 * max(dot(normal, tilted), 0.0)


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
    unmapped_normal = surface.shading_normal
    if binding.needs_coordinates:
        apply_textures(point, binding)
    cosine = dot(to_light, surface.shading_normal)
    if cosine <= 0.0 or (bool(binding.light_map) and (reflectance.is_matte or not reflectance.packed.has_matte_term)):
        return False
    if not reflectance.is_matte:
        orient(point, binding.needs_north, binding.north, real_normal(point, unmapped_normal))
        _freeze(point, binding, space.frozen, to_light)
    # No photon comes from under the face, where the camera's bounces go: past a smooth mesh, or back onto a mapped one.
    matte = min(lane_max(abs(brdfs.diffuse_of(reflectance))), 1.0)
    smooth_gap = _unseen_share(surface.normal, unmapped_normal) if matte > 0.0 else 0.0
    mapped_gap = _unseen_share(unmapped_normal, surface.shading_normal) * matte
    photon.power *= cosine / (max(dot(to_light, surface.normal), 1e-6) * (1.0 - smooth_gap) * (1.0 - mapped_gap))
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
def _scatter_freely(space: LightWorkspace, u: float, v: float) -> tuple[Vec, float]:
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
        return _scatter_freely(space, u, v)
    if u < _INDOORS:
        onward = normalize(pick(sample_openings(entrances, view, splat(u / _INDOORS), splat(v)), 0))
    else:
        onward = _scatter_freely(space, (u - _INDOORS) / (1.0 - _INDOORS), v)[0]
    cosine = dot(onward, surface.normal)
    density = _INDOORS * densities_through(entrances, view, spread(onward)).x + (1.0 - _INDOORS) * cosine / PI
    return onward, density if cosine > 0.0 else 0.0
