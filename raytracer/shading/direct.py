"""Next-event estimation, the direct light of `lighting: physical`: the sum over point sources of f · cos · I / d².

Where the BRDF is the better guide, its samples are added light by light, weighted by the power heuristic. A light has
no body, so they need no more than a shadow ray.
"""

from brdf import dispatch as brdfs
from brdf.lanes import emitted
from rayjit.language import (
    Struct,
    Vec,
    count_bits,
    inline,
    load,
    lowest_bit,
    noinline,
    select,
    splat,
    sqrt,
)
from rayjit.vectors import PI, frame_around, lane_max, lane_sum, lanes_in, length, to_world, vec
from raytracer.geometry.packets import is_clear_of, sweep
from raytracer.geometry.records import WIDTH, ray_at
from raytracer.lights.records import (
    AUTOMATIC,
    OVER_GLOBE,
    Light,
    is_met_by_rays,
)
from raytracer.lights.tree import MOST_CHOSEN, ChosenLights, CutWeights, sample_from_root, sample_lights
from raytracer.sampling import dimensions
from raytracer.sampling.sequences import (
    open_stream,
    point_of,
)
from raytracer.shading import batches, short_cuts
from raytracer.shading.batches import FROM_BRDF, FROM_LIGHT, FROM_LOBE, LightBatch
from raytracer.shading.daylight import add_daylight, is_behind_openings
from raytracer.shading.deposits import SHADOW, add_to_layer, deposit
from raytracer.shading.draws import FEW_SOURCES
from raytracer.shading.point import ShadingPoint, direct_response, local_frame, set_frame
from raytracer.shading.shadows import ShadowQueue, queue_shadow_ray

_BROADEST_HIGHLIGHT = 0.3  # its lobe's radius
SHARED = 2  # the lights of the tree share this many times `light_samples`


class DirectLighting(Struct):
    """Room for next-event estimation at one point, and the shadow rays that earlier points have left."""

    lobe_axis: Vec  # of the point's lobe
    lobe_radius: float  # in radians
    batch: LightBatch
    cut: CutWeights
    chosen: ChosenLights
    shadows: ShadowQueue


@inline
def _angles(point: ShadingPoint, lighting: DirectLighting, light: Light) -> tuple[float, float]:
    """About the light's radius, and how far it is from the lobe's axis, in radians."""
    offset = -light.z if light.is_distant else light.centre - point.surface.position
    closeness = 1.0 / length(offset)
    return light.bound * closeness, length(offset * closeness - lighting.lobe_axis)


@inline
def _lobe_helps(lighting: DirectLighting, radius: float, apart: float) -> bool:
    """Only where it is narrower than the light, and points near it."""
    return radius > 1.5 * lighting.lobe_radius and apart < 1.5 * radius + 5.0 * lighting.lobe_radius


@inline
def _is_in_highlight(point: ShadingPoint, lighting: DirectLighting, radius: float, apart: float) -> bool:
    """Of a curved surface, where it is often too thin for the pilot to find, and has most of a pixel's noise."""
    is_near = radius > 0.3 * lighting.lobe_radius and apart < radius + 1.5 * lighting.lobe_radius
    return is_near and lighting.lobe_radius < _BROADEST_HIGHLIGHT and point.surface.instance.is_curved


@inline
def _second_strategy(point: ShadingPoint, lighting: DirectLighting, light: Light) -> int:
    """Which of the BRDF's samples to add to the light's own; FROM_LIGHT means none."""
    if point.setup.settings.light_sampling != AUTOMATIC or not is_met_by_rays(light):
        return FROM_LIGHT
    if light.is_object and not point.setup.settings.has_shadows:
        return FROM_LIGHT  # a ray finds an object only where nothing hides it
    if lighting.batch.context.wants_help:
        return FROM_BRDF
    if point.reflectance.lobe_share <= 0.0:
        return FROM_LIGHT
    if light.is_sky:
        return FROM_LOBE
    radius, apart = _angles(point, lighting, light)
    return FROM_LOBE if _lobe_helps(lighting, radius, apart) else FROM_LIGHT


