"""glTF primitives as meshes."""

import numpy as np

from raytracer.assets.meshes.gltf.document import Document
from raytracer.assets.meshes.gltf.entries import Entry
from raytracer.assets.meshes.polygons import strip_triangles
from raytracer.assets.model import Mesh

TRIANGLES, STRIP, FAN = 4, 5, 6


def read_primitive(document: Document, primitive: Entry, uv_set: int) -> Mesh | None:
    """None if it has no triangles."""
    attributes = primitive.child("attributes")
    if primitive.whole("mode", TRIANGLES) < TRIANGLES or "POSITION" not in attributes:
        document.warn("points and lines are ignored")
        return None
    if "targets" in primitive:
        document.warn("morph targets are ignored")
    vertex_count = len(document.accessor(attributes, "POSITION", 3))
    faces = _faces(document, primitive, vertex_count)
    if not len(faces):
        return None
    used: np.ndarray | slice = slice(None)
    if faces.size < vertex_count:  # primitives often index small parts of one pool of vertices
        used, renumbered = np.unique(faces.ravel(), return_inverse=True)
        faces = renumbered.reshape(-1, 3).astype(np.int32)

    def attribute(name: str, *widths: int) -> np.ndarray:
        rows = document.accessor(attributes, name, *widths)
        if len(rows) != vertex_count:
            raise attributes.error(name, f"has {len(rows)} rows, but POSITION has {vertex_count}")
        rows = rows[used]
        document.spend(rows.size)
        return rows.astype(np.float32, copy=False)

    vertices = attribute("POSITION", 3)
    has_normals = "NORMAL" in attributes
    uvs = None
    if f"TEXCOORD_{uv_set}" in attributes:
        uvs = attribute(f"TEXCOORD_{uv_set}", 2) * np.array([1, -1], np.float32) + np.array([0, 1], np.float32)
    return Mesh(
        vertices,
        faces,
        # Without normals glTF means flat shading, and no tangents.
        normals=attribute("NORMAL", 3) if has_normals else np.zeros_like(vertices),
        uvs=uvs,
        colours=attribute("COLOR_0", 3, 4)[:, :3].clip(0, 1) if "COLOR_0" in attributes else None,
        colours_are_srgb=False,
        # glTF's bitangent points up the image already, so flipping v leaves it alone.
        tangents=attribute("TANGENT", 4) if has_normals and "TANGENT" in attributes else None,
    )


def _faces(document: Document, primitive: Entry, vertex_count: int) -> np.ndarray:
    listed = document.accessor(primitive, "indices", 1).ravel() if "indices" in primitive else None
    document.spend(vertex_count if listed is None else len(listed))
    if listed is None:
        indices = np.arange(vertex_count, dtype=np.int32)
    elif listed.dtype.kind != "u":
        raise primitive.error("indices", "must be unsigned whole numbers")
    elif len(listed) and listed.max() >= vertex_count:
        raise primitive.error("indices", f"names vertex {listed.max()}, but there are {vertex_count}, counted from 0")
    else:
        indices = listed.astype(np.int32)

    mode = primitive.whole("mode", TRIANGLES)
    if mode == STRIP:
        return strip_triangles(indices)
    if mode == FAN:
        return np.stack([np.repeat(indices[:1], len(indices[2:])), indices[1:-1], indices[2:]], axis=1)
    if mode != TRIANGLES:
        raise primitive.error("mode", f"{mode} is not one of glTF's")
    if len(indices) % 3:
        raise primitive.error("indices", f"{len(indices)} corners do not make whole triangles")
    return indices.reshape(-1, 3)
