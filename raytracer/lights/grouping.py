"""Build the light tree, and the cut through it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rayjit.memory import records
from raytracer.geometry.records import FAR
from raytracer.lights.tree import LightNode


@dataclass(frozen=True)
class Summaries:
    """What the tree needs to know, one row a light."""

    index: np.ndarray
    centre: np.ndarray
    extent: np.ndarray  # half the sides of its box
    axis: np.ndarray
    cone: np.ndarray  # the angle from its axis within which it shines
    strength: np.ndarray  # about its intensity; 0 for one that is sampled some other way


def build_light_tree(lights: Summaries, widest_cut: int) -> dict[str, Any]:
    """The fields of `LightTree`."""
    nodes = records(LightNode, max(len(lights.index), 1))
    nodes["planes"][:, ::2] = FAR
    nodes["planes"][:, 1::2] = -FAR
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
    return {"nodes": nodes[: len(pending)], "cut": cut, "cut_count": len(cut)} | _members_of(cut, nodes)


def _members_of(cut: np.ndarray, nodes: np.ndarray) -> dict[str, Any]:
    children = nodes["children"].tolist()
    strengths = nodes["strength"].tolist()

    def lights_under(child: int, strength: float) -> list[tuple[int, float]]:
        if child < 0 or not strength:
            return [(~child, strength)] if strength else []
        return [light for lane in zip(children[child], strengths[child], strict=True) for light in lights_under(*lane)]

    starts = [0]
    members = []
    shares = []
    for branch in zip(cut["children"].ravel().tolist(), cut["strength"].ravel().tolist(), strict=True):
        indices, weights = np.reshape(lights_under(*branch), (-1, 2)).T
        weights = np.maximum(weights, 1e-5 * weights.sum())  # clear of the running share's rounding
        members += [*indices.astype(int), 0]
        shares += [0, *(weights.cumsum() / weights.sum())]
        starts.append(len(members))
    return {"starts": starts, "members": members, "shares": shares}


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


def _divide(lights: Summaries, members: np.ndarray, size: int) -> list[np.ndarray]:
    if len(members) <= size:
        return [members] if len(members) else []
    centres = lights.centre[members]
    ordered = members[np.argsort(centres[:, np.ptp(centres, axis=0).argmax()], kind="stable")]
    middle = -(-len(members) // size) // 2 * size
    return _divide(lights, ordered[:middle], size) + _divide(lights, ordered[middle:], size)


def _summarise(lights: Summaries, group: np.ndarray, node: np.ndarray, lane: int) -> None:
    centres = lights.centre[group]
    extents = lights.extent[group]
    axes = lights.axis[group]
    strengths = lights.strength[group]
    shares = (strengths + 1e-30) / (strengths + 1e-30).sum()
    centre = shares @ centres
    axis = shares @ axes
    distances = np.sqrt(((centres - centre) ** 2).sum(axis=1))
    sizes = np.sqrt((extents**2).sum(axis=1))
    slack = 1.0
    cutoff = -2.0
    if (size := np.sqrt(axis @ axis)) > 0.1 and axes.any(axis=1).all():
        axis /= size
        strays = np.arccos(np.clip(axes @ axis, -1, 1)) + 1e-4
        slack = 2 * np.sin(strays.max() / 2)
        cutoff = np.cos(min((strays + lights.cone[group]).max(), np.pi))
    else:
        axis *= 0
    margin = 1e-6 * np.abs(centres).max() + 1e-9
    node["planes"][::2, lane] = (centres - extents).min(axis=0) - margin
    node["planes"][1::2, lane] = (centres + extents).max(axis=0) + margin
    node["centre"][:, lane] = centre
    node["axis"][:, lane] = axis
    node["radius"][lane] = (distances + sizes).max() + margin
    node["blur"][lane] = 0.5 * shares @ (distances**2 + sizes**2 / 3)
    node["slack"][lane] = slack
    node["cutoff"][lane] = cutoff
    node["strength"][lane] = strengths.sum()
