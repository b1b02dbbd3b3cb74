"""Skins and morph targets, as they stand when no animation plays."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from raytracer.assets.meshes.gltf.attributes import Attributes
from raytracer.assets.meshes.gltf.document import Document
from raytracer.assets.meshes.gltf.entries import Entry
from raytracer.assets.meshes.gltf.nodes import NodeTree
from raytracer.assets.meshes.gltf.transforms import by_columns
from raytracer.assets.meshes.numbers import in_range
from raytracer.assets.model import Mesh


class Pose(NamedTuple):
    weights: tuple[float, ...]  # of the morph targets
    skin: int | None


def pose_of(node: Entry, mesh: Entry) -> Pose:
    owner = node if "weights" in node else mesh
    weights = owner.numbers("weights", (0,) * len(owner.items("weights")))
    if "skin" in node:
        node.follow("skin", "skins")
    return Pose(weights if any(weights) else (), node.whole("skin") if "skin" in node else None)


def joint_matrices(document: Document, tree: NodeTree, skin_index: int) -> np.ndarray:
    """For each joint, the top three rows of the matrix from the mesh's space to the model's."""
    skin = document.root.at("skins", skin_index)
    joints = skin.indices("joints", "nodes")
    document.spend(16 * len(joints))
    matrices = tree.matrices[joints]
    if "inverseBindMatrices" in skin:
        inverses = by_columns(document.accessor(skin, "inverseBindMatrices", 16))
        if len(inverses) < len(joints):
            raise skin.error("inverseBindMatrices", f"has {len(inverses)} matrices for {len(joints)} joints")
        matrices = matrices @ inverses[: len(joints)]
    return matrices[:, :3]


def skinned(mesh: Mesh, attributes: Attributes, joints: np.ndarray) -> Mesh:
    """In the model's space."""
    matrices = _blended(attributes, joints)
    linear = matrices[..., :3]
    vertices = _each_times(linear, mesh.vertices) + matrices[..., 3]
    if not in_range(vertices):
        raise attributes.error("POSITION", "its skin moves it to a place that is not finite")

    x, y, z = np.moveaxis(linear, 2, 0)
    cofactors = np.stack([np.cross(y, z), np.cross(z, x), np.cross(x, y)], axis=2)
    is_mirrored = (x * cofactors[..., 0]).sum(axis=1) < 0
    signs = np.where(is_mirrored, -1, 1)[:, None]
    assert mesh.normals is not None
    normals = _units(_each_times(cofactors, mesh.normals) * signs)
    tangents = mesh.tangents
    if tangents is not None:
        tangents = np.hstack([_units(_each_times(linear, tangents[:, :3])), tangents[:, 3:] * signs], dtype=np.float32)
    # As under a node that mirrors, the front stays the front.
    faces = np.where(is_mirrored[mesh.faces].all(axis=1, keepdims=True), mesh.faces[:, ::-1], mesh.faces)
    return replace(mesh, vertices=vertices, faces=faces, normals=normals, tangents=tangents)


def _blended(attributes: Attributes, joints: np.ndarray) -> np.ndarray:
    """Each vertex's matrix."""
    matrices = np.zeros((attributes.count, 3, 4))
    totals = np.zeros(attributes.count)
    number = 0
    while f"JOINTS_{number}" in attributes:
        named = attributes.floats(f"JOINTS_{number}", 4)
        weights = attributes.floats(f"WEIGHTS_{number}", 4).clip(0)
        named = np.where(weights > 0, named, 0)
        if not ((named >= 0) & (named < len(joints))).all():
            raise attributes.error(f"JOINTS_{number}", f"names a joint beyond the {len(joints)} of its skin")
        for joint, weight in zip(named.astype(int).T, weights.T, strict=True):
            matrices += joints[joint] * weight[:, None, None]
            totals += weight
        number += 1
    # Quantised weights need not add up to 1, and a vertex with none stays where it is.
    matrices[totals == 0] = np.eye(4)[:3]
    return matrices / np.where(totals, totals, 1)[:, None, None]


def _each_times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    # Not `@`, which may round equal vertices differently and so open cracks.
    return matrices[..., 0] * vectors[:, :1] + matrices[..., 1] * vectors[:, 1:2] + matrices[..., 2] * vectors[:, 2:]


def _units(vectors: np.ndarray) -> np.ndarray:
    return np.nan_to_num(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), posinf=0, neginf=0).astype(
        np.float32
    )
