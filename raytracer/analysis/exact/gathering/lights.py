"""Sum the scene's lights at a point."""

from brdf.lanes import emitted
from rayjit.language import (
    Double,
    Doubles,
    double,
    inline,
    noinline,
    precise,
    widen,
)
from rayjit.wide_vectors import (
    Frame,
    dot,
    length,
    magnitude,
    normalize,
    splat,
)
from raytracer.analysis.exact.gathering.cubature import add_by_cubature, meeting_with, projected_solid_angle, tint_at
from raytracer.analysis.exact.gathering.ellipses import add_ellipse_of_light
from raytracer.analysis.exact.gathering.shadows import casts_shadows, is_blocked
from raytracer.analysis.exact.lighting.emission import falloff_at, relative_intensity
from raytracer.analysis.exact.lighting.receiver import (
    AS_AMBIENT,
    Tones,
    follows_cosine,
    has_horizon,
    receive,
    response,
    size_of,
)
from raytracer.analysis.exact.lighting.source import (
    ALL_AROUND,
    CLEARANCE,
    Light,
    Window,
    add_outline,
    ellipse_from,
    window_from,
)
from raytracer.analysis.exact.records import LIT, NEAR_OPTICS, PENUMBRA, SHADOWED, TOO_INTRICATE, Probe, doubt, sign
from raytracer.analysis.exact.visibility.contours import Wanted, add_contours
from raytracer.analysis.exact.visibility.edges import Edges, add_horizon, clear
from raytracer.analysis.exact.visibility.records import NOTHING
from raytracer.analysis.exact.visibility.trapezoids import place_in, sweep
from raytracer.analysis.exact.visibility.views import ENDLESS, View, aim, keep_above, ray_through

_ARC_ERROR = 0.2  # what edges in place of arcs may cost a light, in tolerances
_ARC_BOW = 1.4  # as a share of the window, over the tolerance to the power of 2/3


@noinline
@precise
def add_light_outline(probe: Probe, light: Light, edges: Edges, view: View) -> None:
    add_outline(light, probe.job.world, edges, view)


@noinline
@precise
def window_on(light: Light, position: Doubles) -> Window:
    return window_from(light, position)


@inline
@precise
def _add_points(probe: Probe, light: Light) -> None:
    receiver = probe.receiver
    shows = 0
    for index in range(light.point_count):
        offset = light.points[index] - (splat(0.0) if light.is_distant else receiver.position)
        distance = ENDLESS if light.is_distant else length(offset)
        direction = normalize(offset)
        amount = light.strength * relative_intensity(light.pattern, -direction)
        amount *= 1.0 if light.is_distant else falloff_at(light.falloff, distance)
        is_lit = amount > 0.0 and (dot(direction, receiver.normal) > 0.0 or not has_horizon(receiver))
        if is_lit:
            is_lit = not is_blocked(probe, direction, distance, 1.0 - CLEARANCE)
            shows |= LIT if is_lit else SHADOWED
        sign(probe, 1 if is_lit else 0)
        if is_lit and not probe.wants_only_signature:
            tones = response(receiver, direction)
            tint = tint_at(probe, light, light.placed.centre) if light.picture else splat(1.0)
            receive(receiver, Tones(tones.dark * tint, tones.bright * tint), amount)
    _note(probe, shows)


@inline
@precise
def _note(probe: Probe, shows: int) -> None:
    """What one light does at this point."""
    if has_horizon(probe.receiver):
        probe.pixel.shows |= shows | (PENUMBRA if shows == LIT | SHADOWED else 0)


@inline
@precise
def _cube_face(probe: Probe, face: int, size: Double) -> Frame:
    receiver = probe.receiver
    x, y, z = receiver.x * size, receiver.y * size, receiver.normal * size
    for _ in range(face >> 1):
        x, y, z = y, z, x
    return Frame(x * 2.0, y * 2.0, (z if face & 1 else -z) - x - y)


