"""A k-d tree whose leaves each list the chains that are likely to reach them, one seed for each."""

from typing import Annotated

from rayjit.language import Int32, Pointer, Struct, Vec, inline, local, noinline, sqrt, with_lane
from rayjit.vectors import lane_max, length, normalize
from raytracer.caustics.seeds import Seed, key_of, predicted
from raytracer.caustics.targets import Face

LEAF = 3  # in place of an axis
MOST_CANDIDATES = 256  # in a leaf
_MOST_KINDS = 4096  # that a leaf tells apart before it keeps the brightest
_BUCKETS = 256
_DEEPEST = 60
_SMALL_SEEDS_TO_SPLIT = 48


class Node(Struct):
    axis: Int32
    split: float
    first: Int32  # its two children, or a leaf's candidates
    count: Int32


class Candidate(Struct):
    direction: Vec  # its fourth lane is the irradiance to expect
    key: int  # see `seeds.key_of`
    seed: Int32
    is_tame: bool
    is_of_small_light: bool


class Guide(Struct):
    nodes: Pointer[Node]
    candidates: Pointer[Candidate]
    seeds: Pointer[Seed]
    faces: Pointer[Face]
    face_count: Int32
    light_count: Int32
    sizes: Pointer[float]  # the radius of each instance


@inline
def leaf_at(guide: Guide, position: Vec) -> Node:
    index = 0
    while guide.nodes[index].axis != LEAF:
        node = guide.nodes[index]
        index = node.first + (1 if position[node.axis] >= node.split else 0)
    return guide.nodes[index]


class Planting(Struct):
    guide: Guide
    seed_count: int
    balls: Pointer[Vec]  # each seed's position, moved into the root's box, and its radius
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
    if known.is_flat:
        return True
    error = length(predicted(known, other.position, other.source) - other.direction)
    return error < 0.4 * length(normalize(known.first_vertex - other.position) - other.direction) + 1e-4


@inline
def _add_seed(kinds: _Kinds, seeds: Pointer[Seed], index: int, centre: Vec, side: float) -> None:
    seed = seeds[index]
    bucket = seed.branch >> 8 & _BUCKETS - 1
    place = kinds.buckets[bucket]
    while place >= 0:
        if kinds.items[place].branch == seed.branch and _is_same_chain(seeds[kinds.items[place].seed], seed):
            break
        place = kinds.items[place].following
    if place < 0:
        if kinds.count == _MOST_KINDS:
            return
        place = kinds.count
        kinds.count += 1
        kinds.items[place].branch = seed.branch
        kinds.items[place].following = kinds.buckets[bucket]
        kinds.items[place].remoteness = 1e38
        kinds.items[place].brightest = kinds.items[place].mean_square = 0.0
        kinds.buckets[bucket] = place
    kind = kinds.items[place]
    reach = side + 2.0 * seed.radius
    kind.mean_square += seed.irradiance * (seed.irradiance * (seed.cover / (reach * reach)))
    kind.brightest = max(seed.irradiance, kind.brightest)
    remoteness = min(length(seed.position - centre), 1e37)
    if remoteness < kind.remoteness:
        kind.remoteness = remoteness
        kind.seed = index


@inline
def _expected(kind: _Kind) -> float:
    return min(sqrt(kind.mean_square), kind.brightest)


@inline
def _least_kept(kinds: _Kinds, room: int) -> float:
    """An irradiance that no more than `room` of them exceed."""
    least = -1.0
    count = kinds.count
    while count > room:
        dimmest = 1e38
        for i in range(kinds.count):
            dimmest = min(_expected(kinds.items[i]), dimmest) if _expected(kinds.items[i]) > least else dimmest
        least = max(1.5 * least, dimmest)
        count = 0
        for i in range(kinds.count):
            count += 1 if _expected(kinds.items[i]) > least else 0
    return least


@noinline
def _make_leaf(job: Planting, box: _Box, first: int, count: int) -> None:
    guide = job.guide
    kinds = local(_Kinds)
    kinds.count = 0
    for bucket in range(_BUCKETS):
        kinds.buckets[bucket] = -1
    for i in range(first, first + count):
        _add_seed(kinds, guide.seeds, job.lists[i], (box.low + box.high) * 0.5, lane_max(box.high - box.low))
    least = _least_kept(kinds, min(MOST_CANDIDATES, job.candidate_capacity - job.candidate_count))
    node = guide.nodes[box.node]
    node.axis = LEAF
    node.first = job.candidate_count
    for i in range(kinds.count):
        kind = kinds.items[i]
        if _expected(kind) > least:
            seed = guide.seeds[kind.seed]
            candidate = guide.candidates[job.candidate_count]
            candidate.direction = with_lane(seed.direction, 3, _expected(kind))
            candidate.key = key_of(seed.light, seed.code)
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
        ball = job.balls[index]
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
