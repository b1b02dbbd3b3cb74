"""Finding faces that lie back to back, as modellers give a sheet a different material on each side."""

import numpy as np

from raytracer.assets.meshes.surface import Connected
from raytracer.assets.model import Mesh, Model, Part
from raytracer.memos import kept_with_first_argument


@kept_with_first_argument
def backed_faces(model: Model) -> dict[Mesh, np.ndarray]:
    """For each mesh that has any, whether each face is backed. It is tried where it is first placed.

    The two sides may be cut into different triangles, so a face counts if all its corners lie on folds.
    """
    parts = list({part.mesh: part for part in reversed(model.parts) if len(part.mesh.faces)}.values())
    if len(parts) < 2 and not any(map(_is_patterned, parts)):  # its two sides look alike
        return {}
    vertices, faces = _together(parts)
    connected = Connected(vertices, faces)
    if not connected.is_on_fold.any():
        return {}
    is_backed = connected.is_on_fold[connected.points][faces].all(axis=1)
    by_part = np.split(is_backed, np.cumsum([len(part.mesh.faces) for part in parts[:-1]], dtype=int))
    return {part.mesh: flags for part, flags in zip(parts, by_part, strict=True) if flags.any()}


def _is_patterned(part: Part) -> bool:
    material = part.material
    return part.mesh.colours is not None or bool(material and (material.diffuse.map or material.emissive.map))


def _together(parts: list[Part]) -> tuple[np.ndarray, np.ndarray]:
    if len(parts) == 1:
        return parts[0].mesh.vertices, parts[0].mesh.faces
    vertices, faces = [], []
    count = 0
    for part in parts:
        linear = part.matrix[:3, :3]
        vertices.append(part.mesh.vertices @ linear.T + part.matrix[:3, 3])
        faces.append(part.mesh.faces[:, :: -1 if np.linalg.det(linear) < 0 else 1] + np.int32(count))
        count += len(part.mesh.vertices)
    return np.concatenate(vertices), np.concatenate(faces)


@kept_with_first_argument
def has_doubled_faces(mesh: Mesh) -> bool:
    return len(mesh.faces) > 1 and bool(Connected(mesh.vertices, mesh.faces).is_on_fold.any())
