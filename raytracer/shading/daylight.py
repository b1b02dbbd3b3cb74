"""The sky's direct light in a room, where most of its own samples would end on a wall.

Directions through the openings join the sky's samples and the BRDF's, by the power heuristic. Russian roulette then
drops most of those that carry little weight, or pass through no opening.
"""

from typing import Annotated

from brdf import dispatch as brdfs
from brdf.lanes import emitted
from rayjit.language import Pointer, Struct, Vec, floor, inline, local, lowest_bit, noinline, store
from rayjit.vectors import frame_around, to_local
from raytracer.geometry.records import WIDTH, ray_at, rays_at
from raytracer.lights.openings import densities_through, look_at_openings
from raytracer.lights.records import AUTOMATIC, Light
from raytracer.sampling.sequences import GOLDEN, uniform
from raytracer.shading import batches
from raytracer.shading.batches import FROM_BRDF, FROM_LIGHT, FROM_LOBE, FROM_OPENINGS, LightBatch
from raytracer.shading.point import ShadingPoint, direct_response, local_frame, set_frame
from raytracer.shading.shadows import ShadowQueue, queue_sky_ray

_SURE_WEIGHT = 0.25  # a sample of this weight is always traced


class _Densities(Struct):
    of: Annotated[Pointer[float], WIDTH]


@inline
def is_behind_openings(point: ShadingPoint, batch: LightBatch, light: Light) -> bool:
    settings = point.setup.settings
    if not (light.is_sky and bool(settings.openings) and settings.light_sampling == AUTOMATIC):
        return False
    look_at_openings(settings.openings, batch.openings, point.origin, point.surface.shading_normal)
    return batch.openings.is_indoors or batch.openings.total > 0.0


@inline
def _brdf_strategy(point: ShadingPoint, batch: LightBatch, light: Light) -> int:
    """FROM_LIGHT means none. An even sky's own samples follow the cosine already."""
    view = batch.openings
    if light.is_tinted and (view.is_near or not view.is_indoors):
        return FROM_BRDF
    return FROM_LOBE if point.reflectance.lobe_share > 0.0 else FROM_LIGHT


@inline
def _add_batch(
    point: ShadingPoint,
    batch: LightBatch,
    shadows: ShadowQueue,
    light: Light,
    colour: Vec,
    strategy: int,
    second: int,
    luck: float,
) -> None:
    openings = point.setup.settings.openings
    reflectance = point.reflectance
    view = batch.openings
    through = local(_Densities).of
    watched = batches.watched(point, colour) if strategy == FROM_LIGHT else 0.0
    stray_chance = openings.stray_chance if view.is_indoors and not view.is_near else 1.0
    for quad in range((batch.packet.count + 3) >> 2 if batch.packet.live else 0):
        store(through + 4 * quad, densities_through(openings, view, rays_at(batch.packet, 4 * quad)))
    waiting = batch.packet.live
    while waiting:
        index = lowest_bit(waiting)
        waiting = waiting & waiting - 1
        luck += GOLDEN
        luck -= floor(luck)
        ray = ray_at(batch.packet, index)
        solid_angle = batch.solid_angles[index]
        # Densities, as multiples of the sky's own.
        by_openings = min(through[index] * solid_angle, 1e15)
        if by_openings <= 0.0 and luck >= stray_chance:
            continue
        to_light = to_local(local_frame(point), ray)
        by_brdf = 0.0
        if second != FROM_LIGHT:
            density = (
                brdfs.glossy_pdf(reflectance, to_light) if second == FROM_LOBE else brdfs.pdf(reflectance, to_light)
            )
            by_brdf = min(density * solid_angle, 1e15)
        own = 1.0 if strategy == FROM_LIGHT else by_openings if strategy == FROM_OPENINGS else by_brdf
        weight = own * own / (1.0 + by_brdf * by_brdf + by_openings * by_openings)
        chance = min(weight * (1.0 / _SURE_WEIGHT), 1.0 if by_openings > 0.0 else stray_chance)
        if luck >= chance:
            continue
        irradiance = batch.amounts[index] * batch.cosines[index] / chance
        radiance = direct_response(point, light, to_light) * colour * (irradiance * weight / max(own, 1e-30))
        point.path.light_work += 8
        queue_sky_ray(shadows, point, light, ray, radiance, irradiance * watched, batch.us[index], batch.vs[index])


@noinline
def add_daylight(
    point: ShadingPoint, batch: LightBatch, shadows: ShadowQueue, light: Light, count: int, dimension: int
) -> None:
    """Where `is_behind_openings`."""
    batches.face_light(point, batch, light, count)
    if not point.has_frame:
        set_frame(point, frame_around(point.surface.shading_normal))
    colour = emitted(light.colour, point.lanes) * (light.strength / float(count))
    second = _brdf_strategy(point, batch, light)
    for strategy in range(FROM_OPENINGS + 1):
        if strategy == FROM_LIGHT or strategy == second or (strategy == FROM_OPENINGS and batch.openings.total > 0.0):
            stream = batches.stream_for(point, light, dimension + strategy, count)
            for first in range(0, count, WIDTH):
                batches.draw(point, batch, light, stream, first, min(count - first, WIDTH), strategy)
                luck = uniform(stream.key, stream.start + first)
                _add_batch(point, batch, shadows, light, colour, strategy, second, luck)
