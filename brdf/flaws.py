"""Where a BRDF is not physical: the angles at which it is negative or not finite, or reflects more than arrives."""

from typing import NamedTuple

import numpy as np

from brdf.base import Brdf
from brdf.directions import direction, spherical
from brdf.quadrature import light_cells

MOST_ALBEDO = 1.005
_ZENITHS = np.array([0, 15, 30, 45, 60, 70, 80, 85])
_GRID_ZENITHS = np.linspace(0.1, 89.8, 31)  # clear of the pole and the horizon, where many formulas have no value
_ROUNDING = 1e-9  # in 1/sr; a difference of equal terms may be this far below 0
_USUAL_BANDS = np.arange(380, 781, 25.0)
_ALBEDOS_REFINED = 3


class Flaws(NamedTuple):
    """Each text names its angles."""

    not_finite: str | None
    negative: str | None
    albedo: float  # the greatest
    lit_from: str


def flaws_of(model: Brdf) -> dict[str, str]:
    """A sentence for each sort of flaw that it has."""
    flaws = find_flaws(model, _USUAL_BANDS if model.is_spectral else None)
    too_bright = f"it reflects more than arrives: its albedo is {flaws.albedo:.3f} when lit from {flaws.lit_from}"
    found = {"finite": flaws.not_finite, "sign": flaws.negative, "energy": flaws.albedo > MOST_ALBEDO and too_bright}
    return {sort: text for sort, text in found.items() if text}


def find_flaws(model: Brdf, bands: np.ndarray | None) -> Flaws:
    """In RGB, or at these wavelengths. Cells about the highlight serve the albedo, and an even grid finds the rest."""
    azimuths = np.arange(0, 360, 360 if model.is_isotropic else 45)
    theta, phi = (each.ravel() for each in np.meshgrid(_ZENITHS, azimuths, indexing="ij"))
    cells, weights = light_cells(direction(theta, phi), 48, 24 if bands is not None and len(azimuths) > 1 else 48)
    lights = np.nonzero(weights > 0)[0]
    grid = np.meshgrid(_GRID_ZENITHS, np.arange(7, 360, 20), _GRID_ZENITHS + 0.03, azimuths[::2])
    theta_v, phi_v, theta_l, phi_l = (each.ravel() for each in grid)
    to_viewer = np.concatenate([direction(theta_v, phi_v), cells[weights > 0]])
    to_light = np.concatenate([direction(theta_l, phi_l), direction(theta, phi)[lights]])
    if bands is None:
        values = model.evaluate_directions(to_viewer, to_light)
    else:
        values = np.column_stack([model.evaluate_directions(to_viewer, to_light, band) for band in bands])
    solid_angles = np.sin(np.radians(theta_v)) * np.sin(np.radians(theta_l))

    def described(is_flawed: np.ndarray, preference: np.ndarray, unit: str) -> str:
        share = solid_angles @ is_flawed[: len(solid_angles)].any(axis=1) / solid_angles.sum()
        row, channel = divmod(int(np.where(is_flawed, preference, -np.inf).argmax()), values.shape[1])
        how_many = f"{share:.0%}" if share >= 0.01 else "under 1%"
        where = angles_of(to_viewer[row], to_light[row]) + ("" if bands is None else f" and {bands[channel]:g} nm")
        return f"in {how_many} of directions: it is {values[row, channel]:.3g}{unit} at {where}"

    not_finite = negative = None
    if (is_lost := ~np.isfinite(values)).any():
        # An example from the midst of them, which rounding its angles does not spoil.
        pairs = np.hstack([to_viewer, to_light])
        nearness = pairs @ pairs[is_lost.any(axis=1)].mean(axis=0)
        not_finite = f"f is not finite {described(is_lost, nearness[:, None], '')}"
        values[is_lost] = 0
    if (is_negative := values < -_ROUNDING).any():
        negative = f"f is negative {described(is_negative, -values, ' /sr')}"
    in_cells = values[len(solid_angles) :] * weights[weights > 0][:, None]
    rough = np.array([np.bincount(lights, channel) for channel in in_cells.T])
    return Flaws(not_finite, negative, *_greatest_albedo(model, theta, phi, bands, rough))


def angles_of(to_viewer: np.ndarray, to_light: np.ndarray) -> str:
    return "θl = {:.4g}°, φl = {:.4g}°, θv = {:.4g}°, φv = {:.4g}°".format(*spherical(to_light), *spherical(to_viewer))


def _greatest_albedo(
    model: Brdf, theta: np.ndarray, phi: np.ndarray, bands: np.ndarray | None, rough: np.ndarray
) -> tuple[float, str]:
    """`rough` has one by channel and light. The few greatest are worked out finely."""
    refined = []
    for light in np.argsort(-rough.max(axis=0).round(3), kind="stable")[:_ALBEDOS_REFINED]:
        band = None if bands is None else bands[rough[:, light].argmax()]
        albedo = model.albedo(theta[light], phi[light], band).max()
        lit_from = f"θl = {theta[light]}°" + (f", φl = {phi[light]}°" if phi.any() else "")
        lit_from += "" if band is None else f" at {band:g} nm"
        refined.append((float(albedo if np.isfinite(albedo) else rough[:, light].max()), lit_from))
    return max(refined, key=lambda each: each[0])
