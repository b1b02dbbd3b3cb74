"""A line from z = −1 to 1 of its unit shape, as a thin strip that faces whoever looks.

Its `strength` is its intensity for each unit of length.
"""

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
    normalize,
)
from raytracer.analysis.exact.lighting.emission import per_steradian, relative_intensity
from raytracer.analysis.exact.lighting.source import (
    SOURCES,
    Light,
    Meeting,
    Window,
    no_ellipse,
    no_window,
)
from raytracer.analysis.exact.lighting.sources.panel import flat_window
from raytracer.analysis.exact.visibility.edges import Edges
from raytracer.analysis.exact.visibility.records import World
from raytracer.analysis.exact.visibility.views import View

_WIDTH = 1e-7  # in radians


@inline
@precise
def _foot(light: Light, position: Doubles) -> Doubles:
    """From a point to the nearest on its line."""
    axis = normalize(light.placed.to_world[2])
    offset = light.placed.centre - position
    return offset - axis * dot(offset, axis)


class Filament(Kind):
    family = SOURCES

    @inline
    @precise
    def window_from(self, light: Light, position: Doubles) -> Window:
        half = light.placed.to_world[2]
        foot = _foot(light, position)
        if length(foot) <= 1e-12 * length(half):
            return no_window()
        return flat_window(light, position, half, cross(foot, normalize(half)) * (0.5 * _WIDTH), length(foot), True)

    @inline
    @precise
    def add_outline(self, light: Light, world: World, edges: Edges, view: View) -> None:
        """It fills its window, and the camera cannot see it."""

    @inline
    @precise
    def ellipse_from(self, light: Light, position: Doubles) -> Frame:
        return no_ellipse()

    @inline
    @precise
    def meet(self, light: Light, world: World, origin: Doubles, direction: Doubles, limit: Double) -> Meeting:
        foot = _foot(light, origin)
        square = dot(foot, foot)
        distance = square / dot(foot, direction)
        radiance = relative_intensity(light.pattern, -direction) * per_steradian(light.falloff, distance)
        return Meeting(distance, light.strength * radiance * distance / (square * _WIDTH), True)
