"""The built-in proof: the renderer against exact answers, needing no files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from raytracer.analysis.report import Report, Section, Table, percent
from raytracer.analysis.validation import cie, laws, lights, pictures
from raytracer.analysis.validation.checks import Bench, Check
from raytracer.errors import InputError
from raytracer.scene.values import suggestion

__all__ = ["SUITES", "Validation", "validate"]

SUITES: dict[str, Callable[[Bench], Iterator[Check]]] = {
    "laws": laws.photometry,
    "lights": lights.lights_on_brdfs,
    "shadows": lights.soft_shadows,
    "pictures": pictures.whole_renders,
    "cie": cie.direct_light,
    "furnace": laws.furnaces,
    "cie-bounces": cie.closed_room,
}
_ABOUT = {
    "laws": "The inverse-square and cosine laws, each BRDF's formula, and superposition.",
    "lights": "Every kind of light on each BRDF, in the highlight and away from it, and on meters. Each cell is the "
    "largest error of the three estimators: by area, by solid angle, and the default.",
    "shadows": "Meters behind a tilted box and a ball, against exact clipping.",
    "pictures": "Whole renders with adaptive sampling and shared bounces, against the exact picture.",
    "CIE 171": "The test cases of CIE 171:2006, against their closed forms.",
    "furnace": "Unlimited bounces: white objects vanish under an even sky, and a sphere gathers 1/(1 − ρ).",
}


def _largest_error(checks: Sequence[Check]) -> float:
    return float(np.max([np.abs(check.comparison.error).max() for check in checks]))


def _verdict(check: Check) -> str:
    return "ok" if check.passed else "TOO NOISY" if check.comparison.holds else "FAILED"


@dataclass(eq=False, repr=False)
class Validation(Report):
    checks: list[Check]

    def __post_init__(self) -> None:
        self.title = "Validation of raytracer"
        self.failures = [check for check in self.checks if not check.passed]
        self.passed = not self.failures
        self.groups: dict[str, list[Check]] = {}
        for check in self.checks:
            self.groups.setdefault(check.group, []).append(check)

    def headline(self) -> str:
        if self.failures:
            return f"FAILED: {len(self.failures)} of {len(self.checks)} checks."
        return f"All {len(self.checks)} checks passed. The largest error is {percent(_largest_error(self.checks))}."

    def sections(self) -> list[Section]:
        summary = [
            [
                *(group, f"{sum(check.passed for check in checks)} of {len(checks)}", percent(_largest_error(checks))),
                percent(max(check.comparison.allowed.max() for check in checks)),
            ]
            for group, checks in self.groups.items()
        ]
        sections = [
            Section(
                "Summary",
                table=Table(["group", "passed", "largest error", "widest allowance"], summary),
                pictures=["errors.png"],
                explanation="A check allows what chance and single precision explain, so that a correct renderer fails "
                "the whole suite once in a thousand seeds. A check too noisy to see a small bias fails too.",
            )
        ]
        sections += [Section("Failures", table=_listed(self.failures))] if self.failures else []
        for group, checks in self.groups.items():
            table = _matrix(checks) if group == "lights" else _listed(checks)
            sections.append(
                Section(group[0].upper() + group[1:], table=table, explanation=_ABOUT[group], printed=False)
            )
        return sections

    def tables(self) -> dict[str, Table]:
        rows = [[*check[:3], *check.comparison.worst, _verdict(check)] for check in self.checks]
        return {"checks": Table(["group", "check", "estimator", "relative_error", "allowed", "verdict"], rows)}

    def plots(self) -> dict[str, Callable[[], Any]]:
        return {"errors": self._plot}

    def _plot(self) -> Any:
        from raytracer.analysis import plotting

        figure = plotting.new_figure(7.5, 4.6)
        axes = figure.subplots()
        least = 1e-8
        colours = plotting.SKY, plotting.BLUE, plotting.GREEN, plotting.PURPLE, plotting.ORANGE, "black"
        for (group, checks), colour, marker in zip(self.groups.items(), colours, "o.s^Dv", strict=False):
            errors, allowed = np.transpose([check.comparison.worst for check in checks])
            axes.loglog(allowed, np.maximum(np.abs(errors), least), marker, color=colour, alpha=0.75, label=group)
        span = np.array([4e-5, 2e-2])
        axes.plot(span, span, color=plotting.VERMILION, linewidth=0.9)
        axes.fill_between(span, span, 1, color=plotting.VERMILION, alpha=0.08, linewidth=0, label="fails")
        top = max(0.03, 2 * np.nan_to_num(_largest_error(self.checks)))
        axes.set(xlim=span, ylim=(least / 2, top), xlabel="allowed by chance and rounding", ylabel="relative error")
        axes.set_title("The worst value of each check")
        figure.legend(loc="outside right upper")
        return figure


def _listed(checks: Sequence[Check]) -> Table:
    rows = [
        [
            check.name,
            check.estimator,
            percent(check.comparison.worst[0], True),
            percent(check.comparison.worst[1]),
            _verdict(check),
        ]
        for check in checks
    ]
    return Table(["check", "estimator", "error", "allowed", "verdict"], rows, 2)


def _matrix(checks: Sequence[Check]) -> Table:
    cells: dict[str, dict[str, list[Check]]] = {}
    for check in checks:
        light, receiver = check.name.rsplit(" on ", 1)
        cells.setdefault(light, {}).setdefault(receiver, []).append(check)
    rows = [
        [
            light,
            *(
                percent(_largest_error(each)) + ("" if all(c.passed for c in each) else " FAILED")
                for each in row.values()
            ),
        ]
        for light, row in cells.items()
    ]
    return Table(["light", *next(iter(cells.values()))], rows)


def validate(
    only: Sequence[str] | None = None, *, seed: int = 0, threads: int | None = None, progress: bool = False
) -> Validation:
    """Run every suite of `SUITES`, or `only` those named."""
    from tqdm import tqdm

    names = list(dict.fromkeys([only] if isinstance(only, str) else only or SUITES))
    for name in names:
        if name not in SUITES:
            raise InputError(f"no suite of checks is named `{name}`; {suggestion(name, SUITES, 'there are')}")
    if seed < 0:
        raise InputError("the seed must not be negative")
    checks = (
        check for name in names for check in SUITES[name](Bench(seed * len(SUITES) + [*SUITES].index(name), threads))
    )
    return Validation(list(tqdm(checks, unit=" checks", leave=False, disable=None if progress else True)))
