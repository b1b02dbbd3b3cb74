"""f = kd/π + W(θ) · (n + 2)/(2π) · max(R·V, 0)ⁿ"""

from brdf.analytic import model
from brdf.models.glossy import Glossy, cosine_power, cosine_power_pdf, square_to_cosine_power
from brdf.reflectance import Reflectance
from rayjit.language import Vec, inline
from rayjit.vectors import PI, TWO_PI, dot, frame_around, length, to_world, vec


@inline
def _mirrored(direction: Vec) -> Vec:
    return vec(-direction.x, -direction.y, direction.z)


@model("phong")
class Phong(Glossy):
    """A matte term plus a lobe about the mirror direction, which reflects `specular` at normal incidence."""

    @inline
    def highlight(self, surface: Reflectance, to_light: Vec) -> float:
        """(R·V)ⁿ"""
        return cosine_power(dot(_mirrored(to_light), surface.to_viewer), self.exponent)

    @inline
    def f(self, surface: Reflectance, to_light: Vec) -> Vec:
        weight = self.weight_at(surface, 0.5 * length(to_light + surface.to_viewer))
        lobe = (self.exponent + 2.0) / TWO_PI * self.highlight(surface, to_light)
        return self.diffuse * (1.0 / PI) + weight * lobe

    @inline
    def sample_lobe(self, surface: Reflectance, u: float, v: float) -> Vec:
        around_mirror = square_to_cosine_power(self.exponent, u, v)
        return to_world(frame_around(_mirrored(surface.to_viewer)), around_mirror)

    @inline
    def lobe_pdf(self, surface: Reflectance, to_light: Vec) -> float:
        return cosine_power_pdf(dot(_mirrored(to_light), surface.to_viewer), self.exponent)
