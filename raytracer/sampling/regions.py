"""Surfaces divided into regions, by a k-d tree over position and normal. `learning.splitting` builds one."""

from typing import Annotated

from rayjit.language import Int32, Pointer, Struct, Vec, inline, local, store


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
