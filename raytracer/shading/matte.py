"""The commonest case of direct light: a point, rectangle or disk, sampled by area, on a matte surface.

These kernels give what `batches.draw` and the BRDF would, without the generality that is most of their cost.
"""

from brdf import dispatch as brdfs
from brdf.lanes import emitted
from rayjit.language import (
    Vec,
    bits,
    inline,
    load,
    noinline,
    store,
    vec4,
)
from rayjit.vectors import PI, Vecs, dot, dots, dots_with, length, shifted, spread
from raytracer.geometry.records import set_rays
from raytracer.lights.flat import NEAR
from raytracer.lights.records import (
    COSINE,
    OVER_DISK,
    Light,
)
from raytracer.sampling.sequences import (
    Stream,
    numbers,
)
from raytracer.sampling.warps import square_to_disk
from raytracer.shading import batches
from raytracer.shading.batches import LightBatch
from raytracer.shading.point import ShadingPoint
from raytracer.shading.shadows import ShadowQueue, queue_shadow_ray


@inline
def applies(point: ShadingPoint, light: Light) -> bool:
    if not light.short_cut:
        return False
    offset = light.centre - point.surface.position
    near = light.bound * (1.0 + 1.0 / NEAR)
    behind = dot(offset, light.z) if light.pattern.kind == COSINE else -1.0  # where any method gives nothing
    return max(dot(offset, offset) - near * near, behind) > 0.0


@noinline
def _distance(offset: Vec) -> float:
    """A call, or LLVM would take the root for flat lights too."""
    return length(offset)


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
        queue_shadow_ray(shadows, point, light, offset + shift, reach, matte * irradiance, irradiance * watched, is_lit)


@noinline
def draw(point: ShadingPoint, batch: LightBatch, light: Light, stream: Stream, first: int, count: int) -> None:
    """As a batch, for a flat light. Only the product of each source's amount and cosine is right."""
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
