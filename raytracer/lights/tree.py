"""A 4-wide tree over the lights, after Conty and Kulla 2018.

A receiver first weighs a cut through the tree of up to 256 branches, which for that many lights is the lights
themselves, and spreads its samples evenly over their weights. Receivers that lie close together share that survey. The
samples then go down their branches, choosing at each node by what each child is likely to give.
"""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from brdf.jit.language import (
    Int32,
    Pointer,
    Struct,
    Vec,
    bits,
    inline,
    maximum,
    minimum,
    outline,
    select,
    splat,
    sqrt,
    store,
    vec4,
)
from brdf.jit.memory import records
from brdf.jit.vectors import ALMOST_ONE, Vecs, dot, dots, dots_with, lane_min, lane_sum
from raytracer.geometry.records import FAR, vectors_at

DEEPEST = 16  # the tree is balanced, so this is far more levels than any scene's
WAITING = 4 * DEEPEST
MOST_DEALT = WIDEST_CUT = 256
SURVEY_REACH = 0.1  # a survey serves within this share of the distance to the nearest branch
BENEFIT_OF_DOUBT = 0.01  # the cosines that a survey grants any branch, which a receiver beside it may yet see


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


class LightTree(Struct):
    nodes: Pointer[LightNode]
    cut: Pointer[LightNode]
    cut_count: int


class Survey(Struct):
    """The cut's weights from one place."""

    position: Vec
    normal: Vec
    reach: float  # squared; negative before the first survey
    weights: Annotated[Pointer[float], WIDEST_CUT]
    running: Annotated[Pointer[float], WIDEST_CUT + 1]
    guide: Annotated[Pointer[Int32], 2 * WIDEST_CUT + 1]  # the branch at each even step of the running sum


class Dealt(Struct):
    """The lights that got samples: how many each, and the factor on its estimate."""

    count: int
    visits: int
    lights: Annotated[Pointer[Int32], MOST_DEALT + 8]
    counts: Annotated[Pointer[Int32], MOST_DEALT + 8]
    factors: Annotated[Pointer[float], MOST_DEALT + 8]
    # Samples on their way down: each one's number, its factor, and the node that it has reached.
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


def build_light_tree(lights: Emitters, widest_cut: int) -> dict[str, Any]:
    """The fields of `LightTree`."""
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
    cut = _cut_through(nodes, widest_cut)
    return {"nodes": nodes[: len(pending)], "cut": cut, "cut_count": len(cut)}


