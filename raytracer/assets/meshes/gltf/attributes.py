"""The vertices of a glTF primitive: decompressed, morphed, and cut down to those that it uses."""

import numpy as np

from raytracer.assets.meshes.gltf.compression import decode_draco
from raytracer.assets.meshes.gltf.document import Document, finished
from raytracer.assets.meshes.gltf.entries import Entry
from raytracer.assets.meshes.numbers import in_range
from raytracer.assets.reading import BadFile


class Attributes:
    def __init__(self, document: Document, primitive: Entry, morph_weights: tuple[float, ...]) -> None:
        self._document = document
        self._primitive = primitive
        self._named = primitive.child("attributes")
        targets = primitive.children("targets") if morph_weights else []
        self._targets = [(weight, target) for weight, target in zip(morph_weights, targets, strict=False) if weight]
        self._compressed = primitive.extension("KHR_draco_mesh_compression")
        self._draco = None
        if self._compressed.content:
            data = document.view_bytes(self._compressed.follow("bufferView", "bufferViews"))
            self._draco = decode_draco(data, self._compressed)
        self.stored_count = len(self._stored("POSITION", 3))
        self.count = self.stored_count
        self._used: np.ndarray | slice = slice(None)

    def __contains__(self, name: str) -> bool:
        return name in self._named

    def error(self, name: str, cause: str) -> BadFile:
        return self._named.error(name, cause)

    @property
    def is_compressed(self) -> bool:
        return self._draco is not None

    def indices(self) -> np.ndarray | None:
        if self._draco:
            return self._draco.indices
        return self._document.accessor(self._primitive, "indices", 1).ravel() if "indices" in self._primitive else None

    def keep(self, used: np.ndarray) -> None:
        self._used = used
        self.count = len(used)

    def floats(self, name: str, *widths: int) -> np.ndarray:
        rows = self._kept(self._stored(name, *widths), self._named, name)
        for weight, target in self._targets:
            if name in target:
                # A tangent's target has no sign, and a colour's may have no alpha.
                shifts = self._document.accessor(target, name, *{rows.shape[1], min(rows.shape[1], 3)})
                rows = rows.copy()
                rows[:, : shifts.shape[1]] += np.float32(weight) * self._kept(shifts, target, name)
                if not in_range(rows):
                    raise target.error(name, "gives a number that is not finite")
        return rows

    def _stored(self, name: str, *widths: int) -> np.ndarray:
        numbers = self._compressed.child("attributes")
        if self._draco is None or name not in numbers:
            return self._document.accessor(self._named, name, *widths)
        rows = self._draco.attributes.get(numbers.whole(name))
        if rows is None or rows.ndim != 2 or rows.shape[1] not in widths:
            raise numbers.error(name, "does not match the compressed data")
        return finished(rows, self._named.follow(name, "accessors"))

    def _kept(self, rows: np.ndarray, owner: Entry, name: str) -> np.ndarray:
        if len(rows) != self.stored_count:
            raise owner.error(name, f"has {len(rows)} rows, but POSITION has {self.stored_count}")
        rows = rows[self._used]
        self._document.spend(rows.size)
        return rows.astype(np.float32, copy=False)
