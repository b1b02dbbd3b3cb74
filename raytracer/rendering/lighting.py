"""Learn a scene's lighting, and make each round's virtual lights.

Both are functions of the scene, the seed and the round alone. So no checkpoint holds them, and no worker is sent them.
"""

import threading
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rayjit.memory import Memory
from raytracer.learning.emission import EmissionTable, first_emission
from raytracer.learning.regions import Regions, dealt
from raytracer.learning.tables import Tables, learn_tables
from raytracer.learning.windows import OUTDOORS, Windows, find_windows
from raytracer.ranks import quantile
from raytracer.rendering.preparation import Prepared
from raytracer.rendering.rounds import Guidance, Round
from raytracer.rendering.scouting import joined, leave_lights, visits_of
from raytracer.rendering.tuning import TUNING
from raytracer.scene.settings import Render
from raytracer.shading.virtual_lights import MOST_SOURCES, VirtualLights

FEWEST_PATHS = 1 << 13  # a smaller job is over before it could learn anything
MOST_LEVEL = 1 << 23  # beyond so many paths, there is no more to learn
GLANCE = 256  # paths that tell outdoors from indoors
MOST_LIGHT_PATHS = 16  # for each virtual light that is wanted
_FIRST_REGIONS = 48  # of each kind, in the trial that only aims the paths from the lights
_METERS_SAVING = 4  # in candidates: a meter has a region to itself, so they are well chosen already
_TRIALS = 3
_SPOTS_PER_REGION = 32
_GOLDEN = 0.6180339887498949


def may_connect(prepared: Prepared, settings: Render) -> bool:
    """Whether its bounced light comes from virtual lights, when there are enough samples."""
    is_plain = settings.sampler == "sobol" and settings.shadows and not prepared.is_spectral(settings)
    return bool(settings.bounces) and settings.share_bounces and is_plain and prepared.outline is not None


def _may_have_openings(prepared: Prepared, settings: Render) -> bool:
    return prepared.has_sky and settings.sampler == "sobol" and settings.shadows and settings.light_sampling == "auto"


@dataclass(frozen=True)
class _Lesson:
    memory: Memory
    openings: np.ndarray | None = None
    entrances: np.ndarray | None = None  # the same, from outside
    tables: Tables | None = None
    light_jobs: dict[str, Any] | None = None
    lights_per_path: float = 0


