"""A log of where paths go, for `raytracer.learning`. Paths that keep one are not lit."""

from rayjit.language import Int32, Pointer, Struct, Vec, inline
from rayjit.vectors import dot, lane_max, normalize
from raytracer.geometry.records import NOTHING, Ray
from raytracer.shading.paths import Path


class Visit(Struct):
    """Of a path, to a surface that lights would be sampled at."""

    position: Vec  # where its rays start
    normal: Vec
    onward: Vec  # the direction of its bounce, or zero
    weight: float  # the path's throughput
    bounces: Int32
    sees_sky: bool  # along `onward`


class Visits(Struct):
    items: Pointer[Visit]
    count: int
    capacity: int


@inline
def note_visit(log: Visits, path: Path, position: Vec, normal: Vec) -> None:
    path.visit = NOTHING
    if log.count < log.capacity:
        visit = log.items[log.count]
        visit.position = position
        visit.normal = normal
        visit.weight = lane_max(abs(path.throughput))
        visit.bounces = path.bounces
        path.visit = log.count
        log.count += 1


@inline
def note_rays(log: Visits, paths: Pointer[Path], rays: Pointer[Ray], count: int) -> None:
    """Once they have been traced."""
    for slot in range(count):
        ray = rays[slot]
        path = paths[ray.owner]
        if path.visit != NOTHING:
            visit = log.items[path.visit]
            if not path.in_a_row:
                visit.onward = normalize(ray.direction)
            visit.sees_sky = ray.instance == NOTHING and dot(ray.direction, visit.onward) > 0.999
