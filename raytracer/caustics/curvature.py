"""How fast a shading normal turns along its surface."""

from typing import NamedTuple

from rayjit.language import Vec, copy, inline, local, noinline, splat
from rayjit.vectors import Vecs, cross, dots_with, frame_around, lane_max, length, scaled, shifted, spread
from raytracer.geometry.surface import Surface, normal_slopes, slide
from raytracer.sampling.textures import Texture
from raytracer.shading import maps
from raytracer.shading.records import MaterialBinding

# Under a map, the slopes are differences. These are their steps, as shares of what the normal varies over.
_OF_TRIANGLE = 0.04
_OF_SHAPE = 0.004
_OF_TEXEL = 0.06
_ROUNDING = 4e-7


class Curvature(NamedTuple):
    x: Vec  # two tangents
    y: Vec
    along_x: Vec  # ∂normal/∂x
    along_y: Vec


@inline
def _texel_size(texture: Texture, surface: Surface) -> float:
    if not texture:
        return 1e30
    repeats = max(lane_max(abs(texture.to_s)), lane_max(abs(texture.to_t)))
    size = min(length(surface.along_u), length(surface.along_v)) / (repeats * float(max(texture.width, texture.height)))
    return size if size > 0.0 else 1e30


@inline
def _step(binding: MaterialBinding, surface: Surface) -> float:
    material = binding.material
    texel = min(_texel_size(material.normal_map, surface), _texel_size(material.bump_map, surface))
    if surface.instance.is_mesh:
        ab, ac = surface.b - surface.a, surface.c - surface.a
        altitude = length(cross(ab, ac)) / max(max(length(ab), length(ac)), length(ac - ab))
        return min(_OF_TRIANGLE * altitude, _OF_TEXEL * texel)
    to_local = surface.instance.to_local
    smallest_radius = 1.0 / max(max(length(to_local.x), length(to_local.y)), length(to_local.z))
    return min(_OF_SHAPE * smallest_radius, _OF_TEXEL * texel)


@noinline
def _normal_beside(binding: MaterialBinding, surface: Surface, step: Vec) -> Vec:
    beside = local(Surface)
    copy(surface, beside)
    slide(beside, step)
    maps.tilt_normal(binding.material, beside)
    return beside.shading_normal


@inline
def _slope(binding: MaterialBinding, surface: Surface, tangent: Vec, step: float) -> Vec:
    ahead = _normal_beside(binding, surface, tangent * step)
    change = ahead - _normal_beside(binding, surface, tangent * -step)
    return change * (0.5 / step) if lane_max(abs(change)) > _ROUNDING else splat(0.0)


@inline
def curvature_at(binding: MaterialBinding, surface: Surface, is_of_face: bool) -> Curvature:
    """`is_of_face` asks about the geometric normal, which on a triangle does not turn."""
    instance = surface.instance
    is_mapped = not is_of_face and (bool(binding.material.normal_map) or bool(binding.material.bump_map))
    is_smooth = not is_of_face and bool(instance.normals)
    if instance.is_mesh and not (is_mapped or is_smooth):
        return Curvature(splat(0.0), splat(0.0), splat(0.0), splat(0.0))
    x, y, _ = frame_around(surface.normal)
    if not is_mapped:
        along_x, along_y = normal_slopes(surface, x, y)
        return Curvature(x, y, along_x, along_y)
    step = _step(binding, surface)
    return Curvature(x, y, _slope(binding, surface, x, step), _slope(binding, surface, y, step))


@inline
def is_curved(curvature: Curvature) -> bool:
    return lane_max(abs(curvature.along_x) + abs(curvature.along_y)) > 0.0


@inline
def turns_of(curvature: Curvature, moves: Vecs) -> Vecs:
    """The change of the normal for each of four moves along the surface."""
    first = scaled(spread(curvature.along_x), dots_with(moves, curvature.x))
    return shifted(first, curvature.along_y, dots_with(moves, curvature.y))
