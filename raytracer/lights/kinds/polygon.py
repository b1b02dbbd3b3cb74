"""A polygon, as triangles: by area, or from nearby like a disk, after picking a triangle by its solid angle."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from rayjit.language import Double, Vec, atan2, cos, double, inline, noinline, precise, sin, splat, sqrt, with_lane
from rayjit.vectors import PI, TWO_PI, Vecs, cross, dot, length
from raytracer.lights import flat
from raytracer.lights.emitters import Emitter
from raytracer.lights.records import BY_ANGLE, Light, LightSampleContext, LightSamples, Triangle, seen_from
from raytracer.lights.sections import Body, Flat
from raytracer.lights.triangles import point_on_triangles
from raytracer.sampling.sequences import Numbers
from raytracer.scene import frames
from raytracer.scene.files import Files
from raytracer.scene.lights import LIGHTS
from raytracer.scene.values import Mistake, Vector

MAX_POLYGON_VERTICES = 10_000
FLATNESS = 1e-3  # how far a vertex may lie off a polygon's plane, as a share of its size
MOST_BY_ANGLE = 16  # triangles; each takes one of the context's notes


@noinline
@precise
def _weigh_triangles(light: Light, context: LightSampleContext) -> None:
    total = 0.0
    for i in range(light.triangle_count):
        triangle = light.triangles[i]
        a, b, c = triangle.a - context.place, triangle.b - context.place, triangle.c - context.place
        below = length(a) * (length(b) * length(c) + dot(b, c)) + length(b) * dot(a, c) + length(c) * dot(a, b)
        context.notes[i] = atan2(abs(a.z) * 2.0 * triangle.normal.w * light.measure, below)
        total += context.notes[i]
    for i in range(light.triangle_count):
        context.notes[i] /= total


@inline
def _holds(triangle: Triangle, point: Vec) -> bool:
    a, b, c = triangle.a - point, triangle.b - point, triangle.c - point
    return min(min(cross(a, b - a).z, cross(b, c - b).z), cross(c, a - c).z) >= 0.0


@noinline
@precise
def _headings(triangle: Triangle, foot: Vec) -> tuple[Double, Double]:
    """The first heading from the foot that meets the triangle, and the range of them."""
    x, y = double(triangle.a.x) - foot.x, double(triangle.a.y) - foot.y
    bx = double(triangle.b.x) - foot.x
    by = double(triangle.b.y) - foot.y
    cx = double(triangle.c.x) - foot.x
    cy = double(triangle.c.y) - foot.y
    to_b = atan2(x * by - y * bx, x * bx + y * by)
    to_c = atan2(x * cy - y * cx, x * cx + y * cy)
    low, high = min(min(to_b, to_c), 0.0), max(max(to_b, to_c), 0.0)
    surrounds = high - low > PI - 1e-6 or (x == 0.0 and y == 0.0)
    return (0.0, TWO_PI) if surrounds else (atan2(y, x) + low, high - low)


@noinline
@precise
def _on_spoke(triangle: Triangle, foot: Vec, x: Double, y: Double, v: Double) -> tuple[Double, Double]:
    inner, outer = 0.0, 1e30
    start = triangle.a
    end = triangle.b
    following = triangle.c
    for _ in range(3):
        edge_x, edge_y = double(end.x) - start.x, double(end.y) - start.y
        inwards = edge_x * y - edge_y * x
        distance = (edge_x * (double(start.y) - foot.y) - edge_y * (double(start.x) - foot.x)) / inwards
        inner = max(distance, inner) if inwards > 0.0 else inner
        outer = min(distance, outer) if inwards < 0.0 else outer
        start, end, following = end, following, start
    return flat.along_spoke(foot.z, inner, max(outer, inner), v)


@noinline
@precise
def _sample_by_angle(light: Light, context: LightSampleContext, numbers: Numbers) -> LightSamples:
    xs = ys = solid_angles = splat(0.0)
    for lane in range(4):
        u = double(numbers.u[lane])
        chosen = 0
        while chosen < light.triangle_count - 1 and u >= context.notes[chosen]:
            u = u - context.notes[chosen]
            chosen = chosen + 1
        first, width = _headings(light.triangles[chosen], context.place)
        angle = first + width * u / context.notes[chosen]
        x, y = cos(angle), sin(angle)
        radius, span = _on_spoke(light.triangles[chosen], context.place, x, y, numbers.v[lane])
        xs, ys = with_lane(xs, lane, x * radius), with_lane(ys, lane, y * radius)
        solid_angles = with_lane(solid_angles, lane, span * width / context.notes[chosen])
    return flat.by_angle(light, Vecs(xs, ys, splat(-context.place.z)), solid_angles, xs, ys)


@inline
@precise
def _solid_angle_at(light: Light, context: LightSampleContext, index: int, x: Double, y: Double) -> float:
    size = sqrt(x * x + y * y)
    span = _on_spoke(light.triangles[index], context.place, x / size, y / size, 0.0)[1]
    return span * _headings(light.triangles[index], context.place)[1] / context.notes[index]


class PolygonEmitter(Emitter):
    is_flat = True

    @inline
    def prepare(self, light: Light, context: LightSampleContext) -> None:
        if flat.choose_method(light, context, light.triangle_count <= MOST_BY_ANGLE):
            _weigh_triangles(light, context)

    @noinline
    def sample(self, light: Light, context: LightSampleContext, numbers: Numbers) -> LightSamples:
        if context.method == BY_ANGLE:
            return _sample_by_angle(light, context, numbers)
        xs = ys = weights = splat(0.0)
        for lane in range(4):
            point, _, weight = point_on_triangles(light, numbers.u[lane], numbers.v[lane])
            xs = with_lane(xs, lane, point.x)
            ys = with_lane(ys, lane, point.y)
            weights = with_lane(weights, lane, weight)
        return flat.by_area(light, context, xs, ys, weights, xs, ys)

    @inline
    def intersect(self, light: Light, context: LightSampleContext, directions: Vecs, w: Vec) -> LightSamples:
        x, y, crosses = flat.crossing(context, directions)
        found = splat(0.0)
        for lane in range(4):
            for i in range(light.triangle_count if crosses[lane] > 0.0 else 0):
                if _holds(light.triangles[i], with_lane(splat(x[lane]), 1, y[lane])):
                    found = with_lane(found, lane, 1.0)
                    if context.method == BY_ANGLE:
                        heading = directions.x[lane] + 1e-30, directions.y[lane]
                        found = with_lane(found, lane, _solid_angle_at(light, context, i, heading[0], heading[1]))
                    break
        if context.method == BY_ANGLE:
            return flat.by_angle(light, seen_from(context, x, y, splat(0.0)), found, x, y)
        return flat.by_area(light, context, x, y, found, x, y)


@LIGHTS.register("polygon")
class Polygon(Flat):
    """A panel of any flat outline."""

    dimensions = 2
    vertices: Annotated[tuple[Vector, ...], Field(min_length=3, max_length=MAX_POLYGON_VERTICES)]

    @model_validator(mode="after")
    def _is_simple_and_flat(self) -> Self:
        offsets = np.subtract(self.vertices, np.mean(self.vertices, axis=0))
        if len(set(self.vertices)) == 1:
            return self
        from shapely import LinearRing

        spans = np.linalg.svd(offsets, full_matrices=False)[2]
        coordinates = offsets @ spans.T
        if (off := np.abs(coordinates[:, 2]).max()) > FLATNESS * np.ptp(coordinates[:, 0]):
            raise Mistake(f"the polygon is not flat: a vertex lies {off:.3g} off its plane", "vertices")
        if np.ptp(coordinates[:, 1]) <= 1e-12 * np.ptp(coordinates[:, 0]):
            raise Mistake("the polygon's vertices lie on one line; use a `line` light", "vertices")
        if not LinearRing(coordinates[:, :2]).is_simple:
            raise Mistake("the polygon crosses itself; list its vertices in order around the outline", "vertices")
        return self

    def _fan(self) -> tuple[np.ndarray, np.ndarray]:
        """Area vectors and centroids of a fan of triangles, relative to the first vertex."""
        offsets = np.subtract(self.vertices, self.vertices[0])
        return np.cross(offsets[:-1], offsets[1:]) / 2, (offsets[:-1] + offsets[1:]) / 3

    @property
    def area(self) -> float:
        return float(np.linalg.norm(self._fan()[0].sum(axis=0)))

    @property
    def axes(self) -> np.ndarray:
        return frames.axes(self._fan()[0].sum(axis=0) if self.area else (0, -1, 0))

    @property
    def position(self) -> np.ndarray:
        """The centroid."""
        areas, centroids = self._fan()
        return self.vertices[0] + areas @ self.axes[2] @ centroids / (self.area or 1)

    def body(self, files: Files) -> Body:
        from raytracer.assets.meshes.polygons import triangulate

        if not self.area:
            return Body(PolygonEmitter, self.vertices[0], self.axes)
        vertices = np.subtract(self.vertices, self.position) @ self.axes.T * (1, 1, 0)
        corners = vertices[triangulate(vertices, [list(range(len(vertices)))])]
        x, y, _ = np.abs(vertices).max(axis=0)
        return Body(PolygonEmitter, self.position, self.axes, (x, y, 0), self.area, corners)
