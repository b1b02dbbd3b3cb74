"""Where a path goes next. Each call sets the ray's origin and direction, and says whether the path goes on."""

from brdf import dispatch as brdfs
from rayjit.language import Vec, inline, noinline, splat
from rayjit.vectors import dot, lane_max, to_world
from raytracer.geometry.records import NOTHING, Ray
from raytracer.geometry.surface import just_off
from raytracer.sampling import dimensions
from raytracer.sampling.sequences import (
    pair,
)
from raytracer.shading import maps, specular
from raytracer.shading.paths import MOST_SURFACES, RAY
from raytracer.shading.point import ShadingPoint, local_frame
from raytracer.shading.records import (
    MaterialBinding,
)
from raytracer.shading.reuse import join_group

SURE_SURVIVAL = 0.3  # a path that carries this much is never ended by roulette


@inline
def _uniform_number(point: ShadingPoint) -> float:
    """Until it bounces, a pilot's pair of paths makes the same choices."""
    path = point.path
    index = path.sampler.index
    path.sampler.index = index if path.bounces else path.camera_index
    u = pair(path.sampler, point.dimension + dimensions.SCATTERING)[0]
    path.sampler.index = index
    return u


@noinline
def reflect_or_refract(point: ShadingPoint, binding: MaterialBinding, to_viewer: Vec, ray: Ray) -> bool:
    path = point.path
    surface = point.surface
    colour = maps.specular_colour(binding, surface, point.lanes)
    scattered = specular.scatter(binding.material.specular, surface, colour, to_viewer, _uniform_number(point))
    ray.origin = just_off(surface, to_viewer)
    if dot(scattered.direction, surface.normal) < 0.0:
        ray.origin = surface.position - surface.normal * surface.clearance
    ray.direction = scattered.direction
    path.throughput *= scattered.weight / (scattered.eta * scattered.eta)
    path.in_a_row += 1
    if not scattered.is_straight or binding.material.is_emissive:  # no shadow ray could have come this way
        path.sees_lights = path.may_meet_lights = True
        path.is_from_camera = False
    return path.in_a_row < MOST_SURFACES and lane_max(abs(path.throughput)) > 0.0


@noinline
def _glossy_bounce(point: ShadingPoint, u: float, v: float) -> tuple[Vec, Vec]:
    to_light = brdfs.sample(point.reflectance, u, v)
    density = brdfs.pdf(point.reflectance, to_light)
    weight = brdfs.evaluate(point.reflectance, to_light) * (to_light.z / density if density > 0.0 else 0.0)
    return to_world(local_frame(point), to_light), weight


@inline
def bounce(point: ShadingPoint, ray: Ray) -> bool:
    """Sample the BRDF, and play Russian roulette."""
    slot = point.slot
    path = point.path
    draws = point.draws
    if point.reflectance.is_matte:
        # The normal plus an even point on the sphere is spread as the cosine.
        direction = point.surface.shading_normal * 1.000001 + draws.on_sphere[slot]
        weight = brdfs.diffuse_of(point.reflectance)
    else:
        direction, weight = _glossy_bounce(point, draws.bounce_u[slot], draws.bounce_v[slot])
    throughput = path.throughput * weight
    if not path.bounces:
        path.sampler.seed = path.bouncer.seed
        path.sampler.index = path.bouncer.index
        if path.group != NOTHING and point.reflectance.is_matte:
            join_group(point.setup.groups, path, point.origin, point.surface.shading_normal)
            path.first_weight = throughput
            throughput = splat(1.0)
    chance = lane_max(abs(throughput)) * (1.0 / SURE_SURVIVAL if path.bounces else 1e6)
    chance = min(chance, 1.0 if path.bounces < 32 else 0.95)
    path.throughput = throughput * (1.0 / chance)
    path.start = RAY
    path.in_a_row = 0
    path.bounces += 1
    path.sees_lights = path.is_from_camera = path.may_meet_lights = False
    ray.origin = point.origin
    ray.direction = direction
    return draws.roulette[slot] < chance
