"""An object's triangles in the scene's coordinates, and how they join up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from raytracer.assets.meshes.welding import weld
from raytracer.geometry.sections import Piece
from raytracer.scene import frames


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(dots(vectors, vectors))


def dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", a, b)


def units(vectors: np.ndarray) -> np.ndarray:
    """Zero stays zero."""
    return vectors / np.maximum(lengths(vectors), 1e-300)[..., None]


def sums(groups: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(groups, column) for column in rows.T])


@dataclass(frozen=True, eq=False)
class Triangles:
    corners: np.ndarray  # (triangles, 3, 3), in the order of a light map's coordinates
    uvs: np.ndarray | None  # (triangles, 3, 2), if every piece has them

    @classmethod
    def of(cls, pieces: list[Piece]) -> "Triangles":
        meshes = [(piece, piece.mesh) for piece in pieces if piece.mesh is not None]
        count = max(piece.first_triangle + len(mesh.faces) for piece, mesh in meshes)
        corners = np.zeros((count, 3, 3))
        uvs = np.zeros((count, 3, 2))
        for piece, mesh in meshes:
            own = slice(piece.first_triangle, piece.first_triangle + len(mesh.faces))
            corners[own] = frames.moved(piece.matrix, mesh.vertices)[mesh.faces]
            uvs[own] = np.nan if mesh.uvs is None else mesh.uvs[mesh.faces]
        return cls(corners, None if np.isnan(uvs).any() else uvs)

    @cached_property
    def area_vectors(self) -> np.ndarray:
        return np.cross(self.corners[:, 1] - self.corners[:, 0], self.corners[:, 2] - self.corners[:, 0]) / 2

    @cached_property
    def neighbours(self) -> np.ndarray:
        """Pairs, (2, pairs), that share an edge and wind the same way round."""
        vertices = weld(self.corners.reshape(-1, 3))[1].astype(np.int64).reshape(-1, 3)
        starts = vertices.ravel()
        ends = np.roll(vertices, -1, axis=1).ravel()
        count = vertices.size
        edges = starts * count + ends
        opposites = ends * count + starts
        order = np.argsort(edges)
        found = order[np.searchsorted(edges[order], opposites).clip(max=count - 1)]
        is_shared = edges[found] == opposites
        pairs = np.array([np.flatnonzero(is_shared), found[is_shared]]) // 3
        return pairs[:, (lengths(self.area_vectors[pairs]) > 0).all(axis=0)]

    def groups(self, pairs: np.ndarray) -> np.ndarray:
        """A number for each triangle, shared by those that these pairs connect."""
        from scipy.sparse import coo_array, csgraph

        links = coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), shape=(len(self.corners),) * 2)
        return csgraph.connected_components(links, directed=False)[1]
