"""Paths that start at a meter: a white matte point, which may lie on a surface."""

from brdf import dispatch as brdfs
from brdf.lanes import emitted
from rayjit.language import (
    Vec,
    inline,
    noinline,
)
from rayjit.vectors import dot, lane_max
from raytracer.geometry.records import NOTHING, Ray
from raytracer.geometry.surface import just_off
from raytracer.geometry.traversal import set_ray
from raytracer.shading.deposits import OTHER_LIGHT, deposit
from raytracer.shading.paths import Path
from raytracer.shading.point import ShadingPoint, aim
from raytracer.shading.records import (
    PackedScene,
)


@inline
def aim_at_meter(scene: PackedScene, path: Path, ray: Ray, position: Vec, normal: Vec) -> None:
    """A meter's first ray looks for a surface under it."""
    tolerance = scene.meter_tolerance + 4e-6 * (1.0 + lane_max(abs(position)))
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
        if -scene.meter_tolerance - 4.0 * surface.clearance < height < 2.0 * surface.clearance and not faces_lamp:
            point.origin = just_off(surface, normal)
            clearance = surface.clearance
    surface.position = position
    surface.normal = normal
    surface.shading_normal = normal
    surface.clearance = clearance
    brdfs.begin(point.reflectance, scene.white, point.lanes)
    aim(point, normal, False, normal)
    deposit(point, OTHER_LIGHT, emitted(scene.ambient, point.lanes))
