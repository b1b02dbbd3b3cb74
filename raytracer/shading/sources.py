"""Draw a packet of one light's point sources for the surface at hand. Both lighting models sum over these."""

from brdf import dispatch as brdfs
from brdf.lanes import from_rgb
from rayjit.language import Vec, bits, count_bits, inline, local, noinline, splat, sqrt, store
from rayjit.vectors import (
    Vecs,
    all_to_world,
    dot,
    dots,
    dots_with,
    lane_max,
    length,
    normalize,
    spread,
    to_local,
    to_world,
    with_vector,
)
from raytracer.geometry.packets import cast_shadows
from raytracer.geometry.records import FAR, NOTHING, ray_at, set_rays
from raytracer.geometry.surface import Surface, add_coordinates, describe
from raytracer.geometry.traversal import closest_hit
from raytracer.lights import dispatch as shapes
from raytracer.lights.emission import falloff_at, pattern_towards
from raytracer.lights.records import BY_AREA, COSINE, OBJECT, Light, LightSamples, axes_of
from raytracer.sampling.sequences import Numbers, Stream, in_cells, numbers, open_stream, open_stream_in_step
from raytracer.sampling.textures import filtered
from raytracer.shading.deposits import as_rgb
from raytracer.shading.maps import painted
from raytracer.shading.records import Vertex, local_frame
from raytracer.shading.specular import MOST_SURFACES, through_panes

FROM_LIGHT, FROM_LOBE, FROM_BRDF = range(3)
# Shadow rays stop this far short of a light, and so of any surface flush with it, as a share of the coordinates.
CLEARANCE = 6e-6


@inline
def margin_of(vertex: Vertex, light: Light) -> float:
    return CLEARANCE * (lane_max(abs(vertex.context.origin) + abs(light.centre)) + light.half.w)


@inline
def _lies_on(vertex: Vertex, light: Light, margin: float) -> bool:
    """A surface gets nothing from a light that it is part of or flush with, on whichever side rounding has put it."""
    surface = vertex.surface
    if surface.clearance <= 0.0 or light.shape == OBJECT:
        return False
    is_flush = light.is_flat and abs(vertex.context.place.z) < margin and abs(dot(surface.normal, light.z)) > 0.999
    return is_flush or light.instance == surface.instance.index


@inline
def face_light(vertex: Vertex, light: Light, wanted: int) -> int:
    """Prepare to draw from a light, and return how many sources it takes when `wanted` are asked for, or 0."""
    context, packet = vertex.context, vertex.packet
    shapes.prepare(
        light, context, vertex.surface.position, BY_AREA if light.grid[0] else vertex.settings.light_sampling
    )
    packet.origin = context.origin
    packet.ignored = light.instance
    margin = margin_of(vertex, light)
    if _lies_on(vertex, light, margin):
        return 0
    if light.shape == OBJECT:
        packet.reach = 1.0 - 1e-6
    elif light.is_distant:
        packet.reach = FAR
    else:
        gap = (
            abs(context.place.z) if light.is_flat and light.half.w > margin else max(length(context.place), light.bound)
        )
        packet.reach = max(
            1.0 - margin / gap, 0.5 if light.pattern.kind == COSINE else 0.999
        )  # the others shine edge-on
    if light.grid[0]:
        return light.grid[0] * light.grid[1] * light.grid[2]
    return wanted if light.dimensions else 1


@inline
def stream_for(vertex: Vertex, light: Light, dimension: int, count: int) -> Stream:
    # In step, a volume's third number would repeat the pixel's, and classic lighting would clamp lights that repeat
    # each other's. Neither would converge.
    if vertex.path.surfaces == 1 and light.dimensions < 3 and not vertex.stage.is_classic:
        return open_stream_in_step(vertex.path.sampler, dimension, count)
    return open_stream(vertex.path.sampler, dimension, count)


@noinline
def _met_by_brdf(vertex: Vertex, light: Light, drawn: Numbers, source: int) -> LightSamples:
    directions = spread(splat(0.0))
    for lane in range(4):
        if source == FROM_LOBE:
            chosen = brdfs.sample_lobe(vertex.reflectance, drawn.u[lane], drawn.v[lane])
        else:
            chosen = brdfs.sample(vertex.reflectance, drawn.u[lane], drawn.v[lane])
        directions = with_vector(
            directions, lane, to_local(axes_of(light), normalize(to_world(local_frame(vertex), chosen)))
        )
    return shapes.intersect(light, vertex.context, directions, drawn.w)


