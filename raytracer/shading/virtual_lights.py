"""Virtual lights: the points where paths from the lights have landed, which shine on as point sources (Keller 1997).

The light that goes from one surface to another has two estimates: a connection to a virtual light there, and a bounce
that lands there. `bounce_share` divides it between them. Any division is free of bias, as long as both use the
same. This one leaves to bounces what connections do badly: what is near, or lies in a highlight.
"""

from typing import Annotated, NamedTuple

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
from rayjit.vectors import PI, TWO_PI, Frame, Vecs, clamp, dots, lane_max, normalize, to_world
from raytracer.geometry.records import vectors_at
from raytracer.sampling.regions import RegionNode
from raytracer.shading.frozen import FrozenBrdf, thaw
from raytracer.shading.glints import Glints, odds_against

MOST_SOURCES = 256  # regions of virtual lights
TICKETS = 2048  # that each region of receivers divides among them
MOST_CANDIDATES = 128
# Connections share all the light that a broad lobe reflects, the direct light of a narrow one, and none of a third.
BROAD, NARROW, MIRROR_LIKE = range(3)
LEAST_ALBEDO = 0.01  # of a lobe, in a sketch
_LEAST_GLINT = 1.0  # times what a white surface reflects


class VirtualLight(Struct):
    colour: Vec  # its intensity head-on, but for the BRDF of its `gloss`
    gloss: Ref[FrozenBrdf]  # null on a matte surface
    bounces: Int32  # before it landed
    layer: Int32
    is_direct: bool  # it has come as a shadow ray would
    may_glint: bool  # and from a small lamp, onto a narrow lobe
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

    level: float  # about the mean radiance that bounces bring them
    tickets: Annotated[Pointer[Byte], TICKETS]  # each names a region
    to: Annotated[Pointer[Link], MOST_SOURCES]


class Spacing(Struct):
    """The area that a connection stands for is `area` over the expected candidates, plus `scarcity`."""

    area: float
    scarcity: float  # for the limited number of virtual lights, which many pixels share
    radiance: float  # about


class Extent(Struct):
    """Of a region of virtual lights."""

    bounced: Spacing
    direct: Spacing  # as if the region were all as bright as where direct light falls


class Effort(Struct):
    candidates: Int32  # a multiple of four
    rays: float  # to the best of them


class VirtualLights(Struct):
    # Learned beforehand, so that no share depends on the lights that it weighs:
    receivers: Pointer[RegionNode]
    sources: Pointer[RegionNode]
    bounds: Pointer[Vec]  # of those. Beyond them the trial has seen nothing, so bounces take all
    links: Pointer[Links]
    extents: Pointer[Extent]  # by source region
    efforts: Annotated[Pointer[Effort], 2]  # before a path's first bounce, and after
    sharpest: float  # the density at the peak of the sharpest lobe that is BROAD
    sharpest_glint: float  # and that is NARROW
    sure_survival: float  # a path that is left with this much goes on for sure
    sure_direct_light: float
    has_lobes: bool  # enough of the lights have, for candidates to be judged by them
    # One round's own:
    glints: Glints
    regions: Pointer[SourceRegion]
    candidates: Pointer[Candidate4]


class Lobe(NamedTuple):
    axis: Vec
    albedo: float
    width: float  # the 1 − cosine about its axis where it is down to a quarter


@inline
def lobe_of(reflectance: Reflectance, frame: Frame) -> Lobe:
    """Roughly, for a BRDF that has one and is aimed."""
    axis = brdfs.mirror_direction(reflectance)
    peak = max(brdfs.glossy_pdf(reflectance, axis), 0.2)
    height = lane_max(abs(brdfs.evaluate(reflectance, axis) - brdfs.diffuse_of(reflectance) * (1.0 / PI)))
    width = min(1.0 / (TWO_PI * peak * max(axis.z, 0.05)), 1.0)
    return Lobe(to_world(frame, axis), clamp(height * axis.z / peak, LEAST_ALBEDO, 1.0), max(width, 1e-5))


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


