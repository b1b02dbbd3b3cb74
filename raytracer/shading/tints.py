"""The colour of a textured emissive object, where a ray meets it."""

from brdf.lanes import Wavelengths
from rayjit.language import Vec, inline, local, splat
from raytracer.geometry.lone_rays import closest_hit
from raytracer.geometry.records import FAR, NOTHING
from raytracer.geometry.surface import Surface, add_coordinates, describe, just_beyond
from raytracer.lights.records import Light
from raytracer.shading import maps
from raytracer.shading.paths import MOST_SURFACES
from raytracer.shading.setup import Setup


@inline
def object_tint(setup: Setup, lanes: Wavelengths, light: Light, origin: Vec, ray: Vec) -> Vec:
    scene = setup.scene
    surface = local(Surface)
    for _ in range(MOST_SURFACES):
        hit = closest_hit(scene.geometry.solids, origin, ray, FAR, setup.tracer)
        if hit.instance == NOTHING:
            break
        describe(surface, scene.geometry.solids.instances, hit)
        if hit.instance == light.instance:
            add_coordinates(surface)
            return maps.painted(splat(1.0), scene.bindings[hit.instance].material.emissive_map, surface, lanes)
        origin = just_beyond(surface)  # matters only without shadows
    return splat(0.0)
