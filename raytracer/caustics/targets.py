"""Where photons are aimed: at the faces of a box around each mirror, glass or clump of one, seen from inside.

A ray that meets the box leaves it through exactly one face. So a photon is a point on a face, and a sample of a light
as that point would draw it. A table over the lights and the faces' cells learns which photons matter.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rayjit.language import Int32, Pointer, Ref, Struct, Vec
from rayjit.memory import Memory, records
from rayjit.runtime import address_of
from raytracer.caustics.clumps import PADDING, clumps_of
from raytracer.geometry.sections import Piece
from raytracer.geometry.space import Space
from raytracer.sampling.distribution import Distribution, pack_distribution
from raytracer.scene import frames

MOST_CELLS = 1 << 15  # unless there are more faces than that
FINEST = 32  # cells along a face
UNLEARNED = 0.15  # the share of photons that go to all cells alike
MOST_BOXES = 256  # unless there are more pieces than that


class Face(Struct):
    centre: Vec
    x: Vec  # half of each side
    y: Vec
    inwards: Vec
    depth: float  # the box lies within this distance of every point of the face
    instance: Int32
    clump: Int32
    clumps: Pointer[Int32]  # of the instance's triangles; null if it has one box
    is_endless: bool  # a plane, over which the cells spread out for ever


class Targets(Struct):
    """The table has a row for each light, face and row of cells, in that order."""

    table: Ref[Distribution]
    faces: Pointer[Face]
    face_count: Int32
    side: Int32  # cells along a face
    lights: Pointer[Int32]  # or NOTHING, for all those of the light tree


@dataclass(frozen=True)
class Aims:
    faces: np.ndarray
    lights: np.ndarray

    @property
    def shape(self) -> tuple[int, int, int, int]:
        side = int(np.clip(np.sqrt(MOST_CELLS / (len(self.lights) * len(self.faces))), 1, FINEST))
        return len(self.lights), len(self.faces), side, side

    @property
    def first_faces(self) -> np.ndarray:
        """Of each instance, and then their end."""
        return np.flatnonzero(np.diff(self.faces["instance"], prepend=-1, append=-1)).astype(np.int32)

    def pack(self, memory: Memory, worths: np.ndarray | None = None) -> dict[str, Any]:
        """The fields of `Targets`. `worths` says for each cell how much it deserves."""
        sides = np.linalg.norm(self.faces["x"], axis=1) * np.linalg.norm(self.faces["y"], axis=1)
        by_face = sides / sides.sum() + 1 / len(sides)
        chances = np.broadcast_to(by_face[:, None, None], self.shape)
        chances = chances / chances.sum()
        if worths is not None and worths.any():
            learned = spread_over_cells(worths.reshape(self.shape))
            chances = UNLEARNED * chances + (1 - UNLEARNED) * learned / learned.sum()
        side = self.shape[-1]
        table = pack_distribution(memory, chances.reshape(-1, side))
        return {"table": table, "faces": self.faces, "face_count": len(self.faces), "side": side, "lights": self.lights}


def spread_over_cells(worths: np.ndarray) -> np.ndarray:
    """Over 3 × 3 cells, since few photons have tried each."""
    padded = np.pad(worths, [(0, 0)] * (worths.ndim - 2) + [(1, 1)] * 2, "edge")
    rows = padded[..., :-2, :] + 2 * padded[..., 1:-1, :] + padded[..., 2:, :]
    return rows[..., :-2] + 2 * rows[..., 1:-1] + rows[..., 2:]


class _Box(NamedTuple):
    bounds: np.ndarray  # in its piece's coordinates
    instance: int
    clump: int = 0
    clumps: int = 0  # an address


def _boxes_of(piece: Piece, instance: int, most: int) -> list[_Box]:
    clumps = clumps_of(piece.mesh, most) if piece.mesh and most > 1 else None
    if not clumps:
        return [_Box(piece.local_bounds, instance)]
    return [_Box(bounds, instance, number, address_of(clumps.numbers)) for number, bounds in enumerate(clumps.bounds)]


def faces_around(pieces: Sequence[Piece], instances: Sequence[int], space: Space) -> np.ndarray:
    """They point at clumps that last as long as the pieces' meshes."""
    endless = [index for index in instances if pieces[index].is_endless]
    boxes = [
        box
        for index in instances
        if not pieces[index].is_endless
        for box in _boxes_of(pieces[index], index, MOST_BOXES // len(instances))
    ]
    faces = records(Face, 6 * len(boxes) + 2 * len(endless))
    matrices = np.reshape([space.matrix(pieces[box.instance].matrix) for box in boxes], (-1, 4, 4))
    _fill_boxes(faces[: 6 * len(boxes)].reshape(-1, 6), matrices, boxes)
    for pair, index in zip(faces[6 * len(boxes) :].reshape(-1, 2), endless, strict=True):
        matrix = space.matrix(pieces[index].matrix)
        x, y, normal = frames.axes(np.linalg.inv(matrix)[2, :3])
        pair["centre"][:, :3] = normal * (matrix[:3, 3] @ normal)
        pair["x"][:, :3] = x
        pair["y"][:, :3] = y
        pair["inwards"][:, :3] = normal, -normal
        pair["depth"] = 1
        pair["instance"] = index
        pair["is_endless"] = True
    return faces


def _fill_boxes(faces: np.ndarray, matrices: np.ndarray, boxes: list[_Box]) -> None:
    """`faces` has six for each box."""
    bounds = np.reshape([box.bounds for box in boxes], (-1, 2, 3))
    for name in ("instance", "clump", "clumps"):
        faces[name] = np.reshape([getattr(box, name) for box in boxes], (-1, 1))
    axes = matrices[:, :3, :3].transpose(0, 2, 1)
    scales = np.linalg.norm(axes, axis=2)
    halves = np.ptp(bounds, axis=1) / 2 * scales
    halves += PADDING * halves.max(axis=1, keepdims=True) + 1e-6
    sides = axes * (halves / scales)[..., None]
    centres = matrices[:, :3, 3] + np.einsum("ni,nij->nj", bounds.mean(axis=1), axes)
    for number, (axis, sign) in enumerate((axis, sign) for axis in range(3) for sign in (1, -1)):
        outwards, x, y = sign * sides[:, axis], sides[:, axis - 2], sides[:, axis - 1]
        normals = np.cross(x, y)
        normals *= -np.sign(np.einsum("ij,ij->i", normals, outwards))[:, None]
        face = faces[:, number]
        face["centre"][:, :3] = centres + outwards
        face["x"][:, :3] = x
        face["y"][:, :3] = y
        face["inwards"][:, :3] = normals / np.linalg.norm(normals, axis=1, keepdims=True)
        face["depth"] = 2 * halves.sum(axis=1)
