"""A ray against a leaf of four triangles.

A cheap test by barycentric planes settles nearly every ray. One that passes within rounding of an edge goes on to the
watertight test of Woop, Benthin and Wald 2013.
"""

from rayjit.language import (
    Pointer,
    Vec,
    as_floats,
    as_words,
    inline,
    least_word,
    maximum,
    minimum,
    noinline,
    select,
    unfused_determinant,
    words,
)
from rayjit.vectors import Vecs, dots_with
from raytracer.geometry.records import Triangle4, vectors_at

DOUBTFUL = 3  # `nearest_triangle` gives no more than this where `nearest_exactly` must decide
MISS = -1.0  # as bits, any negative distance is larger than every positive one


@inline
def nearest_of(distances: Vec) -> int:
    """The bits of the least positive distance, with its lane in place of the last two."""
    return least_word(as_words(distances) & ~3 | words(0, 1, 2, 3))


@inline
def _to_planes(triangles: Triangle4, origin: Vec, direction: Vec) -> tuple[Vec, Vec]:
    """The distances to the triangles' planes, and how much they stretch an error across a plane."""
    normal = vectors_at(triangles.normal)
    stretch = 1.0 / dots_with(normal, direction)
    return (triangles.height - normal.x * origin.x - normal.y * origin.y - normal.z * origin.z) * stretch, stretch


@inline
def _sheared(corner: Pointer[Vec], origin: Vec, direction: Vec, x: int, y: int, z: int) -> tuple[Vec, Vec]:
    slope = direction / direction[z]
    depth = corner[z] - origin[z]
    return (corner[x] - origin[x]) - depth * slope[x], (corner[y] - origin[y]) - depth * slope[y]


@noinline
def exact_distances(triangles: Triangle4, origin: Vec, direction: Vec) -> Vec:
    size = abs(direction)
    z = 0 if size.x > max(size.y, size.z) else 1 if size.y > size.z else 2
    x, y = (z + 1) % 3, (z + 2) % 3
    ax, ay = _sheared(triangles.corners, origin, direction, x, y, z)
    bx, by = _sheared(triangles.corners + 3, origin, direction, x, y, z)
    cx, cy = _sheared(triangles.corners + 6, origin, direction, x, y, z)
    u = unfused_determinant(cx, by, cy, bx)
    v = unfused_determinant(ax, cy, ay, cx)
    w = unfused_determinant(bx, ay, by, ax)
    least = minimum(minimum(u, v), w)
    most = maximum(maximum(u, v), w)
    distances = _to_planes(triangles, origin, direction)[0]
    inside = ((least >= 0.0) | (most <= 0.0)) & (maximum(most, -least) > 0.0)
    return select(inside & (distances > 0.0), distances, MISS)


@inline
def nearest_exactly(triangles: Triangle4, origin: Vec, direction: Vec) -> int:
    return nearest_of(exact_distances(triangles, origin, direction))


@inline
def _weight(plane: Pointer[Vec], point: Vecs) -> Vec:
    return plane[3] + plane[0] * point.x + plane[1] * point.y + plane[2] * point.z


@inline
def quick_hits(triangles: Triangle4, origin: Vec, direction: Vec, doubt: float) -> tuple[Vec, Vec, Vec]:
    """The distances, which are 0 where in doubt, and the weights of each triangle's first and second corners.

    `doubt` grows with the ray's length and its origin's coordinates.
    """
    distances, stretch = _to_planes(triangles, origin, direction)
    point = Vecs(
        origin.x + distances * direction.x,
        origin.y + distances * direction.y,
        origin.z + distances * direction.z,
    )
    u, v = _weight(triangles.first_weight, point), _weight(triangles.second_weight, point)
    least = minimum(minimum(u, v), 1.0 - u - v)
    is_doubtful = abs(least) < abs(triangles.doubt * doubt * stretch)
    return select(is_doubtful, 0.0, select(least > 0.0, distances, as_floats(words(-1, -1, -1, -1)))), u, v


@inline
def nearest_triangle(triangles: Triangle4, origin: Vec, direction: Vec, doubt: float) -> int:
    """The bits of the distance to the nearest hit, ending in its lane. They order as distances do; a miss is last."""
    return nearest_of(quick_hits(triangles, origin, direction, doubt)[0])
