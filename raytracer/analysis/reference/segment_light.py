"""What the references of lights between two ends share."""

from functools import cached_property

import numpy as np

from raytracer.analysis.reference.clipping import lit_spans
from raytracer.analysis.reference.emission import ISOTROPIC
from raytracer.analysis.reference.light import LocalLightReference
from raytracer.analysis.reference.outlines import cylinder_points
from raytracer.analysis.reference.quadrature import over_squares
from raytracer.analysis.reference.receivers import CLIPPING, Receiver
from raytracer.scene import frames


class SegmentLightReference(LocalLightReference):
    """From `start` to `end`, which is its third axis."""

    @property
    def radius(self) -> float:
        return self.light.radius

    @cached_property
    def centre(self) -> np.ndarray:
        return np.add(self.light.start, self.light.end) / 2

    def half_extents(self) -> np.ndarray:
        half = np.subtract(self.light.end, self.light.start) / 2
        if not half.any():
            return np.zeros((3, 3))
        return frames.axes(half) * np.array([[self.radius], [self.radius], [np.linalg.norm(half)]])

    def bounding_radius(self, half_lengths: np.ndarray) -> float:
        return float(np.linalg.norm(half_lengths[1:]))

    def outline_points(self, offset: np.ndarray) -> np.ndarray:
        return offset + cylinder_points(self.half_axes)

    @property
    def is_thin(self) -> bool:
        return bool(self.half_lengths[0] <= 1e-7 * self.half_lengths[2])

    def illuminate_from_axis(self, receiver: Receiver, offset: np.ndarray) -> None:
        half = self.half_axes[2]
        spans, shadowed = lit_spans(
            receiver.world, receiver.position, receiver.normal, self.centre, half, receiver.shadows
        )
        receiver.methods |= {CLIPPING} if shadowed else set()
        if not len(spans):
            return
        along = half / self.half_lengths[2]
        foot = offset - along * (offset @ along)
        has_closed_form = self.pattern is ISOTROPIC and self.falloff.is_inverse_square and receiver.matte is not None
        if has_closed_form and np.linalg.norm(foot) > 1e-3 * np.linalg.norm(offset):
            s = offset @ along + spans * self.half_lengths[2]
            primitive = (receiver.normal @ foot * s / (foot @ foot) - receiver.normal @ along) / np.sqrt(
                foot @ foot + s * s
            )
            scale = 2 * self.half_lengths[2] * self.metres**2
            receiver.total += self.intensity * receiver.matte * np.diff(primitive).sum() / scale
            return

        def integrand(span: np.ndarray, u: np.ndarray, _: np.ndarray) -> np.ndarray:
            lengths = spans[span, 1] - spans[span, 0]
            points = offset + (spans[span, 0] + u * lengths)[:, None] * half
            distances = np.linalg.norm(points, axis=1)
            to_light = points / distances[:, None]
            shares = self.pattern.towards(-to_light) * self.falloff.at(distances) * lengths / 2
            return receiver.response(to_light) * shares[:, None]

        integral = over_squares(integrand, len(spans), receiver.tolerance, (64, 1))
        receiver.add_integral(self.intensity, *integral)
