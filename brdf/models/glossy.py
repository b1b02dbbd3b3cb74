"""What Phong and Blinn share: a matte term, and a cosine-power lobe weighted by W(θ)."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike

from brdf import queries
from brdf.analytic import Analytic, with_parameters
from brdf.lanes import Wavelengths, from_rgb
from brdf.parameters import Between, ByIncidence, Reflectivity
from brdf.reflectance import Reflectance
from rayjit.language import Int32, Pointer, Struct, Vec, acos, inline, power, splat
from rayjit.memory import Memory
from rayjit.vectors import TWO_PI, clamp, lane_sum, polar

MAX_EXPONENT = 100_000  # beyond it, single precision cannot resolve the lobe


class _Weighting(Struct):
    is_schlick: bool
    curve_length: Int32
    curve: Pointer[float]  # angles in radians, then as many factors; or null


@with_parameters
class Glossy(Analytic, _Weighting):
    has_matte_term = is_always_isotropic = True

    diffuse: Reflectivity = 0.5
    specular: Reflectivity = 0.2
    exponent: Annotated[float, Between(0, MAX_EXPONENT)] = 40
    specular_weight: Annotated[Any, ByIncidence(), "W(θ): `schlick`, or factors by angle."] = None

    def weight(self, theta: ArrayLike) -> np.ndarray:
        """W(θ), which stands in place of ks, for θ in degrees; RGB on a last axis."""
        return self._ask(queries.WEIGHT, (0, 0, 1), np.multiply.outer(np.cos(np.radians(theta)), (0, 0, 1)))

    def _own_fields(self, memory: Memory) -> dict[str, Any]:
        fields = super()._own_fields(memory) | {"is_schlick": self.specular_weight == "schlick"}
        if isinstance(self.specular_weight, Mapping):
            angles, factors = zip(*sorted(self.specular_weight.items()), strict=True)
            fields.update(curve_length=len(angles), curve=[*np.radians(angles), *factors])
        return fields

    @abstractmethod
    def highlight(self, surface: Reflectance, to_light: Vec) -> float:
        """A kernel: the lobe, with a peak of 1."""

    @inline
    def weight_at(self, surface: Reflectance, cos_theta: float) -> Vec:
        """W(θ)"""
        if self.is_schlick:
            return schlick(self.specular, cos_theta, surface.lanes)
        if not self.curve:
            return self.specular
        angles = self.curve
        factors = angles + self.curve_length
        theta = acos(clamp(cos_theta, 0.0, 1.0))
        above = 0
        while above < self.curve_length - 1 and angles[above] < theta:
            above += 1
        below = max(above - 1, 0)
        share = clamp((theta - angles[below]) / max(angles[above] - angles[below], 1e-9), 0.0, 1.0)
        return self.specular * (factors[below] + (factors[above] - factors[below]) * share)

    @inline
    def prepare(self, surface: Reflectance) -> None:
        surface.lobe_share = lobe_share(self.diffuse, self.weight_at(surface, surface.to_viewer.z))

    @inline
    def classic_terms(self, surface: Reflectance, to_light: Vec, cosine: float) -> tuple[Vec, Vec]:
        return self.diffuse * cosine, self.weight_at(surface, cosine) * self.highlight(surface, to_light)


@inline
def schlick(head_on: Vec, cos_theta: float, lanes: Wavelengths) -> Vec:
    grazing = 1.0 - cos_theta
    fifth = grazing * grazing * (grazing * grazing) * grazing
    return head_on + (from_rgb(splat(1.0), lanes) - head_on) * fifth


@inline
def lobe_share(diffuse: Vec, lobe: Vec) -> float:
    """Sample each term by its strength, but never starve one: W(θ) changes across the lobe."""
    matte = lane_sum(abs(diffuse))
    glossy = lane_sum(abs(lobe))
    return clamp(glossy / (matte + glossy), 0.25, 0.9) if matte > 0.0 else 1.0


@inline
def square_to_cosine_power(exponent: float, u: float, v: float) -> Vec:
    return polar(power(1.0 - u, 1.0 / (exponent + 1.0)), v)


@inline
def cosine_power(cosine: float, exponent: float) -> float:
    return power(min(cosine, 1.0), exponent) if cosine > 0.0 else 0.0


@inline
def cosine_power_pdf(cosine: float, exponent: float) -> float:
    return (exponent + 1.0) / TWO_PI * cosine_power(cosine, exponent)
