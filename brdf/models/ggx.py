"""The microfacet model of glTF 2.0: GGX normals, height-correlated Smith masking and Schlick's Fresnel term."""

from collections.abc import Collection
from typing import Annotated, Any

from brdf.analytic import Analytic, model
from brdf.errors import ParameterError
from brdf.microfacets import SMOOTHEST, normal_density, stretched_length, visible_normal
from brdf.models.glossy import lobe_share, schlick
from brdf.parameters import Between, Coloured, Reflectivity, Share
from brdf.reflectance import Reflectance
from rayjit.language import Struct, Vec, inline
from rayjit.memory import Memory
from rayjit.vectors import PI, dot, mix, normalize, reflect

DIELECTRIC = 0.04


class _Form(Struct):
    has_base_color: bool


@model("ggx")
class Ggx(Analytic, _Form):
    """Microfacets. Give `diffuse` and `specular` (the reflectance head-on), or `base_color` and `metallic`."""

    has_matte_term = is_always_isotropic = True

    diffuse: Reflectivity = 0.5
    specular: Reflectivity = DIELECTRIC
    roughness: Share = 0.5
    base_color: Annotated[Any, Coloured(replaces="diffuse")] = None
    metallic: Annotated[float, Between(0, 1, is_fitted=False)] = 0
    dielectric: Annotated[Any, Coloured(replaces="specular"), "With `base_color`: its non-metal's `specular`."] = None

    @classmethod
    def check_together(cls, given: Collection[str]) -> None:
        metal = [name for name in ("base_color", "metallic", "dielectric") if name in given]
        for name in ("diffuse", "specular"):
            if metal and name in given:
                raise ParameterError(name, f"cannot stand beside `{metal[0]}`: they belong to different forms of ggx")
        if metal and "base_color" not in metal:
            raise ParameterError(metal[0], "needs a `base_color`")

    def _own_fields(self, memory: Memory) -> dict[str, Any]:
        return super()._own_fields(memory) | {"has_base_color": self.base_color is not None}

    @inline
    def prepare(self, surface: Reflectance) -> None:
        # Light that the coat reflects head-on never reaches the matte base; `f` adds the dependence on angle.
        if self.has_base_color:
            dielectric = self.specular
            self.specular = mix(dielectric, self.diffuse, self.metallic)
            self.diffuse *= (1.0 - self.metallic) * (1.0 - dielectric)
        else:
            self.diffuse *= 1.0 - self.specular
        surface.lobe_share = lobe_share(self.diffuse, schlick(self.specular, surface.to_viewer.z, surface.lanes))

    @inline
    def alpha(self) -> float:
        return max(self.roughness * self.roughness, SMOOTHEST)

    @inline
    def f(self, surface: Reflectance, to_light: Vec) -> Vec:
        to_viewer = surface.to_viewer
        alpha = self.alpha()
        half = normalize(to_light + to_viewer)
        cosine = min(dot(half, to_light), 1.0)
        masking = to_light.z * stretched_length(to_viewer, alpha) + to_viewer.z * stretched_length(to_light, alpha)
        grazing = (1.0 - cosine) * (1.0 - cosine)
        matte = self.diffuse * ((1.0 - grazing * grazing * (1.0 - cosine)) / PI)
        lobe = normal_density(half, alpha) * 0.5 / max(masking, 1e-12)
        return matte + schlick(self.specular, cosine, surface.lanes) * lobe

    @inline
    def sample_lobe(self, surface: Reflectance, u: float, v: float) -> Vec:
        return reflect(surface.to_viewer, visible_normal(surface.to_viewer, self.alpha(), u, v))

    @inline
    def lobe_pdf(self, surface: Reflectance, to_light: Vec) -> float:
        to_viewer = surface.to_viewer
        density = normal_density(normalize(to_light + to_viewer), self.alpha())
        return density * 0.5 / (to_viewer.z + stretched_length(to_viewer, self.alpha()))
