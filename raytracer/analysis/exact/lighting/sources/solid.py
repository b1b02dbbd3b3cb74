"""A shape whose wall shines outwards, or that glows throughout.

Its `strength` is its intensity for each unit of the area that it shows, or of its volume.
"""

from rayjit.language import (
    Double,
    Doubles,
    Int32,
    Kind,
    Pointer,
    inline,
    precise,
)
from rayjit.wide_vectors import Frame, length, normalize, vec
from raytracer.analysis.exact.lighting.emission import along_ray, per_steradian
from raytracer.analysis.exact.lighting.source import (
    SOURCES,
    Light,
    Meeting,
    Window,
    cone_about,
    no_ellipse,
    window_around,
)
from raytracer.analysis.exact.visibility.contours import add_outline_of, add_section_of
from raytracer.analysis.exact.visibility.edges import Edges
from raytracer.analysis.exact.visibility.records import World
from raytracer.analysis.exact.visibility.shape import span_of
from raytracer.analysis.exact.visibility.shapes.cylinder import WALL
from raytracer.analysis.exact.visibility.views import View


class Solid(Kind):
    family = SOURCES

    glows_throughout: bool
    is_globe: bool  # a sphere's skin, which nothing cuts
    plane_count: Int32
    planes: Pointer[Doubles]  # of flat objects that cut it, in its own space: a unit normal and a height

    @inline
    @precise
    def window_from(self, light: Light, position: Doubles) -> Window:
        return window_around(light.placed, position)

    @inline
    @precise
    def add_outline(self, light: Light, world: World, edges: Edges, view: View) -> None:
        add_outline_of(light.placed, edges, view)
        for index in range(self.plane_count):
            plane = self.planes[index]
            add_section_of(light.placed, edges, view, plane * vec(1.0, 1.0, 1.0), plane.w)

    @inline
    @precise
    def ellipse_from(self, light: Light, position: Doubles) -> Frame:
        offset = light.placed.centre - position
        return cone_about(normalize(offset), light.half_width / length(offset)) if self.is_globe else no_ellipse()

    @inline
    @precise
    def meet(self, light: Light, world: World, origin: Doubles, direction: Doubles, limit: Double) -> Meeting:
        span = span_of(light.placed, origin, direction)
        near = max(span.near, 0.0)
        if self.glows_throughout:
            radiance = along_ray(light.falloff, near, min(span.far, limit))
            return Meeting(near, light.strength * radiance, span.is_met and span.far > 0.0)
        radiance = per_steradian(light.falloff, near) if near < limit else 0.0
        return Meeting(near, light.strength * radiance, span.is_met and near > 0.0 and span.near_face == WALL)
