"""Fill a film in stages, until it has the samples, the low noise or the time that was asked for.

Each step of a stage sets goals from finished work alone, and then meets them. So a film that is paused anywhere, saved
and taken up again ends with the bits of an unbroken run.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace

import numpy as np

from raytracer.rendering import planning
from raytracer.rendering.bands import in_runs
from raytracer.rendering.caustic_plans import PicturePlan
from raytracer.rendering.film import Film
from raytracer.rendering.lighting import FEWEST_PATHS, Lighting
from raytracer.rendering.noise import estimated_noise
from raytracer.rendering.order import block_for
from raytracer.rendering.preparation import Prepared
from raytracer.rendering.rounds import PATCH, Load, Round
from raytracer.rendering.tuning import TUNING
from raytracer.rendering.twin import FIRST_BATCH, share_of, twin_of
from raytracer.rendering.workers import Workers, divide
from raytracer.scene.settings import MAX_SAMPLES, Render

DEFAULT_NOISE, DEFAULT_MOST_SAMPLES = 0.005, 256
MARGIN = 0.97  # the twin must do a little better than the aim, so that the picture seldom does worse
FIRST_SAMPLES = 16
FEWEST_PLANNED_WITH_CONNECTIONS = 32  # bounced light is noisy everywhere, and a pilot costs several samples
STEPS = 2  # the pilot and the picture
CLASSIC_LIGHT_SAMPLES = 32  # classic lighting clamps each ray's sum, which is right only if that has little noise
UNPLANNED_LIGHT_SAMPLES = 4
_LIGHT_PATH_WORK, _PILOT_COST = 4, 4
_PILOT_ROUND_SHRINKING, _TWIN_ROUND_SHRINKING = 8, 4
_FIRST_PASS_WORK = 2**23  # about a second: long renders then sharpen evenly, in passes that double


@dataclass(frozen=True)
class Aim:
    """When to stop: at whichever comes first."""

    samples: int
    noise: float | None
    seconds: float | None

    @classmethod
    def of(cls, settings: Render) -> "Aim":
        if not (settings.samples or settings.noise or settings.time):
            return cls(DEFAULT_MOST_SAMPLES, DEFAULT_NOISE, None)
        return cls(settings.samples or MAX_SAMPLES, settings.noise, settings.time)

    @property
    def first_samples(self) -> int:
        return min(self.samples, FIRST_SAMPLES) if self.noise or self.seconds else self.samples


def _due_after(done: int, rounds: int, goals: np.ndarray) -> np.ndarray:
    """`rounds` is a power of two. A pixel with fewer samples than that takes them in the first."""
    shares = np.multiply(goals, done, dtype=np.int64) + (rounds - 1) >> rounds.bit_length() - 1
    return np.maximum(shares.astype(np.int32), np.minimum(goals, done))


@dataclass
class Schedule:
    film: Film
    prepared: Prepared
    plan: PicturePlan
    lighting: Lighting
    settings: Render
    workers: Workers
    threads: int  # for the planning, which is done here
    watch: Callable[[], bool]  # called a few times a second; true asks for a pause
    on_pause: Callable[[], None]  # called while the film is whole; it may raise, to stop the render
    started: float = field(default_factory=time.monotonic)

    def run(self) -> None:
        film = self.film
        aim = Aim.of(self.settings)
        while not film.step or self._meet_goals(film, self._light_paths(), aim):
            if film.step in (0, STEPS):
                if not (samples := self._next_samples(aim)):
                    return
                film.samples = samples
                film.step = 0
            self._set_goals()
            film.step += 1

    @property
    def is_adaptive(self) -> bool:
        """Other samplers are there to be compared, so they get the same count everywhere."""
        film = self.film
        if not (self.settings.adaptive and self.settings.sampler == "sobol" and film.samples >= 2):
            return False
        is_too_small_to_connect = film.samples * len(film.pixels) < FEWEST_PATHS
        return film.samples >= FEWEST_PLANNED_WITH_CONNECTIONS or is_too_small_to_connect or not self._connects

    @property
    def _load(self) -> Load:
        samples = self.film.samples
        count = len(self.film.pixels)
        return Load(samples * count, samples * min(count, PATCH), samples, self.prepared.is_spectral(self.settings))

    @property
    def _connects(self) -> bool:
        return self._load.may_connect and self.lighting.connects

    def _next_samples(self, aim: Aim) -> float:
        done = self.film.samples
        if not done or not self.film.step:
            return done or aim.first_samples
        if done >= aim.samples or self._is_late(aim):
            return 0
        wanted = 4 * done if aim.seconds else aim.samples
        if aim.noise:
            noise = self._noise_of_twin(aim)
            if self._is_late(aim) or (noise is not None and noise <= MARGIN * aim.noise):
                return 0
            wanted = done * min(max(1.2 * ((noise or 1) / aim.noise) ** 1.5, 1.5), 8)
        return min(wanted if self.is_adaptive else 2 ** math.ceil(math.log2(wanted)), aim.samples)

    def _light_paths(self) -> float:
        film = self.film
        return 0 if film.is_piloting else self.plan.light_paths_per_sample * film.samples * len(film.pixels)

    def _noise_of_twin(self, aim: Aim) -> float | None:
        film = self.film
        twin = twin_of(film)
        self._meet_goals(twin, self._light_paths() * share_of(film), aim)
        light_share = (
            twin.light_image.batches / film.light_image.batches if film.light_image and twin.light_image else 1
        )
        # The errors are measured against this.
        radiance = (twin if share_of(film) == 1 else film).radiance(self.threads)
        return estimated_noise(twin, radiance, self.settings, aim.first_samples, light_share, self.threads)

    def _fixed_light_samples(self) -> int | None:
        """The count that every pixel must have, or None if the planner is free to choose."""
        if self.settings.light_samples:
            return self.settings.light_samples
        if not self.prepared.has_extended_lights:
            return 1
        if self.prepared.is_classic:
            return CLASSIC_LIGHT_SAMPLES
        return None

    def _set_goals(self) -> None:
        film = self.film
        prepared = self.prepared
        light_samples = self._fixed_light_samples()
        has_bounces = (bool(self.settings.bounces) or self.plan.has_light_all_around) and not prepared.is_classic
        if not self.is_adaptive:
            if film.step == STEPS - 1:
                film.pixels["goal"] = film.samples
                film.pixels["light_samples"] = light_samples or UNPLANNED_LIGHT_SAMPLES
        elif not film.step:
            planning.start_pilot(film, has_bounces, not self.settings.samples, TUNING, self.threads)
        else:
            planning.allocate(film, light_samples, has_bounces, prepared.piloting, TUNING, self.threads)

    def _is_late(self, aim: Aim) -> bool:
        # Never before every pixel has a sample, which the picture needs.
        overdue = aim.seconds is not None and time.monotonic() - self.started >= aim.seconds
        return overdue and bool(self.film.pixels["count"].all())

    def _trace_light(self, film: Film, paths: float, aim: Aim) -> bool:
        """Until the film has that many paths from the lights. False if time ran out first."""
        image = film.light_image
        assert image is not None
        first = FIRST_BATCH if film.is_twin else 0
        batches = range(first + image.batches, first + 2 * math.ceil(paths / (2 * image.batch_size)))
        with closing(self.workers.trace_light(batches)) as traced:
            for splats in traced:
                image.add(splats.records)
                film.dropped_samples += splats.dropped_samples
                if self.watch():
                    self.on_pause()
                if self._is_late(aim):
                    return False
        return True

    def _passes(self, film: Film, goals: np.ndarray, all_work: float) -> Iterator[tuple[float, np.ndarray, Round]]:
        """For each: the share of the step that is done after it, the counts that are due by then, and its round."""
        load = self._load
        series = 2 * film.is_twin + film.is_piloting
        count = load.round_count(2) if self._connects else 1
        if film.is_piloting or not self._connects:
            only = Round(load, count * _PILOT_ROUND_SHRINKING, series)
            for halvings in range(max(int(np.log2(max(all_work / _FIRST_PASS_WORK, 1))), 0), -1, -1):
                yield 0.5**halvings, np.minimum(np.maximum(goals >> halvings, 1), goals), only
            return
        # The twin has few pixels, and the lights of all the picture's rounds would cost it more than those.
        taken = max(count // _TWIN_ROUND_SHRINKING, min(count, 2)) if film.is_twin else count
        for done in range(1, taken + 1):
            yield done / taken, _due_after(done, taken, goals), Round(load, count, series, done - 1, taken - done)

    def _meet_goals(self, film: Film, light_paths: float, aim: Aim) -> bool:
        """False if time ran out first."""
        records = film.pilots if film.is_piloting else film.pixels
        goals, done = (np.empty(len(records), np.int32) for _ in range(2))
        cost = np.empty(len(records), np.float32)

        def read(run: slice) -> None:
            goals[run] = records["goal"][run]
            done[run] = records["count"][run]
            cost[run] = _PILOT_COST if film.is_piloting else 1 + records["light_samples"][run] / np.float32(8)

        def should_pause() -> bool:
            pauses.append(self.watch() or self._is_late(aim))
            return pauses[-1]

        in_runs(read, len(records), self.threads)
        block = block_for(len(goals), film.has_groups)
        all_work = float(np.multiply(goals, cost, dtype=np.float32).sum()) + _LIGHT_PATH_WORK * light_paths
        for share, due, round in self._passes(film, goals, all_work):
            if light_paths and not self._trace_light(film, light_paths * share, aim):
                return False
            while (due > done).any():
                if self._is_late(aim):
                    return False
                work = np.multiply(np.maximum(due - done, 0), cost, dtype=np.float32)
                tasks = divide(records, film.layers, due, work, block, self.workers.task_count(work.sum()))
                tasks = [replace(task, is_twin=film.is_twin, round=round) for task in tasks]
                pauses: list[bool] = []
                counts = self.workers.run(tasks, should_pause)
                done[:] = records["count"] if any(pauses) or should_pause() else np.maximum(done, due)
                film.shadow_rays += counts.shadow_rays
                film.dropped_samples += counts.dropped_samples
                self.on_pause()
        return True
