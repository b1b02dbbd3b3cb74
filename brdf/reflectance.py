"""The records through which kernels see any BRDF.

Directions are unit vectors that point away from the surface, in its local frame: x is north and z the normal.
"""

from typing import Annotated

from brdf.lanes import Colour, Wavelengths
from rayjit.language import Int32, Pointer, Ref, Struct, Vec

LAMBERTIAN, PHONG, BLINN, GGX, TABLE, RGL = range(6)
CONSTANT_WEIGHT, SCHLICK_WEIGHT, CURVE_WEIGHT = range(3)


class Parameters(Struct):
    """A BRDF, as its class packs it."""

    kind: Int32
    weighting: Int32
    exponent: float
    roughness: float
    metallic: float  # negative unless `diffuse` is a base colour
    curve_length: Int32
    curve: Pointer[float]  # angles in radians, then as many factors
    table: int  # the address of a struct that belongs to the kind
    lobes: int  # the address of the histograms that sample a measured kind
    diffuse: Colour
    specular: Colour


class Reflectance(Struct):
    """A BRDF at one point, for one viewer. `dispatch.begin` fills it, textures may scale it, `dispatch.aim` ends."""

    parameters: Ref[Parameters]
    lanes: Ref[Wavelengths]
    diffuse: Vec
    specular: Vec
    roughness: float
    metallic: float
    lobe_share: float  # the probability of sampling the glossy lobe
    to_viewer: Vec
    notes: Annotated[Pointer[Vec], 16]  # for whatever a kind works out once per viewer
