"""Learn what guides a render: the openings to the sky, where to aim the paths from the lights, and how to link them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rayjit.memory import Memory, joined
from raytracer.learning.emission import EmissionTable, Outline, first_emission
from raytracer.learning.regions import Regions
from raytracer.learning.tables import Tables, learn_tables
from raytracer.learning.windows import OUTDOORS, Windows, find_windows
from raytracer.ranks import quantile
from raytracer.rendering.scouting import leave_lights, visits_of
from raytracer.rendering.tuning import TUNING
from raytracer.sampling.sequences import GOLDEN
from raytracer.shading.virtual_lights import MOST_SOURCES

GLANCE = 256  # paths that tell outdoors from indoors
OPEN_AIR = 0.55  # where more of the first bounces than this meet nothing, connections gain less than they cost
BLACK = 0.08  # and where the first bounces keep less of their throughput than this
FEWEST_SCOUTS, MOST_SCOUTS = 1 << 11, 1 << 15
EVEN = 1.0  # of a lamp's direct light: at a lower `contrast`, bounces alone serve a probe better
AIMING_TRIALS = 2
OUTLYING = 0.1
FEWEST_REGIONS, MOST_RECEIVERS = 48, 2048
SPOTS_PER_REGION, FEWEST_SPOTS = 32, 16  # the boxes around fewer would leave gaps
_USUAL_LIGHTS_PER_PATH = 4


@dataclass(frozen=True)
class Connecting:
    tables: Tables
    light_jobs: dict[str, Any]  # the fields of a `LightJob` that every round shares
    lights_per_path: float
    glints_per_path: float  # 0 where none is splatted


@dataclass(frozen=True)
class Lesson:
    memory: Memory
    openings: np.ndarray | None = None
    connecting: Connecting | None = None


def key_of(*keys: int) -> int:
    keys = tuple(key % 2**64 for key in keys)  # a seed may be negative
    words = np.array(keys, np.uint64).view(np.uint32)  # or a small key and the next could pass for one large key
    return int(np.random.SeedSequence(words.tolist()).generate_state(1, np.uint64)[0] >> np.uint64(2))


@dataclass(frozen=True)
class Learner:
    fields: dict[str, Any]  # of the jobs that it learns for
    has_sky: bool  # which may come through openings
    outline: Outline | None  # if there may be virtual lights
    threads: int

    @cached_property
    def glance(self) -> "Glance":
        return glance_at(self.fields)

    def learn(self, paths: int) -> Lesson:
        """With an effort that suits a render of so many paths."""
        memory = Memory()
        glance = self.glance
        outline = self.outline if glance.suits_connections else None
        if not (outline or (self.has_sky and glance.escaping_share < 2 * OUTDOORS)):
            return Lesson(memory)
        is_daylit = not outline or outline.lights["is_distant"].any()
        share = TUNING.daylight_scouts_per_path if is_daylit else TUNING.scouts_per_path
        scouts = int(np.clip(paths * share, FEWEST_SCOUTS, MOST_SCOUTS))
        visits = visits_of(self.fields, scouts, self.threads)
        windows = find_windows(visits) if self.has_sky else None
        connecting = (
            self._connecting(memory, outline, visits, windows, paths, scouts) if outline and len(visits) else None
        )
        # A meter's error bar allows for one unseen sample of the sky, but not for one that roulette has made heavier.
        return Lesson(
            memory, windows.pack(memory, traces_strays="probes" in self.fields) if windows else None, connecting
        )

    def _connecting(
        self, memory: Memory, outline: Outline, visits: np.ndarray, windows: Windows | None, paths: int, scouts: int
    ) -> Connecting | None:
        """Coarse trials show which paths from the lights matter, and a last one, so aimed, where they land."""
        settings = self.fields["settings"] | {"bounces": self.fields["settings"]["bounces"] - 1, "seed": 0}
        settings["is_spectral"] = False  # for the trials
        settings["openings"] = replace(windows, outwards=-windows.outwards).pack(memory) if windows else None
        jobs = {name: self.fields[name] for name in ("scene", "camera", "spectrometer")} | {"settings": settings}
        jobs |= {"sharpest": TUNING.sharpest_shared_lobe, "sharpest_glint": TUNING.sharpest_shared_glint}
        jobs["sure_loss"] = TUNING.sure_loss
        chances = visits["weight"] * np.where(visits["bounces"], TUNING.later_receiver_share, 1)
        receivers = visits[np.arange(len(visits)) * GOLDEN % 1 < np.maximum(chances, 1e-3)]
        view = _box_around(visits["position"][:, :3])
        if outline.lights["is_distant"].any():
            jobs["focus"] = {"centre": view.mean(axis=0), "radius": np.linalg.norm(np.ptp(view, axis=0))}
        emission = first_emission(outline, windows, view, scouts)
        coarse = Regions.of(receivers, FEWEST_REGIONS)
        for number in range(1, AIMING_TRIALS + 1):
            if trial := self._try(jobs, emission, scouts // 2, coarse, FEWEST_REGIONS, number):
                emission = emission.learned(trial.cells, trial.worths, scouts // 2)
        count = int(np.clip(paths * TUNING.receivers_per_path, FEWEST_REGIONS, MOST_RECEIVERS))
        tables = self._try(jobs, emission, scouts, Regions.of(receivers, count), min(2 * count, MOST_SOURCES), 0)
        if not (tables and tables.sees_any):
            return None
        if "probes" in self.fields and tables.contrast < EVEN and not outline.lights["is_distant"].any():
            return None
        emission = emission.learned(tables.cells, tables.worths, scouts)
        jobs |= {"targets": emission.pack(memory), "sources": tables.sources.nodes, "bounds": tables.sources.bounds}
        glint_count = 0 if "probes" in self.fields else tables.glint_count
        return Connecting(tables, jobs, len(tables.cells) / scouts, glint_count / scouts)

    def _try(
        self, jobs: dict[str, Any], emission: EmissionTable, paths: int, receivers: Regions, sources: int, number: int
    ) -> Tables | None:
        memory = Memory()
        key = key_of(self.fields["settings"]["seed"], number, 1)
        jobs = jobs | {"targets": emission.pack(memory), "sequence": key}
        lights = joined(leave_lights(memory, jobs, paths, _USUAL_LIGHTS_PER_PATH, self.threads))
        if not len(lights):
            return None
        sources = min(sources, len(lights) // FEWEST_SPOTS + 1)
        regions = Regions.of(lights[:: max(len(lights) // (SPOTS_PER_REGION * sources), 1)], sources)
        solids = self.fields["scene"]["geometry"]["solids"]
        return learn_tables(solids, receivers, regions, lights, paths, key, TUNING.rays_per_receiver, self.threads)


class Glance(NamedTuple):
    escaping_share: float  # of the first bounces
    suits_connections: bool


def glance_at(fields: dict[str, Any]) -> Glance:
    """Connections pay in rooms that are not black. A picture with caustics keeps to what was planned for those."""
    visits = visits_of(fields, GLANCE, 1)
    count = max(int((visits["bounces"] == 0).sum()), 1)
    escaping_share = float(visits["sees_sky"][visits["bounces"] == 0].sum()) / count
    bounced_share = float(visits["weight"][visits["bounces"] == 1].sum()) / count
    caustics = fields["settings"].get("caustics")
    if caustics is not None and caustics["has_light_paths"][0]:
        return Glance(escaping_share, not caustics["light_paths_bounce"][0])
    return Glance(escaping_share, escaping_share < OPEN_AIR and bounced_share > BLACK)


def _box_around(positions: np.ndarray) -> np.ndarray:
    """Most of them: in a room, not those outside its windows."""
    return np.array([[quantile(values, share) for values in positions.T] for share in (OUTLYING, 1 - OUTLYING)])
