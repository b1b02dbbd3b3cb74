"""The figures of a convergence report that show whole pictures."""

from typing import Any

import numpy as np

from raytracer.analysis.convergence.pictures import PictureRate, Shrinking
from raytracer.analysis.plotting import BLUE, error_scale, new_figure, show_errors, show_picture
from raytracer.analysis.wording import percent

_WIDTH = 10.0


def _grid(shape: tuple[int, ...], rows: int, columns: int, extra_height: float) -> Any:
    return new_figure(_WIDTH, rows * (np.clip(_WIDTH / columns * shape[0] / shape[1], 0.8, 3.5) + 0.3) + extra_height)


def error_maps_figure(rate: PictureRate) -> Any:
    figure = _grid(rate.errors.shape[1:], 3, 4, 0.6)
    cells = figure.add_gridspec(3, 4)
    first, *maps = (figure.add_subplot(cells[index]) for index in range(len(rate.counts) + 1))
    show_picture(first, rate.exact.display(), "exact")
    scale = error_scale(rate.errors[len(rate.counts) // 2])
    for axes, count, errors, rms in zip(maps, rate.counts, rate.errors, rate.rms, strict=True):
        mapped = show_errors(axes, errors, scale, f"{count} sample{'s' * int(count > 1)}: {percent(rms)}")
    figure.colorbar(mapped, ax=figure.axes, shrink=0.6, aspect=30, extend="both", label="% of the exact picture's mean")
    curve = figure.add_subplot(cells[2, 2:])
    curve.loglog(rate.counts, rate.rms, "o-", color=BLUE, label=f"slope {rate.slope}" if rate.slope else "rendered")
    curve.loglog(rate.counts, rate.rms[0] / np.sqrt(rate.counts), "--", color="0.4", label="slope −1/2")
    curve.set(xlabel="samples a pixel", ylabel="rms error")
    curve.legend(loc="lower left")
    return figure


def shrinking_figure(shrinking: Shrinking) -> Any:
    differences = shrinking.differences
    columns = len(shrinking.pictures) + 1
    figure = _grid(differences.shape[1:], 2, columns, 0.1)
    above, below = figure.subplots(2, columns)
    titles = ["its own size", *(f"1/{1 / scale:g} of that" for scale in shrinking.scales[1:]), "point source"]
    for axes, picture, title in zip(above, [*shrinking.pictures, shrinking.point_source], titles, strict=True):
        show_picture(axes, picture.display(), title)
    for axes, difference, rms in zip(below, differences, shrinking.rms, strict=False):
        mapped = show_errors(axes, difference, error_scale(differences[0]), f"differs by {percent(rms)}")
    below[-1].set_axis_off()
    bar = below[-1].inset_axes((0.05, 0.55, 0.9, 0.1))
    figure.colorbar(mapped, cax=bar, orientation="horizontal", extend="both", label="% of its mean")
    return figure
