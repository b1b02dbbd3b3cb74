"""A glowing box, ball or cylinder.

From afar its points are drawn evenly. From nearby a ball is sampled by direction and then along the chord, and the
others as a bundle of lines along z. For a ray, a source is a point drawn evenly from the part of the ray that is
inside.
"""

from brdf.jit.language import Vec, inline, maximum, minimum, outline, power, select, splat, sqrt
from brdf.jit.vectors import TWO_PI, Vecs, dots, length, scaled
from raytracer.geometry.boxes import reciprocal
from raytracer.lights.records import BALL, BOX, BY_ANGLE, Light, Outlook, Sources, plain_sources, seen_from, settle
from raytracer.lights.shapes import line, sphere, tube
from raytracer.sampling.sequences import Numbers
from raytracer.sampling.warps import square_to_disk, square_to_sphere


@inline
def prepare(light: Light, outlook: Outlook) -> None:
    half = light.half
    gap = length(maximum(abs(outlook.place) - half, 0.0))
    if light.shape == BALL:
        settle(outlook, half.x > gap, half.x > 1e-4 * gap)
    else:
        settle(outlook, half.z > 2.0 * line.NEAR * gap, half.z > line.RESOLVABLE * gap)
        outlook.wants_help = max(half.x, half.y) > 2.0 * gap


@inline
def _between(place: float, half: float, direction: Vec, enter: Vec, leave: Vec) -> tuple[Vec, Vec]:
    first, second = (-half - place) * reciprocal(direction), (half - place) * reciprocal(direction)
    return maximum(minimum(first, second), enter), minimum(maximum(first, second), leave)


@outline
def _inside(light: Light, outlook: Outlook, directions: Vecs) -> tuple[Vec, Vec]:
    """Where each ray's path through the body starts, and its length."""
    place, half = outlook.place, light.half
    if light.shape == BALL:
        enter, leave = sphere.chord(light, outlook, directions)
    else:
        if light.shape == BOX:
            enter, leave = _between(place.x, half.x, directions.x, splat(0.0), splat(outlook.limit))
            enter, leave = _between(place.y, half.y, directions.y, enter, leave)
        else:
            enter, leave = tube.chord(light, outlook, directions)
        enter, leave = _between(place.z, half.z, directions.z, enter, leave)
    enter = maximum(enter, 0.0)
    return enter, maximum(minimum(leave, outlook.limit) - enter, 0.0)


@inline
def _in_cone(light: Light, outlook: Outlook, offset: Vecs, chord: Vec) -> Sources:
    solid_angle = splat(TWO_PI * sphere.cone_depth(light, outlook))
    return plain_sources(offset, solid_angle * chord * dots(offset, offset) / light.measure, solid_angle)


@inline
def _weighted(light: Light, offset: Vecs, weight: Vec, chord: Vec) -> Sources:
    return plain_sources(
        offset, weight, weight * light.measure / (dots(offset, offset) * maximum(chord, 1e-6 * light.bound))
    )


@outline
def sample(light: Light, outlook: Outlook, numbers: Numbers) -> Sources:
    half, weight = light.half, splat(1.0)
    if light.shape == BALL:
        if outlook.method == BY_ANGLE:
            directions, enter, leave = sphere.into_cone(light, outlook, numbers)
            return _in_cone(light, outlook, scaled(directions, enter + numbers.w * (leave - enter)), leave - enter)
        point = scaled(square_to_sphere(numbers.u, numbers.v), power(numbers.w, splat(1.0 / 3.0)) * half.x)
    elif light.shape == BOX:
        point = Vecs(
            (2.0 * numbers.u - 1.0) * half.x, (2.0 * numbers.v - 1.0) * half.y, (2.0 * numbers.w - 1.0) * half.z
        )
    else:
        x, y = square_to_disk(numbers.v, numbers.w)
        point = Vecs(x * half.x, y * half.x, (2.0 * numbers.u - 1.0) * half.z)
    offset = seen_from(outlook, point.x, point.y, point.z)
    if outlook.method == BY_ANGLE:
        apart = sqrt(offset.x * offset.x + offset.y * offset.y)
        along, weight = line.by_angle(apart, outlook.place.z, half.z, numbers.w if light.shape == BOX else numbers.u)
        offset = Vecs(offset.x, offset.y, along)
    return _weighted(
        light, offset, weight, _inside(light, outlook, scaled(offset, 1.0 / sqrt(dots(offset, offset))))[1]
    )


@inline
def meet(light: Light, outlook: Outlook, directions: Vecs, w: Vec) -> Sources:
    enter, chord = _inside(light, outlook, directions)
    offset, weight = scaled(directions, select(chord > 0.0, enter + w * chord, 1.0)), select(chord > 0.0, 1.0, 0.0)
    if outlook.method == BY_ANGLE:
        if light.shape == BALL:
            return _in_cone(light, outlook, offset, chord)
        place, half = outlook.place.z, light.half.z
        apart = line.widened(sqrt(offset.x * offset.x + offset.y * offset.y), place, half)
        weight *= line.weight_by_angle(apart, offset.z, half, line.angles(apart, place, half)[1])
    return _weighted(light, offset, weight, chord)
