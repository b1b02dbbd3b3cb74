"""`lighting: classic`, the fixed-function model of OpenGL and VRML, clamped to [0, 1]:

emissive + ambient·Ia + Σ falloff · spot · (ambient·La + shadow · (diffuse·Ld·(N·L) + specular·Ls·s))
"""

from typing import NamedTuple

from brdf import dispatch as brdfs
from brdf.jit.language import Vec, inline, maximum, minimum, outline, splat, with_lane
from brdf.jit.vectors import PI, dot, frame_around, length, normalize, to_local, vec
from brdf.models import blinn, phong
from brdf.models.glossy import specular_weight
from brdf.reflectance import BLINN, LAMBERTIAN, PHONG, Reflectance
from raytracer.geometry.fans import WIDTH
from raytracer.geometry.records import FAR
from raytracer.geometry.surface import smooth_normal
from raytracer.lights.records import SKY, Light
from raytracer.sampling.sequences import open_stream
from raytracer.shading import sources
from raytracer.shading.records import (
    AMBIENT,
    AT_CENTROID,
    AT_EVERY_HIT,
    DIFFUSE,
    EMISSIVE,
    REST,
    SHADOW,
    SPECULAR,
    Finish,
    Path,
    add_to_layer,
)


class Terms(NamedTuple):
    ambient: Vec
    diffuse: Vec
    specular: Vec


@inline
def _response(reflectance: Reflectance, to_light: Vec, cosine: float) -> tuple[Vec, Vec]:
    """The diffuse and specular terms for one white source. Other BRDFs give π·f·cos, which agrees on a matte surface."""
    kind = reflectance.parameters.kind
    if kind == PHONG or kind == BLINN:
        highlight = phong.highlight(reflectance, to_light) if kind == PHONG else blinn.highlight(reflectance, to_light)
        return reflectance.diffuse * cosine, specular_weight(reflectance, cosine) * highlight
    if kind == LAMBERTIAN:
        return reflectance.diffuse * cosine, splat(0.0)
    return brdfs.evaluate(reflectance, to_light) * (PI * cosine), splat(0.0)


@inline
def _from_light(path: Path, light: Light, dimension: int, share: float) -> Terms:
    count = sources.face_light(path, light, path.light_samples)
    stream, first = open_stream(path.sampler, dimension, count), 0
    ambient = diffuse = specular = shadow = splat(0.0)
    while first < count:
        sources.draw(path, light, stream, first, min(count - first, WIDTH), sources.FROM_LIGHT)
        facing = path.fan.live
        sources.test_visibility(path)
        for index in range(path.fan.count):
            amount, is_lit = splat(max(path.amounts[index], 0.0)), path.fan.live >> index & 1
            ambient += amount
            if facing >> index & 1:
                shadow += vec(1.0, 0.0 if is_lit else 1.0, 0.0) * amount * path.cosines[index]
            if is_lit:
                amount = amount * sources.filter_of(path, light, index) if sources.is_filtered(path, light) else amount
                matte, glossy = _response(path.reflectance, sources.towards(path, light, index), path.cosines[index])
                diffuse, specular = diffuse + matte * amount, specular + glossy * amount
        first += WIDTH
    # The diffuse term has no 1/π, so a sky takes it on: a white one then gives `diffuse`.
    strength = light.strength / (float(max(count, 1)) * (PI if light.shape == SKY else 1.0))
    add_to_layer(path, SHADOW, shadow * (strength * share * dot(light.diffuse, splat(1.0))))
    return Terms(
        ambient * light.ambient * strength, diffuse * light.diffuse * strength, specular * light.specular * strength
    )


@outline
def _add_point(
    path: Path, to_viewer: Vec, ambient: Vec, own: Terms, share: float, dimension: int, is_lit: bool
) -> None:
    """Light the surface as it now stands. `own` holds the terms that need no light, with emission as its specular."""
    stage, frame = path.stage, frame_around(path.surface.shading_normal)
    if path.reflectance.parameters.kind <= BLINN:
        path.x, path.y = frame.x, frame.y
        path.reflectance.to_viewer = to_local(frame, to_viewer)
    path.outlook.normal, path.outlook.limit = frame.z, FAR
    weight, total = path.throughput * share, Terms(own.ambient, own.diffuse, splat(0.0))
    for index in range(stage.lights.direct_count if is_lit else 0):
        light = stage.lights.items[index]
        terms = _from_light(path, light, dimension + 4 * index + 4, share)
        total = Terms(
            total.ambient + terms.ambient * ambient, total.diffuse + terms.diffuse, total.specular + terms.specular
        )
        add_to_layer(path, light.layer, (terms.ambient * ambient + terms.diffuse + terms.specular) * weight)
    path.radiance += minimum(maximum(own.specular + total.ambient + total.diffuse + total.specular, 0.0), 1.0) * weight
    add_to_layer(path, AMBIENT, total.ambient * weight)
    add_to_layer(path, DIFFUSE, total.diffuse * weight)
    add_to_layer(path, SPECULAR, total.specular * weight)
    add_to_layer(path, EMISSIVE, own.specular * weight)
    add_to_layer(path, REST, (own.ambient + own.diffuse + own.specular) * weight)


@outline
def add_classic_light(
    path: Path, finish: Finish, to_viewer: Vec, ambient: Vec, own: Terms, dimension: int, is_lit: bool
) -> None:
    """`ambient` is the material's."""
    surface = path.surface
    if finish.lit_where == AT_EVERY_HIT or not is_lit:
        _add_point(path, to_viewer, ambient, own, 1.0, dimension, is_lit)
        return
    hit_point, weights = surface.position, surface.weights
    centroid = (surface.a + surface.b + surface.c) * (1.0 / 3.0)
    for corner in range(1 if finish.lit_where == AT_CENTROID else 3):
        point, share = centroid, 1.0
        if finish.lit_where != AT_CENTROID:
            point, share = surface.a if corner == 0 else surface.b if corner == 1 else surface.c, weights[corner]
            if surface.instance.normals:
                surface.weights = with_lane(splat(0.0), corner, 1.0)
                smooth_normal(surface)
        surface.position = point
        # A vertex touches other faces, so its shadow rays start a little above it and inside its own.
        above = surface.shading_normal * (1e-3 * length(point - centroid) + 2.0 * surface.clearance)
        path.outlook.origin = point + above + (centroid - point) * 1e-4
        viewer = to_viewer if path.is_parallel else normalize(to_viewer * path.travelled + hit_point - point)
        _add_point(path, viewer, ambient, own, share, dimension, is_lit)
