"""The wall of a tube along z: by area, or by angle across its facing side and then by solid angle along it."""

from brdf.jit.language import Vec, inline, maximum, minimum, outline, select, splat, sqrt
from brdf.jit.vectors import PI, Vecs, cos_turns, dots, scaled, sin_turns
from raytracer.lights.records import BY_ANGLE, Light, Outlook, Sources, no_sources, plain_sources, seen_from, settle
from raytracer.lights.shapes import line
from raytracer.sampling.sequences import Numbers


@inline
def prepare(light: Light, outlook: Outlook) -> None:
    settle(outlook, True, True)


@inline
def chord(light: Light, outlook: Outlook, directions: Vecs) -> tuple[Vec, Vec]:
    """Where rays enter and leave the endless tube; a miss leaves before it enters."""
    place = outlook.place
    inverse = 1.0 / maximum(directions.x * directions.x + directions.y * directions.y, 1e-20)
    middle = -(directions.x * place.x + directions.y * place.y) * inverse
    x, y = place.x + middle * directions.x, place.y + middle * directions.y
    room = light.half.x * light.half.x - x * x - y * y
    half = sqrt(maximum(room * inverse, 0.0))
    return middle - half, select(room > 0.0, middle + half, -1e30)


@inline
def _widest(light: Light, square: float) -> float:
    """The tangent of a quarter of the angle across the tube. Sampling that tangent evenly needs no trigonometry."""
    return light.half.x / (sqrt(square) + sqrt(square - light.half.x * light.half.x))


@inline
def _is_long(light: Light, outlook: Outlook, square: float) -> bool:
    return light.half.z > line.RESOLVABLE * sqrt(square + outlook.place.z * outlook.place.z)


@inline
def _sines(light: Light, outlook: Outlook, apart: Vec) -> tuple[Vec, Vec]:
    """Of the elevation of the tube's start, and the change along its length."""
    low, high = -light.half.z - outlook.place.z, light.half.z - outlook.place.z
    start = low / sqrt(apart * apart + low * low)
    return start, high / sqrt(apart * apart + high * high) - start


@inline
def _on_facing_side(light: Light, outlook: Outlook, offset: Vecs, apart: Vec, angle: Vec, is_long: bool) -> Sources:
    stretch = splat(2.0 * light.half.z)
    if is_long:
        wide = line.widened(apart, outlook.place.z, light.half.z)
        slant = wide * wide + offset.z * offset.z
        stretch = _sines(light, outlook, wide)[1] * slant * sqrt(slant) / (wide * wide)
    square = dots(offset, offset)
    projected = angle * stretch * apart * apart / sqrt(square)
    return plain_sources(offset, projected / light.measure, projected / square)


@outline
def sample(light: Light, outlook: Outlook, numbers: Numbers) -> Sources:
    place, radius, half = outlook.place, light.half.x, light.half.z
    square = place.x * place.x + place.y * place.y
    if square <= radius * radius:
        return no_sources()
    along = (2.0 * numbers.u - 1.0) * half
    if outlook.method != BY_ANGLE:
        x, y = cos_turns(numbers.v), sin_turns(numbers.v)
        offset = seen_from(outlook, x * radius, y * radius, along)
        weight = PI * maximum(-(x * offset.x + y * offset.y) / sqrt(dots(offset, offset)), 0.0)
        return plain_sources(offset, weight, weight * light.measure / dots(offset, offset))

    widest, distance = _widest(light, square), sqrt(square)
    tangent = (2.0 * numbers.v - 1.0) * widest
    scale = 1.0 / (1.0 + tangent * tangent)
    sine, cosine = 2.0 * tangent * scale, (1.0 - tangent * tangent) * scale
    inside = sqrt(maximum(radius * radius - square * sine * sine, 0.0))
    apart = (square - radius * radius) / (distance * cosine + inside)
    along, is_long = along - place.z, _is_long(light, outlook, square)
    if is_long:
        wide = line.widened(apart, place.z, half)
        start, span = _sines(light, outlook, wide)
        rise = start + numbers.u * span
        along = minimum(maximum(wide * rise / sqrt(maximum(1.0 - rise * rise, 1e-20)), -half - place.z), half - place.z)
    outwards = apart * (-1.0 / distance)
    offset = Vecs((place.x * cosine - place.y * sine) * outwards, (place.y * cosine + place.x * sine) * outwards, along)
    return _on_facing_side(light, outlook, offset, apart, 4.0 * widest * scale, is_long)


@inline
def meet(light: Light, outlook: Outlook, directions: Vecs) -> Sources:
    place = outlook.place
    square = place.x * place.x + place.y * place.y
    if square <= light.half.x * light.half.x:
        return no_sources()
    enter, leave = chord(light, outlook, directions)
    found = (enter > 0.0) & (enter <= leave) & (enter < outlook.limit)
    found &= abs(place.z + enter * directions.z) <= light.half.z
    offset = scaled(directions, select(found, enter, 1.0))
    apart = sqrt(maximum(offset.x * offset.x + offset.y * offset.y, 1e-30))
    cosine = -(offset.x * place.x + offset.y * place.y) / (apart * sqrt(square))
    angle = select(found, 2.0 * _widest(light, square) * (1.0 + cosine), 0.0)
    return _on_facing_side(light, outlook, offset, apart, angle, _is_long(light, outlook, square))
