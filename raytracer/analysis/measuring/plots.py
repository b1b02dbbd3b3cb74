"""The figures of a line of meters and of a grid."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from raytracer.analysis.plotting import BLUE, literal, new_figure


def _titled_figure(name: str, lux: np.ndarray, aspect: float) -> tuple[Figure, Any]:
    figure = new_figure(7, 5.4 * aspect + 0.8)
    axes = figure.subplots()
    axes.set_title(f"{literal(name)}: {lux.min():.4g} to {lux.max():.4g} lux, mean {lux.mean():.4g}")
    return figure, axes


def line_figure(
    name: str, along: np.ndarray, lux: np.ndarray, standard_error: np.ndarray, exact: np.ndarray, unit: str
) -> Figure:
    figure, axes = _titled_figure(name, lux, 0.5)
    if not np.isnan(exact).all():
        axes.plot(along, exact, color="black", linewidth=0.9, label="exact")
    axes.errorbar(along, lux, 2 * standard_error, fmt=".", color=BLUE, label="measured ± 2 s.e.")
    axes.set(xlabel=f"distance along the line ({unit})", ylabel="illuminance (lux)", ylim=(0, None))
    axes.legend()
    return figure


def grid_figure(name: str, sensor: Any, lux: np.ndarray, unit: str) -> Figure:
    figure, axes = _titled_figure(name, lux, np.clip(sensor.size[1] / (sensor.size[0] or 1), 0.35, 1.1))
    width, height = (side or 1 for side in sensor.size)
    extent = -width / 2, width / 2, -height / 2, height / 2
    image = axes.imshow(lux.T, cmap="inferno", origin="lower", extent=extent, vmin=0, interpolation="nearest")
    if min(lux.shape) > 3 and np.ptp(lux) > 0.02 * lux.max():
        levels = [level for level in MaxNLocator(7).tick_values(lux.min(), lux.max()) if lux.min() < level < lux.max()]
        inks = ["white" if level < 0.6 * lux.max() else "black" for level in levels]
        lines = axes.contour(lux.T, levels, origin="lower", extent=extent, colors=inks, linewidths=0.6)
        axes.clabel(lines, fontsize=7)
    x, y = (", ".join(f"{c:.2g}" for c in axis.round(9) + 0) for axis in sensor.axes[:2])
    axes.set(xlabel=f"from the centre along ({x}), {unit}", ylabel=f"along ({y}), {unit}")
    axes.grid(False)
    figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.035, 1)), label="illuminance (lux)")
    return figure
