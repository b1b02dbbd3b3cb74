"""Vertex normals that are smooth across gentle edges, and keep creases sharp and flat faces flat.

Normals are weighted by each face's angle at the vertex (Thürmer and Wüthrich 1998), so they do not depend on how
polygons were cut. The wedges at a point that no crease parts are a "side", and share one normal.
"""

import math
from dataclasses import replace

import numpy as np

from rayjit.entry import entry
from rayjit.language import Byte, Int32, Pointer, Struct, Vec, inline, noinline, splat, sqrt
from rayjit.memory import Memory
from rayjit.vectors import dot
from raytracer.assets.meshes.facets import find_facets
from raytracer.assets.meshes.parallel import share_range
from raytracer.assets.meshes.surface import Connected
from raytracer.assets.meshes.surface_records import (
    EVEN,
    FLAT,
    NONE,
    UNGROUPED,
    WIDER,
    Surface,
    face_of,
    root_of,
    unite,
    vertex_of,
)
from raytracer.assets.meshes.vertices import pick_vertices
from raytracer.assets.model import Mesh
from raytracer.pages import fresh_copy, fresh_zeros

FILLET_COSINE = math.cos(math.radians(20))  # a curve that leaves a flat face more steeply is not tangent to it
FOLD_COSINE = -0.9  # nothing smooths across a sharper edge
_WINS, _LOSES = 1, 2


def with_smooth_normals(mesh: Mesh, crease_degrees: float = 40) -> Mesh:
    """The same faces in the same order, with new normals. Vertices on a crease are copied, one for each side.

    At 180° everything is rounded off, whatever its smoothing groups and its flat faces.
    """
    count = len(mesh.vertices)
    groups = mesh.smoothing_groups if crease_degrees < 180 else None
    if not len(mesh.faces) or (groups is not None and (groups == FLAT).all()):
        return replace(mesh, normals=np.zeros((count, 3), np.float32))
    connected = Connected(mesh.vertices, mesh.faces, has_angles=True)
    connected.fill(groups=groups, crease_cosine=max(math.cos(math.radians(crease_degrees)) - 1e-6, FOLD_COSINE))
    if crease_degrees < 180:
        find_facets(connected)

    # Each wedge has room for a copy of its vertex, so threads need not agree on numbers. Unused pages cost nothing.
    normals = fresh_zeros((count + mesh.faces.size, 3), np.float32, filled=count / (count + mesh.faces.size))
    is_copy = fresh_zeros(mesh.faces.size, np.uint8, filled=0)
    faces = fresh_copy(mesh.faces, np.int32)
    shared = {"normals": normals, "faces": faces, "is_copy": is_copy, "holders": np.full(count, NONE, np.int32)}
    shared["sources"] = sources = fresh_zeros(mesh.faces.size, np.int32, filled=0)

    def smooth(begin: int, end: int) -> None:
        size = connected.most_wedges
        lists = {name: np.empty(size, np.int32) for name in ("sides", "patches", "marks", "successors")}
        memory = Memory()
        smooth_points(connected.record, memory.new(_Job, **shared, **lists), begin, end)

    share_range(smooth, connected.point_count)
    wedges = np.flatnonzero(is_copy.view(bool))
    if not len(wedges):
        return replace(mesh, normals=fresh_copy(normals[:count]))
    moved = np.flatnonzero(faces.ravel() >= count)
    numbers = fresh_zeros(faces.size, np.int32, filled=0)
    numbers[wedges] = count + np.arange(len(wedges))
    faces.ravel()[moved] = numbers[faces.ravel()[moved] - count]
    copied = pick_vertices(replace(mesh, normals=None), np.concatenate([np.arange(count), sources[wedges]]), faces)
    return replace(copied, normals=np.concatenate([normals[:count], normals[count + wedges]]))


class _Job(Struct):
    normals: Pointer[float]  # by vertex, and then by wedge for the copies
    faces: Pointer[Int32]
    is_copy: Pointer[Byte]  # by wedge
    sources: Pointer[Int32]  # by wedge: the vertex that it copies
    holders: Pointer[Int32]  # by vertex: the wedge that last gave it, or a copy of it, a normal
    # The rest are one thread's, for the wedges of the point at hand.
    sides: Pointer[Int32]
    patches: Pointer[Int32]  # the wedges of one facet
    marks: Pointer[Int32]  # by patch
    successors: Pointer[Int32]  # the next wedge of the same side


@inline
def _group(surface: Surface, wedge: int) -> int:
    return surface.groups[face_of(surface, wedge)] if surface.groups else UNGROUPED


@inline
def _contrast(surface: Surface, wedge: int) -> int:
    return surface.contrasts[wedge] if surface.contrasts else EVEN


@inline
def _weighted_normal(surface: Surface, wedge: int) -> Vec:
    face = face_of(surface, wedge)
    return surface.normals[face] * surface.angles[face][surface.corners[wedge] & 3]


@inline
def _unit(total: Vec) -> Vec:
    """Zero where the faces cancel."""
    return total / sqrt(dot(total, total)) if dot(total, total) > 1e-9 else splat(0.0)


@inline
def _set_normal(job: _Job, vertex: int, normal: Vec) -> None:
    for axis in range(3):
        job.normals[3 * vertex + axis] = normal[axis]


