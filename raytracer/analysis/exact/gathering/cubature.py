"""The light from the visible trapezoids of a window: by Lambert's formula, or by adaptive Gauss–Kronrod rules."""

from typing import NamedTuple

import numpy as np

from brdf.lanes import from_rgb
from rayjit.language import (
    Double,
    Doubles,
    atan2,
    copy,
    double,
    doubles,
    inline,
    maximum,
    narrow,
    noinline,
    precise,
    sqrt,
    widen,
)
from rayjit.wide_vectors import (
    clamp,
    cross,
    dot,
    length,
    magnitude,
    splat,
    vec,
)
from raytracer.analysis.exact.gathering.shadows import free_distance
from raytracer.analysis.exact.lighting.patches import MOST_PATCHES, Patch, Patches
from raytracer.analysis.exact.lighting.receiver import REFLECTED, Receiver, Tones, receive, response, size_of
from raytracer.analysis.exact.lighting.source import Light, Meeting, meet
from raytracer.analysis.exact.records import DETAILED_LIGHT, Probe, doubt
from raytracer.analysis.exact.surfaces.textures import filtered
from raytracer.analysis.exact.visibility.shape import local_point
from raytracer.analysis.exact.visibility.trapezoids import Trapezoid, place_in
from raytracer.analysis.exact.visibility.views import ENDLESS, View

_BUDGET = 400  # patches, for one trapezoid that fills its window
_SHORT, _LONG = 3, 7  # nodes of the two rules
_SMALL_ANGLE = 0.1  # a side of a patch that spans less starts with the short rule
_MOST_TEXELS = 4.0  # along a side of a patch, so that none lies between its nodes
_CAUTION = 30.0  # see `_error_of`


def rule_table() -> np.ndarray:
    """Rows of a node in 0..1, its weight, and its weight in the coarser rule within. The short rule comes first."""
    gauss = [5 / 9, 8 / 9, 5 / 9]
    half_nodes = np.array([0.960491268708020283, 0.6**0.5, 0.434243749346802558])
    half_weights = [0.104656226026467265, 0.268488089868333441, 0.401397414775962222]
    nodes = np.array([-(0.6**0.5), 0, 0.6**0.5, *-half_nodes, 0, *half_nodes[::-1]])
    weights = [*gauss, *half_weights, 0.450916538658474142, *half_weights[::-1]]
    coarse = [0, 2, 0, 0, gauss[0], 0, gauss[1], 0, gauss[2], 0]
    return np.column_stack([nodes + 1, weights, coarse, np.zeros(len(nodes))]) / 2


class _Estimate(NamedTuple):
    dark: Doubles
    bright: Doubles
    error_s: Double
    error_t: Double


@inline
@precise
def _sight(view: View, x: Double, y: Double) -> Doubles:
    return view.corner + view.across * x + view.along * y


@noinline
@precise
def projected_solid_angle(view: View, trapezoid: Trapezoid, normal: Doubles) -> Double:
    """Lambert's formula (1760): half the sum over the edges of the angle spanned × the tilt of its plane."""
    xs = doubles(trapezoid.left, trapezoid.right, trapezoid.right, trapezoid.left)
    ys = trapezoid.heights
    total = 0.0
    for corner in range(4):
        following = (corner + 1) & 3
        start = _sight(view, xs[corner], ys[corner])
        step = view.across * (xs[following] - xs[corner]) + view.along * (ys[following] - ys[corner])
        plane = cross(start, step)
        sine = max(length(plane), 1e-150)
        total += atan2(sine, dot(start, start + step)) * dot(plane, normal) / sine
    return 0.5 * abs(total)


@noinline
@precise
def meeting_with(probe: Probe, light: Light, origin: Doubles, direction: Doubles, limit: Double) -> Meeting:
    return meet(light, probe.job.world, origin, direction, limit)


@noinline
@precise
def tint_at(probe: Probe, light: Light, point: Doubles) -> Doubles:
    """Of a light that has a `picture`."""
    place = local_point(light.placed, point) * 0.5 + 0.5
    return widen(from_rgb(narrow(filtered(light.picture, place.x, place.y)), probe.lanes))


@inline
@precise
def _eased(share: Double, is_eased: bool) -> tuple[Double, Double]:
    """Crowding the nodes towards both ends takes away a square root there. Returns the place and its slope."""
    return (share * share * (3.0 - 2.0 * share), 6.0 * share * (1.0 - share)) if is_eased else (share, 1.0)


