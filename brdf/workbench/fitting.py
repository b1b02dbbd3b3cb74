"""The formula that comes nearest to a measurement."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from brdf.base import Brdf, direction
from brdf.errors import BrdfError
from brdf.models.blinn import Blinn
from brdf.models.ggx import Ggx
from brdf.models.glossy import MAX_EXPONENT
from brdf.models.lambertian import Lambertian
from brdf.models.phong import Phong
from brdf.quadrature import light_cells

MODELS: dict[str, Any] = {"lambertian": Lambertian, "phong": Phong, "blinn": Blinn, "ggx": Ggx}
_STEEPEST = 75  # measurements beyond it are seldom to be trusted


@dataclass(frozen=True)
class Fit:
    model: Brdf
    material: dict[str, Any]  # as a scene file has it
    error: float  # ∫|fit − source| cos θl dω over ∫|source| cos θl dω: the share of reflected light that is misplaced

    @property
    def yaml(self) -> str:
        return "{" + ", ".join(f"{key}: {value}" for key, value in self.material.items()) + "}"


def fit(source: Brdf, model: str = "blinn", *, schlick: bool = False) -> Fit:
    """Fit "lambertian", "phong", "blinn" or "ggx" in RGB. `schlick` gives Phong and Blinn Schlick's W(θ)."""
    if model not in MODELS:
        raise BrdfError(f"the model must be one of {', '.join(MODELS)}, not {model!r}")
    to_viewer, to_light, weights = _pairs(source.is_isotropic)
    target = source.evaluate_directions(to_viewer, to_light)
    albedo = np.clip(np.pi * weights @ target, 0, 1)
    fixed = {"specular_weight": "schlick"} if schlick and model in ("phong", "blinn") else {}
    settings = {"diffuse": albedo}
    if model != "lambertian":
        from scipy.optimize import least_squares

        # Comparing square roots gives the highlight and the matte part a say in proportion to the light in each.
        level = max(albedo.mean(), 1e-6)
        wanted = np.sqrt(np.maximum(target, 0) / level + 0.01)
        root_weights = np.sqrt(weights)[:, None]

        def residuals(shifted: np.ndarray) -> np.ndarray:
            values = MODELS[model](**_settings(model, shifted - 1), **fixed).evaluate_directions(to_viewer, to_light)
            return ((np.sqrt(values / level + 0.01) - wanted) * root_weights).ravel()

        # The unknowns run from 1 to 2, which makes relative steps large enough for single precision.
        starts = [1 + np.array([*0.7 * albedo, *0.3 * albedo, width]) for width in (0.2, 0.45, 0.7)]
        trials = [least_squares(residuals, x, bounds=(1, 2), diff_step=1e-4, gtol=1e-12, max_nfev=40) for x in starts]
        settings = _settings(model, min(trials, key=lambda trial: trial.cost).x - 1)
    rounded = {name: np.round(value, 2 if name == "exponent" else 4).tolist() for name, value in settings.items()}
    fitted = MODELS[model](**rounded, **fixed)
    misplaced = weights @ np.abs(fitted.evaluate_directions(to_viewer, to_light) - target).sum(axis=1)
    error = misplaced / max(weights @ np.abs(target).sum(axis=1), 1e-30)
    return Fit(fitted, {"type": model, **rounded, **fixed}, float(error))


def _settings(model: str, unknowns: np.ndarray) -> dict[str, Any]:
    shares = np.clip(unknowns, 0, 1)
    shape = {"roughness": shares[6]} if model == "ggx" else {"exponent": (MAX_EXPONENT + 0.5) ** shares[6] - 1}
    return {"diffuse": shares[:3], "specular": shares[3:6], **shape}


def _pairs(isotropic: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Viewers, lights, and weights that sum to 1."""
    zeniths = np.arange(5, _STEEPEST, 10)
    viewers = direction(zeniths, 0 if isotropic else 137.5 * np.arange(len(zeniths)))
    to_light, weights = light_cells(viewers, 48, 24)
    weights *= np.sin(np.radians(2 * zeniths))[:, None, None]
    kept = to_light[..., 2] > np.cos(np.radians(_STEEPEST))
    to_viewer = np.broadcast_to(viewers[:, None, None], to_light.shape)
    return to_viewer[kept], to_light[kept], weights[kept] / weights[kept].sum()
