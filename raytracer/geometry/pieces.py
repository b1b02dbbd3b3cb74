"""A scene's objects as pieces."""

from dataclasses import replace

import numpy as np

from raytracer.assets.model import FileMaterial
from raytracer.geometry.sections import Drawn, Piece, Pieces
from raytracer.memos import kept_with_first_argument
from raytracer.scene.arrangement import runs
from raytracer.scene.loading import Scene


@kept_with_first_argument
def pieces_of(scene: Scene) -> Pieces:
    things = scene.description.objects
    unplaced = []
    patterns: list[Piece] = []
    first_patterns = []
    for index, thing in things.examples():
        if not isinstance(thing, Drawn):
            raise scene.refuse(f"cannot be drawn: {type(thing).__name__} is no Primitive", "objects", index, "type")
        own = Pieces.of(thing.pieces(index, scene.description.material_of(thing), scene.files))
        unplaced.append(own)
        first_patterns.append(len(patterns))
        for piece in own.patterns:
            material = piece.part and scene.description.material_of(thing, piece.part)
            patterns.append(replace(piece, material=material) if material else piece)
    if not unplaced:
        return Pieces.of([])
    counts = np.array([len(own) for own in unplaced])
    owners, rows = runs((counts.cumsum() - counts)[things.sorts], counts[things.sorts])
    numbers = np.concatenate([own.numbers for own in unplaced]) + np.repeat(first_patterns, counts)
    matrices = things.matrices[owners] @ np.concatenate([own.matrices for own in unplaced])[rows]
    first_triangles = np.concatenate([own.first_triangles for own in unplaced])
    return Pieces(patterns, numbers[rows], owners, matrices, first_triangles[rows])


def material_kind(piece: Piece) -> str:
    if isinstance(piece.material, FileMaterial):
        return piece.material.kind
    return piece.material.type if piece.material else "lambertian"
