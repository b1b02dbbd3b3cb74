"""No photon comes from under a face. But the camera's bounces go there, where its shading normal is tilted."""

from brdf import dispatch as brdfs
from rayjit.language import Vec, inline, noinline, sqrt
from rayjit.vectors import PI, dot, frame_around, lane_max, polar, to_world
from raytracer.caustics.photons import next_numbers
from raytracer.rendering.light_jobs import LightPath, LightWorkspace
from raytracer.rendering.light_walk import turn_to
from raytracer.shading.point import UNTILTED


@inline
def _share_below(normal: Vec, tilted: Vec) -> float:
    """Of the view about a tilted normal, what lies under the other's horizon."""
    return 0.5 - 0.5 * max(dot(normal, tilted), 0.0)


@noinline
def _reflect_within_bump(space: LightWorkspace, light_path: LightPath) -> None:
    """A bounce that a map turns into its own surface meets that again, and only the matte term bounces so."""
    photon = light_path.photon
    reflectance = space.point.reflectance
    normal = space.surface.shading_normal
    while light_path.bounces <= space.setup.settings.bounces:
        u, v = next_numbers(photon)
        bounce = to_world(frame_around(normal), polar(sqrt(1.0 - u), v))
        if dot(bounce, space.unmapped_normal) >= 0.0:
            photon.power *= 1.0 / (1.0 - _share_below(space.unmapped_normal, normal))
            return
        if reflectance.is_matte:
            photon.power *= brdfs.diffuse_of(reflectance)
        else:
            turn_to(space, -bounce)
            photon.power *= brdfs.evaluate(reflectance, space.frozen.to_light) * PI
            reflectance.is_matte = True
            reflectance.lobe_share = 0.0
        light_path.bounces += 1


@inline
def add_light_from_below(space: LightWorkspace, light_path: LightPath) -> None:
    """After `land`. It may count as some bounces, and leave the point matte."""
    reflectance = space.point.reflectance
    has_matte_term = reflectance.is_matte or reflectance.packed.has_matte_term
    if lane_max(abs(brdfs.diffuse_of(reflectance))) <= 0.0:
        return
    # Past a smooth mesh's facet it finds about as much light as elsewhere.
    light_path.photon.power *= 1.0 / (1.0 - _share_below(space.surface.normal, space.unmapped_normal))
    if has_matte_term and dot(space.unmapped_normal, space.surface.shading_normal) < UNTILTED:
        _reflect_within_bump(space, light_path)
