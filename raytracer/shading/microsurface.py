"""Frosted glass: a ray's random walk among the microfacets of a rough surface (Heitz and others 2016).

A ray goes on from facet to facet until it leaves, so no energy is lost however rough the glass is.
"""

from typing import Any

from brdf.base import Brdf
from brdf.lanes import ColourValue
from brdf.microfacets import normal_density, stretched_length, visible_normal
from brdf.reflectance import Reflectance
from rayjit.language import Struct, Vec, inline, noinline, power
from rayjit.memory import Memory
from rayjit.vectors import dot, normalize, reflect, vec
from raytracer.geometry.surface import Surface
from raytracer.sampling.sequences import uniform
from raytracer.shading.records import Specular
from raytracer.shading.specular import fresnel, refract, refracted_cosine

_MOST_FACETS = 200


class Walk(Struct):
    """In the surface's frame, but with z towards the side that the ray is on now."""

    direction: Vec  # of travel
    height: float  # as the share of the microsurface that lies below
    alpha: float
    eta: float  # the index on the other side over that on this
    side: float  # 1 if z is the normal on the side that the ray came from, and −1 if it is the opposite
    is_sheet: bool  # a pane: two rough faces, with no distance between them
    is_in_sheet: bool
    facets: int  # met so far
    key: int  # of its random numbers


@inline
def _flipped(direction: Vec) -> Vec:
    return direction * vec(1.0, 1.0, -1.0)


@inline
def _smith_lambda(direction: Vec, alpha: float) -> float:
    return 0.5 * (stretched_length(direction, alpha) / direction.z - 1.0)


@inline
def start_walk(walk: Walk, specular: Specular, eta: float, direction: Vec, key: int) -> None:
    walk.direction = normalize(vec(direction.x, direction.y, min(direction.z, -1e-4)))
    walk.height = 1.0
    walk.alpha = specular.alpha
    walk.is_sheet = not specular.is_entered
    walk.eta = specular.ior if walk.is_sheet else eta
    walk.side = 1.0
    walk.is_in_sheet = False
    walk.facets = 0
    walk.key = key


@noinline
def meets_facet(walk: Walk) -> bool:
    """Move to the next facet, or leave."""
    while walk.facets < _MOST_FACETS:
        walk.facets += 1
        smith = _smith_lambda(walk.direction, walk.alpha)
        unblocked = 1.0 - uniform(walk.key, 4 * walk.facets)
        if walk.direction.z < 0.0 or unblocked > power(walk.height, smith):
            walk.height = min(walk.height * power(unblocked, -1.0 / smith), 1.0)
            return True
        if not walk.is_in_sheet:
            return False
        walk.direction = _flipped(walk.direction)
        walk.side = -walk.side
        walk.height = 1.0
    return False


@noinline
def leave_facet(walk: Walk, u: float, v: float) -> None:
    """`u` and `v` choose the first facet's normal."""
    if walk.facets > 1:
        u = uniform(walk.key, 4 * walk.facets + 1)
        v = uniform(walk.key, 4 * walk.facets + 2)
    to_viewer = -walk.direction
    normal = visible_normal(to_viewer, walk.alpha, u, v)
    if uniform(walk.key, 4 * walk.facets + 3) < fresnel(dot(to_viewer, normal), walk.eta):
        walk.direction = reflect(to_viewer, normal)
        return
    walk.direction = _flipped(refract(to_viewer, normal, walk.eta))
    walk.height = 1.0 - walk.height
    walk.eta = 1.0 / walk.eta
    walk.side = -walk.side
    walk.is_in_sheet = walk.is_sheet and not walk.is_in_sheet


@inline
def leaving_direction(walk: Walk, x: Vec, y: Vec, surface: Surface) -> Vec:
    """In the world. A shading normal may send it to the wrong side of the face, from where it is mirrored back."""
    direction = x * walk.direction.x + y * walk.direction.y + surface.shading_normal * (walk.direction.z * walk.side)
    return direction - surface.normal * (2.0 * walk.side * min(dot(direction, surface.normal) * walk.side, 0.0))


class FacetFields(Struct):
    to_viewer: Vec  # in the walk's frame
    height: float
    alpha: float
    eta: float
    goes_through: bool


class Facet(Brdf, FacetFields):
    """The light that one step of a walk takes from one side, as a BRDF of that side. `diffuse` multiplies it."""

    is_always_isotropic = True

    def _own_fields(self, memory: Memory) -> dict[str, Any]:
        return {}

    def colour_parameters(self) -> dict[str, ColourValue]:
        return {"diffuse": 1.0}

    @inline
    def prepare(self, surface: Reflectance) -> None:
        surface.lobe_share = 1.0

    @inline
    def normal_for(self, to_light: Vec) -> Vec:
        if not self.goes_through:
            return normalize(self.to_viewer + to_light)
        return normalize(self.to_viewer + _flipped(to_light) * self.eta) * (1.0 if self.eta < 1.0 else -1.0)

    @inline
    def f(self, surface: Reflectance, to_light: Vec) -> Vec:
        reflected = fresnel(max(dot(self.to_viewer, self.normal_for(to_light)), 0.0), self.eta)
        share = 1.0 - reflected if self.goes_through else reflected
        height = 1.0 - self.height if self.goes_through else self.height
        unblocked = power(
            max(height, 1e-30), _smith_lambda(to_light, self.alpha)
        )  # rounding can make that power negative
        return surface.own[0] * (share * unblocked * self.lobe_pdf(surface, to_light) / to_light.z)

    @inline
    def sample_lobe(self, surface: Reflectance, u: float, v: float) -> Vec:
        normal = visible_normal(self.to_viewer, self.alpha, u, v)
        if not self.goes_through:
            return reflect(self.to_viewer, normal)
        if refracted_cosine(dot(self.to_viewer, normal), self.eta) <= 0.0:
            return vec(0.0, 0.0, -1.0)
        return _flipped(refract(self.to_viewer, normal, self.eta))

    @inline
    def lobe_pdf(self, surface: Reflectance, to_light: Vec) -> float:
        normal = self.normal_for(to_light)
        before = dot(self.to_viewer, normal)
        if normal.z <= 0.0 or before <= 0.0:
            return 0.0
        shown = 0.5 * (self.to_viewer.z + stretched_length(self.to_viewer, self.alpha))
        visible = normal_density(normal, self.alpha) / max(shown, 1e-12)
        if not self.goes_through:
            return 0.25 * visible
        after = max(-dot(_flipped(to_light), normal), 0.0)
        spread = before / self.eta - after
        return visible * before * after / max(spread * spread, 1e-12)
