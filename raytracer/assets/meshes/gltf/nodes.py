"""glTF's node tree. Nodes are known by their index, and only a faulty or unusual one becomes an `Entry`."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from raytracer.assets.meshes.gltf.entries import Entry
from raytracer.assets.meshes.gltf.transforms import is_collapsed, local_matrices
from raytracer.assets.meshes.numbers import LARGEST
from raytracer.assets.reading import BadFile

_NO_PARENT = -1


class NodeTree:
    def __init__(self, root: Entry) -> None:
        self._root = root
        self.contents = [
            content if isinstance(content, dict) else self.node(index).content
            for index, content in enumerate(root.items("nodes"))
        ]
        self._children = {
            index: self.node(index).indices("children", "nodes")
            for index, content in enumerate(self.contents)
            if "children" in content
        }
        children = {child for each in self._children.values() for child in each}
        orphans = [index for index in range(len(self.contents)) if index not in children]
        has_scenes = bool(root.items("scenes"))
        tops = root.at("scenes", root.whole("scene", 0), "scene").indices("nodes", "nodes") if has_scenes else orphans

        self._parents: dict[int, int] = {}
        self._levels: dict[int, list[int]] = defaultdict(list)  # the nodes at each depth
        self.in_scene = self._walk(tops, is_strict=True)
        if root.items("skins"):  # some exporters leave the joints out of the scene
            self._walk(orphans, is_strict=False)
        self.matrices = self._world_matrices()  # to the model's space
        self.is_collapsed: list[bool] = is_collapsed(self.matrices).tolist()
        self._hidden = self._hidden_nodes()

    def node(self, index: int) -> Entry:
        return self._root.at("nodes", index)

    def in_scene_with(self, key: str) -> list[int]:
        return [index for index in self.in_scene if key in self.contents[index]]

    def shown_with(self, key: str) -> Iterator[int]:
        return (index for index in self.in_scene_with(key) if index not in self._hidden)

    def _walk(self, tops: list[int], is_strict: bool) -> list[int]:
        """Each node comes before its children."""
        order = []
        waiting = [(index, _NO_PARENT, 0) for index in reversed(tops)]
        while waiting:
            index, parent, depth = waiting.pop()
            if index in self._parents:
                # glTF demands a tree. That also keeps a small file from multiplying itself without end.
                if is_strict:
                    raise BadFile(f"nodes[{index}]: is its own ancestor, or has two parents")
                continue
            self._parents[index] = parent
            self._levels[depth].append(index)
            order.append(index)
            if index in self._children:
                waiting += [(child, index, depth + 1) for child in reversed(self._children[index])]
        return order

    def _world_matrices(self) -> np.ndarray:
        matrices = np.concatenate([local_matrices(self.contents, self.node), [np.eye(4)]])  # the last is `_NO_PARENT`
        for depth in sorted(self._levels):
            level = self._levels[depth]
            matrices[level] = matrices[[self._parents[index] for index in level]] @ matrices[level]
        is_finite = (np.abs(matrices) <= LARGEST).all(axis=(1, 2))
        if not is_finite.all():
            raise BadFile(f"nodes[{is_finite.argmin()}]: its transform is not finite")
        return matrices[:-1]

    def _hidden_nodes(self) -> set[int]:
        hidden = {
            index
            for index in self.in_scene_with("extensions")
            if self.node(index).extension("KHR_node_visibility").content.get("visible") is False
        }
        for index in self.in_scene if hidden else ():
            if self._parents[index] in hidden:
                hidden.add(index)
        return hidden
