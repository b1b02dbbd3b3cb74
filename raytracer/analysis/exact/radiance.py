"""The exact radiance along one camera ray."""

from brdf import dispatch as brdfs
from brdf.folding import fold_at
from brdf.lanes import emitted, from_rgb
from rayjit.language import (
    Double,
    Doubles,
    Ref,
    Struct,
    double,
    floor,
    inline,
    local,
    maximum,
    minimum,
    narrow,
    noinline,
    precise,
    sqrt,
    widen,
)
from rayjit.wide_vectors import (
    Frame,
    components,
    cross,
    dot,
    frame_towards,
    length,
    magnitude,
    normalize,
    splat,
    vec,
)
from raytracer.analysis.exact.gathering.cubature import meeting_with, tint_at
from raytracer.analysis.exact.gathering.lights import gather
from raytracer.analysis.exact.lighting.receiver import FROM_BEHIND, Tones
from raytracer.analysis.exact.lighting.source import CLEARANCE
from raytracer.analysis.exact.records import COINCIDENT, NO_HEADING, SURFACE, Probe, doubt, sign
from raytracer.analysis.exact.surfaces.painting import AS_IT_IS, ambient_share, begin_brdf, emission
from raytracer.analysis.exact.surfaces.records import AT_CENTROID, AT_EVERY_HIT, Material
from raytracer.analysis.exact.surfaces.surface import Surface, add_coordinates, describe, smooth_normal, tilt_normal
from raytracer.analysis.exact.surfaces.textures import CHECKER, Texture, filtered, own_coordinates, square_parity
from raytracer.analysis.exact.visibility.rays import ANY, FROM_CAMERA, Ray, set_ray, trace
from raytracer.analysis.exact.visibility.views import ENDLESS, View, ray_through

_UNTILTED = 1 - 1e-6  # the cosine between two normals that count as one


class Sample(Struct):
    value: Doubles
    dark: Doubles  # what it would be at either extreme of a separated texture; otherwise `value`
    bright: Doubles
    error: Double
    uv: Doubles
    material: Ref[Material]  # only if `chart` is not negative
    chart: int  # samples that share it have coordinates that can be compared
    signature: int
    is_separated: bool


@noinline
@precise
def find_surface(probe: Probe, view: View, x: Double, y: Double, ray: Ray) -> bool:
    """Whether the camera's ray through a place meets any. The ray's direction gets length 1."""
    origin, direction = ray_through(view, x, y)
    set_ray(ray, origin, normalize(direction), view.near * length(direction), ENDLESS)
    if not trace(probe.job.world, ray, FROM_CAMERA):
        return False
    describe(probe.surface, probe.job.world, probe.job.finishes, ray)
    return True


@noinline
@precise
def shadow_origin(probe: Probe) -> Doubles:
    surface = probe.surface
    just_off = surface.position + surface.normal * surface.lift
    if probe.job.has_shadows and dot(surface.bulge, surface.normal) > 0.0:
        feeler = local(Ray)
        set_ray(feeler, just_off, surface.bulge, 0.0, 1.001)
        if trace(probe.job.world, feeler, ANY):
            return just_off
    return just_off + surface.bulge


@noinline
@precise
def bright_share(probe: Probe, texture: Texture, uv: Doubles) -> Doubles:
    """Where a separated texture stands between its extremes."""
    s, t = own_coordinates(texture, uv)
    if texture.kind == CHECKER:
        return splat(double(square_parity(s, t)))
    return widen(from_rgb(narrow(filtered(texture, s, t)), probe.lanes))


@inline
@precise
def _lights_in_sight(probe: Probe, ray: Ray, limit: Double) -> Doubles:
    job = probe.job
    total = splat(0.0)
    origin = ray.origin + ray.direction * ray.start
    for index in range(job.light_count):
        light = job.lights[index]
        if not light.is_visible:
            continue
        meeting = meeting_with(probe, light, origin, ray.direction, limit - ray.start)
        if meeting.is_met and meeting.radiance > 0.0:
            sign(probe, index + 1)
            colour = widen(emitted(light.colour, probe.lanes))
            if light.picture:
                colour *= tint_at(probe, light, origin + ray.direction * meeting.distance)
            total += minimum(colour * light.classic_glow, 1.0) if job.is_classic else colour * meeting.radiance
    return total


