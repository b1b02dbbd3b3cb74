"""A BRDF of one's own: a matte term, and a sheen that grows towards grazing angles."""

from typing import Annotated

import brdf
from rayjit.language import Vec, inline, power
from rayjit.vectors import PI, normalize


@brdf.model("velvet")
class Velvet(brdf.Analytic):
    """Cloth with a pile."""

    diffuse: brdf.Reflectivity = 0.3
    sheen: brdf.Reflectivity = 0.3
    sharpness: Annotated[float, brdf.Between(1, 50)] = 3

    @inline
    def f(self, surface: brdf.Reflectance, to_light: Vec) -> Vec:
        half = normalize(to_light + surface.to_viewer)
        lean = power(max(1.0 - half.z * half.z, 0.0), 0.5 * self.sharpness)
        return (self.diffuse + self.sheen * (lean * (self.sharpness + 2.0) / 2.0)) / PI
