"""A path from the camera at frosted glass. Lamps are sampled at each facet of its walk, on both sides.

Light from all around is left to the walk itself, which finds it with less noise.
"""

from brdf import dispatch as brdfs
from brdf.folding import fold_at
from rayjit.language import Vec, address, inline, local, noinline, splat, view
from rayjit.vectors import dot, frame_around, normalize, reflect, to_local, vec
from raytracer.geometry.records import Ray
from raytracer.sampling import dimensions
from raytracer.sampling.sequences import mixed, pair
from raytracer.shading.caustic_light import add_caustic_light
from raytracer.shading.caustics import make_wild, start_hash
from raytracer.shading.direct import DirectLighting, add_direct_light
from raytracer.shading.interfaces import Interface, onward_origin
from raytracer.shading.media import cross_surface
from raytracer.shading.microsurface import FacetFields, Walk, leave_facet, leaving_direction, meets_facet, start_walk
from raytracer.shading.point import UNTILTED, ShadingPoint, local_frame, set_frame
from raytracer.shading.records import MaterialBinding
from raytracer.shading.specular import refract


@inline
def _turn_over(point: ShadingPoint) -> None:
    surface = point.surface
    surface.normal = -surface.normal
    surface.shading_normal = -surface.shading_normal
    cross_surface(point.setup.scene, point.path.media, surface.instance.index)


@inline
def _aim_facet(point: ShadingPoint, binding: MaterialBinding, walk: Walk, goes_through: bool, weight: Vec) -> None:
    brdfs.begin(point.reflectance, binding.material.brdf, point.lanes)
    brdfs.set_diffuse(point.reflectance, weight)
    facet = view(FacetFields, address(point.reflectance.own + 1))
    facet.to_viewer = -walk.direction
    facet.height = walk.height
    facet.alpha = walk.alpha
    facet.eta = walk.eta
    facet.goes_through = goes_through
    if dot(point.surface.normal, point.surface.shading_normal) < UNTILTED:  # as `leaving_direction` does
        fold_at(point.reflectance, to_local(local_frame(point), point.surface.normal))
    # Light sampling looks for a lobe at the mirror image of the viewer.
    up = vec(0.0, 0.0, 1.0)
    lobe = refract(facet.to_viewer, up, walk.eta) if goes_through else reflect(facet.to_viewer, up)
    brdfs.aim(point.reflectance, normalize(vec(-lobe.x, -lobe.y, max(abs(lobe.z), 1e-4))))


@inline
def _light_facet(
    point: ShadingPoint, lighting: DirectLighting, binding: MaterialBinding, walk: Walk, beyond: Vec, to_viewer: Vec
) -> None:
    """`beyond` weighs the light that comes from the far side."""
    for turn in range(2):
        goes_through = turn == 1
        if walk.is_sheet and goes_through != walk.is_in_sheet:
            continue  # no light lies inside a sheet
        is_beyond = (walk.side < 0.0) != goes_through
        point.origin = onward_origin(point.surface, to_viewer, is_beyond)
        if is_beyond:
            _turn_over(point)
        _aim_facet(point, binding, walk, goes_through, beyond if is_beyond else splat(1.0))
        add_direct_light(point, lighting, False)
        add_caustic_light(point, True)
        if is_beyond:
            _turn_over(point)


@noinline
def pass_frosted(
    point: ShadingPoint, lighting: DirectLighting, binding: MaterialBinding, interface: Interface, ray: Ray
) -> None:
    """Set the ray's next origin and direction."""
    path = point.path
    surface = point.surface
    setup = point.setup
    to_viewer = -ray.direction
    frame = frame_around(surface.shading_normal)
    set_frame(point, frame)
    walk = local(Walk)
    key = mixed(mixed(path.sampler.seed, path.sampler.index), point.dimension)
    start_walk(walk, binding.material.specular, interface.eta, to_local(frame, ray.direction), key)
    u, v = pair(path.sampler, point.dimension + dimensions.SCATTERING)
    beyond = interface.colour / (interface.eta * interface.eta)
    is_lit = setup.settings.has_shadows and not setup.scene.is_classic
    while meets_facet(walk):
        if is_lit and not path.meets_light_paths:
            _light_facet(point, lighting, binding, walk, beyond, to_viewer)
        leave_facet(walk, u, v)
    ray.direction = leaving_direction(walk, frame.x, frame.y, surface)
    ray.origin = onward_origin(surface, to_viewer, walk.side < 0.0)
    if walk.side < 0.0:
        path.throughput *= beyond
        cross_surface(setup.scene, path.media, surface.instance.index)
    path.is_from_camera = False
    path.lobe_density = 0.0
    path.has_scattered |= is_lit
    path.has_sampled_lamps = is_lit
    path.sees_lights = path.may_meet_lights = True
    path.light_samples = 1  # from here on, the noise of the walk outweighs theirs
    start_hash(path.chain)
    if path.meets_light_paths:
        make_wild(path.chain)
