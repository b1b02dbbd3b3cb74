"""What `study` returns, and how it prints."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from raytracer.analysis.report import Report, Section, Table
from raytracer.analysis.studies.profiles import Profile
from raytracer.analysis.wording import percent
from raytracer.assets.image_output import auto_exposure, to_display
from raytracer.scene.loading import Scene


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

    def sources(self) -> set[Path]:
        return super().sources().union(*(variant.scene.files.sources for variant in self.variants))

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
            image = variant.scene.description.image
            is_classic = variant.scene.description.is_classic
            exposure = automatic if image.exposure == "auto" else image.exposure
            shown.append(to_display(variant.radiance, exposure, image.tonemap, encode_srgb=not is_classic))
        return shown

    def attachments(self) -> dict[str, bytes]:
        from raytracer.analysis.studies.pictures import sheet_and_animation

        sheet, animation = sheet_and_animation(self.displays(), [each.caption for each in self.variants], self._columns)
        return {"sheet.png": sheet, "animation.gif": animation}

    def plots(self) -> dict[str, Callable[[], Any]]:
        from raytracer.analysis.studies.pictures import profiles_figure, widths_figure

        if not self._profiles:
            return {}
        unit = self.scene.description.unit
        (key, values), *others = self.varied.items()
        profiles = [each.profile for each in self.variants]
        captions = [each.caption for each in self.variants]
        plots = {"profiles": lambda: profiles_figure(profiles, captions, self._columns, unit)}
        if not others and all(profiles) and len(values) > 2 and all(type(value) in (int, float) for value in values):
            plots["widths"] = lambda: widths_figure(key, values, self._profiles, unit)
        return plots
