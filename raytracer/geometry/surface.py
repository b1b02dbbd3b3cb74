"""What a hit says about the surface: where it is, its normals and its texture coordinates."""

from rayjit.language import (
    Int32,
    Pointer,
    Ref,
    Struct,
    Vec,
    copysign,
    double,
    inline,
    load,
    maximum,
    noinline,
    precise,
    splat,
    vec4,
    view,
)
from rayjit.vectors import (
    Frame,
    cross,
    dot,
    frame_around,
    lane_max,
    length,
    normalize,
    pick,
    to_local,
    to_world,
    vec,
)
from raytracer.geometry import exact
from raytracer.geometry.records import Instance, Ray, Triangle4, columns, vectors_at

ROUNDING = 2.0**-21  # how far a surface may seem to lie from its place, as a share of the coordinates involved
_SHORT_STEP = 0.004  # on a unit shape: it balances rounding against the error of a difference


class Surface(Struct):
    instance: Ref[Instance]
    triangle: int  # as a ray has it
    primitive: Int32  # the triangle, or the face of an exact shape
    is_front: bool
    clearance: float  # rays that start this far off it do not meet it again
    position: Vec
    normal: Vec  # geometric, on the side that is seen
    shading_normal: Vec
    bulge: Vec  # from `position` to the curved surface that a smooth mesh stands for
    weights: Vec  # of a triangle's corners, or the place on a unit shape
    a: Vec
    b: Vec
    c: Vec
    uv: Vec  # the first set of coordinates, and then a mesh's second
    along_u: Vec  # ∂position/∂u
    along_v: Vec


@inline
def world_normal(instance: Instance, normal: Vec) -> Vec:
    return normalize(to_local(columns(instance.to_local), normal))


@inline
def _triple(values: Pointer[float], vertex: int) -> Vec:
    return vec(values[3 * vertex], values[3 * vertex + 1], values[3 * vertex + 2])


@inline
def at_corners(surface: Surface, values: Pointer[float]) -> Frame:
    """An attribute of three numbers, at each corner of the triangle."""
    face = surface.instance.faces + 3 * surface.primitive
    return Frame(_triple(values, face[0]), _triple(values, face[1]), _triple(values, face[2]))


@inline
def _weigh_corners(surface: Surface) -> None:
    a, b, c = surface.a - surface.position, surface.b - surface.position, surface.c - surface.position
    normal = surface.normal
    areas = vec(dot(cross(b, c - b), normal), dot(cross(c, a - c), normal), dot(cross(a, b - a), normal))
    areas = maximum(areas if areas.x + areas.y + areas.z > 0.0 else -areas, 1e-35) * vec(1.0, 1.0, 1.0)
    surface.weights = areas / (areas.x + areas.y + areas.z)


@inline
def _corner_normal(surface: Surface, stored: Vec) -> Vec:
    normal = world_normal(surface.instance, stored)
    return normal if dot(stored, stored) > 0.0 else surface.normal


@inline
def _corner_normals(surface: Surface) -> Frame:
    stored = at_corners(surface, surface.instance.normals)
    # The geometric normal alone says which side is seen, even in a file whose normals oppose its winding.
    side = 1.0 if dot(world_normal(surface.instance, stored.x + stored.y + stored.z), surface.normal) >= 0.0 else -1.0
    first = _corner_normal(surface, stored.x * side)
    return Frame(first, _corner_normal(surface, stored.y * side), _corner_normal(surface, stored.z * side))


@noinline
def smooth_normal(surface: Surface) -> None:
    """Interpolate the corners' normals by `weights`, and move shadow rays out to the curved surface (Hanika 2021)."""
    normals = _corner_normals(surface)
    weights = surface.weights
    total = bulge = splat(0.0)
    for corner in range(3):
        normal = normals.x if corner == 0 else normals.y if corner == 1 else normals.z
        place = surface.a if corner == 0 else surface.b if corner == 1 else surface.c
        total += normal * weights[corner]
        bulge += normal * (weights[corner] * max(dot(place - surface.position, normal), 0.0))
    surface.shading_normal = normalize(total) if dot(total, total) > 1e-12 else surface.normal
    surface.bulge = bulge if dot(bulge, surface.normal) > 0.0 else splat(0.0)


