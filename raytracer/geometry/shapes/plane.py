"""An endless plane."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import model_validator

from rayjit.language import Vec, inline, precise
from rayjit.vectors import vec
from raytracer.geometry.exact import Coordinates, Double3, Shape
from raytracer.geometry.records import FAR, Instance
from raytracer.geometry.sections import UNMOVED, Drawn, Piece
from raytracer.scene.files import Files
from raytracer.scene.materials import BaseMaterial
from raytracer.scene.objects import OBJECTS, Facing, PlacedTogether, turns_of
from raytracer.scene.values import Mistake, column


class PlaneShape(Shape):
    is_flat = True

    @inline
    @precise
    def intersect(self, shape: Instance, origin: Double3, direction: Double3) -> tuple[float, int]:
        distance = -origin.z / direction.z
        return (distance if 0.0 < distance < FAR else FAR), 0

    @inline
    @precise
    def locate(self, shape: Instance, place: Double3, face: int) -> tuple[Vec, Vec]:
        return vec(0.0, 0.0, 1.0), vec(0.0, 0.0, -place.z)

    @inline
    def coordinates(self, shape: Instance, place: Vec, face: int) -> Coordinates:
        return Coordinates(vec(place.x, place.y, 0.0), vec(1.0, 0.0, 0.0), vec(0.0, 1.0, 0.0))


@OBJECTS.register("plane")
class Plane(Drawn, PlacedTogether, Facing):
    """Endless. Its unit shape is z = 0."""

    is_endless = True

    @model_validator(mode="after")
    def _has_no_vertices(self) -> Self:
        if self.shading == "gouraud":
            raise Mistake("a plane has no vertices; use a rectangle with a `tessellation`", "shading")
        return self

    @classmethod
    def placements(cls, things: Sequence[Self]) -> tuple[np.ndarray, np.ndarray]:
        return turns_of(things), column(things, "position")

    def pieces(self, owner: int, material: BaseMaterial | None, files: Files) -> list[Piece]:
        return [Piece(owner, UNMOVED, np.zeros((2, 3)), material, PlaneShape, is_endless=True)]
