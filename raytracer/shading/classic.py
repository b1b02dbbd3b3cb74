"""`lighting: classic`, the fixed-function model of OpenGL and VRML, clamped to [0, 1]:

emissive + ambient·Ia + Σ falloff · spot · (ambient·La + shadow · (diffuse·Ld·(N·L) + specular·Ls·s))
"""

from typing import NamedTuple

from brdf import dispatch as brdfs
from brdf.models import blinn, phong
from brdf.models.glossy import specular_weight
from brdf.reflectance import BLINN, LAMBERTIAN, PHONG, Reflectance
from rayjit.language import Vec, inline, maximum, minimum, noinline, splat, with_lane
from rayjit.vectors import PI, dot, frame_around, length, normalize, to_local, vec
from raytracer.geometry.records import FAR, WIDTH
from raytracer.geometry.surface import smooth_normal
from raytracer.lights.records import SKY, Light
from raytracer.shading import sources
from raytracer.shading.deposits import add_to_layer
from raytracer.shading.records import (
    AMBIENT,
    AT_CENTROID,
    AT_EVERY_HIT,
    DIFFUSE,
    EMISSIVE,
    OTHER_LIGHT,
    SHADOW,
    SPECULAR,
    MaterialBinding,
    Vertex,
)


class Terms(NamedTuple):
    ambient: Vec
    diffuse: Vec
    specular: Vec


@inline
def _response(reflectance: Reflectance, to_light: Vec, cosine: float) -> tuple[Vec, Vec]:
    """The diffuse and specular terms for one white source.

    Other BRDFs give π·f·cos, which agrees on a matte surface.
    """
    kind = reflectance.parameters.kind
    if kind == PHONG or kind == BLINN:
        highlight = phong.highlight(reflectance, to_light) if kind == PHONG else blinn.highlight(reflectance, to_light)
        return reflectance.diffuse * cosine, specular_weight(reflectance, cosine) * highlight
    if kind == LAMBERTIAN:
        return reflectance.diffuse * cosine, splat(0.0)
    return brdfs.evaluate(reflectance, to_light) * (PI * cosine), splat(0.0)


@inline
def _from_light(vertex: Vertex, light: Light, dimension: int, share: float) -> Terms:
    count = sources.face_light(vertex, light, vertex.path.light_samples)
    stream = sources.stream_for(vertex, light, dimension, count)
    first = 0
    ambient = diffuse = specular = shadow = splat(0.0)
    while first < count:
        sources.draw(vertex, light, stream, first, min(count - first, WIDTH), sources.FROM_LIGHT)
        facing = vertex.packet.live
        sources.test_visibility(vertex)
        for index in range(vertex.packet.count):
            amount = splat(max(vertex.amounts[index], 0.0))
            is_lit = vertex.packet.live >> index & 1
            ambient += amount
            if facing >> index & 1:
                shadow += vec(1.0, 0.0 if is_lit else 1.0, 0.0) * amount * vertex.cosines[index]
            if is_lit:
                amount = (
                    amount * sources.filter_of(vertex, light, index) if sources.is_filtered(vertex, light) else amount
                )
                matte, glossy = _response(
                    vertex.reflectance, sources.towards(vertex, light, index), vertex.cosines[index]
                )
                diffuse, specular = diffuse + matte * amount, specular + glossy * amount
        first += WIDTH
    # The diffuse term has no 1/π, so a sky takes it on: a white one then gives `diffuse`.
    strength = light.strength / (float(max(count, 1)) * (PI if light.shape == SKY else 1.0))
    ambient = splat(PI * float(count)) if light.shape == SKY else ambient
    add_to_layer(vertex, vertex.path, SHADOW, shadow * (strength * share * dot(light.diffuse, splat(1.0))))
    return Terms(
        ambient * light.ambient * strength, diffuse * light.diffuse * strength, specular * light.specular * strength
    )


@noinline
def _add_point(vertex: Vertex, to_viewer: Vec, ambient: Vec, own: Terms, share: float, is_lit: bool) -> None:
    """Light the surface as it now stands. `own` holds the terms that need no light, with emission as its specular."""
    stage = vertex.stage
    frame = frame_around(vertex.surface.shading_normal)
    if vertex.reflectance.parameters.kind <= BLINN:
        vertex.x, vertex.y = frame.x, frame.y
        vertex.reflectance.to_viewer = to_local(frame, to_viewer)
    vertex.context.normal = frame.z
    vertex.context.limit = FAR
    weight = vertex.path.throughput * share
    total = Terms(own.ambient, own.diffuse, splat(0.0))
    for index in range(stage.lights.direct_count if is_lit else 0):
        light = stage.lights.items[index]
        terms = _from_light(vertex, light, vertex.dimension + 4 * index + 4, share)
        total = Terms(
            total.ambient + terms.ambient * ambient, total.diffuse + terms.diffuse, total.specular + terms.specular
        )
        add_to_layer(
            vertex, vertex.path, light.layer, (terms.ambient * ambient + terms.diffuse + terms.specular) * weight
        )
    vertex.path.radiance[0] += (
        minimum(maximum(own.specular + total.ambient + total.diffuse + total.specular, 0.0), 1.0) * weight
    )
    add_to_layer(vertex, vertex.path, AMBIENT, total.ambient * weight)
    add_to_layer(vertex, vertex.path, DIFFUSE, total.diffuse * weight)
    add_to_layer(vertex, vertex.path, SPECULAR, total.specular * weight)
    add_to_layer(vertex, vertex.path, EMISSIVE, own.specular * weight)
    add_to_layer(vertex, vertex.path, OTHER_LIGHT, (own.ambient + own.diffuse + own.specular) * weight)


@noinline
def add_classic_light(
    vertex: Vertex, finish: MaterialBinding, to_viewer: Vec, ambient: Vec, own: Terms, is_lit: bool
) -> None:
    """`ambient` is the material's."""
    surface = vertex.surface
    if finish.lit_where == AT_EVERY_HIT or not is_lit:
        _add_point(vertex, to_viewer, ambient, own, 1.0, is_lit)
        return
    hit_point, weights = surface.position, surface.weights
    centroid = (surface.a + surface.b + surface.c) * (1.0 / 3.0)
    for corner in range(1 if finish.lit_where == AT_CENTROID else 3):
        point = centroid
        share = 1.0
        if finish.lit_where != AT_CENTROID:
            point = surface.a if corner == 0 else surface.b if corner == 1 else surface.c
            share = weights[corner]
            if surface.instance.normals:
                surface.weights = with_lane(splat(0.0), corner, 1.0)
                smooth_normal(surface)
        surface.position = point
        # A vertex touches other faces, so its shadow rays start a little above it and inside its own.
        above = surface.shading_normal * (1e-3 * length(point - centroid) + 2.0 * surface.clearance)
        vertex.context.origin = point + above + (centroid - point) * 1e-4
        viewer = to_viewer if vertex.is_parallel else normalize(to_viewer * vertex.path.travelled + hit_point - point)
        _add_point(vertex, viewer, ambient, own, share, is_lit)