@inline
@precise
def _find_shadows(probe: Probe, light: Light, window: Window, frame: Frame) -> bool:
    """Add their edges, and the horizon. Returns whether all of the window is equally shadowed."""
    receiver = probe.receiver
    edges = probe.edges
    aim(probe.lit_view, receiver.position, frame, 0.0, ENDLESS, False)
    bow = min(_ARC_BOW * probe.tolerance ** (2.0 / 3.0), 0.02)
    clear(edges, bow, 0.01 * bow)
    if casts_shadows(probe):
        shift = splat(0.0) if light.is_distant else receiver.position - receiver.origin
        aim(probe.shadow_view, receiver.origin, Frame(frame.x, frame.y, frame.z + shift), 0.0, window.far, False)
        keep_above(probe.shadow_view, receiver.normal, receiver.horizon_height)
        add_contours(
            probe.job.world, edges, probe.shadow_view, Wanted(False, window.is_flat, False, NOTHING, light.body)
        )
    is_uniform = not edges.count
    if has_horizon(receiver):
        add_horizon(edges, probe.lit_view, receiver.normal, 0.0)
    return is_uniform


@inline
@precise
def _cut_window(probe: Probe, light: Light, window: Window) -> None:
    if not window.is_filled:
        add_light_outline(probe, light, probe.edges, probe.lit_view)
    if not sweep(probe.edges, probe.trapezoids):
        doubt(probe, TOO_INTRICATE)
        probe.trapezoids.count = probe.trapezoids.region_count = 0


@inline
@precise
def _add_whole(probe: Probe, light: Light, window: Window) -> int:
    """A round light that no edge crosses. Returns what it shows, or 0 if it must be cut up after all."""
    receiver = probe.receiver
    is_like_point = light.centre_intensity > 0.0 and follows_cosine(receiver)
    ellipse = ellipse_from(light, receiver.position)
    if not (is_like_point or length(ellipse.z) > 0.0):
        return 0
    offset = ellipse.z if light.is_distant else light.placed.centre - receiver.position
    direction = normalize(offset)
    meeting = meeting_with(probe, light, receiver.position, direction, ENDLESS)
    if is_blocked(probe, direction, meeting.distance, _reach_in(window)):
        return SHADOWED
    if is_like_point:
        receive(
            receiver, response(receiver, direction), light.centre_intensity * falloff_at(light.falloff, length(offset))
        )
        return LIT
    return LIT if add_ellipse_of_light(probe, light, ellipse) else 0


@inline
@precise
def _reach_in(window: Window) -> Double:
    """The share of the way to a source within which things hide it."""
    return window.far if window.is_flat else 1.0 - CLEARANCE


@inline
@precise
def _judge_regions(probe: Probe, light: Light, window: Window, is_uniform: bool) -> int:
    """Give each region the radiance in the middle of its largest trapezoid, or −1 if it adds no light."""
    receiver = probe.receiver
    cut = probe.trapezoids
    regions = cut.regions
    for index in range(cut.region_count):
        regions[index].largest = NOTHING
    for index in range(cut.count):
        region = regions[cut.items[index].region]
        if region.largest == NOTHING or cut.items[index].area > cut.items[region.largest].area:
            region.largest = index
    shows = 0
    for index in range(cut.region_count):
        region = regions[index]
        region.radiance = -1.0
        if region.largest == NOTHING:
            continue
        x, y, area = place_in(cut.items[region.largest], 0.5, 0.5)
        direction = normalize(ray_through(probe.lit_view, x, y)[1])
        if dot(direction, receiver.normal) <= 0.0 and has_horizon(receiver):
            continue
        meeting = meeting_with(probe, light, receiver.position, direction, ENDLESS)
        if not meeting.is_met:
            continue
        is_hidden = shows == SHADOWED
        if light.is_crowded or not (is_uniform and shows):
            is_hidden = is_blocked(probe, direction, meeting.distance, _reach_in(window))
        if area > 1e-6 or not shows:  # a sliver may lie between an arc and its edges
            shows |= SHADOWED if is_hidden else LIT
        is_dark = light.is_smooth and meeting.radiance == 0.0  # as it is outside a spot's beam
        if light.is_crowded or not (is_hidden or is_dark):
            region.radiance = meeting.radiance
    return shows


