"""Materials and the attributes of meshes, as the exact picture's kernels see them."""

from brdf.lanes import Colour
from brdf.reflectance import PackedBrdf
from rayjit.language import (
    Int32,
    Pointer,
    Ref,
    Struct,
)
from raytracer.analysis.exact.surfaces.textures import Texture

WHOLE_COLOUR = -1
AT_EVERY_HIT, AT_CENTROID, AT_VERTICES = range(3)


class ParameterTexture(Struct):
    texture: Ref[Texture]
    offset: int  # in bytes, among the BRDF's own fields
    channel: int  # of the texture, for a parameter that is one number; or WHOLE_COLOUR


class Material(Struct):
    brdf: PackedBrdf
    has_brdf: bool
    has_ambient: bool
    has_textures: bool
    needs_north: bool
    is_smooth: bool  # its BRDF has no kink
    glows_on_both_sides: bool
    is_unlit: bool
    parameter_count: int
    parameters: Pointer[ParameterTexture]
    ambient: Colour
    emissive: Colour
    ambient_texture: Ref[Texture]
    emissive_texture: Ref[Texture]
    normal_map: Ref[Texture]
    bump_map: Ref[Texture]
    # A checker, or an image in which the radiance is linear. The surface is lit once as if it were all `dark`, and once
    # as if all `bright`. The costly lighting then varies slowly, and only the cheap texture needs many samples.
    separated: Ref[Texture]
    detail_count: int
    details: Pointer[Texture]  # copies of its images and checkers, which must each be sampled finely enough


class Finish(Struct):
    """What bodies that differ only in their places share."""

    material: Ref[Material]
    doubt: int  # why there is no exact answer where it is seen, or 0
    lit_where: int
    colours_multiply_diffuse: bool
    faces: Pointer[Int32]
    normals: Pointer[float]  # null if it is shaded flat
    uvs: Pointer[float]
    second_uvs: Pointer[float]
    tangents: Pointer[float]
    colours: Pointer[float]
