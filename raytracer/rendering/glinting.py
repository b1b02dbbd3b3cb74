"""Follow the lobes of the virtual lights that glint, and splat where they land. See `shading.glints`."""

from brdf import dispatch as brdfs
from rayjit.language import Vec, inline, local, noinline, splat
from rayjit.vectors import PI, dot, normalize, to_world
from raytracer.geometry.records import FAR, NOTHING, Ray
from raytracer.geometry.surface import describe
from raytracer.geometry.traversal import MOST_RAYS, closest_in, set_ray
from raytracer.rendering.light_jobs import LightJob, LightPath, LightWorkspace
from raytracer.rendering.light_walk import land, response, scatter_freely, turn_to
from raytracer.rendering.splatting import deliver_splats, queue_splat, sight_of
from raytracer.sampling.regions import region_of
from raytracer.sampling.sequences import SOBOL, mixed, pair, uniform
from raytracer.shading.frozen import copy_frozen
from raytracer.shading.glints import brightness_of, odds_of_direction, odds_of_place, unsplatted_share
from raytracer.shading.point import local_frame
from raytracer.shading.shadows import CONNECTION_REACH
from raytracer.shading.transmittance import transmittance
from raytracer.shading.virtual_lights import (
    Connection,
    VirtualLight,
    VirtualLights,
    describe_connection,
    per_draw_of,
    shared_intensity,
)

_ALONG_LOBE = 0.95  # the share of a light's rays; the rest make sure of every direction
_LOBE = 0  # the sampler's dimension


@inline
def _stand_at(space: LightWorkspace, source: VirtualLight) -> None:
    gloss = source.gloss
    copy_frozen(gloss, space.frozen)
    space.surface.normal = normalize(source.normal)
    space.surface.shading_normal = gloss.z
    space.point.x = gloss.x
    space.point.y = gloss.y
    space.point.lanes = space.shared_bands.lanes


@inline
def _turn_to_light(space: LightWorkspace) -> None:
    turn_to(space, to_world(local_frame(space.point), space.frozen.to_light))


@inline
def _launch(
    job: LightJob, space: LightWorkspace, source: VirtualLight, light_path: LightPath, ray: Ray, expected: float
) -> bool:
    """One of the rays of the light that the point stands at, of which so many are expected."""
    photon = light_path.photon
    reflectance = space.point.reflectance
    _turn_to_light(space)
    reflectance.lobe_share = max(reflectance.lobe_share, _ALONG_LOBE)
    u, v = pair(photon.sampler, _LOBE)
    onward, density = scatter_freely(space, u, v)
    if not density > 0.0:
        return False
    photon.power = splat(1.0 / (density * expected))
    light_path.source = source
    light_path.intensity = source.colour * response(space, onward)
    brightness = brightness_of(reflectance, reflectance.lobe_share, space.frozen.to_light)
    light_path.glint_odds = brightness / job.settings.virtual_lights.extents[source.region].direct.scarcity
    light_path.layer = source.layer
    set_ray(ray, source.position, onward, FAR, NOTHING)
    return brightness > 0.0


@inline
def _left_to_bounces(lights: VirtualLights, space: LightWorkspace, light_path: LightPath, density: float) -> Vec:
    """Of a light's intensity towards the point, whose bounces head for it with this density."""
    source = light_path.source
    to_viewer = space.point.origin - source.position
    cosine = dot(normalize(to_viewer), normalize(source.normal))
    receiver = region_of(lights.receivers, space.surface.position, space.surface.normal)
    per_draw = per_draw_of(lights.links[receiver].to[source.region], lights.efforts[0].candidates)
    connection = local(Connection)
    describe_connection(
        connection, lights.extents[source.region], per_draw, density * cosine / dot(to_viewer, to_viewer)
    )
    connection.bounces_left = 0
    shared = shared_intensity(lights, source, connection, light_path.photon.lanes, to_viewer)
    return light_path.intensity - shared * (source.strength * cosine)


@inline
def _land(job: LightJob, space: LightWorkspace, light_path: LightPath, ray: Ray) -> None:
    photon = light_path.photon
    point = space.point
    lights = job.settings.virtual_lights
    describe(space.surface, job.scene.geometry.solids.instances, ray)
    if not land(space, job.scene.bindings[ray.instance], photon, -ray.direction):
        return
    pixel, radiance = sight_of(job, space, photon)
    if pixel == NOTHING:
        return
    to_light = normalize(ray.origin - point.origin)
    density = (
        brdfs.pdf(point.reflectance, space.frozen.to_light)
        if not point.reflectance.is_matte
        else dot(to_light, space.surface.shading_normal) / PI
    )
    odds = odds_of_place(lights.glints, point.origin) * odds_of_direction(density, 1.0)
    radiance *= _left_to_bounces(lights, space, light_path, density) * (
        1.0 - unsplatted_share(light_path.glint_odds * odds)
    )
    set_ray(ray, point.origin, ray.origin - point.origin, CONNECTION_REACH, NOTHING)
    queue_splat(job, space, light_path, pixel, radiance * transmittance(space.setup, photon.lanes, ray, False))


@noinline
def _land_all(job: LightJob, space: LightWorkspace, count: int) -> None:
    closest_in(job.scene.geometry.solids, space.rays, count, space.tracer)
    for slot in range(count):
        if space.rays[slot].instance != NOTHING:
            _land(job, space, space.light_paths[slot], space.rays[slot])
    deliver_splats(job, space)


@noinline
def splat_glints(job: LightJob, space: LightWorkspace) -> None:
    count = 0
    space.path.bands = space.shared_bands
    for slot in range(MOST_RAYS):
        space.light_paths[slot].photon.lanes = space.shared_bands.lanes
        space.light_paths[slot].photon.sampler.kind = SOBOL
    for index in range(job.count):
        source = job.glinting[index]
        if not source.may_glint:
            continue
        _stand_at(space, source)
        _turn_to_light(space)
        expected = job.settings.virtual_lights.glints.rays * space.point.reflectance.lobe_share
        key = mixed(job.sequence, job.first + index)
        for turn in range(int(expected + uniform(key, 0))):
            light_path = space.light_paths[count]
            light_path.photon.sampler.seed = key
            light_path.photon.sampler.index = turn
            count += 1 if _launch(job, space, source, light_path, space.rays[count], expected) else 0
            if count == MOST_RAYS:
                _land_all(job, space, count)
                _stand_at(space, source)
                count = 0
    if count:
        _land_all(job, space, count)