def _cut_through(nodes: np.ndarray, widest: int) -> np.ndarray:
    """Branches that hold every light once, in the tree's order, copied four to a node.

    The strongest are opened first.
    """

    def lanes(number: int) -> list[tuple[int, int]]:
        return [(number, lane) for lane in np.flatnonzero(nodes["strength"][number] > 0).tolist()]

    branches = lanes(0)
    while len(branches) + 3 <= widest:
        closed = [(nodes["strength"][at], i) for i, at in enumerate(branches) if nodes["children"][at] >= 0]
        if not closed:
            break
        index = max(closed)[1]
        branches[index : index + 1] = lanes(int(nodes["children"][branches[index]]))
    cut = records(LightNode, -(-len(branches) // 4))
    for index, (number, lane) in enumerate(branches):
        for name in nodes.dtype.names or ():
            cut[name][index // 4, ..., index % 4] = nodes[name][number, ..., lane]
    return cut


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


@outline
def _take_survey(tree: LightTree, survey: Survey, position: Vec, normal: Vec) -> None:
    nearest, count, total = splat(FAR), 4 * tree.cut_count, 0.0
    for i in range(tree.cut_count):
        node = tree.cut[i]
        centre = vectors_at(node.centre)
        offset = Vecs(centre.x - position.x, centre.y - position.y, centre.z - position.z)
        square, is_used = maximum(dots(offset, offset) + node.blur, 1e-12), node.strength > 0.0
        nearest = minimum(select(is_used, square, FAR), nearest)
        # `_importance` is 16 times the irradiance.
        store(
            survey.weights + 4 * i,
            _importance(node, position, normal) + node.strength * (16.0 * BENEFIT_OF_DOUBT) / square,
        )
    for i in range(count):
        total += survey.weights[i]
    # The least share keeps every step of the running sum clear of its rounding.
    least, survey.running[0], last = total * 1e-5, 0.0, 0
    for i in range(count):
        last = i if survey.weights[i] > 0.0 else last
        survey.running[i + 1] = survey.running[i] + (max(survey.weights[i], least) if survey.weights[i] > 0.0 else 0.0)
    branch, step = 0, survey.running[count] / float(2 * count)
    for i in range(2 * count + 1):
        while branch < last and survey.running[branch + 1] <= (float(i) - 0.01) * step:
            branch += 1
        survey.guide[i] = branch
    survey.position, survey.normal, survey.reach = position, normal, SURVEY_REACH * SURVEY_REACH * lane_min(nearest)


@inline
def deal(tree: LightTree, survey: Survey, dealt: Dealt, samples: int, u: float, position: Vec, normal: Vec) -> None:
    """Lay `samples` evenly along the survey's running weights, starting `u` of a step in.

    A branch narrower than a step is chosen with the chance weight / step, and so counts for the reciprocal of that.
    """
    moved, width = position - survey.position, 4 * tree.cut_count
    if not (dot(moved, moved) <= survey.reach and dot(normal, survey.normal) > 0.995):
        _take_survey(tree, survey, position, normal)
    running, total, listed, count = survey.running, survey.running[width], 0, 0
    step, previous = total / float(samples), -1
    for sample in range(samples if 0.0 < total < FAR * 1e7 else 0):
        share = min((float(sample) + u) / float(samples), 0.9999997)
        place, branch = share * total, survey.guide[int(share * float(2 * width))]
        branch += 1 if running[branch + 1] <= place else 0
        while running[branch + 1] <= place:
            branch += 1
        child, weight = tree.cut[branch >> 2].children[branch & 3], running[branch + 1] - running[branch]
        if child >= 0:
            dealt.branches[listed] = vec4(
                min((place - running[branch]) / weight, ALMOST_ONE), step / weight, float(child), 0.0
            )
            listed += 1
            continue
        # A light that is due a whole sample never goes without, so its samples need only be averaged.
        is_new = 0 if branch == previous else 1
        count, previous = count + is_new, branch
        dealt.lights[count - 1], dealt.factors[count - 1] = ~child, max(step / weight, 1.0)
        dealt.counts[count - 1] = dealt.counts[count - 1] * (1 - is_new) + 1
    dealt.count, dealt.visits = count, 0
    if listed:
        _descend(tree.nodes, dealt, listed, position, normal)


@inline
def deal_from_root(tree: LightTree, dealt: Dealt, u: float, position: Vec, normal: Vec) -> None:
    """One sample."""
    dealt.branches[0], dealt.count = vec4(u, 1.0, 0.0, 0.0), 0
    _descend(tree.nodes, dealt, 1, position, normal)


@outline
def _descend(nodes: Pointer[LightNode], dealt: Dealt, listed: int, position: Vec, normal: Vec) -> None:
    """Level by level, so that one node's weighing need not wait for the last one's."""
    branches, done, count = dealt.branches, 0, dealt.count
    while done < listed:
        branch, done = branches[done], done + 1
        node = nodes[int(branch.z)]
        weights = _importance(node, position, normal)
        total = lane_sum(weights)
        starts = vec4(0.0, weights.x, weights.x + weights.y, weights.x + weights.y + weights.z)
        possible = bits((starts <= branch.x * total) & (weights > 0.0))
        if possible:
            lane = 3 if possible > 7 else 2 if possible > 3 else possible >> 1
            child, closeness = node.children[lane], 1.0 / weights[lane]
            u, factor = min((branch.x * total - starts[lane]) * closeness, ALMOST_ONE), branch.y * total * closeness
            branches[listed] = vec4(u, factor, float(child), 0.0)
            dealt.lights[count], dealt.counts[count], dealt.factors[count] = ~child, 1, factor
            listed, count = listed + (1 if child >= 0 else 0), count + (1 if child < 0 else 0)
    dealt.count, dealt.visits = count, done
