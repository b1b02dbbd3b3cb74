"""Glints: the direct light of a small lamp or the sun, as a narrow lobe at y throws it on a surface x in the picture.

A bounce from x seldom finds the one spot that is turned just so. Rays that follow the lobe from y do, and
`rendering.glinting` splats them. They divide with the bounces what connections have left, by the power heuristic.
The odds for a splat are a product of what x and y each say.
"""

from brdf import dispatch as brdfs
from brdf.reflectance import Reflectance
from rayjit.language import Struct, Vec, inline
from rayjit.vectors import PI, dot

FAINTEST = 2.0  # times what a white surface reflects


class Glints(Struct):
    rays: float  # from each virtual light that is all lobe; 0 if nothing glints
    odds: float  # for a pixel of unit area and a unit of scarcity
    # A pixel's area at some place is `least_area`, and `spread` times the squared distance from the eye.
    eye: Vec
    least_area: float
    spread: float


@inline
def odds_of_place(glints: Glints, position: Vec) -> float:
    """Of x. A splat is the brighter, the less of the surface its pixel covers."""
    offset = position - glints.eye
    return glints.odds * (glints.least_area + glints.spread * dot(offset, offset))


@inline
def odds_of_direction(density: float, cosine: float) -> float:
    """Of x, whose bounces head for y with this density, at this cosine to its face. No splat comes from below that."""
    return 1.0 / max(PI * density, 1.0) if cosine > 0.0 else 0.0


@inline
def brightness_of(reflectance: Reflectance, lobe_share: float, to_light: Vec) -> float:
    """Of y, whose BRDF is turned to x and had this `lobe_share` then."""
    return max(PI * lobe_share * brdfs.glossy_pdf(reflectance, to_light) - FAINTEST, 0.0) if lobe_share > 0.0 else 0.0


@inline
def odds_against(odds: float) -> float:
    """The reciprocal of the share that the power heuristic leaves to the other side."""
    return 1.0 + min(odds * odds, 1e16)


@inline
def unsplatted_share(odds: float) -> float:
    return 1.0 / odds_against(odds)
