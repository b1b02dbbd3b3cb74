"""The microfacet model of glTF 2.0: GGX normals, height-correlated Smith masking and Schlick's Fresnel term."""

from dataclasses import dataclass
from typing import Any

from brdf.base import Analytic
from brdf.errors import BrdfError
from brdf.lanes import Reflectivity, from_rgb, pack_reflectivity
from brdf.models.glossy import choose_lobe_share, schlick
from brdf.reflectance import GGX, Reflectance
from rayjit.language import Vec, inline, splat, sqrt
from rayjit.memory import Memory
from rayjit.vectors import PI, dot, mix, normalize, polar, reflect, vec

DIELECTRIC = 0.04
SMOOTHEST = 1e-3  # the least α, the square of the roughness


@dataclass(frozen=True)
class Ggx(Analytic):
    """Give `diffuse` and `specular` (the reflectance head-on), or `base_color` and `metallic`."""

    diffuse: Reflectivity = 0.5
    specular: Reflectivity = DIELECTRIC
    roughness: float = 0.5
    base_color: Reflectivity | None = None
    metallic: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (0 <= self.roughness <= 1 and 0 <= self.metallic <= 1):
            raise BrdfError("roughness and metallic must lie between 0 and 1")
        if self.metallic and self.base_color is None:
            raise BrdfError("metallic needs a base_color")

    def pack(self, memory: Memory) -> dict[str, Any]:
        return {
            "kind": GGX,
            "diffuse": pack_reflectivity(self.diffuse if self.base_color is None else self.base_color),
            "specular": pack_reflectivity(self.specular),
            "roughness": self.roughness,
            "metallic": -1 if self.base_color is None else self.metallic,
        }


@inline
def aim(surface: Reflectance) -> None:
    # Light that the coat reflects head-on never reaches the matte base; `evaluate` adds the dependence on angle.
    if surface.parameters.metallic >= 0.0:
        surface.specular = mix(from_rgb(splat(DIELECTRIC), surface.lanes), surface.diffuse, surface.metallic)
        surface.diffuse *= (1.0 - surface.metallic) * (1.0 - DIELECTRIC)
    else:
        surface.diffuse *= 1.0 - surface.specular
    choose_lobe_share(surface, schlick(surface, surface.to_viewer.z))


@inline
def _alpha(surface: Reflectance) -> float:
    return max(surface.roughness * surface.roughness, SMOOTHEST)


@inline
def _normal_density(half: Vec, alpha: float) -> float:
    spread = (half.x * half.x + half.y * half.y) / alpha + half.z * half.z * alpha
    return 1.0 / (PI * spread * spread)


@inline
def _stretched_length(direction: Vec, alpha: float) -> float:
    return sqrt(alpha * alpha * (direction.x * direction.x + direction.y * direction.y) + direction.z * direction.z)


@inline
def evaluate(surface: Reflectance, to_light: Vec) -> Vec:
    to_viewer = surface.to_viewer
    alpha = _alpha(surface)
    half = normalize(to_light + to_viewer)
    cosine = min(dot(half, to_light), 1.0)
    masking = to_light.z * _stretched_length(to_viewer, alpha) + to_viewer.z * _stretched_length(to_light, alpha)
    grazing = (1.0 - cosine) * (1.0 - cosine)
    matte = surface.diffuse * ((1.0 - grazing * grazing * (1.0 - cosine)) / PI)
    return matte + schlick(surface, cosine) * (_normal_density(half, alpha) * 0.5 / max(masking, 1e-12))


@inline
def sample_lobe(surface: Reflectance, u: float, v: float) -> Vec:
    """Visible normals, by spherical caps (Dupuy and Benyoub 2023)."""
    stretch = vec(_alpha(surface), _alpha(surface), 1.0)
    viewer = normalize(surface.to_viewer * stretch)
    on_cap = polar((1.0 - u) * (1.0 + viewer.z) - viewer.z, v)
    return reflect(surface.to_viewer, normalize((on_cap + viewer) * stretch))


@inline
def lobe_pdf(surface: Reflectance, to_light: Vec) -> float:
    to_viewer = surface.to_viewer
    alpha = _alpha(surface)
    density = _normal_density(normalize(to_light + to_viewer), alpha)
    return density * 0.5 / (to_viewer.z + _stretched_length(to_viewer, alpha))
