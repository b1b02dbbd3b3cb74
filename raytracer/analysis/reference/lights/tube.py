"""A fluorescent tube, which shines from its side wall."""

from functools import cached_property

import numpy as np

from raytracer.analysis.reference.emission import ISOTROPIC, Pattern, polar_pattern
from raytracer.analysis.reference.light import LIGHT_REFERENCES
from raytracer.analysis.reference.receivers import Receiver
from raytracer.analysis.reference.round_light import chords
from raytracer.analysis.reference.segment_light import SegmentLightReference
from raytracer.analysis.reference.sources import Filament, Solid
from raytracer.analysis.reference.windows import RIM, Window
from raytracer.scene import frames


@LIGHT_REFERENCES.register("tube")
class TubeReference(SegmentLightReference):
    def projected_area(self) -> float:
        return 2 * self.radius * float(np.linalg.norm(np.subtract(self.light.end, self.light.start)))

    @cached_property
    def pattern(self) -> Pattern:
        if self.light.start == self.light.end:
            return ISOTROPIC
        axis = frames.unit(np.subtract(self.light.end, self.light.start))
        return polar_pattern(frames.axes(axis), np.sin, [np.pi / 2, np.pi])._replace(flux=np.pi**2)

    @property
    def point_source_order(self) -> int:
        """Its near wall is closer than its axis."""
        return 1 if self.radius > 0 else 2

    def illuminate_extended(self, receiver: Receiver, offset: np.ndarray) -> None:
        if self.is_thin:
            self.illuminate_from_axis(receiver, offset)
        else:
            self._illuminate_from_wall(receiver, offset)

    def _illuminate_from_wall(self, receiver: Receiver, offset: np.ndarray) -> None:
        """Its window is the near wall, projected onto the plane through the two lines where rays graze it."""
        radius = self.half_lengths[0]
        half_length = self.half_lengths[2]
        along = self.half_axes[2] / half_length
        shift = offset @ along
        foot = offset - along * shift
        if (distance := float(np.linalg.norm(foot))) <= radius:
            return
        depth = distance - radius**2 / distance
        widest = np.arccos(radius / distance)
        angles = np.linspace(-widest, widest, RIM // 2 + 1)
        outer = radius * (1 + np.diff(angles)[0] ** 2 / 12 * (np.abs(angles) < widest))  # keeps each arc's area
        stretch = depth / (distance - outer * np.cos(angles))
        ends = [
            np.column_stack([(shift + end) * stretch - shift, outer * np.sin(angles) * stretch])
            for end in (half_length, -half_length)
        ]
        axes = np.array([along, np.cross(along, foot) / distance])
        outline = np.concatenate([ends[0], ends[1][::-1]])
        window = Window(along * shift + foot * depth / distance, axes, outline, front=distance - radius)

        def distance_along(to_light: np.ndarray) -> np.ndarray:
            sideways = to_light - np.outer(to_light @ along, along)
            sines = np.linalg.norm(sideways, axis=1)
            return chords(sideways / sines[:, None], foot, radius)[0] / sines

        radiance = self.intensity / (4 * radius * half_length * self.metres**2)
        receiver.add_windows(receiver.trim([window]), radiance, self.falloff.on_surface(distance_along))

    def extended_source(self) -> Filament | Solid:
        return Filament() if self.is_thin else Solid("cylinder", glows_throughout=False)
