"""Renumbering a mesh's vertices."""

from dataclasses import replace

import numpy as np

from raytracer.assets.model import Mesh


def pick_vertices(mesh: Mesh, sources: np.ndarray, faces: np.ndarray) -> Mesh:
    """A mesh with new `faces`, whose vertex i is a copy of the old vertex `sources[i]`."""

    def picked(attribute: np.ndarray | None) -> np.ndarray | None:
        return None if attribute is None else attribute[sources]

    return replace(
        mesh,
        vertices=mesh.vertices[sources],
        faces=faces,
        normals=picked(mesh.normals),
        uvs=picked(mesh.uvs),
        colours=picked(mesh.colours),
        tangents=picked(mesh.tangents),
        second_uvs=picked(mesh.second_uvs),
        alphas=picked(mesh.alphas),
    )
