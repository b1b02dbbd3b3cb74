"""The surface of a solid glass."""

from rayjit.language import Vec, inline, splat
from raytracer.shading.records import Specular
from raytracer.shading.specular import Incidence, SpecularKind, Split, fresnel


class Glass(SpecularKind):
    is_entered = True

    @inline
    def split(self, specular: Specular, colour: Vec, incidence: Incidence) -> Split:
        share = fresnel(incidence.cosine, incidence.eta)
        return Split(splat(share), colour * (1.0 - share), share)