@inline
def _smooth_whole(surface: Surface, job: _Job, begin: int, end: int) -> bool:
    """Most points have one side. So it is if all faces lie within half the crease's angle of their mean."""
    group = _group(surface, begin)
    total = splat(0.0)
    for wedge in range(begin, end):
        if group == FLAT or _group(surface, wedge) != group or _contrast(surface, wedge) != EVEN:
            return False
        total += _weighted_normal(surface, wedge)
    normal = _unit(total)
    least_cosine = sqrt(0.5 + 0.5 * surface.crease_cosine)
    for wedge in range(begin, end):
        if dot(normal, surface.normals[face_of(surface, wedge)]) < least_cosine:
            return False
    for wedge in range(begin, end):
        _set_normal(job, vertex_of(surface, wedge, 0), normal)
    return True


@inline
def _is_smooth_edge(surface: Surface, wedge: int, other: int) -> bool:
    cosine = dot(surface.normals[face_of(surface, wedge)], surface.normals[face_of(surface, other)])
    group = _group(surface, wedge)
    if group != UNGROUPED or _group(surface, other) != UNGROUPED:
        return group == _group(surface, other) and cosine >= FOLD_COSINE
    if _contrast(surface, wedge) == EVEN:
        return cosine >= surface.crease_cosine
    # Beside a flat face, a fillet blends in, but a bevel is flat itself.
    narrow = surface.facet_numbers[face_of(surface, other if _contrast(surface, wedge) == WIDER else wedge)]
    return cosine >= FILLET_COSINE and (narrow == NONE or surface.facets[narrow].is_curved)


@inline
def _find_sides(surface: Surface, job: _Job, begin: int, count: int) -> None:
    """Also mark each patch that is much wider or much narrower than a neighbour."""
    for i in range(count):
        job.sides[i] = job.patches[i] = i
        job.marks[i] = 0
        job.successors[i] = NONE
    last_flat = NONE
    for i in range(count):
        other = surface.neighbours[begin + i]
        if _group(surface, begin + i) == FLAT:  # these share a normal of zero
            unite(job.sides, i, i if last_flat == NONE else last_flat)
            last_flat = i
        elif other != NONE and _is_smooth_edge(surface, begin + i, other):
            unite(job.sides, i, other - begin)
        if other != NONE and surface.facet_numbers:
            facet = surface.facet_numbers[face_of(surface, other)]
            if facet != NONE and facet == surface.facet_numbers[face_of(surface, begin + i)]:
                unite(job.patches, i, other - begin)
    for i in range(count):
        contrast = _contrast(surface, begin + i)
        other = surface.neighbours[begin + i] - begin
        if contrast != EVEN and root_of(job.sides, i) == root_of(job.sides, other):
            job.marks[root_of(job.patches, i if contrast == WIDER else other)] |= _WINS
            job.marks[root_of(job.patches, other if contrast == WIDER else i)] |= _LOSES
    for i in range(count):
        root = root_of(job.sides, i)
        if root != i:
            job.successors[i] = job.successors[root]
            job.successors[root] = i


@inline
def _side_normal(surface: Surface, job: _Job, begin: int, root: int) -> Vec:
    """Where it has flat faces, they alone count."""
    total = of_flat_faces = splat(0.0)
    i = root if _group(surface, begin + root) != FLAT else NONE
    while i != NONE:
        total += _weighted_normal(surface, begin + i)
        if job.marks[root_of(job.patches, i)] == _WINS:
            of_flat_faces += _weighted_normal(surface, begin + i)
        i = job.successors[i]
    return _unit(of_flat_faces if dot(of_flat_faces, of_flat_faces) > 0.0 else total)


@inline
def _face_slot(surface: Surface, job: _Job, wedge: int) -> Pointer[Int32]:
    return job.faces + (3 * face_of(surface, wedge) + (surface.corners[wedge] & 3))


@noinline
def _smooth_sides(surface: Surface, job: _Job, begin: int, count: int) -> None:
    """A vertex's first side keeps the vertex, and each further side gets a copy."""
    _find_sides(surface, job, begin, count)
    for root in range(count):
        if job.sides[root] != root:
            continue
        normal = _side_normal(surface, job, begin, root)
        i = root
        while i != NONE:
            wedge = begin + i
            vertex = vertex_of(surface, wedge, 0)
            holder = job.holders[vertex]
            slot = _face_slot(surface, job, wedge)
            if holder != NONE and root_of(job.sides, holder - begin) == root:
                slot[0] = _face_slot(surface, job, holder)[0]
            elif holder != NONE:
                slot[0] = surface.vertex_count + wedge
                job.is_copy[wedge] = 1
                job.sources[wedge] = vertex
            job.holders[vertex] = wedge
            _set_normal(job, slot[0], normal)
            i = job.successors[i]


@entry
def smooth_points(surface: Surface, job: _Job, first_point: int, end_point: int) -> None:
    for point in range(first_point, end_point):
        begin, end = surface.starts[point], surface.starts[point + 1]
        if begin < end and not _smooth_whole(surface, job, begin, end):
            _smooth_sides(surface, job, begin, end - begin)
