"""What the float64 reference of a kind of light provides. The built-in ones are in `lights`, a file each.

Every extended light but the line is a set of flat windows with a radiance: a sphere's is its silhouette, and a
volume's are its faces, by the divergence theorem.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from rayjit.registry import Registry
from raytracer.analysis.reference.bounds import EVERYWHERE, Bounds
from raytracer.analysis.reference.emission import ISOTROPIC, Falloff, Pattern, emitted_rgb, tabulated_pattern
from raytracer.analysis.reference.errors import NoReference
from raytracer.analysis.reference.receivers import Receiver
from raytracer.analysis.reference.sources import Points, Source
from raytracer.scene.lights import LocalLight
from raytracer.scene.loading import Scene

POINTLIKE = 1e-7  # size/distance below which a light is taken for its point source


class LightReference(ABC):
    """`light` is the light's description."""

    def __init__(self, scene: Scene, light: Any) -> None:
        self.scene = scene
        self.light = light

    @abstractmethod
    def illuminate(self, receiver: Receiver) -> None:
        """Add its direct light, with shadows."""

    def require(self) -> None:  # noqa: B027
        """Raise `NoReference` if it has an exact value nowhere."""

    def source(self) -> Source:
        """For the exact picture."""
        raise NoReference(f"a light of type `{self.light.type}` has no exact picture")

    @property
    def bounds(self) -> Bounds:
        return EVERYWHERE

    @cached_property
    def colour(self) -> np.ndarray:
        return emitted_rgb(self.scene, self.light.color)


LIGHT_REFERENCES: Registry[LightReference] = Registry("light reference", "raytracer.analysis.reference.lights")


def light_reference(scene: Scene, light: Any) -> LightReference:
    if light.type not in LIGHT_REFERENCES:
        raise NoReference(f"a light of type `{light.type}` has no float64 reference")
    return LIGHT_REFERENCES[light.type](scene, light)


