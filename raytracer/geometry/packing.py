"""Pieces → instances and BVHs. Large or much repeated meshes keep a BVH of their own; the rest share the top BVH."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rayjit.memory import Memory, records
from raytracer.assets.model import Mesh
from raytracer.geometry.bvh import build_bvh
from raytracer.geometry.bvh_builder import LIFT
from raytracer.geometry.exact import SHAPES
from raytracer.geometry.records import Instance
from raytracer.geometry.sections import Piece, box_corners
from raytracer.geometry.space import Space
from raytracer.memos import kept_with_first_argument
from raytracer.scene import frames
from raytracer.scene.files import mesh_bounds

LARGEST_FLATTENED = 200_000  # triangles of a mesh that is placed once
MOST_VERTICES_BOUNDED = 4_000_000
LARGEST_COPIED = 64  # triangles of a mesh that is placed more often


class OwnBvh(NamedTuple):
    root: int
    to_mesh: np.ndarray  # from the BVH's coordinates, which lie within ±1
    memory: Memory


@kept_with_first_argument
def _own_bvh(mesh: Mesh, *, threads: int) -> OwnBvh:
    bounds = mesh_bounds(mesh)
    centre = bounds.mean(axis=0)
    size = 2.0 ** np.ceil(np.log2(np.abs(bounds - centre).max() or 1))
    vertices = np.empty(mesh.vertices.shape, np.float32)
    for axis in range(3):
        vertices[:, axis] = (mesh.vertices[:, axis] - centre[axis]) / size
    memory = Memory()
    return OwnBvh(build_bvh(memory, vertices, mesh.faces, threads), frames.affine(np.eye(3) * size, centre), memory)


class GeometryPacker:
    def __init__(self, memory: Memory, space: Space, threads: int) -> None:
        self.memory = memory
        self.space = space
        self.threads = threads

    def pack(
        self,
        pieces: Sequence[Piece],
        emissive: Sequence[bool],
        one_sided: Sequence[bool],
        thin: Sequence[bool],
        specular: Sequence[bool],
        colours: Sequence[np.ndarray | None],
        opacities: Sequence[np.ndarray | None],
    ) -> dict[str, Any]:
        """The fields of `Geometry`. Instance i is piece i."""
        self.instances = records(Instance, len(pieces))
        uses = Counter(piece.mesh for piece in pieces)
        for index, piece in enumerate(pieces):
            largest = LARGEST_FLATTENED if uses[piece.mesh] == 1 else LARGEST_COPIED
            bvh = None
            if piece.mesh is not None and len(piece.mesh.faces) > largest and not emissive[index]:
                bvh = _own_bvh(piece.mesh, threads=self.threads)
                self.memory.keep(bvh)
            # A decal often lies in the plane of its wall, and one-sided faces often lie back to back.
            is_cutout = opacities[index] is not None and not specular[index]
            lift = LIFT if emissive[index] else 2 * LIFT if is_cutout else LIFT / 2 if one_sided[index] else 0
            self._place(index, piece, bvh, lift, colours[index])
            self.memory.fill(Instance, self.instances[index], opacity=opacities[index], has_holes=is_cutout)
        is_opaque = np.array([opacity is None for opacity in opacities], bool) & ~np.array(thin, bool)
        non_opaque = self._aggregate(pieces, np.flatnonzero(~is_opaque).tolist())
        return {
            "solids": self._aggregate(pieces, np.flatnonzero(is_opaque).tolist()),
            "non_opaque": non_opaque | {"is_non_opaque": True, "has_holes": self.instances["has_holes"].any()},
            "optics": self._aggregate(pieces, np.flatnonzero(specular).tolist()) if any(specular) else {},
            "has_non_opaque": not is_opaque.all(),
        }

    def _place(self, index: int, piece: Piece, bvh: OwnBvh | None, lift: float, colours: np.ndarray | None) -> None:
        matrix = self.space.matrix(piece.matrix if bvh is None else piece.matrix @ bvh.to_mesh)
        linear = matrix[:3, :3]
        centre = matrix[:3, 3]
        inverse = np.linalg.inv(linear)
        magnitude = np.abs(matrix[:3]).sum(axis=1).max()
        if lift and piece.shape and piece.shape.is_flat:
            centre = centre + frames.unit(inverse[2]) * lift * magnitude
        self.memory.fill(
            Instance,
            self.instances[index],
            is_mesh=piece.mesh is not None,
            index=index,
            root=bvh.root if bvh else 0,
            is_mirrored=np.linalg.det(linear) < 0,
            lift=lift,
            magnitude=magnitude,
            centre=centre,
            to_local=dict(zip("xyz", inverse.T, strict=True)),
            to_world=dict(zip("xyz", linear.T, strict=True)),
            exact_centre=centre,
            exact_to_local=inverse.ravel(),
            colours=colours,
            **(_attributes(piece.mesh, piece.is_smooth) if piece.mesh else {}),
            **(SHAPES.pack(piece.shape, self.memory, **piece.own) if piece.shape else {}),
        )

    def _aggregate(self, pieces: Sequence[Piece], members: list[int]) -> dict[str, Any]:
        vertices = [np.zeros((0, 3), np.float32)]
        faces = [np.zeros((0, 3), np.int32)]
        primitives, owners = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)]
        boxed = []
        boxes = []
        start = 0
        for index in members:
            piece = pieces[index]
            matrix = self.space.matrix(piece.matrix)
            if piece.mesh is not None and not self.instances[index]["root"]:
                vertices.append(frames.moved(matrix, piece.mesh.vertices).astype(np.float32))
                faces.append(piece.mesh.faces + np.int32(start))
                primitives.append(np.arange(len(faces[-1]), dtype=np.int32))
                owners.append(np.full(len(faces[-1]), index, np.int32))
                start += len(vertices[-1])
            elif not piece.is_endless:
                # A turned box holds much more than its mesh, so use the vertices while that is cheap.
                is_cheap = piece.mesh is not None and len(piece.mesh.vertices) * len(members) <= MOST_VERTICES_BOUNDED
                corners = frames.moved(
                    matrix, piece.mesh.vertices if piece.mesh and is_cheap else box_corners(piece.local_bounds)
                )
                margin = 4 * LIFT * self.instances[index]["magnitude"]
                boxed.append(index)
                boxes.append((corners.min(axis=0) - margin, corners.max(axis=0) + margin))
        root = build_bvh(
            self.memory,
            np.concatenate(vertices),
            np.concatenate(faces),
            self.threads,
            np.reshape(boxes, (-1, 2, 3)),
            primitives=np.concatenate(primitives),
            owners=np.concatenate([*owners, np.array(boxed, np.int32)]),
            instances=self.instances,
        )
        planes = [index for index in members if pieces[index].is_endless]
        return {"root": root, "plane_count": len(planes), "planes": planes, "instances": self.instances}


def _attributes(mesh: Mesh, is_smooth: bool) -> dict[str, Any]:
    return {
        "faces": mesh.faces,
        "normals": mesh.normals if is_smooth else None,
        "uvs": mesh.uvs,
        "second_uvs": mesh.second_uvs,
        "tangents": mesh.tangents,
    }
