"""The host's side of `splitting` and `dealing`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rayjit.memory import Memory, records
from rayjit.runtime import address_of
from raytracer.learning.dealing import Batch, Dealing
from raytracer.learning.kernel import DEAL, SPLIT, learning_kernel
from raytracer.learning.splitting import Region, Splitting, Spot
from raytracer.sampling.regions import RegionNode
from raytracer.shading.virtual_lights import MOST_SOURCES, Candidate4, SourceRegion

_MARGIN, _THICKNESS = 0.3, 0.3  # of a box's side, and of its longest


@dataclass(frozen=True)
class Regions:
    """Numbered in the order of the tree's leaves, so that those with near numbers lie near each other."""

    nodes: np.ndarray
    regions: np.ndarray
    spots: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, most: int) -> "Regions":
        """Of records that have a position and a normal."""
        spots = records(Spot, len(points))
        spots["position"], spots["normal"] = points["position"], points["normal"]
        spots["normal"] /= np.sqrt(np.einsum("ij,ij->i", spots["normal"], spots["normal"]))[:, None]
        spots["position"][:, 3] = np.arange(len(points))
        nodes, regions = records(RegionNode, most), records(Region, most)
        memory = Memory()
        job = memory.new(Splitting, spots=spots, spot_count=len(spots), nodes=nodes, regions=regions, most_regions=most)
        learning_kernel(SPLIT, job, 0)
        order = regions["begin"][: job["region_count"][0]].argsort()
        is_leaf = nodes["children"] < 0
        nodes["children"][is_leaf] = ~order.argsort()[~nodes["children"][is_leaf]]
        regions[: len(order)] = regions[order]
        return cls(nodes, regions[: len(order)], spots)

    def __len__(self) -> int:
        return len(self.regions)

    def sizes(self) -> np.ndarray:
        return self.regions["end"] - self.regions["begin"]

    def numbers(self) -> np.ndarray:
        """The region of each of the points that it was made of."""
        numbers = np.empty(len(self.spots), np.intp)
        numbers[self.spots["position"][:, 3].astype(np.intp)] = np.arange(len(self)).repeat(self.sizes())
        return numbers

    @cached_property
    def bounds(self) -> np.ndarray:
        """Boxes around their points, with room for those that were not drawn."""
        positions = self.spots["position"]
        lows, highs = (extreme.reduceat(positions, self.regions["begin"]) for extreme in (np.minimum, np.maximum))
        sides = (highs - lows)[:, :3]
        margins = (sides + _THICKNESS * sides.max(axis=1, keepdims=True)) * (_MARGIN + 4 / self.sizes()[:, None]) + 1e-5
        bounds = records(float, 8 * len(self)).reshape(-1, 2, 4)
        bounds[:, 0, :3], bounds[:, 1, :3] = lows[:, :3] - margins, highs[:, :3] + margins
        return bounds.reshape(-1, 4)

    def areas(self) -> np.ndarray:
        """Of the rectangles that are as spread as their points. One of few points is granted the largest."""
        sizes = self.sizes()
        offsets = (self.spots["position"] - self.regions["mean"]["position"].repeat(sizes, axis=0))[:, :3].astype(float)
        moments = np.add.reduceat(offsets[:, :, None] * offsets[:, None], self.regions["begin"])
        _, middle, largest = np.linalg.eigvalsh(moments / np.maximum(sizes - 1, 1)[:, None, None]).clip(0).T
        areas = 12 * np.sqrt(largest * (middle + largest / sizes))
        return np.where(sizes > 2, areas, areas.max()) + 1e-14


@dataclass(frozen=True)
class Dealt:
    regions: np.ndarray
    candidates: np.ndarray


def dealt(
    batches: Sequence[np.ndarray], paths: int, key: int, memory: Memory, nodes: np.ndarray | None = None
) -> Dealt:
    """The virtual lights that so many paths have left. With `nodes`, they are first told their regions."""
    listed = records(Batch, len(batches))
    listed["lights"] = [address_of(batch) for batch in batches]
    listed["count"] = [len(batch) for batch in batches]
    regions = records(SourceRegion, MOST_SOURCES)
    candidates = records(Candidate4, int(listed["count"].sum()) // 4 + 2 * MOST_SOURCES)
    fields = {"batches": listed, "batch_count": len(listed), "paths": paths, "key": key, "sources": nodes}
    learning_kernel(DEAL, memory.new(Dealing, **fields, regions=regions, candidates=candidates), 0)
    return Dealt(regions, candidates)