class CompactLightReference(LightReference):
    """It shines from one side, and `scale` shrinks it to a point or to a single direction."""

    @property
    @abstractmethod
    def size(self) -> float:
        """The greatest distance across it, at its `scale`. For a distant light, radians."""

    @abstractmethod
    def arrival_at(self, point: np.ndarray) -> tuple[np.ndarray, float]:
        """A vector along which light from its centre travels to a point, and how far: infinity if it is distant."""

    def rays_to_outline(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Directions and distances to points around its edge, for the geometric penumbra of a study."""
        raise NoReference(f"the outline of a light of type `{self.light.type}` has no float64 reference")

    @property
    def point_source_order(self) -> int:
        """The power of size/distance with which it nears its point source: 1 if it is lopsided about its centre."""
        return 2


class LocalLightReference(CompactLightReference):
    """A light at a finite distance. From afar it is isotropic, unless its keys or `pattern` say otherwise."""

    @abstractmethod
    def half_extents(self) -> np.ndarray:
        """Three rows, at right angles, of half a box about its centre that holds it at scale 1."""

    @abstractmethod
    def illuminate_extended(self, receiver: Receiver, offset: np.ndarray) -> None:
        """Add its light, where it is neither a point nor a grid. `offset` leads from the receiver to its centre."""

    @cached_property
    def pattern(self) -> Pattern:
        return tabulated_pattern(self.scene, self.light) or ISOTROPIC

    def projected_area(self) -> float:
        """What it shows along its axis, at scale 1. Needed for a `radiance` key."""
        raise NoReference(f"`radiance` on a light of type `{self.light.type}` has no float64 reference")

    def grid_points(self) -> np.ndarray:
        """Where the point sources lie that `points` asks for."""
        raise NoReference("`points` has a finite sum only on an untextured rectangle, a line or a box")

    def outline_points(self, offset: np.ndarray) -> np.ndarray | None:
        """Points around its edge, relative to the viewer from whom `offset` leads to its centre."""
        return None

    @property
    def mean_tint(self) -> np.ndarray | float:
        """What a texture does to its point source."""
        return 1

    @cached_property
    def centre(self) -> np.ndarray:
        return np.array(self.light.position, float)

    @cached_property
    def size(self) -> float:
        return 2 * self.light.scale * self.bounding_radius(np.linalg.norm(self.half_extents(), axis=1))

    def bounding_radius(self, half_lengths: np.ndarray) -> float:
        """From the lengths of its `half_extents`. Only a box reaches into their corners."""
        return float(np.linalg.norm(half_lengths))

    @cached_property
    def half_axes(self) -> np.ndarray:
        """Its `half_extents`, at its `scale`."""
        return self.half_extents() * self.light.scale

    @cached_property
    def half_lengths(self) -> np.ndarray:
        return np.linalg.norm(self.half_axes, axis=1)

    @property
    def bounds(self) -> Bounds:
        return Bounds(self.centre, self.half_axes)

    @property
    def metres(self) -> float:
        """In the scene's unit of length."""
        return self.scene.description.metres

    @cached_property
    def falloff(self) -> Falloff:
        default = "none" if self.scene.description.is_classic else "inverse_square"
        return Falloff(self.light.falloff or default, self.metres)

    @cached_property
    def strength(self) -> float:
        """Its intensity from afar, where its pattern and its colour are 1."""
        light = self.light
        is_physical = not self.scene.description.is_classic
        if is_physical and light.power is not None:
            return light.power / self.pattern.flux
        if is_physical and getattr(light, "radiance", None) is not None:
            return light.radiance * self.projected_area() * self.metres**2
        return 1 if light.intensity is None else light.intensity

    @cached_property
    def intensity(self) -> np.ndarray:
        """In linear sRGB."""
        return self.strength * self.colour

    def extended_source(self) -> Source:
        """For the exact picture, where it is neither a point nor a grid."""
        return super().source()

    def source(self) -> Source:
        if not self.size:
            return Points(self.centre[None], self.mean_tint)
        return Points(self.grid_points()) if self.light.points else self.extended_source()

    def illuminate(self, receiver: Receiver) -> None:
        offset = self.centre - receiver.position
        if self.size <= POINTLIKE * np.linalg.norm(offset):
            self.illuminate_from_points(receiver, offset[None], self.mean_tint)
        elif self.light.points:
            self.illuminate_from_points(receiver, self.grid_points() - receiver.position)
        else:
            self.illuminate_extended(receiver, offset)

    def illuminate_from_points(self, receiver: Receiver, offsets: np.ndarray, tint: np.ndarray | float = 1) -> None:
        """Share its intensity among point sources, at `offsets` from the receiver."""
        distances = np.linalg.norm(offsets, axis=1)
        if not distances.all():
            raise NoReference("the point lies on a point source")
        to_light = offsets / distances[:, None]
        shares = self.pattern.towards(-to_light) * self.falloff.at(distances) / len(offsets)
        receiver.add_rays(to_light, distances, shares[:, None] * self.intensity * tint)

    def cell_centres(self, counts: tuple[int, ...]) -> np.ndarray:
        """Of its box, cut into `counts` cells along each of its axes."""
        return self.centre + ((np.indices(counts).reshape(3, -1).T + 0.5) / counts * 2 - 1) @ self.half_axes

    def arrival_at(self, point: np.ndarray) -> tuple[np.ndarray, float]:
        travel = point - self.centre
        return travel, float(np.linalg.norm(travel))

    def rays_to_outline(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        is_grid = self.light.points and self.light.dimensions
        offsets = self.grid_points() - point if is_grid else self.outline_points(self.centre - point)
        if offsets is None:
            return super().rays_to_outline(point)
        distances = np.maximum(np.linalg.norm(offsets, axis=1), 1e-300)
        return offsets / distances[:, None], distances


def compact_reference(scene: Scene, light: Any) -> CompactLightReference:
    reference = light_reference(scene, light)
    if not isinstance(reference, CompactLightReference):
        raise NoReference(f"a light of type `{light.type}` is not known to shine from one side")
    return reference


def is_compact(light: Any) -> bool:
    """Whether it is known to shine from one side."""
    return light.type in LIGHT_REFERENCES and issubclass(LIGHT_REFERENCES[light.type], CompactLightReference)


def dimensions_of(scene: Scene, light: Any) -> int:
    """How many numbers choose a point of a light. Without a reference to give its size, it is taken to have one."""
    if is_compact(light) and compact_reference(scene, light).size == 0:
        return 0
    if isinstance(light, LocalLight):
        return light.dimensions if light.scale > 0 else 0
    return 2
