"""The endless plane z = 0."""

from rayjit.language import (
    Double,
    Doubles,
    Kind,
    inline,
    precise,
)
from rayjit.wide_vectors import (
    dot,
    vec,
)
from raytracer.analysis.exact.visibility.edges import Edges, add_horizon
from raytracer.analysis.exact.visibility.shape import (
    SHAPES,
    Chart,
    Placed,
    Span,
    world_normal,
)
from raytracer.analysis.exact.visibility.views import View


class Plane(Kind):
    family = SHAPES

    @inline
    @precise
    def local_span(self, shape: Placed, origin: Doubles, direction: Doubles) -> Span:
        distance = -origin.z / direction.z
        return Span(distance, distance, 0, 0, abs(distance) < 1e99)

    @inline
    @precise
    def local_chart(self, shape: Placed, place: Doubles, face: int) -> Chart:
        return Chart(vec(0.0, 0.0, 1.0), vec(place.x, place.y, 0.0), vec(1.0, 0.0, 0.0), vec(0.0, 1.0, 0.0), False)

    @inline
    @precise
    def add_silhouette(self, shape: Placed, edges: Edges, view: View) -> None:
        """Where it leaves the view's far end, which is its horizon if the view is endless."""
        normal = world_normal(shape, vec(0.0, 0.0, 1.0))
        if not view.is_parallel:
            add_horizon(edges, view, normal, dot(normal, shape.centre - view.apex) / view.far)

    @inline
    @precise
    def add_section(self, shape: Placed, edges: Edges, view: View, normal: Doubles, height: Double) -> None:
        """That is its silhouette already."""
