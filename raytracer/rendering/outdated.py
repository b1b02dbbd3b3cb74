"""Scenes whose picture has changed since an earlier format of checkpoint. Old and new samples of those must not mix."""

from raytracer.geometry.pieces import material_kind, pieces_of
from raytracer.scene.loading import Scene


def change_since_version_2(scene: Scene) -> str | None:
    """What the versions that wrote formats 1 and 2 may have got wrong in this scene, if anything."""
    kinds = set(map(material_kind, pieces_of(scene)))
    if scene.description.is_classic:
        return "refracted otherwise in glass" if "glass" in kinds else None
    if kinds & {"mirror", "glass"}:
        return "left out light that comes by mirrors and glass"
    return None
