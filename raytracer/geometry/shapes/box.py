"""A box, as twelve triangles."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import model_validator

from raytracer.geometry.sections import Primitive
from raytracer.geometry.tessellation import Patch, square
from raytracer.scene import frames
from raytracer.scene.objects import OBJECTS, PlacedTogether
from raytracer.scene.values import Mistake, Size3, Vector, column


@OBJECTS.register("box")
class Box(Primitive, PlacedTogether):
    """Its unit shape spans −1 to 1."""

    default_facets = 1, 1
    is_curved = False

    position: Vector = (0, 0, 0)
    size: Size3 = (1, 1, 1)

    @model_validator(mode="after")
    def _has_volume(self) -> Self:
        if 0 in self.size:
            raise Mistake("must be more than 0; a flat box is a `rectangle`", "size")
        return self

    @classmethod
    def placements(cls, things: Sequence[Self]) -> tuple[np.ndarray, np.ndarray]:
        return column(things, "size")[:, :, None] * things[0].from_y_up / 2, column(things, "position")

    @classmethod
    def patches(cls, facets: tuple[int, int]) -> list[Patch]:
        return [square(facets, frames.axes(facing), 1) for facing in (*np.eye(3), *-np.eye(3))]
