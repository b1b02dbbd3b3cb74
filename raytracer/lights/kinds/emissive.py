"""An emissive object that is no rectangle, round disk or round sphere. It has no `type`: a material makes it one.

Its axes are the world's, and its strength is a radiance.
"""

from rayjit.language import Vec, inline, local, noinline, splat, with_lane
from rayjit.vectors import (
    TWO_PI,
    Vecs,
    cross,
    dot,
    frame_around,
    lane_max,
    length,
    normalize,
    pick,
    polar,
    to_local,
    to_world,
    vec,
    with_vector,
)
from raytracer.geometry import exact
from raytracer.geometry.bvh_builder import LIFT
from raytracer.geometry.records import FAR, NOTHING, Instance, columns
from raytracer.geometry.surface import Surface, describe, world_normal
from raytracer.geometry.traversal import closest_in, set_ray
from raytracer.lights.emitters import Emitter
from raytracer.lights.records import Light, LightSampleContext, LightSamples, no_samples, untextured_samples
from raytracer.lights.triangles import point_on_triangles
from raytracer.sampling.sequences import Numbers

# For a meter within this many margins of a source's plane, moving the source off that would turn its direction.
_CLOSE = 1000.0
_SHORTEST = 1e-3  # of the way to a source, for a meter that all but touches it


@inline
def _shape_of(light: Light, context: LightSampleContext) -> Instance:
    return context.geometry.solids.instances[light.instance]


@inline
def _margin(light: Light, context: LightSampleContext) -> float:
    """More than the object is lifted by, with rounding. A plane has no size, but is lifted as its unit shape is."""
    shape = _shape_of(light, context)
    own = max(lane_max(abs(light.centre)) + light.half.w, 0.0 if shape.is_mesh else shape.magnitude)
    return 2.0 * LIFT * (own + lane_max(abs(context.origin)))


@inline
def _with_source(
    light: Light,
    context: LightSampleContext,
    sources: LightSamples,
    lane: int,
    offset: Vec,
    normal: Vec,
    solid_angle: float,
) -> LightSamples:
    height = -dot(offset, normal)
    margin = _margin(light, context)
    short = offset + normal * margin  # or the object would shadow its own source
    if height <= (margin if context.is_on_surface else 0.0):
        solid_angle = 0.0  # it faces away, or lies in the surface's plane on whichever side rounding has put it
    elif height < _CLOSE * margin and not context.is_on_surface:
        short = offset * max(1.0 - margin / height, _SHORTEST)
    return untextured_samples(
        with_vector(sources.offset, lane, short),
        with_lane(sources.weight, lane, solid_angle * dot(short, short)),
        with_lane(sources.solid_angle, lane, solid_angle),
    )


@inline
def _subtended(area: float, offset: Vec, normal: Vec) -> float:
    return area * max(-dot(normalize(offset), normal), 0.0) / dot(offset, offset)


class _ObjectEmitter(Emitter):
    is_object = True

    def draw(self, light: Light, context: LightSampleContext, u: float, v: float) -> tuple[Vec, Vec, float]:
        """A kernel: one source's offset, the normal there, and its solid angle."""
        raise NotImplementedError

    def solid_angle(self, light: Light, surface: Surface, offset: Vec) -> float:
        """A kernel: what `draw` gives for the point that a ray has found."""
        raise NotImplementedError

    @inline
    def prepare(self, light: Light, context: LightSampleContext) -> None:
        context.wants_help = dot(context.place, context.place) < 4.0 * light.bound * light.bound

    @noinline
    def sample(self, light: Light, context: LightSampleContext, numbers: Numbers) -> LightSamples:
        sources = no_samples()
        for lane in range(4):
            offset, normal, solid_angle = self.draw(light, context, numbers.u[lane], numbers.v[lane])
            sources = _with_source(light, context, sources, lane, offset, normal, solid_angle)
        return sources

    @noinline
    def intersect(self, light: Light, context: LightSampleContext, directions: Vecs, w: Vec) -> LightSamples:
        surface = local(Surface)
        solids = context.geometry.solids
        rays = context.tracer.few
        sources = untextured_samples(directions, splat(0.0), splat(0.0))
        for lane in range(4):
            set_ray(rays[lane], context.origin, pick(directions, lane), FAR, NOTHING)
        closest_in(solids, rays, 4, context.tracer)
        for lane in range(4):
            if rays[lane].instance != light.instance:
                continue
            describe(surface, solids.instances, rays[lane])
            if surface.is_front or light.is_two_sided:
                offset = surface.position - light.centre - context.place
                solid_angle = self.solid_angle(light, surface, offset)
                sources = _with_source(light, context, sources, lane, offset, surface.normal, solid_angle)
        return sources


class MeshEmitter(_ObjectEmitter):
    """Evenly by area."""

    @inline
    def draw(self, light: Light, context: LightSampleContext, u: float, v: float) -> tuple[Vec, Vec, float]:
        point, normal, weight = point_on_triangles(light, u, v)
        offset = point - context.place
        normal = -normal if light.is_two_sided and dot(offset, normal) > 0.0 else normal
        return offset, normal, _subtended(weight * light.measure, offset, normal)

    @inline
    def solid_angle(self, light: Light, surface: Surface, offset: Vec) -> float:
        return _subtended(light.measure, offset, surface.normal)


@inline
def _area_at(shape: Instance, place: Vec, normal: Vec) -> float:
    """The reciprocal density on the placed shape, for a place and a normal on the unit shape."""
    volume = abs(dot(cross(shape.to_world.x, shape.to_world.y), shape.to_world.z))
    return exact.area_at(shape, place, normal) * volume * length(to_local(columns(shape.to_local), normal))


class ShapeEmitter(_ObjectEmitter):
    """As an exact shape draws its own points."""

    @inline
    def draw(self, light: Light, context: LightSampleContext, u: float, v: float) -> tuple[Vec, Vec, float]:
        shape = _shape_of(light, context)
        place, unit_normal = exact.sample_surface(shape, u, v)
        offset = to_world(columns(shape.to_world), place) - context.place
        normal = world_normal(shape, unit_normal)
        return offset, normal, _subtended(_area_at(shape, place, unit_normal), offset, normal)

    @inline
    def solid_angle(self, light: Light, surface: Surface, offset: Vec) -> float:
        unit_normal = normalize(to_local(columns(surface.instance.to_world), surface.normal))
        return _subtended(_area_at(surface.instance, surface.weights, unit_normal), offset, surface.normal)


class PlaneEmitter(_ObjectEmitter):
    """Evenly over the half of all directions that it fills."""

    @inline
    def draw(self, light: Light, context: LightSampleContext, u: float, v: float) -> tuple[Vec, Vec, float]:
        normal = world_normal(_shape_of(light, context), vec(0.0, 0.0, 1.0))
        height = dot(context.place, normal)
        cosine = max(u, 1e-6)
        offset = to_world(frame_around(-normal), polar(cosine, v)) * (height / cosine)
        return offset, normal, TWO_PI if height > 0.0 else 0.0

    @inline
    def solid_angle(self, light: Light, surface: Surface, offset: Vec) -> float:
        return TWO_PI
