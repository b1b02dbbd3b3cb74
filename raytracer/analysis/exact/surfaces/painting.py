"""A material's colours and BRDF, with its textures applied."""

from brdf import dispatch as brdfs
from brdf.lanes import Wavelengths, emitted, from_rgb, reflected
from brdf.reflectance import Reflectance
from rayjit.language import (
    Doubles,
    Struct,
    Vec,
    address,
    inline,
    narrow,
    noinline,
    precise,
    view,
    widen,
)
from rayjit.wide_vectors import (
    combined,
    splat,
    vec,
)
from raytracer.analysis.exact.surfaces.records import WHOLE_COLOUR
from raytracer.analysis.exact.surfaces.surface import Surface, at_corners
from raytracer.analysis.exact.surfaces.textures import (
    CHECKER,
    VERTEX_COLOURS,
    Texture,
    filtered,
    own_coordinates,
    square_parity,
)

DARK, BRIGHT, AS_IT_IS = range(3)  # what the separated texture is taken to be


class _Number(Struct):
    value: float


class _Colour(Struct):
    value: Vec


@inline
@precise
def _vertex_colour(surface: Surface) -> Doubles:
    colours = surface.finish.colours
    return combined(at_corners(surface, colours, 3), surface.weights) if colours else vec(1.0, 1.0, 1.0)


@noinline
@precise
def _rgb_of(texture: Texture, surface: Surface, tone: int) -> Doubles:
    if texture.kind == VERTEX_COLOURS:
        return _vertex_colour(surface)
    if texture.is_separated and tone != AS_IT_IS:
        return texture.bright if tone == BRIGHT else texture.dark
    s, t = own_coordinates(texture, surface.uv)
    if texture.kind == CHECKER:
        return texture.bright if square_parity(s, t) else texture.dark
    return filtered(texture, s, t)


@noinline
@precise
def _painted(colour: Vec, texture: Texture, surface: Surface, lanes: Wavelengths, tone: int) -> Vec:
    return colour * from_rgb(narrow(_rgb_of(texture, surface, tone)), lanes) if texture else colour


@noinline
@precise
def begin_brdf(reflectance: Reflectance, surface: Surface, lanes: Wavelengths, tone: int) -> None:
    material = surface.finish.material
    brdfs.begin(reflectance, material.brdf, lanes)
    for index in range(material.parameter_count):
        parameter = material.parameters[index]
        at = address(reflectance.own) + parameter.offset
        if parameter.channel == WHOLE_COLOUR:
            view(_Colour, at).value = _painted(view(_Colour, at).value, parameter.texture, surface, lanes, tone)
        else:
            view(_Number, at).value *= _rgb_of(parameter.texture, surface, AS_IT_IS)[parameter.channel]
    if surface.finish.colours_multiply_diffuse:
        brdfs.set_diffuse(reflectance, brdfs.diffuse_of(reflectance) * from_rgb(narrow(_vertex_colour(surface)), lanes))


@inline
@precise
def ambient_share(reflectance: Reflectance, surface: Surface, lanes: Wavelengths, tone: int) -> Doubles:
    """The BRDF must have been begun, and not yet aimed."""
    material = surface.finish.material
    if material.has_ambient:
        return widen(_painted(reflected(material.ambient, lanes), material.ambient_texture, surface, lanes, tone))
    return widen(brdfs.diffuse_of(reflectance)) if material.has_brdf else splat(0.0)


@inline
@precise
def emission(surface: Surface, lanes: Wavelengths, tone: int) -> Doubles:
    material = surface.finish.material
    radiance = _painted(emitted(material.emissive, lanes), material.emissive_texture, surface, lanes, tone)
    return widen(radiance * from_rgb(narrow(_vertex_colour(surface)), lanes) if material.is_unlit else radiance)
