"""f = kd/π + W(θ) · (n + 2)(n + 4)/(8π(2^(−n/2) + n)) · (N·H)ⁿ"""

from brdf.models.glossy import Glossy, cosine_power, cosine_power_pdf, specular_weight, square_to_cosine_power
from brdf.reflectance import BLINN, Reflectance
from rayjit.language import Vec, inline, power
from rayjit.vectors import PI, dot, length, normalize, reflect


class Blinn(Glossy):
    """A matte term plus a lobe of half vectors about the normal, which reflects `specular` at normal incidence."""

    kind = BLINN


@inline
def highlight(surface: Reflectance, to_light: Vec) -> float:
    """(N·H)ⁿ"""
    return cosine_power(normalize(to_light + surface.to_viewer).z, surface.parameters.exponent)


@inline
def evaluate(surface: Reflectance, to_light: Vec) -> Vec:
    n = surface.parameters.exponent
    tail = power(2.0, -0.5 * n) if n < 50.0 else 0.0
    weight = specular_weight(surface, 0.5 * length(to_light + surface.to_viewer))
    lobe = (n + 2.0) * (n + 4.0) / (8.0 * PI * (tail + n)) * highlight(surface, to_light)
    return surface.diffuse * (1.0 / PI) + weight * lobe


@inline
def sample_lobe(surface: Reflectance, u: float, v: float) -> Vec:
    return reflect(surface.to_viewer, square_to_cosine_power(surface.parameters.exponent, u, v))


@inline
def lobe_pdf(surface: Reflectance, to_light: Vec) -> float:
    half = normalize(to_light + surface.to_viewer)
    return cosine_power_pdf(half.z, surface.parameters.exponent) / (4.0 * max(dot(half, to_light), 1e-12))
