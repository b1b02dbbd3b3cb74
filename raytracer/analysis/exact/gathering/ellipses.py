"""A round light that is seen whole, by two polar rules. That spares cutting it into dozens of trapezoids."""

from rayjit.language import (
    Double,
    cos,
    double,
    inline,
    noinline,
    precise,
    sin,
    sqrt,
)
from rayjit.vectors import PI, TWO_PI
from rayjit.wide_vectors import (
    Frame,
    cross,
    dot,
    length,
    normalize,
    splat,
)
from raytracer.analysis.exact.gathering.cubature import may_hide_highlight, meeting_with
from raytracer.analysis.exact.lighting.receiver import Tones, receive, response, size_of
from raytracer.analysis.exact.lighting.source import Light
from raytracer.analysis.exact.records import Probe
from raytracer.analysis.exact.visibility.views import ENDLESS


@inline
@precise
def _ring(rings: int, ring: int) -> tuple[Double, Double]:
    """Gauss's rule in the square of the radius: a radius, and its share of the area."""
    if rings == 2:
        return sqrt(0.5 + (double(ring) - 0.5) * sqrt(1.0 / 3.0)), 0.5
    return sqrt(0.5 + double(ring - 1) * sqrt(0.15)), 4.0 / 9.0 if ring == 1 else 5.0 / 18.0


@noinline
@precise
def _polar_sum(probe: Probe, light: Light, ellipse: Frame, rings: int) -> Tones:
    spokes = 4 * rings
    volume = PI * abs(dot(ellipse.z, cross(ellipse.x, ellipse.y))) / double(spokes)
    dark = bright = splat(0.0)
    for spoke in range(spokes):
        angle = TWO_PI * (double(spoke) + 0.37) / double(spokes)
        outwards = ellipse.x * cos(angle) + ellipse.y * sin(angle)
        for ring in range(rings):
            radius, share = _ring(rings, ring)
            sight = ellipse.z + outwards * radius
            nearness = 1.0 / length(sight)
            meeting = meeting_with(probe, light, probe.receiver.position, sight * nearness, ENDLESS)
            amount = meeting.radiance * share * volume * nearness * nearness * nearness
            tones = response(probe.receiver, sight * nearness)
            dark += tones.dark * amount
            bright += tones.bright * amount
    return Tones(dark, bright)


@inline
@precise
def add_ellipse_of_light(probe: Probe, light: Light, ellipse: Frame) -> bool:
    """Returns false, and adds nothing, if the rules do not agree."""
    receiver = probe.receiver
    angle = 2.0 * max(length(ellipse.x), length(ellipse.y)) / length(ellipse.z)
    if not (light.is_smooth and receiver.is_smooth) or may_hide_highlight(receiver, normalize(ellipse.z), 1.5 * angle):
        return False
    coarse = _polar_sum(probe, light, ellipse, 2)
    fine = _polar_sum(probe, light, ellipse, 3)
    error = size_of(Tones(fine.dark - coarse.dark, fine.bright - coarse.bright))
    if not error <= 0.5 * probe.tolerance * size_of(fine):
        return False
    receive(receiver, fine, 1.0)
    receiver.error += error
    return True
