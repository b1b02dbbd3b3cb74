"""A k-d tree whose leaves each list the chains that are likely to reach them, one seed for each."""

from rayjit.language import Int32, Pointer, Struct, Vec, inline
from raytracer.caustics.seeds import Seed
from raytracer.caustics.targets import Face

LEAF = 3  # in place of an axis


class Node(Struct):
    axis: Int32
    split: float
    first: Int32  # its two children, or a leaf's candidates
    count: Int32
    tame_count: Int32  # those come first


class Candidate(Struct):
    key: int  # see `seeds.key_of`
    seed: Int32
    irradiance: float  # to expect, head-on
    remaining: float  # the sum over it and those after it, among the tame ones or among the others


class ListedCode(Struct):
    code: int
    bound: float  # its chance of being tried lies between this and the next one's
    first: Int32  # likewise its examples, among `Guide.examples`


class Guide(Struct):
    nodes: Pointer[Node]
    candidates: Pointer[Candidate]
    seeds: Pointer[Seed]
    faces: Pointer[Face]
    first_faces: Pointer[Int32]  # of each mirror or glass, and then their end
    optic_count: Int32
    light_count: Int32
    code_count: Int32
    codes: Pointer[ListedCode]  # all that any seed had, in order, and then one to end them
    examples: Pointer[Int32]  # seeds
    balls: Pointer[Vec]  # around each instance; the fourth lane is the radius


@inline
def leaf_at(guide: Guide, position: Vec) -> Node:
    index = 0
    while guide.nodes[index].axis != LEAF:
        node = guide.nodes[index]
        index = node.first + (1 if position[node.axis] >= node.split else 0)
    return guide.nodes[index]


@inline
def is_listed(guide: Guide, code: int) -> bool:
    low, high = 0, int(guide.code_count)
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if guide.codes[middle].code <= code else (low, middle)
    return high > 0 and guide.codes[low].code == code


@inline
def choose_code(guide: Guide, u: float) -> int:
    """A place in `codes`."""
    low, high = 0, int(guide.code_count)
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if guide.codes[middle].bound <= u else (low, middle)
    return low
