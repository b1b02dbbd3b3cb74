"""Any light, from a kernel. `shapes` says what the three calls do."""

from brdf.jit.language import Vec, inline, outline, splat
from brdf.jit.vectors import Vecs, spread, to_local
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
    Outlook,
    Sources,
    axes_of,
    plain_sources,
)
from raytracer.lights.shapes import disk, distant, emissive, line, polygon, rectangle, sphere, tube, volume
from raytracer.sampling.sequences import Numbers


@inline
def _is_volume(light: Light) -> bool:
    return light.shape == BOX or light.shape == BALL or light.shape == CYLINDER


@outline
def prepare(light: Light, outlook: Outlook, position: Vec, method: int) -> None:
    outlook.place = to_local(axes_of(light), position - light.centre)
    outlook.method, outlook.wants_help = method, False
    shape = light.shape
    if shape == RECTANGLE:
        rectangle.prepare(light, outlook)
    elif shape == DISK:
        disk.prepare(light, outlook)
    elif shape == POLYGON:
        polygon.prepare(light, outlook)
    elif shape == SPHERE:
        sphere.prepare(light, outlook)
    elif shape == LINE:
        line.prepare(light, outlook)
    elif shape == TUBE:
        tube.prepare(light, outlook)
    elif _is_volume(light):
        volume.prepare(light, outlook)
    elif shape == OBJECT:
        emissive.prepare(light, outlook)
    elif shape == SKY:
        outlook.wants_help = light.is_tinted


@inline
def sample(light: Light, outlook: Outlook, numbers: Numbers) -> Sources:
    shape = light.shape
    if shape == RECTANGLE:
        return rectangle.sample(light, outlook, numbers)
    if shape == POINT:
        return plain_sources(spread(-outlook.place), splat(1.0), splat(0.0))
    if shape == DISK:
        return disk.sample(light, outlook, numbers)
    if shape == POLYGON:
        return polygon.sample(light, outlook, numbers)
    if shape == SPHERE:
        return sphere.sample(light, outlook, numbers)
    if shape == LINE:
        return line.sample(light, outlook, numbers)
    if shape == TUBE:
        return tube.sample(light, outlook, numbers)
    if shape == SUN:
        return distant.sample_sun(light, numbers)
    if shape == SKY:
        return distant.sample_sky(light, outlook, numbers)
    if shape == OBJECT:
        return emissive.sample(light, outlook, numbers)
    return volume.sample(light, outlook, numbers)


@outline
def meet(light: Light, outlook: Outlook, directions: Vecs, w: Vec) -> Sources:
    """For a light with a `measure`, and unit directions in its axes. `w` picks the depth within a volume."""
    shape = light.shape
    if shape == RECTANGLE:
        return rectangle.meet(light, outlook, directions)
    if shape == DISK:
        return disk.meet(light, outlook, directions)
    if shape == POLYGON:
        return polygon.meet(light, outlook, directions)
    if shape == SPHERE:
        return sphere.meet(light, outlook, directions)
    if shape == TUBE:
        return tube.meet(light, outlook, directions)
    if shape == SUN:
        return distant.meet_sun(light, outlook, directions)
    if shape == SKY:
        return distant.meet_sky(light, outlook, directions)
    if shape == OBJECT:
        return emissive.meet(light, outlook, directions)
    return volume.meet(light, outlook, directions, w)
