"""Solids of glass: which are closed, which fills the space where they overlap, and their clearance from each other."""

from typing import NamedTuple

import numpy as np

from raytracer.assets.meshes.welding import weld
from raytracer.assets.model import Mesh
from raytracer.geometry.bvh_builder import LIFT
from raytracer.geometry.sections import Piece, Pieces
from raytracer.geometry.shapes.sphere import SphereShape
from raytracer.geometry.space import Space
from raytracer.memos import kept_with_first_argument
from raytracer.scene import frames

MOST_CONTAINERS = 1024  # only the largest solids are searched for others within them
MOST_HAIRS = 4


class Solids(NamedTuple):
    matrices: np.ndarray  # of all the scene's pieces, with those of glass shrunk
    ranks: np.ndarray  # for each; see `MaterialBinding`
    bounds: np.ndarray  # (2, 3), in the kernels' space, around the closed ones that are not endless


def settle_solids(pieces: Pieces, is_glass: np.ndarray, space: Space) -> Solids:
    """The smaller of two solids outranks the larger, and of two equal ones the later does."""
    glass = np.flatnonzero(is_glass)
    of_glass = set(pieces.numbers[glass].tolist())
    is_closed = [number in of_glass and _is_closed(piece) for number, piece in enumerate(pieces.patterns)]
    closed = np.flatnonzero(pieces.each(is_closed))
    low, high = space.points(pieces.bounds[closed]).swapaxes(0, 1)
    is_endless = pieces.is_endless[closed]
    order = np.argsort(-np.where(is_endless, np.inf, (high - low).prod(axis=1).astype(np.float32)), kind="stable")
    ranks = np.zeros(len(pieces), np.int32)
    ranks[closed[order]] = np.arange(len(order)) + 1

    # A hollow that is flush with its container must stand out from it, or a film of glass would close it.
    hairs = np.ones(len(pieces), int)
    centres = (low + high) / 2
    for place, solid in enumerate(order[:MOST_CONTAINERS]):
        within = centres[order[place + 1 :]]
        hairs[closed[solid]] += np.count_nonzero(((within > low[solid]) & (within < high[solid])).all(axis=1))
    settled = pieces.matrices.copy()
    hairs -= pieces.each([piece.shape is SphereShape for piece in pieces.patterns]).astype(
        int
    )  # a ball is flush with no floor
    settled[glass] = _shrunk(pieces, glass, space, np.minimum(hairs[glass], MOST_HAIRS))
    bounds = np.array([low[~is_endless].min(axis=0, initial=1e30), high[~is_endless].max(axis=0, initial=-1e30)])
    return Solids(settled, ranks, bounds)


def _is_closed(piece: Piece) -> bool:
    if piece.mesh is not None:
        return _is_watertight(piece.mesh)
    return piece.is_endless or not (piece.shape and piece.shape.is_flat)


@kept_with_first_argument
def _is_watertight(mesh: Mesh) -> bool:
    """Whether an even number of faces meet at each edge. A face that is listed twice is met once."""
    faces = np.sort(weld(mesh.vertices)[1][mesh.faces], axis=1)
    faces = faces[(faces[:, 0] != faces[:, 1]) & (faces[:, 1] != faces[:, 2])]
    if not len(faces):
        return False
    faces = faces[weld(faces)[0]].astype(np.int64)
    edges = np.sort((faces[:, [0, 0, 1]] << 32 | faces[:, [1, 2, 2]]).ravel())
    return np.array_equal(edges[::2], edges[1::2])


def _shrunk(pieces: Pieces, chosen: np.ndarray, space: Space, hairs: np.ndarray) -> np.ndarray:
    """The matrices that make them smaller by some hairs.

    A ray that leaves a glass then meets the floor that it stands on, rather than start under it.
    """
    matrices = pieces.matrices[chosen]
    bounds = pieces.local_bounds[chosen]
    half_sides = np.ptp(bounds, axis=1) / 2 * np.linalg.norm(matrices[:, :3, :3] * space.scale, axis=1)
    hair = 2 * LIFT * (1 + np.abs(space.points(pieces.bounds[chosen])).max(axis=(1, 2)))[:, None]
    # A lens must keep its shape, but a thin slab can spare more of its thickness.
    hair = np.minimum(hair, 1e-3 * half_sides.max(axis=1, keepdims=True) + 1e-30)
    factors = 1 - hairs[:, None] * hair / np.maximum(half_sides, 50 * hair)
    return matrices @ frames.affine(factors[:, None] * np.eye(3), bounds.mean(axis=1) * (1 - factors))
