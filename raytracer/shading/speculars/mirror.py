"""A perfect mirror."""

from rayjit.language import Vec, inline
from rayjit.vectors import reflect
from raytracer.geometry.surface import Surface
from raytracer.shading.records import Specular
from raytracer.shading.specular import Scattered, SpecularKind, usable_normal


class Mirror(SpecularKind):
    @inline
    def scatter(self, specular: Specular, surface: Surface, colour: Vec, to_viewer: Vec, u: float) -> Scattered:
        return Scattered(reflect(to_viewer, usable_normal(surface, to_viewer)), colour, 1.0, False)
