"""One point source of a light, and what it sends in a direction. The lights' own samplers serve every kind."""

from typing import NamedTuple

from brdf.lanes import Wavelengths, emitted, from_rgb
from rayjit.language import Vec, inline, local, noinline, splat, sqrt
from rayjit.vectors import dot, dots, lane_max, pick, spread, to_local, to_world, vec
from raytracer.geometry.records import FAR
from raytracer.lights import emitters
from raytracer.lights.patterns import falloff_at, pattern_towards
from raytracer.lights.records import AUTOMATIC, BY_AREA, Light, LightSampleContext, LightSamples, axes_of
from raytracer.sampling.sequences import Numbers, in_cells
from raytracer.sampling.textures import filtered
from raytracer.shading.batches import CLEARANCE
from raytracer.shading.setup import Setup
from raytracer.shading.tints import object_tint


class Source(NamedTuple):
    point: Vec  # or, of a distant light, the direction towards it
    intensity: Vec  # or a distant light's irradiance
    area: float  # across the ray, of the light if it were all like this source; or a distant light's solid angle


@inline
def _look_from(
    setup: Setup, light: Light, context: LightSampleContext, position: Vec, normal: Vec, method: int
) -> None:
    context.geometry = setup.scene.geometry
    context.tracer = setup.tracer
    context.origin = position
    context.normal = normal
    context.limit = FAR
    context.is_on_surface = True
    emitters.look_from(light, context, position, method)


@inline
def _with_pattern(light: Light, drawn: LightSamples) -> LightSamples:
    weight = drawn.weight * pattern_towards(light, drawn.offset, 1.0 / sqrt(dots(drawn.offset, drawn.offset)))
    return LightSamples(drawn.offset, weight, drawn.solid_angle, drawn.u, drawn.v)


@noinline
def _sources_above(
    setup: Setup, light: Light, position: Vec, normal: Vec, method: int, numbers: Numbers
) -> LightSamples:
    if light.grid[0]:
        cells = light.grid[0] * light.grid[1] * light.grid[2]
        cell = min(int(numbers.u.x * float(cells)), cells - 1)
        numbers = in_cells(cell, 0, light.grid[0], light.grid[1], light.grid[2], 0)
        method = BY_AREA
    context = local(LightSampleContext)
    _look_from(setup, light, context, position, normal, method)
    return _with_pattern(light, emitters.sample(light, context, numbers))


@inline
def sources_from(setup: Setup, light: Light, position: Vec, method: int, numbers: Numbers) -> LightSamples:
    """Their weights include the light's pattern."""
    return _sources_above(setup, light, position, light.z, method, numbers)


@noinline
def _first_of(setup: Setup, light: Light, position: Vec, drawn: LightSamples, lanes: Wavelengths) -> Source:
    offset = to_world(axes_of(light), pick(drawn.offset, 0))
    weight = drawn.weight.x if 0.0 < drawn.weight.x < 1e37 else 0.0
    intensity = emitted(light.colour, lanes) * (light.strength * weight)
    if light.texture:
        intensity *= from_rgb(filtered(light.texture, drawn.u.x, drawn.v.x), lanes)
    elif light.is_tinted and weight > 0.0:
        # From just before the source, since other things may lie between it and `position`.
        intensity *= object_tint(setup, lanes, light, position + offset * 0.999, offset)
    return Source(
        offset if light.is_distant else position + offset, intensity, drawn.solid_angle.x * dot(offset, offset)
    )


@inline
def source_from(setup: Setup, light: Light, position: Vec, method: int, numbers: Numbers, lanes: Wavelengths) -> Source:
    """The one that the first lane of `numbers` picks, with its intensity towards `position`."""
    return _first_of(setup, light, position, sources_from(setup, light, position, method, numbers), lanes)


@inline
def source_above(
    setup: Setup, light: Light, position: Vec, normal: Vec, numbers: Numbers, lanes: Wavelengths
) -> Source:
    """As a surface with that normal would draw one."""
    return _first_of(setup, light, position, _sources_above(setup, light, position, normal, AUTOMATIC, numbers), lanes)


@inline
def source_along(setup: Setup, light: Light, origin: Vec, direction: Vec, depth: float, lanes: Wavelengths) -> Source:
    """The one that a ray meets, as sampling by area would give it; a miss has no intensity. `depth` is for volumes."""
    context = local(LightSampleContext)
    _look_from(setup, light, context, origin, light.z, BY_AREA)
    met = emitters.samples_along(light, context, spread(to_local(axes_of(light), direction)), splat(depth))
    return _first_of(setup, light, origin, _with_pattern(light, met), lanes)


@inline
def source_point(setup: Setup, light: Light, numbers: Numbers) -> Vec:
    """Where the source lies that sampling by area picks. That is the same from wherever it is seen."""
    viewpoint = light.centre + to_world(axes_of(light), vec(3.0, 0.0, 2.0)) * max(light.bound, 1e-3)
    offset = to_world(axes_of(light), pick(sources_from(setup, light, viewpoint, BY_AREA, numbers).offset, 0))
    return offset if light.is_distant else viewpoint + offset


@inline
def fading(light: Light, distance: float) -> float:
    """Its falloff over the whole length of a chain, as a share of the inverse square."""
    return falloff_at(light, splat(1.0 / distance)).x * distance * distance if light.falloff else 1.0


@inline
def clearance_of(light: Light, direction: Vec) -> float:
    """Rays keep this far from a source, and so from any surface that is flush with it."""
    if light.is_object:
        return 0.0
    margin = CLEARANCE * (1.0 + lane_max(abs(light.centre)) + light.half.w)
    return margin / max(abs(dot(direction, light.z)), 1e-3) if light.is_flat else margin