@inline
def _shift(vertex: Vertex, light: Light) -> Vec:
    """From where rays start to the surface, so that they still end on the light."""
    return splat(0.0) if light.is_distant else vertex.surface.position - vertex.packet.origin


@noinline
def draw(vertex: Vertex, light: Light, stream: Stream, first: int, count: int, source: int) -> None:
    """Fill the packet with sources `first` onwards. Those that face the surface and give it light are live."""
    packet = vertex.packet
    axes = axes_of(light)
    live = 0
    normal = to_local(axes, vertex.surface.shading_normal)
    shift = _shift(vertex, light)
    dimensions = light.dimensions if source == FROM_LIGHT else max(light.dimensions, 2)
    for quad in range((count + 3) >> 2):
        at = 4 * quad
        if light.grid[0]:
            drawn = in_cells(first + at, 1, light.grid[0], light.grid[1], light.grid[2], 0)
        else:
            drawn = numbers(vertex.path.sampler, stream, first + at, dimensions)
        sources = (
            shapes.sample(light, vertex.context, drawn)
            if source == FROM_LIGHT
            else _met_by_brdf(vertex, light, drawn, source)
        )
        offset = sources.offset
        closeness = 1.0 / sqrt(dots(offset, offset))
        amounts = sources.weight * pattern_towards(light, offset, closeness) * falloff_at(light, closeness)
        cosines = dots_with(offset, normal) * closeness
        rays = all_to_world(axes, offset)
        set_rays(packet, at, Vecs(rays.x + shift.x, rays.y + shift.y, rays.z + shift.z))
        store(vertex.amounts + at, amounts)
        store(vertex.cosines + at, cosines)
        store(vertex.solid_angles + at, sources.solid_angle)
        store(vertex.us + at, sources.u)
        store(vertex.vs + at, sources.v)
        live |= bits((amounts * cosines > 0.0) & (amounts > 0.0) & (amounts < 1e37)) << at
    packet.count = count
    packet.live = live & ~(-2 << count - 1)


@inline
def test_visibility(vertex: Vertex) -> None:
    if vertex.packet.live and vertex.settings.has_shadows:
        vertex.shadow_rays += count_bits(vertex.packet.live)
        cast_shadows(vertex.stage.geometry.solids, vertex.packet, vertex.tracer)


@inline
def towards(vertex: Vertex, light: Light, index: int) -> Vec:
    """The direction of a source, in the surface's frame."""
    return to_local(local_frame(vertex), normalize(ray_at(vertex.packet, index) - _shift(vertex, light)))


@inline
def is_filtered(vertex: Vertex, light: Light) -> bool:
    return light.is_tinted or vertex.stage.geometry.has_panes


@inline
def _object_tint(vertex: Vertex, light: Light, ray: Vec) -> Vec:
    stage = vertex.stage
    surface = local(Surface)
    origin = vertex.packet.origin
    for _ in range(MOST_SURFACES):
        hit = closest_hit(stage.geometry.solids, origin, ray, FAR, vertex.tracer)
        if hit.instance == NOTHING:
            break
        describe(surface, stage.geometry.solids.instances, hit)
        if hit.instance == light.instance:
            add_coordinates(surface)
            return painted(splat(1.0), stage.bindings[hit.instance].material.emissive_map, surface, vertex.lanes)
        origin = surface.position - surface.normal * surface.clearance  # matters only without shadows
    return splat(0.0)


@noinline
def filter_of(vertex: Vertex, light: Light, index: int) -> Vec:
    """What a source's own texture, and the panes on its way, do to its colour."""
    ray = ray_at(vertex.packet, index)
    tint = splat(1.0)
    if light.texture:
        tint = from_rgb(filtered(light.texture, vertex.us[index], vertex.vs[index]), vertex.lanes)
    elif light.is_tinted:
        tint = _object_tint(vertex, light, ray)
    return (
        tint * through_panes(vertex, ray) if vertex.stage.geometry.has_panes and vertex.settings.has_shadows else tint
    )


@inline
def watched(vertex: Vertex, colour: Vec) -> float:
    """What a unit of a light's irradiance adds to the shadow layer."""
    return dot(as_rgb(vertex.path, colour), splat(1.0)) if vertex.layer_count and not vertex.path.bounces else 0.0