@noinline
def find_corners(surface: Surface) -> None:
    """Fill `a`, `b`, `c` and `weights`."""
    instance = surface.instance
    triangles = view(Triangle4, surface.triangle & ~3)
    lane = surface.triangle & 3
    a = pick(vectors_at(triangles.corners), lane)
    b = pick(vectors_at(triangles.corners + 3), lane)
    c = pick(vectors_at(triangles.corners + 6), lane)
    if instance.root:
        frame = columns(instance.to_world)
        centre = instance.centre
        a, b, c = centre + to_world(frame, a), centre + to_world(frame, b), centre + to_world(frame, c)
    surface.a = a
    surface.b = b
    surface.c = c
    _weigh_corners(surface)


@inline
def _locate(shape: Instance, point: Vec, face: int) -> tuple[Vec, Vec, Vec]:
    place = exact.local_point(shape, point)
    normal, step = exact.locate(shape, place, face)
    return exact.rounded(place), normal, step


@inline
@precise
def _unit_normal(shape: Instance, place: Vec, face: int) -> Vec:
    return exact.locate(shape, exact.Double3(double(place.x), double(place.y), double(place.z)), face)[0]


@inline
def describe(surface: Surface, instances: Pointer[Instance], hit: Ray) -> None:
    """Fill all but the corners and the texture coordinates, which `add_coordinates` finds."""
    instance = surface.instance = instances[hit.instance]
    point = hit.origin + hit.direction * hit.distance
    magnitude = 0.0
    surface.triangle = surface.primitive = hit.triangle
    if instance.is_mesh:
        triangles = view(Triangle4, hit.triangle & ~3)
        lane = hit.triangle & 3
        normal = pick(vectors_at(triangles.normal), lane)
        height = triangles.height[lane]
        magnitude = triangles.magnitude[lane]
        surface.primitive = triangles.primitives[lane]
        if instance.root:
            normal = to_local(columns(instance.to_local), normal)
            scale = 1.0 / length(normal)
            magnitude = instance.magnitude
            normal, height = normal * scale, (height + dot(normal, instance.centre)) * scale
        point += normal * (height - dot(normal, point))
    else:
        surface.weights, normal, step = _locate(instance, point, hit.triangle)
        point += to_world(columns(instance.to_world), step)
        normal = world_normal(instance, normal)
    approach = dot(normal, hit.direction)
    surface.is_front = approach < 0.0
    surface.position = point
    surface.bulge = splat(0.0)
    surface.normal = surface.shading_normal = normal * copysign(1.0, -approach)
    surface.clearance = ROUNDING * (magnitude + lane_max(abs(point)) + 1e-3 * hit.distance) + 1e-15
    if instance.normals:
        find_corners(surface)
        smooth_normal(surface)


@inline
def just_off(surface: Surface, to_viewer: Vec) -> Vec:
    """Where rays that stay on the viewer's side start.

    Backing towards the viewer keeps them inside a room's corners.
    """
    return surface.position + (surface.normal + to_viewer * 0.5) * surface.clearance


@inline
def just_beyond(surface: Surface) -> Vec:
    """Where rays that go through it start."""
    return surface.position - surface.normal * surface.clearance


@inline
def _pair(values: Pointer[float], index: int) -> Vec:
    return vec(values[2 * index], values[2 * index + 1], 0.0)


@inline
def corner_pairs(values: Pointer[float], a: int, b: int, c: int) -> Frame:
    return Frame(_pair(values, a), _pair(values, b), _pair(values, c))


@inline
def _coordinates_at(mesh: Instance, primitive: int, weights: Vec) -> Vec:
    """Both sets; see `Surface.uv`."""
    face = mesh.faces + 3 * primitive
    first = to_world(corner_pairs(mesh.uvs, face[0], face[1], face[2]), weights) if mesh.uvs else splat(0.0)
    if not mesh.second_uvs:
        return first
    second = to_world(corner_pairs(mesh.second_uvs, face[0], face[1], face[2]), weights)
    return vec4(first.x, first.y, second.x, second.y)


@inline
def _triangle_coordinates(surface: Surface) -> None:
    instance = surface.instance
    surface.uv = _coordinates_at(instance, surface.primitive, surface.weights)
    surface.along_u = surface.along_v = splat(0.0)
    if instance.uvs:
        face = instance.faces + 3 * surface.primitive
        uvs = corner_pairs(instance.uvs, face[0], face[1], face[2])
        first, second = uvs.y - uvs.x, uvs.z - uvs.x
        area = first.x * second.y - first.y * second.x
        if abs(area) > 1e-20:
            surface.along_u = ((surface.b - surface.a) * second.y - (surface.c - surface.a) * first.y) / area
            surface.along_v = ((surface.c - surface.a) * first.x - (surface.b - surface.a) * second.x) / area


