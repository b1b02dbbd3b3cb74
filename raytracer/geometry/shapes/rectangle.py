"""A rectangle, as two triangles."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import model_validator

from raytracer.geometry.sections import Piece, Primitive
from raytracer.geometry.tessellation import Patch, square
from raytracer.scene.files import Files
from raytracer.scene.materials import BaseMaterial
from raytracer.scene.objects import OBJECTS, Facing, PlacedTogether, turns_of
from raytracer.scene.values import Mistake, Size2, column


@OBJECTS.register("rectangle")
class Rectangle(Primitive, PlacedTogether, Facing):
    """Its unit shape spans −1 to 1 in x and y."""

    default_facets = 1, 1
    is_flat = True
    is_curved = False

    size: Size2 = (1, 1)

    @model_validator(mode="after")
    def _has_area(self) -> Self:
        if 0 in self.size:
            raise Mistake("must be more than 0", "size")
        return self

    @classmethod
    def placements(cls, things: Sequence[Self]) -> tuple[np.ndarray, np.ndarray]:
        sizes = column(things, "size")
        sides = np.column_stack([sizes, sizes.min(axis=1)])
        return turns_of(things) * sides[:, None] / 2, column(things, "position")

    @classmethod
    def patches(cls, facets: tuple[int, int]) -> list[Patch]:
        return [square(facets, np.eye(3), 0)]

    def pieces(self, owner: int, material: BaseMaterial | None, files: Files) -> list[Piece]:
        return [replace(piece, is_rectangle=True) for piece in super().pieces(owner, material, files)]
