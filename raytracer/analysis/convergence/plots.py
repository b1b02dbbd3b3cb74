"""The figures of a convergence report."""

from typing import Any

import numpy as np

from raytracer.analysis.convergence.distances import Distances
from raytracer.analysis.convergence.limit import POINT_TOLERANCE, RESOLUTION, Limit
from raytracer.analysis.convergence.probing import PENUMBRA, UNSHADOWED
from raytracer.analysis.convergence.rates import Rate
from raytracer.analysis.plotting import BLUE, GREEN, PURPLE, VERMILION, literal, new_figure

_LOOKS = {"grid": (PURPLE, "D"), "random": (VERMILION, "^"), "stratified": (GREEN, "s"), "sobol": (BLUE, "o")}
_TITLES = {UNSHADOWED: "No shadow edge", PENUMBRA: "In a penumbra"}


def rates_figure(rates: list[Rate]) -> Any:
    groups = list(dict.fromkeys(rate.group for rate in rates))
    figure = new_figure(4.4 * len(groups) + 0.4, 5.6)
    panels = figure.subplots(1, len(groups), sharey=True, squeeze=False)[0]
    bottom = max(min(rate.errors.min() for rate in rates) / 2, 1e-8)
    for axes, group in zip(panels, groups, strict=True):
        own = [rate for rate in rates if rate.group == group]
        for rate in own:
            colour, marker = _LOOKS[rate.method.sampler]
            look: dict[str, Any] = {"color": colour, "marker": marker}
            if rate.method.light_sampling == "solid_angle":
                look |= {"linestyle": "--", "markerfacecolor": "white"}
            elif rate.method.light_sampling == "auto":
                look = {"color": "black", "marker": "x", "linestyle": ":"}
            label = f"{rate.method}: {rate.slope or 'no slope'} (theory {rate.theory:.2f})".replace("-", "−")
            axes.loglog(rate.counts, np.maximum(rate.errors, bottom), label=label, **look)
        if own[0].floor > bottom:
            axes.axhspan(bottom, own[0].floor, color="0.93", zorder=0)
            axes.annotate("below resolution: not fitted", (0.02, 0.015), xycoords="axes fraction", size=8, color="0.35")
        axes.set(title=_TITLES[group], xlabel="samples on each light, $N$")
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), title="slope ± 95% interval", title_fontsize=8)
    panels[0].set(ylabel="relative error (root mean square)", ylim=(bottom, None))
    return figure


def limits_figure(limits: list[Limit]) -> Any:
    columns = min(len(limits), 2)
    rows = -(-len(limits) // columns)
    figure = new_figure(4.4 * columns + 1.6 * (columns == 1), 3.9 * rows)
    for number, limit in enumerate(limits):
        axes = figure.add_subplot(rows, columns, number + 1, xscale="log")
        for row, (name, colour) in enumerate(zip(limit.probes, (BLUE, VERMILION, GREEN), strict=False)):
            ratios = limit.ratios[row]
            label = " " + literal(name, 28)
            if limit.is_exact:
                axes.plot(ratios, 100 * limit.exact[row], color=colour)
                bars = 200 * limit.standard_error[row]
                axes.errorbar(ratios, 100 * limit.sampled[row], bars, fmt="o", color=colour, label=label)
            else:
                shown = limit.resolved[row]
                axes.loglog(ratios, np.abs(limit.exact[row]), color=colour, linewidth=0.9)
                axes.loglog(ratios[shown], np.abs(limit.sampled[row, shown]), "o", color=colour, label=label)
        axes.set_xlabel("angular diameter (radians)" if limit.is_distant else "size / distance")
        if limit.is_exact:
            title = f"{literal(limit.light, 24)}: exact while above the horizon"
            axes.set(title=title, ylabel="difference from the point source (%)", ylim=(-1, 1))
        else:
            _annotate(axes, limit)
        axes.legend(loc="upper left", title="dots: rendered; lines: exact", title_fontsize=8, alignment="left")
    return figure


def _annotate(axes: Any, limit: Limit) -> None:
    axes.axhline(POINT_TOLERANCE, color="0.3", linewidth=0.7, linestyle="--")
    axes.annotate(
        "1%", (1, POINT_TOLERANCE), (0, 2), xycoords=axes.get_yaxis_transform(), textcoords="offset points", ha="right"
    )
    if (ratio := limit.largest_ratio) and np.isfinite(ratio):
        axes.axvline(ratio, color="0.3", linewidth=0.7, linestyle="--")
        text = f"{ratio:.2g} rad" if limit.is_distant else f"distance =\n{1 / ratio:.3g} × size"
        axes.annotate(
            text, (ratio, 0.03), (4, 0), xycoords=axes.get_xaxis_transform(), textcoords="offset points", size=8
        )
    slope = f"slope {limit.slope} (theory +{limit.theory})" if limit.slope else "too small to fit"
    axes.set(title=f"{literal(limit.light, 20)}: {slope}", ylabel="relative difference from the point source")
    axes.set_ylim(RESOLUTION / 10, 3)


def distances_figure(curves: list[Distances], unit: str) -> Any:
    columns = min(len(curves), 2)
    rows = -(-len(curves) // columns)
    figure = new_figure(4.4 * columns + 1.6 * (columns == 1), 3.9 * rows)
    for number, curve in enumerate(curves):
        axes = figure.add_subplot(rows, columns, number + 1)
        axes.loglog(curve.distances, curve.inverse_square, "--", color="0.4", label="its intensity over $r^2$")
        axes.loglog(curve.distances, curve.exact, color=BLUE, linewidth=0.9, label="exact")
        axes.loglog(curve.distances, curve.sampled, "o", color=BLUE, label="rendered")
        axes.axvline(curve.size, color=VERMILION, linewidth=0.7, linestyle=":", label="the light's size")
        axes.set(
            title=literal(curve.light, 40), xlabel=f"distance from its centre, $r$ ({unit})", ylabel="illuminance (lux)"
        )
        axes.legend(loc="upper right")
    return figure
