"""A glTF file's container, buffers and accessors."""

import base64
import json
import re
import struct
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from brdf.text import decoded
from raytracer.assets.meshes.gltf.compression import decode_meshopt
from raytracer.assets.meshes.gltf.entries import Entry
from raytracer.assets.meshes.numbers import in_range
from raytracer.assets.reading import BadFile, admit, named_within, naming, printable, quoted, read_bytes
from raytracer.errors import InputError

# Accessors may overlap or have no data, so a tiny file could otherwise ask for any amount of memory.
FREE_NUMBERS = 1 << 26
NUMBERS_PER_BYTE = 16
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")


class Document:
    def __init__(self, path: Path) -> None:
        data = read_bytes(path)
        text, self._binary_chunk = _split_glb(data) if data.startswith(b"glTF") else (data, None)
        self.path = path
        self.root = Entry(_parse_json(text, has_lines=text is data))
        self.warnings: dict[str, None] = {}  # an ordered set
        self._allowance = FREE_NUMBERS + NUMBERS_PER_BYTE * len(data)
        self._files: dict[Path, bytes] = {}
        self._buffers: dict[str, memoryview] = {}
        self._views: dict[str, memoryview] = {}  # those that were compressed
        self._accessors: dict[str, np.ndarray] = {}

    def warn(self, text: str) -> None:
        self.warnings[printable(f"{self.path}: {text}")] = None

    def spend(self, numbers: int) -> None:
        """Call before making an array whose size the file chooses."""
        self._allowance -= numbers
        if self._allowance < 0:
            raise BadFile("its accessors describe far more data than its buffers hold")

    def fetch(self, owner: Entry) -> bytes:
        """The content of a buffer's or an image's `uri`."""
        uri = owner.text("uri")
        if uri.startswith("data:"):
            try:
                return base64.b64decode(uri.partition(",")[2] + "==")
            except ValueError:
                raise owner.error("uri", "its base64 data is corrupt") from None
        path = self._path_of(owner)
        if path not in self._files:
            try:
                with naming(path):
                    self._files[path] = read_bytes(path)
            except InputError as error:
                raise owner.error("uri", str(error)) from None
            self._allowance += NUMBERS_PER_BYTE * len(self._files[path])
        return self._files[path]

    def admit_images(self) -> None:
        """Even an image that is not read is part of the model, so that no output may replace it."""
        for index in range(len(self.root.items("images"))):
            with suppress(BadFile, OSError):
                if not (image := self.root.at("images", index)).text("uri").startswith("data:"):
                    admit(self._path_of(image))

    def _path_of(self, owner: Entry) -> Path:
        uri = owner.text("uri")
        name = unquote(uri).replace("\\", "/")
        if re.match(r"[A-Za-z][\w+.-]*:|/", name):
            raise owner.error("uri", f"{quoted(uri)} is not read; only relative paths and data URIs are")
        if not name.isprintable():
            raise owner.error("uri", "is not a possible file name")
        return named_within(self.path.parent, name)

    def view_bytes(self, view: Entry) -> memoryview:
        compressed = next((view.extension(name) for name in _MESHOPT if name in view.child("extensions")), None)
        if compressed is None:
            return self._stored_bytes(view)
        if view.place not in self._views:
            data = self._stored_bytes(compressed)
            self.spend(compressed.whole("count") * compressed.whole("byteStride") // 4)
            self._views[view.place] = decode_meshopt(data, compressed)
        return self._views[view.place]

    def _stored_bytes(self, view: Entry) -> memoryview:
        buffer = self._buffer(view.follow("buffer", "buffers"))
        start = view.whole("byteOffset", 0)
        length = view.whole("byteLength")
        if start + length > len(buffer):
            raise view.error("byteLength", "reaches past the end of its buffer, which may be cut off")
        return buffer[start : start + length]

    def accessor(self, owner: Entry, key: str, *widths: int) -> np.ndarray:
        """The rows of the accessor that `key` names. Normalised integers become float32."""
        accessor = owner.follow(key, "accessors")
        width = _WIDTHS.get(accessor.text("type"), 0)
        if width not in widths:
            raise owner.error(key, f"cannot be of type {quoted(accessor.text('type'))}")
        if accessor.place not in self._accessors:
            self._accessors[accessor.place] = self._decode(accessor, width)
        return self._accessors[accessor.place]

    def _buffer(self, buffer: Entry) -> memoryview:
        if buffer.place not in self._buffers:
            if "uri" not in buffer and self._binary_chunk is not None:
                self._buffers[buffer.place] = self._binary_chunk
            else:
                self._buffers[buffer.place] = memoryview(self.fetch(buffer))
        return self._buffers[buffer.place]

    def _decode(self, accessor: Entry, width: int) -> np.ndarray:
        kind = _component(accessor)
        count = accessor.whole("count")
        if "bufferView" in accessor:
            rows = self._rows(accessor, kind, count, width)
        else:
            self.spend(count * width)
            rows = np.zeros((count, width), kind)
        if "sparse" in accessor:
            sparse = accessor.child("sparse")
            indices = sparse.child("indices")
            changed = self._rows(indices, _component(indices), sparse.whole("count"), 1).ravel()
            if changed.dtype.kind != "u" or (changed >= count).any():
                raise sparse.error("indices", f"must be whole numbers under {count}")
            rows[changed] = self._rows(sparse.child("values"), kind, len(changed), width)
        return finished(rows, accessor)

    def _rows(self, owner: Entry, kind: np.dtype, count: int, width: int) -> np.ndarray:
        view = owner.follow("bufferView", "bufferViews")
        data = self.view_bytes(view)
        start = owner.whole("byteOffset", 0)
        row_bytes = width * kind.itemsize
        stride = view.whole("byteStride", 0) or row_bytes
        if stride < row_bytes:
            raise view.error("byteStride", f"is less than one row of {owner.place}")
        if count == 0:
            return np.zeros((0, width), kind)
        if start + (count - 1) * stride + row_bytes > len(data):
            raise BadFile(f"{owner.place}: its {count:,} rows reach past the end of {view.place}")
        self.spend(count * width)
        return np.ndarray((count, width), kind, data, start, (stride, kind.itemsize)).copy()


def finished(rows: np.ndarray, accessor: Entry) -> np.ndarray:
    """An accessor's stored numbers, checked, and normalised if it asks for that."""
    if rows.dtype.kind == "f" and not in_range(rows):
        raise BadFile(f"{accessor.place}: holds a number that is not finite")
    if rows.dtype.kind in "iu" and accessor.content.get("normalized"):
        return np.maximum(rows.astype(np.float32) / np.float32(np.iinfo(rows.dtype).max), np.float32(-1))
    return rows


def _component(owner: Entry) -> np.dtype:
    code = owner.whole("componentType")
    if code not in _COMPONENTS:
        raise owner.error("componentType", f"{code} is not one of glTF's")
    return np.dtype(_COMPONENTS[code])


def _split_glb(data: bytes) -> tuple[bytes, memoryview | None]:
    if len(data) < 20:
        raise BadFile("is cut off within its header")
    version, length = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise BadFile(f"is glTF version {version}; only version 2 is read")
    if length > len(data):
        raise BadFile(f"is cut off: it has {len(data):,} of its {length:,} bytes")
    chunks: dict[bytes, memoryview] = {}
    position = 12
    while position + 8 <= length and len(chunks) < 2:
        size, kind = struct.unpack_from("<I4s", data, position)
        position += 8 + size
        if position > length or kind in chunks:
            raise BadFile("is corrupt: its chunks do not fit the file")
        chunks[kind] = memoryview(data)[position - size : position]
    if b"JSON" not in chunks:
        raise BadFile("is corrupt: it has no JSON chunk")
    return bytes(chunks[b"JSON"]).rstrip(b"\0"), chunks.get(b"BIN\0")


def _parse_json(text: bytes, has_lines: bool) -> object:
    try:
        return json.loads(decoded(text))
    except json.JSONDecodeError as error:
        raise BadFile(f"is cut off or not glTF: {error.msg}", error.lineno if has_lines else None) from None
    except (ValueError, RecursionError):
        raise BadFile("is corrupt or not glTF: its JSON cannot be read") from None