@inline
def _irradiance(batch: LightBatch, live: int) -> float:
    """From some of the packet's sources, per unit of strength."""
    total = splat(0.0)
    for quad in range((batch.packet.count + 3) >> 2):
        amounts = load(batch.amounts + 4 * quad) * load(batch.cosines + 4 * quad)
        total += select(lanes_in(live >> 4 * quad), amounts, 0.0)
    return lane_sum(total)


@noinline
def _reflected(point: ShadingPoint, batch: LightBatch, light: Light, index: int, strategy: int, second: int) -> Vec:
    """From one of the packet's sources, per unit of strength."""
    reflectance = point.reflectance
    to_light = batches.towards(point, batch, light, index)
    amount = batch.amounts[index] * batch.cosines[index]
    if second != FROM_LIGHT:
        density = brdfs.glossy_pdf(reflectance, to_light) if second == FROM_LOBE else brdfs.pdf(reflectance, to_light)
        ratio = min(density * batch.solid_angles[index], 3e38)
        amount /= 1.0 + ratio * ratio if strategy == FROM_LIGHT else ratio + 1.0 / ratio
    value = direct_response(point, light, to_light) * amount
    return value * batches.tint_of(point, batch, light, index) if light.is_tinted else value


@inline
def _add_batch(
    point: ShadingPoint, lighting: DirectLighting, light: Light, colour: Vec, strategy: int, second: int
) -> None:
    batch = lighting.batch
    packet = batch.packet
    constant_f = brdfs.diffuse_of(point.reflectance) * (1.0 / PI)
    is_even = second == FROM_LIGHT and point.reflectance.is_matte and not light.is_tinted
    facing = packet.live
    watched = batches.watched(point, colour) if strategy == FROM_LIGHT else 0.0
    is_settled = True
    if point.setup.settings.has_shadows:
        geometry = point.setup.scene.geometry
        is_settled = sweep(geometry.solids, packet)
        point.path.light_work += packet.work
        if geometry.has_non_opaque and is_settled and packet.live:
            is_settled = is_clear_of(geometry.non_opaque, packet)
        point.path.blocked += 0 if point.path.bounces else count_bits(facing ^ packet.live)
        point.setup.tally.shadow_rays += count_bits(facing if is_settled else facing ^ packet.live)
    if watched != 0.0:
        lit = _irradiance(batch, packet.live if is_settled else 0)
        blocked = _irradiance(batch, facing ^ packet.live)
        add_to_layer(point.setup, point.path, SHADOW, vec(lit + blocked, blocked, 0.0) * watched)
    if is_even and is_settled:
        deposit(point, light.layer, constant_f * colour * _irradiance(batch, packet.live))
        return
    total = splat(0.0)
    waiting = packet.live
    point.path.light_work += 0 if is_even else 8 * count_bits(waiting)
    while waiting:
        index = lowest_bit(waiting)
        waiting = waiting & waiting - 1
        irradiance = batch.amounts[index] * batch.cosines[index]
        radiance = (
            constant_f * irradiance if is_even else _reflected(point, batch, light, index, strategy, second)
        ) * colour
        if is_settled:
            total += radiance
        else:
            queue_shadow_ray(
                lighting.shadows,
                point,
                light,
                ray_at(packet, index),
                packet.reach,
                radiance,
                irradiance * watched,
                True,
            )
    deposit(point, light.layer, total)


@noinline
def _add_light(
    point: ShadingPoint,
    lighting: DirectLighting,
    light: Light,
    wanted: int,
    factor: float,
    dimension: int,
    cuts_short: bool,
) -> None:
    batch = lighting.batch
    count = batches.face_light(point, batch, light, wanted)
    if not count:
        return
    if not (cuts_short or point.has_frame):
        set_frame(point, frame_around(point.surface.shading_normal))
    strategy = FROM_LIGHT
    second = FROM_LIGHT if cuts_short else _second_strategy(point, lighting, light)
    colour = emitted(light.colour, point.lanes) * (light.strength * factor / float(count))
    while True:
        stream = batches.stream_for(point, light, dimension + strategy, count)
        first = 0
        while first < count:
            if cuts_short:
                short_cuts.draw(point, batch, light, stream, first, min(count - first, WIDTH))
            else:
                batches.draw(point, batch, light, stream, first, min(count - first, WIDTH), strategy)
            if batch.packet.live:
                _add_batch(point, lighting, light, colour, strategy, second)
            first += WIDTH
        if strategy == second:
            return
        strategy = second


