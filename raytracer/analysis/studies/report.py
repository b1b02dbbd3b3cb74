"""What `study` returns, and how it prints."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from raytracer.analysis.report import Report, Section, Table
from raytracer.analysis.studies.kinds import light_whose_kind
from raytracer.analysis.studies.profiles import Profile
from raytracer.analysis.studies.values import written
from raytracer.analysis.wording import percent
from raytracer.assets.image_output import png_bytes, to_display
from raytracer.scene.loading import Scene
from raytracer.scene.looks import look_of


@dataclass(eq=False)
class Variant:
    values: dict[str, Any]
    scene: Scene
    radiance: np.ndarray
    profile: Profile | None


@dataclass(eq=False, repr=False)
class Study(Report):
    """With two keys, `variants` runs through the second fastest."""

    scene: Scene
    varied: dict[str, list[Any]]
    variants: list[Variant]
    notes: list[str]
    labels: dict[str, list[str]] = field(default_factory=dict)  # in place of the values of some keys

    def __post_init__(self) -> None:
        self.title = f"Study of {self.scene.name}"
        count = len(self.variants)
        self._columns = (
            len([*self.varied.values()][1])
            if len(self.varied) == 2
            else math.ceil(count / math.ceil(count / max(3, round(count**0.5))))
        )
        self._profiles = [variant.profile for variant in self.variants if variant.profile]

    def _by_variant(self, names: Callable[[str, Any], str]) -> list[tuple[str, ...]]:
        """For each variant, each key's label, or else this name for its value."""
        by_key = (
            self.labels.get(key) or [names(key, value) for value in values] for key, values in self.varied.items()
        )
        return list(itertools.product(*by_key))

    @property
    def captions(self) -> list[tuple[str, ...]]:
        return self._by_variant(lambda key, value: f"{key} = {written(value)}")

    @property
    def _frames(self) -> list[str]:
        return [f"frame-{number:02}.png" for number in range(1, len(self.variants) + 1)]

    def _on_kinds(self) -> str:
        """A few words on kinds of light, if those are all that varies."""
        key, *others = self.varied
        names = [name for (name,) in self._by_variant(lambda _, value: written(value))] if not others else []
        if others or light_whose_kind(self.scene, key) is None or len(self._profiles) < max(len(names), 2):
            return ""
        widths = [profile.measured.penumbra or 0 for profile in self._profiles]
        unit = self.scene.description.unit
        softest, hardest = (
            f"`{names[index]}` ({widths[index]:.3g} {unit})" for index in (np.argmax(widths), np.argmin(widths))
        )
        return f" At equal intensity, the widest penumbra is that of {softest}, and the narrowest that of {hardest}."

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
        return (
            headline
            + self._on_kinds()
            + (f" Measured penumbrae are within {percent(max(gaps))} of the geometric ones." if gaps else "")
        )

    def sections(self) -> list[Section]:
        sections = [
            Section("Frames", slides=list(zip(self._frames, map(", ".join, self.captions), strict=True))),
            Section("Contact sheet", pictures=["sheet.png"]),
            Section("Animation", pictures=["animation.gif"]),
        ]
        if self._profiles:
            rows = [
                [
                    *names,
                    *(w if w is None else f"{w:.4g}" for w in self._widths(variant)),
                ]
                for variant, names in zip(self.variants, self._by_variant(lambda _, value: written(value)), strict=True)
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
                    "light's outline. A glowing volume's measured edges are extrapolated, since its corners hold "
                    "too few "
                    "samples. The penumbra listed is the widest crossed, or without an umbra "
                    "half the shadow's.",
                )
            )
        return sections + [Section("Notes", self.notes)] * bool(self.notes)

    def tables(self) -> dict[str, Table]:
        def labels(variant: Variant) -> list[Any]:
            return [value if isinstance(value, int | float) else written(value) for value in variant.values.values()]

        widths = [[*labels(variant), *self._widths(variant)] for variant in self.variants]
        points = [
            [*labels(variant), place, *profile.line.at(place).tolist(), lux, None if math.isnan(share) else share]
            for variant in self.variants
            if (profile := variant.profile)
            for place, lux, share in np.column_stack([profile.places, profile.lux, profile.share]).tolist()
        ]
        frames = [
            [file, *labels(variant), ", ".join(caption)]
            for file, variant, caption in zip(self._frames, self.variants, self.captions, strict=True)
        ]
        return {
            "frames": Table(["file", *self.varied, "caption"], frames),
            "widths": Table([*self.varied, "penumbra", "geometric_penumbra", "umbra", "geometric_umbra"], widths),
            "profiles": Table([*self.varied, "along", "x", "y", "z", "lux", "share"], points),
        }

    def displays(self) -> list[np.ndarray]:
        """The pictures as shown. `exposure: auto` is set once, by the first, so that they can be compared."""
        first = self.variants[0].radiance
        return [to_display(variant.radiance, **look_of(variant.scene, first)) for variant in self.variants]

    def attachments(self) -> dict[str, bytes]:
        from raytracer.analysis.studies.pictures import sheet_and_animation

        displays = self.displays()
        sheet, animation = sheet_and_animation(displays, self.captions, self._columns)
        frames = {
            name: png_bytes(display, encode_srgb=False) for name, display in zip(self._frames, displays, strict=True)
        }
        return {"sheet.png": sheet, "animation.gif": animation} | frames

    def plots(self) -> dict[str, Callable[[], Any]]:
        from raytracer.analysis.studies.pictures import profiles_figure, widths_figure

        if not self._profiles:
            return {}
        unit = self.scene.description.unit
        (key, values), *others = self.varied.items()
        profiles = [each.profile for each in self.variants]
        captions = self.captions
        plots = {"profiles": lambda: profiles_figure(profiles, captions, self._columns, unit)}
        if not others and all(profiles) and len(values) > 2 and all(type(value) in (int, float) for value in values):
            plots["widths"] = lambda: widths_figure(key, values, self._profiles, unit)
        return plots
