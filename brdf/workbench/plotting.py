"""Pictures of one BRDF, or of several together."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from brdf.base import Brdf, require_brdf
from brdf.colour import LUMINANCE
from brdf.directions import direction
from brdf.errors import BrdfError
from brdf.models.glossy import Glossy
from brdf.models.measured import Measured
from brdf.quadrature import albedo_cells
from brdf.workbench.ball import render_ball
from brdf.workbench.points import incidences_of, points_of
from rayjit.files import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PANELS = "lobes", "albedo", "weight", "spectrum", "map", "ball"
_ENDINGS = ".png", ".svg", ".pdf", ".jpg", ".jpeg"
_ZENITHS = np.linspace(0, 85, 35)
_DECADES = 5
_USUAL_THETA = 45.0


def plot(
    models: Brdf | Sequence[Brdf] | Mapping[str, Brdf],
    path: str | Path | None = None,
    *,
    panels: Sequence[str] = PANELS,
    theta: float | None = None,
    phi: float = 0,
    wavelength: float | None = None,
) -> "Figure":
    """Draw one BRDF, or several, lit from `theta` and `phi`. Curves show luminance, or one `wavelength`.

    Measurements show as dots. By default `theta` is 45°, or the nearest angle at which the first data were measured.
    """
    from brdf.workbench.figures import DOTS_PER_INCH, ShownFigure

    named = {name.replace("$", r"\$").lstrip("_"): model for name, model in _by_name(models).items()}
    panels = [panels] if isinstance(panels, str) else list(panels)
    if theta is None:
        measured = next(
            (angles for angles in map(incidences_of, named.values()) if len(angles)), np.array([_USUAL_THETA])
        )
        theta = float(measured[np.abs(measured - _USUAL_THETA).argmin()])
    if not (named and panels and set(panels) <= set(PANELS)):
        raise BrdfError(f"a plot needs a BRDF, and panels from among {', '.join(PANELS)}")
    if not (0 <= theta < 90 and np.isfinite(phi) and 0 < (550 if wavelength is None else wavelength) < np.inf):
        raise BrdfError("theta must be at least 0 and less than 90, phi finite, and the wavelength positive")
    if path is not None and Path(path).suffix.lower() not in _ENDINGS:
        raise BrdfError(f"{path}: a plot is written as {', '.join(_ENDINGS)}")
    overlays = [(panel, list(named)) for panel in panels if panel not in ("map", "ball")]
    cells = overlays + [(panel, [name]) for name in named for panel in panels if panel in ("map", "ball")]
    columns = 3 if len(cells) in (3, 5, 6) and len(named) == 1 else min(len(cells), 4)
    rows = -(-len(cells) // columns)
    figure = ShownFigure(figsize=(4.4 * columns, 3.9 * rows), layout="constrained")
    painter = _Painter(theta, phi, wavelength)
    for place, (panel, names) in enumerate(cells, start=1):
        axes: Any = figure.add_subplot(rows, columns, place, polar=panel in ("lobes", "map"))
        for name in names:
            getattr(painter, panel)(axes, named[name], name, f"C{list(named).index(name) % 10}")
        if panel not in ("map", "ball"):
            axes.grid(alpha=0.3)
            below = {"loc": "upper center", "bbox_to_anchor": (0.5, 0.16), "ncols": 2} if panel == "lobes" else {}
            axes.legend(fontsize=8, frameon=False, **below)
        if panel in ("albedo", "weight", "spectrum"):
            axes.set_ylim(min(axes.dataLim.y0, 0), max(axes.dataLim.y1, 1e-6) * 1.1)
    if path is not None:
        try:
            with replacing(path) as scratch:
                figure.savefig(scratch, dpi=DOTS_PER_INCH, bbox_inches="tight")
        except OSError as error:
            raise BrdfError(f"{path}: cannot write it: {error.strerror}") from None
    return figure


def _by_name(models: Any) -> dict[str, Brdf]:
    if isinstance(models, list | tuple):
        return {f"{type(model).__name__} {place}": require_brdf(model) for place, model in enumerate(models, start=1)}
    named = models if isinstance(models, Mapping) and "type" not in models else {type(models).__name__: models}
    return {str(name): require_brdf(model) for name, model in named.items()}


class _Painter:
    """One method a panel."""

    def __init__(self, theta: float, phi: float, wavelength: float | None) -> None:
        self.theta = theta
        self.phi = phi
        self.wavelength = wavelength
        self.to_light = direction(theta, phi)
        self.band = "luminance" if wavelength is None else f"{wavelength:g} nm"
        self._lowest = np.inf
        self._highest = 1e-6

    def _grey(self, values: np.ndarray) -> np.ndarray:
        values = np.where(np.isfinite(values), values, 0)  # as in a render
        return values @ LUMINANCE if self.wavelength is None else values

    def _f(self, model: Brdf, to_viewer: np.ndarray, to_light: np.ndarray) -> np.ndarray:
        return self._grey(model.evaluate_directions(to_viewer, to_light, self.wavelength))

    def lobes(self, axes: Any, model: Brdf, name: str, colour: str) -> None:
        signed = np.union1d(np.linspace(-89, 89, 713), [self.theta])
        values = self._f(model, direction(signed, self.phi + 180), self.to_light)
        places, measured = points_of(model, self.theta, self.phi, self.wavelength).in_plane(self.phi)
        self._lowest = min(self._lowest, values.min())
        self._highest = max(self._highest, values.max(), measured.max(initial=0))
        top = int(np.ceil(np.log10(self._highest) + 0.05))
        bottom = max(int(np.floor(np.log10(max(self._lowest, 1e-30)) - 0.3)), top - _DECADES)
        for line in axes.lines:
            line.set_ydata(np.maximum(line.get_ydata(), bottom))
        axes.plot(np.radians(signed), np.log10(np.maximum(values, 10.0**bottom)), color=colour, label=name)
        if len(places):
            heights = np.log10(np.maximum(measured, 10.0**bottom))
            axes.plot(np.radians(places), heights, "o", color=colour, markersize=3, fillstyle="none", label="measured")
        elif len(angles := incidences_of(model)):
            nearest = angles[np.abs(angles - self.theta).argmin()]
            why = "none in this plane" if abs(nearest - self.theta) < 1 else f"nearest light at {nearest:g}°"
            axes.plot([], [], " ", label=f"measured: {why}")
        axes.set(theta_zero_location="N", theta_direction=-1, thetamin=-90, thetamax=90, ylim=(bottom, top))
        axes.set_yticks(range(bottom + 1, top + 1), [f"$10^{{{power}}}$" for power in range(bottom + 1, top + 1)])
        axes.tick_params(labelsize=8)
        axes.set_title(f"f (1/sr) in the plane of incidence\nlight at −{self.theta:g}°, {self.band}")

    def albedo(self, axes: Any, model: Brdf, name: str, colour: str) -> None:
        axes.plot(_ZENITHS, self._grey(model.albedo(_ZENITHS, self.phi, self.wavelength)), color=colour, label=name)
        axes.set(xlim=(0, 90), xlabel="θl (degrees)", title=f"Albedo, {self.band}")

    def weight(self, axes: Any, model: Brdf, name: str, colour: str) -> None:
        if isinstance(model, Glossy):
            axes.plot(_ZENITHS, model.weight(_ZENITHS) @ LUMINANCE, color=colour, label=name)
        else:  # it has no W(θ) of its own: show what it reflects above its matte level
            to_light = direction(_ZENITHS, self.phi)
            to_viewer, weights = albedo_cells(to_light, 64, 48)
            values = self._f(model, to_viewer, to_light[:, None, None])
            matte = np.quantile(values, 0.25, (1, 2), keepdims=True, weights=weights, method="inverted_cdf")
            glossy = (np.maximum(values - matte, 0) * weights).sum(axis=(1, 2))
            axes.plot(_ZENITHS, glossy, "--", color=colour, label=f"{name} (glossy albedo)")
        axes.set(xlim=(0, 90), xlabel="θ (degrees)", title="W(θ)")

    def spectrum(self, axes: Any, model: Brdf, name: str, colour: str) -> None:
        own = model.wavelengths if isinstance(model, Measured) else None
        bands = np.arange(380, 781, 5.0) if own is None else own
        label = name if model.is_spectral else f"{name} (from RGB)"
        axes.plot(bands, model.albedo(self.theta, self.phi, bands), color=colour, label=label)
        axes.set(xlabel="wavelength (nm)", title=f"Albedo, lit from {self.theta:g}°")

    def map(self, axes: Any, model: Brdf, name: str, colour: str) -> None:
        from matplotlib.colors import LogNorm

        zeniths = np.arange(0.5, 90)
        azimuths = np.arange(0, 360, 2)
        values = self._f(model, direction(zeniths[:, None], azimuths), self.to_light)
        top = max(values.max(), 1e-6)
        scale = LogNorm(np.clip(values.min(), top / 10**_DECADES, top / 10), top)
        shown = np.maximum(values, top / 10**_DECADES)
        mesh = axes.pcolormesh(np.radians(azimuths), zeniths, shown, norm=scale, cmap="magma", rasterized=True)
        points = points_of(model, self.theta, self.phi, self.wavelength)
        sizes = np.clip(3000 / max(len(points.values), 1), 1, 14)
        dots = {"c": np.maximum(points.values, top / 10**_DECADES), "norm": scale, "cmap": "magma", "s": sizes}
        axes.scatter(np.radians(points.phi_v), points.theta_v, edgecolors="0.7", linewidths=0.03 * sizes, **dots)
        axes.plot(np.radians(self.phi), self.theta, "*", color="cyan", markersize=9)
        axes.set(
            theta_zero_location="N",
            yticks=[30, 60],
            ylim=(0, 90),
            title=f"{name}\nf over θv and φv (★ light{', ○ measured' * bool(len(points.values))})",
        )
        axes.tick_params(labelsize=8)
        axes.tick_params(axis="y", labelcolor="grey")
        axes.grid(alpha=0.2)
        axes.figure.colorbar(mesh, ax=axes, shrink=0.7, label="1/sr")

    def ball(self, axes: Any, model: Brdf, name: str, colour: str) -> None:
        axes.imshow(render_ball(model))
        axes.set_title(name)
        axes.set_axis_off()
