"""What the float64 reference of a kind of object provides. The built-in ones are in `shapes`, a file each.

Each works in the space of its unit shape, which the object's `matrix` places in the world.
"""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from rayjit.registry import Registry
from raytracer.analysis.reference.errors import NoReference
from raytracer.analysis.reference.windows import Window, circle
from raytracer.scene import frames
from raytracer.scene.loading import Scene

BLOCKER_RIM = np.pad(circle(2048), ((0, 0), (0, 1)))  # the unit circle in z = 0


class ShapeReference:
    """`thing` is the object's description."""

    def __init__(self, scene: Scene, thing: Any) -> None:
        self.scene = scene
        self.thing = thing
        self.matrix: np.ndarray = thing.matrix


SHAPE_REFERENCES: Registry[ShapeReference] = Registry("shape reference", "raytracer.analysis.reference.shapes")


def shape_reference(scene: Scene, thing: Any) -> ShapeReference:
    if thing.type not in SHAPE_REFERENCES:
        raise NoReference(f"an object of type `{thing.type}` has no float64 reference")
    return SHAPE_REFERENCES[thing.type](scene, thing)


class Piece(NamedTuple):
    """Triangles that share a material."""

    corners: np.ndarray
    matrix: np.ndarray
    part: Any = None  # of a mesh


class TriangulatedReference(ShapeReference, ABC):
    @abstractmethod
    def pieces(self) -> list[Piece]: ...


class PolyhedronReference(TriangulatedReference):
    """Flat faces of one material."""

    @abstractmethod
    def triangles(self) -> np.ndarray:
        """(n, 3, 3) corners, anticlockwise from the front."""

    def pieces(self) -> list[Piece]:
        return [Piece(np.asarray(self.triangles(), float), self.matrix)]


class AnalyticShapeReference(ShapeReference, ABC):
    """A surface that rays meet by formula.

    That settles the shadows of point sources. Soft shadows need a `PlanarShapeReference` or a `ConvexShapeReference`.
    """

    is_planar = False
    unit_radius = 1.0  # of a ball about the origin that holds the unit shape
    glow_clearance = 0.0  # in radii from its centre: `glow_windows` holds only if other objects keep out

    def __init__(self, scene: Scene, thing: Any) -> None:
        super().__init__(scene, thing)
        self.inverse = np.linalg.inv(self.matrix)
        self.centre = self.matrix[:3, 3]
        self.radius = float(np.linalg.norm(self.matrix[:3, :3], 2)) * self.unit_radius

    @abstractmethod
    def crossings(self, origin: np.ndarray, directions: np.ndarray) -> list[np.ndarray]:
        """For each root, the t at which origin + t · direction lies on the unit shape; NaN or infinite for a miss."""

    @abstractmethod
    def local_normal(self, point: np.ndarray) -> np.ndarray:
        """Out of the unit shape's front, of any length."""

    def silhouettes(self, eye: np.ndarray, extent: float) -> list[np.ndarray]:
        """Flat convex polygons that together hide what the unit shape hides from outside it.

        `extent` is how far, in the world, anything that is to be hidden lies from the eye.
        """
        raise self._no_soft_shadow()

    def height(self, point: np.ndarray) -> float:
        """About how far outside the surface a point of the world is; negative inside a solid."""
        raise self._no_soft_shadow()

    def half_width(self, direction: np.ndarray) -> float:
        """At least the largest |direction · point| over the unit shape."""
        return float(np.linalg.norm(direction)) * self.unit_radius

    @property
    def can_glow(self) -> bool:
        """Whether `glow_windows` applies."""
        return False

    def glow_windows(self, point: np.ndarray) -> list[Window]:
        """What a point of the world sees of its front."""
        raise NotImplementedError

    def local(self, point: np.ndarray) -> np.ndarray:
        return self.inverse[:3, :3] @ (point - self.centre)

    def distances(self, origin: np.ndarray, directions: np.ndarray, nearest: np.ndarray | float) -> np.ndarray:
        """The first crossing of each ray of the world beyond `nearest`, or infinity."""
        with np.errstate(divide="ignore", invalid="ignore"):
            crossings = np.array(self.crossings(self.local(origin), directions @ self.inverse[:3, :3].T))
        return np.where(crossings > nearest, crossings, np.inf).min(axis=0)

    def normal(self, point: np.ndarray) -> np.ndarray:
        return frames.unit(self.local_normal(self.local(point)) @ self.inverse[:3, :3])

    def _no_soft_shadow(self) -> NoReference:
        return NoReference(f"the soft shadow of an object of type `{self.thing.type}` has no float64 reference")


class PlanarShapeReference(AnalyticShapeReference):
    """Its unit shape lies in z = 0."""

    is_planar = True

    def local_normal(self, point: np.ndarray) -> np.ndarray:
        return np.array([0, 0, 1])

    def height(self, point: np.ndarray) -> float:
        return abs(self.local(point)[2]) / float(np.linalg.norm(self.inverse[2, :3]))


class ConvexShapeReference(AnalyticShapeReference):
    """A convex solid with the origin inside it."""

    @abstractmethod
    def gauge(self, point: np.ndarray) -> float:
        """The factor by which the unit shape must grow about the origin to reach a point."""

    def height(self, point: np.ndarray) -> float:
        gauge = self.gauge(self.local(point))
        if gauge < 0.5:
            return -np.inf
        return float((1 - 1 / gauge) * (point - self.centre) @ self.normal(point))


def disk_crossing(origin: np.ndarray, directions: np.ndarray, z: float) -> np.ndarray:
    """Where rays meet a unit disk about the z axis."""
    t = (z - origin[2]) / directions[:, 2]
    return np.where(np.hypot(*(origin[:2] + t[:, None] * directions[:, :2]).T) <= 1, t, np.inf)


def unit_sphere_crossings(origin: np.ndarray, directions: np.ndarray) -> list[np.ndarray]:
    """In any number of dimensions."""
    square = (directions**2).sum(axis=1)
    middle = -(directions @ origin) / square
    half = np.sqrt((1 - ((origin + middle[:, None] * directions) ** 2).sum(axis=1)) / square)
    return [middle - half, middle + half]
