"""Virtual lights: the points where paths from the lights have landed, which shine on as point sources (Keller 1997).

The light that goes from one surface to another has two estimates: a connection to a virtual light there, and a bounce
that lands there. `connection_share` divides it between them. Any division is free of bias, as long as both use the
same. This one leaves to bounces what connections do badly: what is near, or lies in a highlight.
"""

from typing import Annotated

from brdf import dispatch as brdfs
from brdf.lanes import Wavelengths
from brdf.reflectance import Reflectance
from rayjit.language import Byte, Int32, Pointer, Ref, Struct, Vec, inline, local, noinline, splat
from raytracer.sampling.regions import RegionNode
from raytracer.shading.frozen import FrozenBrdf, thaw

MOST_SOURCES = 256  # regions of virtual lights
TICKETS = 2048  # that each region of receivers divides among them
MOST_CANDIDATES = 32


class VirtualLight(Struct):
    colour: Vec  # its intensity head-on, but for the BRDF of its `gloss`
    gloss: Ref[FrozenBrdf]  # null on a matte surface
    bounces: Int32  # before it landed
    layer: Int32
    strength: float  # about its intensity head-on
    region: Int32
    cell: Int32  # see `Photon`
    position: Vec
    normal: Vec


class Candidate(Struct):
    """A virtual light, which may stand here several times or never: a region's candidates are all equally strong."""

    x: float
    y: float
    z: float
    normal_x: float
    normal_y: float
    normal_z: float
    light: Ref[VirtualLight]


class SourceRegion(Struct):
    first: Int32  # of its candidates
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
    sure_survival: float  # a path that is left with this much goes on for sure
    # One round's own:
    regions: Pointer[SourceRegion]
    candidates: Pointer[Candidate]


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
