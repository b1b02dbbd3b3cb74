"""What `converge` returns, and how it prints."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from brdf.colour import LUMINANCE
from raytracer.analysis.convergence import remarks
from raytracer.analysis.convergence.distances import Distances
from raytracer.analysis.convergence.limit import Limit
from raytracer.analysis.convergence.pictures import PictureRate, Shrinking
from raytracer.analysis.convergence.probing import UNSHADOWED, Site
from raytracer.analysis.convergence.rates import Method, Rate
from raytracer.analysis.convergence.verdict import Verdict
from raytracer.analysis.report import Report, Section, Table
from raytracer.analysis.statistics import Comparison
from raytracer.analysis.wording import percent
from raytracer.errors import InputError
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
    distances: list[Distances] = field(default_factory=list)
    picture: PictureRate | None = None
    shrinking: Shrinking | None = None

    def __post_init__(self) -> None:
        self.title = f"Convergence of {self.scene.name}"
        self.passed = self.verdict.passed

    @property
    def comparisons(self) -> dict[Method, Comparison]:
        return self.verdict.comparisons

    def rate(self, sampler: str, light_sampling: str = "area", group: str = UNSHADOWED) -> Rate:
        """One curve; `group` is "unshadowed" or "penumbra"."""
        curves = {(*rate.method, rate.group): rate for rate in self.rates}
        if (sampler, light_sampling, group) not in curves:
            raise InputError(
                f"there is no curve {sampler, light_sampling, group}; there are {', '.join(map(str, curves))}"
            )
        return curves[sampler, light_sampling, group]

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
                remarks.on_rates(self.scene, self.rates),
                table=Table(["probes", "sampler", "slope ± 95%", "theory", "error", "at N"], rates, 2)
                if rates
                else None,
                pictures=["samples.png"],
                explanation="The error falls as N to the power of the slope. Theory is for large N, and for a smooth "
                "integrand or one slanting edge. The horizon, a spot's rim and sharp highlights act as edges too, and "
                "logarithmic factors keep smooth Sobol a little short of −1.5.",
            ),
            Section(
                "The whole picture",
                remarks.on_picture(self.picture) if self.picture else (),
                pictures=["error-maps.png"],
                explanation="The render less the exact picture, as a share of that one's mean. Each sample is one "
                "camera ray with one point on each light. All maps have one scale: red is too bright, and blue "
                "too dark.",
            ),
            Section(
                "The point-source limit",
                [" ".join([self._describe(limit), *remarks.on_limit(limit)]) for limit in self.limits],
                pictures=["point-source.png"],
                explanation="Each light shrinks at a fixed intensity, alone and without shadows, and is compared with "
                "the analytic point source that it tends to. Its size is the greatest distance across it. "
                "The first-order term cancels about a light's centre, except for a tube, which shines from its near "
                "wall, and a screen, whose picture may be brighter on one side.",
            ),
            Section(
                "The picture as the light shrinks",
                remarks.on_shrinking(self.shrinking) if self.shrinking else (),
                pictures=["shrinking.png"],
                explanation="Exact pictures of one light alone, at a fixed intensity. Below each is its difference "
                "from the picture of the point source.",
            ),
            Section(
                "Irradiance against distance",
                [line for curve in self.distances for line in remarks.on_distances(curve)],
                pictures=["distance.png"],
                explanation="Meters face each light in empty space, along a direction in which it is brightest.",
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
        return self._picture_tables() | {
            "samples": Table(["probes", *method, "samples", "relative_rms_error"], errors),
            "slopes": Table(["probes", *method, "slope", "margin_95", "theory"], slopes),
            "point-source": Table(
                ["light", "probe", "size_over_distance", "sampled_error", "standard_error", "exact_error"], limits
            ),
            "bias": Table([*method, "probe", "reference", "channel", "value", "relative_error", "allowed"], bias),
        }

    def _picture_tables(self) -> dict[str, Table]:
        tables = {}
        if self.picture:
            rows = list(zip(self.picture.counts.tolist(), self.picture.rms.tolist(), strict=True))
            tables["error-maps"] = Table(["samples", "relative_rms_error"], rows)
        if self.shrinking:
            rows = list(zip(self.shrinking.scales.tolist(), self.shrinking.rms.tolist(), strict=True))
            tables["shrinking"] = Table(["scale", "relative_rms_difference"], rows)
        if self.distances:
            meters = [
                [curve.light, *(None if np.isnan(x) else x for x in row)]
                for curve in self.distances
                for row in np.column_stack([curve.distances, curve.sampled, curve.exact, curve.inverse_square]).tolist()
            ]
            tables["distance"] = Table(["light", "distance", "lux", "exact_lux", "inverse_square_lux"], meters)
        return tables

    def plots(self) -> dict[str, Callable[[], Any]]:
        from raytracer.analysis.convergence import picture_plots, plots

        drawn: dict[str, tuple[Callable[[Any], Any], Any]] = {
            "samples": (plots.rates_figure, self.rates),
            "error-maps": (picture_plots.error_maps_figure, self.picture),
            "point-source": (plots.limits_figure, self.limits),
            "shrinking": (picture_plots.shrinking_figure, self.shrinking),
            "distance": (partial(plots.distances_figure, unit=self.scene.description.unit), self.distances),
        }
        return {name: partial(draw, data) for name, (draw, data) in drawn.items() if data}


def _slope(rate: Rate) -> str:
    if rate.slope:
        return str(rate.slope)
    return "below resolution" if rate.errors[-1] <= rate.floor else "too few points"
