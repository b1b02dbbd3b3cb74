"""Unit shapes as meshes, with the texture coordinates of the exact ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from raytracer.assets.model import Mesh
from raytracer.geometry.exact import Parametric


class Patch(NamedTuple):
    vertices: np.ndarray
    normals: np.ndarray
    uvs: np.ndarray
    faces: np.ndarray  # anticlockwise from outside


def joined(patches: Sequence[Patch], is_curved: bool) -> Mesh:
    """Without `is_curved` it has no normals, and is shaded flat."""
    if isinstance(patches, Patch):
        raise TypeError("`patches` must return a list, also of one patch")
    starts = np.cumsum([0] + [len(each.vertices) for each in patches])
    vertices, normals, uvs = (np.concatenate([each[i] for each in patches]) for i in range(3))
    faces = np.concatenate([each.faces + start for each, start in zip(patches, starts, strict=False)])
    # Rounding makes the two sides of a seam, and all of a pole, the same point.
    vertices = vertices.round(12) + 0.0
    a, b, c = np.moveaxis(vertices[faces], 1, 0)
    faces = faces[np.cross(b - a, c - a).any(axis=1)].astype(np.int32)
    return Mesh(vertices, faces, normals.astype(np.float32) if is_curved else None, uvs.astype(np.float32))


def patch(facets: tuple[int, int], surface: Parametric) -> Patch:
    """A grid over u and v from 0 to 1. Seen from outside, u runs to the right when v runs up."""
    u, v = np.meshgrid(*(np.linspace(0, 1, count + 1) for count in facets))
    index = np.arange(u.size).reshape(u.shape)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    faces = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    vertices, normals = surface(u.ravel(), v.ravel())
    return Patch(vertices, np.broadcast_to(normals, vertices.shape), np.column_stack([u.ravel(), v.ravel()]), faces)


def square(facets: tuple[int, int], axes: np.ndarray, offset: float) -> Patch:
    return patch(facets, lambda u, v: (np.column_stack([2 * u - 1, 2 * v - 1, 0 * u + offset]) @ axes, axes[2]))


def circle(u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cosine and the sine, exactly alike at u = 0 and 1."""
    return np.cos(2 * np.pi * (u % 1 - 0.5)), np.sin(2 * np.pi * (u % 1 - 0.5))
