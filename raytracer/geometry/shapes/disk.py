"""A disk, which is also the cap of other shapes."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from rayjit.language import Vec, inline, precise, sqrt
from rayjit.vectors import PI, polar, vec
from raytracer.geometry.exact import RIM, Chart, Coordinates, Double3, Shape
from raytracer.geometry.records import FAR, Instance
from raytracer.geometry.sections import Primitive
from raytracer.geometry.tessellation import Patch, circle, patch
from raytracer.scene.objects import OBJECTS, Facing, PlacedTogether, turns_of
from raytracer.scene.values import Positive, column


def cap_patch(facets: tuple[int, int], facing: int, offset: float) -> Patch:
    """It faces +z or −z, `offset` out along that direction."""

    def surface(u: np.ndarray, v: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x, y = circle(u)
        return np.column_stack([x * (1 - v), y * (1 - v), 0 * v + facing * offset]), np.array([0, 0, facing])

    vertices, normals, _, faces = patch(facets, surface)
    return Patch(vertices, normals, 0.5 + vertices[:, :2] * (0.5 * facing, 0.5), faces[:, ::facing])


def cap_chart(sizes: np.ndarray, facing: int, offset: float) -> Chart:
    def surface(u: np.ndarray, v: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x, y = (2 * u - 1) * facing, 2 * v - 1
        shrink = np.maximum(np.hypot(x, y) / RIM, 1)
        return np.column_stack([x / shrink, y / shrink, 0 * x + facing * offset]), np.outer(0 * x + facing, (0, 0, 1))

    return Chart(surface, (2 * sizes[0], 2 * sizes[1]), is_round=True)


@inline
def cap_coordinates(place: Vec, facing: float) -> Coordinates:
    uv = vec(0.5 + 0.5 * facing * place.x, 0.5 + 0.5 * place.y, 0.0)
    return Coordinates(uv, vec(2.0 * facing, 0.0, 0.0), vec(0.0, 2.0, 0.0))


class DiskShape(Shape):
    is_flat = True

    @inline
    @precise
    def intersect(self, shape: Instance, origin: Double3, direction: Double3) -> tuple[float, int]:
        distance = -origin.z / direction.z
        x, y = origin.x + distance * direction.x, origin.y + distance * direction.y
        return (distance if 0.0 < distance < FAR and x * x + y * y <= 1.0 else FAR), 0

    @inline
    @precise
    def locate(self, shape: Instance, place: Double3, face: int) -> tuple[Vec, Vec]:
        return vec(0.0, 0.0, 1.0), vec(0.0, 0.0, -place.z)

    @inline
    def coordinates(self, shape: Instance, place: Vec, face: int) -> Coordinates:
        return cap_coordinates(place, 1.0)

    @inline
    def sample_surface(self, shape: Instance, u: float, v: float) -> tuple[Vec, Vec]:
        return polar(0.0, v) * sqrt(u), vec(0.0, 0.0, 1.0)

    @inline
    def area_at(self, shape: Instance, place: Vec, normal: Vec) -> float:
        return PI

    @classmethod
    def charts(cls, sizes: np.ndarray) -> list[Chart]:
        return [cap_chart(sizes, 1, 0)]


@OBJECTS.register("disk")
class Disk(Primitive, PlacedTogether, Facing):
    """Its unit shape has radius 1, in z = 0."""

    exact = DiskShape
    default_facets = 32, 1
    is_flat = True
    is_curved = False

    radius: Positive = 1

    @classmethod
    def placements(cls, things: Sequence[Self]) -> tuple[np.ndarray, np.ndarray]:
        return turns_of(things) * column(things, "radius")[:, None, None], column(things, "position")

    @classmethod
    def patches(cls, facets: tuple[int, int]) -> list[Patch]:
        return [cap_patch((max(facets[0], 3), facets[1]), 1, 0)]
