"""A flat light in z = 0 of its unit shape, whose z axis has length 1.

Its `strength` is its intensity for each unit of area.
"""

from rayjit.language import (
    Double,
    Doubles,
    Kind,
    Pointer,
    inline,
    precise,
)
from rayjit.wide_vectors import (
    Frame,
    dot,
    length,
    magnitude,
    normalize,
)
from raytracer.analysis.exact.lighting.emission import COSINE, TABLE, per_steradian, relative_intensity
from raytracer.analysis.exact.lighting.source import (
    CLEARANCE,
    ONE_WINDOW,
    SOURCES,
    Light,
    Meeting,
    Window,
    no_ellipse,
    no_window,
)
from raytracer.analysis.exact.visibility.edges import Edges, add_ellipse
from raytracer.analysis.exact.visibility.records import World
from raytracer.analysis.exact.visibility.shape import add_local_segment, axes_of, local_point
from raytracer.analysis.exact.visibility.shapes.disk import add_rim
from raytracer.analysis.exact.visibility.views import View


@inline
@precise
def flat_window(light: Light, position: Doubles, x: Doubles, y: Doubles, height: Double, is_filled: bool) -> Window:
    """On a flat light of these half axes, this far from its plane."""
    centre = light.placed.centre
    clearance = CLEARANCE * (magnitude(position) + magnitude(centre) + length(x))
    far = max(1.0 - clearance / height, 0.5)
    return Window(ONE_WINDOW, x * 2.0, y * 2.0, centre - position - x - y, far, True, is_filled)


class Panel(Kind):
    family = SOURCES

    outline: Pointer[Doubles]
    corner_count: int  # 0 for the unit disk
    is_square: bool

    @inline
    @precise
    def window_from(self, light: Light, position: Doubles) -> Window:
        x, y, z = axes_of(light.placed)
        offset = position - light.placed.centre
        height = dot(offset, z)
        if (height if light.pattern.kind == COSINE else abs(height)) <= 1e-7 * length(offset):
            return no_window()
        return flat_window(light, position, x, y, abs(height), self.is_square)

    @inline
    @precise
    def add_outline(self, light: Light, world: World, edges: Edges, view: View) -> None:
        if not self.corner_count:
            add_rim(light.placed, edges, view, 0.0)
        for index in range(self.corner_count):
            following = self.outline[(index + 1) % self.corner_count]
            add_local_segment(light.placed, edges, view, self.outline[index], following)
        x, y, z = axes_of(light.placed)
        height = dot(view.apex - light.placed.centre, z)
        for lane in range(4):
            radius = light.pattern.crease_slopes[lane] * height
            if radius > 0.0:
                add_ellipse(edges, view, view.apex - z * height, normalize(x) * radius, normalize(y) * radius)

    @inline
    @precise
    def holds(self, place: Doubles) -> bool:
        if not self.corner_count:
            return place.x * place.x + place.y * place.y <= 1.0
        if self.is_square:
            return max(abs(place.x), abs(place.y)) <= 1.0
        is_inside = False
        for index in range(self.corner_count):
            a = self.outline[index] - place
            b = self.outline[(index + 1) % self.corner_count] - place
            if (a.y > 0.0) != (b.y > 0.0) and (a.x * b.y - a.y * b.x) * (b.y - a.y) > 0.0:
                is_inside = not is_inside
        return is_inside

    @inline
    @precise
    def ellipse_from(self, light: Light, position: Doubles) -> Frame:
        if self.corner_count or light.pattern.kind == TABLE:
            return no_ellipse()
        return Frame(light.placed.to_world[0], light.placed.to_world[1], light.placed.centre - position)

    @inline
    @precise
    def meet(self, light: Light, world: World, origin: Doubles, direction: Doubles, limit: Double) -> Meeting:
        normal = light.placed.to_world[2]
        slope = dot(direction, normal)
        distance = dot(light.placed.centre - origin, normal) / slope
        if not 0.0 < distance < limit:
            return Meeting(0.0, 0.0, False)
        radiance = relative_intensity(light.pattern, -direction) * per_steradian(light.falloff, distance) / abs(slope)
        is_met = self.holds(local_point(light.placed, origin + direction * distance))
        return Meeting(distance, light.strength * radiance, is_met)
