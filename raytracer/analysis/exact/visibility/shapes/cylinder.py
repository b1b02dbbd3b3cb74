"""The capped cylinder of radius 1, from z = −1 to 1."""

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
from rayjit.vectors import TWO_PI
from rayjit.wide_vectors import (
    vec,
)
from raytracer.analysis.exact.visibility.edges import Edges
from raytracer.analysis.exact.visibility.shape import (
    SHAPES,
    Chart,
    Placed,
    Span,
    add_local_ellipse,
    add_local_segment,
    local_eye,
    round_span,
    slab_span,
)
from raytracer.analysis.exact.visibility.shapes.disk import add_chord, add_rim, cap_chart, chord_of
from raytracer.analysis.exact.visibility.views import View

WALL, TOP, BOTTOM = range(3)


@noinline
@precise
def _add_wall_lines(shape: Placed, edges: Edges, view: View, normal: Doubles, height: Double) -> None:
    a, b, is_cut = chord_of(normal, height)
    if is_cut:
        add_local_segment(shape, edges, view, a - vec(0.0, 0.0, 1.0), a + vec(0.0, 0.0, 1.0))
        add_local_segment(shape, edges, view, b - vec(0.0, 0.0, 1.0), b + vec(0.0, 0.0, 1.0))


class Cylinder(Kind):
    family = SHAPES

    @inline
    @precise
    def local_span(self, shape: Placed, origin: Doubles, direction: Doubles) -> Span:
        wall = round_span(origin * vec(1.0, 1.0, 0.0), direction * vec(1.0, 1.0, 0.0))
        enter, leave = slab_span(origin.z, direction.z)
        near_face = WALL if wall.near >= enter else BOTTOM if direction.z > 0.0 else TOP
        far_face = WALL if wall.far <= leave else TOP if direction.z > 0.0 else BOTTOM
        near = max(wall.near, enter)
        far = min(wall.far, leave)
        return Span(near, max(near, far), near_face, far_face, wall.is_met and near < far)

    @inline
    @precise
    def local_chart(self, shape: Placed, place: Doubles, face: int) -> Chart:
        if face != WALL:
            return cap_chart(place, 1.0 if face == TOP else -1.0)
        uv = vec(0.5 + atan2(place.y, place.x) / TWO_PI, 0.5 + 0.5 * place.z, 0.0)
        return Chart(vec(place.x, place.y, 0.0), uv, vec(-place.y, place.x, 0.0), vec(0.0, 0.0, 1.0), True)

    @inline
    @precise
    def add_silhouette(self, shape: Placed, edges: Edges, view: View) -> None:
        eye, weight = local_eye(shape, view)
        _add_wall_lines(shape, edges, view, eye, weight)
        add_rim(shape, edges, view, -1.0)
        add_rim(shape, edges, view, 1.0)

    @inline
    @precise
    def add_section(self, shape: Placed, edges: Edges, view: View, normal: Doubles, height: Double) -> None:
        if abs(height) > abs(normal.z) + sqrt(normal.x * normal.x + normal.y * normal.y):
            return
        add_chord(shape, edges, view, normal, height, -1.0)
        add_chord(shape, edges, view, normal, height, 1.0)
        if abs(normal.z) < 1e-6:
            _add_wall_lines(shape, edges, view, normal, height)
            return
        u = vec(1.0, 0.0, -normal.x / normal.z)
        v = vec(0.0, 1.0, -normal.y / normal.z)
        add_local_ellipse(shape, edges, view, vec(0.0, 0.0, height / normal.z), u, v)
