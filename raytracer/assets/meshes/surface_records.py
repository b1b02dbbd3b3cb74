"""A mesh as a connected surface, in memory.

A "point" is a position, shared by all the vertices that lie there. A "wedge" is one face's corner at a point. A "facet"
is a polygon: two or more joined faces in one plane.
"""

from typing import Annotated

from rayjit.language import Byte, Double, Int32, Pointer, Struct, Vec, inline, precise
from rayjit.vectors import vec

NONE = -1
FLAT, UNGROUPED = 0, -1  # smoothing groups: of `s off`, and of the faces before any `s`
EVEN, WIDER, NARROWER = range(3)  # a wedge's side of its leading edge, against the other side


class Facet(Struct):
    """With the moments of its area about one of its vertices."""

    origin: Int32
    is_curved: bool  # it meets a neighbour of like width at a gentle angle
    area: Double
    first: Annotated[Pointer[Double], 3]
    second: Annotated[Pointer[Double], 9]


class Surface(Struct):
    vertices: Pointer[Double]
    faces: Pointer[Int32]
    groups: Pointer[Int32]  # smoothing groups, or null
    points: Pointer[Int32]  # by vertex
    vertex_count: int
    face_count: int
    point_count: int
    scale: Double  # it makes a typical edge 1 long, so that single precision holds fourth powers
    rounding: float  # of the file's coordinates, on that scale
    crease_cosine: float
    normals: Pointer[Vec]  # by face, with twice its area in the last lane; zero for a face with no area
    angles: Pointer[Vec]  # by face, at its three corners, in degrees
    starts: Pointer[Int32]  # each point's first wedge
    corners: Pointer[Int32]  # by wedge: 4 × its face + which corner
    neighbours: Pointer[Int32]  # by wedge: the one at the same point across its leading edge, or NONE
    is_on_fold: Pointer[Byte]  # by point: two faces lie back to back along one of its edges
    facet_numbers: Pointer[Int32]  # by face, NONE for a lone triangle; null if no facets were sought
    facets: Pointer[Facet]
    contrasts: Pointer[Byte]  # by wedge


@inline
def face_of(surface: Surface, wedge: int) -> int:
    return surface.corners[wedge] >> 2


@inline
def vertex_of(surface: Surface, wedge: int, step: int) -> int:
    """Its own vertex for a step of 0, the far end of its leading edge for 1, and of its trailing edge for 2."""
    corner = (surface.corners[wedge] & 3) + step
    return surface.faces[3 * face_of(surface, wedge) + (corner - 3 if corner > 2 else corner)]


@inline
@precise
def edge_between(surface: Surface, start: int, end: int) -> Vec:
    a, b = surface.vertices + 3 * start, surface.vertices + 3 * end
    return vec((b[0] - a[0]) * surface.scale, (b[1] - a[1]) * surface.scale, (b[2] - a[2]) * surface.scale)


@inline
def leading_edge(surface: Surface, wedge: int) -> Vec:
    return edge_between(surface, vertex_of(surface, wedge, 0), vertex_of(surface, wedge, 1))


@inline
def root_of(parents: Pointer[Int32], member: int) -> int:
    """In a forest of disjoint sets, where a root is its own parent and the lowest of its set."""
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


@inline
def unite(parents: Pointer[Int32], one: int, other: int) -> None:
    first, second = root_of(parents, one), root_of(parents, other)
    parents[max(first, second)] = min(first, second)
