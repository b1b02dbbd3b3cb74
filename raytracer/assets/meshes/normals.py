"""Vertex normals that are smooth across gentle edges and keep creases.

Normals are weighted by each face's angle at the vertex (Thürmer and Wüthrich 1998), so they do not depend on how
polygons were cut. A "point" is a position, shared by all the vertices that lie there.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from raytracer.assets.meshes.vertices import pick_vertices
from raytracer.assets.meshes.welding import weld
from raytracer.assets.model import Mesh

FACES_AT_ONCE = 1 << 15
CREASED_CORNERS_AT_ONCE = 1 << 18
THINNEST_FACE = 1e-6  # height over length; the normal of a thinner one is rounding noise
MOST_FACES_ON_AN_EDGE = 4  # enough for a sheet whose back is a second set of faces


def with_smooth_normals(mesh: Mesh, crease_degrees: float = 40) -> Mesh:
    """The same faces in the same order, with new normals. Vertices on a crease are copied, one for each side."""
    if not len(mesh.faces):
        return replace(mesh, normals=np.zeros((len(mesh.vertices), 3), np.float32))
    with np.errstate(all="ignore"):
        surface = _Surface(mesh)
        point_normals = surface.mean_normals()
        creased = surface.find_creased(point_normals, crease_degrees)
        normals = point_normals[surface.points]
        del point_normals
        if not creased.any():
            return replace(mesh, normals=normals)

        faces = mesh.faces.copy()
        sources = [np.arange(len(normals), dtype=np.int32)]
        new_normals = [normals]
        vertex_count = len(normals)
        for corners in surface.corner_batches(creased):
            sides, side_normals = surface.split_into_sides(corners, crease_degrees)
            pairs, pair_of_corner = np.unique(
                faces.ravel()[corners] * np.int64(len(sides)) + sides, return_inverse=True
            )
            vertices, pair_sides = np.divmod(pairs, len(sides))
            # A vertex's first side keeps the vertex, and each further side gets a copy.
            copied = np.diff(vertices, prepend=-1) == 0
            normals[vertices[~copied]] = side_normals[pair_sides[~copied]]
            sources.append(vertices[copied].astype(np.int32))
            new_normals.append(side_normals[pair_sides[copied]])
            vertices[copied] = vertex_count + np.arange(len(sources[-1]))
            vertex_count += len(sources[-1])
            faces.ravel()[corners] = vertices[pair_of_corner]
    del surface
    normals = np.concatenate(new_normals)
    del new_normals
    return replace(pick_vertices(replace(mesh, normals=None), np.concatenate(sources), faces), normals=normals)


class _Surface:
    """A mesh with its vertices joined into points, and its faces' normals."""

    def __init__(self, mesh: Mesh) -> None:
        self.vertices = mesh.vertices
        self.faces = mesh.faces
        sample = self.vertices[self.faces[:: max(1, len(self.faces) // 1000)]].astype(float)
        lengths = np.abs(sample - np.roll(sample, 1, axis=1)).max(axis=(1, 2))
        self.edge_length = float(np.median(lengths[lengths > 0])) if lengths.any() else 1.0
        # The two sides of a seam often differ by rounding, as sin 0 and sin 2π do.
        cell = self.edge_length / 4096
        firsts, self.points = weld(np.rint(self.vertices.astype(float) / cell))
        self.point_count = len(firsts)
        self.face_normals = np.empty((3, len(self.faces)), np.float32)  # zero for a face with no area
        self.has_area = np.empty(len(self.faces), bool)

    def _chunks(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Runs of faces, with their points as (corner, face)."""
        for start in range(0, len(self.faces), FACES_AT_ONCE):
            chunk = slice(start, start + FACES_AT_ONCE)
            yield chunk, self.points.take(self.faces[chunk].T).astype(np.intp)

    def _edges(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """As (axis, edge), scaled so that single precision holds their fourth powers."""
        edges = (self.vertices.take(end, axis=0) - self.vertices.take(start, axis=0)) / self.edge_length
        return np.ascontiguousarray(edges.T, dtype=np.float32)

    def mean_normals(self) -> np.ndarray:
        """Each point's normal if nothing were creased. Finds the faces' normals on the way."""
        sums = np.zeros((3, self.point_count), np.float32)
        for chunk, points in self._chunks():
            a, b, c = self.faces[chunk].T
            edges = (self._edges(a, b), self._edges(b, c), self._edges(c, a))
            normals = _cross(edges[0], edges[1])
            doubled_areas = np.sqrt(_dot(normals, normals))
            longest_squared = np.maximum(_dot(edges[0], edges[0]), _dot(edges[1], edges[1]))
            has_area = (doubled_areas > THINNEST_FACE * longest_squared) & np.isfinite(doubled_areas)
            has_area &= (points[0] != points[1]) & (points[1] != points[2]) & (points[2] != points[0])
            normals = np.where(has_area, normals / doubled_areas, 0)
            self.face_normals[:, chunk] = normals
            self.has_area[chunk] = has_area
            for corner in range(3):
                angles = np.where(has_area, np.arctan2(doubled_areas, -_dot(edges[corner], edges[corner - 1])), 0)
                for axis in range(3):
                    np.add.at(sums[axis], points[corner], angles * normals[axis])
        return _unit_rows(sums)

    def find_creased(self, point_normals: np.ndarray, crease_degrees: float) -> np.ndarray:
        """Points that may lie on a crease. One whose faces are all within half the angle of its normal cannot."""
        creased = np.zeros(self.point_count, bool)
        if crease_degrees < 180:
            least_cosine = np.cos(np.radians(crease_degrees / 2))
            for chunk, points in self._chunks():
                for corner_points in points:
                    cosines = _dot(point_normals.take(corner_points, axis=0).T, self.face_normals[:, chunk])
                    creased[corner_points[(cosines < least_cosine) & self.has_area[chunk]]] = True
        return creased

    def corner_batches(self, creased: np.ndarray) -> Iterator[np.ndarray]:
        """The corners at creased points, as places in the flat face array. A point's corners come in one batch."""
        corner_counts = np.zeros(self.point_count, np.int64)
        for _, points in self._chunks():
            np.add.at(corner_counts, points[creased[points]], 1)
        batch_size = max(CREASED_CORNERS_AT_ONCE, int(corner_counts.sum()) // 60)
        batch_of_point = np.where(creased, np.cumsum(corner_counts) // batch_size + 1, 0).astype(np.uint8)
        del corner_counts
        batch_of_corner = np.empty(self.faces.shape, np.uint8)
        for chunk, points in self._chunks():
            batch_of_corner[chunk] = (batch_of_point[points] * self.has_area[chunk]).T
        for batch in range(1, int(batch_of_point.max()) + 1):
            corners = np.flatnonzero(batch_of_corner == batch)
            if len(corners):
                yield corners

    def split_into_sides(self, corners: np.ndarray, crease_degrees: float) -> tuple[np.ndarray, np.ndarray]:
        """Group the corners that gentle edges join. Returns each corner's group, and the normals by group."""
        face, place = np.divmod(corners, 3)
        here, after, before = (self.faces[face, (place + step) % 3] for step in range(3))
        normals = self.face_normals.take(face, axis=1)

        # Sorting the two edges at each corner brings together the corners that share one.
        origins = self.points[here] * np.int64(self.point_count)
        edges = np.concatenate([origins + self.points[after], origins + self.points[before]])
        order = np.argsort(edges, kind="stable")
        edges = edges[order]
        owners = order % len(corners)
        least_cosine = np.cos(np.radians(crease_degrees)) - 1e-6
        links = []
        for gap in range(1, MOST_FACES_ON_AN_EDGE):
            shared = np.flatnonzero(edges[gap:] == edges[:-gap])
            pairs = np.stack([owners[shared], owners[shared + gap]])
            gentle = _dot(normals.take(pairs[0], axis=1), normals.take(pairs[1], axis=1)) >= least_cosine
            links.append(pairs[:, gentle])
        sides = _connect(len(corners), *np.concatenate(links, axis=1))

        forward, backward = self._edges(here, after), self._edges(here, before)
        angles = np.arctan2(_dot(_cross(forward, backward), normals), _dot(forward, backward))
        return sides, _unit_rows(np.stack([np.bincount(sides, angles * axis, len(sides)) for axis in normals]))


def _connect(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The lowest member of each item's connected group, by hooking and pointer jumping."""
    roots = np.arange(count)
    while len(first):
        np.minimum.at(roots, np.maximum(first, second), np.minimum(first, second))
        while not np.array_equal(higher := roots[roots], roots):
            roots = higher
        first, second = roots[first], roots[second]
        apart = first != second
        first, second = first[apart], second[apart]
    return roots


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.stack([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def _unit_rows(vectors: np.ndarray) -> np.ndarray:
    """(axis, n) → (n, 3) unit vectors, or zero where the faces cancel."""
    lengths = np.sqrt(_dot(vectors, vectors))
    rows = np.zeros((len(lengths), 3), np.float32)
    np.divide(vectors, lengths, out=rows.T, where=lengths > THINNEST_FACE / 2)
    return rows
