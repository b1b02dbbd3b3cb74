"""Rays against the unit sphere, disk, cylinder and plane. Double precision keeps huge and distant ones free of acne."""

from rayjit.language import Double, Vec, double, inline, noinline, precise, sqrt
from rayjit.vectors import vec
from raytracer.geometry.records import CYLINDER, DISK, FAR, PLANE, SPHERE, Instance

WALL, TOP, BOTTOM = range(3)


@inline
@precise
def _turned(shape: Instance, x: Double, y: Double, z: Double) -> tuple[Double, Double, Double]:
    m = shape.exact_to_local
    return m[0] * x + m[1] * y + m[2] * z, m[3] * x + m[4] * y + m[5] * z, m[6] * x + m[7] * y + m[8] * z


@inline
@precise
def _local_point(shape: Instance, point: Vec) -> tuple[Double, Double, Double]:
    centre = shape.exact_centre
    return _turned(shape, point.x - centre[0], point.y - centre[1], point.z - centre[2])


@noinline
@precise
def intersect(shape: Instance, origin: Vec, direction: Vec) -> tuple[float, int]:
    """The first positive distance, or FAR, and which face of a cylinder that is."""
    x, y, z = _local_point(shape, origin)
    dx, dy, dz = _turned(shape, direction.x, direction.y, direction.z)
    kind = shape.kind
    if kind == PLANE or kind == DISK:
        t = -z / dz
        x, y = x + t * dx, y + t * dy
        return (t if 0.0 < t < FAR and (kind == PLANE or x * x + y * y <= 1.0) else FAR), WALL

    # Measuring from the point of closest approach avoids the cancellation in the usual discriminant.
    round_z = 1.0 if kind == SPHERE else 0.0
    inverse = 1.0 / max(dx * dx + dy * dy + dz * dz * round_z, 1e-100)
    middle = -(x * dx + y * dy + z * dz * round_z) * inverse
    px, py, pz = x + middle * dx, y + middle * dy, (z + middle * dz) * round_z
    room = 1.0 - (px * px + py * py + pz * pz)
    if room < 0.0:
        return FAR, WALL
    half = sqrt(room * inverse)
    enter = middle - half
    leave = middle + half
    enter_face = WALL
    leave_face = WALL
    if kind == CYLINDER:
        low, high = (-1.0 - z) / dz, (1.0 - z) / dz
        if min(low, high) > enter:
            enter = min(low, high)
            enter_face = BOTTOM if low < high else TOP
        if max(low, high) < leave:
            leave = max(low, high)
            leave_face = TOP if low < high else BOTTOM
    if enter > leave or leave <= 0.0:
        return FAR, WALL
    return (enter, enter_face) if enter > 0.0 else (leave, leave_face)


@inline
@precise
def locate(shape: Instance, point: Vec, face: int) -> tuple[Vec, Vec, Vec]:
    """For a point near the surface: its place on the unit shape, the normal there, and the local step
    onto the surface.
    """
    x, y, z = _local_point(shape, point)
    if shape.kind == SPHERE or (shape.kind == CYLINDER and face == WALL):
        round_z = z if shape.kind == SPHERE else double(0.0)
        radius = max(sqrt(x * x + y * y + round_z * round_z), 1e-30)
        normal = vec(x / radius, y / radius, round_z / radius)
        return vec(x, y, z), normal, normal * float(1.0 - radius)
    level = 1.0 if face == TOP else -1.0 if face == BOTTOM else 0.0
    return vec(x, y, z), vec(0.0, 0.0, -1.0 if face == BOTTOM else 1.0), vec(0.0, 0.0, level - z)


@inline
@precise
def side_of_plane(plane: Instance, point: Vec) -> float:
    return 1.0 if _local_point(plane, point)[2] > 0.0 else -1.0


@inline
@precise
def seen_from(sphere: Instance, point: Vec) -> tuple[Vec, float]:
    """A point in the unit sphere's coordinates, and its squared distance less 1, which has the right
    sign however small.
    """
    x, y, z = _local_point(sphere, point)
    return vec(x, y, z), x * x + y * y + z * z - 1.0
