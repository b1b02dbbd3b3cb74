"""What `compare` returns, and how it prints."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from raytracer.analysis.comparing.agreement import Agreement, differences, judged_pixels
from raytracer.analysis.comparing.images import Image, Reading
from raytracer.analysis.comparing.mistakes import Mistake
from raytracer.analysis.comparing.standard import Standard
from raytracer.analysis.report import Report, Section, Table
from raytracer.analysis.wording import percent

BLUNTEST = 0.1  # a test that would miss a bias of this share decides nothing


class Errors(NamedTuple):
    """`rms` and `bias` are shares of the whole reference's mean."""

    pixels: int
    rms: float
    bias: float


@dataclass(eq=False, repr=False)
class Judgement(Report):
    image: Image
    reading: Reading
    standard: Standard
    other: Image | None  # the reference, if that is an image
    agreement: Agreement
    mistakes: list[Mistake]
    is_explained: bool
    notes: list[str]

    def __post_init__(self) -> None:
        exact = self.standard.exact
        self.scene = exact and exact.scene
        self.reference_name = self.other.name if self.other else "the exact picture"
        self.title = f"{Path(self.image.name).name} against {Path(self.reference_name).name}"
        is_faulty = bool(self.mistakes) or not self.agreement.holds
        self.passed = False if is_faulty else True if self.agreement.sharpness <= BLUNTEST else None
        self.judged = judged_pixels(self.reading, self.standard)
        self.covered = float(self.judged.mean())
        clipped = np.minimum(self.standard.radiance[self.judged], self.reading.ceiling)
        self._mean = float(np.abs(clipped.mean())) or 1.0  # against black, errors stay in units of radiance
        _, self.rms, self.bias = self._errors_in(self.judged)

    @cached_property
    def error(self) -> np.ndarray:
        """The image less its reference, as a share of the reference's mean; NaN where a pixel is not judged."""
        return np.where(self.judged[..., None], differences(self.reading, self.standard) / self._mean, np.nan)

    def _errors_in(self, mask: np.ndarray) -> Errors:
        errors = self.error[mask]
        return Errors(len(errors), float(np.sqrt((errors**2).mean())), float(errors.mean()))

    @cached_property
    def regions(self) -> dict[str, Errors]:
        masks = {name: mask & self.judged for name, mask in self.standard.regions.items()}
        return {name: self._errors_in(mask) for name, mask in masks.items() if mask.any()}

    @property
    def verdict(self) -> str:
        return self.headline()

    def __bool__(self) -> bool:
        """So that `assert compare(...)` fails on a wrong image."""
        return bool(self.passed)

    def sources(self) -> set[Path]:
        return super().sources() | {each.path for each in (self.image, self.other) if each and each.path}

    def _where(self) -> str:
        """The region that holds most of the error in the sums that failed."""
        sizes = np.nan_to_num(np.abs(self.error).sum(axis=2)) * self.agreement.differs
        name = max(self.standard.regions, key=lambda name: sizes[self.standard.regions[name]].sum())
        row, column = np.unravel_index(sizes.argmax(), sizes.shape)
        return f"most in the {name}, and worst at pixel {column},{row}"

    def headline(self) -> str:
        figures = f"rms {percent(self.rms)}, bias {percent(self.bias, signed=True)}"
        part = "" if self.covered == 1 else f", over {np.floor(1000 * self.covered) / 10:g}% of its pixels"
        sharpness = percent(self.agreement.sharpness)
        if self.passed:
            return (
                f"Agrees with {self.reference_name} within its noise ({figures}){part}. A bias of {sharpness} "
                "would show."
            )
        if self.passed is None:
            return (
                f"Undecided ({figures}){part}: it is so noisy, so clipped or so ruled by fireflies that a bias of "
                f"{sharpness} would not show."
            )
        rest = "" if self.is_explained else f"No usual mistake explains it: it lies {self._where()}."
        return " ".join(
            [f"DIFFERS from {self.reference_name} ({figures}){part}.", *map(str, self.mistakes), rest]
        ).strip()

    def _rows(self) -> list[list[Any]]:
        return [[name, *errors] for name, errors in (self.regions | {"all": self._errors_in(self.judged)}).items()]

    def sections(self) -> list[Section]:
        rows = [[name, f"{count:,}", percent(rms), percent(bias, True)] for name, count, rms, bias in self._rows()]
        sections = [
            Section("Side by side", pictures=["comparison.png"]),
            Section(
                "Error, as a share of the reference's mean",
                table=Table(["where", "pixels", "rms", "bias"], rows),
                pictures=["error.png"],
                explanation="Red is too bright, and blue too dark. Noise is a fine mix of both, and raises the rms. "
                "A fault leaves patches of one colour, and moves the bias.",
            ),
        ]
        return sections + [Section("Notes", self.notes)] * bool(self.notes)

    def tables(self) -> dict[str, Table]:
        return {"errors": Table(["where", "pixels", "rms", "bias"], self._rows())}

    def plots(self) -> dict[str, Callable[[], Any]]:
        from raytracer.analysis.comparing.plots import error_figure, pair_figure

        return {
            "comparison": lambda: pair_figure(self.image, self.reading, self.standard, self.reference_name),
            "error": lambda: error_figure(self.error, self.standard),
        }

    def to_json(self) -> str:
        figures = {name: getattr(self, name) for name in ("rms", "bias", "covered", "passed")}
        figures["least_bias_seen"] = self.agreement.sharpness
        figures["mistakes"] = [mistake._asdict() for mistake in self.mistakes]
        figures["regions"] = {name: errors._asdict() for name, errors in self.regions.items()}
        return json.dumps(figures | {"verdict": self.headline(), "notes": self.notes}, indent=2) + "\n"
