"""A disk: by area, or from nearby by angle around the receiver's foot and then by solid angle along that spoke."""

from brdf.jit.language import (
    Double,
    asin,
    atan2,
    cos,
    double,
    inline,
    outline,
    precise,
    select,
    sin,
    splat,
    sqrt,
    with_lane,
)
from brdf.jit.vectors import PI, Vecs
from raytracer.lights.records import BY_ANGLE, Light, Outlook, Sources, seen_from
from raytracer.lights.shapes import flat
from raytracer.sampling.sequences import Numbers
from raytracer.sampling.warps import square_to_disk

HEADING, HALF_ANGLE = range(2)


@outline
@precise
def _project(light: Light, outlook: Outlook) -> None:
    x, y = double(outlook.place.x), double(outlook.place.y)
    apart = sqrt(x * x + y * y)
    outlook.notes[HEADING] = atan2(-y, -x)
    outlook.notes[HALF_ANGLE] = PI if apart < light.half.x else asin(light.half.x / apart)


@inline
def prepare(light: Light, outlook: Outlook) -> None:
    if flat.choose_method(light, outlook, True):
        _project(light, outlook)


@inline
@precise
def _on_spoke(light: Light, outlook: Outlook, x: Double, y: Double, v: Double) -> tuple[Double, Double]:
    middle, aside = -(outlook.place.x * x + outlook.place.y * y), outlook.place.x * y - outlook.place.y * x
    half_chord = sqrt(max(double(light.half.x) * light.half.x - aside * aside, 0.0))
    radius, span = flat.along_spoke(outlook.place.z, max(middle - half_chord, 0.0), middle + half_chord, v)
    return radius, span * 2.0 * outlook.notes[HALF_ANGLE]


@outline
@precise
def _sample_by_angle(light: Light, outlook: Outlook, numbers: Numbers) -> Sources:
    xs = ys = solid_angles = splat(0.0)
    for lane in range(4):
        angle = outlook.notes[HEADING] + (2.0 * numbers.u[lane] - 1.0) * outlook.notes[HALF_ANGLE]
        x, y = cos(angle), sin(angle)
        radius, solid_angle = _on_spoke(light, outlook, x, y, numbers.v[lane])
        xs, ys = with_lane(xs, lane, x * radius), with_lane(ys, lane, y * radius)
        solid_angles = with_lane(solid_angles, lane, solid_angle)
    return flat.by_angle(light, Vecs(xs, ys, splat(-outlook.place.z)), solid_angles, xs, ys)


@inline
def sample(light: Light, outlook: Outlook, numbers: Numbers) -> Sources:
    if outlook.method == BY_ANGLE:
        return _sample_by_angle(light, outlook, numbers)
    x, y = square_to_disk(numbers.u, numbers.v)
    return flat.by_area(light, outlook, x * light.half.x, y * light.half.x, splat(1.0), x, y)


@inline
@precise
def meet(light: Light, outlook: Outlook, directions: Vecs) -> Sources:
    x, y, found = flat.crossing(outlook, directions)
    found = select(x * x + y * y <= light.half.x * light.half.x, found, 0.0)
    if outlook.method != BY_ANGLE:
        return flat.by_area(light, outlook, x, y, found, x, y)
    for lane in range(4):
        dx, dy = double(directions.x[lane]) + 1e-30, double(directions.y[lane])
        size = sqrt(dx * dx + dy * dy)
        found = with_lane(found, lane, found[lane] * _on_spoke(light, outlook, dx / size, dy / size, 0.0)[1])
    return flat.by_angle(light, seen_from(outlook, x, y, splat(0.0)), found, x, y)
