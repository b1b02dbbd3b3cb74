"""Cut a pixel along the edges of objects, of lights and of sharp shadows."""

from rayjit.language import (
    Double,
    Doubles,
    double,
    doubles,
    inline,
    local,
    maximum,
    minimum,
    noinline,
    precise,
)
from rayjit.wide_vectors import (
    Frame,
    clamp,
    combined,
    components,
    dot,
    frame_towards,
    length,
    magnitude,
    splat,
    vec,
)
from raytracer.analysis.exact.gathering.lights import add_light_outline
from raytracer.analysis.exact.lighting.source import CLEARANCE, Light
from raytracer.analysis.exact.pixels.cells import INSET, Cells, push
from raytracer.analysis.exact.radiance import find_surface, shadow_origin
from raytracer.analysis.exact.records import TOO_INTRICATE, Probe, doubt
from raytracer.analysis.exact.visibility.contours import Wanted, add_contours
from raytracer.analysis.exact.visibility.edges import Edges, add_ellipse, add_segment, clear
from raytracer.analysis.exact.visibility.rays import Ray
from raytracer.analysis.exact.visibility.records import NOTHING
from raytracer.analysis.exact.visibility.trapezoids import Trapezoid, place_in, sweep
from raytracer.analysis.exact.visibility.views import View, aim, ray_through

_FAR_SOURCE = 1e3  # where a distant light is put, in sizes of the scene


@inline
@precise
def _footprint(probe: Probe, view: View, trapezoid: Trapezoid) -> Frame:
    """A rectangle in the surface's tangent plane that holds what a trapezoid shows: its two sides, and a corner."""
    surface = probe.surface
    plane = frame_towards(surface.normal, view.across)
    low = high = splat(0.0)
    for corner in range(4):
        x, y, _ = place_in(trapezoid, double(corner & 1), double(corner >> 1))
        origin, direction = ray_through(view, x, y)
        # Near a silhouette the tangent plane runs away; the surface does not.
        middle = dot(surface.position - origin, direction) / dot(direction, direction)
        distance = dot(surface.position - origin, surface.normal) / min(dot(direction, surface.normal), -1e-30)
        place = components(plane, origin + direction * clamp(distance, 0.0, 4.0 * middle) - surface.position)
        low = minimum(low, place)
        high = maximum(high, place)
    size = maximum(high - low, surface.lift)
    return Frame(plane.x * size.x, plane.y * size.y, surface.position + plane.x * low.x + plane.y * low.y)


@noinline
@precise
def _cast(probe: Probe, edges: Edges, view: View, footprint: Frame) -> None:
    """The probe's edges, whose window is the footprint, into the pixel."""
    edges.is_full |= probe.edges.is_full
    edges.has_curves |= probe.edges.has_curves
    for index in range(probe.edges.count):
        ends = probe.edges.items[index]
        start = combined(footprint, vec(ends.x, ends.y, 1.0))
        add_segment(edges, view, start, combined(footprint, vec(ends.z, ends.w, 1.0)))


@inline
@precise
def _add_beam(probe: Probe, light: Light, source: Doubles, distance: Double) -> None:
    """The cones at which a point source's pattern bends or jumps."""
    axes = light.pattern.axes
    for lane in range(4):
        radius = light.pattern.crease_slopes[lane] * distance
        if radius > 0.0:
            add_ellipse(probe.edges, probe.shadow_view, source + axes[2] * distance, axes[0] * radius, axes[1] * radius)


