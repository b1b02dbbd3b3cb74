# mypy: disable-error-code="empty-body"
"""Shapes that rays meet exactly, and not as facets. Double precision keeps huge and distant ones free of acne.

A shape's kernels know only its unit shape. An instance's matrix puts that in the world.
"""

from collections.abc import Callable
from typing import ClassVar, NamedTuple

import numpy as np

from rayjit.kinds import Family
from rayjit.language import Double, Kind, Vec, inline, noinline, precise, splat
from rayjit.vectors import vec
from raytracer.geometry.records import Instance, ShadowPacket

SHAPES = Family(Instance, "raytracer.geometry.shapes")
RIM = 0.999  # a chart keeps this far inside a unit shape's edges, so that rays land on it
Parametric = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]  # u, v → points and normals


class Double3(NamedTuple):
    """A point or a direction, in the unit shape's coordinates."""

    x: Double
    y: Double
    z: Double


class Coordinates(NamedTuple):
    uv: Vec
    along_u: Vec  # ∂position/∂u
    along_v: Vec


class Chart(NamedTuple):
    """One face of a shape, laid flat for a light map."""

    surface: Parametric
    size: tuple[float, float]  # along u and v, in the world
    is_round: bool = False  # only the circle within the square of u and v lies on the face


class Shape(Kind):
    """A subclass gives three kernels, whose arguments are those of the switches below.

    `intersect` returns the first positive distance, or FAR, and which face that is; one face is 0. `locate` returns,
    for a place near the surface, the unit normal there and the step onto the surface. `coordinates` gives textures
    theirs.
    """

    family = SHAPES
    is_flat: ClassVar[bool] = False  # it lies in z = 0; any other is taken to be closed

    @inline
    def block(self, shape: Instance, packet: ShadowPacket) -> bool:
        """Optional: strike out all the rays that it blocks, faster than one by one, and return true."""
        return False

    @inline
    def sample_surface(self, shape: Instance, u: float, v: float) -> tuple[Vec, Vec]:
        """Optional: a point and its normal, from two uniform numbers. Without it, one that glows becomes its mesh."""
        return splat(0.0), splat(0.0)

    @inline
    def area_at(self, shape: Instance, place: Vec, normal: Vec) -> float:
        """The reciprocal of the density of `sample_surface`, by area of the unit shape."""
        return 0.0

    @classmethod
    def charts(cls, sizes: np.ndarray) -> list[Chart]:
        """Optional: one for each face, given how much its axes are stretched and, as keywords, its fields.

        Without them it is not baked.
        """
        return []


@SHAPES.switch
def intersect(shape: Instance, origin: Double3, direction: Double3) -> tuple[float, int]: ...
@SHAPES.switch
def locate(shape: Instance, place: Double3, face: int) -> tuple[Vec, Vec]: ...
@SHAPES.switch
def coordinates(shape: Instance, place: Vec, face: int) -> Coordinates: ...
@SHAPES.switch
def block(shape: Instance, packet: ShadowPacket) -> bool: ...
@SHAPES.switch
def sample_surface(shape: Instance, u: float, v: float) -> tuple[Vec, Vec]: ...
@SHAPES.switch
def area_at(shape: Instance, place: Vec, normal: Vec) -> float: ...


@inline
@precise
def _turned(shape: Instance, x: Double, y: Double, z: Double) -> Double3:
    m = shape.exact_to_local
    return Double3(m[0] * x + m[1] * y + m[2] * z, m[3] * x + m[4] * y + m[5] * z, m[6] * x + m[7] * y + m[8] * z)


@inline
@precise
def local_point(shape: Instance, point: Vec) -> Double3:
    centre = shape.exact_centre
    return _turned(shape, point.x - centre[0], point.y - centre[1], point.z - centre[2])


@inline
@precise
def rounded(place: Double3) -> Vec:
    return vec(place.x, place.y, place.z)


@noinline
@precise
def first_hit(shape: Instance, origin: Vec, direction: Vec) -> tuple[float, int]:
    """`intersect`, for a ray in the world."""
    return intersect(shape, local_point(shape, origin), _turned(shape, direction.x, direction.y, direction.z))
