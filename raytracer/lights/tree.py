"""A 4-wide tree over the lights, after Conty and Kulla 2018.

A receiver's samples go down it together, dealt out at each node in proportion to what each branch is likely to give. So a
light that deserves a whole sample is never missed, and no node is weighed twice.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from brdf.jit.language import Int32, Pointer, Struct, Vec, bits, floor, inline, lowest_bit, maximum, select, sqrt, vec4
from brdf.jit.memory import records
from brdf.jit.vectors import Vecs, dots, dots_with, lane_sum
from raytracer.geometry.records import FAR, vectors_at

WAITING = 64  # three siblings at each level of a balanced tree


class LightNode(Struct):
    planes: Annotated[Pointer[Vec], 6]  # boxes, as in the geometry's nodes
    centre: Annotated[Pointer[Vec], 3]
    axis: Annotated[Pointer[Vec], 3]  # zero for lights that shine all around
    radius: Vec
    blur: Vec  # added to the squared distance, for lights spread about the centre
    slack: Vec  # how far the lights' axes stray from `axis`, as a chord of the unit sphere
    cutoff: Vec  # the cosine about `axis` beyond which none of them shines
    strength: Vec
    children: Annotated[Pointer[Int32], 4]  # a node, or the complement of a light's index


class Share(Struct):
    """A branch with `expected` samples, the first of which falls at `offset`; its light counts `factor` times."""

    child: Int32
    expected: float
    offset: float
    factor: float


class Shares(Struct):
    count: int
    items: Annotated[Pointer[Share], WAITING]


@dataclass(frozen=True)
class Emitters:
    """What the tree needs to know, one row a light."""

    index: np.ndarray
    centre: np.ndarray
    extent: np.ndarray  # half the sides of its box
    axis: np.ndarray
    cone: np.ndarray  # the angle from its axis within which it shines
    strength: np.ndarray  # flux over π


def build_light_tree(lights: Emitters) -> np.ndarray:
    nodes = records(LightNode, max(len(lights.index), 1))
    nodes["planes"][:, ::2], nodes["planes"][:, 1::2] = FAR, -FAR
    pending = [np.arange(len(lights.index))]
    for number, members in enumerate(pending):
        # Whole powers of four go to the first branches, so that nodes are full.
        size = 4 ** max(int(np.ceil(np.log2(max(len(members), 1)) / 2)) - 1, 0)
        for lane, group in enumerate(_divide(lights, members, size if len(members) <= 16 else -(-len(members) // 4))):
            _summarise(lights, group, nodes[number], lane)
            nodes[number]["children"][lane] = len(pending) if len(group) > 1 else ~lights.index[group[0]]
            if len(group) > 1:
                pending.append(group)
    return nodes[: len(pending)]


def _divide(lights: Emitters, members: np.ndarray, size: int) -> list[np.ndarray]:
    if len(members) <= size:
        return [members] if len(members) else []
    centres = lights.centre[members]
    ordered = members[np.argsort(centres[:, np.ptp(centres, axis=0).argmax()], kind="stable")]
    middle = -(-len(members) // size) // 2 * size
    return _divide(lights, ordered[:middle], size) + _divide(lights, ordered[middle:], size)


def _summarise(lights: Emitters, group: np.ndarray, node: np.ndarray, lane: int) -> None:
    centres, extents, axes, strengths = (
        lights.centre[group],
        lights.extent[group],
        lights.axis[group],
        lights.strength[group],
    )
    shares = strengths / strengths.sum()
    centre, axis = shares @ centres, shares @ axes
    distances, sizes = np.sqrt(((centres - centre) ** 2).sum(axis=1)), np.sqrt((extents**2).sum(axis=1))
    slack, cutoff = 1.0, -2.0
    if (size := np.sqrt(axis @ axis)) > 0.1 and axes.any(axis=1).all():
        axis /= size
        strays = np.arccos(np.clip(axes @ axis, -1, 1)) + 1e-4
        slack, cutoff = 2 * np.sin(strays.max() / 2), np.cos(min((strays + lights.cone[group]).max(), np.pi))
    else:
        axis *= 0
    margin = 1e-6 * np.abs(centres).max()
    node["planes"][::2, lane] = (centres - extents).min(axis=0) - margin
    node["planes"][1::2, lane] = (centres + extents).max(axis=0) + margin
    node["centre"][:, lane], node["axis"][:, lane] = centre, axis
    node["radius"][lane] = (distances + sizes).max() + margin
    node["blur"][lane] = 0.5 * shares @ (distances**2 + sizes**2 / 3)
    node["slack"][lane], node["cutoff"][lane], node["strength"][lane] = slack, cutoff, strengths.sum()


@inline
def _above(height: Vec, radius: Vec) -> Vec:
    """max(height, 0), averaged over heights within `radius` of it."""
    reach = maximum(height + radius, 0.0)
    return select(height >= radius, height, reach * reach / (4.0 * radius))


@inline
def _importance(node: LightNode, position: Vec, normal: Vec) -> Vec:
    centre, radius = vectors_at(node.centre), node.radius + 1e-20
    offset = Vecs(centre.x - position.x, centre.y - position.y, centre.z - position.z)
    square = dots(offset, offset)
    distance, ahead = sqrt(square), -dots(offset, vectors_at(node.axis))
    blurred = maximum(square + node.blur, 1e-12)
    cosines = _above(dots_with(offset, normal), radius) / blurred * _above(ahead, radius + distance * node.slack)
    is_lit = (ahead + 2.0 * radius >= node.cutoff * distance) & (node.strength > 0.0)
    return select(is_lit, node.strength * cosines / blurred, 0.0)


@inline
def start_dealing(shares: Shares, samples: int, u: float) -> None:
    shares.count = 1
    share = shares.items[0]
    share.child, share.expected, share.offset, share.factor = 0, float(samples), u, 1.0


@inline
def deal_next(nodes: Pointer[LightNode], shares: Shares, position: Vec, normal: Vec) -> tuple[int, int, float]:
    """The next light, its number of samples (0 when all are dealt) and the factor on its estimate."""
    while shares.count:
        shares.count -= 1
        share = shares.items[shares.count]
        child, expected, offset, factor = share.child, share.expected, share.offset, share.factor
        if expected < 1.0:
            expected, offset, factor = 1.0, offset / expected, factor / expected
        if child < 0:
            return ~child, max(-int(floor(offset - expected)), 1), factor
        node = nodes[child]
        weights = _importance(node, position, normal)
        parts = weights * (expected / lane_sum(weights))
        starts = offset - vec4(0.0, parts.x, parts.x + parts.y, parts.x + parts.y + parts.z)
        offsets = starts - floor(starts)
        dealt = bits((offsets < parts) | (parts >= 1.0))
        while dealt:
            lane, dealt = lowest_bit(dealt), dealt & dealt - 1
            share = shares.items[shares.count]
            share.child, share.expected, share.offset, share.factor = (
                node.children[lane],
                parts[lane],
                offsets[lane],
                factor,
            )
            shares.count += 1
    return 0, 0, 0.0
