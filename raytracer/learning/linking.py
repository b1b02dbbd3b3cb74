"""Learn how much each region of virtual lights gives to each region of receivers, and deal the tickets by that."""

from typing import Annotated

from rayjit.language import (
    Int32,
    Pointer,
    Struct,
    Vec,
    bits,
    inline,
    lowest_bit,
    maximum,
    minimum,
    noinline,
    splat,
    sqrt,
)
from rayjit.vectors import PI, Vecs, dots, dots_with, lane_sum, pick, scaled, vec
from raytracer.geometry.records import BLOCKED, NOTHING, Aggregate, Ray
from raytracer.geometry.traversal import MOST_RAYS, Tracer, any_hits, set_ray
from raytracer.learning.splitting import Region, Spot
from raytracer.sampling.sequences import mixed, uniform
from raytracer.shading.virtual_lights import (
    MOST_SOURCES,
    TICKETS,
    Candidate4,
    Links,
    SourceRegion,
    sketched_intensities,
)

_PAIRS = 4  # of a receiver and four lights, whose geometry stands for that of their regions
_BENEFIT_OF_DOUBT = 0.02  # the cosines that a pair is granted, since others of the regions may face each other
_NEAR = 0.15  # of a source's area: within a disk of about this, bounces take over
_BRIGHTEST_GLINT = 8.0  # a brighter one is too rare for a few pairs to judge
_PRIOR_RAYS = 0.7  # what a guess at the visibility counts for
_LEAST_SEEN, _MOST_FAVOUR = 0.06, 8.0  # bounds on that guess, as multiples of the source's exposure
_EXPOSING_RAYS = 192


class Linking(Struct):
    solids: Aggregate
    key: int
    spots: Pointer[Spot]
    receivers: Pointer[Region]
    first: int  # of the receivers that this job takes
    end: int
    rays: Int32  # for each
    source_count: Int32
    sources: Pointer[SourceRegion]
    candidates: Pointer[Candidate4]
    areas: Pointer[float]
    kin: Pointer[Int32]  # for each source, a group of those that are near it
    links: Pointer[Links]
    shares: Pointer[float]  # by receiver and source: of the receiver's light
    exposures: Pointer[float]  # by source: the share of all receivers' rays that reach it, which `expose` finds


class LinkingSpace(Struct):
    tracer: Tracer
    rays: Annotated[Pointer[Ray], MOST_RAYS]
    weights: Annotated[Pointer[float], MOST_SOURCES]  # the root mean square of what each would give, if it were seen
    means: Annotated[Pointer[float], MOST_SOURCES]
    tried: Annotated[Pointer[float], MOST_SOURCES]
    seen: Annotated[Pointer[float], MOST_SOURCES]
    kin_tried: Annotated[Pointer[float], MOST_SOURCES]
    kin_seen: Annotated[Pointer[float], MOST_SOURCES]


@inline
def _pair(job: Linking, receiver: Region, source: int, key: int) -> tuple[Spot, Candidate4]:
    region = job.sources[source]
    spot = job.spots[receiver.begin + ((key & 0xFFFF) * (receiver.end - receiver.begin) >> 16)]
    return spot, job.candidates[region.first + ((key >> 16 & 0xFFFFFF) * region.count >> 24)]


@inline
def _offsets(spot: Spot, four: Candidate4) -> Vecs:
    place = spot.position
    return Vecs(place.x - four.position[0], place.y - four.position[1], place.z - four.position[2])


@inline
def _facing(spot: Spot, four: Candidate4) -> tuple[Vec, Vec]:
    """The intensities times the receiver's cosines, and the squared distances."""
    offsets = _offsets(spot, four)
    squares = dots(offsets, offsets) + 1e-18
    directions = scaled(offsets, 1.0 / sqrt(squares))
    return maximum(-dots_with(directions, spot.normal), 0.0) * sketched_intensities(four, directions), squares


@inline
def _weigh(job: Linking, space: LinkingSpace, receiver: Region, key: int) -> float:
    total = 0.0
    for source in range(job.source_count):
        squares = sums = splat(0.0)
        for turn in range(_PAIRS):
            spot, four = _pair(job, receiver, source, mixed(key, source * _PAIRS + turn))
            facing, distances = _facing(spot, four)
            closeness = 1.0 / (distances + _NEAR * job.areas[source])
            geometry = minimum(facing, _BRIGHTEST_GLINT) * closeness
            sums += geometry
            geometry += _BENEFIT_OF_DOUBT * closeness
            squares += geometry * geometry
        space.means[source] = job.sources[source].strength * lane_sum(sums)
        space.weights[source] = job.sources[source].strength * sqrt(lane_sum(squares) * (0.25 / float(_PAIRS)))
        # However bright it is, what no receiver has seen is left to bounces. It may lie outdoors, or in the next room.
        space.weights[source] *= 1.0 if job.exposures[source] > 0.0 else 0.0
        space.tried[source] = space.seen[source] = space.kin_tried[source] = space.kin_seen[source] = 0.0
        total += space.weights[source]
    return total


