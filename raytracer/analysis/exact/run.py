"""The exact picture of a scene."""

import os
import time
from collections.abc import Mapping
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from raytracer.analysis.exact.packing.scenes import PackedScene
from raytracer.analysis.exact.picture import ExactPicture
from raytracer.analysis.exact.solving import solve
from raytracer.analysis.reference.errors import NoReference
from raytracer.errors import InputError
from raytracer.scene.arrangement import grouped
from raytracer.scene.loading import Scene, as_scene
from raytracer.threads import thread_count

TOLERANCE = 1e-4
_TIGHTEST, _LOOSEST = 1e-6, 0.05
_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"


def exact(
    scene: Scene | str | os.PathLike[str] | Mapping[str, Any],
    *,
    centre: bool = False,
    error: float = TOLERANCE,
    threads: int | None = None,
    progress: bool = False,
) -> ExactPicture:
    """The noise-free picture of a scene's direct light: each pixel's mean, or with `centre` its value at its centre.

    `error` is what each pixel aims at, as a share of its value or of the picture's mean, whichever is more.
    """
    scene = as_scene(scene)
    if not (isinstance(error, float | int) and _TIGHTEST <= error <= _LOOSEST):
        raise InputError(f"error: must lie between {_TIGHTEST:g} and {_LOOSEST:g} (0.0001% and 5%), not {error!r}")
    workers = thread_count(threads)
    started = time.perf_counter()
    packed = PackedScene(scene)
    shape = scene.description.image.height, scene.description.image.width
    places = np.indices(shape, np.int32).reshape(2, -1).T
    total = len(places) * len(packed.wavelengths)
    hidden = None if progress else True
    with tqdm(
        desc=f"{scene.name}, exact", total=total, bar_format=_FORMAT, leave=False, disable=hidden, smoothing=0
    ) as bar:
        solved = solve(packed, places, tolerance=error, is_centred=centre, threads=workers, advance=bar.update)
    groups = (pixels for pixels in grouped(solved.doubts) if solved.doubts[pixels[0]])
    picture = ExactPicture(
        scene=scene,
        radiance=solved.radiance.reshape(*shape, 3),
        bound=solved.bound.reshape(shape),
        uncovered={packed.doubts.reasons[solved.doubts[pixels[0]]]: pixels for pixels in groups},
        is_centred=centre,
        seconds=time.perf_counter() - started,
        shows=solved.shows.reshape(shape),
    )
    if not picture.covered.any():
        raise NoReference("\n".join([f"{scene.source}: no pixel has an exact answer.", *picture.notes()]))
    return picture
