"""Boxes that hold lights and objects, for quick tests of what may meet them."""

from typing import NamedTuple

import numpy as np

FAR = 1e12  # where a distant light is taken to lie


class Bounds(NamedTuple):
    centre: np.ndarray
    half_axes: np.ndarray  # rows

    @classmethod
    def around(cls, points: np.ndarray) -> "Bounds":
        low = points.min(axis=0)
        high = points.max(axis=0)
        return cls((low + high) / 2, np.diag(high - low) / 2)

    def half_widths(self, normals: np.ndarray) -> np.ndarray:
        return np.abs(normals @ self.half_axes.T).sum(axis=-1)

    def heights(self, origin: np.ndarray, normals: np.ndarray) -> np.ndarray:
        """How far it reaches from a point, along each unit normal."""
        return normals @ (self.centre - origin) + self.half_widths(normals)


EVERYWHERE = Bounds(np.zeros(3), FAR * np.eye(3))
