"""Running a study."""

import contextlib
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from raytracer.analysis import sampling
from raytracer.analysis.reference import NoReference
from raytracer.analysis.studies.profiles import Line, profile_of
from raytracer.analysis.studies.report import Study, Variant
from raytracer.errors import InputError, gathering_dropped
from raytracer.rendering.images import render
from raytracer.scene import frames
from raytracer.scene.loading import Scene, as_scene

MAX_VARIANTS = 64
MAX_SHEET_PIXELS = 1 << 27
TILE_WIDTH = 400


@gathering_dropped()
def study(
    scene: sampling.SceneLike,
    vary: Mapping[str, Sequence[Any]],
    *,
    size: tuple[int, int] | None = None,
    samples: int | None = None,
    light: str | None = None,
    line: tuple[ArrayLike, ...] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    cluster: Any = None,
    progress: bool = False,
) -> Study:
    """`vary` maps one or two dotted keys to their values, as in `{"lights.key.scale": [0, 0.5, 1]}`.

    Pictures are `size` pixels, by default at most 400 wide. The profile is of `light`, by default the largest, along
    `line` (from, to, and a normal unless it is up), by default the first line of sensors or else one across the
    largest shadow.
    """
    from tqdm import tqdm

    scene = as_scene(scene)
    varied = {key: values.tolist() if isinstance(values, np.ndarray) else list(values) for key, values in vary.items()}
    scenes = _variants(scene, varied, size, samples, seed)
    if light is not None:
        sampling.find_light(scene, light)
    across = None if line is None else _checked_line(*(*line, scene.description.camera.zenith)[:3])
    variants = []
    notes = []
    with _connected(cluster) as client:
        for values, changed in tqdm(scenes, unit="picture", leave=False, disable=None if progress else True):
            profile = None
            try:
                profile = profile_of(changed, light, across, changed.description.render.seed, threads)
                if profile.measured.penumbra is None:
                    notes.append("Where a width is missing, the line ends inside the penumbra.")
            except NoReference as reason:
                notes.append(f"No shadow profile: {reason}.")
            variants.append(
                Variant(values, changed, render(changed, threads=threads, cluster=client).radiance, profile)
            )
    return Study(scene, varied, variants, list(dict.fromkeys(notes)))


def _connected(cluster: Any) -> contextlib.AbstractContextManager[Any]:
    if cluster is None:
        return contextlib.nullcontext()
    from raytracer.rendering.cluster import connected

    return connected(cluster)


def _checked_line(start: ArrayLike, end: ArrayLike, normal: ArrayLike) -> Line:
    vectors = np.array([start, end, normal], float)
    if vectors.shape != (3, 3) or not (
        np.isfinite(vectors).all() and vectors[2].any() and np.ptp(vectors[:2], axis=0).any()
    ):
        raise InputError("the profile's line needs two different ends and a normal, each of three numbers")
    return Line(vectors[0], vectors[1], frames.unit(vectors[2]))


def _variants(
    scene: Scene, varied: dict[str, list[Any]], size: tuple[int, int] | None, samples: int | None, seed: int | None
) -> list[tuple[dict[str, Any], Scene]]:
    """Every scene is checked before any is rendered."""
    if not 1 <= len(varied) <= 2 or not all(varied.values()):
        raise InputError("a study varies one or two keys, each over at least one value, as in lights.key.scale=0,0.5,1")
    if (count := math.prod(map(len, varied.values()))) > MAX_VARIANTS:
        raise InputError(f"{count} pictures are past the limit of {MAX_VARIANTS} in one study")
    image = scene.description.image
    shrink = min(1, TILE_WIDTH / image.width)
    width, height = size or (round(image.width * shrink), max(1, round(image.height * shrink)))
    fixed: dict[str, Any] = {"image.width": width, "image.height": height}
    if samples is not None:
        fixed |= {"render.samples": samples, "render.noise": None, "render.time": None}
    if seed is not None:
        fixed["render.seed"] = seed
    base = scene.changed(fixed)
    choices = [dict(zip(varied, values, strict=True)) for values in itertools.product(*varied.values())]
    scenes = [(values, base.changed(values)) for values in choices]
    images = [changed.description.image for _, changed in scenes]
    if count * max(each.width for each in images) * max(each.height for each in images) > MAX_SHEET_PIXELS:
        raise InputError(
            f"the contact sheet would be past the limit of {MAX_SHEET_PIXELS:,} pixels; ask for a smaller size"
        )
    return scenes
