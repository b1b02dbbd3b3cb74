"""Mirrors, glass and thin panes."""

from typing import NamedTuple

from brdf import dispatch
from brdf.reflectance import Reflectance
from rayjit.language import Vec, inline, local, noinline, splat, sqrt
from rayjit.vectors import dot, lane_max, normalize, reflect
from raytracer.geometry.records import NOTHING
from raytracer.geometry.surface import Surface, add_coordinates, describe
from raytracer.geometry.traversal import closest_hit
from raytracer.shading.maps import painted
from raytracer.shading.records import MIRROR, PANE, Material, Vertex

MOST_SURFACES = 64  # mirrors and glass in a row, and panes on one shadow ray


class Scattered(NamedTuple):
    direction: Vec
    weight: Vec
    is_straight: bool  # through a pane, as shadow rays go too


@inline
def fresnel(cosine: float, ior: float) -> tuple[float, float]:
    """The share of unpolarised light that is reflected, and the cosine of the refracted ray."""
    square = 1.0 - (1.0 - cosine * cosine) / (ior * ior)
    if square <= 0.0:
        return 1.0, 0.0
    refracted = sqrt(square)
    across = (cosine - ior * refracted) / (cosine + ior * refracted)
    along = (ior * cosine - refracted) / (ior * cosine + refracted)
    return 0.5 * (across * across + along * along), refracted


@inline
def _pane_reflectance(cosine: float, ior: float) -> float:
    """Of both faces, with all the reflections between them."""
    once = fresnel(cosine, ior)[0]
    return 2.0 * once / (1.0 + once)


@noinline
def scatter(material: Material, surface: Surface, reflectance: Reflectance, to_viewer: Vec, u: float) -> Scattered:
    normal = surface.shading_normal
    if dot(reflect(to_viewer, normal), surface.normal) <= 0.0 or dot(to_viewer, normal) <= 0.0:
        normal = surface.normal
    mirrored = reflect(to_viewer, normal)
    cosine = min(dot(to_viewer, normal), 1.0)
    if material.kind == MIRROR:
        return Scattered(mirrored, reflectance.specular, False)
    if material.kind == PANE:
        if u < _pane_reflectance(dot(to_viewer, surface.normal), material.ior):
            return Scattered(mirrored, splat(1.0), False)
        return Scattered(-to_viewer, reflectance.diffuse, not material.is_emissive)  # a lamp stops shadow rays
    ior = material.ior if surface.is_front else 1.0 / material.ior
    share, refracted = fresnel(cosine, ior)
    if u < share:
        return Scattered(mirrored, splat(1.0), False)
    bent = normalize(normal * (cosine / ior - refracted) - to_viewer / ior)
    return Scattered(bent, reflectance.diffuse / (ior * ior), False)


@noinline
def through_panes(vertex: Vertex, ray: Vec) -> Vec:
    """The share of light that passes the panes on one of the packet's rays."""
    stage = vertex.stage
    surface = local(Surface)
    pane = local(Reflectance)
    origin = vertex.packet.origin
    reach = vertex.packet.reach
    passed = splat(1.0)
    for _ in range(MOST_SURFACES):
        hit = closest_hit(stage.geometry.panes, origin, ray, reach, vertex.tracer)
        if hit.instance == NOTHING or lane_max(passed) <= 0.0:
            return passed
        describe(surface, stage.geometry.panes.instances, hit)
        material = stage.bindings[hit.instance].material
        dispatch.begin(pane, material.reflectance, vertex.lanes)
        if material.diffuse_map:
            add_coordinates(surface)
        tint = painted(pane.diffuse, material.diffuse_map, surface, vertex.lanes)
        passed *= tint * (1.0 - _pane_reflectance(-dot(normalize(ray), surface.normal), material.ior))
        origin = surface.position - surface.normal * surface.clearance
        reach = reach - hit.distance
    return splat(0.0)
