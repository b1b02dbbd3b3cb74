"""What the references of lights between two ends share."""

from functools import cached_property

import numpy as np
import shapely

from raytracer.analysis.reference.emission import ISOTROPIC
from raytracer.analysis.reference.errors import NoReference
from raytracer.analysis.reference.light import LocalLightReference
from raytracer.analysis.reference.outlines import cylinder_points
from raytracer.analysis.reference.quadrature import over_squares
from raytracer.analysis.reference.receivers import CLIPPING, Receiver
from raytracer.analysis.reference.windows import Window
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
        spans = _lit_spans(receiver, offset, half)
        if not len(spans):
            return
        along = half / self.half_lengths[2]
        foot = offset - along * (offset @ along)
        has_closed_form = self.pattern is ISOTROPIC and self.falloff.is_inverse_square and receiver.is_matte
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


def _lit_spans(receiver: Receiver, offset: np.ndarray, half: np.ndarray) -> np.ndarray:
    """The spans of the segment offset ± half, within −1 to 1, that a receiver sees."""
    length = float(np.linalg.norm(half))
    across = np.cross(offset, half)
    if np.linalg.norm(across) <= 1e-7 * length * np.linalg.norm(offset):
        if np.linalg.norm(offset) <= length:
            raise NoReference("the point lies on a line light")
        ends = np.linalg.norm(offset) + np.array([-length, length])
        seen = receiver.sees(np.tile(frames.unit(offset), (2, 1)), ends)
        if seen[0] != seen[1]:
            raise NoReference("an object cuts through a line light")
        receiver.methods |= set() if seen[0] else {CLIPPING}
        return np.array([[-1.0, 1.0]] if receiver.normal @ offset > 0 and seen[0] else []).reshape(-1, 2)
    strip = length * np.array([[-1, -1e-4], [1, -1e-4], [1, 1e-4], [-1, 1e-4]])
    window = Window(offset, np.array([half / length, frames.unit(across)]), strip)
    receiver.trim([window])
    # A hair off the axis, which symmetric scenes like to put exactly along an edge.
    axis = shapely.linestrings([[-length, 1e-9 * length], [length, 1e-9 * length]])
    pieces = shapely.get_parts(window.region.intersection(axis))
    return shapely.bounds(pieces[shapely.length(pieces) > 0]).reshape(-1, 4)[:, ::2] / length
