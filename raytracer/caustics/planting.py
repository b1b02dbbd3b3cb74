"""Build the guide from seeds. Each seed serves a ball, and a leaf merges those that reach it and are the same chain."""

from typing import Annotated

from rayjit.language import Int32, Pointer, Ref, Struct, Vec, as_int, copy, inline, local, noinline, sqrt, with_lane
from rayjit.vectors import lane_max, length, normalize
from raytracer.caustics.guide import LEAF, Candidate, Guide, Node
from raytracer.caustics.seeds import Seed, key_of, predicted

MOST_CANDIDATES = 256  # in a leaf
_MOST_KINDS = 2048  # that a leaf tells apart before it keeps the brightest
_MOST_COMPARED = 6  # with each seed
_BUCKETS = 1024
_DEEPEST = 60
_SMALL_SEEDS_TO_SPLIT = 64
_LEVELS = 512  # of irradiance, two to an octave


class Ball(Struct):
    """The little that most steps need of a seed."""

    centre: Vec  # moved into the root's box; its fourth lane is the radius
    branch: int
    irradiance: float
    cover: float


class Planting(Struct):
    guide: Guide
    seed_count: int
    balls: Pointer[Ball]
    most_candidates: int  # in a leaf
    low: Vec
    high: Vec
    lists: Pointer[Int32]  # of the seeds that reach each node on the way down
    list_capacity: int
    node_count: int
    node_capacity: int
    candidate_count: int
    candidate_capacity: int


class _Box(Struct):
    low: Vec
    high: Vec
    node: Int32
    first: Int32  # its parent's seeds, in `lists`
    count: Int32
    depth: Int32


class _Boxes(Struct):
    waiting: Annotated[Pointer[_Box], _DEEPEST + 2]


class _Kind(Struct):
    """Seeds that are the same chain, seen from different places."""

    branch: int
    seed: Int32  # the one that stands for them
    following: Int32  # in its bucket
    is_flat: bool
    remoteness: float  # of that one from the leaf's centre
    brightest: float
    mean_square: float  # of its irradiance over the leaf


class _Kinds(Struct):
    count: int
    buckets: Annotated[Pointer[Int32], _BUCKETS]
    items: Annotated[Pointer[_Kind], _MOST_KINDS]


@inline
def _is_same_chain(known: Seed, other: Seed) -> bool:
    """Of two seeds of one branch. A curved surface can give a place several chains, which predict each other badly."""
    error = length(predicted(known, other.position, other.source) - other.direction)
    return error < 0.4 * length(normalize(known.first_vertex - other.position) - other.direction) + 1e-4


@inline
def _kind_of(kinds: _Kinds, seeds: Pointer[Seed], index: int, branch: int) -> int:
    """A new one if need be, or −1 if there is no room."""
    bucket = branch >> 8 & _BUCKETS - 1
    place = kinds.buckets[bucket]
    compared = 0
    while place >= 0 and compared < _MOST_COMPARED:
        kind = kinds.items[place]
        if kind.branch == branch and (kind.is_flat or _is_same_chain(seeds[kind.seed], seeds[index])):
            return place
        compared += 1 if kind.branch == branch else 0
        place = kind.following
    if kinds.count == _MOST_KINDS:
        return -1
    kind = kinds.items[kinds.count]
    kind.branch = branch
    kind.is_flat = seeds[index].is_flat
    kind.following = kinds.buckets[bucket]
    kind.remoteness = 1e38
    kind.brightest = kind.mean_square = 0.0
    kinds.buckets[bucket] = kinds.count
    kinds.count += 1
    return kinds.count - 1


@inline
def _add_seed(job: Planting, kinds: _Kinds, index: int, centre: Vec, side: float) -> None:
    ball = job.balls[index]
    place = _kind_of(kinds, job.guide.seeds, index, ball.branch)
    if place < 0:
        return
    kind = kinds.items[place]
    reach = side + 2.0 * ball.centre.w
    kind.mean_square += ball.irradiance * (ball.irradiance * (ball.cover / (reach * reach)))
    kind.brightest = max(ball.irradiance, kind.brightest)
    remoteness = min(length(ball.centre - centre), 1e37)
    if remoteness < kind.remoteness:
        kind.remoteness = remoteness
        kind.seed = index


@inline
def _expected(kind: _Kind) -> float:
    return min(sqrt(kind.mean_square), kind.brightest)


@inline
def _level(kind: _Kind) -> int:
    return as_int(_expected(kind)) >> 22 & _LEVELS - 1


class _Tally(Struct):
    of: Annotated[Pointer[Int32], _LEVELS]


@inline
def _highest_dropped(kinds: _Kinds, room: int) -> int:
    """A level that no more than `room` of them exceed."""
    if kinds.count <= room:
        return -1
    tally = local(_Tally).of
    for level in range(_LEVELS):
        tally[level] = 0
    for i in range(kinds.count):
        tally[_level(kinds.items[i])] += 1
    level = _LEVELS - 1
    while tally[level] <= room:
        room -= tally[level]
        level -= 1
    return level


