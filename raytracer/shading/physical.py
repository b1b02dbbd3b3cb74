"""Direct light under `lighting: physical`: the sum over point sources of f · cos · I / d².

Where the BRDF is the better guide, its samples are added light by light, weighted by the power heuristic. A light has
no body, so they need no more than a shadow ray.
"""

from brdf import dispatch as brdfs
from brdf.lanes import emitted
from rayjit.language import Vec, count_bits, inline, load, lowest_bit, noinline, select, splat, sqrt
from rayjit.vectors import PI, frame_around, lane_sum, lanes_in, length, normalize, to_local, vec
from raytracer.geometry.packets import sweep
from raytracer.geometry.records import FAR, WIDTH, ray_at
from raytracer.lights.records import AUTOMATIC, BY_ANGLE, OBJECT, SKY, SUN, Light
from raytracer.lights.tree import MOST_CHOSEN, sample_from_root, sample_lights
from raytracer.sampling.sequences import open_stream, point_of
from raytracer.shading import plain, sources
from raytracer.shading.deposits import add_to_layer, deposit
from raytracer.shading.records import FEW_SOURCES, SHADOW, Vertex, local_frame
from raytracer.shading.shadows import queue_shadow_ray
from raytracer.shading.sources import FROM_BRDF, FROM_LIGHT, FROM_LOBE

SHARED = 2  # the lights of the tree share this many times `light_samples`


@inline
def _second_source(vertex: Vertex, light: Light) -> int:
    """Which of the BRDF's samples to add to the light's own; FROM_LIGHT means none."""
    if vertex.settings.light_sampling != AUTOMATIC or light.measure <= 0.0 or light.grid[0]:
        return FROM_LIGHT
    if light.shape == OBJECT and not vertex.settings.has_shadows:
        return FROM_LIGHT  # a ray finds an object only where nothing hides it
    if vertex.context.wants_help:
        return FROM_BRDF
    if vertex.reflectance.lobe_share <= 0.0:
        return FROM_LIGHT
    if light.shape == SKY:
        return FROM_LOBE
    # The lobe helps only where it is narrower than the light, and points near it.
    light_radius = light.bound if light.shape == SUN else light.bound / length(vertex.context.place)
    lobe_radius = 1.0 / sqrt(PI * vertex.lobe_peak)
    to_light = -light.z if light.shape == SUN else normalize(light.centre - vertex.surface.position)
    apart = length(to_local(local_frame(vertex), to_light) - vertex.reflectance.to_viewer * vec(-1.0, -1.0, 1.0))
    helps = light_radius > 1.5 * lobe_radius and apart < 1.5 * light_radius + 5.0 * lobe_radius
    return FROM_LOBE if helps else FROM_LIGHT


@inline
def _irradiance(vertex: Vertex, live: int) -> float:
    """From some of the packet's sources, per unit of strength."""
    total = splat(0.0)
    for quad in range((vertex.packet.count + 3) >> 2):
        amounts = load(vertex.amounts + 4 * quad) * load(vertex.cosines + 4 * quad)
        total += select(lanes_in(live >> 4 * quad), amounts, 0.0)
    return lane_sum(total)


@noinline
def _reflected(vertex: Vertex, light: Light, index: int, source: int, second: int) -> Vec:
    """From one of the packet's sources, per unit of strength."""
    reflectance = vertex.reflectance
    to_light = sources.towards(vertex, light, index)
    amount = vertex.amounts[index] * vertex.cosines[index]
    if second != FROM_LIGHT:
        density = brdfs.lobe_pdf(reflectance, to_light) if second == FROM_LOBE else brdfs.pdf(reflectance, to_light)
        ratio = min(density * vertex.solid_angles[index], 3e38)
        amount /= 1.0 + ratio * ratio if source == FROM_LIGHT else ratio + 1.0 / ratio
    value = brdfs.evaluate(reflectance, to_light) * amount
    return value * sources.filter_of(vertex, light, index) if sources.is_filtered(vertex, light) else value


