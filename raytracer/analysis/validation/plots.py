"""The figure of a validation report."""

import numpy as np
from matplotlib.figure import Figure

from raytracer.analysis.plotting import BLUE, GREEN, ORANGE, PURPLE, SKY, VERMILION, new_figure
from raytracer.analysis.validation.checks import Check


def errors_figure(groups: dict[str, list[Check]], largest_error: float) -> Figure:
    figure = new_figure(7.5, 4.6)
    axes = figure.subplots()
    least = 1e-8
    colours = SKY, BLUE, GREEN, PURPLE, ORANGE, "black", "grey"
    for (group, checks), colour, marker in zip(groups.items(), colours, "o.s^DvP", strict=False):
        errors, allowed = np.transpose([check.comparison.worst for check in checks])
        axes.loglog(allowed, np.maximum(np.abs(errors), least), marker, color=colour, alpha=0.75, label=group)
    span = np.array([4e-5, 2e-2])
    axes.plot(span, span, color=VERMILION, linewidth=0.9)
    axes.fill_between(span, span, 1, color=VERMILION, alpha=0.08, linewidth=0, label="fails")
    top = max(0.03, 2 * np.nan_to_num(largest_error))
    axes.set(xlim=span, ylim=(least / 2, top), xlabel="allowed by chance and rounding", ylabel="relative error")
    axes.set_title("The worst value of each check")
    figure.legend(loc="outside right upper")
    return figure
