"""What `converge` returns, and how it prints."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from brdf.colour import LUMINANCE
from raytracer.analysis.convergence.limit import Limit
from raytracer.analysis.convergence.probing import UNSHADOWED, Site
from raytracer.analysis.convergence.rates import Method, Rate
from raytracer.analysis.convergence.verdict import Verdict
from raytracer.analysis.report import Report, Section, Table
from raytracer.analysis.statistics import Comparison
from raytracer.analysis.wording import percent
from raytracer.scene.loading import Scene

_UNITS = {"meter": "lux", "ray": "cd/m²"}


@dataclass(eq=False, repr=False)
class Convergence(Report):
    scene: Scene
    dimensions: int
    sites: list[Site]
    rates: list[Rate]
    limits: list[Limit]
    verdict: Verdict
    notes: list[str]
    given: Scene | None = None  # before its other lights and its background were taken out

    def __post_init__(self) -> None:
        self.title = f"Convergence of {self.scene.name}"
        self.passed = self.verdict.passed

    @property
    def comparisons(self) -> dict[Method, Comparison]:
        return self.verdict.comparisons

    def rate(self, sampler: str, light_sampling: str = "area", group: str = UNSHADOWED) -> Rate:
        """One curve; `group` is "unshadowed" or "penumbra"."""
        return {(*rate.method, rate.group): rate for rate in self.rates}[sampler, light_sampling, group]

    def sources(self) -> set[Path]:
        return (self.given or self.scene).files.sources

    def headline(self) -> str:
        return str(self.verdict)

    def sections(self) -> list[Section]:
        rates = [
            [
                rate.group,
                str(rate.method),
                _slope(rate),
                f"{rate.theory:+.2f}".replace("-", "−"),
                percent(rate.errors[-1]),
                rate.counts[-1],
            ]
            for rate in sorted(self.rates, key=lambda rate: rate.group != UNSHADOWED)
        ]
        bias = [
            [
                str(method),
                percent(each.worst[0], True),
                percent(each.worst[1]),
                percent(self.verdict.sharpness(method)),
                self.verdict.word_for(method),
            ]
            for method, each in self.comparisons.items()
        ]
        probes = [
            [site.probe.name, site.group, site.method, float(site.value @ LUMINANCE), _UNITS[site.probe.kind]]
            for site in self.sites
        ]
        sections = [
            Section(
                f"Error against sample count ({self.dimensions}-D light)"
                if self.dimensions
                else "Error against path count",
                table=Table(["probes", "sampler", "slope ± 95%", "theory", "error", "at N"], rates, 2)
                if rates
                else None,
                pictures=["samples.png"],
                explanation="The error falls as N to the power of the slope. Theory is for large N, and for a smooth "
                "integrand or one slanting edge. The horizon, a spot's rim and sharp highlights act as edges too, and "
                "logarithmic factors keep smooth Sobol a little short of −1.5.",
            ),
            Section(
                "The point-source limit",
                [self._describe(limit) for limit in self.limits],
                pictures=["point-source.png"],
                explanation="Each light shrinks at a fixed intensity, alone and without shadows, and is compared with "
                "the analytic point source that it tends to. Its size is the greatest distance across it. "
                "The first-order term cancels about a light's centre, except for a tube, which shines from its near "
                "wall, and a screen, whose picture may be brighter on one side.",
            ),
            Section(
                "Bias",
                table=Table(["sampler", "worst error", "allowed", "widest allowance", "verdict"], bias),
                explanation="The mean of the largest runs against the reference, as a share of the unshadowed value. "
                "An unbiased renderer fails this whole table once in a thousand tries. A sampler is undecided if its "
                "widest allowance, at any probe, is too wide to show a bias that matters.",
                printed=not self.passed,
            ),
            Section(
                "Probes", table=Table(["probe", "lies in", "reference", "value", "unit"], probes, 3), printed=False
            ),
            Section("Notes", self.notes),
        ]
        return [section for section in sections if section.table or section.remarks]

    def _describe(self, limit: Limit) -> str:
        name = f"`{limit.light}`"
        unit = self.scene.description.unit
        ratio = limit.largest_ratio
        if limit.is_exact:
            return (
                f"{name} equals its point source at every size, at these probes, while all of it is above the horizon: "
                "a round light over a matte surface has no size error to converge."
            )
        order = (
            f"its error has slope {limit.slope} in size/distance (theory +{limit.theory})"
            if limit.slope
            else "no slope fits"
        )
        if ratio is None:
            reach = "even the smallest size tried is more than 1% from the point source"
        elif ratio == np.inf:
            reach = "it is a point to within 1% at every size tried"
        elif limit.is_distant:
            reach = f"it is a single direction to within 1% below {np.degrees(ratio):.3g}° across"
        else:
            reach = f"it is a point to within 1% beyond {limit.distance:.3g} {unit}, {1 / ratio:.3g} times its size"
        return f"{name}: {order}; {reach}."

    def tables(self) -> dict[str, Table]:
        errors = [
            [rate.group, *rate.method, count, error]
            for rate in self.rates
            for count, error in zip(rate.counts.tolist(), rate.errors.tolist(), strict=True)
        ]
        slopes = [[rate.group, *rate.method, *(rate.slope or (None, None)), rate.theory] for rate in self.rates]
        limits = [
            [limit.light, probe, *(None if np.isnan(x) else x for x in row)]
            for limit in self.limits
            for probe, rows in zip(
                limit.probes,
                np.dstack([limit.ratios, limit.sampled, limit.standard_error, limit.exact]).tolist(),
                strict=True,
            )
            for row in rows
        ]
        bias = [
            [
                *method,
                site.probe.name,
                site.method,
                channel,
                *map(float, (site.value[c], each.error[row, c], each.allowed[row, c])),
            ]
            for method, each in self.comparisons.items()
            for row, site in enumerate(self.sites)
            for c, channel in enumerate("rgb")
        ]
        method = ["sampler", "light_sampling"]
        return {
            "samples": Table(["probes", *method, "samples", "relative_rms_error"], errors),
            "slopes": Table(["probes", *method, "slope", "margin_95", "theory"], slopes),
            "point-source": Table(
                ["light", "probe", "size_over_distance", "sampled_error", "standard_error", "exact_error"], limits
            ),
            "bias": Table([*method, "probe", "reference", "channel", "value", "relative_error", "allowed"], bias),
        }

    def plots(self) -> dict[str, Callable[[], Any]]:
        from raytracer.analysis.convergence.plots import limits_figure, rates_figure

        plots: dict[str, Callable[[], Any]] = {}
        if self.rates:
            plots["samples"] = lambda: rates_figure(self.rates)
        if self.limits:
            plots["point-source"] = lambda: limits_figure(self.limits)
        return plots


def _slope(rate: Rate) -> str:
    if rate.slope:
        return str(rate.slope)
    return "below resolution" if rate.errors[-1] <= rate.floor else "too few points"
