"""Render a scene for each value of one or two of its keys, and measure what happens to its shadow."""

import contextlib
import itertools
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from raytracer.analysis import sampling
from raytracer.analysis.reference import NoReference
from raytracer.analysis.report import Report, Section, Table, percent
from raytracer.analysis.studies.profiles import Line, Profile, profile_of
from raytracer.assets.image_output import auto_exposure, to_display
from raytracer.errors import InputError
from raytracer.scene import frames
from raytracer.scene.loading import Scene, as_scene

__all__ = ["Study", "study"]

MAX_VARIANTS = 64
MAX_SHEET_PIXELS = 1 << 27
TILE_WIDTH = 400


@dataclass(eq=False)
class Variant:
    values: dict[str, Any]
    scene: Scene
    radiance: np.ndarray
    profile: Profile | None

    @property
    def caption(self) -> list[str]:
        return [f"{key} = {_written(value)}" for key, value in self.values.items()]


def _written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=lambda item: np.asarray(item).tolist())


@dataclass(eq=False, repr=False)
class Study(Report):
    """With two keys, `variants` runs through the second fastest."""

    scene: Scene
    varied: dict[str, list[Any]]
    variants: list[Variant]
    notes: list[str]

    def __post_init__(self) -> None:
        self.title = f"Study of {self.scene.name}"
        count = len(self.variants)
        self._columns = (
            len([*self.varied.values()][1]) if len(self.varied) == 2 else math.ceil(count / math.ceil(count / 3))
        )
        self._profiles = [variant.profile for variant in self.variants if variant.profile]

    def _widths(self, variant: Variant) -> list[float | None]:
        """The penumbra and the umbra, each measured and geometric."""
        zones = (variant.profile.measured, variant.profile.geometric) if variant.profile else (None, None)
        return [getattr(each, name, None) for name in ("penumbra", "umbra") for each in zones]

    def headline(self) -> str:
        headline = f"{len(self.variants)} picture{'s' * (len(self.variants) > 1)}, varying {' and '.join(self.varied)}."
        gaps = [
            abs(measured / drawn - 1) for measured, drawn, *_ in map(self._widths, self.variants) if measured and drawn
        ]
        return headline + (
            f" Measured penumbrae are within {percent(max(gaps))} of the geometric ones." if gaps else ""
        )

    def sections(self) -> list[Section]:
        sections = [Section("Contact sheet", pictures=["sheet.png"]), Section("Animation", pictures=["animation.gif"])]
        if self._profiles:
            rows = [
                [
                    *map(_written, variant.values.values()),
                    *(w if w is None else f"{w:.4g}" for w in self._widths(variant)),
                ]
                for variant in self.variants
            ]
            lights = ", ".join(dict.fromkeys(f"`{profile.light}`" for profile in self._profiles))
            sections.append(
                Section(
                    f"Widths across the shadow ({self.scene.description.unit})",
                    table=Table([*self.varied, "penumbra", "geometric", "umbra", "geometric"], rows, len(self.varied)),
                    pictures=[f"{name}.png" for name in self.plots()],
                    explanation=f"Direct light from {lights}, read by meters along a line. Measured edges are "
                    "where the "
                    "first of the renderer's samples is blocked or let through; geometric ones follow rays from the "
                    "light's outline. The penumbra listed is the widest crossed, or without an umbra "
                    "half the shadow's.",
                )
            )
        return sections + [Section("Notes", self.notes)] * bool(self.notes)

    def tables(self) -> dict[str, Table]:
        def labels(variant: Variant) -> list[Any]:
            return [value if isinstance(value, int | float) else _written(value) for value in variant.values.values()]

        widths = [[*labels(variant), *self._widths(variant)] for variant in self.variants]
        points = [
            [*labels(variant), place, *profile.line.at(place).tolist(), lux, None if math.isnan(share) else share]
            for variant in self.variants
            if (profile := variant.profile)
            for place, lux, share in np.column_stack([profile.places, profile.lux, profile.share]).tolist()
        ]
        return {
            "widths": Table([*self.varied, "penumbra", "geometric_penumbra", "umbra", "geometric_umbra"], widths),
            "profiles": Table([*self.varied, "along", "x", "y", "z", "lux", "share"], points),
        }

    def displays(self) -> list[np.ndarray]:
        """The pictures as shown. `exposure: auto` is set once, by the first, so that they can be compared."""
        automatic = auto_exposure(self.variants[0].radiance)
        shown = []
        for variant in self.variants:
            image, is_classic = variant.scene.description.image, variant.scene.description.is_classic
            exposure = automatic if image.exposure == "auto" else image.exposure
            shown.append(to_display(variant.radiance, exposure, image.tonemap, encode_srgb=not is_classic))
        return shown

    def attachments(self) -> dict[str, bytes]:
        from raytracer.analysis.studies.pictures import sheet_and_animation

        sheet, animation = sheet_and_animation(self.displays(), [each.caption for each in self.variants], self._columns)
        return {"sheet.png": sheet, "animation.gif": animation}

    def plots(self) -> dict[str, Callable[[], Any]]:
        from raytracer.analysis.studies import pictures

        if not self._profiles:
            return {}
        unit, (key, values), *others = self.scene.description.unit, *self.varied.items()
        profiles, captions = [each.profile for each in self.variants], [each.caption for each in self.variants]
        plots = {"profiles": lambda: pictures.profiles_figure(profiles, captions, self._columns, unit)}
        if not others and all(profiles) and len(values) > 2 and all(type(value) in (int, float) for value in values):
            plots["widths"] = lambda: pictures.widths_figure(key, values, self._profiles, unit)
        return plots


def study(
    scene: sampling.SceneLike,
    vary: Mapping[str, Sequence[Any]],
    *,
    size: tuple[int, int] | None = None,
    samples: int | None = None,
    light: str | None = None,
    line: tuple[ArrayLike, ArrayLike, ArrayLike] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    cluster: Any = None,
    progress: bool = False,
) -> Study:
    """`vary` maps one or two dotted keys to their values, as in `{"lights.key.scale": [0, 0.5, 1]}`.

    Pictures are `size` pixels, by default at most 400 wide. The profile is of `light`, by default the largest, along
    `line` (from, to, normal), by default the first line of sensors or else one across the largest shadow.
    """
    from tqdm import tqdm

    from raytracer import render

    scene = as_scene(scene)
    varied = {key: values.tolist() if isinstance(values, np.ndarray) else list(values) for key, values in vary.items()}
    scenes = _variants(scene, varied, size, samples, seed)
    if light is not None:
        sampling.find_light(scene, light)
    across = None if line is None else _checked_line(*line)
    variants, notes = [], []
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
