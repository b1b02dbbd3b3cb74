"""Finding a mesh's flat polygons, and the edges where a wide one meets a narrow one, as at a bevel."""

import math

import numpy as np

from rayjit.entry import entry
from rayjit.language import Double, Vec, double, inline, precise
from rayjit.memory import layout
from rayjit.vectors import cross, dot, normalize
from raytracer.assets.meshes.parallel import share_range
from raytracer.assets.meshes.surface import Connected
from raytracer.assets.meshes.surface_records import (
    EVEN,
    NARROWER,
    NONE,
    WIDER,
    Facet,
    Surface,
    face_of,
    leading_edge,
    root_of,
    unite,
    vertex_of,
)
from raytracer.pages import fresh_zeros

WIDTH_RATIO = 4.0  # a facet that is so many times wider than its neighbour is a flat face, not a piece of a curve
FLAT_SINE = math.sin(math.radians(0.03))
FAINT_COSINE = math.cos(math.radians(1))  # smoothing across so faint an edge bends nothing that shows
JOIN, WEIGH, COMPARE = range(3)


def find_facets(connected: Connected) -> None:
    """Fill the rest of its record."""
    surface = connected.record
    face_count = connected.face_count
    connected.fill(facet_numbers=np.arange(face_count, dtype=np.int32), contrasts=fresh_zeros(3 * face_count, np.uint8))
    count = survey_facets(surface, JOIN, 0, 0)
    if count:
        connected.fill(facets=fresh_zeros(count, layout(Facet)))
        survey_facets(surface, WEIGH, 0, face_count)
        share_range(lambda begin, end: survey_facets(surface, COMPARE, begin, end), int(connected.starts[-1]))


@inline
def _are_coplanar(surface: Surface, wedge: int, one: Vec, other: Vec) -> bool:
    """Rounding tilts a sliver more than a broad face."""
    if dot(one, other) < FAINT_COSINE:
        return False
    turn = cross(one, other)
    if dot(turn, turn) < FLAT_SINE * FLAT_SINE:
        return True
    edge = leading_edge(surface, wedge)
    doubled_area = min(one.w, other.w)
    return dot(turn, turn) * doubled_area * doubled_area < surface.rounding * surface.rounding * dot(edge, edge)


@inline
def _join(surface: Surface) -> int:
    """Number the facets, and return how many there are."""
    numbers = surface.facet_numbers
    for wedge in range(surface.starts[surface.point_count]):
        if surface.neighbours[wedge] > wedge:  # then its face is the later one too
            face, other = face_of(surface, wedge), face_of(surface, surface.neighbours[wedge])
            if _are_coplanar(surface, wedge, surface.normals[face], surface.normals[other]):
                unite(numbers, face, other)
    for face in range(surface.face_count):
        numbers[face] = root_of(numbers, face)
    count = 0
    for face in range(surface.face_count):
        root = numbers[face]
        if root != face and numbers[root] == NONE:
            numbers[root] = count
            count += 1
        numbers[face] = NONE if root == face else numbers[root]
    return count


@inline
@precise
def _weigh(surface: Surface, face: int, facet: Facet) -> None:
    corners = surface.faces + 3 * face
    if facet.area == 0.0:
        facet.origin = corners[0]
    area = double(surface.normals[face].w)
    origin = surface.vertices + 3 * facet.origin
    a, b, c = surface.vertices + 3 * corners[0], surface.vertices + 3 * corners[1], surface.vertices + 3 * corners[2]
    facet.area += area
    for i in range(3):
        ai, bi, ci = a[i] - origin[i], b[i] - origin[i], c[i] - origin[i]
        facet.first[i] += area * (ai + bi + ci) / 3.0
        for j in range(3):
            aj, bj, cj = a[j] - origin[j], b[j] - origin[j], c[j] - origin[j]
            facet.second[3 * i + j] += area * (ai * aj + bi * bj + ci * cj + (ai + bi + ci) * (aj + bj + cj)) / 12.0


@inline
@precise
def _squared_width(surface: Surface, face: int, vertex: int, edge: Vec) -> Double:
    """The mean squared distance of a face's facet from the line of one of its edges."""
    normal = surface.normals[face]
    if surface.facet_numbers[face] == NONE:
        return double(normal.w) * normal.w / dot(edge, edge) / 6.0
    facet = surface.facets[surface.facet_numbers[face]]
    across = normalize(cross(normal, edge))
    line = mean = square = 0.0
    for i in range(3):
        line += across[i] * (surface.vertices[3 * vertex + i] - surface.vertices[3 * facet.origin + i])
        mean += across[i] * facet.first[i]
        for j in range(3):
            square += across[i] * (across[j] * facet.second[3 * i + j])
    return ((square - 2.0 * line * mean) / facet.area + line * line) * surface.scale * surface.scale


@inline
@precise
def _compare(surface: Surface, wedge: int) -> None:
    """Lone triangles are not compared with each other, since a scan's are of all sizes."""
    face, other = face_of(surface, wedge), face_of(surface, surface.neighbours[wedge])
    number = surface.facet_numbers[face]
    cosine = dot(surface.normals[face], surface.normals[other])
    if number == surface.facet_numbers[other] or cosine < surface.crease_cosine:
        return
    contrast = EVEN
    if cosine < FAINT_COSINE:
        vertex = vertex_of(surface, wedge, 0)
        edge = leading_edge(surface, wedge)
        own, others = _squared_width(surface, face, vertex, edge), _squared_width(surface, other, vertex, edge)
        limit = WIDTH_RATIO * WIDTH_RATIO
        contrast = WIDER if own > limit * others else NARROWER if others > limit * own else EVEN
        surface.contrasts[wedge] = contrast
    if contrast == EVEN and number != NONE:
        surface.facets[number].is_curved = True


@entry
def survey_facets(surface: Surface, task: int, begin: int, end: int) -> int:
    """`WEIGH` takes a run of faces, and `COMPARE` a run of wedges."""
    if task == JOIN:
        return _join(surface)
    for index in range(begin, end):
        if task == WEIGH and surface.facet_numbers[index] != NONE:
            _weigh(surface, index, surface.facets[surface.facet_numbers[index]])
        elif task == COMPARE and surface.neighbours[index] != NONE:
            _compare(surface, index)
    return 0
