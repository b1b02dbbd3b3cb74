"""Each round's guidance: what was learned of the lighting, and virtual lights of its own.

Both are functions of the scene, the seed and the round alone. So no checkpoint holds them, and no worker is sent them.
"""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from rayjit.memory import Memory
from raytracer.learning.regions import dealt
from raytracer.learning.tables import Tables
from raytracer.rendering.glint_images import glint_image
from raytracer.rendering.lessons import Learner, Lesson, key_of
from raytracer.rendering.preparation import Prepared
from raytracer.rendering.rounds import Guidance, Round
from raytracer.rendering.scouting import leave_lights
from raytracer.rendering.tuning import TUNING
from raytracer.scene.settings import Render
from raytracer.shading.virtual_lights import VirtualLights

FEWEST_PATHS = 1 << 14  # a smaller job is over before it could learn anything
MOST_PATHS = 1 << 23  # a larger one has no more to learn
MOST_LIGHT_PATHS = 8  # for each virtual light that is wanted
MOST_GLINT_RAYS = 64  # from one virtual light: with more, its lone beam would show
MOST_GLINTS = 1 << 20  # rays in a round, for the sake of memory
_METERS_SAVING = 4  # in candidates: a meter has a region to itself, so they are well chosen already


def may_connect(prepared: Prepared, settings: Render) -> bool:
    """Whether its bounced light may come from virtual lights."""
    is_plain = settings.sampler == "sobol" and settings.shadows
    return bool(settings.bounces) and settings.share_bounces and is_plain and prepared.outline is not None


def _may_have_openings(prepared: Prepared, settings: Render) -> bool:
    return prepared.has_sky and settings.sampler == "sobol" and settings.shadows and settings.light_sampling == "auto"


class Lighting:
    """Of one render, whose jobs have these fields."""

    def __init__(self, prepared: Prepared, settings: Render, fields: dict[str, Any], threads: int) -> None:
        outline = prepared.outline if may_connect(prepared, settings) else None
        self._learner = Learner(fields, _may_have_openings(prepared, settings), outline, threads)
        self._seed = settings.seed
        self._lock = threading.RLock()
        self._lesson: tuple[int, Lesson] | None = None
        self._rounds: dict[Round, Future[Guidance]] = {}
        self._prepared = prepared  # a round may still be in the making when the render is over

    @property
    def connects(self) -> bool:
        """Whether a job that is large enough gets virtual lights."""
        return self._learner.outline is not None and self._learner.glance.suits_connections

    def lesson(self, paths: float) -> Lesson | None:
        """For a job of so many. The latest is kept."""
        if paths < FEWEST_PATHS or not (self._learner.outline or self._learner.has_sky):
            return None
        level = min(1 << int(paths).bit_length() - 1, MOST_PATHS)
        with self._lock:
            if not self._lesson or self._lesson[0] != level:
                self._lesson = level, self._learner.learn(level)
            return self._lesson[1]

    def guidance(self, round: Round) -> Guidance:
        """It is kept for all the tasks of its round. The next is made meanwhile, so that no thread waits for that."""
        with self._lock:
            lesson = self.lesson(round.load.paths)
            wanted = [round, round.following] if round.left else [round]
            self._rounds = {each: future for each, future in self._rounds.items() if each in wanted}
            if missing := [each for each in wanted if each not in self._rounds]:
                maker = ThreadPoolExecutor(1)
                self._rounds |= {
                    each: maker.submit(self.guidance_by, lesson, each, self._learner.threads) for each in missing
                }
                maker.shutdown(wait=False)
            future = self._rounds[round]
        return future.result()

    def guidance_by(self, lesson: Lesson | None, round: Round, threads: int) -> Guidance:
        if not (lesson and lesson.connecting and round.load.may_connect):
            return Guidance(lesson.openings if lesson else None, kept=lesson)
        memory = Memory()
        connecting = lesson.connecting
        wanted = round.lights(connecting.tables.unevenness)
        paths = int(wanted / max(connecting.lights_per_path, 1 / MOST_LIGHT_PATHS)) + 1
        key = key_of(self._seed, *round.keys, 3)
        shift = key_of(self._seed, round.series, 4) / 2**62
        shared = {"is_spectral": round.load.is_spectral, "wavelength_number": round.wavelength_number(shift)}
        jobs = connecting.light_jobs | {"sequence": key, "settings": connecting.light_jobs["settings"] | shared}
        lights = leave_lights(memory, jobs, paths, connecting.lights_per_path, threads)
        packed = _virtual_lights(memory, connecting.tables, round, lights, paths, key)
        glints = None
        if connecting.glints_per_path:
            budget = min(TUNING.glint_rays_per_path * round.load.paths / round.out_of, MOST_GLINTS)
            rays = min(budget / (paths * connecting.glints_per_path), MOST_GLINT_RAYS)
            glints = glint_image(memory, jobs, packed, lights, paths, rays, threads)
        return Guidance(lesson.openings, packed, glints, shared["wavelength_number"], (lesson, memory))


def _virtual_lights(
    memory: Memory, tables: Tables, round: Round, lights: list[np.ndarray], paths: int, key: int
) -> np.ndarray:
    candidates = dealt(lights, paths, key, memory)
    crowding = TUNING.mottle_weight * round.load.patch_paths / (paths * round.out_of)
    packed = memory.new(
        VirtualLights,
        **tables.fields(crowding, TUNING.area_share),
        regions=candidates.regions,
        candidates=candidates.candidates,
        sharpest=TUNING.sharpest_shared_lobe,
        sharpest_glint=TUNING.sharpest_shared_glint,
        sure_survival=TUNING.sure_survival,
        sure_direct_light=TUNING.sure_direct_light,
    )
    saving = _METERS_SAVING if round.load.is_at_meters else 1
    first_connections = (
        TUNING.first_connections if tables.has_lobes or round.load.is_at_meters else TUNING.matte_connections
    )
    packed["efforts"]["candidates"] = TUNING.first_candidates // saving, TUNING.later_candidates // saving
    packed["efforts"]["rays"] = first_connections, TUNING.later_connections
    return packed
