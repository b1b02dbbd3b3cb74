"""The unit shapes as meshes, with the texture coordinates of the exact ones."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from raytracer.assets.model import Mesh
from raytracer.scene import frames

DEFAULT_FACETS = {"rectangle": (1, 1), "box": (1, 1), "sphere": (32, 16), "disk": (32, 1), "cylinder": (32, 1)}
Patch = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # vertices, normals, uvs, faces


@lru_cache(maxsize=16)
def unit_mesh(shape: str, facets: tuple[int, int]) -> Mesh:
    around = max(facets[0], 3)
    if shape == "sphere":
        patches = [_patch((around, max(facets[1], 2)), _sphere)]
    elif shape == "disk":
        patches = [_cap((around, facets[1]), 1, 0)]
    elif shape == "cylinder":
        patches = [_patch((around, facets[1]), _wall), _cap((around, 1), 1, 1), _cap((around, 1), -1, 1)]
    elif shape == "box":
        patches = [_square(facets, frames.axes(facing), 1) for facing in (*np.eye(3), *-np.eye(3))]
    else:
        patches = [_square(facets, np.eye(3), 0)]
    starts = np.cumsum([0] + [len(patch[0]) for patch in patches])
    vertices, normals, uvs = (np.concatenate([patch[i] for patch in patches]) for i in range(3))
    faces = np.concatenate([patch[3] + start for patch, start in zip(patches, starts, strict=False)])
    # Rounding makes the two sides of a seam, and all of a pole, the same point.
    vertices = vertices.round(12) + 0.0
    a, b, c = np.moveaxis(vertices[faces], 1, 0)
    faces = faces[np.cross(b - a, c - a).any(axis=1)].astype(np.int32)
    is_curved = shape in ("sphere", "cylinder")
    return Mesh(vertices, faces, normals.astype(np.float32) if is_curved else None, uvs.astype(np.float32))


def _patch(facets: tuple[int, int], surface: Callable[..., tuple[np.ndarray, np.ndarray]]) -> Patch:
    u, v = np.meshgrid(*(np.linspace(0, 1, count + 1) for count in facets))
    index = np.arange(u.size).reshape(u.shape)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    faces = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    vertices, normals = surface(u.ravel(), v.ravel())
    return vertices, np.broadcast_to(normals, vertices.shape), np.column_stack([u.ravel(), v.ravel()]), faces


def _square(facets: tuple[int, int], axes: np.ndarray, offset: float) -> Patch:
    return _patch(facets, lambda u, v: (np.column_stack([2 * u - 1, 2 * v - 1, 0 * u + offset]) @ axes, axes[2]))


def _circle(u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.cos(2 * np.pi * (u % 1 - 0.5)), np.sin(2 * np.pi * (u % 1 - 0.5))


def _sphere(u: np.ndarray, v: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    (z, x) = _circle(u)
    ring = np.sin(np.pi * v)
    points = np.column_stack([x * ring, -np.cos(np.pi * v), z * ring])
    return points, points


def _wall(u: np.ndarray, v: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.column_stack([*_circle(u), 2 * v - 1]), np.column_stack([*_circle(u), 0 * v])


def _cap(facets: tuple[int, int], facing: int, offset: float) -> Patch:
    def surface(u: np.ndarray, v: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x, y = _circle(u)
        return np.column_stack([x * (1 - v), y * (1 - v), 0 * v + facing * offset]), np.array([0, 0, facing])

    vertices, normals, _, faces = _patch(facets, surface)
    return vertices, normals, 0.5 + vertices[:, :2] * (0.5 * facing, 0.5), faces[:, ::facing]