@inline
def _add_share(point: ShadingPoint, lighting: DirectLighting, index: int, count: int, factor: float, turn: int) -> None:
    """`turn` tells apart the shares that one light may get from the tree, so that they draw different points."""
    light = point.setup.scene.lights.items[index]
    cuts_short = short_cuts.applies(point, light)
    # The wavefront's own points for this surface serve one round of the tree; a second would only repeat them.
    is_drawn = cuts_short and ((count <= FEW_SOURCES and turn < MOST_CHOSEN) or not light.dimensions)
    if point.reflectance.lobe_share > 0.0 and light.dimensions:
        radius, apart = _angles(point, lighting, light)
        is_drawn &= not _lobe_helps(lighting, radius, apart)
        if not (point.path.bounces or light.is_sky) and _is_in_highlight(point, lighting, radius, apart):
            count *= point.setup.settings.highlight_samples
            is_drawn &= point.setup.settings.highlight_samples == 1
    if is_drawn and light.short_cut == OVER_GLOBE:
        short_cuts.add_globe_sources(point, lighting.shadows, light, count, factor)
    elif is_drawn:
        short_cuts.add_sources(point, lighting.shadows, light, count, factor)
    else:
        cuts_short &= point.reflectance.is_matte and light.short_cut != OVER_GLOBE
        _add_light(
            point, lighting, light, count, factor, point.dimension + dimensions.of_light(index, turn), cuts_short
        )


@noinline
def _add_from_tree(point: ShadingPoint, lighting: DirectLighting, wanted: int) -> None:
    lights = point.setup.scene.lights
    surface = point.surface
    sampler = point.path.sampler
    chosen = lighting.chosen
    rounds = (wanted + MOST_CHOSEN - 1) // MOST_CHOSEN
    for turn in range(rounds):
        u = point_of(sampler, open_stream(sampler, point.dimension + dimensions.LIGHT_CHOICE, rounds), turn)[0]
        if point.path.bounces:  # bounces scatter too widely to share a cut's weights
            sample_from_root(lights.tree, chosen, u, surface.position, surface.shading_normal)
        else:
            sample_lights(
                lights.tree, lighting.cut, chosen, wanted // rounds, u, surface.position, surface.shading_normal
            )
        point.path.light_work += 4 * chosen.visits + 2 * chosen.count
        for share in range(chosen.count):
            index = chosen.lights[share]
            count = chosen.counts[share]
            factor = chosen.factors[share]
            _add_share(point, lighting, index, count, factor / float(rounds), turn * MOST_CHOSEN + share)


@inline
def add_direct_light(point: ShadingPoint, lighting: DirectLighting, includes_light_all_around: bool) -> None:
    """Light all around is that of even skies and endless planes."""
    lights = point.setup.scene.lights
    reflectance = point.reflectance
    path = point.path
    if reflectance.lobe_share > 0.0:
        axis = brdfs.mirror_direction(reflectance)
        lighting.lobe_axis = to_world(local_frame(point), axis)
        lighting.lobe_radius = 1.0 / sqrt(PI * max(brdfs.glossy_pdf(reflectance, axis), 1e-6))
        path.path_work += point.setup.settings.glossy_work
    wanted = 1 if path.bounces else path.light_samples
    for index in range(lights.direct_count):
        light = lights.items[index]
        if light.is_all_around and not includes_light_all_around:
            continue
        if is_behind_openings(point, lighting.batch, light):
            dimension = point.dimension + dimensions.of_light(index, 0)
            is_worthy = path.bounces > 0 and lane_max(abs(path.throughput)) * path.worth > 1.0
            add_daylight(point, lighting.batch, lighting.shadows, light, 4 if is_worthy else wanted, dimension)
        else:
            _add_share(point, lighting, index, wanted, 1.0, 0)
    if lights.has_tree:
        _add_from_tree(point, lighting, 1 if path.bounces else SHARED * wanted)
