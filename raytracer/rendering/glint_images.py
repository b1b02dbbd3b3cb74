"""A round's glints, listed by pixel. Each of the round's samples adds its pixel's, so the film needs nothing more."""

from typing import Any

import numpy as np

from rayjit.language import Int32, Pointer, Struct, inline
from rayjit.memory import Memory, joined
from rayjit.runtime import address_of
from raytracer.rendering.light_image import splats_of
from raytracer.rendering.light_jobs import LightJob, Splat
from raytracer.rendering.tuning import TUNING
from raytracer.shading.deposits import add_light_to_layer
from raytracer.shading.glints import Glints
from raytracer.shading.paths import Path
from raytracer.shading.setup import Setup
from raytracer.threads import on_threads


class GlintImage(Struct):
    starts: Pointer[Int32]  # for each pixel, row by row, and one more
    splats: Pointer[Splat]


@inline
def add_glints(image: GlintImage, setup: Setup, path: Path, pixel: int) -> None:
    for index in range(image.starts[pixel], image.starts[pixel + 1]):
        glint = image.splats[index]
        path.radiance[1] += glint.colour
        if setup.layer_count:
            add_light_to_layer(setup, path, glint.layer, glint.colour)


def _eye_of(camera: dict[str, Any]) -> dict[str, Any]:
    """Fields of `Glints`."""
    return {
        "eye": camera["start"] - camera["depth"] * camera["forward"],
        "least_area" if camera["is_parallel"] else "spread": camera["pixel"] ** 2,
    }


def glint_image(
    memory: Memory,
    fields: dict[str, Any],
    packed: np.ndarray,
    batches: list[np.ndarray],
    paths: int,
    rays: float,
    threads: int,
) -> np.ndarray:
    """Of the virtual lights that so many paths have left, by jobs with these fields. `packed` is told of them."""
    memory.fill(Glints, packed[0]["glints"], rays=rays, odds=TUNING.glint_odds * rays, **_eye_of(fields["camera"]))
    template = memory.new(LightJob, **fields | {"settings": fields["settings"] | {"virtual_lights": packed}})

    def splat(number: int) -> np.ndarray:
        lights = batches[number]
        job = template.copy()
        job["glinting"] = address_of(lights)
        job["first"] = number << 32
        job["count"] = len(lights)
        return splats_of(job, int(np.count_nonzero(lights["may_glint"]) * (rays + 1)) + 1).records

    splats = joined(on_threads(splat, range(len(batches)), threads))
    splats["colour"] /= paths
    order = splats["pixel"].argsort(kind="stable")
    starts = np.zeros(fields["camera"]["width"] * fields["camera"]["height"] + 1, np.int32)
    np.cumsum(np.bincount(splats["pixel"], minlength=len(starts) - 1), out=starts[1:])
    return memory.new(GlintImage, starts=starts, splats=splats.take(order))
