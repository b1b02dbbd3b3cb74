"""The meshes that a glTF scene places."""

import numpy as np

from raytracer.assets.meshes.gltf.document import Document
from raytracer.assets.meshes.gltf.entries import Entry
from raytracer.assets.meshes.gltf.materials import Materials
from raytracer.assets.meshes.gltf.nodes import NodeTree
from raytracer.assets.meshes.gltf.poses import Pose, joint_matrices, pose_of
from raytracer.assets.meshes.gltf.primitives import Needs, read_primitive
from raytracer.assets.meshes.gltf.transforms import instance_matrices, is_collapsed
from raytracer.assets.model import FileMaterial, Mesh, Part
from raytracer.assets.reading import BadFile

MOST_PARTS = 1_000_000
COLLAPSED = "nodes with a scale of zero are left out"
_INSTANCING = "EXT_mesh_gpu_instancing"
_UNUSUAL_KEYS = {"skin", "weights", "extensions"}  # most nodes have none, and take a shorter way

_Shapes = list[tuple[Mesh, FileMaterial | None]]


class PartReader:
    """Reads each mesh once for each of its poses."""

    def __init__(self, document: Document, tree: NodeTree, library: Materials | None) -> None:
        self._document = document
        self._tree = tree
        self._library = library
        self._meshes: dict[int, Entry] = {}
        self._shapes: dict[tuple[str, Pose], _Shapes] = {}

    def parts(self) -> list[Part]:
        tree = self._tree
        placed = [(index, self._mesh_of(index)) for index in tree.shown_with("mesh")]
        count = sum(len(mesh.items("primitives")) * self._copies(index) for index, mesh in placed)
        if count > MOST_PARTS:
            raise BadFile(f"places {count:,} parts; the limit is {MOST_PARTS:,}")

        parts = []
        usual: dict[Entry, _Shapes] = {}
        for index, mesh in placed:
            content = tree.contents[index]
            name = content.get("name", mesh.content.get("name", f"nodes[{index}]"))
            if not isinstance(name, str):
                name = tree.node(index).text("name", mesh.text("name", ""))
            if not _UNUSUAL_KEYS.isdisjoint(content):
                parts += self._unusual_parts(index, mesh, name)
            elif not tree.is_collapsed[index]:
                if mesh not in usual:
                    usual[mesh] = self._posed(index, mesh)
                matrix = tree.matrices[index]
                parts += [Part(name, shape, matrix, material) for shape, material in usual[mesh]]
        return parts

    def _mesh_of(self, index: int) -> Entry:
        number = self._tree.contents[index]["mesh"]
        if type(number) is not int or number not in self._meshes:
            self._meshes[number] = self._tree.node(index).follow("mesh", "meshes")
        return self._meshes[number]

    def _copies(self, index: int) -> int:
        if "extensions" not in self._tree.contents[index]:
            return 1
        attributes = self._tree.node(index).extension(_INSTANCING).child("attributes")
        return max((attributes.follow(key, "accessors").whole("count") for key in attributes.content), default=1)

    def _unusual_parts(self, index: int, mesh: Entry, name: str) -> list[Part]:
        node = self._tree.node(index)
        # Its joints place a skinned mesh, and its own node does not.
        matrices = (np.eye(4) if "skin" in node else self._tree.matrices[index])[None]
        if (attributes := node.extension(_INSTANCING).child("attributes")).content:
            matrices = instance_matrices(self._document, attributes, matrices[0])
        if (collapsed := is_collapsed(matrices)).any():
            self._document.warn(COLLAPSED)
        shapes = [] if collapsed.all() else self._posed(index, mesh)
        return [Part(name, shape, matrix, material) for matrix in matrices[~collapsed] for shape, material in shapes]

    def _posed(self, index: int, mesh: Entry) -> _Shapes:
        pose = pose_of(self._tree.node(index), mesh)
        if (mesh.place, pose) not in self._shapes:
            self._shapes[mesh.place, pose] = self._read(mesh, pose)
        return self._shapes[mesh.place, pose]

    def _read(self, mesh: Entry, pose: Pose) -> _Shapes:
        shapes: _Shapes = []
        joints = None if pose.skin is None else joint_matrices(self._document, self._tree, pose.skin)
        for primitive in mesh.children("primitives"):
            material, needs = self._library.of(primitive) if self._library else (None, Needs())
            if shape := read_primitive(self._document, primitive, needs, pose.weights, joints):
                shapes.append((shape, material))
        return shapes