@noinline
def _make_leaf(job: Planting, box: _Box, first: int, count: int) -> None:
    guide = job.guide
    kinds = local(_Kinds)
    kinds.count = 0
    for bucket in range(_BUCKETS):
        kinds.buckets[bucket] = -1
    for i in range(first, first + count):
        _add_seed(job, kinds, job.lists[i], (box.low + box.high) * 0.5, lane_max(box.high - box.low))
    dropped = _highest_dropped(kinds, min(job.most_candidates, job.candidate_capacity - job.candidate_count))
    node = guide.nodes[box.node]
    node.axis = LEAF
    node.first = job.candidate_count
    for i in range(kinds.count):
        kind = kinds.items[i]
        if _level(kind) > dropped:
            seed = guide.seeds[kind.seed]
            place = job.candidate_count
            while place > node.first and guide.candidates[place - 1].irradiance < _expected(kind):
                copy(guide.candidates[place - 1], guide.candidates[place])
                place -= 1
            candidate = guide.candidates[place]
            candidate.irradiance = _expected(kind)
            candidate.key = key_of(seed.chain_class, seed.code)
            candidate.seed = kind.seed
            job.candidate_count += 1
    node.count = job.candidate_count - node.first


@inline
def _list_seeds(job: Planting, box: _Box) -> tuple[int, int]:
    """List those of its parent's seeds that reach a box. Returns their number, and how many are smaller than it."""
    listed = job.lists + (box.first + box.count)
    centre = (box.low + box.high) * 0.5
    half = (box.high - box.low) * 0.5
    count = small = 0
    for i in range(box.first, box.first + box.count):
        index = listed[count] = job.lists[i]
        ball = job.balls[index].centre
        reaches = lane_max(with_lane(abs(ball - centre) - half, 3, 0.0)) <= ball.w
        count += 1 if reaches else 0
        small += 1 if reaches and ball.w < 0.7 * lane_max(half) else 0
    return count, small


@noinline
def plant(job: Planting) -> None:
    """`lists` starts with every seed."""
    waiting = local(_Boxes).waiting
    top = job.node_count = 1
    waiting[0].low = job.low
    waiting[0].high = job.high
    waiting[0].node = waiting[0].first = waiting[0].depth = 0
    waiting[0].count = job.seed_count
    while top:
        box = waiting[top - 1]
        first = box.first + box.count
        count, small = _list_seeds(job, box)
        has_room = first + 2 * count < job.list_capacity and job.node_count + 2 <= job.node_capacity
        if small < _SMALL_SEEDS_TO_SPLIT or box.depth == _DEEPEST or not has_room:
            _make_leaf(job, box, first, count)
            top -= 1
            continue
        sides = box.high - box.low
        axis = 0 if sides.x >= max(sides.y, sides.z) else 1 if sides.y >= sides.z else 2
        node = job.guide.nodes[box.node]
        node.axis = axis
        node.split = 0.5 * (box.low[axis] + box.high[axis])
        node.first = job.node_count
        job.node_count += 2
        upper = waiting[top]
        upper.low = with_lane(box.low, axis, node.split)
        upper.high = box.high
        upper.node = node.first + 1
        box.high = with_lane(box.high, axis, node.split)
        box.node = node.first
        box.first = upper.first = first
        box.count = upper.count = count
        box.depth = upper.depth = box.depth + 1
        top += 1


class Sorting(Struct):
    guide: Ref[Guide]
    node_count: int
    is_tame: Pointer[bool]  # for each seed
    is_small: Pointer[bool]  # its light


class _Held(Struct):
    candidates: Annotated[Pointer[Candidate], MOST_CANDIDATES]


@inline
def _put_back(job: Sorting, leaf: Node, held: Pointer[Candidate], count: int, is_tame: bool) -> None:
    """Those of one kind, the brightest first."""
    candidates = job.guide.candidates + leaf.first
    start = leaf.count
    for i in range(count):
        seed = held[i].seed
        if job.is_tame[seed] == is_tame and (is_tame or job.is_small[seed]):
            place = leaf.count
            while place > start and candidates[place - 1].irradiance < held[i].irradiance:
                copy(candidates[place - 1], candidates[place])
                place -= 1
            copy(held[i], candidates[place])
            leaf.count += 1
    remaining = 0.0
    for i in range(leaf.count - 1, start - 1, -1):
        remaining += candidates[i].irradiance
        candidates[i].remaining = remaining


@noinline
def sort_candidates(job: Sorting) -> None:
    """Put the tame ones first, and drop those whose chains are never the solver's."""
    held = local(_Held).candidates
    for index in range(job.node_count):
        leaf = job.guide.nodes[index]
        if leaf.axis == LEAF:
            count = leaf.count
            for i in range(count):
                copy(job.guide.candidates[leaf.first + i], held[i])
            leaf.count = 0
            _put_back(job, leaf, held, count, True)
            leaf.tame_count = leaf.count
            _put_back(job, leaf, held, count, False)
