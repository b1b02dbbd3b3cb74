"""Surfaces divided into regions, by a k-d tree over position and normal. `learning.splitting` builds one."""

from typing import Annotated

from rayjit.language import Int32, Pointer, Struct, Vec, bits, inline, local, store


class RegionNode(Struct):
    axis: Int32  # 0 to 2 for the position, and 4 to 6 for the normal
    threshold: float
    children: Annotated[Pointer[Int32], 2]  # a node, or the complement of a region


class _Place(Struct):
    coordinates: Annotated[Pointer[float], 8]


@inline
def region_of(nodes: Pointer[RegionNode], position: Vec, normal: Vec) -> int:
    coordinates = local(_Place).coordinates
    store(coordinates, position)
    store(coordinates + 4, normal)
    child = 0
    while child >= 0:
        node = nodes[child]
        child = node.children[1 if coordinates[node.axis] > node.threshold else 0]
    return ~child


@inline
def bounded_region_of(nodes: Pointer[RegionNode], bounds: Pointer[Vec], position: Vec, normal: Vec) -> int:
    """Or −1, outside that region's box. `bounds` has two corners for each."""
    region = region_of(nodes, position, normal)
    is_outside = (position < bounds[2 * region]) | (position > bounds[2 * region + 1])
    return -1 if bits(is_outside) & 7 else region
