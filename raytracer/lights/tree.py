"""A 4-wide tree over the lights, after Conty and Kulla 2018.

A receiver's samples go down it together, dealt out at each node in proportion to what each branch is likely to give. So a
light that deserves a whole sample is never missed, and no node is weighed twice.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from brdf.jit.language import Int32, Pointer, Struct, Vec, bits, floor, inline, maximum, select, sqrt, vec4
from brdf.jit.memory import records
from brdf.jit.vectors import Vecs, dots, dots_with, lane_sum
from raytracer.geometry.records import FAR, vectors_at

DEEPEST = 16  # the tree is balanced, so this is far more levels than any scene's
WAITING = 4 * DEEPEST
MOST_DEALT = 256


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


class Dealt(Struct):
    """The lights that got samples: how many each, and the factor on its estimate."""

    count: int
    visits: int
    lights: Annotated[Pointer[Int32], MOST_DEALT + 8]
    counts: Annotated[Pointer[Int32], MOST_DEALT + 8]
    factors: Annotated[Pointer[float], MOST_DEALT + 8]
    # Each is a branch's expected samples, where the first of them falls, its factor, and the branch itself.
    branches: Annotated[Pointer[Vec], (MOST_DEALT + 8) * DEEPEST]


@dataclass(frozen=True)
class Emitters:
    """What the tree needs to know, one row a light."""

    index: np.ndarray
    centre: np.ndarray
    extent: np.ndarray  # half the sides of its box
    axis: np.ndarray
    cone: np.ndarray  # the angle from its axis within which it shines
    strength: np.ndarray  # about its intensity; 0 for one that is sampled some other way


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
    shares = (strengths + 1e-30) / (strengths + 1e-30).sum()
    centre, axis = shares @ centres, shares @ axes
    distances, sizes = np.sqrt(((centres - centre) ** 2).sum(axis=1)), np.sqrt((extents**2).sum(axis=1))
    slack, cutoff = 1.0, -2.0
    if (size := np.sqrt(axis @ axis)) > 0.1 and axes.any(axis=1).all():
        axis /= size
        strays = np.arccos(np.clip(axes @ axis, -1, 1)) + 1e-4
        slack, cutoff = 2 * np.sin(strays.max() / 2), np.cos(min((strays + lights.cone[group]).max(), np.pi))
    else:
        axis *= 0
    margin = 1e-6 * np.abs(centres).max() + 1e-9
    node["planes"][::2, lane] = (centres - extents).min(axis=0) - margin
    node["planes"][1::2, lane] = (centres + extents).max(axis=0) + margin
    node["centre"][:, lane], node["axis"][:, lane] = centre, axis
    node["radius"][lane] = (distances + sizes).max() + margin
    node["blur"][lane] = 0.5 * shares @ (distances**2 + sizes**2 / 3)
    node["slack"][lane], node["cutoff"][lane], node["strength"][lane] = slack, cutoff, strengths.sum()


@inline
def _above(height: Vec, radius: Vec) -> Vec:
    """max(height, 0), averaged over heights within `radius` of it, times 4 · radius."""
    reach = maximum(height + radius, 0.0)
    return select(height >= radius, 4.0 * radius * height, reach * reach)


@inline
def _importance(node: LightNode, position: Vec, normal: Vec) -> Vec:
    centre, radius = vectors_at(node.centre), node.radius
    offset = Vecs(centre.x - position.x, centre.y - position.y, centre.z - position.z)
    square = dots(offset, offset)
    distance, ahead = sqrt(square), -dots(offset, vectors_at(node.axis))
    blurred, vague = maximum(square + node.blur, 1e-12), radius + distance * node.slack
    received = _above(dots_with(offset, normal), radius) / (radius * blurred)
    sent = _above(ahead, vague) / (vague * blurred)
    is_lit = (ahead + 2.0 * radius >= node.cutoff * distance) & (node.strength > 0.0)
    return select(is_lit, node.strength * received * sent, 0.0)


@inline
def deal(nodes: Pointer[LightNode], dealt: Dealt, samples: int, u: float, position: Vec, normal: Vec) -> None:
    """Level by level, so that one node's weighing need not wait for the last one's."""
    branches, done, listed, count = dealt.branches, 0, 1, 0
    branches[0] = vec4(float(samples), u, 1.0, 0.0)
    while done < listed and count < MOST_DEALT + 8:
        branch, done = branches[done], done + 1
        expected, offset, factor, child = branch.x, branch.y, branch.z, int(branch.w)
        if child < 0:
            dealt.lights[count], dealt.factors[count] = ~child, factor
            dealt.counts[count] = max(-int(floor(offset - expected)), 1)
            count += 1
            continue
        node = nodes[child]
        weights = _importance(node, position, normal)
        parts = weights * (expected / lane_sum(weights))
        starts = offset - vec4(0.0, parts.x, parts.x + parts.y, parts.x + parts.y + parts.z)
        offsets = starts - floor(starts)
        chosen = bits((offsets < parts) | (parts >= 1.0))
        # A branch that expects less than one sample and gets one counts for more.
        rarity = maximum(1.0 / parts, 1.0)
        parts, offsets, factors = maximum(parts, 1.0), offsets * rarity, rarity * factor
        branches[listed] = vec4(parts.x, offsets.x, factors.x, float(node.children[0]))
        listed += chosen & 1
        branches[listed] = vec4(parts.y, offsets.y, factors.y, float(node.children[1]))
        listed += chosen >> 1 & 1
        branches[listed] = vec4(parts.z, offsets.z, factors.z, float(node.children[2]))
        listed += chosen >> 2 & 1
        branches[listed] = vec4(parts.w, offsets.w, factors.w, float(node.children[3]))
        listed += chosen >> 3
    dealt.count, dealt.visits = count, done - count
