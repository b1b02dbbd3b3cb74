"""The records through which kernels see any BRDF.

Directions are unit vectors that point away from the surface, in its local frame: x is north and z the normal.
"""

from typing import Annotated

from brdf.lanes import Colour, Wavelengths
from rayjit.language import Int32, Pointer, Ref, Struct, Vec


class ColourField(Struct):
    """A colour among a kind's own fields, which a spectral render looks up at each path's wavelengths."""

    slot: int  # in `own`
    colour: Colour


class PackedBrdf(Struct):
    """A BRDF, as its class packs it."""

    tag: int
    is_matte: bool  # f is `diffuse` / π, which callers may take as a short cut
    has_matte_term: bool  # f is `diffuse` / π plus a lobe, so a light map can stand for that term
    has_classic_terms: bool  # classic lighting has a formula of its own for it, which needs no `aim`
    own_count: Int32
    colour_count: Int32
    diffuse: Colour
    own: Pointer[Vec]  # with its colours in RGB
    colours: Pointer[ColourField]
    histograms: int  # the address of those that sample it, if it has no sampling of its own


class Reflectance(Struct):
    """A BRDF at one point, for one viewer. `dispatch.begin` fills it, textures may scale it, `dispatch.aim` ends."""

    tag: int
    packed: Ref[PackedBrdf]
    lanes: Ref[Wavelengths]
    is_matte: bool
    is_folded: bool  # see `folding`
    lobe_share: float  # the probability of sampling the glossy lobe
    to_viewer: Vec
    fold_normal: Vec
    heading: Vec  # the cosine and sine of the azimuth that histograms and tables count as zero
    viewer_angles: Vec  # in degrees; set along with `heading`
    histogram: int  # the viewer's
    own: Annotated[Pointer[Vec], 32]  # the kind's fields, its methods' `self`; the first is always `diffuse`
    scratch: Annotated[Pointer[Vec], 64]  # for whatever a kind works out once for each viewer
