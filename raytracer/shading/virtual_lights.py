"""Virtual lights: the points where paths from the lights have landed, which shine on as point sources (Keller 1997).

The light that goes from one surface to another has two estimates: a connection to a virtual light there, and a bounce
that lands there. `connection_share` divides it between them. Any division is free of bias, as long as both use the
same. This one leaves to bounces what connections do badly: what is near, or lies in a highlight.
"""

from typing import Annotated

from brdf import dispatch as brdfs
from brdf.lanes import Wavelengths
from brdf.reflectance import Reflectance
from rayjit.language import (
    Byte,
    Int32,
    Pointer,
    Ref,
    Struct,
    Vec,
    inline,
    local,
    noinline,
    select,
    splat,
    sqrt,
    with_lane,
)
from rayjit.vectors import Vecs, dots
from raytracer.geometry.records import vectors_at
from raytracer.sampling.regions import RegionNode
from raytracer.shading.frozen import FrozenBrdf, thaw

MOST_SOURCES = 256  # regions of virtual lights
TICKETS = 2048  # that each region of receivers divides among them
MOST_CANDIDATES = 128


class VirtualLight(Struct):
    colour: Vec  # its intensity head-on, but for the BRDF of its `gloss`
    gloss: Ref[FrozenBrdf]  # null on a matte surface
    bounces: Int32  # before it landed
    layer: Int32
    strength: float  # about its intensity head-on
    region: Int32
    cell: Int32  # see `Photon`
    position: Vec
    # A sketch of how it shines, for a unit of strength: `sketched_intensities` reads it.
    normal: Vec  # as long as its matte term is strong
    lobe: Vec


class Candidate4(Struct):
    """Four virtual lights. One may stand several times or never: a region's candidates are all equally strong."""

    position: Annotated[Pointer[Vec], 3]
    normal: Annotated[Pointer[Vec], 3]
    lights: Annotated[Pointer[Ref[VirtualLight]], 4]
    lobe: Annotated[Pointer[Vec], 4]


class SourceRegion(Struct):
    first: Int32  # of its fours
    count: Int32
    strength: float  # of them all


class Link(Struct):
    chance: float  # that a candidate comes from that region
    urge: float  # the root of how often it is seen, over `chance`


class Links(Struct):
    """From one region of receivers."""

    tickets: Annotated[Pointer[Byte], TICKETS]  # each names a region
    to: Annotated[Pointer[Link], MOST_SOURCES]


class Effort(Struct):
    candidates: Int32  # a multiple of four
    rays: float  # to the best of them


class VirtualLights(Struct):
    # Learned beforehand, so that no share depends on the lights that it weighs:
    receivers: Pointer[RegionNode]
    sources: Pointer[RegionNode]
    links: Pointer[Links]
    areas: Pointer[float]  # by source region
    scarcities: Pointer[float]  # the noise of its limited number of lights, beside that of one candidate
    efforts: Annotated[Pointer[Effort], 2]  # before a path's first bounce, and after
    sharpest: float  # the density of a lobe's peak, beyond which a virtual light leaves that lobe to bounces
    matte_bounces: float  # see `Tuning`
    sure_survival: float  # a path that is left with this much goes on for sure
    # One round's own:
    regions: Pointer[SourceRegion]
    candidates: Pointer[Candidate4]


@inline
def sketch_of_lobe(axis: Vec, albedo: float, width: float) -> Vec:
    """For intensities of albedo / (2 · width · (1 + (1 − cosine) / width)²), which is the shape of GGX."""
    scale = sqrt(2.0 * width / max(albedo, 1e-12))
    return with_lane(axis * (scale / width), 3, scale + scale / width)


@inline
def sketched_intensities(four: Candidate4, directions: Vecs) -> Vec:
    """Along unit directions."""
    matte = dots(directions, vectors_at(four.normal))
    off_axis = four.lobe[3] - dots(directions, vectors_at(four.lobe))
    return select(matte > 0.0, matte + 1.0 / (off_axis * off_axis), 0.0)


@inline
def connection_share(lights: VirtualLights, source: int, draws: float, bounce_density: float) -> float:
    """By the power heuristic. `draws` is the region's expected candidates, and the density is per unit of area."""
    ratio = min(bounce_density * lights.areas[source] * (1.0 / max(draws, 1e-20) + lights.scarcities[source]), 1e18)
    return 1.0 / (1.0 + ratio * ratio) if draws > 0.0 else 0.0


@inline
def keeps_its_lobe(lights: VirtualLights, reflectance: Reflectance) -> bool:
    """Whether a surface that faces its viewer leaves only its matte term to connections, if it has one."""
    if reflectance.lobe_share <= 0.0:
        return False
    return brdfs.glossy_pdf(reflectance, brdfs.mirror_direction(reflectance)) > lights.sharpest


@noinline
def gloss_towards(lights: VirtualLights, gloss: FrozenBrdf, lanes: Wavelengths, to_viewer: Vec) -> Vec:
    reflectance = local(Reflectance)
    thaw(gloss, reflectance, lanes, to_viewer)
    value = brdfs.evaluate(reflectance, gloss.to_light)
    if not keeps_its_lobe(lights, reflectance):
        return value
    if not reflectance.packed.has_matte_term:
        return splat(0.0)
    brdfs.set_diffuse(reflectance, splat(0.0))
    return value - brdfs.evaluate(reflectance, gloss.to_light)
