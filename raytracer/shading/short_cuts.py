"""The commonest cases of direct light: a point, rectangle, disk or globe that is not near, by its own samples alone.

These kernels give what `batches.draw` and the BRDF would, without the generality that is most of their cost.
"""

from brdf import dispatch as brdfs
from brdf.lanes import emitted
from rayjit.language import (
    Vec,
    bits,
    inline,
    load,
    maximum,
    noinline,
    sqrt,
    store,
    vec4,
)
from rayjit.vectors import (
    PI,
    Vecs,
    all_to_world,
    dot,
    dots,
    dots_with,
    frame_around,
    length,
    normalize,
    pick,
    shifted,
    spread,
    to_local,
)
from raytracer.geometry.records import set_rays
from raytracer.lights.flat import NEAR
from raytracer.lights.records import (
    BY_ANGLE,
    BY_AREA,
    COSINE,
    OVER_DISK,
    OVER_GLOBE,
    Light,
)
from raytracer.sampling.sequences import (
    Stream,
    numbers,
)
from raytracer.sampling.warps import square_to_disk
from raytracer.shading import batches
from raytracer.shading.batches import LightBatch
from raytracer.shading.point import ShadingPoint, direct_response, local_frame
from raytracer.shading.shadows import ShadowQueue, queue_shadow_ray


@inline
def applies(point: ShadingPoint, light: Light) -> bool:
    method = point.setup.settings.light_sampling
    if not light.short_cut or method == (BY_AREA if light.short_cut == OVER_GLOBE else BY_ANGLE):
        return False
    offset = light.centre - point.surface.position
    near = light.bound * (1.0 + 1.0 / NEAR)
    behind = dot(offset, light.z) if light.pattern.kind == COSINE else -1.0  # where any method gives nothing
    return max(dot(offset, offset) - near * near, behind) > 0.0


@noinline
def _distance(offset: Vec) -> float:
    """A call, or LLVM would take the root for flat lights too."""
    return length(offset)


@noinline
def _glossy_response(point: ShadingPoint, light: Light, offset: Vec) -> Vec:
    point.path.light_work += 8
    return direct_response(point, light, to_local(local_frame(point), normalize(offset)))


@inline
def _in_cone(light: Light, to_centre: Vec, x: Vec, y: Vec) -> tuple[Vecs, float]:
    """Offsets to a globe, for points of the unit disk; and its irradiance head-on, per unit of strength."""
    square = dot(to_centre, to_centre)
    distance = sqrt(square)
    radius_squared = light.half.x * light.half.x
    rim = 1.0 + sqrt(1.0 - radius_squared / square)
    depth = radius_squared / (square * rim)
    drop = (x * x + y * y) * depth
    near = distance * (1.0 - drop) - sqrt(maximum(radius_squared - square * drop * (2.0 - drop), 0.0))
    outwards = sqrt((2.0 - drop) * depth) * near
    around = Vecs(x * outwards, y * outwards, (1.0 - drop) * near)
    return all_to_world(frame_around(to_centre / distance), around), 2.0 / (square * rim)


@noinline
def add_globe_sources(point: ShadingPoint, shadows: ShadowQueue, light: Light, count: int, factor: float) -> None:
    """As `add_sources`."""
    surface = point.surface
    draws = point.draws
    first = draws.firsts[point.slot]
    count = min(count, draws.firsts[point.slot + 1] - first)
    to_centre = light.centre - surface.position
    offsets, head_on = _in_cone(light, to_centre, load(draws.disk_x + first), load(draws.disk_y + first))
    cosines = dots_with(offsets, surface.shading_normal) / sqrt(dots(offsets, offsets))
    irradiances = cosines * (head_on * light.strength * factor / float(count))
    colour = emitted(light.colour, point.lanes)
    matte = brdfs.diffuse_of(point.reflectance) * (1.0 / PI)
    watched = batches.watched(point, colour)
    shift = surface.position - point.origin
    reach = max(1.0 - batches.margin_of(point, light) / length(to_centre), 0.999)
    for lane in range(count):
        offset = pick(offsets, lane)
        irradiance = irradiances[lane]
        radiance = (
            (matte if point.reflectance.is_matte else _glossy_response(point, light, offset)) * colour * irradiance
        )
        queue_shadow_ray(
            shadows, point, light, offset + shift, reach, radiance, irradiance * watched, cosines[lane] > 0.0
        )


