"""A ray against a leaf of triangles that may have holes, or let part of the light through."""

from rayjit.language import Pointer, address, as_float, as_int, inline, with_lane
from rayjit.vectors import vec
from raytracer.geometry.backs import set_back
from raytracer.geometry.opacity import opacity_on_triangle
from raytracer.geometry.records import BLOCKED, NOTHING, Instance, Ray, Triangle4
from raytracer.geometry.triangles import DOUBTFUL, MISS, exact_distances, nearest_of, quick_hits

_PARTLY = 0.5  # stands for the opacity of a pane or a mirror, which only shading can work out


@inline
def meet_cutouts(
    triangles: Triangle4,
    instances: Pointer[Instance],
    inside: int,
    ray: Ray,
    placed: Ray,
    limit: float,
    doubt: float,
    wants_closest: bool,
    sets_back: bool,
) -> float:
    """Returns the ray's new limit. `placed` is the ray in the coordinates of the instance that it is `inside`, if any.

    A shadow ray that is only dimmed keeps its limit, and is left with the instance that dims it.
    """
    distances, first, second = quick_hits(triangles, placed.origin, placed.direction, doubt)
    if nearest_of(distances) & 0xFFFFFFFF <= DOUBTFUL:
        distances = exact_distances(triangles, placed.origin, placed.direction)
    if sets_back:
        distances = set_back(triangles, placed.direction, distances)
    while True:
        found = nearest_of(distances) & 0xFFFFFFFF
        if found >= as_int(limit):
            return limit
        lane = found & 3
        instance = instances[triangles.instances[lane] if inside == NOTHING else inside]
        opacity = _PARTLY
        if instance.has_holes:
            weights = vec(first[lane], second[lane], 1.0 - first[lane] - second[lane])
            opacity = opacity_on_triangle(instance, triangles.primitives[lane], weights)
        if opacity > 0.0:
            ray.instance = instance.index
            ray.triangle = address(triangles) + lane
            if wants_closest or opacity >= 1.0:
                return as_float(found) if wants_closest else BLOCKED
        distances = with_lane(distances, lane, MISS)
