"""The cube from −1 to 1, as a glowing volume. A box among the objects is twelve triangles."""

from rayjit.language import (
    Double,
    Doubles,
    Kind,
    double,
    inline,
    precise,
)
from rayjit.wide_vectors import (
    cross,
    dot,
    length,
    normalize,
    splat,
    vec,
)
from raytracer.analysis.exact.visibility.edges import Edges
from raytracer.analysis.exact.visibility.shape import (
    SHAPES,
    Chart,
    Placed,
    Span,
    add_local_segment,
    slab_span,
)
from raytracer.analysis.exact.visibility.views import View

_DIAGONAL = 2**0.5


class Box(Kind):
    family = SHAPES

    @inline
    @precise
    def local_span(self, shape: Placed, origin: Doubles, direction: Doubles) -> Span:
        near, far = slab_span(origin.x, direction.x)
        for axis in range(1, 3):
            enter, leave = slab_span(origin[axis], direction[axis])
            near = max(near, enter)
            far = min(far, leave)
        return Span(near, max(near, far), 0, 0, near < far)

    @inline
    @precise
    def add_silhouette(self, shape: Placed, edges: Edges, view: View) -> None:
        for corner in range(4):
            a = 1.0 if corner & 1 else -1.0
            b = 1.0 if corner & 2 else -1.0
            add_local_segment(shape, edges, view, vec(-1.0, a, b), vec(1.0, a, b))
            add_local_segment(shape, edges, view, vec(a, -1.0, b), vec(a, 1.0, b))
            add_local_segment(shape, edges, view, vec(a, b, -1.0), vec(a, b, 1.0))

    @inline
    @precise
    def local_chart(self, shape: Placed, place: Doubles, face: int) -> Chart:
        """A light is never shaded."""
        return Chart(place, splat(0.0), splat(0.0), splat(0.0), False)

    @inline
    @precise
    def add_section(self, shape: Placed, edges: Edges, view: View, normal: Doubles, height: Double) -> None:
        """In each face, the line that the plane has in common with it. It may run on past the face."""
        for face in range(6):
            outwards = vec(double(face // 2 == 0), double(face // 2 == 1), double(face // 2 == 2)) * (
                1.0 if face & 1 else -1.0
            )
            within = normal - outwards * dot(normal, outwards)
            offset = (height - dot(normal, outwards)) / length(within)
            if abs(offset) < _DIAGONAL:
                middle = outwards + normalize(within) * offset
                half = cross(outwards, normalize(within)) * _DIAGONAL
                add_local_segment(shape, edges, view, middle - half, middle + half)
