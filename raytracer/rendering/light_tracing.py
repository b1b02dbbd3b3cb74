"""The kernel that traces paths from the lights. Wherever they land, they leave either a splat or a virtual light.

Splats come only from those whose first chain of mirrors and glass `shading.caustics` leaves to them.
"""

from brdf import dispatch as brdfs
from rayjit.entry import entry
from rayjit.language import Vec, copy, inline, local, noinline, sqrt, view
from rayjit.vectors import PI, TWO_PI, dot, lane_max, lane_sum
from raytracer.caustics.photons import WAVELENGTH, Photon, launch, next_numbers, pass_optic
from raytracer.caustics.sources import fading
from raytracer.geometry.lone_rays import closest_hit
from raytracer.geometry.opacity import clear_decal, opacity_at
from raytracer.geometry.records import FAR, NOTHING, Ray
from raytracer.geometry.surface import describe, just_beyond, just_off
from raytracer.geometry.traversal import MOST_RAYS, closest_hits, set_ray
from raytracer.learning.emitting import emit
from raytracer.rendering.glinting import splat_glints
from raytracer.rendering.light_jobs import LightJob, LightPath, LightWorkspace
from raytracer.rendering.light_walk import land, response, scatter, turn_to
from raytracer.rendering.splatting import deliver_splats, queue_splat, sight_of
from raytracer.rendering.tilted_normals import add_light_from_below
from raytracer.rendering.wavelengths import choose_wavelengths, use_shared_bands
from raytracer.sampling.regions import bounded_region_of
from raytracer.sampling.sequences import SOBOL, mixed, pair
from raytracer.shading.caustics import LIGHT_PATHS, class_of, finder_of, is_left_to_highlight
from raytracer.shading.frozen import FrozenBrdf, bytes_of, copy_frozen
from raytracer.shading.paths import MOST_LAYERS, RAY, start_path
from raytracer.shading.point import local_frame
from raytracer.shading.records import MaterialBinding
from raytracer.shading.setup import Setup
from raytracer.shading.translucency import goes_through, turn_over
from raytracer.shading.transmittance import transmittance
from raytracer.shading.virtual_lights import LEAST_ALBEDO, lobe_of, sketch_of_lobe

_LEAST_MATTE = 0.05  # of a virtual light's strength, in its sketch: no direction must go without
_LEAST_WAY = 0.15  # the chance of landing on a surface with Whitted's terms, and of going on
_LONG_WAY, _LAST_STRETCH = 32.0, 1e-3  # times the coordinates where it ends; and the share that is traced again


@inline
def _leave_virtual_light(job: LightJob, space: LightWorkspace, light_path: LightPath, to_light: Vec) -> None:
    photon = light_path.photon
    reflectance = space.point.reflectance
    surface = space.surface
    region = bounded_region_of(job.sources, job.bounds, surface.position, surface.normal) if job.sources else 0
    if region == NOTHING:
        return
    matte = photon.power * brdfs.diffuse_of(reflectance) * (1.0 / PI)
    is_direct = not (light_path.bounces or photon.is_bent)
    may_glint = is_direct and reflectance.lobe_share > 0.0 and job.scene.lights.items[photon.light].is_small
    axis, albedo, width = surface.normal, 0.0 if reflectance.is_matte else LEAST_ALBEDO, 1.0
    if reflectance.lobe_share > 0.0:
        axis, albedo, width = lobe_of(reflectance, local_frame(space.point))
        albedo = albedo if width * TWO_PI * (job.sharpest_glint if is_direct else job.sharpest) > 1.0 else LEAST_ALBEDO
    lobe = lane_sum(abs(photon.power)) * (albedo / PI)
    flat = lane_sum(abs(matte))
    strength = flat + lobe * max(0.5 / sqrt(width), 1.0)  # about the root mean square, which gives the least variance
    if not strength < FAR:
        job.dropped_samples += 1
    if not 0.0 < strength < FAR:
        return
    gloss = job.glosses + job.gloss_bytes
    job.gloss_bytes += 0 if reflectance.is_matte else bytes_of(space.frozen)
    job.made += 1
    if job.made > job.capacity or job.gloss_bytes > job.gloss_capacity:
        return
    light = job.virtual_lights[job.made - 1]
    light.colour = matte if reflectance.is_matte else photon.power
    light.gloss = view(FrozenBrdf, 0 if reflectance.is_matte else gloss)
    if not reflectance.is_matte:
        copy_frozen(space.frozen, light.gloss)
    light.bounces = light_path.bounces
    light.layer = light_path.layer
    light.strength = strength
    light.is_direct = is_direct
    light.may_glint = may_glint
    light.region = region
    light.cell = photon.cell
    light.position = just_off(surface, to_light)
    light.normal = surface.normal * max(flat / strength, _LEAST_MATTE)
    light.lobe = sketch_of_lobe(axis, lobe / strength, width)


