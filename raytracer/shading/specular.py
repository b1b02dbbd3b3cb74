# mypy: disable-error-code="empty-body"
"""Surfaces that send a ray on in one direction. They have no BRDF to evaluate; each is a module of `speculars`."""

from typing import ClassVar, NamedTuple

from rayjit.kinds import Family
from rayjit.language import Kind, Vec, inline, sqrt
from rayjit.vectors import dot, reflect
from raytracer.geometry.surface import Surface
from raytracer.shading.records import Specular

SPECULARS = Family(Specular, "raytracer.shading.speculars")


class Scattered(NamedTuple):
    direction: Vec
    weight: Vec  # the share of the power, which is the same whichever way the path is traced
    eta: float  # the index of refraction ahead over that behind; radiance is also divided by its square
    is_straight: bool  # through a pane, as shadow rays go too


class SpecularKind(Kind):
    """A subclass gives `scatter`. Its `colour` is textured already, and `u` is a uniform number."""

    family = SPECULARS
    is_entered: ClassVar[bool] = False  # rays go on inside its object
    passes_shadow_rays: ClassVar[bool] = False  # by its `transmittance`

    @inline
    def transmittance(self, specular: Specular, cosine: float) -> float:
        """The share that goes straight on, before its colour."""
        return 0.0


@SPECULARS.switch
def scatter(specular: Specular, surface: Surface, colour: Vec, to_viewer: Vec, u: float) -> Scattered: ...
@SPECULARS.switch
def transmittance(specular: Specular, cosine: float) -> float: ...


@inline
def usable_normal(surface: Surface, to_viewer: Vec) -> Vec:
    """The shading normal, unless that would reflect the ray into the surface."""
    normal = surface.shading_normal
    if dot(reflect(to_viewer, normal), surface.normal) <= 0.0 or dot(to_viewer, normal) <= 0.0:
        return surface.normal
    return normal


@inline
def fresnel(cosine: float, ior: float) -> tuple[float, float]:
    """The share of unpolarised light that is reflected, and the cosine of the refracted ray."""
    square = 1.0 - (1.0 - cosine * cosine) / (ior * ior)
    if square <= 0.0:
        return 1.0, 0.0
    refracted = sqrt(square)
    across = (cosine - ior * refracted) / (cosine + ior * refracted)
    along = (ior * cosine - refracted) / (ior * cosine + refracted)
    return 0.5 * (across * across + along * along), refracted
