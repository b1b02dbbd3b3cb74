"""Trace the paths that `raytracer.learning` learns from: from the camera or the probes, and from the lights."""

from typing import Any

import numpy as np

from rayjit.memory import Memory, joined, records
from rayjit.runtime import address_of
from raytracer.rendering.light_image import run_light_job
from raytracer.rendering.light_jobs import LightJob
from raytracer.rendering.sums import Pixel
from raytracer.rendering.workers import Executor, Task
from raytracer.shading.virtual_lights import VirtualLight
from raytracer.shading.visits import Visit, Visits
from raytracer.threads import on_threads, runs_of

FEWEST_BOUNCES, MOST_BOUNCES = 2, 3  # a lone meter learns of the walls only by its second
PATHS_PER_TASK = 1024
_GLOSS_BYTES = 208  # enough for each of the built-in BRDFs


def thumbnail(camera: dict[str, Any], pixels: int) -> dict[str, Any]:
    shrink = np.sqrt(camera["width"] * camera["height"] / pixels)
    width, height = (min(max(round(camera[side] / shrink), 1), pixels) for side in ("width", "height"))
    return camera | {"width": width, "height": height, "pixel": camera["pixel"] * shrink, "lamp_images": {}}


def visits_of(fields: dict[str, Any], paths: int, threads: int) -> np.ndarray:
    """The `Visit`s of about so many of the paths that jobs with these fields would take."""
    bounces = min(max(fields["settings"]["bounces"], FEWEST_BOUNCES), MOST_BOUNCES)
    settings = fields["settings"] | {"bounces": bounces, "caustics": None, "is_spectral": False}
    settings["seed"] = ~settings["seed"]
    fields = fields | {"settings": settings, "order": None, "block": 512}
    if "probes" in fields:
        probes = fields["probes"][:: -(-len(fields["probes"]) // paths)]
        fields |= {"probes": probes, "replicates": paths // len(probes)}
        count = len(probes) * fields["replicates"]
    else:
        fields["camera"] = thumbnail(fields["camera"], paths)
        count = fields["camera"]["width"] * fields["camera"]["height"]
    execute = Executor(fields)

    def follow(run: range) -> np.ndarray:
        visits = records(Visit, len(run) * (bounces + 1))
        log = Memory().new(Visits, items=visits, capacity=len(visits))
        execute(Task(run.start, records(Pixel, len(run)), np.zeros(0), np.ones(len(run), np.int32), log=log))
        return visits[: log["count"][0]]

    return joined(on_threads(follow, runs_of(count, PATHS_PER_TASK), threads))


def leave_lights(
    memory: Memory, fields: dict[str, Any], paths: int, lights_per_path: float, threads: int
) -> list[np.ndarray]:
    """Batches of `VirtualLight`, by jobs with these fields. `lights_per_path` is a guess."""
    template = memory.new(LightJob, **fields)

    def trace(run: range) -> tuple[np.ndarray, np.ndarray]:
        job = template.copy()
        job["first"], job["count"] = run.start, len(run)
        count = int(1.25 * lights_per_path * len(run)) + 256
        size = _GLOSS_BYTES * count
        while count > job["capacity"][0] or size > job["gloss_capacity"][0]:
            lights = records(VirtualLight, count)
            glosses = records(int, size // 8)
            job["virtual_lights"], job["glosses"] = address_of(lights), address_of(glosses)
            job["capacity"], job["gloss_capacity"] = count, size
            job["made"] = job["gloss_bytes"] = 0
            run_light_job(job)
            count, size = int(job["made"][0]), int(job["gloss_bytes"][0])
        return lights[:count], glosses

    traced = on_threads(trace, runs_of(paths, PATHS_PER_TASK), threads)
    memory.keep(traced)
    return [lights for lights, _ in traced]