@noinline
def _try_rays(job: Linking, space: LinkingSpace, receiver: Region, rays: int, total: float, key: int) -> None:
    """Shared out by the roots of the weights, since those that seem brightest are often hidden."""
    roots = 0.0
    for source in range(job.source_count):
        roots += sqrt(space.weights[source] / total * job.exposures[source])
    count = turns = 0
    due = uniform(key, 0)
    for source in range(job.source_count):
        due += sqrt(space.weights[source] / total * job.exposures[source]) * (float(rays) / roots)
        while due >= 1.0 and count < MOST_RAYS:
            due -= 1.0
            turns += 1
            spot, four = _pair(job, receiver, source, mixed(key, turns))
            facing = bits(_facing(spot, four)[0] > 0.0)
            ray = -pick(_offsets(spot, four), lowest_bit(facing | 8))
            set_ray(space.rays[count], spot.position * vec(1.0, 1.0, 1.0), ray, 1.0 - 1e-4, NOTHING)
            space.rays[count].owner = source
            count += min(facing, 1)
    if count:
        any_hits(job.solids, space.rays, count, space.tracer)
    for index in range(count):
        source = space.rays[index].owner
        seen = 0.0 if space.rays[index].distance == BLOCKED else 1.0
        space.tried[source] += 1.0
        space.seen[source] += seen
        space.kin_tried[job.kin[source]] += 1.0
        space.kin_seen[job.kin[source]] += seen


@inline
def _visibility(job: Linking, space: LinkingSpace, source: int) -> float:
    kin = job.kin[source]
    guess = (space.kin_seen[kin] + job.exposures[source] * _PRIOR_RAYS) / (space.kin_tried[kin] + _PRIOR_RAYS)
    guess = min(guess, _MOST_FAVOUR * job.exposures[source])
    return (space.seen[source] + guess * _PRIOR_RAYS) / (space.tried[source] + _PRIOR_RAYS)


@inline
def _deal_tickets(job: Linking, space: LinkingSpace, index: int) -> None:
    """Each source that has any light gets one, and the rest go by weight."""
    links = job.links[index]
    shares = job.shares + index * job.source_count
    total = light = 0.0
    spare = TICKETS
    for source in range(job.source_count):
        visibility = _visibility(job, space, source)
        shares[source] = space.means[source] * visibility
        links.to[source].urge = sqrt(max(visibility, _LEAST_SEEN * job.exposures[source]))
        space.weights[source] *= links.to[source].urge
        light += shares[source]
        total += space.weights[source]
        spare -= 1 if space.weights[source] > 0.0 else 0
    links.level = light * (0.25 / (PI * float(_PAIRS)))
    dealt = sure = 0
    running = 0.0
    for source in range(job.source_count):
        shares[source] /= light + 1e-37
        running += space.weights[source]
        sure += 1 if space.weights[source] > 0.0 else 0
        due = sure + int(min(running / total, 1.0) * float(spare) + 0.5)
        link = links.to[source]
        link.chance = float(due - dealt) / float(TICKETS)
        link.urge = link.urge / link.chance if due > dealt else 0.0
        for ticket in range(dealt, due):
            links.tickets[ticket] = source
        dealt = due


@noinline
def expose(job: Linking, space: LinkingSpace) -> None:
    """Try all sources alike, and leave the sums over the job's receivers in `tried` and `seen`."""
    for source in range(job.source_count):
        space.weights[source] = 1.0 if job.sources[source].count else 0.0
    for index in range(job.first, job.end):
        _try_rays(job, space, job.receivers[index], _EXPOSING_RAYS, 1.0, mixed(~job.key, index))


@noinline
def link(job: Linking, space: LinkingSpace) -> None:
    for index in range(job.first, job.end):
        receiver = job.receivers[index]
        total = _weigh(job, space, receiver, mixed(job.key, 2 * index))
        if 0.0 < total < 1e37:  # or else it has no links, and bounces find all its light
            _try_rays(job, space, receiver, job.rays, total, mixed(job.key, 2 * index + 1))
            _deal_tickets(job, space, index)
