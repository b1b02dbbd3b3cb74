"""The chance that a ray meets a surface, in place of going straight on."""

from rayjit.language import Vec, inline, load, noinline, splat
from rayjit.vectors import Frame, dot, lane_max, to_world, vec
from raytracer.geometry.records import Instance, Ray
from raytracer.geometry.surface import Surface, add_coordinates
from raytracer.sampling.textures import look_up_opacity

_ROUNDING = 1e-6
_DECAL_GAP = 3e-5  # several times what a decal is lifted by


@inline
def _opacity(instance: Instance, primitive: int, weights: Vec, uv: Vec) -> float:
    opacity = instance.opacity
    chance = opacity.factor
    if opacity.texture:
        chance *= look_up_opacity(opacity.texture, uv)
    if opacity.alphas:
        face = instance.faces + 3 * primitive
        chance *= dot(vec(opacity.alphas[face[0]], opacity.alphas[face[1]], opacity.alphas[face[2]]), weights)
    if opacity.is_mask:
        return 1.0 if chance >= opacity.cutoff - _ROUNDING else 0.0
    return 1.0 if chance > 1.0 - _ROUNDING else max(chance, 0.0)


@inline
def opacity_on_triangle(mesh: Instance, primitive: int, weights: Vec) -> float:
    uv = splat(0.0)
    if mesh.uv_triangles:
        corners = mesh.uv_triangles + 12 * mesh.uv_triangle_numbers[primitive]
        uv = to_world(Frame(load(corners), load(corners + 4), load(corners + 8)), weights)
    return _opacity(mesh, primitive, weights, uv)


@inline
def clear_decal(surface: Surface, ray: Ray) -> None:
    """For a ray that has just gone through a surface. If that lies on this one, rays will start in front of both.

    The two are then one surface, and a decal does not shade its own wall.
    """
    gap = -dot(ray.direction, surface.normal) * ray.distance
    if gap < _DECAL_GAP * (1.0 + lane_max(abs(surface.position))):
        surface.clearance += 2.0 * (gap + surface.clearance)


@noinline
def opacity_at(surface: Surface) -> float:
    instance = surface.instance
    if not instance.opacity:
        return 1.0
    if bool(instance.opacity.texture) or bool(instance.opacity.alphas):
        add_coordinates(surface)
    return _opacity(instance, surface.primitive, surface.weights, surface.uv)
