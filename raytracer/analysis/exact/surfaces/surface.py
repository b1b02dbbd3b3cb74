"""What a hit says about the surface: where it is, its normals and its texture coordinates."""

from rayjit.language import (
    Double,
    Doubles,
    Pointer,
    Ref,
    Struct,
    double,
    doubles,
    floor,
    inline,
    noinline,
    precise,
)
from rayjit.wide_vectors import (
    Frame,
    combined,
    cross,
    dot,
    frame_towards,
    lane_sum,
    magnitude,
    normalize,
    splat,
    vec,
)
from raytracer.analysis.exact.surfaces.records import Finish
from raytracer.analysis.exact.surfaces.textures import Texture, filtered, own_coordinates
from raytracer.analysis.exact.visibility.rays import (
    LEAVING,
    Ray,
    chart_at,
    corner_weights,
    plane_distance,
    surface_normal,
)
from raytracer.analysis.exact.visibility.records import NOTHING, Body, Primitive, World
from raytracer.analysis.exact.visibility.shape import axes_of, span_of, world_normal
from raytracer.scene.appearance import BUMP_HEIGHT, FLAT

LIFT = 1e-9  # how far off a surface its rays start, as a share of the coordinates


class Surface(Struct):
    primitive: Ref[Primitive]
    body: Ref[Body]
    finish: Ref[Finish]
    face: int  # as a ray has it
    is_front: bool
    wraps_around: bool
    lift: Double
    position: Doubles
    normal: Doubles  # geometric, on the side that is seen
    shading_normal: Doubles
    bulge: Doubles  # from `position` to the curved surface that a smooth mesh stands for
    weights: Doubles  # of a triangle's corners
    uv: Doubles
    along_u: Doubles  # the ways in which u and v grow
    along_v: Doubles


@noinline
@precise
def at_corners(surface: Surface, values: Pointer[float], size: int) -> Frame:
    """An attribute of 2, 3 or 4 numbers."""
    face = surface.finish.faces + 3 * surface.primitive.face
    return Frame(_row(values, face[0], size), _row(values, face[1], size), _row(values, face[2], size))


@inline
@precise
def _row(values: Pointer[float], vertex: int, size: int) -> Doubles:
    row = values + size * vertex
    return doubles(row[0], row[1], double(row[2]) if size > 2 else 0.0, double(row[3]) if size > 3 else 0.0)


@noinline
@precise
def coordinates_at(surface: Surface, point: Doubles) -> Doubles:
    """Both sets of texture coordinates, at a point on its primitive or just past that one's edge."""
    if surface.primitive.face == NOTHING:
        uv = chart_at(surface.body.placed, point, surface.face).uv
        return uv - vec(floor(uv.x - surface.uv.x + 0.5) if surface.wraps_around else 0.0, 0.0, 0.0)
    finish = surface.finish
    weights = corner_weights(surface.primitive, point)
    first = combined(at_corners(surface, finish.uvs, 2), weights) if finish.uvs else splat(0.0)
    second = combined(at_corners(surface, finish.second_uvs, 2), weights) if finish.second_uvs else splat(0.0)
    return doubles(first.x, first.y, second.x, second.y)


@inline
@precise
def point_along(surface: Surface, origin: Doubles, direction: Doubles) -> Doubles:
    """Where another ray meets the same face."""
    if surface.primitive.face != NOTHING:
        return origin + direction * plane_distance(surface.primitive, origin, direction)
    span = span_of(surface.body.placed, origin, direction)
    return origin + direction * abs(span.far if surface.face >= LEAVING else span.near)


@noinline
@precise
def add_coordinates(surface: Surface) -> None:
    primitive = surface.primitive
    if primitive.face == NOTHING:
        chart = chart_at(surface.body.placed, surface.position, surface.face)
        surface.uv = chart.uv
        surface.wraps_around = chart.wraps_around
        surface.along_u = combined(axes_of(surface.body.placed), chart.along_u)
        surface.along_v = combined(axes_of(surface.body.placed), chart.along_v)
        return
    surface.uv = coordinates_at(surface, surface.position)
    if surface.finish.uvs:
        uvs = at_corners(surface, surface.finish.uvs, 2)
        first, second = uvs.y - uvs.x, uvs.z - uvs.x
        area = first.x * second.y - first.y * second.x
        to_b, to_c = primitive.corners[1] - primitive.corners[0], primitive.corners[2] - primitive.corners[0]
        if abs(area) > 1e-20:
            surface.along_u = (to_b * second.y - to_c * first.y) / area
            surface.along_v = (to_c * first.x - to_b * second.x) / area


