"""What Phong and Blinn share: a matte term, and a cosine-power lobe weighted by W(θ)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from brdf.base import Analytic
from brdf.errors import BrdfError
from brdf.lanes import Reflectivity, from_rgb, pack_reflectivity
from brdf.reflectance import CONSTANT_WEIGHT, CURVE_WEIGHT, SCHLICK_WEIGHT, Reflectance
from rayjit.language import Vec, acos, inline, power, splat
from rayjit.memory import Memory
from rayjit.vectors import TWO_PI, clamp, lane_sum, polar

MAX_EXPONENT = 100_000  # beyond it, single precision cannot resolve the lobe


@dataclass(frozen=True)
class Glossy(Analytic):
    kind: ClassVar[int]

    diffuse: Reflectivity = 0.5
    specular: Reflectivity = 0.2
    exponent: float = 40
    specular_weight: Literal["schlick"] | Mapping[float, float] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.exponent <= MAX_EXPONENT:
            raise BrdfError(f"exponent must lie between 0 and {MAX_EXPONENT}, not {self.exponent}")
        curve = self.specular_weight
        if curve not in (None, "schlick") and not (
            isinstance(curve, Mapping) and curve and all(0 <= at <= 90 and 0 <= w < np.inf for at, w in curve.items())
        ):
            raise BrdfError("specular_weight must be 'schlick', or map angles from 0 to 90 to factors of 0 or more")

    def weight(self, theta: ArrayLike) -> np.ndarray:
        """W(θ), which stands in place of ks, for θ in degrees; RGB on a last axis."""
        from brdf.queries import specular_weights

        return specular_weights(self, np.cos(np.radians(theta)))

    def pack(self, memory: Memory) -> dict[str, Any]:
        fields = {
            "kind": self.kind,
            "diffuse": pack_reflectivity(self.diffuse),
            "specular": pack_reflectivity(self.specular),
            "exponent": self.exponent,
            "weighting": SCHLICK_WEIGHT if self.specular_weight == "schlick" else CONSTANT_WEIGHT,
        }
        if isinstance(self.specular_weight, Mapping):
            angles, factors = zip(*sorted(self.specular_weight.items()), strict=True)
            fields.update(weighting=CURVE_WEIGHT, curve_length=len(angles), curve=[*np.radians(angles), *factors])
        return fields


@inline
def schlick(surface: Reflectance, cos_theta: float) -> Vec:
    grazing = 1.0 - cos_theta
    fifth = grazing * grazing * (grazing * grazing) * grazing
    return surface.specular + (from_rgb(splat(1.0), surface.lanes) - surface.specular) * fifth


@inline
def specular_weight(surface: Reflectance, cos_theta: float) -> Vec:
    """W(θ)"""
    parameters = surface.parameters
    if parameters.weighting == CONSTANT_WEIGHT:
        return surface.specular
    if parameters.weighting == SCHLICK_WEIGHT:
        return schlick(surface, cos_theta)
    angles = parameters.curve
    factors = angles + parameters.curve_length
    theta = acos(clamp(cos_theta, 0.0, 1.0))
    above = 0
    while above < parameters.curve_length - 1 and angles[above] < theta:
        above += 1
    below = max(above - 1, 0)
    share = clamp((theta - angles[below]) / max(angles[above] - angles[below], 1e-9), 0.0, 1.0)
    return surface.specular * (factors[below] + (factors[above] - factors[below]) * share)


@inline
def choose_lobe_share(surface: Reflectance, lobe: Vec) -> None:
    """Sample each term by its strength, but never starve one: W(θ) changes across the lobe."""
    matte, glossy = lane_sum(abs(surface.diffuse)), lane_sum(abs(lobe))
    surface.lobe_share = clamp(glossy / (matte + glossy), 0.25, 0.9) if matte > 0.0 else 1.0


@inline
def square_to_cosine_power(exponent: float, u: float, v: float) -> Vec:
    return polar(power(1.0 - u, 1.0 / (exponent + 1.0)), v)


@inline
def cosine_power(cosine: float, exponent: float) -> float:
    return power(min(cosine, 1.0), exponent) if cosine > 0.0 else 0.0


@inline
def cosine_power_pdf(cosine: float, exponent: float) -> float:
    return (exponent + 1.0) / TWO_PI * cosine_power(cosine, exponent)
