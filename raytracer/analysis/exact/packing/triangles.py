"""A mesh's triangles, and which of them share each edge."""

from typing import NamedTuple

import numpy as np

from raytracer.assets.model import Mesh
from raytracer.memos import kept_with_first_argument


class Triangles(NamedTuple):
    faces: np.ndarray  # the indices of those that have an area
    corners: np.ndarray
    beyond: np.ndarray  # as in a `Primitive`


@kept_with_first_argument
def triangles_of(mesh: Mesh) -> Triangles:
    vertices = mesh.vertices.astype(float) + 0.0  # which turns −0 into 0
    corners = vertices[mesh.faces]
    faces = np.flatnonzero(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).any(axis=1))
    welded = np.unique(np.ascontiguousarray(vertices).view("V24").ravel(), return_inverse=True)[1]
    return Triangles(faces, corners[faces], _neighbours(welded[mesh.faces[faces]]))


def _neighbours(faces: np.ndarray) -> np.ndarray:
    """An edge that does not join exactly two triangles counts as open."""
    starts = faces.ravel()
    ends = np.roll(faces, -1, axis=1).ravel()
    keys = np.minimum(starts, ends) * (faces.max(initial=0) + 1) + np.maximum(starts, ends)
    order = np.argsort(keys, kind="stable")
    _, places, counts = np.unique(keys[order], return_index=True, return_counts=True)
    beyond = np.zeros(len(keys), int)
    beyond[order[places]] = -(order[places] // 3 + 1)
    firsts = order[places[counts == 2]]
    seconds = order[places[counts == 2] + 1]
    beyond[firsts] = (seconds // 3 + 1) * np.where(starts[firsts] == ends[seconds], 1, -1)
    return beyond.reshape(-1, 3)
