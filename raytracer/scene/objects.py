"""The `objects` section. `matrix` places an object's unit shape, or its mesh, in the world.

Each `type` is a module of `raytracer.geometry.shapes`.
"""

from abc import abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from brdf import Brdf
from rayjit.registry import Registry
from raytracer.assets.model import Part
from raytracer.errors import InputError
from raytracer.scene import frames
from raytracer.scene.materials import LightMapFile, Material
from raytracer.scene.upright import FROM_Y_UP, Upright
from raytracer.scene.values import (
    Direction,
    Factors,
    File,
    FrozenDict,
    Mistake,
    Name,
    Number,
    Section,
    Shading,
    Share,
    TypedSection,
    UpAxis,
    Vector,
    Whole,
    by_type,
    either,
)

if TYPE_CHECKING:
    MaterialChoice = str | Material
else:
    MaterialChoice = either(lambda v: "inline" if isinstance(v, dict | Brdf) else "name", name=Name, inline=Material)


class Step(Section):
    """One step of a transform, about the world's origin."""

    scale: Factors | None = None
    rotate_x: Number | None = None
    rotate_y: Number | None = None
    rotate_z: Number | None = None
    translate: Vector | None = None

    @model_validator(mode="after")
    def _one_action(self) -> Self:
        if len(self.given(*Step.model_fields)) != 1:
            raise Mistake("a step holds exactly one of scale, rotate_x, rotate_y, rotate_z and translate")
        if self.scale and 0 in self.scale:
            raise Mistake("must not be zero", "scale")
        return self

    @property
    def matrix(self) -> np.ndarray:
        for axis, degrees in enumerate((self.rotate_x, self.rotate_y, self.rotate_z)):
            if degrees is not None:
                return frames.rotation(axis, degrees)
        return frames.affine(np.diag(self.scale or (1, 1, 1)), self.translate or (0, 0, 0))


class BaseObject(TypedSection, Upright):
    is_endless: ClassVar[bool] = False

    name: Name | None = None
    material: MaterialChoice | None = Field(None, description="A name from `materials`, or one written in place.")
    north: Direction | None = Field(None, description="Where an anisotropic BRDF's azimuths start.")
    rotate: Vector = Field((0, 0, 0), description="Degrees about X, then Y, then Z, where it stands.")
    transform: tuple[Step, ...] = Field((), description="Steps applied in order, last of all.")
    shading: Shading | None = None
    light_map: LightMapFile | None = Field(None, description="Replaces the light map of its materials.")

    def material_for(self, part: Part | None) -> MaterialChoice | None:
        """What the scene gives it, or one part of its model."""
        return self.material

    def material_choices(self) -> Iterator[tuple[tuple[str, ...], MaterialChoice]]:
        """Each material that the scene gives it, with the keys that lead there."""
        if self.material is not None:
            yield ("material",), self.material

    @abstractmethod
    def placement(self) -> tuple[np.ndarray, np.ndarray]:
        """The linear map, 3 × 3, and the centre, before `rotate` and `transform`."""

    @property
    def turning(self) -> np.ndarray:
        """What `rotate` and `transform` do."""
        centre = self.placement()[1]
        matrix = np.eye(4)
        if any(self.rotate):
            for axis, degrees in enumerate(self.rotate):
                matrix = frames.rotation(axis, degrees) @ matrix
            matrix = frames.affine(None, centre) @ matrix @ frames.affine(None, -centre)
        for step in self.transform:
            matrix = step.matrix @ matrix
        return matrix

    @property
    def matrix(self) -> np.ndarray:
        linear, centre = self.placement()
        if np.shape(linear) != (3, 3):
            raise InputError(f"{type(self).__name__}.placement must return a 3 × 3 matrix and a centre")
        return self.turning @ frames.affine(linear, centre)


class Facing(Upright):
    position: Vector = (0, 0, 0)
    normal: Direction = (0, 1, 0)
    up: Direction | None = None

    @model_validator(mode="after")
    def _up_is_usable(self) -> Self:
        if self.up and frames.are_parallel(self.up, self.normal):
            raise Mistake("must not lie along `normal`", "up")
        return self

    @property
    def axes(self) -> np.ndarray:
        return self.axes_facing(self.normal, self.up)


class Mesh(BaseObject):
    """Faces from a file, or written in place."""

    file: File | None = Field(None, description="OBJ, PLY, STL, glTF or GLB.")
    vertices: tuple[Vector, ...] | None = None
    faces: tuple[Annotated[tuple[Whole, ...], Field(min_length=3)], ...] | None = None
    normals: tuple[Vector, ...] | None = None
    uvs: tuple[tuple[Number, Number], ...] | None = None
    colors: tuple[tuple[Share, Share, Share], ...] | None = Field(None, description="Linear RGB at each vertex.")
    position: Vector = (0, 0, 0)
    scale: Factors = (1, 1, 1)
    up: UpAxis | None = Field(None, description="The axis that was up when it was modelled.")
    materials: Annotated[dict[Name, MaterialChoice], AfterValidator(FrozenDict)] = Field(
        FrozenDict(), description="Replaces the file's materials of these names."
    )

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if 0 in self.scale:
            raise Mistake("must not be zero", "scale")
        for key in ("vertices", "faces", "normals", "uvs", "colors"):
            self.at_most_one("file", key)
        if self.file:
            return self
        if not self.vertices or not self.faces:
            raise Mistake("a mesh needs a `file`, or `vertices` and `faces`")
        if self.materials:
            raise Mistake("replaces the materials of a `file`; give this mesh a `material`", "materials")
        count = len(self.vertices)
        for key in self.given("normals", "uvs", "colors"):
            if len(getattr(self, key)) != count:
                raise Mistake(f"has {len(getattr(self, key))} entries for {count} vertices", key)
        for index, face in enumerate(self.faces):
            if min(face) < 0 or max(face) >= count:
                raise Mistake(f"vertices are counted from 0 to {count - 1}, so {list(face)} is no face", "faces", index)
        return self

    def placement(self) -> tuple[np.ndarray, np.ndarray]:
        linear = np.diag(self.scale)
        is_gltf = self.file is not None and self.file.lower().endswith((".gltf", ".glb"))
        own_up = self.up or ("y" if is_gltf else self.scene_up)  # no other format says which way is up
        if own_up != self.scene_up:
            linear = linear @ self.from_y_up @ FROM_Y_UP[own_up].T
        return linear, np.array(self.position)

    def material_for(self, part: Part | None) -> MaterialChoice | None:
        return self.materials.get(material_name(part), self.material) if part else self.material

    def material_choices(self) -> Iterator[tuple[tuple[str, ...], MaterialChoice]]:
        yield from super().material_choices()
        yield from ((("materials", name), choice) for name, choice in self.materials.items())


def material_name(part: Part) -> str:
    """As the file calls it. An OBJ's part has that name even if its library is lost."""
    return part.material.name if part.material else part.name


OBJECTS = Registry[BaseObject]("object", "raytracer.geometry.shapes")
Object = Annotated[BaseObject, by_type(OBJECTS)]
