"""Where a BRDF is not physical: the angles at which it is negative or not finite, or reflects more than arrives."""

from typing import NamedTuple

import numpy as np

from brdf.base import Brdf
from brdf.directions import direction, spherical
from brdf.quadrature import light_cells

MOST_ALBEDO = 1.005
_ZENITHS = np.array([0, 15, 30, 45, 60, 70, 80, 85])
_ROUNDING = 1e-9  # in 1/sr; a difference of equal terms may be this far below 0
_USUAL_BANDS = np.arange(380, 781, 25.0)
_ALBEDOS_REFINED = 3


class Flaws(NamedTuple):
    """Each text names its angles."""

    not_finite: str | None
    negative: str | None
    albedo: float  # the greatest
    lit_from: str


def flaws_of(model: Brdf) -> tuple[str, ...]:
    flaws = find_flaws(model, _USUAL_BANDS if model.is_spectral else None)
    too_bright = f"it reflects more than arrives: its albedo is {flaws.albedo:.3f} when lit from {flaws.lit_from}"
    return tuple(filter(None, [flaws.not_finite, flaws.negative, too_bright if flaws.albedo > MOST_ALBEDO else None]))


def find_flaws(model: Brdf, bands: np.ndarray | None) -> Flaws:
    """Try every viewer for a few lights, in RGB or at these wavelengths."""
    azimuths = np.arange(0, 360, 360 if model.is_isotropic else 45)
    theta, phi = (each.ravel() for each in np.meshgrid(_ZENITHS, azimuths, indexing="ij"))
    cells, weights = light_cells(direction(theta, phi), 48, 24 if bands is not None and len(azimuths) > 1 else 48)
    lights = np.nonzero(weights > 0)[0]
    to_viewer = cells[weights > 0]
    to_light = direction(theta, phi)[lights]
    weights = weights[weights > 0]
    if bands is None:
        values = model.evaluate_directions(to_viewer, to_light)
    else:
        values = np.column_stack([model.evaluate_directions(to_viewer, to_light, band) for band in bands])

    def at(row: int, channel: int) -> str:
        theta_v, phi_v = spherical(to_viewer[row])
        angles = f"θl = {theta[lights[row]]}°, φl = {phi[lights[row]]}°, θv = {theta_v:.4g}°, φv = {phi_v % 360:.4g}°"
        return angles if bands is None else f"{angles} and {bands[channel]:g} nm"

    def share(is_flawed: np.ndarray) -> str:
        found = weights @ is_flawed.any(axis=1) / weights.sum()
        return f"{found:.0%} of directions" if found >= 0.01 else "under 1% of directions"

    not_finite = negative = None
    if (is_lost := ~np.isfinite(values)).any():
        row, channel = divmod(int((is_lost * weights[:, None]).argmax()), values.shape[1])
        not_finite = f"f is not finite in {share(is_lost)}: it is {values[row, channel]} at {at(row, channel)}"
        values[is_lost] = 0
    if (is_negative := values < -_ROUNDING).any():
        row, channel = divmod(int(values.argmin()), values.shape[1])
        negative = f"f is negative in {share(is_negative)}: it is {values[row, channel]:.3g} /sr at {at(row, channel)}"

    rough = np.array([np.bincount(lights, weights * channel) for channel in values.T])
    refined = []
    for light in np.argsort(-rough.max(axis=0).round(3), kind="stable")[:_ALBEDOS_REFINED]:
        band = None if bands is None else bands[rough[:, light].argmax()]
        albedo = model.albedo(theta[light], phi[light], band).max()
        lit_from = f"θl = {theta[light]}°" + ("" if len(azimuths) == 1 else f", φl = {phi[light]}°")
        lit_from += "" if band is None else f" at {band:g} nm"
        refined.append((float(albedo if np.isfinite(albedo) else rough[:, light].max()), lit_from))
    return Flaws(not_finite, negative, *max(refined, key=lambda each: each[0]))
