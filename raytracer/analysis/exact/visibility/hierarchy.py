"""A BVH by median splits, with a cone of normals at each node."""

from typing import NamedTuple

import numpy as np

from rayjit.memory import joined, records
from raytracer.analysis.exact.visibility.records import Node
from raytracer.scene.arrangement import grouped

_LEAF = 4
_MOST_TREES = 8
NO_CONE = 2.0  # a sine that no angle has


class Hierarchy(NamedTuple):
    order: np.ndarray  # of the primitives
    nodes: np.ndarray
    roots: np.ndarray


def build_hierarchy(lows: np.ndarray, highs: np.ndarray, cones: np.ndarray) -> Hierarchy:
    """From each primitive's box, and its cone as an axis and a half-angle."""
    sizes = np.log2(np.maximum((highs - lows).max(axis=1), 1e-300))
    smallest_large = np.median(sizes) + 4 if len(sizes) else 0
    classes = np.ceil((sizes - smallest_large) / 6).clip(0, _MOST_TREES - 1).astype(int)
    orders = [np.zeros(0, int)]
    trees = [records(Node, 0)]
    roots = []
    for members in grouped(classes):
        order = members[_ordered((lows[members] + highs[members]) / 2)]
        roots.append(sum(map(len, trees)))
        trees.append(_tree(lows[order], highs[order], cones[order], roots[-1], sum(map(len, orders))))
        orders.append(order)
    return Hierarchy(np.concatenate(orders), joined(trees), np.array(roots, int))


def _levels(count: int) -> list[np.ndarray]:
    """For each level of a balanced tree, where its nodes start, and then the end."""
    depth = int(np.ceil(np.log2(max(count / _LEAF, 1))))
    return [np.arange(2**level + 1) * count // 2**level for level in range(depth + 1)]


def _ordered(centres: np.ndarray) -> np.ndarray:
    """Each node sorts its primitives along its longest side."""
    order = np.arange(len(centres))
    for bounds in _levels(len(centres))[:-1]:
        places = centres[order]
        owners = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        lows = np.minimum.reduceat(places, bounds[:-1])
        extents = np.maximum.reduceat(places, bounds[:-1]) - lows
        axes = extents.argmax(axis=1)[owners]
        shares = (places[np.arange(len(order)), axes] - lows[owners, axes]) / np.maximum(extents[owners, axes], 1e-300)
        order = order[np.argsort(owners + shares / 2, kind="stable")]
    return order


def _tree(lows: np.ndarray, highs: np.ndarray, cones: np.ndarray, root: int, first_primitive: int) -> np.ndarray:
    levels = _levels(len(lows))
    nodes = records(Node, 2 ** len(levels) - 1)
    nodes["first"] = root + 2 * np.arange(len(nodes)) + 1
    leaves = nodes[len(nodes) // 2 :]
    leaves["first"] = first_primitive + levels[-1][:-1]
    leaves["count"] = np.diff(levels[-1])
    bounds = levels[-1]
    for level in reversed(range(len(levels))):
        lows = np.minimum.reduceat(lows, bounds[:-1])
        highs = np.maximum.reduceat(highs, bounds[:-1])
        cones = _merged_cones(cones, bounds)
        own = nodes[2**level - 1 : 2 ** (level + 1) - 1]
        own["centre"][:, :3] = (lows + highs) / 2
        own["half"][:, :3] = (highs - lows) / 2 + 1e-12 * np.maximum(np.abs(lows), np.abs(highs))
        own["cone"][:, :3] = cones[:, :3]
        own["cone"][:, 3] = np.where(cones[:, 3] < np.pi / 2, np.sin(cones[:, 3]) + 1e-7, NO_CONE)
        bounds = np.arange(0, len(lows) + 1, 2)
    return nodes


def _merged_cones(cones: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    axes = np.add.reduceat(cones[:, :3], bounds[:-1])
    axes /= np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-300)
    cosines = np.vecdot(cones[:, :3], np.repeat(axes, np.diff(bounds), axis=0))
    return np.column_stack([axes, np.maximum.reduceat(np.arccos(cosines.clip(-1, 1)) + cones[:, 3], bounds[:-1])])