@noinline
@precise
def _direction_at(probe: Probe, light: Light, trapezoid: Trapezoid, s: Double, t: Double) -> Doubles:
    """Its fourth lane is the solid angle for each unit of s and t."""
    view = probe.lit_view
    s, slope_s = _eased(s, light.fades_at_outline)
    t, slope_t = _eased(t, light.fades_at_outline)
    x, y, area = place_in(trapezoid, s, t)
    sight = _sight(view, x, y)
    nearness = 1.0 / length(sight)
    volume = abs(dot(view.corner, cross(view.across, view.along))) * area * slope_s * slope_t
    return doubles(sight.x, sight.y, sight.z, volume * nearness * nearness) * nearness


@inline
@precise
def _integrand(probe: Probe, light: Light, aim: Doubles, even_radiance: Double) -> Tones:
    direction = aim * vec(1.0, 1.0, 1.0)
    position = probe.receiver.position
    amount = splat(aim.w * even_radiance)
    if light.is_crowded or not light.is_even:
        meeting = meeting_with(probe, light, position, direction, ENDLESS)
        if light.is_crowded:
            meeting = meeting_with(probe, light, position, direction, free_distance(probe, direction, meeting.distance))
        amount = splat(aim.w * meeting.radiance)
        if light.picture:
            amount *= tint_at(probe, light, position + direction * meeting.distance)
    tones = response(probe.receiver, direction)
    return Tones(tones.dark * amount, tones.bright * amount)


@inline
@precise
def _error_of(excess: Double, value: Double, nodes: int, is_smooth: bool) -> Double:
    """`excess` is the coarser rule's error. On a smooth function the finer rule's is about its square, or its cube."""
    share = excess / value
    return excess * min(_CAUTION * share * (share if nodes == _SHORT else 1.0), 1.0) if is_smooth else excess


@inline
@precise
def _estimate(probe: Probe, light: Light, trapezoid: Trapezoid, patch: Patch, even_radiance: Double) -> _Estimate:
    span = patch.span
    rule_s = probe.job.rules + (_SHORT if patch.nodes_s == _LONG else 0)
    rule_t = probe.job.rules + (_SHORT if patch.nodes_t == _LONG else 0)
    dark = bright = excess_s = excess_t = splat(0.0)
    for i in range(patch.nodes_s):
        for j in range(patch.nodes_t):
            s, t = rule_s[i], rule_t[j]
            aim = _direction_at(probe, light, trapezoid, span.x + span.z * s.x, span.y + span.w * t.x)
            tones = _integrand(probe, light, aim, even_radiance)
            dark += tones.dark * (s.y * t.y)
            bright += tones.bright * (s.y * t.y)
            larger = maximum(tones.dark, tones.bright)
            excess_s += larger * ((s.y - s.z) * t.y)
            excess_t += larger * (s.y * (t.y - t.z))
    area = span.z * span.w
    value = size_of(Tones(dark, bright))
    is_smooth = light.is_smooth and probe.receiver.is_smooth
    error_s = _error_of(magnitude(excess_s), value, patch.nodes_s, is_smooth)
    error_t = _error_of(magnitude(excess_t), value, patch.nodes_t, is_smooth)
    return _Estimate(dark * area, bright * area, error_s * area, error_t * area)


@inline
@precise
def _angles_of(probe: Probe, light: Light, trapezoid: Trapezoid, span: Doubles) -> tuple[Double, Double]:
    """About what a patch spans along s, and along t."""
    middle_s, middle_t = span.x + 0.5 * span.z, span.y + 0.5 * span.w
    left = _direction_at(probe, light, trapezoid, span.x, middle_t)
    low = _direction_at(probe, light, trapezoid, middle_s, span.y)
    along_s = length(_direction_at(probe, light, trapezoid, span.x + span.z, middle_t) - left)
    return along_s, length(_direction_at(probe, light, trapezoid, middle_s, span.y + span.w) - low)


@inline
@precise
def _texels_across(light: Light, trapezoid: Trapezoid, span: Doubles) -> tuple[Double, Double]:
    """Of the light's picture, which fills its window: along s, and along t."""
    if not light.picture:
        return 0.0, 0.0
    heights = trapezoid.heights
    rows = double(light.picture.height)
    rise = max(abs(heights.y - heights.x), abs(heights.z - heights.w))
    along_s = max((trapezoid.right - trapezoid.left) * double(light.picture.width), rise * rows)
    return along_s * span.z, max(heights.w - heights.x, heights.z - heights.y) * rows * span.w


