# mypy: disable-error-code="empty-body"
"""Any BRDF, from a kernel: `begin`, `aim`, then `evaluate`, `sample` and `pdf` as often as needed.

f excludes the cosine. Sampling mixes the cosine hemisphere with the kind's own lobe, in the share that `aim` chose.
"""

from brdf import histograms
from brdf.folding import folded, is_buried, twin_of
from brdf.lanes import Wavelengths, reflected
from brdf.reflectance import PackedBrdf, Reflectance
from rayjit.kinds import Family
from rayjit.language import Pointer, Vec, inline, minimum, noinline, splat, sqrt
from rayjit.vectors import ALMOST_ONE, PI, pick, polar, vec

BRDFS = Family(Reflectance, "brdf.models")


# `base.Brdf` says what each of these methods does.
@BRDFS.switch
def prepare(surface: Reflectance) -> None: ...
@BRDFS.switch
def f(surface: Reflectance, to_light: Vec) -> Vec: ...
@BRDFS.switch
def sample_lobe(surface: Reflectance, u: float, v: float) -> Vec: ...
@BRDFS.switch
def lobe_pdf(surface: Reflectance, to_light: Vec) -> float: ...
@BRDFS.switch
def classic_terms(surface: Reflectance, to_light: Vec, cosine: float) -> tuple[Vec, Vec]: ...


@inline
def diffuse_of(surface: Reflectance) -> Vec:
    """The matte term's colour. A BRDF without that parameter has its albedo under even light here."""
    return surface.own[0]


@inline
def set_diffuse(surface: Reflectance, colour: Vec) -> None:
    surface.own[0] = colour


@noinline
def _copy_own_fields(surface: Reflectance) -> None:
    packed = surface.packed
    for slot in range(1, packed.own_count):
        surface.own[slot] = packed.own[slot]
    for index in range(packed.colour_count if surface.lanes.spectral else 0):
        field = packed.colours[index]
        surface.own[field.slot] = reflected(field.colour, surface.lanes)


@inline
def begin(surface: Reflectance, packed: PackedBrdf, lanes: Wavelengths) -> None:
    surface.tag = packed.tag
    surface.packed = packed
    surface.lanes = lanes
    surface.is_matte = packed.is_matte
    surface.is_folded = False
    surface.lobe_share = 0.0
    set_diffuse(surface, reflected(packed.diffuse, lanes))
    if not packed.is_matte:
        _copy_own_fields(surface)


@noinline
def _prepare(surface: Reflectance) -> None:
    surface.lobe_share = 0.5
    if surface.packed.histograms:
        histograms.choose(surface)
    prepare(surface)


@inline
def aim(surface: Reflectance, to_viewer: Vec) -> None:
    """Fix the viewer, who must be above the horizon."""
    surface.to_viewer = to_viewer
    surface.lobe_share = 0.0
    if not surface.is_matte:
        _prepare(surface)


@noinline
def _plain_f(surface: Reflectance, to_light: Vec) -> Vec:
    return f(surface, to_light) if to_light.z > 0.0 else splat(0.0)


@noinline
def _folded_f(surface: Reflectance, to_light: Vec) -> Vec:
    """The matte term is not folded, so that it shades as a matte surface does."""
    matte = diffuse_of(surface) * (1.0 / PI if surface.packed.has_matte_term else 0.0)
    value = _plain_f(surface, to_light)
    if is_buried(surface, to_light):
        return minimum(value, matte)
    twin = twin_of(surface, to_light)
    if to_light.z > 0.0 and is_buried(surface, twin):
        buried = _plain_f(surface, twin)
        value += (buried - minimum(buried, matte)) * (twin.z / to_light.z)
    return value


@inline
def evaluate(surface: Reflectance, to_light: Vec) -> Vec:
    return _folded_f(surface, to_light) if surface.is_folded else _plain_f(surface, to_light)


@inline
def mirror_direction(surface: Reflectance) -> Vec:
    return folded(surface, surface.to_viewer * vec(-1.0, -1.0, 1.0))


@noinline
def sample_glossy(surface: Reflectance, u: float, v: float) -> Vec:
    """A direction from the glossy lobe alone, where `lobe_share` is positive. One below the horizon carries nothing."""
    return folded(surface, sample_lobe(surface, u, v))


@noinline
def _plain_pdf(surface: Reflectance, to_light: Vec) -> float:
    return lobe_pdf(surface, to_light)


@noinline
def _folded_pdf(surface: Reflectance, to_light: Vec) -> float:
    if is_buried(surface, to_light):
        return 0.0
    twin = twin_of(surface, to_light)
    return _plain_pdf(surface, to_light) + (_plain_pdf(surface, twin) if is_buried(surface, twin) else 0.0)


@inline
def glossy_pdf(surface: Reflectance, to_light: Vec) -> float:
    return _folded_pdf(surface, to_light) if surface.is_folded else _plain_pdf(surface, to_light)


@noinline
def classic_response(surface: Reflectance, to_light: Vec, cosine: float) -> tuple[Vec, Vec]:
    return classic_terms(surface, to_light, cosine)


@inline
def sample(surface: Reflectance, u: float, v: float) -> Vec:
    share = surface.lobe_share
    if u < share:
        return sample_glossy(surface, min(u / share, ALMOST_ONE), v)
    return polar(sqrt(1.0 - min((u - share) / (1.0 - share), ALMOST_ONE)), v)


@inline
def sample_four(surface: Reflectance, u: Vec, v: Vec, is_lobe_only: bool, directions: Pointer[Vec]) -> None:
    """`sample` for each lane, or `sample_glossy`."""
    if is_lobe_only and surface.packed.histograms:
        drawn = histograms.sample_four(surface, u, v)
        directions[0], directions[1] = folded(surface, pick(drawn, 0)), folded(surface, pick(drawn, 1))
        directions[2], directions[3] = folded(surface, pick(drawn, 2)), folded(surface, pick(drawn, 3))
        return
    for lane in range(4):  # nothing here waits for the lane before, so the four overlap
        if is_lobe_only:
            directions[lane] = sample_glossy(surface, u[lane], v[lane])
        else:
            directions[lane] = sample(surface, u[lane], v[lane])


@inline
def pdf(surface: Reflectance, to_light: Vec) -> float:
    """The density of `sample` per steradian, above the horizon."""
    share = surface.lobe_share
    matte = (1.0 - share) * (max(to_light.z, 0.0) * (1.0 / PI))
    return matte + share * glossy_pdf(surface, to_light) if share > 0.0 and to_light.z > 0.0 else matte
