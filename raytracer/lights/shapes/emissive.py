"""An emissive object that is no plain rectangle, disk or sphere: by area.

Its axes are the world's, its strength a radiance.
"""

from rayjit.language import Vec, inline, local, noinline, splat, sqrt, with_lane
from rayjit.vectors import (
    PI,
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
from raytracer.geometry import records as shapes
from raytracer.geometry.bvh_builder import LIFT
from raytracer.geometry.records import Instance, columns
from raytracer.geometry.surface import Surface, describe, world_normal
from raytracer.geometry.traversal import closest_in, set_ray
from raytracer.lights.records import Light, LightSampleContext, LightSamples, untextured_samples
from raytracer.lights.triangles import point_on_triangles
from raytracer.sampling.sequences import Numbers


@inline
def _shape_of(light: Light, context: LightSampleContext) -> Instance:
    return context.geometry.solids.instances[light.instance]


@inline
def prepare(light: Light, context: LightSampleContext) -> None:
    context.wants_help = dot(context.place, context.place) < 4.0 * light.bound * light.bound


@inline
def _wall_share(shape: Instance) -> float:
    """The chance of drawing from a cylinder's wall rather than its caps."""
    along = 2.0 * length(shape.to_world.z)
    return along / (along + 0.5 * (length(shape.to_world.x) + length(shape.to_world.y)))


@inline
def _area_at(shape: Instance, normal: Vec) -> float:
    """The reciprocal density on the placed shape, at a point with this normal on the unit shape."""
    area = 4.0 * PI if shape.kind == shapes.SPHERE else PI
    if shape.kind == shapes.CYLINDER:
        area = 4.0 * PI / _wall_share(shape) if abs(normal.z) < 0.5 else TWO_PI / (1.0 - _wall_share(shape))
    volume = abs(dot(cross(shape.to_world.x, shape.to_world.y), shape.to_world.z))
    return area * volume * length(to_local(columns(shape.to_local), normal))


@inline
def _on_unit_shape(shape: Instance, u: float, v: float) -> tuple[Vec, Vec]:
    if shape.kind == shapes.SPHERE:
        return polar(2.0 * u - 1.0, v), polar(2.0 * u - 1.0, v)
    rim = polar(0.0, v)
    if shape.kind == shapes.DISK:
        return rim * sqrt(u), vec(0.0, 0.0, 1.0)
    along = 2.0 * u - 1.0
    wall = _wall_share(shape)
    if abs(along) < wall:
        return rim + vec(0.0, 0.0, along / wall), rim
    cap = vec(0.0, 0.0, 1.0 if along > 0.0 else -1.0)
    return cap + rim * sqrt((1.0 - abs(along)) / (1.0 - wall)), cap


@inline
def _with_source(sources: LightSamples, lane: int, offset: Vec, solid_angle: float) -> LightSamples:
    return untextured_samples(
        with_vector(sources.offset, lane, offset),
        with_lane(sources.weight, lane, solid_angle * dot(offset, offset)),
        with_lane(sources.solid_angle, lane, solid_angle),
    )


@inline
def _subtended(area: float, offset: Vec, normal: Vec) -> float:
    return area * max(-dot(normalize(offset), normal), 0.0) / dot(offset, offset)


@inline
def _short_of(light: Light, context: LightSampleContext, offset: Vec, normal: Vec) -> Vec:
    """Just in front of the surface, so that the object does not shadow its own sample."""
    return offset + normal * (2.0 * LIFT * (lane_max(abs(light.centre)) + lane_max(abs(context.origin)) + light.half.w))


@noinline
def sample(light: Light, context: LightSampleContext, numbers: Numbers) -> LightSamples:
    shape = _shape_of(light, context)
    sources = untextured_samples(Vecs(splat(1.0), splat(1.0), splat(1.0)), splat(0.0), splat(0.0))
    for lane in range(4):
        u, v = numbers.u[lane], numbers.v[lane]
        if shape.kind == shapes.PLANE:
            normal = world_normal(shape, vec(0.0, 0.0, 1.0))
            height = dot(context.place, normal)
            cosine = max(u, 1e-6)
            offset = to_world(frame_around(-normal), polar(cosine, v)) * (height / cosine)
            solid_angle = TWO_PI if height > 0.0 else 0.0
        else:
            if shape.kind == shapes.MESH:
                point, normal, area = point_on_triangles(light, u, v)
                area *= light.measure
            else:
                point, normal = _on_unit_shape(shape, u, v)
                area = _area_at(shape, normal)
                point = to_world(columns(shape.to_world), point)
                normal = world_normal(shape, normal)
            offset = point - context.place
            solid_angle = _subtended(area, offset, normal)
        sources = _with_source(sources, lane, _short_of(light, context, offset, normal), solid_angle)
    return sources


@inline
def intersect(light: Light, context: LightSampleContext, directions: Vecs) -> LightSamples:
    shape = _shape_of(light, context)
    surface = local(Surface)
    solids = context.geometry.solids
    rays = context.tracer.few
    sources = untextured_samples(directions, splat(0.0), splat(0.0))
    for lane in range(4):
        set_ray(rays[lane], context.origin, pick(directions, lane), shapes.FAR, shapes.NOTHING)
    closest_in(solids, rays, 4, context.tracer)
    for lane in range(4):
        if rays[lane].instance != light.instance:
            continue
        describe(surface, solids.instances, rays[lane])
        offset = surface.position - light.centre - context.place
        area = light.measure
        if shape.kind != shapes.MESH:
            area = _area_at(shape, normalize(to_local(columns(shape.to_world), surface.normal)))
        solid_angle = TWO_PI if shape.kind == shapes.PLANE else _subtended(area, offset, surface.normal)
        if surface.is_front:
            sources = _with_source(sources, lane, _short_of(light, context, offset, surface.normal), solid_angle)
    return sources
