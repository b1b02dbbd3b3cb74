"""How fast a scene's lighting converges, to what, and when its lights may be taken for points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from brdf.colour import LUMINANCE
from raytracer.analysis import sampling
from raytracer.analysis.convergence.limit import Limit, point_source_limit
from raytracer.analysis.convergence.probing import DARK, LONG_RUN, UNSHADOWED, Site, choose_sites
from raytracer.analysis.convergence.rates import Method, Rate, measure_rates
from raytracer.analysis.reference import NoReference, Reference
from raytracer.analysis.reference.light import LIGHT_REFERENCES, dimensions_of, is_compact
from raytracer.analysis.reference.materials import is_spectral
from raytracer.analysis.report import Report, Section, Table, percent
from raytracer.analysis.statistics import Comparison
from raytracer.errors import InputError
from raytracer.scene.loading import Scene, as_scene
from raytracer.scene.settings import MAX_LIGHT_SAMPLES

__all__ = ["Convergence", "converge"]

MAX_LIMITS = 4


@dataclass(eq=False, repr=False)
class Convergence(Report):
    scene: Scene
    dimensions: int
    sites: list[Site]
    rates: list[Rate]
    limits: list[Limit]
    comparisons: dict[Method, Comparison]
    notes: list[str]

    def __post_init__(self) -> None:
        self.title = f"Convergence of {self.scene.name}"
        self.passed = all(comparison.holds for comparison in self.comparisons.values())

    def rate(self, sampler: str, light_sampling: str = "area", group: str = UNSHADOWED) -> Rate:
        """One curve; `group` is "unshadowed" or "penumbra"."""
        return {(*rate.method, rate.group): rate for rate in self.rates}[sampler, light_sampling, group]

    def headline(self) -> str:
        long_runs = sum(site.method == LONG_RUN for site in self.sites)
        truth = "the exact answer"
        if long_runs:
            truth = "a long run" if long_runs == len(self.sites) else f"the exact answer (a long run at {long_runs})"
        where = f"{len(self.sites)} probe{'s' * (len(self.sites) > 1)}"
        if failed := [(method, each) for method, each in self.comparisons.items() if not each.holds]:
            method, comparison = min(failed, key=lambda pair: pair[1].worst[1] / abs(pair[1].worst[0]))
            error, allowed = comparison.worst
            return f"BIASED: {method} is {percent(error, True)} from {truth}, where chance allows {percent(allowed)}."
        lit = [site.open_level > 0 for site in self.sites]
        finest = min(each.allowed[lit].max() for each in self.comparisons.values())
        return f"No bias found: at {where} every sampler agrees with {truth}, the best to within {percent(finest)}."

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
            [str(method), percent(each.worst[0], True), percent(each.worst[1]), "ok" if each.holds else "BIASED"]
            for method, each in self.comparisons.items()
        ]
        probes = [
            [site.probe.name, site.group, site.method, float(site.value @ LUMINANCE), _UNITS[site.probe.kind]]
            for site in self.sites
        ]
        sections = [
            Section(
                f"Error against sample count ({self.dimensions}-D light)",
                table=Table(["probes", "sampler", "slope ± 95%", "theory", "error", "at N"], rates, 2),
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
                table=Table(["sampler", "worst error", "allowed", "verdict"], bias),
                explanation="The mean of the largest runs against the reference, as a share of the unshadowed value. "
                "An unbiased renderer fails this whole table once in a thousand tries.",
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

        plots = {"samples": lambda: rates_figure(self.rates), "point-source": lambda: limits_figure(self.limits)}
        return plots if self.limits else {"samples": plots["samples"]}


_UNITS = {"meter": "lux", "ray": "cd/m²"}


def _slope(rate: Rate) -> str:
    if rate.slope:
        return str(rate.slope)
    return "below resolution" if rate.errors[-1] <= rate.floor else "too few points"


def converge(
    scene: sampling.SceneLike,
    *,
    pixels: Sequence[Sequence[int]] | None = None,
    light: str | None = None,
    max_samples: int = 4096,
    replicates: int = 32,
    seed: int | None = None,
    threads: int | None = None,
) -> Convergence:
    """Test the lighting along the centre rays of `pixels` (column, row), or at the sensors, or where it sees fit.

    `light` names the only light to keep. Each sample count up to `max_samples` is run `replicates` times.
    """
    scene = as_scene(scene)
    sampling.require_physical(scene, "a convergence test")
    if not (64 <= max_samples <= MAX_LIGHT_SAMPLES and 8 <= replicates <= 4096):
        raise InputError(f"samples must go up to between 64 and {MAX_LIGHT_SAMPLES}, and replicates lie in 8 to 4096")
    seed = scene.settings(seed=seed).seed
    notes = []
    if any(getattr(each, "points", None) for each in scene.description.lights):
        notes.append("Lights are taken as continuous; their `points` become the regular grid's curve.")
    only = None if light is None else sampling.find_light(scene, light)
    named = {} if light is None else {"name": light}
    # What is not sampled would only dilute the errors.
    scene = sampling.with_lights(scene, only, points=None, visible=False, **named)
    scene = scene.changed({"ambient": None, "image.background": None})
    lights = scene.description.lights
    dimensions = max([*(dimensions_of(scene, each) for each in lights), 2 * sampling.has_glowing_objects(scene)])
    if not dimensions:
        cause = "every light is a point or a direction, which one sample gets exactly" if lights else "it has no lights"
        raise InputError(f"{scene.source}: nothing to converge: {cause}. Give a light a size, such as a `rectangle`")
    reference = Reference(scene)
    sites = choose_sites(scene, reference, pixels, seed, threads)
    rates, comparisons = measure_rates(scene, sites, dimensions, max_samples, replicates, seed, threads)
    if not rates:
        raise InputError(f"{scene.source}: nothing to converge: no probe receives any light")
    limits = []
    shrinkable = [index for index, each in enumerate(lights) if _may_shrink(scene, each)]
    for index in shrinkable[:MAX_LIMITS]:
        try:
            limits.append(point_source_limit(scene, reference, index, [site.probe for site in sites], seed, threads))
        except NoReference as reason:
            notes.append(f"No point-source limit for `{scene.description.names('lights')[index]}`: {reason}.")
    if len(shrinkable) > MAX_LIMITS:
        notes.append(f"Only the first {MAX_LIMITS} lights were shrunk; `--light NAME` chooses another.")
    return Convergence(scene, dimensions, sites, rates, limits, comparisons, notes + _caveats(scene, sites))


def _may_shrink(scene: Scene, light: Any) -> bool:
    """A light with no reference is tried too, so that the notes say why it has no limit."""
    return dimensions_of(scene, light) > 0 and (is_compact(light) or light.type not in LIGHT_REFERENCES)


def _caveats(scene: Scene, sites: list[Site]) -> list[str]:
    notes = []
    for reason in dict.fromkeys(site.reason for site in sites if site.reason):
        names = ", ".join(site.probe.name for site in sites if site.reason == reason)
        notes.append(f"No exact answer at {names}: {reason}. The reference there is a long run of the renderer itself.")
    for site in sites:
        if site.group == DARK:
            where = "lies in full shadow" if site.open_level > 0 else "faces no light"
            notes.append(f"`{site.probe.name}` {where}, so it has no error to plot; it is only checked to be dark.")
    if len(scene.description.lights) > 8:
        notes.append("Among more than 8 lights each sample picks one, which adds edges and flattens the slopes.")
    if is_spectral(scene):
        notes.append("The scene is spectral, so the errors include those of sampling wavelengths.")
    return notes