@inline
def _is_left_to_bounces(job: LightJob, space: LightWorkspace, light_path: LightPath, is_seen: bool) -> bool:
    """At a point that faces its viewer, as `response` leaves it. The camera's paths make the same choices."""
    point = space.point
    photon = light_path.photon
    if point.reflectance.is_matte:
        return False
    light = job.scene.lights.items[photon.light]
    density = brdfs.pdf(point.reflectance, space.frozen.to_light)
    ends_smooth_chain = not (light_path.bounces or photon.is_frosted)
    if ends_smooth_chain and is_left_to_highlight(job.settings.caustics, light, density):
        return True
    return is_seen and density > job.settings.caustics.sharp and not (ends_smooth_chain and light.is_small)


@inline
def _join_to_camera(job: LightJob, space: LightWorkspace, light_path: LightPath) -> None:
    pixel, radiance = sight_of(job, space, light_path.photon)
    if pixel != NOTHING and not _is_left_to_bounces(job, space, light_path, True):
        queue_splat(job, space, light_path, pixel, radiance)


@inline
def _bounce(job: LightJob, space: LightWorkspace, light_path: LightPath, ray: Ray) -> bool:
    photon = light_path.photon
    u, v = next_numbers(photon)
    onward, density = scatter(job, space, not light_path.bounces, u, v)
    if not density > 0.0:
        return False
    power = photon.power * response(space, onward) / density
    if job.splats and _is_left_to_bounces(job, space, light_path, False):
        return False
    if space.point.reflectance.is_matte:  # one that was aimed is weak, but matters
        light_path.landed *= min(dot(onward, space.surface.normal) / (PI * density), 1.0)
    chance = min(
        lane_max(abs(power)) / (light_path.landed * (1.0 - job.sure_loss)), 1.0 if light_path.bounces < 32 else 0.95
    )
    photon.power = power / chance
    photon.in_a_row = 0
    light_path.bounces += 1
    set_ray(ray, just_off(space.surface, -ray.direction), onward, FAR, NOTHING)
    return next_numbers(photon)[0] < chance


@inline
def _lands_first(job: LightJob, light_path: LightPath) -> bool:
    """Whether its chain is this method's to count."""
    photon = light_path.photon
    light = job.scene.lights.items[photon.light]
    chain_class = class_of(photon.chain, photon.light)
    if job.splats and (not photon.is_bent or finder_of(job.settings.caustics, light, chain_class, True) != LIGHT_PATHS):
        return False
    photon.power *= fading(light, photon.travelled)
    light_path.layer = light.layer
    light_path.landed = lane_max(abs(photon.power))
    return light_path.landed > 0.0


@noinline
def _lands(job: LightJob, light_path: LightPath, binding: MaterialBinding) -> bool:
    """Chooses between a surface's BRDF and its Whitted terms."""
    photon = light_path.photon
    if job.splats and not (photon.is_bent or light_path.bounces):
        return False  # direct light is not this method's
    specular = binding.material.specular
    onward = min(max(lane_max(specular.colour.rgb + specular.reflection.rgb), _LEAST_WAY), 1.0 - _LEAST_WAY)
    lands = next_numbers(photon)[0] >= onward
    photon.power /= 1.0 - onward if lands else onward
    return lands


