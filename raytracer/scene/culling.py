"""One-sided sheets that a viewer cannot see. Left in, they would shade whatever shows through them."""

from dataclasses import replace

import numpy as np

from raytracer.assets.model import Model, Part
from raytracer.scene.frames import moved


def culled(model: Model, viewpoint: tuple[float, float, float]) -> Model:
    """Without each connected surface whose every face is one-sided, and turns its back on the viewpoint.

    A solid always shows some face, so it stays whole. If nothing or everything would go, this is the same model.
    """
    if not any(map(_is_one_sided, model.parts)):
        return model
    corners = [moved(part.matrix, part.mesh.vertices)[part.mesh.faces] for part in model.parts]
    shows = [_shows(part, own, viewpoint) for part, own in zip(model.parts, corners, strict=True)]
    if all(each.all() for each in shows):
        return model
    surfaces = _surfaces(np.concatenate(corners))
    stays = np.isin(surfaces, surfaces[np.concatenate(shows)])
    if stays.all() or not stays.any():
        return model
    by_part = np.split(stays, np.cumsum([len(each) for each in shows])[:-1])
    return replace(
        model, parts=tuple(_only(part, own) for part, own in zip(model.parts, by_part, strict=True) if own.any())
    )


def _is_one_sided(part: Part) -> bool:
    return part.material is not None and part.material.is_one_sided and part.material.kind != "glass"


def _shows(part: Part, corners: np.ndarray, viewpoint: tuple[float, float, float]) -> np.ndarray:
    if not _is_one_sided(part):
        return np.ones(len(corners), bool)
    a, b, c = np.moveaxis(corners, 1, 0)
    fronts = np.cross(b - a, c - a) * np.sign(np.linalg.det(part.matrix))
    return (fronts * (viewpoint - a)).sum(axis=1) >= 0


def _surfaces(corners: np.ndarray) -> np.ndarray:
    """A number for each face. Faces that meet in a corner share theirs."""
    from scipy.sparse import coo_array, csgraph

    from raytracer.assets.meshes.welding import weld

    firsts, numbers = weld(corners.reshape(-1, 3))
    faces = numbers.reshape(-1, 3)
    ends = faces[:, :2].ravel(), faces[:, 1:].ravel()
    links = coo_array((np.ones(len(ends[0]), bool), ends), (len(firsts), len(firsts)))
    return csgraph.connected_components(links, directed=False)[1][faces[:, 0]]


def _only(part: Part, faces: np.ndarray) -> Part:
    return part if faces.all() else replace(part, mesh=replace(part.mesh, faces=part.mesh.faces[faces]))
