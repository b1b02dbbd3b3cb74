"""A cone of directions about the third of its axes, such as the sun or the whole sky. `strength` is its radiance."""

from rayjit.language import (
    Double,
    Doubles,
    Kind,
    inline,
    precise,
)
from rayjit.wide_vectors import (
    Frame,
    cross,
    dot,
    length,
    magnitude,
    splat,
    vec,
)
from raytracer.analysis.exact.lighting.source import (
    ALL_AROUND,
    ONE_WINDOW,
    SOURCES,
    Light,
    Meeting,
    Window,
    cone_about,
)
from raytracer.analysis.exact.visibility.edges import Edges, add_ellipse
from raytracer.analysis.exact.visibility.records import World
from raytracer.analysis.exact.visibility.shape import axes_of
from raytracer.analysis.exact.visibility.views import ENDLESS, View


class Distant(Kind):
    family = SOURCES

    cosine: Double  # of its half-angle
    sine: Double

    @inline
    @precise
    def window_from(self, light: Light, position: Doubles) -> Window:
        if self.cosine < 0.3:
            return Window(ALL_AROUND, splat(0.0), splat(0.0), vec(1.0, 0.0, 0.0), ENDLESS, False, False)
        x, y, z = axes_of(light.placed)
        half = 1.01 * self.sine / self.cosine
        return Window(ONE_WINDOW, x * (2.0 * half), y * (2.0 * half), z - (x + y) * half, ENDLESS, False, False)

    @inline
    @precise
    def add_outline(self, light: Light, world: World, edges: Edges, view: View) -> None:
        if self.cosine > 0.0 and not view.is_parallel:
            x, y, z = axes_of(light.placed)
            reach = 1e3 * (1.0 + view.near + magnitude(view.apex))
            radius = reach * self.sine
            add_ellipse(edges, view, view.apex + z * (reach * self.cosine), x * radius, y * radius)

    @inline
    @precise
    def ellipse_from(self, light: Light, position: Doubles) -> Frame:
        return cone_about(light.placed.to_world[2], self.sine)

    @inline
    @precise
    def meet(self, light: Light, world: World, origin: Doubles, direction: Doubles, limit: Double) -> Meeting:
        axis = light.placed.to_world[2]
        is_met = self.cosine < 0.0 or (dot(direction, axis) > 0.0 and length(cross(direction, axis)) <= self.sine)
        return Meeting(ENDLESS, light.strength if limit >= ENDLESS else 0.0, is_met)