class Odds(NamedTuple):
    """The density of bounces at a point over that of connections, in the two parts of a `Spacing`."""

    drawn: float
    scarce: float


class Connection(Struct):
    """What its receiver knows of its share."""

    drawn: float  # the `Odds` for direct light
    scarce: float
    bounced: float  # the total odds for other light
    bounces_left: Int32  # that the light may have taken


@inline
def odds_at(spacing: Spacing, per_draw: float, bounce_density: float) -> Odds:
    """`per_draw` is the reciprocal of the region's expected candidates, and the density is per unit of area."""
    return Odds(bounce_density * spacing.area * per_draw, bounce_density * spacing.scarcity)


@inline
def total_of(odds: Odds, glint: float) -> float:
    return odds.drawn / glint + odds.scarce


@inline
def describe_connection(connection: Connection, extent: Extent, per_draw: float, bounce_density: float) -> None:
    """But for the bounces that it has left."""
    connection.drawn, connection.scarce = odds_at(extent.direct, per_draw, bounce_density)
    connection.bounced = total_of(odds_at(extent.bounced, per_draw, bounce_density), 1.0)


@inline
def per_draw_of(link: Link, candidates: int) -> float:
    return 1.0 / max(link.chance * float(candidates), 1e-20)


@inline
def bounce_share(odds: Odds, glint: float) -> float:
    total = min(total_of(odds, glint), 1e8)
    return total * total / odds_against(total)


@inline
def glint_of(f: Vec) -> float:
    """How many times more often connections find direct light that a BRDF sends on so brightly, than other light."""
    return max(lane_max(abs(f)) * (PI / _LEAST_GLINT), 1.0)


@inline
def sharpness_of(lights: VirtualLights, reflectance: Reflectance) -> int:
    """Of a BRDF that faces its viewer."""
    if reflectance.lobe_share <= 0.0:
        return BROAD
    peak = brdfs.glossy_pdf(reflectance, brdfs.mirror_direction(reflectance))
    return BROAD if peak <= lights.sharpest else NARROW if peak <= lights.sharpest_glint else MIRROR_LIKE


class _Gloss(NamedTuple):
    f: Vec  # the part that connections share with bounces
    is_direct: bool  # they share it as direct light


@noinline
def _shared_gloss(lights: VirtualLights, source: VirtualLight, lanes: Wavelengths, to_viewer: Vec) -> _Gloss:
    gloss = source.gloss
    reflectance = local(Reflectance)
    thaw(gloss, reflectance, lanes, to_viewer)
    value = brdfs.evaluate(reflectance, gloss.to_light)
    if sharpness_of(lights, reflectance) <= (NARROW if source.is_direct else BROAD):
        return _Gloss(value, source.is_direct)
    if not reflectance.packed.has_matte_term:
        return _Gloss(splat(0.0), False)
    brdfs.set_diffuse(reflectance, splat(0.0))
    return _Gloss(value - brdfs.evaluate(reflectance, gloss.to_light), False)


@inline
def shared_intensity(
    lights: VirtualLights, source: VirtualLight, connection: Connection, lanes: Wavelengths, to_viewer: Vec
) -> Vec:
    """A connection's share of a light, for a unit of its strength. `leftovers` gives the rest to a bounce."""
    colour = source.colour if source.bounces <= connection.bounces_left else splat(0.0)
    odds = connection.drawn + connection.scarce if source.is_direct else connection.bounced
    if source.gloss:
        gloss = _shared_gloss(lights, source, lanes, normalize(to_viewer))
        odds = total_of(Odds(connection.drawn, connection.scarce), glint_of(gloss.f))
        odds = odds if gloss.is_direct else connection.bounced
        colour *= gloss.f
    return colour * (1.0 / (odds_against(odds) * source.strength))
