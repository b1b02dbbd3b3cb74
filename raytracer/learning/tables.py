"""What a trial's virtual lights teach: how each region of receivers should choose among them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rayjit.memory import Memory, records
from raytracer.learning.kernel import EXPOSE, LINK, learning_kernel
from raytracer.learning.linking import Linking, LinkingSpace
from raytracer.learning.regions import Regions, dealt
from raytracer.ranks import quantile
from raytracer.shading.virtual_lights import Extent, Links
from raytracer.threads import on_threads, runs_of

_NEIGHBOURS, _FEWEST_NEIGHBOURS = 24, 5  # of a region's direct lights, that tell how crowded they are
_DARK = 0.3  # of the usual level: noise matters no more in what is darker
_LEAST_GLOSS = 0.02  # of the bounced light
_KIN = 8  # regions in a row of the tree's leaves
_RECEIVERS_PER_TASK = 16


class Spread(NamedTuple):
    """Of each region's virtual lights."""

    areas: np.ndarray  # see `Spacing`
    sparsities: np.ndarray  # the area that one light of a single path would stand for, were they all equal


@dataclass(frozen=True)
class Tables:
    receivers: Regions
    sources: Regions
    links: np.ndarray
    strengths: np.ndarray  # by source
    bounced: Spread
    direct: Spread
    contrast: float  # about the mean square of the direct light that bounces find, relative to all that they bring
    has_lobes: bool
    glint_count: int  # of the trial's lights
    sees_any: bool  # of the trial's rays
    # For each of the trial's lights:
    cells: np.ndarray  # see `Photon`
    worths: np.ndarray  # its share of the receivers' light

    @property
    def unevenness(self) -> float:
        """How many of its lights it takes to do as well as one, were they all worth the same."""
        return float(len(self.worths) * (self.worths**2).sum() / (self.worths.sum() ** 2 + 1e-300))

    def fields(self, crowding: float, trust: float) -> dict[str, Any]:
        """Of `VirtualLights`, where a patch of pixels has `crowding` times as many paths as the lights have."""
        nodes = {"receivers": self.receivers.nodes, "sources": self.sources.nodes, "bounds": self.sources.bounds}
        extents = records(Extent, len(self.sources))
        for name, spread in (("bounced", self.bounced), ("direct", self.direct)):
            extents[name]["area"] = spread.areas * trust
            extents[name]["radiance"] = self.strengths / spread.areas
            extents[name]["scarcity"] = spread.sparsities * crowding + 1e-20
        return nodes | {"links": self.links, "extents": extents, "has_lobes": self.has_lobes}


def learn_tables(
    solids: np.ndarray,
    receivers: Regions,
    sources: Regions,
    lights: np.ndarray,
    paths: int,
    key: int,
    rays: int,
    threads: int,
) -> Tables:
    memory = Memory()
    candidates = dealt([lights], paths, key, memory, sources.nodes)
    areas = sources.areas().astype(np.float32)
    links = records(Links, len(receivers))
    shares = np.zeros((len(receivers), len(sources)), np.float32)
    exposures = np.ones(len(sources), np.float32)
    template = memory.new(
        Linking,
        key=key,
        spots=receivers.spots,
        receivers=receivers.regions,
        rays=rays,
        source_count=len(sources),
        sources=candidates.regions,
        candidates=candidates.candidates,
        areas=areas,
        kin=np.arange(len(sources)) // _KIN,
        links=links,
        shares=shares,
        exposures=exposures,
    )
    template["solids"] = solids

    def run_all(order: int) -> np.ndarray:
        """Returns the rays that were tried and seen, by source."""

        def run_some(some: range) -> np.ndarray:
            job = template.copy()
            job["first"], job["end"] = some.start, some.stop
            space = records(LinkingSpace)
            learning_kernel(order, job, space)
            return np.array([space["tried"][0], space["seen"][0]])

        return np.sum(on_threads(run_some, runs_of(len(receivers), _RECEIVERS_PER_TASK), threads), axis=0)[
            :, : len(sources)
        ]

    tried, seen = run_all(EXPOSE)
    exposures[:] = seen / np.maximum(tried, 1)
    run_all(LINK)
    links["level"] += _DARK * quantile(links["level"].repeat(receivers.sizes()), 0.5) + 1e-30
    regions = lights["region"].astype(np.intp)
    strengths = lights["strength"].astype(float)
    within = strengths / np.bincount(regions, strengths)[regions]
    rarities = paths * np.bincount(regions, within**2, len(sources))
    importances = (shares * receivers.sizes()[:, None]).sum(axis=0)
    worths = within * importances[regions]
    bounced = Spread(areas, areas * rarities)
    direct = _direct_spread(lights, regions, within, paths, bounced)
    region_strengths = candidates.regions["strength"][: len(sources)]
    direct_shares = np.bincount(regions, within * (lights["bounces"] == 0), len(sources))
    contrasts = shares @ (direct_shares * region_strengths / direct.areas) / links["level"]
    return Tables(
        receivers,
        sources,
        links,
        region_strengths,
        bounced,
        direct,
        float(np.average(contrasts, weights=receivers.sizes())),
        bool(worths[lights["gloss"] > 0].sum() > _LEAST_GLOSS * worths.sum()),
        int(np.count_nonzero(lights["may_glint"])),
        bool(exposures.any()),
        lights["cell"].astype(np.intp),
        worths,
    )


def _direct_spread(lights: np.ndarray, regions: np.ndarray, within: np.ndarray, paths: int, whole: Spread) -> Spread:
    """Sunlight falls in patches, whose size the distances between neighbouring lights give away."""
    areas = whole.areas
    direct = np.flatnonzero(lights["is_direct"])
    direct = direct[regions[direct].argsort(kind="stable")]
    counts = np.bincount(regions[direct], minlength=len(areas))
    shares = np.bincount(regions[direct], within[direct], len(areas))
    known = np.flatnonzero(counts >= _FEWEST_NEIGHBOURS)
    taken = np.minimum(counts[known], _NEIGHBOURS)
    is_taken = np.arange(_NEIGHBOURS) < taken[:, None]
    points = lights["position"][direct[(counts.cumsum() - counts)[known, None] + np.arange(_NEIGHBOURS) * is_taken]]
    squares = sum((points[:, :, None, axis] - points[:, None, :, axis]) ** 2 for axis in range(3))
    squares = np.where(is_taken[:, None] & is_taken[..., None] & ~np.eye(_NEIGHBOURS, dtype=bool), squares, np.inf)
    medians = np.sort(squares.min(axis=2), axis=1)[np.arange(len(known)), taken // 2]
    patches = np.clip(taken * np.pi * medians / np.log(2), 1e-3 * areas[known], areas[known])
    rarities = paths * np.bincount(regions[direct], within[direct] ** 2, len(areas))[known] / shares[known] ** 2
    spread = Spread(areas.copy(), whole.sparsities.copy())
    spread.areas[known] = np.minimum(patches / shares[known], areas[known])
    spread.sparsities[known] = np.minimum(patches * rarities, whole.sparsities[known])
    return spread
