"""Paths that start at a meter: a white matte point, which may lie on a surface."""

from brdf import dispatch as brdfs
from brdf.lanes import emitted
from rayjit.language import (
    Vec,
    inline,
    maximum,
    noinline,
)
from rayjit.vectors import dot, lane_max
from raytracer.geometry.records import FAR, NOTHING, Ray
from raytracer.geometry.surface import just_off
from raytracer.geometry.traversal import set_ray
from raytracer.shading.deposits import OTHER_LIGHT, deposit
from raytracer.shading.media import find_media
from raytracer.shading.paths import Path
from raytracer.shading.point import ShadingPoint, aim
from raytracer.shading.records import (
    PackedScene,
)

_GLASS_CLEARANCE = 2e-5  # a little over the most that `geometry.solids` shrinks it by


@inline
def _tolerance(scene: PackedScene) -> float:
    """Solid glass lies a hair inside its place, and a meter that is flush with it must still find it."""
    glass = 1.0 + lane_max(maximum(abs(scene.glass_low), abs(scene.glass_high))) if scene.has_solid_glass else 0.0
    return scene.meter_tolerance + (_GLASS_CLEARANCE * glass if glass < 0.5 * FAR else 0.0)


@inline
def aim_at_meter(scene: PackedScene, path: Path, ray: Ray, position: Vec, normal: Vec) -> None:
    """A meter's first ray looks for a surface under it."""
    tolerance = _tolerance(scene) + 4e-6 * (1.0 + lane_max(abs(position)))
    set_ray(ray, position + normal * tolerance, -normal, 2.0 * tolerance, NOTHING)
    path.meter = position


@noinline
def place_meter(point: ShadingPoint, ray: Ray) -> None:
    scene = point.setup.scene
    surface = point.surface
    position = point.path.meter
    normal = -ray.direction
    point.origin = position
    clearance = 0.0
    if ray.instance != NOTHING:
        # A lamp just in front of a meter is there to be measured, and is not what the meter lies on.
        faces_lamp = scene.bindings[ray.instance].material.is_emissive and not surface.is_front
        height = dot(position - surface.position, surface.normal)
        if -_tolerance(scene) - 4.0 * surface.clearance < height < 2.0 * surface.clearance and not faces_lamp:
            point.origin = just_off(surface, normal)
            clearance = surface.clearance
        if scene.has_solid_glass:  # its ray may have started on the other side
            find_media(scene, point.path.media, point.origin, point.setup.tracer)
    surface.position = position
    surface.normal = normal
    surface.shading_normal = normal
    surface.clearance = clearance
    brdfs.begin(point.reflectance, scene.white, point.lanes)
    aim(point, normal, False, normal)
    deposit(point, OTHER_LIGHT, emitted(scene.ambient, point.lanes))
