"""The `objects` section. `matrix` places an object's unit shape, or its mesh, in the world."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from raytracer.scene import frames
from raytracer.scene.materials import LightMapFile, Material
from raytracer.scene.values import (
    Counts2,
    Direction,
    Factors,
    File,
    Mistake,
    Name,
    Number,
    Positive,
    Section,
    Shading,
    Share,
    Size2,
    Size3,
    Vector,
    Whole,
    by_type,
    either,
)

MAX_TESSELLATION = 2048

if TYPE_CHECKING:
    MaterialChoice = str | Material
else:
    MaterialChoice = either(lambda v: "inline" if isinstance(v, dict) else "name", name=Name, inline=Material)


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


class BaseObject(Section):
    name: Name | None = None
    material: MaterialChoice | None = Field(None, description="A name from `materials`, or one written in place.")
    north: Direction | None = Field(None, description="Where an anisotropic BRDF's azimuths start.")
    rotate: Vector = Field((0, 0, 0), description="Degrees about X, then Y, then Z, where it stands.")
    transform: tuple[Step, ...] = Field((), description="Steps applied in order, last of all.")
    shading: Shading | None = None
    light_map: LightMapFile | None = Field(None, description="Replaces the light map of its materials.")

    def _placement(self) -> tuple[np.ndarray, np.ndarray]:
        """The linear map and the centre, before `rotate` and `transform`."""
        raise NotImplementedError

    @property
    def turning(self) -> np.ndarray:
        """What `rotate` and `transform` do."""
        centre = self._placement()[1]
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
        return self.turning @ frames.affine(*self._placement())


class Tessellated(BaseObject):
    tessellation: Counts2 | None = Field(None, description="Make it of this many facets along u and v.")

    @model_validator(mode="after")
    def _not_too_fine(self) -> Self:
        if self.tessellation and max(self.tessellation) > MAX_TESSELLATION:
            raise Mistake(f"is past the limit of {MAX_TESSELLATION}", "tessellation")
        return self


class Facing(Section):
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
        return frames.axes(self.normal, self.up)


class Sphere(Tessellated):
    """Its unit shape has radius 1 and its poles on Y."""

    type: Literal["sphere"]
    position: Vector = (0, 0, 0)
    radius: Positive = 1

    def _placement(self) -> tuple[np.ndarray, np.ndarray]:
        return np.eye(3) * self.radius, np.array(self.position)


class Plane(BaseObject, Facing):
    """Endless. Its unit shape is z = 0."""

    type: Literal["plane"]

    @model_validator(mode="after")
    def _has_no_vertices(self) -> Self:
        if self.shading == "gouraud":
            raise Mistake("a plane has no vertices; use a rectangle with a `tessellation`", "shading")
        return self

    def _placement(self) -> tuple[np.ndarray, np.ndarray]:
        return self.axes.T, np.array(self.position)


class Rectangle(Tessellated, Facing):
    """Its unit shape spans −1 to 1 in x and y."""

    type: Literal["rectangle"]
    size: Size2 = (1, 1)

    @model_validator(mode="after")
    def _has_area(self) -> Self:
        if 0 in self.size:
            raise Mistake("must be more than 0", "size")
        return self

    def _placement(self) -> tuple[np.ndarray, np.ndarray]:
        return self.axes.T * (*self.size, min(self.size)) / 2, np.array(self.position)


class Disk(Tessellated, Facing):
    """Its unit shape has radius 1, in z = 0."""

    type: Literal["disk"]
    radius: Positive = 1

    def _placement(self) -> tuple[np.ndarray, np.ndarray]:
        return self.axes.T * self.radius, np.array(self.position)


class Box(Tessellated):
    """Its unit shape spans −1 to 1."""

    type: Literal["box"]
    position: Vector = (0, 0, 0)
    size: Size3 = (1, 1, 1)

    @model_validator(mode="after")
    def _has_volume(self) -> Self:
        if 0 in self.size:
            raise Mistake("must be more than 0; a flat box is a `rectangle`", "size")
        return self

    def _placement(self) -> tuple[np.ndarray, np.ndarray]:
        return np.diag(self.size) / 2, np.array(self.position)


class Cylinder(Tessellated):
    """Capped. Its unit shape has radius 1 and runs from z = −1 to 1."""

    type: Literal["cylinder"]
    start: Vector = Field(alias="from")
    end: Vector = Field(alias="to")
    radius: Positive

    @model_validator(mode="after")
    def _has_length(self) -> Self:
        if not np.linalg.norm(np.subtract(self.end, self.start)) > 0:
            raise Mistake("must differ from `from`", "to")
        return self

    def _placement(self) -> tuple[np.ndarray, np.ndarray]:
        half = np.subtract(self.end, self.start) / 2
        return frames.axes(half).T * (self.radius, self.radius, np.linalg.norm(half)), self.start + half


class Mesh(BaseObject):
    """Faces from a file, or written in place."""

    type: Literal["mesh"]
    file: File | None = Field(None, description="OBJ, PLY, STL, glTF or GLB.")
    vertices: tuple[Vector, ...] | None = None
    faces: tuple[Annotated[tuple[Whole, ...], Field(min_length=3)], ...] | None = None
    normals: tuple[Vector, ...] | None = None
    uvs: tuple[tuple[Number, Number], ...] | None = None
    colors: tuple[tuple[Share, Share, Share], ...] | None = Field(None, description="Linear RGB at each vertex.")
    position: Vector = (0, 0, 0)
    scale: Factors = (1, 1, 1)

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
        count = len(self.vertices)
        for key in self.given("normals", "uvs", "colors"):
            if len(getattr(self, key)) != count:
                raise Mistake(f"has {len(getattr(self, key))} entries for {count} vertices", key)
        for index, face in enumerate(self.faces):
            if min(face) < 0 or max(face) >= count:
                raise Mistake(f"vertices are counted from 0 to {count - 1}, so {list(face)} is no face", "faces", index)
        return self

    def _placement(self) -> tuple[np.ndarray, np.ndarray]:
        return np.diag(self.scale), np.array(self.position)


if TYPE_CHECKING:
    Object = Sphere | Plane | Rectangle | Disk | Box | Cylinder | Mesh
else:
    Object = by_type(Sphere, Plane, Rectangle, Disk, Box, Cylinder, Mesh)