@inline
@precise
def _clear_of_facet(surface: Surface, origin: Doubles, smooth: Doubles) -> Doubles:
    """From the facet's normal towards the smooth one, as far as keeps the whole facet under the horizon."""
    share = 1.0
    for corner in range(3):
        offset = surface.primitive.corners[corner] - origin
        depth = max(-dot(offset, surface.normal), 1e-30)
        share = min(depth / (depth + max(dot(offset, smooth), 0.0)), share)
    return normalize(surface.normal + (smooth - surface.normal) * share)


@inline
@precise
def _aim_brdf(probe: Probe, tone: int, viewer: Doubles, fold_normal: Doubles) -> None:
    """Both vectors are in the receiver's frame."""
    reflectance = probe.receiver.reflectances[tone]
    raised = viewer
    if fold_normal.z < _UNTILTED and not probe.job.is_classic:
        fold_at(reflectance, narrow(fold_normal))
        probe.receiver.is_smooth = False
        raised = vec(viewer.x, viewer.y, abs(viewer.z))
    brdfs.aim(reflectance, narrow(raised if raised.z > 1e-4 else normalize(vec(raised.x, raised.y, 1e-4))))
    if probe.job.is_classic and reflectance.packed.has_classic_terms:
        reflectance.to_viewer = narrow(viewer)


@inline
@precise
def _place_receiver(probe: Probe, origin: Doubles) -> None:
    surface = probe.surface
    receiver = probe.receiver
    normal = -surface.shading_normal if probe.job.cosine_law == FROM_BEHIND else surface.shading_normal
    north = surface.body.north
    heading = north if length(cross(north, normal)) > 1e-5 else surface.along_u
    if surface.finish.material.needs_north and not length(cross(heading, normal)) > 0.0:
        doubt(probe, NO_HEADING)
    receiver.x, receiver.y, receiver.normal = frame_towards(normal, heading)
    receiver.position = surface.position
    receiver.origin = origin
    receiver.horizon_height = min(0.5 * surface.lift - dot(origin - surface.position, normal), 0.0)


@noinline
@precise
def _shade(probe: Probe, origin: Doubles, to_viewer: Doubles, fold_normal: Doubles) -> Tones:
    """The surface as it now stands."""
    job = probe.job
    surface = probe.surface
    receiver = probe.receiver
    material = surface.finish.material
    _place_receiver(probe, origin)
    frame = Frame(receiver.x, receiver.y, receiver.normal)
    receiver.mirror_direction = receiver.normal * (2.0 * dot(to_viewer, receiver.normal)) - to_viewer
    receiver.is_matte = material.brdf.is_matte or job.cosine_law == FROM_BEHIND
    receiver.is_smooth = material.is_smooth or receiver.is_matte
    glows = surface.is_front or material.glows_on_both_sides or job.is_classic
    for index in range(0 if probe.wants_only_signature else 2 if receiver.is_separated else 1):
        tone = index if receiver.is_separated else AS_IT_IS
        if material.has_brdf:
            begin_brdf(receiver.reflectances[index], surface, probe.lanes, tone)
        receiver.ambient_shares[index] = ambient_share(receiver.reflectances[index], surface, probe.lanes, tone)
        receiver.bright = receiver.ambient_shares[index] * widen(emitted(job.ambient, probe.lanes))
        receiver.bright += emission(surface, probe.lanes, tone) if glows else splat(0.0)
        receiver.dark = receiver.dark if index else receiver.bright
        if material.has_brdf and not receiver.is_matte:
            _aim_brdf(probe, index, components(frame, to_viewer), components(frame, fold_normal))
    if material.has_brdf:
        gather(probe)
    return Tones(receiver.dark, receiver.bright)


@inline
@precise
def clamped(value: Doubles) -> Doubles:
    return minimum(maximum(value, 0.0), 1.0)


@inline
@precise
def _shade_by_vertices(probe: Probe, ray: Ray, is_parallel: bool) -> Tones:
    """Classic lighting's flat and Gouraud shading."""
    surface = probe.surface
    corners = surface.primitive.corners
    centroid = (corners[0] + corners[1] + corners[2]) / 3.0
    weights = surface.weights
    is_flat = surface.finish.lit_where == AT_CENTROID
    dark = bright = splat(0.0)
    for corner in range(1 if is_flat else 3):
        place = surface.position = centroid if is_flat else corners[corner]
        if not is_flat and surface.finish.normals:
            surface.weights = vec(double(corner == 0), double(corner == 1), double(corner == 2))
            smooth_normal(surface)
            surface.weights = weights
        # A vertex touches other faces, so its shadow rays start a little above it and inside its own.
        origin = place + surface.shading_normal * (1e-3 * length(place - centroid) + surface.lift)
        to_viewer = -ray.direction if is_parallel else normalize(ray.origin - place)
        tones = _shade(probe, origin + (centroid - place) * 1e-4, to_viewer, surface.shading_normal)
        dark += clamped(tones.dark) * (1.0 if is_flat else weights[corner])
        bright += clamped(tones.bright) * (1.0 if is_flat else weights[corner])
    return Tones(dark, bright)


