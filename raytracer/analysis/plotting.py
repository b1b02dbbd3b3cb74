"""One look for every plot. Figures are drawn without pyplot, so a user's own session is left as it was."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from raytracer.assets.reading import printable

# Okabe and Ito's colours, which stay distinct under colour blindness.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": "#e8e8e8",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "pdf.fonttype": 42,
}


def new_figure(width: float, height: float) -> Figure:
    return Figure((width, height), layout="constrained")


def literal(text: str, longest: int = 60) -> str:
    """A user's words, which matplotlib must not read as mathematics."""
    return printable(text if len(text) <= longest else text[: longest - 1] + "…").replace("$", r"\$")


def show_picture(axes: Any, values: np.ndarray, title: str, **options: Any) -> Any:
    axes.set(title=title, xticks=[], yticks=[], facecolor="0.75")
    axes.spines[:].set(visible=True, color="0.6")
    axes.grid(False)
    return axes.imshow(values, interpolation="nearest" if values.shape[1] < 500 else "antialiased", **options)


def error_scale(errors: np.ndarray) -> float:
    """Where a map's colours end, so that a few pixels on edges do not wash out the rest."""
    sizes = np.abs(errors[np.isfinite(errors)])
    return float(np.quantile(sizes, 0.99) or sizes.max() or 1e-6)


def show_errors(axes: Any, errors: np.ndarray, scale: float, title: str) -> Any:
    """Each pixel by its channel that is furthest off, in per cent. One that is not judged is grey."""
    worst = np.take_along_axis(errors, np.abs(np.nan_to_num(errors)).argmax(axis=2)[..., None], axis=2)[..., 0]
    return show_picture(axes, 100 * worst, title, cmap="RdBu_r", vmin=-100 * scale, vmax=100 * scale)


def drawn(plot: Callable[[], Figure]) -> dict[str, bytes]:
    """The figure's files, by ending."""
    files = {}
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = plot()
        for ending, metadata in (("png", None), ("pdf", {"CreationDate": None})):
            figure.savefig(content := io.BytesIO(), format=ending, dpi=200, metadata=metadata, bbox_inches="tight")
            figure.set_layout_engine("none")
            files[ending] = content.getvalue()
    return files
