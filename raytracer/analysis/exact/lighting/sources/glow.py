"""An emissive object of one radiance. Its own contours are its outline."""

from rayjit.language import (
    Double,
    Doubles,
    Kind,
    inline,
    local,
    precise,
)
from rayjit.wide_vectors import (
    Frame,
    dot,
    length,
    magnitude,
)
from raytracer.analysis.exact.lighting.source import (
    SOURCES,
    Light,
    Meeting,
    Window,
    no_ellipse,
    window_around,
)
from raytracer.analysis.exact.visibility.contours import Wanted, add_contours
from raytracer.analysis.exact.visibility.edges import Edges
from raytracer.analysis.exact.visibility.rays import NEAREST, Ray, set_ray, surface_normal, trace
from raytracer.analysis.exact.visibility.records import NOTHING, World
from raytracer.analysis.exact.visibility.views import ENDLESS, View


class Glow(Kind):
    family = SOURCES

    is_two_sided: bool

    @inline
    @precise
    def window_from(self, light: Light, position: Doubles) -> Window:
        return window_around(light.placed, position)

    @inline
    @precise
    def add_outline(self, light: Light, world: World, edges: Edges, view: View) -> None:
        add_contours(world, edges, view, Wanted(False, False, False, light.body, NOTHING))

    @inline
    @precise
    def ellipse_from(self, light: Light, position: Doubles) -> Frame:
        return no_ellipse()

    @inline
    @precise
    def meet(self, light: Light, world: World, origin: Doubles, direction: Doubles, limit: Double) -> Meeting:
        ray = local(Ray)
        set_ray(ray, origin, direction, 1e-7 * (magnitude(origin) + length(light.placed.to_world[0])), ENDLESS)
        ray.only_body = light.body
        if not trace(world, ray, NEAREST):
            return Meeting(0.0, 0.0, False)
        is_met = self.is_two_sided or dot(surface_normal(world, ray), direction) < 0.0
        return Meeting(ray.distance, light.strength if ray.distance < limit else 0.0, is_met)
