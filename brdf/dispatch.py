"""Any BRDF, from a kernel: `begin`, `aim`, then `evaluate`, `sample` and `pdf` as often as needed.

f excludes the cosine. Sampling mixes the cosine hemisphere with the kind's own lobe, in the share that `aim` chose.
"""

from brdf.lanes import Wavelengths, reflected
from brdf.models import blinn, ggx, lobes, phong, rgl, table
from brdf.models.glossy import choose_lobe_share, specular_weight
from brdf.models.lambertian import cosine_hemisphere_pdf, square_to_cosine_hemisphere
from brdf.reflectance import BLINN, GGX, LAMBERTIAN, PHONG, RGL, TABLE, Parameters, Reflectance
from rayjit.language import Vec, inline, noinline, splat
from rayjit.vectors import ALMOST_ONE, PI


@inline
def begin(surface: Reflectance, parameters: Parameters, lanes: Wavelengths) -> None:
    surface.parameters = parameters
    surface.lanes = lanes
    surface.diffuse = reflected(parameters.diffuse, lanes)
    surface.specular = reflected(parameters.specular, lanes)
    surface.roughness = parameters.roughness
    surface.metallic = parameters.metallic


@inline
def is_matte(surface: Reflectance) -> bool:
    return surface.parameters.kind == LAMBERTIAN


@inline
def aim(surface: Reflectance, to_viewer: Vec) -> None:
    """Fix the viewer, who must be above the horizon."""
    surface.to_viewer = to_viewer
    surface.lobe_share = 0.0
    if not is_matte(surface):
        _aim_lobe(surface)


@noinline
def _aim_lobe(surface: Reflectance) -> None:
    kind = surface.parameters.kind
    if kind == GGX:
        ggx.aim(surface)
    elif kind == TABLE:
        table.aim(surface)
    elif kind == RGL:
        rgl.aim(surface)
    else:
        choose_lobe_share(surface, specular_weight(surface, surface.to_viewer.z))


@noinline
def evaluate(surface: Reflectance, to_light: Vec) -> Vec:
    kind = surface.parameters.kind
    if to_light.z <= 0.0:
        return splat(0.0)
    if kind == RGL:
        return rgl.evaluate(surface, to_light)
    if kind == TABLE:
        return table.evaluate(surface, to_light)
    if kind == PHONG:
        return phong.evaluate(surface, to_light)
    if kind == BLINN:
        return blinn.evaluate(surface, to_light)
    if kind == GGX:
        return ggx.evaluate(surface, to_light)
    return surface.diffuse * (1.0 / PI)


@noinline
def sample_lobe(surface: Reflectance, u: float, v: float) -> Vec:
    """A direction from the glossy lobe alone, where `lobe_share` is positive. One below the horizon carries nothing."""
    kind = surface.parameters.kind
    if kind >= TABLE:
        return lobes.sample_lobe(surface, u, v)
    if kind == PHONG:
        return phong.sample_lobe(surface, u, v)
    if kind == BLINN:
        return blinn.sample_lobe(surface, u, v)
    return ggx.sample_lobe(surface, u, v)


@noinline
def lobe_pdf(surface: Reflectance, to_light: Vec) -> float:
    kind = surface.parameters.kind
    if kind >= TABLE:
        return lobes.lobe_pdf(surface, to_light)
    if kind == PHONG:
        return phong.lobe_pdf(surface, to_light)
    if kind == BLINN:
        return blinn.lobe_pdf(surface, to_light)
    return ggx.lobe_pdf(surface, to_light)


@inline
def sample(surface: Reflectance, u: float, v: float) -> Vec:
    share = surface.lobe_share
    if u < share:
        return sample_lobe(surface, min(u / share, ALMOST_ONE), v)
    return square_to_cosine_hemisphere(min((u - share) / (1.0 - share), ALMOST_ONE), v)


@inline
def pdf(surface: Reflectance, to_light: Vec) -> float:
    """The density of `sample` per steradian, above the horizon."""
    share = surface.lobe_share
    matte = (1.0 - share) * cosine_hemisphere_pdf(to_light)
    return matte + share * lobe_pdf(surface, to_light) if share > 0.0 and to_light.z > 0.0 else matte
