"""Which faces of a mesh meet at each point and edge."""

from typing import Any

import numpy as np

from brdf.directions import arctangent
from rayjit.entry import entry
from rayjit.language import Int32, Pointer, inline, splat, sqrt, with_lane
from rayjit.memory import Memory, records
from rayjit.vectors import cross, dot, vec
from raytracer.assets.meshes.parallel import share_range
from raytracer.assets.meshes.surface_records import NONE, Surface, edge_between, face_of, vertex_of
from raytracer.assets.meshes.welding import weld
from raytracer.pages import fresh_zeros

THINNEST_FACE = 1e-6  # height over length; the normal of a thinner one is rounding noise
ROUNDING = 2e-6  # of a mesh's size: about what six decimals or single precision keep
MOST_FACES_ON_AN_EDGE = 8  # that run along it the same way; any more are not compared
BACK_TO_BACK = -0.9999  # the cosine between the normals
MEASURE, LIST, LINK = range(3)


class Connected:
    """Owns a `Surface` record, filled as far as `is_on_fold`."""

    def __init__(self, vertices: np.ndarray, faces: np.ndarray, has_angles: bool = False) -> None:
        vertices = np.asarray(vertices, float)
        sample = vertices[faces[:: max(1, len(faces) // 1000)]]
        lengths = np.abs(sample - np.roll(sample, 1, axis=1)).max(axis=(1, 2))
        edge_length = float(np.sort(lengths[lengths > 0])[np.count_nonzero(lengths) // 2]) if lengths.any() else 1.0
        # The two sides of a seam often differ by rounding, as sin 0 and sin 2π do.
        with np.errstate(all="ignore"):
            cells = np.multiply(vertices, 4096 / edge_length, out=fresh_zeros(vertices.shape, float))
        firsts, self.points = weld(np.rint(cells, out=cells))
        self.point_count = len(firsts)
        self.face_count = len(faces)
        self.starts = fresh_zeros(self.point_count + 2, np.int32)
        self.is_on_fold = np.zeros(self.point_count, np.uint8)
        self._memory = Memory()
        self.record = records(Surface)
        self.fill(
            vertices=vertices,
            faces=faces,
            points=self.points,
            vertex_count=len(vertices),
            face_count=len(faces),
            point_count=self.point_count,
            scale=1 / edge_length,
            rounding=min(ROUNDING * np.ptp(sample, axis=(0, 1)).max() / edge_length, 1.0),
            normals=fresh_zeros((len(faces), 4), np.float32),
            angles=fresh_zeros((len(faces), 4), np.float32) if has_angles else None,
            starts=self.starts,
            corners=fresh_zeros(faces.size, np.int32),
            neighbours=fresh_zeros(faces.size, np.int32),
            is_on_fold=self.is_on_fold,
        )
        share_range(lambda begin, end: connect_faces(self.record, MEASURE, begin, end, 0), len(faces))
        connect_faces(self.record, LIST, 0, 0, 0)
        self.most_wedges = int(np.diff(self.starts[:-1]).max())  # at one point
        share_range(self._link, self.point_count)

    def fill(self, **fields: Any) -> None:
        self._memory.fill(Surface, self.record[0], **fields)

    def _link(self, begin: int, end: int) -> None:
        connect_faces(self.record, LINK, begin, end, np.full(self.point_count + self.most_wedges, NONE, np.int32))


@inline
def _measure(surface: Surface, face: int) -> None:
    a, b, c = surface.faces[3 * face], surface.faces[3 * face + 1], surface.faces[3 * face + 2]
    ab, bc, ca = edge_between(surface, a, b), edge_between(surface, b, c), edge_between(surface, c, a)
    normal = cross(ab, bc)
    doubled_area = sqrt(dot(normal, normal))
    points = surface.points
    is_collapsed = points[a] == points[b] or points[b] == points[c] or points[c] == points[a]
    if is_collapsed or not THINNEST_FACE * max(dot(ab, ab), dot(bc, bc)) < doubled_area < 1e19:
        surface.normals[face] = splat(0.0)
        return
    surface.normals[face] = with_lane(normal / doubled_area, 3, doubled_area)
    if surface.angles:
        surface.angles[face] = arctangent(splat(doubled_area), -vec(dot(ab, ca), dot(bc, ab), dot(ca, bc)))


@inline
def _list_wedges(surface: Surface) -> None:
    """A counting sort by point. Faces with no area have no wedges."""
    faces, points, starts = surface.faces, surface.points, surface.starts
    for face in range(surface.face_count):
        for corner in range(3 if surface.normals[face].w > 0.0 else 0):
            starts[points[faces[3 * face + corner]] + 2] += 1
    for point in range(surface.point_count):
        starts[point + 2] += starts[point + 1]
    for face in range(surface.face_count):
        for corner in range(3 if surface.normals[face].w > 0.0 else 0):
            place = starts + (points[faces[3 * face + corner]] + 1)
            surface.corners[place[0]] = 4 * face + corner
            place[0] += 1


@inline
def _link_wedges(surface: Surface, point: int, latest: Pointer[Int32]) -> None:
    """Of the faces that run back along a wedge's leading edge, its neighbour is the one that turns least.

    `latest` has, for each point, the last wedge whose trailing edge comes from there. Room for a chain follows it.
    """
    begin, end = surface.starts[point], surface.starts[point + 1]
    earlier = latest + surface.point_count
    for wedge in range(begin, end):
        source = surface.points[vertex_of(surface, wedge, 2)]
        earlier[wedge - begin] = latest[source]
        latest[source] = wedge
    for wedge in range(begin, end):
        face = face_of(surface, wedge)
        other = latest[surface.points[vertex_of(surface, wedge, 1)]]
        best = NONE
        best_cosine = BACK_TO_BACK
        tries = 0
        while other >= begin and tries < MOST_FACES_ON_AN_EDGE:
            cosine = dot(surface.normals[face], surface.normals[face_of(surface, other)])
            if cosine > best_cosine:
                best = other
                best_cosine = cosine
            elif cosine <= BACK_TO_BACK:
                surface.is_on_fold[point] = 1
            other = earlier[other - begin]
            tries += 1
        surface.neighbours[wedge] = best


@entry
def connect_faces(surface: Surface, task: int, begin: int, end: int, scratch: Pointer[Int32]) -> None:
    """`MEASURE` takes a run of faces, and `LINK` a run of points."""
    if task == LIST:
        _list_wedges(surface)
    for index in range(begin, end):
        if task == MEASURE:
            _measure(surface, index)
        else:
            _link_wedges(surface, index, scratch)
