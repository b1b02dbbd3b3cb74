"""The kernel that traces paths from the lights, and joins each surface that they reach to the camera.

It takes only those whose first chain of mirrors and glass `shading.caustics` leaves to it.
"""

from typing import Annotated

from brdf import dispatch as brdfs
from brdf.lanes import use_rgb
from rayjit.entry import entry
from rayjit.language import Int32, Pointer, Ref, Struct, Vec, copy, inline, local, noinline, splat
from rayjit.vectors import PI, dot, lane_max, length, normalize, to_local, to_world, vec
from raytracer.caustics.photons import LENS, WAVELENGTH, Photon, launch, next_numbers, pass_optic
from raytracer.caustics.sources import fading
from raytracer.caustics.targets import Targets
from raytracer.geometry.lone_rays import closest_hit
from raytracer.geometry.opacity import clear_decal, opacity_at
from raytracer.geometry.records import BLOCKED, FAR, NOTHING, Ray
from raytracer.geometry.surface import Surface, describe, just_beyond, just_off
from raytracer.geometry.traversal import MOST_RAYS, Tracer, any_hits, closest_hits, set_ray
from raytracer.rendering.camera import Camera
from raytracer.rendering.wavelengths import Spectrometer, choose_wavelengths
from raytracer.sampling.sequences import SOBOL, mixed, pair
from raytracer.sampling.warps import square_to_disk
from raytracer.shading.caustics import LIGHT_PATHS, SHARP, class_of, finder_of, is_left_to_highlight
from raytracer.shading.deposits import as_rgb, is_finite
from raytracer.shading.materials import apply_material
from raytracer.shading.paths import MOST_LAYERS, RAY, Bands, Path, start_path
from raytracer.shading.point import ShadingPoint, local_frame
from raytracer.shading.records import MaterialBinding, PackedScene, Settings
from raytracer.shading.setup import Setup
from raytracer.shading.transmittance import transmittance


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
    splats: Pointer[Splat]
    capacity: int
    splat_count: int  # counts on past `capacity`
    dropped_samples: int


class _LightPath(Struct):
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
    shaded: Surface
    light_paths: Annotated[Pointer[_LightPath], MOST_RAYS]
    rays: Annotated[Pointer[Ray], MOST_RAYS]
    # Splats that wait for their rays to the camera.
    waiting: int
    sights: Annotated[Pointer[Ray], MOST_RAYS]
    distances: Annotated[Pointer[float], MOST_RAYS]
    splats: Annotated[Pointer[Splat], MOST_RAYS]


@noinline
def _face(space: LightWorkspace, binding: MaterialBinding, surface: Surface, to_viewer: Vec) -> bool:
    """Leave the point's BRDF as a path from the camera would have it. False if a light map stands for it."""
    point = space.point
    copy(surface, space.shaded)
    point.origin = just_off(surface, to_viewer) + surface.bulge
    brdfs.begin(point.reflectance, binding.material.brdf, point.lanes)
    return apply_material(point, binding, to_viewer).is_lit


@inline
def _response(space: LightWorkspace, binding: MaterialBinding, surface: Surface, to_viewer: Vec, to_light: Vec) -> Vec:
    """The intensity towards the viewer, for a unit of power from the light. The point must face some viewer already."""
    point = space.point
    if not point.reflectance.is_matte:
        _face(space, binding, surface, to_viewer)
    tilted = to_local(local_frame(point), to_light)
    cosines = tilted.z * dot(to_viewer, surface.normal) / max(dot(to_light, surface.normal), 1e-6)
    if not point.reflectance.is_matte:
        return brdfs.evaluate(point.reflectance, tilted) * cosines
    return brdfs.diffuse_of(point.reflectance) * (max(cosines, 0.0) / PI)


@inline
def _is_left_to_bounces(
    job: LightJob, space: LightWorkspace, light_path: _LightPath, to_light: Vec, is_seen: bool
) -> bool:
    """At a point that faces its viewer, as `_response` leaves it. The camera's paths make the same choices."""
    point = space.point
    photon = light_path.photon
    if point.reflectance.is_matte:
        return False
    light = job.scene.lights.items[photon.light]
    density = brdfs.pdf(point.reflectance, to_local(local_frame(point), to_light))
    ends_smooth_chain = not (light_path.bounces or photon.is_frosted)
    if ends_smooth_chain and is_left_to_highlight(light, density):
        return True
    return is_seen and density > SHARP and not (ends_smooth_chain and light.is_small)


