"""A point that light falls on, and what it sends to the viewer."""

from typing import Annotated, NamedTuple

from brdf import dispatch as brdfs
from brdf.reflectance import Reflectance
from rayjit.language import (
    Double,
    Doubles,
    Pointer,
    Struct,
    Vec,
    inline,
    narrow,
    noinline,
    precise,
    widen,
)
from rayjit.vectors import PI
from rayjit.wide_vectors import (
    Frame,
    components,
    magnitude,
    splat,
)

# How a source counts. The last two are mistakes, which `compare` looks for in another renderer's picture.
REFLECTED, AS_AMBIENT, WITHOUT_COSINE, FROM_BEHIND = range(4)


class Tones(NamedTuple):
    """A colour where the separated texture is dark, and where it is bright."""

    dark: Doubles
    bright: Doubles


class Receiver(Struct):
    position: Doubles
    origin: Doubles  # of its shadow rays
    x: Doubles
    y: Doubles
    normal: Doubles
    mirror_direction: Doubles
    horizon_height: Double  # of a plane just over the surface, above `origin`
    law: int
    is_classic: bool
    is_separated: bool
    is_matte: bool
    is_smooth: bool  # its BRDF has no kink
    reflectances: Annotated[Pointer[Reflectance], 2]  # by tone
    ambient_shares: Annotated[Pointer[Doubles], 2]
    diffuse_light: Doubles  # the colour of the light at hand
    specular_light: Doubles
    dark: Doubles  # the sums so far
    bright: Doubles
    error: Double
    variance: Double  # of the errors of patches, whose signs are as good as random


@inline
@precise
def _response_of(receiver: Receiver, tone: int, to_light: Vec, cosine: Double) -> Doubles:
    reflectance = receiver.reflectances[tone]
    if receiver.law == AS_AMBIENT:
        return receiver.ambient_shares[tone] * receiver.diffuse_light
    if receiver.is_matte:
        return (
            widen(brdfs.diffuse_of(reflectance))
            * receiver.diffuse_light
            * (cosine if receiver.is_classic else cosine / PI)
        )
    if receiver.is_classic:
        scattered, glossy = brdfs.classic_response(reflectance, to_light, cosine)
        return widen(scattered) * receiver.diffuse_light + widen(glossy) * receiver.specular_light
    return widen(brdfs.evaluate(reflectance, to_light)) * receiver.diffuse_light * cosine


@noinline
@precise
def response(receiver: Receiver, to_light: Doubles) -> Tones:
    """To a source that gives an irradiance of 1 head-on."""
    tilted = components(Frame(receiver.x, receiver.y, receiver.normal), to_light)
    if tilted.z <= 0.0 and has_horizon(receiver):
        return Tones(splat(0.0), splat(0.0))
    cosine = 1.0 if receiver.law == WITHOUT_COSINE else tilted.z
    dark = bright = splat(0.0)
    for tone in range(2 if receiver.is_separated else 1):
        bright = _response_of(receiver, tone, narrow(tilted), cosine)
        dark = dark if tone else bright
    return Tones(dark, bright)


@inline
@precise
def receive(receiver: Receiver, tones: Tones, amount: Double) -> None:
    receiver.dark += tones.dark * amount
    receiver.bright += tones.bright * amount


@inline
@precise
def size_of(tones: Tones) -> Double:
    return max(magnitude(tones.dark), magnitude(tones.bright))


@inline
def has_horizon(receiver: Receiver) -> bool:
    return receiver.law != AS_AMBIENT


@inline
def takes_shadows(receiver: Receiver) -> bool:
    return receiver.law == REFLECTED or receiver.law == WITHOUT_COSINE


@inline
def follows_cosine(receiver: Receiver) -> bool:
    """Whether its response is a constant times the cosine."""
    return receiver.is_matte and (receiver.law == REFLECTED or receiver.law == FROM_BEHIND)