@inline
@precise
def _add_shadow(
    probe: Probe, edges: Edges, view: View, footprint: Frame, lifted: Doubles, light: Light, point: int
) -> None:
    """Cast contours onto the footprint, from a point source or from the centre of a light."""
    surface = probe.surface
    source = light.points[point] if light.point_count else light.placed.centre
    half_width = light.half_width
    if light.is_distant:
        distance = _FAR_SOURCE * (probe.job.extent + magnitude(surface.position))
        source = surface.position + light.placed.to_world[2] * distance
        half_width *= distance
    height = dot(source - footprint.z - lifted, surface.normal)
    if height <= 0.0 or (light.is_distant and light.half_width > 1.0):
        return
    # Only a blocker this near casts a penumbra so narrow that a thin shadow could slip between samples.
    pixel = length(view.across) * (1.0 if view.is_parallel else dot(surface.position - view.apex, view.depth_axis))
    near = max(1.0 / (1.0 + pixel / (2.0 * half_width)), CLEARANCE)
    window = Frame(footprint.x, footprint.y, footprint.z + lifted - source)
    aim(probe.shadow_view, source, window, near, 1.0 - 10.0 * surface.lift / height, False)
    clear(probe.edges, INSET, 0.5 * INSET)
    wanted = Wanted(False, False, light.body == NOTHING, NOTHING, light.body)
    if probe.job.has_shadows:
        add_contours(probe.job.world, probe.edges, probe.shadow_view, wanted)
    if light.point_count:
        _add_beam(probe, light, source, 1e-3 * height)
    _cast(probe, edges, view, footprint)


@inline
@precise
def _add_crossings(probe: Probe, edges: Edges, view: View, footprint: Frame) -> None:
    """Where other objects pass through the footprint."""
    surface = probe.surface
    height = length(footprint.x) + length(footprint.y) + 1e3 * surface.lift
    far = 1.0 - surface.lift / height
    window = Frame(footprint.x, footprint.y, -surface.normal * height)
    aim(probe.shadow_view, footprint.z + surface.normal * height, window, far * (1.0 - 1e-6), far, False)
    clear(probe.edges, INSET, 0.5 * INSET)
    add_contours(
        probe.job.world, probe.edges, probe.shadow_view, Wanted(False, True, False, NOTHING, surface.primitive.body)
    )
    _cast(probe, edges, view, footprint)


@inline
@precise
def _add_near_sections(probe: Probe, edges: Edges, view: View) -> None:
    """Where the camera's near plane cuts objects."""
    window = Frame(view.across, view.along, view.corner)
    aim(probe.shadow_view, view.apex, window, view.near * (1.0 - 1e-6), view.near, view.is_parallel)
    add_contours(probe.job.world, edges, probe.shadow_view, Wanted(False, True, False, NOTHING, NOTHING))


@inline
@precise
def _add_marks(probe: Probe, edges: Edges, view: View, trapezoid: Trapezoid) -> bool:
    """What crosses or shadows the surface in a trapezoid's middle. Returns whether anything crosses it."""
    job = probe.job
    x, y, _ = place_in(trapezoid, 0.5, 0.5)
    if not find_surface(probe, view, x, y, local(Ray)):
        return False
    footprint = _footprint(probe, view, trapezoid)
    before = edges.count
    _add_crossings(probe, edges, view, footprint)
    is_crossed = edges.count > before
    origin = shadow_origin(probe)
    for index in range(job.light_count):
        light = job.lights[index]
        for point in range(max(light.point_count, 1)):
            _add_shadow(probe, edges, view, footprint, origin - probe.surface.position, light, point)
    return is_crossed


@noinline
@precise
def cut_pixel(probe: Probe, edges: Edges, view: View, cells: Cells) -> None:
    job = probe.job
    cut = probe.trapezoids
    clear(edges, INSET, 0.5 * INSET)
    add_contours(job.world, edges, view, Wanted(True, False, True, NOTHING, NOTHING))
    if view.near > 0.0:
        _add_near_sections(probe, edges, view)
    for index in range(job.light_count):
        if job.lights[index].is_visible:
            add_light_outline(probe, job.lights[index], edges, view)
    is_whole = sweep(edges, cut)
    for _ in range(2):  # a crossing brings another surface to light, which has marks of its own
        before = edges.count
        is_crossed = False
        for index in range(cut.count if is_whole else 0):
            is_crossed |= _add_marks(probe, edges, view, cut.items[index])
        if edges.count > before:
            is_whole = sweep(edges, cut)
        if not is_crossed:
            break
    probe.follows_curves = edges.has_curves
    cells.count = 0
    if not is_whole:
        doubt(probe, TOO_INTRICATE)
    for index in range(cut.count):
        trapezoid = cut.items[index]
        push(cells, doubles(trapezoid.left, trapezoid.right, trapezoid.right, trapezoid.left), trapezoid.heights)
