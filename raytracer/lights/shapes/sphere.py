"""A sphere that shines outwards: evenly over the cone that it fills, or by area."""

from brdf.jit.language import Vec, inline, maximum, outline, select, splat, sqrt
from brdf.jit.vectors import (
    TWO_PI,
    Vecs,
    all_to_world,
    dot,
    dots,
    dots_with,
    frame_around,
    normalize,
    scaled,
)
from raytracer.lights.records import BY_ANGLE, Light, Outlook, Sources, no_sources, plain_sources, seen_from, settle
from raytracer.sampling.sequences import Numbers
from raytracer.sampling.warps import square_to_cone, square_to_sphere


@inline
def prepare(light: Light, outlook: Outlook) -> None:
    settle(outlook, True, True)


@inline
def cone_depth(light: Light, outlook: Outlook) -> float:
    """1 − cos of the half-angle that the sphere fills; 2 from inside."""
    sine_squared = light.half.x * light.half.x / dot(outlook.place, outlook.place)
    return sine_squared / (1.0 + sqrt(1.0 - sine_squared)) if sine_squared < 1.0 else 2.0


@inline
def into_cone(light: Light, outlook: Outlook, numbers: Numbers) -> tuple[Vecs, Vec, Vec]:
    """Directions, and where each enters and leaves the sphere."""
    place, radius = outlook.place, light.half.x
    square = dot(place, place)
    around = square_to_cone(numbers.u, numbers.v, cone_depth(light, outlook))
    half_chord = sqrt(maximum(radius * radius - square * (around.x * around.x + around.y * around.y), 0.0))
    leave = sqrt(square) * around.z + half_chord
    inwards = normalize(-place) if square > 1e-30 else light.z
    return all_to_world(frame_around(inwards), around), maximum((square - radius * radius) / leave, 0.0), leave


@inline
def chord(light: Light, outlook: Outlook, directions: Vecs) -> tuple[Vec, Vec]:
    """Where rays enter and leave the sphere; a miss leaves before it enters."""
    middle = -dots_with(directions, outlook.place)
    nearest = Vecs(
        outlook.place.x + middle * directions.x,
        outlook.place.y + middle * directions.y,
        outlook.place.z + middle * directions.z,
    )
    room = light.half.x * light.half.x - dots(nearest, nearest)
    return middle - sqrt(maximum(room, 0.0)), select(room > 0.0, middle + sqrt(maximum(room, 0.0)), -1e30)


@inline
def _in_cone(light: Light, outlook: Outlook, directions: Vecs, distance: Vec, found: Vec) -> Sources:
    solid_angle = found * (TWO_PI * cone_depth(light, outlook))
    return plain_sources(scaled(directions, distance), solid_angle / light.measure * distance * distance, solid_angle)


@outline
def sample(light: Light, outlook: Outlook, numbers: Numbers) -> Sources:
    radius = light.half.x
    if dot(outlook.place, outlook.place) <= radius * radius:
        return no_sources()
    if outlook.method == BY_ANGLE:
        directions, distance, _ = into_cone(light, outlook, numbers)
        return _in_cone(light, outlook, directions, distance, splat(1.0))
    normals = square_to_sphere(numbers.u, numbers.v)
    offset = seen_from(outlook, normals.x * radius, normals.y * radius, normals.z * radius)
    square = dots(offset, offset)
    weight = 4.0 * maximum(-dots(normals, offset) / sqrt(square), 0.0)
    return plain_sources(offset, weight, weight * light.measure / square)


@inline
def meet(light: Light, outlook: Outlook, directions: Vecs) -> Sources:
    enter, leave = chord(light, outlook, directions)
    found = (enter > 0.0) & (enter <= leave) & (enter < outlook.limit)
    return _in_cone(light, outlook, directions, select(found, enter, 1.0), select(found, 1.0, 0.0))