@inline
@precise
def _side_of_seam(surface: Surface) -> int:
    return 1 if surface.wraps_around and surface.uv.x < 0.5 else 0


@inline
@precise
def _sign_textures(probe: Probe) -> None:
    material = probe.surface.finish.material
    sign(probe, _side_of_seam(probe.surface))
    for index in range(material.detail_count):
        texture = material.details[index]
        if texture.kind == CHECKER and not texture.is_separated:
            s, t = own_coordinates(texture, probe.surface.uv)
            sign(probe, int(floor(2.0 * s)))
            sign(probe, int(floor(2.0 * t)))


@inline
@precise
def _shade_hit(probe: Probe, ray: Ray, is_parallel: bool, is_behind_light: bool) -> Tones:
    """Under classic lighting, a separated image leaves the clamp to whoever mixes its tones."""
    surface = probe.surface
    material = surface.finish.material
    is_classic = probe.job.is_classic
    is_lit_at_hit = surface.finish.lit_where == AT_EVERY_HIT
    is_image = bool(material.separated) and material.separated.kind != CHECKER
    clamps_late = is_classic and is_image and is_lit_at_hit and not is_behind_light
    probe.receiver.is_separated = bool(material.separated) and (clamps_late or not (is_classic and is_image))
    origin = shadow_origin(probe)
    fold_normal = _clear_of_facet(surface, origin, surface.shading_normal) if surface.finish.normals else surface.normal
    if material.has_textures or material.needs_north:
        add_coordinates(surface)
        _sign_textures(probe)
    if material.normal_map or material.bump_map:
        if not (surface.finish.tangents or length(surface.along_u) > 0.0):
            doubt(probe, NO_HEADING)
        tilt_normal(surface)
    if not is_lit_at_hit:
        return _shade_by_vertices(probe, ray, is_parallel)
    tones = _shade(probe, origin, -ray.direction, fold_normal)
    return Tones(clamped(tones.dark), clamped(tones.bright)) if is_classic and not clamps_late else tones


@inline
@precise
def mixed(probe: Probe, tones: Tones, share: Doubles) -> Doubles:
    """Of the surface at hand, which has a separated texture."""
    value = tones.dark + (tones.bright - tones.dark) * share
    return clamped(value) if probe.job.is_classic and probe.surface.finish.material.separated.kind != CHECKER else value


@noinline
@precise
def take_sample(probe: Probe, view: View, x: Double, y: Double, sample: Sample) -> None:
    """The probe's `surface` is left as the one that was met."""
    ray = local(Ray)
    is_met = find_surface(probe, view, x, y, ray)
    probe.signature = 8 * ray.primitive + ray.face
    probe.receiver.error = probe.receiver.variance = 0.0
    probe.receiver.is_separated = False
    seen = _lights_in_sight(probe, ray, ray.distance * (1.0 + 2.0 * CLEARANCE))
    background = widen(emitted(probe.job.background, probe.lanes))
    tones = Tones(background, background)
    if is_met:
        probe.pixel.shows |= SURFACE
        doubt(probe, COINCIDENT if ray.is_tied else probe.surface.finish.doubt)
        tones = _shade_hit(probe, ray, view.is_parallel, magnitude(seen) > 0.0)
    sample.value = sample.dark = tones.dark + seen
    sample.bright = tones.bright + seen
    sample.error = probe.receiver.error + sqrt(probe.receiver.variance)
    sample.signature = probe.signature
    sample.chart = -1
    if is_met:
        sample.chart = 2 * (8 * ray.primitive + ray.face) + _side_of_seam(probe.surface)
        sample.uv = probe.surface.uv
        sample.material = probe.surface.finish.material
    sample.is_separated = probe.receiver.is_separated
    if sample.is_separated:
        share = bright_share(probe, probe.surface.finish.material.separated, probe.surface.uv)
        sample.value = mixed(probe, Tones(sample.dark, sample.bright), share)
