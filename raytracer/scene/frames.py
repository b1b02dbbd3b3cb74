"""Axes and transforms, as the format defines them."""

import numpy as np
from numpy.typing import ArrayLike


def unit(vector: ArrayLike) -> np.ndarray:
    return np.asarray(vector, float) / np.linalg.norm(np.asarray(vector, float))


def are_parallel(a: ArrayLike, b: ArrayLike) -> bool:
    return bool(np.linalg.norm(np.cross(unit(a), unit(b))) < 1e-9)


def axes(facing: ArrayLike, up: ArrayLike | None = None) -> np.ndarray:
    """The rows x, y and f of a flat thing facing f. Seen from the front, x points right and y up."""
    fx, fy, fz = unit(facing).tolist()
    ux, uy, uz = (0.0, 1.0, 0.0) if up is None else unit(up).tolist()
    x, y, z = uy * fz - uz * fy, uz * fx - ux * fz, ux * fy - uy * fx
    size = (x * x + y * y + z * z) ** 0.5
    x, y, z = (x / size, y / size, z / size) if size >= 1e-9 else (1.0, 0.0, 0.0)
    return np.array([(x, y, z), (fy * z - fz * y, fz * x - fx * z, fx * y - fy * x), (fx, fy, fz)])


def affine(linear: ArrayLike | None = None, offset: ArrayLike = (0, 0, 0)) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    if linear is not None:
        matrix[:3, :3] = linear
    return matrix


def rotation(axis: int, degrees: float) -> np.ndarray:
    """About X, Y or Z, by the right-hand rule. Right angles are exact, so that flush surfaces stay flush."""
    cosine = np.cos(np.radians(degrees % 360))
    sine = np.sin(np.radians(degrees % 360))
    if degrees % 90 == 0:
        cosine, sine = round(cosine), round(sine)
    a, b = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.eye(4)
    matrix[[a, a, b, b], [a, b, a, b]] = cosine, -sine, sine, cosine
    return matrix


def moved(matrix: np.ndarray, points: ArrayLike) -> np.ndarray:
    # Not `@`: BLAS may round equal points differently, which would open cracks in a mesh.
    x, y, z = np.moveaxis(np.asarray(points, float), -1, 0)[..., None]
    return x * matrix[:3, 0] + y * matrix[:3, 1] + z * matrix[:3, 2] + matrix[:3, 3]
