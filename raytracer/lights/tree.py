"""A 4-wide tree over the lights, after Conty and Kulla 2018.

A receiver first weighs a cut through the tree of up to 256 branches, which for that many lights is the lights
themselves, and spreads its samples evenly over their weights. Receivers that lie close together share that survey. The
samples then go down their branches, choosing at each node by what each child is likely to give.
"""

from typing import Annotated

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
    store_mask,
    vec4,
)
from brdf.jit.vectors import ALMOST_ONE, Vecs, dot, dots, dots_with, lane_min, lane_sum
from raytracer.geometry.records import FAR, vectors_at
from raytracer.sampling.distribution import interval_of

DEEPEST = 16  # the tree is balanced, so this is far more levels than any scene's
WAITING = 4 * DEEPEST
MOST_DEALT = WIDEST_CUT = 256
SURVEY_REACH = 0.1  # a survey serves within this share of the distance to the nearest branch
COMPACT = 0.4  # a branch's radius over its distance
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
    # The lights under each branch of the cut, and their running shares of its strength, which end in a 1.
    starts: Pointer[Int32]
    members: Pointer[Int32]
    shares: Pointer[float]


class Survey(Struct):
    """The cut's weights from one place."""

    position: Vec
    normal: Vec
    reach: float  # squared; negative before the first survey
    weights: Annotated[Pointer[float], WIDEST_CUT]
    are_compact: Annotated[Pointer[Int32], WIDEST_CUT]  # so alike from here that strength alone may choose within
    running: Annotated[Pointer[float], WIDEST_CUT + 1]
    guide: Annotated[Pointer[Int32], 2 * WIDEST_CUT + 2]  # the branch at each even step of the running sum


class Dealt(Struct):
    """The lights that got samples: how many each, and the factor on its estimate."""

    count: int
    visits: int
    lights: Annotated[Pointer[Int32], MOST_DEALT + 8]
    counts: Annotated[Pointer[Int32], MOST_DEALT + 8]
    factors: Annotated[Pointer[float], MOST_DEALT + 8]
    # Samples on their way down: each one's number, its factor, and the node that it has reached.
    branches: Annotated[Pointer[Vec], (MOST_DEALT + 8) * DEEPEST]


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
def _fill_guide(survey: Survey, count: int, last: int) -> None:
    """Mark the first step within each branch, then carry the marks on: a search for each would be mispredicted."""
    guide, steps, branch = survey.guide, 2 * count, 0
    scale = float(steps) / survey.running[count]
    for i in range(steps + 1):
        guide[i] = 0
    for i in range(1, last + 1):
        guide[int(max(min(survey.running[i] * scale + 1.01, float(steps + 1)), 0.0))] = i
    for i in range(steps + 1):
        branch = guide[i] = max(guide[i], branch)


@outline
def _take_survey(tree: LightTree, survey: Survey, position: Vec, normal: Vec) -> None:
    nearest, count, total = splat(FAR), 4 * tree.cut_count, 0.0
    for i in range(tree.cut_count):
        node = tree.cut[i]
        centre = vectors_at(node.centre)
        offset = Vecs(centre.x - position.x, centre.y - position.y, centre.z - position.z)
        square, is_used = maximum(dots(offset, offset) + node.blur, 1e-12), node.strength > 0.0
        is_wide = (node.cutoff < 0.01) & ((node.slack < 0.3) | (node.cutoff < -1.0))
        store_mask(survey.are_compact + 4 * i, is_wide & (node.radius * node.radius < COMPACT * COMPACT * square))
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
    _fill_guide(survey, count, last)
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
        if child >= 0 and survey.are_compact[branch]:
            first, within = tree.starts[branch], min((place - running[branch]) / weight, ALMOST_ONE)
            member = first + interval_of(tree.shares + first, tree.starts[branch + 1] - first - 1, within)[0]
            chance = weight * (tree.shares[member + 1] - tree.shares[member])
            dealt.lights[count], dealt.counts[count], dealt.factors[count] = tree.members[member], 1, step / chance
            count += 1
            continue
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
