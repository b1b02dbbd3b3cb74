"""What an object's section of the scene tells the renderer: its pieces."""

import itertools
from abc import abstractmethod
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from raytracer.assets.model import FileMaterial, Mesh, Part
from raytracer.geometry.exact import Shape
from raytracer.geometry.tessellation import Patch, joined
from raytracer.scene import frames
from raytracer.scene.files import Files
from raytracer.scene.materials import BaseMaterial
from raytracer.scene.objects import BaseObject
from raytracer.scene.values import Counts2, Mistake

MAX_TESSELLATION = 2048


@dataclass(frozen=True, eq=False)
class Piece:
    """One exact shape or one mesh, of one material, placed once."""

    owner: int  # its object's index in the scene
    matrix: np.ndarray  # to the scene's coordinates
    local_bounds: np.ndarray  # (2, 3)
    material: BaseMaterial | FileMaterial | None
    shape: type[Shape] | None = None
    own: dict[str, Any] = field(default_factory=dict)  # the shape's fields
    mesh: Mesh | None = None
    is_smooth: bool = False
    first_triangle: int = 0  # among those of its object
    is_rectangle: bool = False
    is_endless: bool = False
    part: Part | None = None  # of its object's model

    @property
    def corners(self) -> np.ndarray:
        """Of a box around it, in the scene's coordinates."""
        return frames.moved(self.matrix, box_corners(self.local_bounds))


def box_corners(bounds: np.ndarray) -> np.ndarray:
    return np.array(list(itertools.product(*bounds.T)))


class Drawn(BaseObject):
    """An object that the renderer can draw."""

    @abstractmethod
    def pieces(self, owner: int, material: BaseMaterial | None, files: Files) -> list[Piece]:
        """`owner` is its index in the scene."""


class Primitive(Drawn):
    """A unit shape within ±1. A subclass gives `placement` and `patches`, and may name its `exact` shape."""

    exact: ClassVar[type[Shape] | None] = None
    default_facets: ClassVar[tuple[int, int]] = 32, 16
    is_flat: ClassVar[bool] = False  # it lies in z = 0
    is_curved: ClassVar[bool] = True  # its mesh is shaded smoothly

    tessellation: Counts2 | None = Field(None, description="Make it of this many facets along u and v.")

    @model_validator(mode="after")
    def _not_too_fine(self) -> Self:
        if self.tessellation and max(self.tessellation) > MAX_TESSELLATION:
            raise Mistake(f"is past the limit of {MAX_TESSELLATION}", "tessellation")
        return self

    def proportions(self) -> dict[str, float]:
        """What its unit shape depends on. They go to `patches` as keywords, and to the exact shape as its fields."""
        return {}

    @classmethod
    @abstractmethod
    def patches(cls, facets: tuple[int, int]) -> list[Patch]:
        """Its unit shape as triangles."""

    def _is_exact(self, material: BaseMaterial | None) -> bool:
        if self.exact is None or self.tessellation or self.shading not in (None, "phong"):
            return False
        can_glow = self.exact.sample_surface is not Shape.sample_surface and self.exact.area_at is not Shape.area_at
        return can_glow or not (material and material.emissive)

    def pieces(self, owner: int, material: BaseMaterial | None, files: Files) -> list[Piece]:
        bounds = np.array([[-1.0] * 3, [1.0] * 3])
        if self.is_flat:
            bounds[:, 2] = 0
        if self._is_exact(material):
            return [Piece(owner, self.matrix, bounds, material, self.exact, self.proportions())]
        mesh = _unit_mesh(type(self), self.tessellation or self.default_facets, **self.proportions())
        is_smooth = self.is_curved and self.shading != "flat"
        return [Piece(owner, self.matrix, bounds, material, mesh=mesh, is_smooth=is_smooth)]


@lru_cache(maxsize=16)
def _unit_mesh(kind: type[Primitive], facets: tuple[int, int], **proportions: float) -> Mesh:
    return joined(kind.patches(facets, **proportions), kind.is_curved)