@inline
def _comes_nearer(photon: Photon, ray: Ray) -> bool:
    """From very far off, rounding cannot tell a thin wall's faces apart. Such a ray starts again, near what it met."""
    if ray.distance <= _LONG_WAY * (1.0 + lane_max(abs(ray.origin + ray.direction * ray.distance))):
        return False
    advance = ray.distance * (1.0 - _LAST_STRETCH)
    photon.travelled += 0.0 if photon.is_frosted else advance
    set_ray(ray, ray.origin + ray.direction * advance, ray.direction, FAR, ray.ignored)
    return True


@inline
def _step(job: LightJob, space: LightWorkspace, light_path: LightPath, ray: Ray) -> bool:
    """At what a ray has met. Says whether its path goes on."""
    scene = job.scene
    photon = light_path.photon
    if _comes_nearer(photon, ray):
        return True
    surface = space.surface
    describe(surface, scene.geometry.solids.instances, ray)
    binding = scene.bindings[ray.instance]
    photon.travelled += 0.0 if photon.is_frosted else ray.distance
    has_just_missed = light_path.has_just_missed
    light_path.has_just_missed = False
    if binding.material.specular.tag and not (binding.material.forks and _lands(job, light_path, binding)):
        return pass_optic(scene, photon, surface, ray, False)
    if surface.instance.opacity and next_numbers(photon)[0] >= opacity_at(surface):
        if binding.material.forks:
            return False  # the paths that do not land stand for this one
        set_ray(ray, just_beyond(surface), ray.direction, FAR, NOTHING)
        light_path.has_just_missed = True
        return photon.surfaces < MOST_LAYERS
    if has_just_missed:
        clear_decal(surface, ray)
    if not (light_path.bounces or _lands_first(job, light_path)):
        return False
    space.path.bands = light_path.bands
    if not land(space, binding, photon, -ray.direction):
        return False
    is_through = binding.material.is_translucent and goes_through(space.point, binding, next_numbers(photon)[0])
    add_light_from_below(space, light_path)
    if is_through:
        turn_over(space.point)
        ray.direction = -ray.direction  # as if it had come from the side that it leaves by
    if light_path.bounces > job.settings.bounces:
        return False
    if job.splats:
        _join_to_camera(job, space, light_path)
    if not space.point.reflectance.is_matte:
        turn_to(space, -ray.direction)
    if not job.splats:
        _leave_virtual_light(job, space, light_path, -ray.direction)
    return light_path.bounces < job.settings.bounces and _bounce(job, space, light_path, ray)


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
        if job.settings.is_spectral and bool(job.splats):
            choose_wavelengths(job.spectrometer, light_path.bands, pair(photon.sampler, WAVELENGTH)[0])
        else:
            copy(space.shared_bands, light_path.bands)
        ray = space.rays[count]
        ray.owner = count
        if not job.splats:
            count += 1 if emit(space.setup, job.targets, photon, ray) else 0
        elif launch(space.setup, job.targets, photon, ray) and _reaches_its_start(space.setup, photon, ray):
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


@inline
def _trace_all(job: LightJob, space: LightWorkspace) -> None:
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
            deliver_splats(job, space)
            count = kept


@entry
def light_tracer(job: LightJob, space: LightWorkspace) -> None:
    space.setup.scene = job.scene
    space.setup.settings = job.settings
    space.setup.tracer = space.tracer
    space.point.setup = space.setup
    space.point.path = space.path
    space.point.surface = space.surface
    start_path(space.path, RAY, False)
    use_shared_bands(job.spectrometer, job.settings, space.shared_bands)
    space.waiting = 0
    if job.glinting:
        splat_glints(job, space)
    else:
        _trace_all(job, space)