@inline
def _add_packet(vertex: Vertex, light: Light, colour: Vec, source: int, second: int) -> None:
    packet = vertex.packet
    matte = vertex.reflectance.diffuse * (1.0 / PI)
    is_plain = second == FROM_LIGHT and brdfs.is_matte(vertex.reflectance) and not sources.is_filtered(vertex, light)
    facing = packet.live
    watched = sources.watched(vertex, colour) if source == FROM_LIGHT else 0.0
    is_settled = True
    if vertex.settings.has_shadows:
        is_settled = sweep(vertex.stage.geometry.solids, packet)
        vertex.path.light_work += packet.work
        vertex.path.blocked += 0 if vertex.path.bounces else count_bits(facing ^ packet.live)
        vertex.shadow_rays += count_bits(facing if is_settled else facing ^ packet.live)
    if watched != 0.0:
        lit, blocked = _irradiance(vertex, packet.live if is_settled else 0), _irradiance(vertex, facing ^ packet.live)
        add_to_layer(vertex, vertex.path, SHADOW, vec(lit + blocked, blocked, 0.0) * watched)
    if is_plain and is_settled:
        deposit(vertex, light.layer, matte * colour * _irradiance(vertex, packet.live))
        return
    total = splat(0.0)
    waiting = packet.live
    vertex.path.light_work += 0 if is_plain else 8 * count_bits(waiting)
    while waiting:
        index = lowest_bit(waiting)
        waiting = waiting & waiting - 1
        irradiance = vertex.amounts[index] * vertex.cosines[index]
        radiance = (matte * irradiance if is_plain else _reflected(vertex, light, index, source, second)) * colour
        if is_settled:
            total += radiance
        else:
            queue_shadow_ray(vertex, light, ray_at(packet, index), packet.reach, radiance, irradiance * watched, True)
    deposit(vertex, light.layer, total)


@noinline
def _add_light(vertex: Vertex, light: Light, wanted: int, factor: float, dimension: int, is_plain: bool) -> None:
    count = sources.face_light(vertex, light, wanted)
    if not count:
        return
    if not (is_plain or vertex.has_frame):
        frame = frame_around(vertex.surface.shading_normal)
        vertex.x = frame.x
        vertex.y = frame.y
        vertex.has_frame = True
    source = FROM_LIGHT
    second = FROM_LIGHT if is_plain else _second_source(vertex, light)
    colour = emitted(light.colour, vertex.lanes) * (light.strength * factor / float(count))
    while True:
        stream = sources.stream_for(vertex, light, dimension + source, count)
        first = 0
        while first < count:
            if is_plain:
                plain.draw(vertex, light, stream, first, min(count - first, WIDTH))
            else:
                sources.draw(vertex, light, stream, first, min(count - first, WIDTH), source)
            if vertex.packet.live:
                _add_packet(vertex, light, colour, source, second)
            first += WIDTH
        if source == second:
            return
        source = second


@inline
def _add_share(vertex: Vertex, index: int, count: int, factor: float, may_be_plain: bool, turn: int) -> None:
    """`turn` tells apart the shares that one light may get from the tree, so that they draw different points."""
    light = vertex.stage.lights.items[index]
    is_plain = may_be_plain and plain.applies(vertex, light)
    # The wavefront's own points for this surface serve one round of the tree; a second would only repeat them.
    if is_plain and ((count <= FEW_SOURCES and turn < MOST_CHOSEN) or not light.dimensions):
        plain.add_sources(vertex, light, count, factor)
    else:
        _add_light(vertex, light, count, factor, vertex.dimension + 4 * index + 4 + (turn << 44), is_plain)


@noinline
def _add_from_tree(vertex: Vertex, wanted: int, may_be_plain: bool) -> None:
    lights = vertex.stage.lights
    surface = vertex.surface
    sampler = vertex.path.sampler
    chosen = vertex.chosen
    rounds = (wanted + MOST_CHOSEN - 1) // MOST_CHOSEN
    for turn in range(rounds):
        u = point_of(sampler, open_stream(sampler, vertex.dimension + 3, rounds), turn)[0]
        if vertex.path.bounces:  # bounces scatter too widely to share a survey
            sample_from_root(lights.tree, chosen, u, surface.position, surface.shading_normal)
        else:
            sample_lights(
                lights.tree, vertex.survey, chosen, wanted // rounds, u, surface.position, surface.shading_normal
            )
        vertex.path.light_work += 4 * chosen.visits + 2 * chosen.count
        for share in range(chosen.count):
            index = chosen.lights[share]
            count = chosen.counts[share]
            factor = chosen.factors[share]
            _add_share(vertex, index, count, factor / float(rounds), may_be_plain, turn * MOST_CHOSEN + share)


@inline
def add_direct_light(vertex: Vertex) -> None:
    lights = vertex.stage.lights
    reflectance = vertex.reflectance
    path = vertex.path
    vertex.context.normal = vertex.surface.shading_normal
    vertex.context.limit = FAR
    if reflectance.lobe_share > 0.0:
        vertex.lobe_peak = max(brdfs.lobe_pdf(reflectance, reflectance.to_viewer * vec(-1.0, -1.0, 1.0)), 1e-6)
    wanted = 1 if path.bounces else path.light_samples
    may_be_plain = brdfs.is_matte(reflectance) and vertex.settings.light_sampling != BY_ANGLE
    may_be_plain = may_be_plain and not vertex.stage.geometry.has_panes
    for index in range(lights.direct_count):
        _add_share(vertex, index, wanted, 1.0, may_be_plain, 0)
    if lights.has_tree:
        _add_from_tree(vertex, 1 if path.bounces else SHARED * wanted, may_be_plain)