@noinline
@precise
def smooth_normal(surface: Surface) -> None:
    """Interpolate the corners' normals by `weights`, and find where shadow rays start (Hanika 2021)."""
    stored = at_corners(surface, surface.finish.normals, 3)
    placed = surface.body.placed
    side = 1.0 if dot(world_normal(placed, stored.x + stored.y + stored.z), surface.normal) >= 0.0 else -1.0
    total = bulge = splat(0.0)
    for corner in range(3):
        given = stored.x if corner == 0 else stored.y if corner == 1 else stored.z
        normal = world_normal(placed, given * side) if dot(given, given) > 0.0 else surface.normal
        total += normal * surface.weights[corner]
        rise = max(dot(surface.primitive.corners[corner] - surface.position, normal), 0.0)
        bulge += normal * (surface.weights[corner] * rise)
    surface.shading_normal = normalize(total) if dot(total, total) > 1e-12 else surface.normal
    surface.bulge = bulge if dot(bulge, surface.normal) > 0.0 else splat(0.0)


@noinline
@precise
def describe(surface: Surface, world: World, finishes: Pointer[Finish], hit: Ray) -> None:
    """All but its texture coordinates."""
    primitive = surface.primitive = world.primitives[hit.primitive]
    surface.body = world.bodies[primitive.body]
    surface.finish = finishes[surface.body.finish]
    surface.face = hit.face
    surface.position = hit.origin + hit.direction * hit.distance
    front = surface_normal(world, hit)
    surface.is_front = dot(front, hit.direction) < 0.0
    surface.normal = surface.shading_normal = front if surface.is_front else -front
    surface.lift = LIFT * (magnitude(surface.position) + hit.distance + 1e-4 * magnitude(primitive.corners[0]))
    surface.bulge = surface.weights = surface.uv = surface.along_u = surface.along_v = splat(0.0)
    surface.wraps_around = False
    if primitive.face != NOTHING:
        surface.weights = corner_weights(primitive, surface.position)
        if surface.finish.normals:
            smooth_normal(surface)


@inline
@precise
def _bump_slopes(texture: Texture, uv: Doubles) -> Doubles:
    s, t = own_coordinates(texture, uv)
    ds, dt = 0.5 / double(texture.width), 0.5 / double(texture.height)
    along_s = lane_sum(filtered(texture, s + ds, t) - filtered(texture, s - ds, t))
    along_t = lane_sum(filtered(texture, s, t + dt) - filtered(texture, s, t - dt))
    return vec(along_s, along_t, 0.0) * (texture.strength * BUMP_HEIGHT * double(texture.width) / 3.0)


@inline
@precise
def _mapped_normal(texture: Texture, uv: Doubles) -> Doubles:
    s, t = own_coordinates(texture, uv)
    tilt = filtered(texture, s, t) * 2.0 - 1.0
    if max(abs(tilt.x), abs(tilt.y)) < FLAT:
        return vec(0.0, 0.0, 1.0)
    return vec(tilt.x * texture.strength, tilt.y * texture.strength, max(tilt.z, 1e-3))


@inline
@precise
def _tangent_frame(surface: Surface) -> Frame:
    """Seen from behind, all three axes flip together."""
    side = 1.0 if surface.is_front else -1.0
    normal = surface.shading_normal * side
    tangent = surface.along_u
    is_mirrored = dot(cross(normal, tangent), surface.along_v) < 0.0
    if surface.finish.tangents:
        given = combined(at_corners(surface, surface.finish.tangents, 4), surface.weights)
        x, y, z = axes_of(surface.body.placed)
        tangent = combined(Frame(x, y, z), given) if dot(given, given) > 0.0 else tangent
        is_mirrored = (given.w < 0.0) != (dot(cross(x, y), z) < 0.0)
    frame = frame_towards(normal, tangent)
    return Frame(frame.x * side, frame.y * (-side if is_mirrored else side), frame.z * side)


@noinline
@precise
def tilt_normal(surface: Surface) -> None:
    """By its normal map and its bump map."""
    material = surface.finish.material
    tilt = _mapped_normal(material.normal_map, surface.uv) if material.normal_map else vec(0.0, 0.0, 1.0)
    if material.bump_map:
        tilt -= _bump_slopes(material.bump_map, surface.uv) * tilt.z
    texture = material.normal_map if material.normal_map else material.bump_map
    along_s = normalize(texture.to_s * vec(1.0, 1.0, 0.0))
    along_t = normalize(texture.to_t * vec(1.0, 1.0, 0.0))
    tilt = combined(Frame(along_s, along_t, vec(0.0, 0.0, 1.0)), tilt)
    surface.shading_normal = normalize(combined(_tangent_frame(surface), tilt))
