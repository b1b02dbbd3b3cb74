"""The unit disk in z = 0, which is also the cap of a cylinder."""

from rayjit.language import (
    Double,
    Doubles,
    Kind,
    inline,
    noinline,
    precise,
    sqrt,
)
from rayjit.wide_vectors import (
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
    add_local_segment,
)
from raytracer.analysis.exact.visibility.views import View


@inline
@precise
def cap_chart(place: Doubles, facing: Double) -> Chart:
    uv = vec(0.5 + 0.5 * facing * place.x, 0.5 + 0.5 * place.y, 0.0)
    return Chart(vec(0.0, 0.0, facing), uv, vec(facing, 0.0, 0.0), vec(0.0, 1.0, 0.0), False)


@inline
@precise
def add_rim(shape: Placed, edges: Edges, view: View, z: Double) -> None:
    add_local_ellipse(shape, edges, view, vec(0.0, 0.0, z), vec(1.0, 0.0, 0.0), vec(0.0, 1.0, 0.0))


@inline
@precise
def chord_of(normal: Doubles, height: Double) -> tuple[Doubles, Doubles, bool]:
    """Where a plane cuts the unit circle in z = 0, and whether it does."""
    flat = vec(normal.x, normal.y, 0.0)
    offset = height / length(flat)
    outwards = normalize(flat)
    half = vec(-outwards.y, outwards.x, 0.0) * sqrt(max(1.0 - offset * offset, 0.0))
    return outwards * offset - half, outwards * offset + half, abs(offset) < 1.0


@noinline
@precise
def add_chord(shape: Placed, edges: Edges, view: View, normal: Doubles, height: Double, z: Double) -> None:
    a, b, is_cut = chord_of(normal, height - normal.z * z)
    if is_cut:
        add_local_segment(shape, edges, view, a + vec(0.0, 0.0, z), b + vec(0.0, 0.0, z))


class Disk(Kind):
    family = SHAPES

    @inline
    @precise
    def local_span(self, shape: Placed, origin: Doubles, direction: Doubles) -> Span:
        distance = -origin.z / direction.z
        place = origin + direction * distance
        return Span(distance, distance, 0, 0, place.x * place.x + place.y * place.y <= 1.0)

    @inline
    @precise
    def local_chart(self, shape: Placed, place: Doubles, face: int) -> Chart:
        return cap_chart(place, 1.0)

    @inline
    @precise
    def add_silhouette(self, shape: Placed, edges: Edges, view: View) -> None:
        add_rim(shape, edges, view, 0.0)

    @inline
    @precise
    def add_section(self, shape: Placed, edges: Edges, view: View, normal: Doubles, height: Double) -> None:
        add_chord(shape, edges, view, normal, height, 0.0)
