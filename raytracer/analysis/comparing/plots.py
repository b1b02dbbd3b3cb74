"""The figures of a comparison."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from raytracer.analysis.comparing.images import Image, Reading
from raytracer.analysis.comparing.standard import Standard
from raytracer.analysis.exact.picture import hatched
from raytracer.analysis.plotting import (
    BLUE,
    ORANGE,
    VERMILION,
    error_scale,
    literal,
    new_figure,
    show_errors,
    show_picture,
)
from raytracer.assets.image_output import auto_exposure, to_display

_INKS = {"lit parts": "#f3e9c6", "smooth parts": "#f3e9c6", "penumbrae": ORANGE, "shadows": BLUE, "edges": VERMILION}


def _figure_for(shape: tuple[int, ...], extra_height: float) -> Any:
    return new_figure(9.6, float(np.clip(4.5 * shape[0] / shape[1], 1.2, 6)) + extra_height)


def pair_figure(image: Image, reading: Reading, standard: Standard, reference_name: str) -> Any:
    radiances = reading.radiance, standard.radiance
    is_classic = bool(standard.exact and standard.exact.scene.description.is_classic)
    # Two float files come with no exposure of their own.
    stops = image.exposure if standard.exact or image.codes else auto_exposure(standard.radiance)
    figure = _figure_for(image.stored.shape, 0.4)
    for axes, radiance, name in zip(figure.subplots(1, 2), radiances, (image.name, reference_name), strict=True):
        display = to_display(radiance, stops, image.tonemap, encode_srgb=not is_classic)
        show_picture(axes, hatched(display, ~np.isfinite(radiance).all(axis=2)), literal(Path(name).name, 48))
    return figure


def error_figure(error: np.ndarray, standard: Standard) -> Any:
    figure = _figure_for(error.shape, 1.0)
    left, right = figure.subplots(1, 2)
    mapped = show_errors(left, error, error_scale(error), "image − reference")
    figure.colorbar(
        mapped, ax=left, location="bottom", shrink=0.8, aspect=30, extend="both", label="% of the reference's mean"
    )
    regions = {name: mask for name, mask in standard.regions.items() if mask.any()}
    inks = [_INKS.get(name, "0.25") for name in regions]
    numbers = np.select(list(regions.values()), range(len(regions)), np.nan)
    show_picture(right, numbers, "regions", cmap=ListedColormap(inks), vmin=-0.5, vmax=len(inks) - 0.5)
    keys = [Patch(color=ink, label=name) for name, ink in zip(regions, inks, strict=True)]
    right.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, -0.02), ncols=3)
    return figure
