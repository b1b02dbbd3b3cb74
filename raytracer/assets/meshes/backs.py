"""Finding faces that lie back to back, as modellers give a sheet a different material on each side."""

import numpy as np

from raytracer.assets.model import FileMaterial, Mesh, Model, Part
from raytracer.memos import kept_with_first_argument


@kept_with_first_argument
def backed_meshes(model: Model) -> frozenset[Mesh]:
    """Those with a face that another backs. Each is tried where it is first placed, and only if sides could differ."""
    parts = [part for part in {part.mesh: part for part in reversed(model.parts)}.values() if _shows_its_back(part)]
    if len(parts) < 2 and not any(map(_is_patterned, parts)):
        return frozenset()
    from raytracer.assets.meshes.surface import Connected

    is_backed = Connected(*_together(parts)).is_backed
    starts = np.cumsum([0, *(len(part.mesh.faces) for part in parts[:-1])])
    return frozenset(
        part.mesh for part, found in zip(parts, np.maximum.reduceat(is_backed, starts), strict=True) if found
    )


def _shows_its_back(part: Part) -> bool:
    """Light must cross a doubled sheet only once, so a material that lets it through is left as it lies."""
    material = part.material or FileMaterial("", "lambertian")
    lets_light_through = material.kind == "glass" or material.opacity < 1
    return len(part.mesh.faces) > 0 and not (material.is_one_sided or lets_light_through)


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
