"""A 4-wide tree over the lights, after Conty and Kulla 2018.

A receiver first weighs a cut through the tree of up to 256 branches, which for that many lights is the lights
themselves, and spreads its samples evenly over their weights. Receivers that lie close together share those weights.
The samples then go down their branches, choosing at each node by what each child is likely to give.
"""

from typing import Annotated

from rayjit.language import (
    Int32,
    Pointer,
    Struct,
    Vec,
    bits,
    inline,
    maximum,
    minimum,
    noinline,
    select,
    splat,
    sqrt,
    store,
    store_mask,
    vec4,
)
from rayjit.vectors import ALMOST_ONE, Vecs, dot, dots, dots_with, lane_min, lane_sum
from raytracer.geometry.records import FAR, vectors_at
from raytracer.sampling.distribution import interval_of

DEEPEST = 16  # the tree is balanced, so this is far more levels than any scene's
WAITING = 4 * DEEPEST
MOST_CHOSEN = WIDEST_CUT = 256
CUT_REACH = 0.1  # a cut's weights serve within this share of the distance to the nearest branch
COMPACT = 0.4  # a branch's radius over its distance
BENEFIT_OF_DOUBT = 0.01  # the cosines that a cut grants any branch, which a receiver beside it may yet see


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


class CutWeights(Struct):
    """The cut's weights from one place."""

    position: Vec
    normal: Vec
    reach: float  # squared; negative before any are found
    weights: Annotated[Pointer[float], WIDEST_CUT]
    are_compact: Annotated[Pointer[Int32], WIDEST_CUT]  # so alike from here that strength alone may choose within
    running: Annotated[Pointer[float], WIDEST_CUT + 1]
    guide: Annotated[Pointer[Int32], 2 * WIDEST_CUT + 2]  # the branch at each even step of the running sum


class ChosenLights(Struct):
    """The lights that got samples: how many each, and the factor on its estimate."""

    count: int
    visits: int
    lights: Annotated[Pointer[Int32], MOST_CHOSEN + 8]
    counts: Annotated[Pointer[Int32], MOST_CHOSEN + 8]
    factors: Annotated[Pointer[float], MOST_CHOSEN + 8]
    # Samples on their way down: each one's number, its factor, and the node that it has reached.
    branches: Annotated[Pointer[Vec], (MOST_CHOSEN + 8) * DEEPEST]


@inline
def _above(height: Vec, radius: Vec) -> Vec:
    """max(height, 0), averaged over heights within `radius` of it, times 4 · radius."""
    reach = maximum(height + radius, 0.0)
    return select(height >= radius, 4.0 * radius * height, reach * reach)


@inline
def _importance(node: LightNode, position: Vec, normal: Vec) -> Vec:
    centre = vectors_at(node.centre)
    radius = node.radius
    offset = Vecs(centre.x - position.x, centre.y - position.y, centre.z - position.z)
    square = dots(offset, offset)
    distance = sqrt(square)
    ahead = -dots(offset, vectors_at(node.axis))
    blurred = maximum(square + node.blur, 1e-12)
    vague = radius + distance * node.slack
    received = _above(dots_with(offset, normal), radius) / (radius * blurred)
    sent = _above(ahead, vague) / (vague * blurred)
    is_lit = (ahead + 2.0 * radius >= node.cutoff * distance) & (node.strength > 0.0)
    return select(is_lit, node.strength * received * sent, 0.0)


@inline
def _fill_guide(cut: CutWeights, count: int, last: int) -> None:
    """Mark the first step within each branch, then carry the marks on: a search for each would be mispredicted."""
    guide = cut.guide
    steps = 2 * count
    branch = 0
    scale = float(steps) / cut.running[count]
    for i in range(steps + 1):
        guide[i] = 0
    for i in range(1, last + 1):
        guide[int(max(min(cut.running[i] * scale + 1.01, float(steps + 1)), 0.0))] = i
    for i in range(steps + 1):
        branch = guide[i] = max(guide[i], branch)


