"""Which way up a model was made. Only glTF says."""

from pathlib import Path

import numpy as np

from raytracer.assets.model import Mesh, Model

_Y, _Z = 1, 2
_NEAR_ZERO = 0.015  # of the model's size
_BASE_DEPTH = 0.002  # of the model's size
_SMALLEST_BASE = 0.03  # of the face of its box


def seems_z_up(file: str, model: Model, bounds: np.ndarray) -> bool:
    """A guess: modellers stand things on the level 0, and most things have a flat base."""
    ending = Path(file).suffix.lower()
    sides = bounds[1] - bounds[0]
    if ending in (".gltf", ".glb") or not sides.all():
        return False
    _, starts_at_y, starts_at_z = np.abs(bounds[0]) <= _NEAR_ZERO * sides.max()
    if starts_at_y != starts_at_z:
        return bool(starts_at_z)
    levels = bounds[0] + _BASE_DEPTH * sides.max()
    base_y, base_z = (_base_area(model, axis, levels[axis]) for axis in (_Y, _Z))
    has_base_y = base_y > _SMALLEST_BASE * sides[0] * sides[_Z]
    has_base_z = base_z > _SMALLEST_BASE * sides[0] * sides[_Y]
    if ending == ".stl":  # CAD programs and printers have Z up
        return bool(not has_base_y or base_z > 1.5 * base_y)
    return bool(has_base_z and not has_base_y)


def _base_area(model: Model, axis: int, level: float) -> float:
    """Of the faces that lie wholly below the level."""
    area = 0.0
    for mesh in {part.mesh: None for part in model.parts}:
        is_low = mesh.vertices[:, axis] <= level
        faces = mesh.faces[is_low[mesh.faces[:, 0]]]
        area += Mesh(mesh.vertices, faces[is_low[faces].all(axis=1)]).area
    return area