@inline
def add_sources(point: ShadingPoint, shadows: ShadowQueue, light: Light, count: int, factor: float) -> None:
    """One by one, at the points that the wavefront has drawn for this surface."""
    surface = point.surface
    draws = point.draws
    margin = batches.margin_of(point, light)
    first = draws.firsts[point.slot]
    end = draws.firsts[point.slot + 1]
    count = min(count, end - first) if light.dimensions else 1
    colour = emitted(light.colour, point.lanes)
    strength = light.strength * factor * vec4(1.0, 1.0 / 2.0, 1.0 / 3.0, 1.0 / 4.0)[count - 1]
    matte = brdfs.diffuse_of(point.reflectance) * colour * (1.0 / PI)
    watched = batches.watched(point, colour)
    to_centre = light.centre - surface.position
    shift = surface.position - point.origin
    gap = -dot(to_centre, light.z) if light.pattern.kind == COSINE else _distance(to_centre)
    for index in range(first, first + count):
        across = draws.disk_x[index] if light.short_cut == OVER_DISK else 2.0 * draws.light_u[index] - 1.0
        down = draws.disk_y[index] if light.short_cut == OVER_DISK else 2.0 * draws.light_v[index] - 1.0
        offset = to_centre + light.x * (across * light.half.x) + light.y * (down * light.half.y)
        square = dot(offset, offset)
        facing = dot(offset, surface.shading_normal)
        # Divisions are slow and do not overlap, so one serves both.
        inverse = 1.0 / (square * square * gap)
        irradiance = strength * facing * gap * (gap * inverse)
        reach = 1.0 - margin * (square * square * inverse)
        is_lit = min(facing, gap - margin) > 0.0
        response = (
            matte if point.reflectance.is_matte or not is_lit else _glossy_response(point, light, offset) * colour
        )
        queue_shadow_ray(
            shadows, point, light, offset + shift, reach, response * irradiance, irradiance * watched, is_lit
        )


@noinline
def draw(point: ShadingPoint, batch: LightBatch, light: Light, stream: Stream, first: int, count: int) -> None:
    """As a batch, for a flat light on a matte surface. Only the product of each source's amount and cosine is right."""
    packet = batch.packet
    surface = point.surface
    sampler = point.path.sampler
    quads = (count + 3) >> 2
    for quad in range(quads):
        drawn = numbers(sampler, stream, first + 4 * quad, 2)
        across, down = (
            square_to_disk(drawn.u, drawn.v)
            if light.short_cut == OVER_DISK
            else (2.0 * drawn.u - 1.0, 2.0 * drawn.v - 1.0)
        )
        store(batch.us + 4 * quad, across)
        store(batch.vs + 4 * quad, down)
    to_centre = light.centre - surface.position
    x = light.x * light.half.x
    y = light.y * light.half.y
    normal = surface.shading_normal
    shift = surface.position - packet.origin
    gap = -dot(to_centre, light.z)
    live = 0
    for quad in range(quads):
        offset = shifted(shifted(spread(to_centre), x, load(batch.us + 4 * quad)), y, load(batch.vs + 4 * quad))
        square = dots(offset, offset)
        facing = dots_with(offset, normal)
        set_rays(packet, 4 * quad, Vecs(offset.x + shift.x, offset.y + shift.y, offset.z + shift.z))
        store(batch.amounts + 4 * quad, gap / (square * square))
        store(batch.cosines + 4 * quad, facing)
        live |= bits(facing > 0.0) << 4 * quad
    packet.count = count
    packet.live = live & ~(-2 << count - 1) if gap > 0.0 else 0
