"""A polygon, as triangles: by area, or from nearby like a disk, after picking a triangle by its solid angle."""

from brdf.jit.language import Double, Vec, atan2, cos, double, inline, outline, precise, sin, splat, sqrt, with_lane
from brdf.jit.vectors import PI, TWO_PI, Vecs, cross, dot, length
from raytracer.lights.records import BY_ANGLE, Light, Outlook, Sources, Triangle, seen_from
from raytracer.lights.shapes import flat
from raytracer.lights.triangles import point_on_triangles
from raytracer.sampling.sequences import Numbers

MOST_BY_ANGLE = 16  # triangles; each takes one of the outlook's notes


@outline
@precise
def _weigh_triangles(light: Light, outlook: Outlook) -> None:
    total = 0.0
    for i in range(light.triangle_count):
        triangle = light.triangles[i]
        a, b, c = triangle.a - outlook.place, triangle.b - outlook.place, triangle.c - outlook.place
        below = length(a) * (length(b) * length(c) + dot(b, c)) + length(b) * dot(a, c) + length(c) * dot(a, b)
        outlook.notes[i] = atan2(abs(a.z) * 2.0 * triangle.normal.w * light.measure, below)
        total += outlook.notes[i]
    for i in range(light.triangle_count):
        outlook.notes[i] /= total


@inline
def prepare(light: Light, outlook: Outlook) -> None:
    if flat.choose_method(light, outlook, light.triangle_count <= MOST_BY_ANGLE):
        _weigh_triangles(light, outlook)


@inline
def _holds(triangle: Triangle, point: Vec) -> bool:
    a, b, c = triangle.a - point, triangle.b - point, triangle.c - point
    return min(min(cross(a, b - a).z, cross(b, c - b).z), cross(c, a - c).z) >= 0.0


@outline
@precise
def _headings(triangle: Triangle, foot: Vec) -> tuple[Double, Double]:
    """The first heading from the foot that meets the triangle, and the range of them."""
    x, y = double(triangle.a.x) - foot.x, double(triangle.a.y) - foot.y
    bx, by, cx, cy = (
        double(triangle.b.x) - foot.x,
        double(triangle.b.y) - foot.y,
        double(triangle.c.x) - foot.x,
        double(triangle.c.y) - foot.y,
    )
    to_b, to_c = atan2(x * by - y * bx, x * bx + y * by), atan2(x * cy - y * cx, x * cx + y * cy)
    low, high = min(min(to_b, to_c), 0.0), max(max(to_b, to_c), 0.0)
    surrounds = high - low > PI - 1e-6 or (x == 0.0 and y == 0.0)
    return (0.0, TWO_PI) if surrounds else (atan2(y, x) + low, high - low)


@outline
@precise
def _on_spoke(triangle: Triangle, foot: Vec, x: Double, y: Double, v: Double) -> tuple[Double, Double]:
    inner, outer = 0.0, 1e30
    start, end, following = triangle.a, triangle.b, triangle.c
    for _ in range(3):
        edge_x, edge_y = double(end.x) - start.x, double(end.y) - start.y
        inwards = edge_x * y - edge_y * x
        distance = (edge_x * (double(start.y) - foot.y) - edge_y * (double(start.x) - foot.x)) / inwards
        inner, outer = (
            max(distance, inner) if inwards > 0.0 else inner,
            min(distance, outer) if inwards < 0.0 else outer,
        )
        start, end, following = end, following, start
    return flat.along_spoke(foot.z, inner, max(outer, inner), v)


@outline
@precise
def _sample_by_angle(light: Light, outlook: Outlook, numbers: Numbers) -> Sources:
    xs = ys = solid_angles = splat(0.0)
    for lane in range(4):
        u, chosen = double(numbers.u[lane]), 0
        while chosen < light.triangle_count - 1 and u >= outlook.notes[chosen]:
            u, chosen = u - outlook.notes[chosen], chosen + 1
        first, width = _headings(light.triangles[chosen], outlook.place)
        angle = first + width * u / outlook.notes[chosen]
        x, y = cos(angle), sin(angle)
        radius, span = _on_spoke(light.triangles[chosen], outlook.place, x, y, numbers.v[lane])
        xs, ys = with_lane(xs, lane, x * radius), with_lane(ys, lane, y * radius)
        solid_angles = with_lane(solid_angles, lane, span * width / outlook.notes[chosen])
    return flat.by_angle(light, Vecs(xs, ys, splat(-outlook.place.z)), solid_angles, xs, ys)


@outline
def sample(light: Light, outlook: Outlook, numbers: Numbers) -> Sources:
    if outlook.method == BY_ANGLE:
        return _sample_by_angle(light, outlook, numbers)
    xs = ys = weights = splat(0.0)
    for lane in range(4):
        point, _, weight = point_on_triangles(light, numbers.u[lane], numbers.v[lane])
        xs, ys, weights = with_lane(xs, lane, point.x), with_lane(ys, lane, point.y), with_lane(weights, lane, weight)
    return flat.by_area(light, outlook, xs, ys, weights, xs, ys)


@inline
@precise
def _solid_angle_at(light: Light, outlook: Outlook, index: int, x: Double, y: Double) -> float:
    size = sqrt(x * x + y * y)
    span = _on_spoke(light.triangles[index], outlook.place, x / size, y / size, 0.0)[1]
    return span * _headings(light.triangles[index], outlook.place)[1] / outlook.notes[index]


@inline
def meet(light: Light, outlook: Outlook, directions: Vecs) -> Sources:
    x, y, crosses = flat.crossing(outlook, directions)
    found = splat(0.0)
    for lane in range(4):
        for i in range(light.triangle_count if crosses[lane] > 0.0 else 0):
            if _holds(light.triangles[i], with_lane(splat(x[lane]), 1, y[lane])):
                found = with_lane(found, lane, 1.0)
                if outlook.method == BY_ANGLE:
                    heading = directions.x[lane] + 1e-30, directions.y[lane]
                    found = with_lane(found, lane, _solid_angle_at(light, outlook, i, heading[0], heading[1]))
                break
    if outlook.method == BY_ANGLE:
        return flat.by_angle(light, seen_from(outlook, x, y, splat(0.0)), found, x, y)
    return flat.by_area(light, outlook, x, y, found, x, y)
