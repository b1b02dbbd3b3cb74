"""What the references of flat lights share: a window with an emission pattern."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from raytracer.analysis.reference.emission import ISOTROPIC, Pattern, cosine_pattern, tabulated_pattern
from raytracer.analysis.reference.errors import NoReference
from raytracer.analysis.reference.light import LocalLightReference
from raytracer.analysis.reference.outlines import polygon_points
from raytracer.analysis.reference.receivers import Receiver
from raytracer.analysis.reference.sources import Panel, Source
from raytracer.analysis.reference.windows import RIM, TOUCHING, Window, circle


class FlatLightReference(LocalLightReference):
    """It lies in the plane of its first two `axes`. Its pattern is the cosine, unless its keys give another."""

    @abstractmethod
    def outline(self) -> np.ndarray:
        """(n, 2) corners about its centre, along its first two `axes`, at its `scale`."""

    @property
    def texture(self) -> Callable[[np.ndarray], np.ndarray] | None:
        """What multiplies its radiance, at places given as in `outline`."""
        return None

    @cached_property
    def pattern(self) -> Pattern:
        if pattern := tabulated_pattern(self.scene, self.light):
            return pattern
        is_uniform = getattr(self.light, "emission", None) == "uniform"
        return ISOTROPIC if is_uniform else cosine_pattern(self.light.axes[2])

    @property
    def half_sides(self) -> np.ndarray:
        """Its first two `half_lengths`, kept above 0 so that it has an area."""
        return np.maximum(self.half_lengths[:2], 1e-7 * self.size)

    def extended_source(self) -> Source:
        return super().extended_source() if self.texture else Panel(self.outline())

    def outline_points(self, offset: np.ndarray) -> np.ndarray:
        return offset + polygon_points(self.outline() @ self.light.axes[:2])

    def illuminate_extended(self, receiver: Receiver, offset: np.ndarray) -> None:
        texture = self.texture
        axes = self.light.axes
        height = -offset @ axes[2]
        if height <= TOUCHING * np.linalg.norm(offset) and (self.pattern.is_cosine or self.pattern.cut_off < np.pi / 2):
            return
        outline = self.outline()
        window = Window(offset, axes, outline)
        area = window.region.area
        if window.depth <= TOUCHING * np.linalg.norm(offset):
            if (window.placed(outline) @ receiver.normal).max() <= TOUCHING * self.size:
                return
            raise NoReference("the point lies in the plane of a flat light")
        if self.pattern.cut_off < np.pi / 2:
            window.region &= _beam(-axes[:2] @ offset, height * np.tan(self.pattern.cut_off), self.size)
        windows = receiver.trim([window])
        if self.pattern.is_cosine and self.falloff.is_inverse_square and texture is None:
            return receiver.add_windows(windows, self.intensity / (area * self.metres**2))

        def radiance(to_light: np.ndarray, distances: np.ndarray) -> np.ndarray:
            value = self.pattern.towards(-to_light) * self.falloff.at(distances) * distances**3 / window.depth
            if texture is None:
                return value[:, None]
            places = (to_light * distances[:, None] - offset) @ axes[:2].T
            return value[:, None] * texture(places)

        receiver.add_windows(windows, self.intensity / area, radiance)


def _beam(centre: np.ndarray, radius: float, size: float) -> Any:
    """A circle, drawn finely where it passes a light of this size at the origin."""
    distance = float(np.linalg.norm(centre))
    if distance <= 2 * size:
        return shapely.polygons(centre + min(radius, 4 * size) * circle(4 * RIM))
    angles = np.arctan2(-centre[1], -centre[0]) + np.linspace(-1, 1, RIM) * np.arcsin(size / distance)
    return shapely.polygons([centre, *(centre + radius * np.column_stack([np.cos(angles), np.sin(angles)]))])