@inline
def _aim_at_camera(camera: Camera, photon: Photon, surface: Surface, sight: Ray) -> tuple[int, float]:
    """The pixel that sees a point, or NOTHING, and its area there across the ray. The reverse of `camera_ray`."""
    offset = surface.position - camera.start
    ahead = dot(offset, camera.forward)
    spread = 1.0 if camera.is_parallel else ahead + camera.depth
    on_lens = splat(0.0)
    if camera.aperture > 0.0:
        u, v = pair(photon.sampler, LENS)
        across, above = square_to_disk(splat(u), splat(v))
        on_lens = (camera.right * across + camera.up * above) * camera.aperture
    aside = (offset - camera.forward * ahead - on_lens * (1.0 - (ahead + camera.depth) / camera.focus)) / spread
    column = 0.5 * float(camera.width) + dot(aside, camera.right) / camera.pixel
    row = 0.5 * float(camera.height) - dot(aside, camera.up) / camera.pixel
    if not (ahead > 0.0 and 0.0 <= column < float(camera.width) and 0.0 <= row < float(camera.height)):
        return NOTHING, 0.0
    direction = (camera.forward if camera.is_parallel else camera.forward + aside) - on_lens / camera.focus
    stretch = length(direction)
    to_viewer = direction / -stretch
    set_ray(sight, just_off(surface, to_viewer), to_viewer, ahead * stretch, NOTHING)
    return int(row) * camera.width + int(column), camera.pixel * spread * camera.pixel * spread / stretch


@inline
def _join_to_camera(
    job: LightJob, space: LightWorkspace, light_path: _LightPath, surface: Surface, to_light: Vec
) -> None:
    binding = job.scene.bindings[surface.instance.index]
    photon = light_path.photon
    sight = space.sights[space.waiting]
    pixel, area = _aim_at_camera(job.camera, photon, surface, sight)
    is_looked_through = binding.material.is_one_sided and not surface.is_front
    if pixel == NOTHING or is_looked_through or dot(sight.direction, surface.normal) <= 0.0:
        return
    radiance = photon.power * _response(space, binding, surface, sight.direction, to_light) / area
    if _is_left_to_bounces(job, space, light_path, to_light, True):
        return
    radiance *= transmittance(space.setup, photon.lanes, sight, True)
    waiting = space.splats[space.waiting]
    waiting.colour = as_rgb(space.path, radiance) * vec(1.0, 1.0, 1.0)
    waiting.pixel = pixel
    waiting.layer = job.scene.lights.items[photon.light].layer
    waiting.cell = photon.cell
    waiting.chance = photon.chance
    space.distances[space.waiting] = sight.distance
    if is_finite(waiting.colour):
        space.waiting += 1
    else:
        job.dropped_samples += 1


@noinline
def _passes_only_backs(setup: Setup, sight: Ray, left: float) -> bool:
    """Those of one-sided faces, which the camera looks through."""
    solids = setup.scene.geometry.solids
    surface = local(Surface)
    origin = sight.origin
    for _ in range(MOST_LAYERS):
        hit = closest_hit(solids, origin, sight.direction, max(left, 0.0), setup.tracer)
        if hit.instance == NOTHING:
            return True
        describe(surface, solids.instances, hit)
        if not (setup.scene.bindings[hit.instance].material.is_one_sided and surface.is_front):
            return False
        origin = just_beyond(surface)
        left -= hit.distance
    return False


@inline
def _deliver(job: LightJob, space: LightWorkspace) -> None:
    if space.waiting:
        any_hits(job.scene.geometry.solids, space.sights, space.waiting, space.tracer)
    for i in range(space.waiting):
        sight = space.sights[i]
        is_seen = sight.distance != BLOCKED
        if is_seen or (job.has_one_sided_faces and _passes_only_backs(space.setup, sight, space.distances[i])):
            if job.splat_count < job.capacity:
                copy(space.splats[i], job.splats[job.splat_count])
            job.splat_count += 1
    space.waiting = 0


@inline
def _bounce(
    job: LightJob, space: LightWorkspace, binding: MaterialBinding, light_path: _LightPath, surface: Surface, ray: Ray
) -> bool:
    point = space.point
    photon = light_path.photon
    to_light = -ray.direction
    if not point.reflectance.is_matte:
        _face(space, binding, surface, to_light)
    u, v = next_numbers(photon)
    tilted = brdfs.sample(point.reflectance, u, v)
    density = brdfs.pdf(point.reflectance, tilted)
    onward = normalize(to_world(local_frame(point), tilted))
    if not (density > 0.0 and dot(onward, surface.normal) > 0.0):
        return False
    power = photon.power * _response(space, binding, surface, onward, to_light) / density
    if _is_left_to_bounces(job, space, light_path, to_light, False):
        return False
    chance = min(lane_max(abs(power)) / light_path.landed, 1.0 if light_path.bounces < 32 else 0.95)
    photon.power = power / chance
    photon.in_a_row = 0
    light_path.bounces += 1
    set_ray(ray, just_off(surface, to_light), onward, FAR, NOTHING)
    return next_numbers(photon)[0] < chance


