"""Solids of glass: which are closed, which fills the space where they overlap, and their clearance from each other."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from raytracer.assets.meshes.welding import weld
from raytracer.assets.model import Mesh
from raytracer.geometry.bvh_builder import LIFT
from raytracer.geometry.sections import Piece
from raytracer.geometry.space import Space
from raytracer.memos import kept_with_first_argument
from raytracer.scene import frames

MOST_CONTAINERS = 1024  # only the largest solids are searched for others within them
MOST_HAIRS = 4


class Solids(NamedTuple):
    pieces: list[Piece]  # all of the scene's, with those of glass shrunk
    ranks: np.ndarray  # for each; see `MaterialBinding`
    bounds: np.ndarray  # (2, 3), in the kernels' space, around the closed ones that are not endless


def settle_solids(pieces: Sequence[Piece], is_glass: Sequence[bool], space: Space) -> Solids:
    """The smaller of two solids outranks the larger, and of two equal ones the later does."""
    glass = np.flatnonzero(is_glass).tolist()
    closed = np.array([index for index in glass if _is_closed(pieces[index])], int)
    corners = space.points(np.reshape([pieces[index].corners for index in closed], (-1, 8, 3)))
    low, high = corners.min(axis=1), corners.max(axis=1)
    is_endless = np.array([pieces[index].is_endless for index in closed], bool)
    order = np.argsort(-np.where(is_endless, np.inf, (high - low).prod(axis=1).astype(np.float32)), kind="stable")
    ranks = np.zeros(len(pieces), np.int32)
    ranks[closed[order]] = np.arange(len(order)) + 1

    # A hollow that is flush with its container must stand out from it, or a film of glass would close it.
    hairs = np.ones(len(pieces), int)
    centres = (low + high) / 2
    for place, solid in enumerate(order[:MOST_CONTAINERS]):
        within = centres[order[place + 1 :]]
        hairs[closed[solid]] += np.count_nonzero(((within > low[solid]) & (within < high[solid])).all(axis=1))
    settled = list(pieces)
    for index in glass:
        settled[index] = _shrunk(pieces[index], space, min(hairs[index], MOST_HAIRS))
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


def _shrunk(piece: Piece, space: Space, hairs: int) -> Piece:
    """Smaller by some hairs.

    A ray that leaves a glass then meets the floor that it stands on, rather than start under it.
    """
    matrix = space.matrix(piece.matrix)
    centre = piece.local_bounds.mean(axis=0)
    half_sides = np.ptp(piece.local_bounds, axis=0) / 2 * np.linalg.norm(matrix[:3, :3], axis=0)
    hair = 2 * LIFT * (1 + np.abs(space.points(piece.corners)).max())
    factors = 1 - hairs * hair / np.maximum(half_sides, 1000 * hair)
    return replace(piece, matrix=piece.matrix @ frames.affine(np.diag(factors), centre * (1 - factors)))
