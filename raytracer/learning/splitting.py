"""Divide points on surfaces into compact regions that face one way, always cutting the one that is most spread."""

from rayjit.language import Int32, Pointer, Struct, Vec, inline, noinline, splat, sqrt
from rayjit.vectors import dot
from raytracer.sampling.regions import RegionNode

_FACING_WEIGHT = 3.0  # normals that differ by a right angle count as lying about this many times its radius apart


class Spot(Struct):
    position: Vec  # the fourth lane holds its number
    normal: Vec


class Region(Struct):
    """A run of the spots, which splitting reorders."""

    mean: Spot
    begin: Int32
    end: Int32
    priority: float  # to be cut
    axis: Int32
    slot: Pointer[Int32]  # where its parent names it


class Splitting(Struct):
    spots: Pointer[Spot]
    spot_count: int
    nodes: Pointer[RegionNode]
    regions: Pointer[Region]
    most_regions: int
    region_count: int


@inline
def _coordinate(spot: Spot, axis: int) -> float:
    return (spot.position if axis < 4 else spot.normal)[axis & 3]


@inline
def _largest(values: Vec) -> int:
    return 0 if values.x >= max(values.y, values.z) else 1 if values.y >= values.z else 2


@noinline
def _measure(spots: Pointer[Spot], region: Region) -> None:
    first = spots[region.begin]
    sums = squares = normal_sums = normal_squares = splat(0.0)
    for index in range(region.begin, region.end):
        offset = spots[index].position - first.position
        turn = spots[index].normal - first.normal
        sums, squares = sums + offset, squares + offset * offset
        normal_sums, normal_squares = normal_sums + turn, normal_squares + turn * turn
    count = float(region.end - region.begin)
    offset, turn = sums / count, normal_sums / count
    region.mean.position = first.position + offset
    region.mean.normal = first.normal + turn
    spread = squares / count - offset * offset
    total = dot(spread, splat(1.0))
    turning = (normal_squares / count - turn * turn) * (total * _FACING_WEIGHT)
    along, around = _largest(spread), _largest(turning)
    region.axis = along if spread[along] >= turning[around] else 4 + around
    region.priority = (count - 1.0) * sqrt(max(total + dot(turning, splat(1.0)), 0.0))


@inline
def _partition(spots: Pointer[Spot], region: Region, threshold: float) -> int:
    """Returns where those above the threshold start."""
    middle = region.begin
    for index in range(region.begin, region.end):
        position, normal = spots[index].position, spots[index].normal
        stays_low = _coordinate(spots[index], region.axis) <= threshold
        spots[index].position, spots[index].normal = spots[middle].position, spots[middle].normal
        spots[middle].position, spots[middle].normal = position, normal
        middle += 1 if stays_low else 0
    return middle


@noinline
def split_into_regions(job: Splitting) -> None:
    """The first node has the tree on both sides, so that even one region has a node."""
    regions = job.regions
    root = job.nodes[0]
    root.threshold = 1e38
    root.children[0] = root.children[1] = ~0
    regions[0].end = job.spot_count
    regions[0].slot = root.children
    _measure(job.spots, regions[0])
    count = 1
    while count < job.most_regions:
        chosen = 0
        for index in range(count):
            chosen = index if regions[index].priority > regions[chosen].priority else chosen
        low, high = regions[chosen], regions[count]
        if not low.priority > 0.0:
            break
        node = job.nodes[count]
        node.axis = low.axis
        node.threshold = _coordinate(low.mean, low.axis)
        middle = _partition(job.spots, low, node.threshold)
        if middle == low.begin or middle == low.end:
            low.priority = 0.0
            continue
        low.slot[0] = count
        node.children[0], node.children[1] = ~chosen, ~count
        low.slot, high.slot = node.children, node.children + 1
        high.begin, high.end = middle, low.end
        low.end = middle
        _measure(job.spots, low)
        _measure(job.spots, high)
        count += 1
    job.region_count = count
