"""The lights that a ray sees directly. They have no bodies, so each adds to whatever lies behind it."""

from typing import Annotated

from brdf.lanes import emitted, from_rgb
from rayjit.language import (
    Int32,
    Pointer,
    Struct,
    Vec,
    bits,
    local,
    lowest_bit,
    minimum,
    noinline,
    splat,
    sqrt,
)
from rayjit.vectors import dots, spread, to_local
from raytracer.geometry.boxes import Slopes, enter_boxes, facing_planes, octant_of, set_slopes
from raytracer.geometry.records import FAR, NOTHING
from raytracer.lights import emitters
from raytracer.lights.patterns import pattern_towards
from raytracer.lights.records import BY_AREA, LightSampleContext, axes_of
from raytracer.lights.tree import WAITING
from raytracer.sampling.textures import filtered
from raytracer.shading.caustic_light import bounce_counts
from raytracer.shading.deposits import deposit, seen_share
from raytracer.shading.point import ShadingPoint


class _Nodes(Struct):
    waiting: Annotated[Pointer[Int32], WAITING]


@noinline
def _add_glow(point: ShadingPoint, index: int, origin: Vec, direction: Vec, limit: float) -> None:
    light = point.setup.scene.lights.items[index]
    is_hidden = not light.is_visible and (point.path.is_from_camera or point.setup.scene.is_classic)
    if (
        is_hidden
        or light.measure <= 0.0
        or light.grid[0]
        or light.instance != NOTHING
        or not bounce_counts(point, index)
    ):
        return
    context = local(LightSampleContext)
    context.normal = direction
    context.limit = limit
    emitters.look_from(light, context, origin, BY_AREA)
    source = emitters.samples_along(light, context, spread(to_local(axes_of(light), direction)), splat(0.5))
    if source.weight.x > 0.0 and source.solid_angle.x > 0.0:
        square = dots(source.offset, source.offset)
        radiance = (
            source.weight * pattern_towards(light, source.offset, 1.0 / sqrt(square)) / (square * source.solid_angle)
        ).x
        colour = emitted(light.colour, point.lanes) * (light.strength * radiance)
        if light.texture:
            colour *= from_rgb(filtered(light.texture, source.u.x, source.v.x), point.lanes)
        if point.setup.scene.is_classic:
            colour = minimum(colour if light.is_sky else colour / radiance, 1.0)
        deposit(point, light.layer, colour * seen_share(point.path, light.is_sky))


@noinline
def add_lights_along(point: ShadingPoint, origin: Vec, direction: Vec, limit: float) -> None:
    lights = point.setup.scene.lights
    for index in range(lights.distant_count if limit >= FAR else 0):
        _add_glow(point, index, origin, direction, limit)
    slopes = local(Slopes)
    waiting = local(_Nodes).waiting
    count = 1
    set_slopes(slopes, origin, direction)
    waiting[0] = 0
    while count:
        count -= 1
        node = lights.tree.nodes[waiting[count]]
        front, back = facing_planes(node.planes, octant_of(slopes))
        met = bits(enter_boxes(front, back, slopes, limit)[0] & (node.planes[0] <= node.planes[1]))
        while met:
            child = node.children[lowest_bit(met)]
            met = met & met - 1
            if child < 0:
                _add_glow(point, ~child, origin, direction, limit)
            else:
                waiting[count] = child
                count += 1
