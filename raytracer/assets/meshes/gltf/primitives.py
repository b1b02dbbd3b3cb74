"""glTF primitives as meshes."""

from typing import NamedTuple

import numpy as np

from raytracer.assets.meshes.gltf.attributes import Attributes
from raytracer.assets.meshes.gltf.document import Document
from raytracer.assets.meshes.gltf.entries import Entry
from raytracer.assets.meshes.gltf.poses import skinned
from raytracer.assets.meshes.polygons import strip_triangles
from raytracer.assets.model import Mesh

TRIANGLES, STRIP, FAN = 4, 5, 6


class Needs(NamedTuple):
    """What a material asks of its mesh."""

    uv_sets: tuple[int, ...] = (0,)  # one or two
    has_alpha: bool = False


def read_primitive(
    document: Document, primitive: Entry, needs: Needs, morph_weights: tuple[float, ...], joints: np.ndarray | None
) -> Mesh | None:
    """None if it has no triangles."""
    if primitive.whole("mode", TRIANGLES) < TRIANGLES or "POSITION" not in primitive.child("attributes"):
        document.warn("points and lines are ignored")
        return None
    attributes = Attributes(document, primitive, morph_weights)
    faces = _faces(document, primitive, attributes)
    if not len(faces):
        return None
    if faces.size < attributes.count:  # primitives often index small parts of one pool of vertices
        used, renumbered = np.unique(faces.ravel(), return_inverse=True)
        faces = renumbered.reshape(-1, 3).astype(np.int32)
        attributes.keep(used)

    vertices = attributes.floats("POSITION", 3)
    has_normals = "NORMAL" in attributes
    uvs, *others = (_uvs(attributes, number) for number in needs.uv_sets)
    second_uvs = None
    if others:  # a mesh without that set has zeros, as in other viewers
        second_uvs = _flipped(np.zeros((len(vertices), 2), np.float32)) if others[0] is None else others[0]
    colours = attributes.floats("COLOR_0", 3, 4).clip(0, 1) if "COLOR_0" in attributes else None
    alphas = None
    if colours is not None and needs.has_alpha and (colours[:, 3:] < 1).any():
        alphas = colours[:, 3].copy()
    mesh = Mesh(
        vertices,
        faces,
        # Without normals glTF means flat shading, and no tangents.
        normals=attributes.floats("NORMAL", 3) if has_normals else np.zeros_like(vertices),
        uvs=uvs,
        colours=None if colours is None else np.ascontiguousarray(colours[:, :3]),
        colours_are_srgb=False,
        # glTF's bitangent points up the image already, so flipping v leaves it alone.
        tangents=attributes.floats("TANGENT", 4) if has_normals and "TANGENT" in attributes else None,
        second_uvs=second_uvs,
        alphas=alphas,
    )
    return mesh if joints is None else skinned(mesh, attributes, joints)


def _uvs(attributes: Attributes, number: int) -> np.ndarray | None:
    name = f"TEXCOORD_{number}"
    return _flipped(attributes.floats(name, 2)) if name in attributes else None


def _flipped(uvs: np.ndarray) -> np.ndarray:
    return uvs * np.array([1, -1], np.float32) + np.array([0, 1], np.float32)


def _faces(document: Document, primitive: Entry, attributes: Attributes) -> np.ndarray:
    vertex_count = attributes.stored_count
    listed = attributes.indices()
    document.spend(vertex_count if listed is None else len(listed))
    if listed is None:
        indices = np.arange(vertex_count, dtype=np.int32)
    elif listed.dtype.kind != "u":
        raise primitive.error("indices", "must be unsigned whole numbers")
    elif len(listed) and listed.max() >= vertex_count:
        raise primitive.error("indices", f"names vertex {listed.max()}, but there are {vertex_count}, counted from 0")
    else:
        indices = listed.astype(np.int32)

    # Draco always gives triangles.
    mode = TRIANGLES if attributes.is_compressed else primitive.whole("mode", TRIANGLES)
    if mode == STRIP:
        return strip_triangles(indices)
    if mode == FAN:
        return np.stack([np.repeat(indices[:1], len(indices[2:])), indices[1:-1], indices[2:]], axis=1)
    if mode != TRIANGLES:
        raise primitive.error("mode", f"{mode} is not one of glTF's")
    if len(indices) % 3:
        raise primitive.error("indices", f"{len(indices)} corners do not make whole triangles")
    return indices.reshape(-1, 3)
