"""What its texture and its opacity do to an emissive object's light, where a ray meets it."""

from brdf.lanes import Wavelengths
from rayjit.language import Vec, inline, local, splat
from raytracer.geometry.lone_rays import closest_hit
from raytracer.geometry.opacity import opacity_at
from raytracer.geometry.records import FAR, NOTHING
from raytracer.geometry.surface import Surface, add_coordinates, describe, just_beyond
from raytracer.lights.records import Light
from raytracer.shading import maps
from raytracer.shading.paths import MOST_LAYERS
from raytracer.shading.setup import Setup


@inline
def object_tint(setup: Setup, lanes: Wavelengths, light: Light, origin: Vec, ray: Vec) -> Vec:
    scene = setup.scene
    surface = local(Surface)
    geometry = scene.geometry
    aggregate = geometry.non_opaque if geometry.solids.instances[light.instance].opacity else geometry.solids
    for _ in range(MOST_LAYERS):
        hit = closest_hit(aggregate, origin, ray, FAR, setup.tracer)
        if hit.instance == NOTHING:
            break
        describe(surface, aggregate.instances, hit)
        if hit.instance == light.instance:
            add_coordinates(surface)
            texture = scene.bindings[hit.instance].material.emissive_map
            return maps.painted(splat(opacity_at(surface)), texture, surface, lanes)
        origin = just_beyond(surface)
    return splat(0.0)