class Lighting:
    """Of one render, whose jobs have these fields."""

    def __init__(self, prepared: Prepared, settings: Render, fields: dict[str, Any], threads: int) -> None:
        self.prepared = prepared
        self.fields = fields
        self.threads = threads
        self.seed = settings.seed
        self.connects = may_connect(prepared, settings)
        self.has_sky = _may_have_openings(prepared, settings)
        self._lock = threading.RLock()
        self._lesson: tuple[int, _Lesson] | None = None
        self._latest: tuple[Round, Guidance] | None = None

    def guidance(self, round: Round) -> Guidance:
        """The latest is kept, for all the tasks of its round."""
        with self._lock:
            if not self._latest or self._latest[0] != round:
                self._latest = None
                self._latest = round, self.own_guidance(round, round.load.paths, self.threads)
            return self._latest[1]

    def own_guidance(self, round: Round, all_paths: float, threads: int) -> Guidance:
        """For rounds that run side by side, and have so many paths between them."""
        if all_paths < FEWEST_PATHS or not (self.connects or self.has_sky):
            return Guidance()
        lesson = self._lesson_for(min(1 << int(all_paths).bit_length() - 1, MOST_LEVEL))
        if not (lesson.tables and lesson.light_jobs):
            return Guidance(lesson.openings, None, lesson)
        memory = Memory()
        paths = round_up(round.lights / max(lesson.lights_per_path, 1 / MOST_LIGHT_PATHS))
        key = self.key_of(round.key)
        lights = leave_lights(memory, lesson.light_jobs | {"sequence": key}, paths, lesson.lights_per_path, threads)
        candidates = dealt(lights, paths, key, memory)
        packed = memory.new(
            VirtualLights,
            **lesson.tables.fields(
                TUNING.mottle_weight * round.load.patch_paths / (paths * round.count), TUNING.area_share
            ),
            regions=candidates.regions,
            candidates=candidates.candidates,
            sharpest=TUNING.sharpest_shared_lobe,
            sharpest_glint=TUNING.sharpest_shared_glint,
            matte_bounces=TUNING.matte_bounces,
            sure_direct_light=TUNING.sure_direct_light,
            sure_survival=TUNING.sure_survival,
        )
        packed["efforts"]["candidates"] = np.array([TUNING.first_candidates, TUNING.later_candidates]) // (
            _METERS_SAVING if round.load.is_at_meters else 1
        )
        packed["efforts"]["rays"] = TUNING.first_connections, TUNING.later_connections
        return Guidance(lesson.openings, packed, (lesson, memory))

    def key_of(self, *keys: int) -> int:
        return int(np.random.SeedSequence([self.seed, *keys]).generate_state(1, np.uint64)[0] >> np.uint64(2))

    def _lesson_for(self, level: int) -> _Lesson:
        with self._lock:
            if not self._lesson or self._lesson[0] != level:
                self._lesson = level, self._learn(level)
            return self._lesson[1]

    def _learn(self, level: int) -> _Lesson:
        memory = Memory()
        if not self.connects and _is_outdoors(visits_of(self.fields, GLANCE, 1)):
            return _Lesson(memory)
        visits = visits_of(self.fields, int(np.clip(level * TUNING.scouts_per_path, 1 << 11, 1 << 15)), self.threads)
        windows = find_windows(visits) if self.has_sky else None
        openings = windows.pack(memory) if windows else None
        if not (self.connects and len(visits)):
            return _Lesson(memory, openings)
        entrances = replace(windows, outwards=-windows.outwards).pack(memory) if windows else None
        return self._learn_virtual_lights(level, visits, windows, _Lesson(memory, openings, entrances))

    def _learn_virtual_lights(
        self, level: int, visits: np.ndarray, windows: Windows | None, so_far: _Lesson
    ) -> _Lesson:
        """A trial shows which paths from the lights matter, and a second, so aimed, where they land."""
        assert self.prepared.outline is not None
        memory = so_far.memory
        chances = visits["weight"] * np.where(visits["bounces"], TUNING.later_receiver_share, 1)
        receivers = visits[np.arange(len(visits)) * _GOLDEN % 1 < np.maximum(chances, 1e-3)]
        paths = int(np.clip(level * TUNING.scouts_per_path, 1 << 11, 1 << 16))
        emission = first_emission(self.prepared.outline, windows, _box_around(visits["position"][:, :3]), paths)
        coarse = Regions.of(receivers, _FIRST_REGIONS)
        for number in range(1, _TRIALS):
            if trial := self._try(Memory(), emission, paths // 2, coarse, _FIRST_REGIONS, number, so_far):
                emission = emission.learned(trial.cells, trial.worths, paths // 2)
        count = int(np.clip(level * TUNING.receivers_per_path, _FIRST_REGIONS, 2048))
        tables = self._try(
            memory, emission, paths, Regions.of(receivers, count), min(2 * count, MOST_SOURCES), 0, so_far
        )
        if not tables:
            return so_far
        jobs = self._light_jobs(memory, emission, so_far) | {"sources": tables.sources.nodes}
        return _Lesson(memory, so_far.openings, so_far.entrances, tables, jobs, len(tables.cells) / paths)

    def _light_jobs(self, memory: Memory, emission: EmissionTable, so_far: _Lesson) -> dict[str, Any]:
        settings = self.fields["settings"] | {
            "bounces": self.fields["settings"]["bounces"] - 1,
            "seed": 0,
            "openings": so_far.entrances,
        }
        return {
            "scene": self.fields["scene"],
            "settings": settings,
            "targets": emission.pack(memory),
            "sharpest": TUNING.sharpest_shared_lobe,
            "sharpest_glint": TUNING.sharpest_shared_glint,
        }

    def _try(
        self,
        memory: Memory,
        emission: EmissionTable,
        paths: int,
        receivers: Regions,
        sources: int,
        number: int,
        so_far: _Lesson,
    ) -> Tables | None:
        key = self.key_of(number, 1)
        batches = leave_lights(
            memory, self._light_jobs(memory, emission, so_far) | {"sequence": key}, paths, 4, self.threads
        )
        lights = joined(batches)
        if not len(lights):
            return None
        regions = Regions.of(lights[:: max(len(lights) // (_SPOTS_PER_REGION * sources), 1)], sources)
        solids = self.prepared.scene["geometry"]["solids"]
        return learn_tables(solids, receivers, regions, lights, paths, key, TUNING.rays_per_receiver, self.threads)


def round_up(paths: float) -> int:
    return -(-int(paths) // 256) * 256 or 256


def _is_outdoors(visits: np.ndarray) -> bool:
    return bool(visits["sees_sky"].sum() >= OUTDOORS * visits["onward"].any(axis=1).sum())


def _box_around(positions: np.ndarray) -> np.ndarray:
    """All but the farthest."""
    return np.array([[quantile(values, share) for values in positions.T] for share in (0.02, 0.98)])