@inline
@precise
def _may_hide_texels(probe: Probe, light: Light, trapezoid: Trapezoid, span: Doubles, texels: Double) -> bool:
    if texels <= _MOST_TEXELS:
        return False
    width, height = light.picture.width, light.picture.height
    left, low_left, _ = place_in(trapezoid, span.x, span.y)
    right, high_right, _ = place_in(trapezoid, span.x + span.z, span.y + span.w)
    low = min(low_left, place_in(trapezoid, span.x + span.z, span.y)[1])
    high = max(high_right, place_in(trapezoid, span.x, span.y + span.w)[1])
    first, last = max(int(left * double(width)) - 1, 0), min(int(right * double(width)) + 2, width)
    below = light.roughness + (width + 1) * max(int(low * double(height)) - 1, 0)
    above = light.roughness + (width + 1) * min(int(high * double(height)) + 2, height)
    roughness = above[last] - above[first] - below[last] + below[first]
    # A step between two nodes is misplaced by up to their spacing.
    return roughness * texels / double(2 * _LONG) > probe.tolerance * sqrt(trapezoid.area * span.z * span.w)


@inline
@precise
def may_hide_highlight(receiver: Receiver, middle: Doubles, angle: Double) -> bool:
    """A lobe much narrower than a patch could lie between all its nodes."""
    if receiver.is_matte or receiver.law != REFLECTED or angle < 1e-3:
        return False
    if length(middle - receiver.mirror_direction) > 0.7 * angle:
        return False
    return size_of(response(receiver, receiver.mirror_direction)) > 4.0 * size_of(response(receiver, middle))


@inline
@precise
def _halve(patches: Patches, patch: Patch, along_s: bool) -> None:
    span = patch.span * (doubles(1.0, 1.0, 0.5, 1.0) if along_s else doubles(1.0, 1.0, 1.0, 0.5))
    for half in range(2):
        child = patches.items[patches.count + half]
        copy(patch, child)
        child.span = span + (vec(span.z, 0.0, 0.0) if along_s else vec(0.0, span.w, 0.0)) * double(half)
    patches.count += 2


@noinline
@precise
def add_by_cubature(probe: Probe, light: Light, trapezoid: Trapezoid, even_radiance: Double) -> None:
    """Patches are refined breadth first, so that a budget which runs out leaves an even error."""
    job = probe.job
    receiver = probe.receiver
    budget = int(double(_BUDGET) * clamp(sqrt(trapezoid.area), 0.05, 1.0))
    patches = probe.patches
    patches.count = 1
    patches.items[0].span = doubles(0.0, 0.0, 1.0, 1.0)
    patches.items[0].nodes_s = 0
    whole = 0.0  # about what the trapezoid gives
    index = 0
    while index < patches.count:
        patch = patches.items[index]
        index += 1
        if not patch.nodes_s:
            angle_s, angle_t = _angles_of(probe, light, trapezoid, patch.span)
            angle = sqrt(angle_s * angle_s + angle_t * angle_t)
            texels_s, texels_t = _texels_across(light, trapezoid, patch.span)
            if _may_hide_texels(probe, light, trapezoid, patch.span, max(texels_s, texels_t)):
                if patches.count >= MOST_PATCHES:
                    doubt(probe, DETAILED_LIGHT)
                    return
                _halve(patches, patch, texels_s > texels_t)
                budget = min(budget + 2, MOST_PATCHES)
                continue
            span = patch.span
            middle = _direction_at(probe, light, trapezoid, span.x + 0.5 * span.z, span.y + 0.5 * span.w)
            if patches.count < budget and may_hide_highlight(receiver, middle * vec(1.0, 1.0, 1.0), angle):
                _halve(patches, patch, angle_s > angle_t)
                continue
            patch.nodes_s = _SHORT if angle_s < _SMALL_ANGLE and texels_s < 1.0 else _LONG
            patch.nodes_t = _SHORT if angle_t < _SMALL_ANGLE and texels_t < 1.0 else _LONG
        found = _estimate(probe, light, trapezoid, patch, even_radiance)
        tones = Tones(found.dark, found.bright)
        share = trapezoid.area * patch.span.z * patch.span.w
        whole = max(whole, size_of(tones))
        least = max(whole / sqrt(trapezoid.area), job.level / sqrt(double(job.light_count))) * sqrt(share)
        allowed = 0.5 * probe.tolerance * (size_of(tones) + least)
        along_s = found.error_s > found.error_t
        error = found.error_s + found.error_t
        if not error > allowed or patches.count >= budget:
            receive(receiver, tones, 1.0)
            receiver.variance += error * error
        elif (patch.nodes_s if along_s else patch.nodes_t) == _LONG:
            _halve(patches, patch, along_s)
        else:
            patch.nodes_s = _LONG if found.error_s > 0.5 * allowed else patch.nodes_s
            patch.nodes_t = _LONG if found.error_t > 0.5 * allowed else patch.nodes_t
            index -= 1