@inline
def _exact_coordinates(surface: Surface) -> None:
    uv, along_u, along_v = exact.coordinates(surface.instance, surface.weights, surface.primitive)
    frame = columns(surface.instance.to_world)
    surface.uv = uv
    surface.along_u = to_world(frame, along_u)
    surface.along_v = to_world(frame, along_v)


@noinline
def add_coordinates(surface: Surface) -> None:
    if surface.instance.is_mesh:
        find_corners(surface)
        _triangle_coordinates(surface)
    else:
        _exact_coordinates(surface)


@inline
def frame_towards(normal: Vec, first_choice: Vec, second_choice: Vec) -> Frame:
    """A frame about `normal` whose x axis follows the first of two vectors that does not lie along it."""
    y = cross(normal, normalize(first_choice))
    if dot(y, y) < 1e-10:
        y = cross(normal, normalize(second_choice))
    if dot(y, y) < 1e-10:
        return frame_around(normal)
    y = normalize(y)
    return Frame(cross(y, normal), y, normal)


@inline
def tangent_frame(surface: Surface) -> Frame:
    """The axes of a normal map. Seen from behind, all three flip together."""
    instance = surface.instance
    side = 1.0 if surface.is_front else -1.0
    normal = surface.shading_normal * side
    tangent = surface.along_u
    is_mirrored = dot(cross(normal, tangent), surface.along_v) < 0.0
    if instance.tangents:
        face = instance.faces + 3 * surface.primitive
        given = instance.tangents
        mixed = to_world(
            Frame(load(given + 4 * face[0]), load(given + 4 * face[1]), load(given + 4 * face[2])), surface.weights
        )
        tangent = to_world(columns(instance.to_world), mixed)
        is_mirrored = (mixed.w < 0.0) != instance.is_mirrored
    frame = frame_towards(normal, tangent, surface.along_u)
    return Frame(frame.x * side, frame.y * (-side if is_mirrored else side), frame.z * side)


@inline
def _weights_along(surface: Surface, step: Vec) -> Vec:
    """How a step changes the weights of the triangle's corners."""
    a, b, c = surface.a, surface.b, surface.c
    across = cross(step, surface.normal)
    return vec(dot(across, c - b), dot(across, a - c), dot(across, b - a)) / dot(cross(b - a, c - a), surface.normal)


@noinline
def slide(surface: Surface, step: Vec) -> None:
    """Move a short step along it. A triangle goes on past its edges, so that its normals vary smoothly."""
    instance = surface.instance
    if instance.is_mesh:
        surface.weights += _weights_along(surface, step)
        surface.shading_normal = surface.normal
        if instance.normals:
            smooth_normal(surface)
        _triangle_coordinates(surface)
        return
    surface.weights += to_world(columns(instance.to_local), step)
    normal = world_normal(instance, _unit_normal(instance, surface.weights, surface.primitive))
    surface.normal = surface.shading_normal = normal if surface.is_front else -normal
    _exact_coordinates(surface)


@inline
def _slope_of_smooth_normal(surface: Surface, normals: Frame, step: Vec) -> Vec:
    total = to_world(normals, surface.weights)
    change = to_world(normals, _weights_along(surface, step)) / length(total)
    change -= surface.shading_normal * dot(change, surface.shading_normal)
    return change if dot(total, surface.shading_normal) > 0.0 else -change


@inline
def _slope_of_exact_normal(surface: Surface, step: Vec) -> Vec:
    shape = surface.instance
    move = to_world(columns(shape.to_local), step)
    size = _SHORT_STEP / length(move)
    ahead = world_normal(shape, _unit_normal(shape, surface.weights + move * size, surface.primitive))
    behind = world_normal(shape, _unit_normal(shape, surface.weights - move * size, surface.primitive))
    return (ahead - behind) * ((0.5 if surface.is_front else -0.5) / size)


@inline
def normal_slopes(surface: Surface, x: Vec, y: Vec) -> tuple[Vec, Vec]:
    """How fast the shading normal turns along two tangents, before any map tilts it."""
    if not surface.instance.is_mesh:
        return _slope_of_exact_normal(surface, x), _slope_of_exact_normal(surface, y)
    normals = _corner_normals(surface)
    if lane_max(abs(normals.x - normals.y) + abs(normals.x - normals.z)) < 1e-6:
        return splat(0.0), splat(0.0)
    return _slope_of_smooth_normal(surface, normals, x), _slope_of_smooth_normal(surface, normals, y)
