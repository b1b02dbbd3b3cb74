"""Solve for the chains by which an eye sees points on lamps."""

from typing import Annotated

from rayjit.language import Int32, Pointer, Ref, Struct, Vec, inline, local, noinline, with_lane
from rayjit.vectors import frame_around, lane_max, length, normalize
from raytracer.caustics.chains import follow, turn_for
from raytracer.caustics.guide import Guide
from raytracer.caustics.newton import Root, are_same, solve
from raytracer.caustics.planting import MOST_CANDIDATES
from raytracer.caustics.roots import Search, choose_light, predicted_root, seed_of
from raytracer.caustics.seeds import closeness_of_image
from raytracer.caustics.trials import Room, stand_at
from raytracer.geometry.records import FAR
from raytracer.shading.setup import Setup

RIM_POINTS = 6


class LampImage(Struct):
    direction: Vec  # its fourth lane is the reciprocal of its apparent distance
    from_rim: Annotated[Pointer[Vec], RIM_POINTS]  # its directions from there, or zeros
    magnification: float  # the most radians that it spans for a unit of the source's size
    weight: float  # of radiance
    source: Int32
    code: int


class Sighting(Struct):
    setup: Ref[Setup]
    guide: Ref[Guide]
    eye: Vec
    rim: Pointer[Vec]  # of the lens, from the eye; null for a pinhole
    sources: Pointer[Vec]  # see `Source.point`
    lights: Pointer[Int32]  # of each
    count: int
    images: Pointer[LampImage]
    image_count: int
    capacity: int


@inline
def _look_from_rim(job: Sighting, search: Search, image: LampImage) -> None:
    direction = with_lane(image.direction, 3, 0.0)
    for i in range(RIM_POINTS if job.rim else 0):
        search.ends.origin = job.eye + job.rim[i]
        if follow(search.ends, search.chain, normalize(direction - job.rim[i] * image.direction.w), image.code, 0):
            image.from_rim[i] = solve(search.ends, search.chain).direction
    search.ends.origin = job.eye


@inline
def _is_known(job: Sighting, source: int, code: int, root: Root) -> bool:
    """A source's images are the latest."""
    index = job.image_count - 1
    while index >= 0 and job.images[index].source == source:
        image = job.images[index]
        if image.code == code and are_same(Root(with_lane(image.direction, 3, 0.0), root.doubt), root):
            return True
        index -= 1
    return False


@noinline
def _add_image(job: Sighting, search: Search, source: int, root: Root) -> None:
    """Of the chain that the search holds."""
    if root.doubt < 0.0 or job.image_count == job.capacity or _is_known(job, source, search.chain.code, root):
        return
    chain = search.chain
    frame = frame_around(chain.direction)
    image = job.images[job.image_count]
    image.direction = with_lane(root.direction, 3, closeness_of_image(chain))
    image.magnification = max(length(turn_for(chain, frame, 1.0, 0.0)), length(turn_for(chain, frame, 0.0, 1.0)))
    image.weight = lane_max(chain.weight)
    image.source = source
    image.code = chain.code
    _look_from_rim(job, search, image)
    job.image_count += 1


class _Routes(Struct):
    """Candidates that start at the same optic and take the same turns, whatever their lamp. The first names each."""

    of: Annotated[Pointer[Int32], MOST_CANDIDATES]
    nearest: Annotated[Pointer[Int32], MOST_CANDIDATES]  # each one's candidate whose source is nearest to that sought
    gaps: Annotated[Pointer[float], MOST_CANDIDATES]


@inline
def _find_routes(routes: _Routes, search: Search) -> None:
    for candidate in range(search.count):
        seed = seed_of(search, candidate)
        first = 0
        while seed_of(search, first).code != seed.code or seed_of(search, first).first_instance != seed.first_instance:
            first += 1
        routes.of[candidate] = first


@inline
def _borrow_seeds(job: Sighting, search: Search, routes: _Routes, source: int) -> None:
    """Among many lamps, most have no seed of their own on a route."""
    lights = job.setup.scene.lights.items
    for route in range(search.count):
        routes.gaps[route] = FAR
    for candidate in range(search.count):
        seed = seed_of(search, candidate)
        route = routes.of[candidate]
        gap = -1.0 if seed.light == search.light else length(seed.source - job.sources[source])
        if gap < routes.gaps[route] and lights[seed.light].is_distant == lights[search.light].is_distant:
            routes.gaps[route] = gap
            routes.nearest[route] = candidate
    for route in range(search.count):
        if 0.0 <= routes.gaps[route] < FAR:
            _add_image(job, search, source, predicted_root(search, routes.nearest[route]))


@noinline
def find_images(job: Sighting) -> None:
    room = local(Room)
    routes = local(_Routes)
    search = room.search
    stand_at(room, job.setup, job.guide, job.eye)
    _find_routes(routes, search)
    for source in range(job.count):
        choose_light(search, job.lights[source])
        search.ends.source = job.sources[source]
        for candidate in range(search.count):
            if seed_of(search, candidate).light == search.light:
                _add_image(job, search, source, predicted_root(search, candidate))
        _borrow_seeds(job, search, routes, source)
