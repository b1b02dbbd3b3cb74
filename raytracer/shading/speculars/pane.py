"""A sheet of glass so thin that it bends nothing."""

from rayjit.language import Vec, inline, splat
from rayjit.vectors import dot, reflect
from raytracer.geometry.surface import Surface
from raytracer.shading.records import Specular
from raytracer.shading.specular import Scattered, SpecularKind, fresnel, usable_normal


class Pane(SpecularKind):
    passes_shadow_rays = True

    ior: float

    @inline
    def reflectance(self, cosine: float) -> float:
        """Of both faces, with all the reflections between them."""
        once = fresnel(cosine, self.ior)[0]
        return 2.0 * once / (1.0 + once)

    @inline
    def transmittance(self, specular: Specular, cosine: float) -> float:
        return 1.0 - self.reflectance(cosine)

    @inline
    def scatter(self, specular: Specular, surface: Surface, colour: Vec, to_viewer: Vec, u: float) -> Scattered:
        if u < self.reflectance(dot(to_viewer, surface.normal)):
            return Scattered(reflect(to_viewer, usable_normal(surface, to_viewer)), splat(1.0), 1.0, False)
        return Scattered(-to_viewer, colour, 1.0, True)
