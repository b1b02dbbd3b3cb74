"""Any light, from a kernel. `shapes` says what the three calls do."""

from rayjit.language import Vec, inline, noinline, splat
from rayjit.vectors import Vecs, spread, to_local
from raytracer.lights.records import (
    BALL,
    BOX,
    CYLINDER,
    DISK,
    LINE,
    OBJECT,
    POINT,
    POLYGON,
    RECTANGLE,
    SKY,
    SPHERE,
    SUN,
    TUBE,
    Light,
    LightSampleContext,
    LightSamples,
    axes_of,
    untextured_samples,
)
from raytracer.lights.shapes import disk, distant, emissive, line, polygon, rectangle, sphere, tube, volume
from raytracer.sampling.sequences import Numbers


@inline
def _is_volume(light: Light) -> bool:
    return light.shape == BOX or light.shape == BALL or light.shape == CYLINDER


@noinline
def prepare(light: Light, context: LightSampleContext, position: Vec, method: int) -> None:
    context.place = to_local(axes_of(light), position - light.centre)
    context.method = method
    context.wants_help = False
    shape = light.shape
    if shape == RECTANGLE:
        rectangle.prepare(light, context)
    elif shape == DISK:
        disk.prepare(light, context)
    elif shape == POLYGON:
        polygon.prepare(light, context)
    elif shape == SPHERE:
        sphere.prepare(light, context)
    elif shape == LINE:
        line.prepare(light, context)
    elif shape == TUBE:
        tube.prepare(light, context)
    elif _is_volume(light):
        volume.prepare(light, context)
    elif shape == OBJECT:
        emissive.prepare(light, context)
    elif shape == SKY:
        context.wants_help = light.is_tinted


@inline
def sample(light: Light, context: LightSampleContext, numbers: Numbers) -> LightSamples:
    shape = light.shape
    if shape == RECTANGLE:
        return rectangle.sample(light, context, numbers)
    if shape == POINT:
        return untextured_samples(spread(-context.place), splat(1.0), splat(0.0))
    if shape == DISK:
        return disk.sample(light, context, numbers)
    if shape == POLYGON:
        return polygon.sample(light, context, numbers)
    if shape == SPHERE:
        return sphere.sample(light, context, numbers)
    if shape == LINE:
        return line.sample(light, context, numbers)
    if shape == TUBE:
        return tube.sample(light, context, numbers)
    if shape == SUN:
        return distant.sample_sun(light, numbers)
    if shape == SKY:
        return distant.sample_sky(light, context, numbers)
    if shape == OBJECT:
        return emissive.sample(light, context, numbers)
    return volume.sample(light, context, numbers)


@noinline
def intersect(light: Light, context: LightSampleContext, directions: Vecs, w: Vec) -> LightSamples:
    """For a light with a `measure`, and unit directions in its axes. `w` picks the depth within a volume."""
    shape = light.shape
    if shape == RECTANGLE:
        return rectangle.intersect(light, context, directions)
    if shape == DISK:
        return disk.intersect(light, context, directions)
    if shape == POLYGON:
        return polygon.intersect(light, context, directions)
    if shape == SPHERE:
        return sphere.intersect(light, context, directions)
    if shape == TUBE:
        return tube.intersect(light, context, directions)
    if shape == SUN:
        return distant.intersect_sun(light, context, directions)
    if shape == SKY:
        return distant.intersect_sky(light, context, directions)
    if shape == OBJECT:
        return emissive.intersect(light, context, directions)
    return volume.intersect(light, context, directions, w)
