"""Draco and meshopt, decoded by their own libraries. Few files need those, so they are imported late."""

from typing import Any, NamedTuple

import numpy as np

from raytracer.assets.meshes.gltf.entries import Entry
from raytracer.assets.reading import BadFile, printable


class DracoMesh(NamedTuple):
    indices: np.ndarray
    attributes: dict[int, np.ndarray]  # by Draco's own numbers


def decode_draco(data: memoryview, extension: Entry) -> DracoMesh:
    import DracoPy

    try:
        mesh = DracoPy.decode(bytes(data))
    except Exception:  # it raises many kinds, the bare `Exception` among them
        raise BadFile(f"{extension.place}: its data is corrupt or cut off") from None
    indices = np.asarray(getattr(mesh, "faces", ()), np.uint32).ravel()
    attributes = {each["unique_id"]: each["data"] for each in mesh.attributes if each["data"] is not None}
    return DracoMesh(indices, attributes)


def decode_meshopt(data: memoryview, extension: Entry) -> memoryview:
    import meshopt

    count = extension.whole("count")
    stride = extension.whole("byteStride")
    mode: Any = extension.text("mode")
    filter_name: Any = extension.text("filter", "NONE")
    try:
        rows = meshopt.decode_gltf_buffer(bytes(data), count, stride, mode, filter_name)
    except (ValueError, RuntimeError) as error:
        raise BadFile(f"{extension.place}: its data is corrupt or cut off ({printable(str(error))})") from None
    return memoryview(rows.tobytes())