@inline
@precise
def _add_window(probe: Probe, light: Light, window: Window, frame: Frame) -> int:
    receiver = probe.receiver
    highest = (
        dot(frame.z, receiver.normal)
        + max(dot(frame.x, receiver.normal), 0.0)
        + max(dot(frame.y, receiver.normal), 0.0)
    )
    if highest <= 1e-12 * length(frame.z) and has_horizon(receiver):
        return 0
    is_uniform = _find_shadows(probe, light, window, frame)
    shows = _add_whole(probe, light, window) if window.faces != ALL_AROUND and not probe.edges.count else 0
    if shows:
        return shows
    _cut_window(probe, light, window)
    shows = _judge_regions(probe, light, window, is_uniform)
    has_formula = light.is_even and follows_cosine(receiver) and not light.is_crowded
    before = Tones(receiver.dark, receiver.bright)
    irradiance = 0.0
    cut = probe.trapezoids
    for index in range(cut.count):
        trapezoid = cut.items[index]
        radiance = cut.regions[trapezoid.region].radiance
        if radiance >= 0.0 and has_formula:
            irradiance += radiance * projected_solid_angle(probe.lit_view, trapezoid, receiver.normal)
        elif radiance >= 0.0:
            add_by_cubature(probe, light, trapezoid, radiance)
    if irradiance > 0.0:
        receive(receiver, response(receiver, receiver.normal), irradiance)
    if probe.edges.has_curves:
        gained = size_of(Tones(receiver.dark - before.dark, receiver.bright - before.bright))
        # Where edges cross, the areas do not balance; and the whole light is more than what arrives.
        if shows == LIT | SHADOWED:
            gained = 5.0 * max(gained, probe.job.level / double(probe.job.light_count))
        receiver.error += _ARC_ERROR * probe.tolerance * gained
    return shows


@noinline
@precise
def _add_light(probe: Probe, light: Light) -> None:
    if light.point_count:
        _add_points(probe, light)
    elif not probe.wants_only_signature:
        window = window_on(light, probe.receiver.position)
        shows = 0
        for face in range(window.faces):
            frame = Frame(window.across, window.along, window.corner)
            if window.faces == ALL_AROUND:
                frame = _cube_face(probe, face, window.corner.x)
            shows |= _add_window(probe, light, window, frame)
        _note(probe, shows)


@inline
@precise
def _sees_optics(probe: Probe) -> bool:
    receiver = probe.receiver
    optics = probe.job.optics
    for index in range(probe.job.optic_count):
        highest = dot(optics[2 * index] - receiver.origin, receiver.normal) + dot(
            optics[2 * index + 1], abs(receiver.normal)
        )
        if highest > 0.0:
            return True
    return False


@noinline
@precise
def gather(probe: Probe) -> None:
    """Add to the receiver's sums."""
    job = probe.job
    receiver = probe.receiver
    if _sees_optics(probe):
        doubt(probe, NEAR_OPTICS)
    for index in range(job.light_count):
        light = job.lights[index]
        if probe.pixel.doubt:
            return
        receiver.law = job.cosine_law
        receiver.diffuse_light = light.diffuse if job.is_classic else widen(emitted(light.colour, probe.lanes))
        receiver.specular_light = light.specular
        _add_light(probe, light)
        if magnitude(light.ambient) > 0.0:
            receiver.law = AS_AMBIENT
            receiver.diffuse_light = light.ambient
            _add_light(probe, light)
