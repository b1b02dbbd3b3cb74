"""A perfect mirror."""

from rayjit.language import Vec, inline, splat
from raytracer.shading.records import Specular
from raytracer.shading.specular import Incidence, SpecularKind, Split


class Mirror(SpecularKind):
    @inline
    def split(self, specular: Specular, colour: Vec, incidence: Incidence) -> Split:
        return Split(colour, splat(0.0), 1.0)
