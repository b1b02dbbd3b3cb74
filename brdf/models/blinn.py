"""f = kd/π + W(θ) · (n + 2)(n + 4)/(8π(2^(−n/2) + n)) · (N·H)ⁿ"""

from brdf.analytic import model
from brdf.models.glossy import Glossy, cosine_power, cosine_power_pdf, square_to_cosine_power
from brdf.reflectance import Reflectance
from rayjit.language import Vec, inline, power
from rayjit.vectors import PI, dot, length, normalize, reflect


@model("blinn")
class Blinn(Glossy):
    """A matte term plus a lobe of half vectors about the normal, which reflects `specular` at normal incidence."""

    @inline
    def highlight(self, surface: Reflectance, to_light: Vec) -> float:
        """(N·H)ⁿ"""
        return cosine_power(normalize(to_light + surface.to_viewer).z, self.exponent)

    @inline
    def f(self, surface: Reflectance, to_light: Vec) -> Vec:
        n = self.exponent
        tail = power(2.0, -0.5 * n) if n < 50.0 else 0.0
        weight = self.weight_at(surface, 0.5 * length(to_light + surface.to_viewer))
        lobe = (n + 2.0) * (n + 4.0) / (8.0 * PI * (tail + n)) * self.highlight(surface, to_light)
        return self.diffuse * (1.0 / PI) + weight * lobe

    @inline
    def sample_lobe(self, surface: Reflectance, u: float, v: float) -> Vec:
        return reflect(surface.to_viewer, square_to_cosine_power(self.exponent, u, v))

    @inline
    def lobe_pdf(self, surface: Reflectance, to_light: Vec) -> float:
        half = normalize(to_light + surface.to_viewer)
        return cosine_power_pdf(half.z, self.exponent) / (4.0 * max(dot(half, to_light), 1e-12))
