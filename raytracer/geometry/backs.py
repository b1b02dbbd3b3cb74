"""A ray against a leaf of triangles that may lie back to back with others. Of two such, it meets the one that faces it.

A hit on the back counts as a little further off. Lifting the front would not do: no one lift is both more than the
rounding of a long ray and less than the gap to a lamp that lies flush with the face.
"""

from rayjit.language import Vec, bits, inline, select
from rayjit.vectors import dots_with
from raytracer.geometry.records import Aggregate, Triangle4, vectors_at
from raytracer.geometry.triangles import DOUBTFUL, exact_distances, nearest_of, quick_hits

SETBACK = 2e-5  # as a share of the coordinates; it covers those of a file with six digits too
FURTHER = 1 + 4e-6  # for the rounding that grows with a ray's length


@inline
def has_setbacks(aggregate: Aggregate, triangles: Triangle4) -> bool:
    """The leaf is read only if it may have any, as that costs another line of the cache."""
    return aggregate.has_setbacks and bits(triangles.setback > 0.0) != 0


@inline
def set_back(triangles: Triangle4, direction: Vec, distances: Vec) -> Vec:
    approach = dots_with(vectors_at(triangles.normal), direction)
    is_late = (approach > 0.0) & (triangles.setback > 0.0) & (distances > 0.0)
    return select(is_late, distances * FURTHER + triangles.setback / approach, distances)


@inline
def nearest_facing(triangles: Triangle4, origin: Vec, direction: Vec, doubt: float) -> int:
    """As `nearest_triangle`, but never in doubt."""
    distances = quick_hits(triangles, origin, direction, doubt)[0]
    if nearest_of(distances) & 0xFFFFFFFF <= DOUBTFUL:
        distances = exact_distances(triangles, origin, direction)
    return nearest_of(set_back(triangles, direction, distances))
