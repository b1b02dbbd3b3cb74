"""The commonest case of direct light: a point, rectangle or disk, sampled by area, on a matte surface.

These kernels give what `sources.draw` and the BRDF would, without the generality that is most of their cost.
"""

from brdf.jit.language import Vec, bits, inline, load, outline, store, vec4
from brdf.jit.vectors import (
    PI,
    Vecs,
    dot,
    dots,
    dots_with,
    length,
    shifted,
    spread,
)
from brdf.lanes import emitted
from raytracer.geometry.records import set_rays
from raytracer.lights.records import COSINE, DISK, Light
from raytracer.lights.shapes import flat
from raytracer.sampling.sequences import Stream, numbers
from raytracer.sampling.warps import square_to_disk
from raytracer.shading import sources
from raytracer.shading.records import Vertex
from raytracer.shading.shadows import queue_shadow_ray


@inline
def applies(vertex: Vertex, light: Light) -> bool:
    if not light.is_plain:
        return False
    offset, near = light.centre - vertex.surface.position, light.bound * (1.0 + 1.0 / flat.NEAR)
    behind = dot(offset, light.z) if light.pattern.kind == COSINE else -1.0  # where any method gives nothing
    return max(dot(offset, offset) - near * near, behind) > 0.0


@outline
def _distance(offset: Vec) -> float:
    """A call, or LLVM would take the root for flat lights too."""
    return length(offset)


@inline
def add_sources(vertex: Vertex, light: Light, count: int, factor: float) -> None:
    """One by one, at the points that the wave has drawn for this surface."""
    surface, draws, margin = vertex.surface, vertex.draws, sources.margin_of(vertex, light)
    first, end = draws.firsts[vertex.slot], draws.firsts[vertex.slot + 1]
    count = min(count, end - first) if light.dimensions else 1
    colour, strength = (
        emitted(light.colour, vertex.lanes),
        light.strength * factor * vec4(1.0, 1.0 / 2.0, 1.0 / 3.0, 1.0 / 4.0)[count - 1],
    )
    matte, watched = vertex.reflectance.diffuse * colour * (1.0 / PI), sources.watched(vertex, colour)
    to_centre, shift = light.centre - surface.position, surface.position - vertex.outlook.origin
    gap = -dot(to_centre, light.z) if light.pattern.kind == COSINE else _distance(to_centre)
    for point in range(first, first + count):
        across = draws.disk_x[point] if light.shape == DISK else 2.0 * draws.light_u[point] - 1.0
        down = draws.disk_y[point] if light.shape == DISK else 2.0 * draws.light_v[point] - 1.0
        offset = to_centre + light.x * (across * light.half.x) + light.y * (down * light.half.y)
        square, facing = dot(offset, offset), dot(offset, surface.shading_normal)
        # Divisions are slow and do not overlap, so one serves both.
        inverse = 1.0 / (square * square * gap)
        irradiance, reach = strength * facing * gap * (gap * inverse), 1.0 - margin * (square * square * inverse)
        is_lit = min(facing, gap - margin) > 0.0
        queue_shadow_ray(vertex, light, offset + shift, reach, matte * irradiance, irradiance * watched, is_lit)


@outline
def draw(vertex: Vertex, light: Light, stream: Stream, first: int, count: int) -> None:
    """As a fan, for a flat light. Only the product of each source's amount and cosine is right."""
    fan, surface, sampler, groups = vertex.fan, vertex.surface, vertex.path.sampler, (count + 3) >> 2
    for group in range(groups):
        drawn = numbers(sampler, stream, first + 4 * group, 2)
        across, down = (
            square_to_disk(drawn.u, drawn.v) if light.shape == DISK else (2.0 * drawn.u - 1.0, 2.0 * drawn.v - 1.0)
        )
        store(vertex.us + 4 * group, across)
        store(vertex.vs + 4 * group, down)
    to_centre, x, y = light.centre - surface.position, light.x * light.half.x, light.y * light.half.y
    normal, shift, gap, live = surface.shading_normal, surface.position - fan.origin, -dot(to_centre, light.z), 0
    for group in range(groups):
        offset = shifted(shifted(spread(to_centre), x, load(vertex.us + 4 * group)), y, load(vertex.vs + 4 * group))
        square, facing = dots(offset, offset), dots_with(offset, normal)
        set_rays(fan, 4 * group, Vecs(offset.x + shift.x, offset.y + shift.y, offset.z + shift.z))
        store(vertex.amounts + 4 * group, gap / (square * square))
        store(vertex.cosines + 4 * group, facing)
        live |= bits(facing > 0.0) << 4 * group
    fan.count, fan.live = count, live & ~(-2 << count - 1) if gap > 0.0 else 0
