"""An emissive object's body, as a light."""

import numpy as np

from raytracer.geometry.sections import Piece
from raytracer.geometry.shapes.disk import DiskShape
from raytracer.geometry.shapes.sphere import SphereShape
from raytracer.geometry.space import Space
from raytracer.lights.kinds.disk import disk_body
from raytracer.lights.kinds.emissive import MeshEmitter, PlaneEmitter, ShapeEmitter
from raytracer.lights.kinds.rectangle import RectangleEmitter
from raytracer.lights.kinds.sphere import sphere_body
from raytracer.lights.sections import NO_TURN, Body
from raytracer.scene import frames


def body_of(piece: Piece, space: Space) -> Body:
    """In the kernels' units. A mesh's `measure` is that of its box, until its triangles are packed."""
    matrix = space.matrix(piece.matrix)
    if body := _as_lamp(piece, matrix):
        return body
    low, high = np.percentile(space.points(piece.corners), [0, 100], axis=0)
    x, y, z = (high - low) / 2
    centre = (low + high) / 2
    area = 4 * (x * y + y * z + z * x)
    if piece.is_endless:
        return Body(PlaneEmitter, centre, NO_TURN, (x, y, z), 1)
    if piece.mesh is None:
        return Body(ShapeEmitter, centre, NO_TURN, (x, y, z), area)
    faces = piece.mesh.faces[:, :: -1 if np.linalg.det(matrix) < 0 else 1]
    return Body(
        MeshEmitter, centre, NO_TURN, (x, y, z), area, frames.moved(matrix, piece.mesh.vertices)[faces] - centre
    )


def _as_lamp(piece: Piece, matrix: np.ndarray) -> Body | None:
    """An unsheared rectangle, a round disk or a round sphere, which have better samplers than other objects."""
    linear = matrix[:3, :3]
    centre = matrix[:3, 3]
    sides = np.linalg.norm(linear, axis=0)
    x, y, z = (linear / sides).T
    width, height, depth = sides.tolist()
    if abs(x @ y) > 1e-9:
        return None
    axes = np.array([x, y, frames.unit(np.linalg.inv(linear)[2])])
    if piece.is_rectangle:
        return Body(RectangleEmitter, centre, axes, (width, height, 0), 4 * width * height)
    if abs(width / height - 1) > 1e-9:
        return None
    if piece.shape is DiskShape:
        return disk_body(centre, axes, width)
    if piece.shape is SphereShape and max(abs(x @ z), abs(y @ z), abs(width / depth - 1)) < 1e-9:
        return sphere_body(centre, width)
    return None