@inline
def _lands_first(job: LightJob, light_path: _LightPath) -> bool:
    """Whether its chain is this method's to count."""
    photon = light_path.photon
    light = job.scene.lights.items[photon.light]
    chain_class = class_of(photon.chain, photon.light)
    if not photon.is_bent or finder_of(job.settings.caustics, light, chain_class, True) != LIGHT_PATHS:
        return False
    photon.power *= fading(light, photon.travelled)
    light_path.landed = lane_max(abs(photon.power))
    return light_path.landed > 0.0


@inline
def _step(job: LightJob, space: LightWorkspace, light_path: _LightPath, ray: Ray) -> bool:
    """At what a ray has met. Says whether its path goes on."""
    scene = job.scene
    photon = light_path.photon
    surface = local(Surface)
    describe(surface, scene.geometry.solids.instances, ray)
    binding = scene.bindings[ray.instance]
    photon.travelled += 0.0 if photon.is_frosted else ray.distance
    has_just_missed = light_path.has_just_missed
    light_path.has_just_missed = False
    if binding.material.specular.tag:
        return pass_optic(scene, photon, surface, ray, False)
    if surface.instance.opacity and next_numbers(photon)[0] >= opacity_at(surface):
        set_ray(ray, just_beyond(surface), ray.direction, FAR, NOTHING)
        light_path.has_just_missed = True
        return photon.surfaces < MOST_LAYERS
    if has_just_missed:
        clear_decal(surface, ray)
    if not (light_path.bounces or _lands_first(job, light_path)):
        return False
    space.path.bands = light_path.bands
    space.point.lanes = photon.lanes
    if not _face(space, binding, surface, -ray.direction):
        return False
    _join_to_camera(job, space, light_path, surface, -ray.direction)
    return light_path.bounces < job.settings.bounces and _bounce(job, space, binding, light_path, surface, ray)


@inline
def _launch_all(job: LightJob, space: LightWorkspace, first: int, end: int) -> int:
    """Returns how many got under way."""
    count = 0
    for index in range(first, end):
        light_path = space.light_paths[count]
        photon = light_path.photon
        photon.sampler.kind = SOBOL
        photon.sampler.seed = mixed(mixed(job.settings.seed, 3 + job.sequence), index >> 24)
        photon.sampler.index = index & 0xFFFFFF
        photon.lanes = light_path.bands.lanes
        light_path.bounces = 0
        light_path.has_just_missed = False
        if job.settings.is_spectral:
            choose_wavelengths(job.spectrometer, light_path.bands, pair(photon.sampler, WAVELENGTH)[0])
        else:
            use_rgb(photon.lanes)
        ray = space.rays[count]
        ray.owner = count
        if launch(space.setup, job.targets, photon, ray) and _reaches_its_start(space.setup, photon, ray):
            count += 1
    return count


@inline
def _reaches_its_start(setup: Setup, photon: Photon, ray: Ray) -> bool:
    """Whether a distant light's ray gets to where it starts. It is dimmed by what it passes."""
    geometry = setup.scene.geometry
    if not setup.scene.lights.items[photon.light].is_distant:
        return True
    if closest_hit(geometry.solids, ray.origin, -ray.direction, FAR, setup.tracer).instance != NOTHING:
        return False
    if closest_hit(geometry.optics, ray.origin, -ray.direction, FAR, setup.tracer).instance != NOTHING:
        return False  # the photons of that one stand for this ray
    backwards = local(Ray)
    set_ray(backwards, ray.origin, -ray.direction, FAR, NOTHING)
    photon.power *= transmittance(setup, photon.lanes, backwards, False)
    return lane_max(abs(photon.power)) > 0.0


@entry
def light_tracer(job: LightJob, space: LightWorkspace) -> None:
    space.setup.scene = job.scene
    space.setup.settings = job.settings
    space.setup.tracer = space.tracer
    space.point.setup = space.setup
    space.point.path = space.path
    space.point.surface = space.shaded
    start_path(space.path, RAY, False)
    space.path.bounces = 1  # so that a material adds no light of its own
    space.path.sees_lights = False
    space.waiting = 0
    end = job.first + job.count
    for first in range(job.first, end, MOST_RAYS):
        count = _launch_all(job, space, first, min(first + MOST_RAYS, end))
        while count:
            closest_hits(job.scene.geometry, space.rays, count, space.tracer)
            kept = 0
            for slot in range(count):
                ray = space.rays[slot]
                if ray.instance != NOTHING and _step(job, space, space.light_paths[ray.owner], ray):
                    copy(ray, space.rays[kept])
                    kept += 1
            _deliver(job, space)
            count = kept
