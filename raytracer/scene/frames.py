"""Axes and transforms, as the format defines them. Given arrays of vectors or angles, they return one for each."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike


def unit(vector: ArrayLike) -> np.ndarray:
    vector = np.asarray(vector, float)
    return vector / np.sqrt(np.vecdot(vector, vector))[..., None]


def are_parallel(a: Sequence[float] | np.ndarray, b: Sequence[float] | np.ndarray) -> bool:
    ax, ay, az = a
    bx, by, bz = b
    area = math.hypot(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)
    return area < 1e-9 * math.hypot(*a) * math.hypot(*b)


def axes(facing: ArrayLike, up: ArrayLike | None = None) -> np.ndarray:
    """The rows x, y and f of a flat thing facing f. Seen from the front, x points right and y up."""
    fx, fy, fz = unit(facing).T
    ux, uy, uz = (0.0, 1.0, 0.0) if up is None else unit(up).T
    x, y, z = uy * fz - uz * fy, uz * fx - ux * fz, ux * fy - uy * fx
    size = np.sqrt(x * x + y * y + z * z)[..., None]
    x, y, z = np.where(size >= 1e-9, np.array([x, y, z]).T / (size + (size == 0)), (1.0, 0.0, 0.0)).T
    rows = np.array([x, y, z, fy * z - fz * y, fz * x - fx * z, fx * y - fy * x, fx, fy, fz]).T
    return rows.reshape(*rows.shape[:-1], 3, 3)


def affine(linear: ArrayLike | None = None, offset: ArrayLike = (0, 0, 0)) -> np.ndarray:
    linear = np.eye(3) if linear is None else np.asarray(linear)
    matrix = np.zeros((*(linear.shape[:-2] or np.shape(offset)[:-1]), 4, 4))
    matrix[..., :3, :3] = linear
    matrix[..., :3, 3] = offset
    matrix[..., 3, 3] = 1
    return matrix


def rotation(axis: int, degrees: ArrayLike) -> np.ndarray:
    """About X, Y or Z, by the right-hand rule. Right angles are exact, so that flush surfaces stay flush."""
    degrees = np.asarray(degrees, float)
    radians = np.radians(degrees % 360)
    near = np.array([np.cos(radians), np.sin(radians)])
    cosine, sine = np.where(degrees % 90 == 0, near.round(), near)
    a, b = (axis + 1) % 3, (axis + 2) % 3
    matrix = affine(None, np.zeros((*degrees.shape, 3)))
    matrix[..., a, a] = matrix[..., b, b] = cosine + 0.0
    matrix[..., a, b] = 0.0 - sine
    matrix[..., b, a] = sine
    return matrix


def moved(matrix: np.ndarray, points: ArrayLike) -> np.ndarray:
    """Matrices (n, 4, 4) take points (n, m, 3), or the same (m, 3) for all."""
    # Not `@`: BLAS may round equal points differently, which would open cracks in a mesh.
    x, y, z = np.moveaxis(np.asarray(points, float), -1, 0)[..., None]
    columns = np.moveaxis(matrix[..., :3, :], -1, 0)
    first, second, third, offset = columns[:, :, None] if matrix.ndim == 3 else columns
    return x * first + y * second + z * third + offset


def moved_bounds(matrices: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The `bounds_of` the moved corners of boxes, without moving each."""
    terms = matrices[:, None, :3, :3] * bounds[..., None, :]
    extremes = np.stack([np.minimum(terms[:, 0], terms[:, 1]), np.maximum(terms[:, 0], terms[:, 1])], axis=1)
    return extremes[..., 0] + extremes[..., 1] + extremes[..., 2] + matrices[:, None, :3, 3]


def bounds_of(points: np.ndarray) -> np.ndarray:
    """(..., n, 3) → (..., 2, 3): the lowest and the highest corner of a box around them."""
    by_axis = np.moveaxis(points, -1, 0)  # several times quicker than all three at once
    return np.stack([np.stack([axis.min(axis=-1), axis.max(axis=-1)], axis=-1) for axis in by_axis], axis=-1)


def box_corners(bounds: np.ndarray) -> np.ndarray:
    """The lowest and the highest corner, (..., 2, 3) → all eight, with z changing fastest."""
    return bounds[..., np.arange(8)[:, None] >> np.array([2, 1, 0]) & 1, np.arange(3)]
