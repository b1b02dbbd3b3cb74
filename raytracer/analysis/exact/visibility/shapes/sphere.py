"""The unit sphere, with its poles on Y."""

from rayjit.language import (
    Double,
    Doubles,
    Kind,
    atan2,
    inline,
    noinline,
    precise,
    sqrt,
)
from rayjit.vectors import PI, TWO_PI
from rayjit.wide_vectors import (
    cross,
    frame_towards,
    length,
    normalize,
    vec,
)
from raytracer.analysis.exact.visibility.edges import Edges
from raytracer.analysis.exact.visibility.shape import (
    SHAPES,
    Chart,
    Placed,
    Span,
    add_local_ellipse,
    local_eye,
    round_span,
)
from raytracer.analysis.exact.visibility.views import View


class Sphere(Kind):
    family = SHAPES

    @inline
    @precise
    def local_span(self, shape: Placed, origin: Doubles, direction: Doubles) -> Span:
        return round_span(origin, direction)

    @inline
    @precise
    def local_chart(self, shape: Placed, place: Doubles, face: int) -> Chart:
        ring = max(sqrt(place.x * place.x + place.z * place.z), 1e-12)
        uv = vec(0.5 + atan2(place.x, place.z) / TWO_PI, 0.5 + atan2(place.y, ring) / PI, 0.0)
        eastwards = vec(place.z, 0.0, -place.x)
        return Chart(place, uv, eastwards, cross(place, eastwards), True)

    @inline
    @precise
    def add_silhouette(self, shape: Placed, edges: Edges, view: View) -> None:
        eye, weight = local_eye(shape, view)
        self.add_section(shape, edges, view, normalize(eye), weight / length(eye))

    @noinline
    @precise
    def add_section(self, shape: Placed, edges: Edges, view: View, normal: Doubles, height: Double) -> None:
        if abs(height) < 1.0:
            radius = sqrt(1.0 - height * height)
            plane = frame_towards(normal, normal)
            add_local_ellipse(shape, edges, view, normal * height, plane.x * radius, plane.y * radius)
