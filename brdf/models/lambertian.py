"""f = kd / π"""

from brdf.analytic import Analytic, model
from brdf.parameters import Reflectivity
from brdf.reflectance import Reflectance
from rayjit.language import Vec, inline, splat
from rayjit.vectors import PI


@model("lambertian")
class Lambertian(Analytic):
    """A matte surface, which reflects the share `diffuse` alike in all directions."""

    is_matte = has_matte_term = is_always_isotropic = True

    diffuse: Reflectivity = 0.5

    @inline
    def f(self, surface: Reflectance, to_light: Vec) -> Vec:
        return self.diffuse * (1.0 / PI)

    @inline
    def classic_terms(self, surface: Reflectance, to_light: Vec, cosine: float) -> tuple[Vec, Vec]:
        return self.diffuse * cosine, splat(0.0)
