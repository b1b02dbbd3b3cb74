"""Where a BRDF is not physical: the angles at which it is negative or not finite, or reflects more than arrives."""

from typing import NamedTuple

import numpy as np

from brdf.albedos import albedos
from brdf.base import Brdf
from brdf.directions import direction, spherical
from brdf.quadrature import albedo_cells
from rayjit.runtime import muted

MOST_ALBEDO = 1.005
_ZENITHS = np.array([0, 15, 30, 45, 60, 70, 80, 85])
_GRID_ZENITHS = np.linspace(0.1, 89.8, 31)  # clear of the pole and the horizon, where many formulas have no value
_ROUNDING = 1e-9  # in 1/sr; a difference of equal terms may be this far below 0
_USUAL_BANDS = np.arange(380, 781, 25.0)
_CELLS, _FEW_CELLS = (40, 64), (24, 32)  # rings and sectors for a first, rough albedo
_ROUGH_SLACK = 5e-4
_SAFE_ALBEDO = 0.95
_ALBEDOS_REFINED = 3
_SAMPLES = 100_000


class Flaws(NamedTuple):
    """Each text names its angles."""

    not_finite: str | None
    negative: str | None
    albedo: float  # the greatest
    lit_from: str


@muted()
def flaws_of(model: Brdf) -> dict[str, str]:
    """A sentence for each sort of flaw that it has."""
    flaws = find_flaws(model, _USUAL_BANDS if model.is_spectral else None)
    too_bright = f"it reflects more than arrives: its albedo is {flaws.albedo:.3f} when lit from {flaws.lit_from}"
    found = {"finite": flaws.not_finite, "sign": flaws.negative, "energy": flaws.albedo > MOST_ALBEDO and too_bright}
    found["sampling"] = sampling_flaw(model)
    return {sort: text for sort, text in found.items() if text}


def find_flaws(model: Brdf, bands: np.ndarray | None, is_thorough: bool = False) -> Flaws:
    """In RGB, or at these wavelengths. Cells about the highlight serve the albedo, and an even grid finds the rest."""
    azimuths = np.arange(0, 360, 360 if model.is_isotropic else 45)
    theta, phi = (each.ravel() for each in np.meshgrid(_ZENITHS, azimuths, indexing="ij"))
    tried = []

    def finite_values(to_viewer: np.ndarray, to_light: np.ndarray) -> np.ndarray:
        values = model.evaluate_channels(to_viewer, to_light, bands)
        tried.append((to_viewer, to_light, values))
        return np.where(np.isfinite(values), values, 0)

    grid = np.meshgrid(_GRID_ZENITHS, np.arange(7, 360, 20), _GRID_ZENITHS + 0.03, azimuths[::2])
    theta_v, phi_v, theta_l, phi_l = (each.ravel() for each in grid)
    finite_values(direction(theta_v, phi_v), direction(theta_l, phi_l))
    cells = _CELLS if model.is_isotropic else _FEW_CELLS
    fineness = 1 if not is_thorough else 3 if bands is None else 2 if model.is_isotropic else 1
    rough = albedos(finite_values, direction(theta, phi), fineness * cells[0], fineness * cells[1], _ROUGH_SLACK).T
    to_viewer, to_light, values = map(np.concatenate, zip(*tried, strict=True))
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
    # A scene should load quickly, and only an albedo near 1 needs to be known finely there.
    refined = _ALBEDOS_REFINED if is_thorough else int(rough.max() > _SAFE_ALBEDO)
    return Flaws(not_finite, negative, *_greatest_albedo(model, theta, phi, bands, rough, refined))


def sampling_flaw(model: Brdf) -> str | None:
    """Where a model's own samples do not follow its own density, so that a render of it is biased.

    The means of two bounded functions of a sample are set against their integrals over the density.
    """
    if model.is_matte or not model.samples_itself:
        return None
    u, v = np.random.default_rng(0).random((2, _SAMPLES))
    for theta in (10, 45, 75):
        to_viewer = direction(theta, 30)
        drawn = model.sample(to_viewer, u, v)
        cosines = np.maximum(drawn[:, 2], 0)
        cells, weights = albedo_cells(to_viewer, 128, 192)
        at_samples, at_cells = (np.nan_to_num(np.abs(model.pdf(to_viewer, each))) for each in (drawn, cells))
        for level in 1e-30, np.quantile(at_samples, 0.75) + 1e-30:  # all directions; mainly the likeliest
            estimates = cosines * at_samples / (at_samples + level)
            expected = (weights * at_cells**2 / (at_cells + level)).sum()
            if abs(estimates.mean() - expected) > 5 * estimates.std() / np.sqrt(_SAMPLES) + 0.002 * expected:
                return f"from θv = {theta}°, the samples of `sample_lobe` do not follow `lobe_pdf`; renders are biased"
    return None


def angles_of(to_viewer: np.ndarray, to_light: np.ndarray) -> str:
    return "θl = {:.4g}°, φl = {:.4g}°, θv = {:.4g}°, φv = {:.4g}°".format(*spherical(to_light), *spherical(to_viewer))


def _greatest_albedo(
    model: Brdf, theta: np.ndarray, phi: np.ndarray, bands: np.ndarray | None, rough: np.ndarray, refined: int
) -> tuple[float, str]:
    """`rough` has one by channel and light. The few greatest are worked out finely."""
    found = []
    for light in np.argsort(-rough.max(axis=0).round(3), kind="stable")[: max(refined, 1)]:
        band = None if bands is None else bands[rough[:, light].argmax()]
        albedo = model.albedo(theta[light], phi[light], band).max() if refined else np.nan
        lit_from = f"θl = {theta[light]}°" + (f", φl = {phi[light]}°" if phi.any() else "")
        lit_from += "" if band is None else f" at {band:g} nm"
        found.append((float(albedo if np.isfinite(albedo) else rough[:, light].max()), lit_from))
    return max(found, key=lambda each: each[0])
