"""What a shadow ray loses on its way through thin glass."""

from brdf.lanes import Wavelengths
from rayjit.language import Vec, local, noinline, splat
from rayjit.vectors import dot, lane_max, normalize
from raytracer.geometry.lone_rays import closest_hit
from raytracer.geometry.records import NOTHING
from raytracer.geometry.surface import Surface, add_coordinates, describe, just_beyond
from raytracer.shading import maps, specular
from raytracer.shading.paths import MOST_SURFACES
from raytracer.shading.setup import Setup
from raytracer.shading.specular import Incidence


@noinline
def through_panes(setup: Setup, lanes: Wavelengths, origin: Vec, ray: Vec, reach: float) -> Vec:
    """The share of light that passes."""
    scene = setup.scene
    surface = local(Surface)
    passed = splat(1.0)
    for _ in range(MOST_SURFACES):
        hit = closest_hit(scene.geometry.panes, origin, ray, reach, setup.tracer)
        if hit.instance == NOTHING or lane_max(passed) <= 0.0:
            return passed
        describe(surface, scene.geometry.panes.instances, hit)
        binding = scene.bindings[hit.instance]
        if binding.needs_coordinates:
            add_coordinates(surface)
        cosine = -dot(normalize(ray), surface.normal)
        colour = maps.specular_colour(binding, surface, lanes)
        passed *= specular.split(binding.material.specular, colour, Incidence(cosine, cosine, 1.0)).transmitted
        origin = just_beyond(surface)
        reach -= hit.distance
    return splat(0.0)
