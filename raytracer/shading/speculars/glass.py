"""The surface of a solid glass, with air outside."""

from rayjit.language import Vec, inline, splat
from rayjit.vectors import dot, normalize, reflect
from raytracer.geometry.surface import Surface
from raytracer.shading.records import Specular
from raytracer.shading.specular import Scattered, SpecularKind, fresnel, usable_normal


class Glass(SpecularKind):
    is_entered = True

    ior: float

    @inline
    def scatter(self, specular: Specular, surface: Surface, colour: Vec, to_viewer: Vec, u: float) -> Scattered:
        normal = usable_normal(surface, to_viewer)
        cosine = min(dot(to_viewer, normal), 1.0)
        eta = self.ior if surface.is_front else 1.0 / self.ior
        share, refracted = fresnel(cosine, eta)
        if u < share:
            return Scattered(reflect(to_viewer, normal), splat(1.0), 1.0, False)
        return Scattered(normalize(normal * (cosine / eta - refracted) - to_viewer / eta), colour, eta, False)
