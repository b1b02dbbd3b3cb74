"""An emissive object that is no plain rectangle, disk or sphere: by area.

Its axes are the world's, its strength a radiance.
"""

from brdf.jit.language import Vec, inline, local, outline, splat, sqrt, with_lane
from brdf.jit.vectors import (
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
from raytracer.geometry.building import LIFT
from raytracer.geometry.records import Instance, columns
from raytracer.geometry.surface import Surface, describe, world_normal
from raytracer.geometry.traversal import closest_in, set_ray
from raytracer.lights.records import Light, Outlook, Sources, plain_sources
from raytracer.lights.triangles import point_on_triangles
from raytracer.sampling.sequences import Numbers


@inline
def _shape_of(light: Light, outlook: Outlook) -> Instance:
    return outlook.geometry.solids.instances[light.instance]


@inline
def prepare(light: Light, outlook: Outlook) -> None:
    outlook.wants_help = dot(outlook.place, outlook.place) < 4.0 * light.bound * light.bound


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
    along, wall = 2.0 * u - 1.0, _wall_share(shape)
    if abs(along) < wall:
        return rim + vec(0.0, 0.0, along / wall), rim
    cap = vec(0.0, 0.0, 1.0 if along > 0.0 else -1.0)
    return cap + rim * sqrt((1.0 - abs(along)) / (1.0 - wall)), cap


@inline
def _with_source(sources: Sources, lane: int, offset: Vec, solid_angle: float) -> Sources:
    return plain_sources(
        with_vector(sources.offset, lane, offset),
        with_lane(sources.weight, lane, solid_angle * dot(offset, offset)),
        with_lane(sources.solid_angle, lane, solid_angle),
    )


@inline
def _subtended(area: float, offset: Vec, normal: Vec) -> float:
    return area * max(-dot(normalize(offset), normal), 0.0) / dot(offset, offset)


@inline
def _short_of(light: Light, outlook: Outlook, offset: Vec, normal: Vec) -> Vec:
    """Just in front of the surface, so that the object does not shadow its own sample."""
    return offset + normal * (2.0 * LIFT * (lane_max(abs(light.centre)) + lane_max(abs(outlook.origin)) + light.half.w))


@outline
def sample(light: Light, outlook: Outlook, numbers: Numbers) -> Sources:
    shape = _shape_of(light, outlook)
    sources = plain_sources(Vecs(splat(1.0), splat(1.0), splat(1.0)), splat(0.0), splat(0.0))
    for lane in range(4):
        u, v = numbers.u[lane], numbers.v[lane]
        if shape.kind == shapes.PLANE:
            normal = world_normal(shape, vec(0.0, 0.0, 1.0))
            height, cosine = dot(outlook.place, normal), max(u, 1e-6)
            offset = to_world(frame_around(-normal), polar(cosine, v)) * (height / cosine)
            solid_angle = TWO_PI if height > 0.0 else 0.0
        else:
            if shape.kind == shapes.MESH:
                point, normal, area = point_on_triangles(light, u, v)
                area *= light.measure
            else:
                point, normal = _on_unit_shape(shape, u, v)
                area = _area_at(shape, normal)
                point, normal = to_world(columns(shape.to_world), point), world_normal(shape, normal)
            offset = point - outlook.place
            solid_angle = _subtended(area, offset, normal)
        sources = _with_source(sources, lane, _short_of(light, outlook, offset, normal), solid_angle)
    return sources


@inline
def meet(light: Light, outlook: Outlook, directions: Vecs) -> Sources:
    shape, surface, group, rays = _shape_of(light, outlook), local(Surface), outlook.geometry.solids, outlook.tracer.few
    sources = plain_sources(directions, splat(0.0), splat(0.0))
    for lane in range(4):
        set_ray(rays[lane], outlook.origin, pick(directions, lane), shapes.FAR, shapes.NOTHING)
    closest_in(group, rays, 4, outlook.tracer)
    for lane in range(4):
        if rays[lane].instance != light.instance:
            continue
        describe(surface, group.instances, rays[lane])
        offset, area = surface.position - light.centre - outlook.place, light.measure
        if shape.kind != shapes.MESH:
            area = _area_at(shape, normalize(to_local(columns(shape.to_world), surface.normal)))
        solid_angle = TWO_PI if shape.kind == shapes.PLANE else _subtended(area, offset, surface.normal)
        if surface.is_front:
            sources = _with_source(sources, lane, _short_of(light, outlook, offset, surface.normal), solid_angle)
    return sources