@noinline
def _weigh_cut(tree: LightTree, cut: CutWeights, position: Vec, normal: Vec) -> None:
    nearest = splat(FAR)
    count = 4 * tree.cut_count
    total = 0.0
    for i in range(tree.cut_count):
        node = tree.cut[i]
        centre = vectors_at(node.centre)
        offset = Vecs(centre.x - position.x, centre.y - position.y, centre.z - position.z)
        square = maximum(dots(offset, offset) + node.blur, 1e-12)
        is_used = node.strength > 0.0
        is_wide = (node.cutoff < 0.01) & ((node.slack < 0.3) | (node.cutoff < -1.0))
        store_mask(cut.are_compact + 4 * i, is_wide & (node.radius * node.radius < COMPACT * COMPACT * square))
        nearest = minimum(select(is_used, square, FAR), nearest)
        # `_importance` is 16 times the irradiance.
        store(
            cut.weights + 4 * i,
            _importance(node, position, normal) + node.strength * (16.0 * BENEFIT_OF_DOUBT) / square,
        )
    for i in range(count):
        total += cut.weights[i]
    # The least share keeps every step of the running sum clear of its rounding.
    least = total * 1e-5
    cut.running[0] = 0.0
    last = 0
    for i in range(count):
        last = i if cut.weights[i] > 0.0 else last
        cut.running[i + 1] = cut.running[i] + (max(cut.weights[i], least) if cut.weights[i] > 0.0 else 0.0)
    _fill_guide(cut, count, last)
    cut.position = position
    cut.normal = normal
    cut.reach = CUT_REACH * CUT_REACH * lane_min(nearest)


@inline
def sample_lights(
    tree: LightTree, cut: CutWeights, chosen: ChosenLights, samples: int, u: float, position: Vec, normal: Vec
) -> None:
    """Lay `samples` evenly along the cut's running weights, starting `u` of a step in.

    A branch narrower than a step is chosen with the chance weight / step, and so counts for the reciprocal of that.
    """
    moved = position - cut.position
    width = 4 * tree.cut_count
    if not (dot(moved, moved) <= cut.reach and dot(normal, cut.normal) > 0.995):
        _weigh_cut(tree, cut, position, normal)
    running = cut.running
    total = cut.running[width]
    listed = 0
    count = 0
    step = total / float(samples)
    previous = -1
    for sample in range(samples if 0.0 < total < FAR * 1e7 else 0):
        share = min((float(sample) + u) / float(samples), 0.9999997)
        place = share * total
        branch = cut.guide[int(share * float(2 * width))]
        branch += 1 if running[branch + 1] <= place else 0
        while running[branch + 1] <= place:
            branch += 1
        child = tree.cut[branch >> 2].children[branch & 3]
        weight = running[branch + 1] - running[branch]
        if child >= 0 and cut.are_compact[branch]:
            first = tree.starts[branch]
            within = min((place - running[branch]) / weight, ALMOST_ONE)
            member = first + interval_of(tree.shares + first, tree.starts[branch + 1] - first - 1, within)[0]
            chance = weight * (tree.shares[member + 1] - tree.shares[member])
            chosen.lights[count] = tree.members[member]
            chosen.counts[count] = 1
            chosen.factors[count] = step / chance
            count += 1
            continue
        if child >= 0:
            chosen.branches[listed] = vec4(
                min((place - running[branch]) / weight, ALMOST_ONE), step / weight, float(child), 0.0
            )
            listed += 1
            continue
        # A light that is due a whole sample never goes without, so its samples need only be averaged.
        is_new = 0 if branch == previous else 1
        count = count + is_new
        previous = branch
        chosen.lights[count - 1] = ~child
        chosen.factors[count - 1] = max(step / weight, 1.0)
        chosen.counts[count - 1] = chosen.counts[count - 1] * (1 - is_new) + 1
    chosen.count = count
    chosen.visits = 0
    if listed:
        _descend(tree.nodes, chosen, listed, position, normal)


@inline
def sample_from_root(tree: LightTree, chosen: ChosenLights, u: float, position: Vec, normal: Vec) -> None:
    """One sample."""
    chosen.branches[0] = vec4(u, 1.0, 0.0, 0.0)
    chosen.count = 0
    _descend(tree.nodes, chosen, 1, position, normal)


@noinline
def _descend(nodes: Pointer[LightNode], chosen: ChosenLights, listed: int, position: Vec, normal: Vec) -> None:
    """Level by level, so that one node's weighing need not wait for the last one's."""
    branches = chosen.branches
    done = 0
    count = chosen.count
    while done < listed:
        branch = branches[done]
        done = done + 1
        node = nodes[int(branch.z)]
        weights = _importance(node, position, normal)
        total = lane_sum(weights)
        starts = vec4(0.0, weights.x, weights.x + weights.y, weights.x + weights.y + weights.z)
        possible = bits((starts <= branch.x * total) & (weights > 0.0))
        if possible:
            lane = 3 if possible > 7 else 2 if possible > 3 else possible >> 1
            child = node.children[lane]
            closeness = 1.0 / weights[lane]
            u = min((branch.x * total - starts[lane]) * closeness, ALMOST_ONE)
            factor = branch.y * total * closeness
            branches[listed] = vec4(u, factor, float(child), 0.0)
            chosen.lights[count] = ~child
            chosen.counts[count] = 1
            chosen.factors[count] = factor
            listed = listed + (1 if child >= 0 else 0)
            count = count + (1 if child < 0 else 0)
    chosen.count = count
    chosen.visits = done
