"""A scene's objects, as the exact picture's kernels see them."""

from typing import Annotated

from rayjit.language import (
    Doubles,
    Int32,
    Pointer,
    Struct,
    inline,
    precise,
)
from raytracer.analysis.exact.visibility.shape import Placed

NOTHING = -1
DEEPEST = 128


class Body(Struct):
    """One shape or one mesh, of one material, placed once."""

    placed: Placed  # a mesh has no `tag`
    north: Doubles
    finish: Int32  # the index of its `Finish`
    material: Int32  # a number for each
    owner: Int32  # its object's index
    doubt_in_shadow: Int32  # why there is no exact answer where it blocks light, or 0
    is_one_sided: bool
    is_lamp: bool


class Primitive(Struct):
    """A triangle, or the whole of a body that is a shape."""

    corners: Annotated[Pointer[Doubles], 3]
    normal: Doubles  # of its front; zero if it is curved
    # Across the edge after each corner: the neighbour's index plus 1, negated if the two are wound against each other.
    # An open edge has its own triangle, so negated. 0 leaves the edge to the neighbour.
    beyond: Annotated[Pointer[Int32], 3]
    body: Int32
    face: Int32  # in its mesh; NOTHING for a shape


class Node(Struct):
    """Of a BVH."""

    centre: Doubles
    half: Doubles
    cone: Doubles  # an axis, and the sine of the angle from it that holds the normals on both sides of every edge
    first: Int32  # of its two children, or of a leaf's primitives
    count: Int32  # of those primitives; 0 unless it is a leaf


class World(Struct):
    bodies: Pointer[Body]
    primitives: Pointer[Primitive]
    nodes: Pointer[Node]
    roots: Pointer[Int32]  # primitives of very different sizes are in different trees
    root_count: int


class Stack(Struct):
    nodes: Annotated[Pointer[Int32], DEEPEST]


@inline
@precise
def start_at_roots(world: World, stack: Pointer[Int32]) -> int:
    for index in range(world.root_count):
        stack[index] = world.roots[index]
    return world.root_count
