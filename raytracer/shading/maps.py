"""Textures on a surface: colours, normal and bump maps, and light maps. Each needs the surface's coordinates."""

from brdf.lanes import Wavelengths, emitted, from_rgb
from brdf.reflectance import Reflectance
from rayjit.language import Vec, copysign, inline, noinline, splat
from rayjit.vectors import dot, normalize, to_world, vec
from raytracer.geometry.records import MESH
from raytracer.geometry.surface import Surface, at_corners, corner_pairs, tangent_frame
from raytracer.sampling.textures import VERTEX_COLOURS, Texture, filtered, image_coordinates, look_up
from raytracer.shading.records import Material, MaterialBinding

BUMP_HEIGHT = 0.01  # of white, as a share of the map's width
FLAT = 1.01 / 255  # eight bits cannot say 0.5, so the two nearest codes both mean no tilt


@inline
def _vertex_colour(surface: Surface) -> Vec:
    colours = surface.instance.colours
    return to_world(at_corners(surface, colours), surface.weights) if colours else splat(1.0)


@noinline
def painted(colour: Vec, texture: Texture, surface: Surface, lanes: Wavelengths) -> Vec:
    """A colour times a texture, which may be null."""
    if not texture:
        return colour
    return colour * from_rgb(
        _vertex_colour(surface) if texture.kind == VERTEX_COLOURS else look_up(texture, surface.uv), lanes
    )


@inline
def emission(material: Material, surface: Surface, lanes: Wavelengths) -> Vec:
    return painted(emitted(material.emissive, lanes), material.emissive_map, surface, lanes)


@inline
def _mapped_normal(texture: Texture, uv: Vec) -> Vec:
    tilt = look_up(texture, uv) * 2.0 - 1.0
    if max(abs(tilt.x), abs(tilt.y)) < FLAT:
        return vec(0.0, 0.0, 1.0)
    return vec(tilt.x * texture.strength, tilt.y * texture.strength, max(tilt.z, 1e-3))


@inline
def _bump_slopes(texture: Texture, uv: Vec) -> Vec:
    s, t = image_coordinates(texture, uv)
    ds, dt = 0.5 / float(texture.width), 0.5 / float(texture.height)
    along_s = filtered(texture, s + ds, t) - filtered(texture, s - ds, t)
    along_t = filtered(texture, s, t + dt) - filtered(texture, s, t - dt)
    grey = splat(texture.strength * BUMP_HEIGHT * float(texture.width) / 3.0)
    return vec(dot(along_s, grey), dot(along_t, grey), 0.0)


@inline
def _tilt_normal(material: Material, surface: Surface) -> None:
    tilt = vec(0.0, 0.0, 1.0)
    texture = material.normal_map if material.normal_map else material.bump_map
    if material.normal_map:
        tilt = _mapped_normal(material.normal_map, surface.uv)
    if material.bump_map:
        tilt -= _bump_slopes(material.bump_map, surface.uv) * tilt.z
    # A map that is mirrored by its scale has its slopes mirrored too.
    tilt *= vec(copysign(1.0, texture.to_s.x), copysign(1.0, texture.to_t.y), 1.0)
    surface.shading_normal = normalize(to_world(tangent_frame(surface), tilt))


@noinline
def apply_maps(finish: MaterialBinding, surface: Surface, reflectance: Reflectance) -> None:
    material = finish.material
    lanes = reflectance.lanes
    reflectance.diffuse = painted(reflectance.diffuse, material.diffuse_map, surface, lanes)
    reflectance.specular = painted(reflectance.specular, material.specular_map, surface, lanes)
    if finish.has_vertex_colours:
        reflectance.diffuse *= from_rgb(_vertex_colour(surface), lanes)
    if material.roughness_map:
        factors = look_up(material.roughness_map, surface.uv)
        reflectance.roughness *= factors.y
        reflectance.metallic *= factors.z
    if material.normal_map or material.bump_map:
        _tilt_normal(material, surface)


@noinline
def baked_light(finish: MaterialBinding, surface: Surface, lanes: Wavelengths) -> Vec:
    uv = surface.uv
    if finish.light_map_corners:
        first = 3 * surface.primitive
        corners = corner_pairs(finish.light_map_corners, first, first + 1, first + 2)
        # A face of an exact shape is placed as the triangle (0, 0), (1, 0), (0, 1) of its own coordinates would be.
        uv = to_world(corners, surface.weights if surface.instance.kind == MESH else vec(1.0 - uv.x - uv.y, uv.x, uv.y))
    s, t = image_coordinates(finish.light_map, uv)
    if finish.light_map_reach > 0.0:
        s, t = 0.5 + 0.5 * s / (abs(s) + finish.light_map_reach), 0.5 + 0.5 * t / (abs(t) + finish.light_map_reach)
    return from_rgb(filtered(finish.light_map, s, t), lanes) * lanes.white
