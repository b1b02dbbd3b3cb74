"""What a trial's virtual lights teach: how each region of receivers should choose among them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rayjit.memory import Memory, records
from raytracer.learning.kernel import LINK, learning_kernel
from raytracer.learning.linking import Linking, LinkingSpace
from raytracer.learning.regions import Regions, dealt
from raytracer.rendering.tuning import TUNING
from raytracer.shading.virtual_lights import Extent, Links
from raytracer.threads import on_threads, runs_of

_NEIGHBOURS, _FEWEST_NEIGHBOURS = 24, 5  # of a region's direct lights, that tell how crowded they are
_KIN = 8  # regions in a row of the tree's leaves
_RECEIVERS_PER_TASK = 16


@dataclass(frozen=True)
class Tables:
    receivers: Regions
    sources: Regions
    links: np.ndarray
    areas: np.ndarray
    direct_areas: np.ndarray
    rarities: np.ndarray  # by source: the paths that it takes to leave as much there as one even light
    importances: np.ndarray  # by source
    # For each of the trial's lights:
    cells: np.ndarray  # see `Photon`
    worths: np.ndarray  # its share of the receivers' light

    def fields(self, crowding: float) -> dict[str, Any]:
        """Of `VirtualLights`, where a patch of pixels has `crowding` times as many paths as the lights have."""
        nodes = {"receivers": self.receivers.nodes, "sources": self.sources.nodes}
        extents = records(Extent, len(self.areas))
        extents["area"] = self.areas * TUNING.area_share
        extents["direct_area"] = self.direct_areas * TUNING.direct_area_share
        extents["scarcity"] = self.rarities * crowding
        return nodes | {"links": self.links, "extents": extents}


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
    )
    template["solids"] = solids

    def link(run: range) -> None:
        job = template.copy()
        job["first"], job["end"] = run.start, run.stop
        learning_kernel(LINK, job, records(LinkingSpace))

    on_threads(link, runs_of(len(receivers), _RECEIVERS_PER_TASK), threads)
    regions = lights["region"].astype(np.intp)
    strengths = lights["strength"].astype(float)
    within = strengths / np.bincount(regions, strengths)[regions]
    rarities = paths * np.bincount(regions, within**2, len(sources))
    importances = (shares * receivers.sizes()[:, None]).sum(axis=0)
    return Tables(
        receivers,
        sources,
        links,
        areas,
        _direct_areas(lights, regions, within, areas),
        rarities,
        importances,
        lights["cell"].astype(np.intp),
        within * importances[regions],
    )


def _direct_areas(lights: np.ndarray, regions: np.ndarray, within: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """See `Extent`. Sunlight falls in patches, whose size the distances between neighbouring lights give away."""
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
    direct_areas = areas.copy()
    direct_areas[known] = np.minimum(taken * np.pi * medians / np.log(2) / shares[known], areas[known])
    return np.maximum(direct_areas, 1e-3 * areas)
