"""A scene's objects as pieces."""

from dataclasses import replace

from raytracer.assets.model import FileMaterial
from raytracer.geometry.sections import Drawn, Piece
from raytracer.memos import kept_with_first_argument
from raytracer.scene.loading import Scene


@kept_with_first_argument
def pieces_of(scene: Scene) -> list[Piece]:
    pieces = []
    for index, thing in enumerate(scene.description.objects):
        if not isinstance(thing, Drawn):
            raise scene.refuse(f"cannot be drawn: {type(thing).__name__} is no Primitive", "objects", index, "type")
        for piece in thing.pieces(index, scene.description.material_of(thing), scene.files):
            material = piece.part and scene.description.material_of(thing, piece.part)
            pieces.append(replace(piece, material=material) if material else piece)
    return pieces


def material_kind(piece: Piece) -> str:
    if isinstance(piece.material, FileMaterial):
        return piece.material.kind
    return piece.material.type if piece.material else "lambertian"
