"""How large things look to a packed camera, and where. All lengths are the kernels'."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

THICKEST = 3.0  # in pixels; a thicker lamp in focus covers some pixels' corners
_ROUNDING = 3e-6  # of a lamp's coordinates: more than it is lifted by, or a ray misses it by


class Balls(NamedTuple):
    centres: np.ndarray
    radii: np.ndarray


class Rods(NamedTuple):
    """Cylinders. One of no length is a ball."""

    centres: np.ndarray
    halves: np.ndarray  # from the centre to an end
    radii: np.ndarray

    @property
    def balls(self) -> Balls:
        return Balls(self.centres, np.hypot(self.radii, np.linalg.norm(self.halves, axis=1)))


@dataclass(frozen=True)
class View:
    camera: dict[str, Any]  # the fields of a `Camera`

    @property
    def eye(self) -> np.ndarray:
        return self.camera["start"] - self.camera["depth"] * self.camera["forward"]

    @property
    def size(self) -> np.ndarray:
        return np.array([self.camera["width"], self.camera["height"]])

    def depths(self, points: np.ndarray) -> np.ndarray:
        return (points - self.eye) @ self.camera["forward"]

    def _pixel(self, depths: np.ndarray) -> np.ndarray:
        return self.camera["pixel"] * (np.ones_like(depths) if self.camera["is_parallel"] else np.abs(depths))

    def _defocus(self, depths: np.ndarray) -> np.ndarray:
        """How far the rim of the lens moves a ray, with its sign."""
        return self.camera["aperture"] * (1 - depths / self.camera["focus"])

    def footprints(self, points: np.ndarray) -> np.ndarray:
        """The width over which one pixel's rays spread there."""
        depths = self.depths(points)
        return np.maximum(self._pixel(depths), 2 * np.abs(self._defocus(depths)))

    def small_widths(self, points: np.ndarray) -> np.ndarray:
        """Rays meet a lamp that is thinner than this too seldom."""
        return THICKEST * self.footprints(points)

    @np.errstate(all="ignore")
    def discs(self, balls: Balls) -> np.ndarray:
        """Rows of a column, a row, a radius and a signed radius of blur, in pixels.

        A ray can meet the ball only if its place in the picture, plus the blur times its place on the unit lens, lies
        in the disc. A ball that reaches back to the lens has an endless one.
        """
        camera = self.camera
        depths = self.depths(balls.centres)
        aside = (balls.centres - self.eye) @ np.array([camera["right"], -camera["up"]]).T
        radii = balls.radii + _ROUNDING * (np.abs(balls.centres).max(axis=1) + np.abs(camera["start"]).max())
        # A slanting ray can touch a ball and yet cross its depth farther out.
        slopes = (np.hypot(*aside.T) + radii + camera["aperture"]) / np.maximum(depths - radii, 0)
        if camera["is_parallel"]:
            slopes = camera["aperture"] / camera["focus"]
        discs = np.column_stack([aside, radii * np.hypot(1, slopes), self._defocus(depths)])
        return discs / self._pixel(depths)[:, None] + [*self.size / 2, 0, 0]

    @np.errstate(all="ignore")
    def strips(self, rods: Rods) -> np.ndarray:
        """Rows of the change in a disc's column, row and blur from the middle of a rod to its end, and a half-width."""
        start, end = (self.discs(Balls(rods.centres + side * rods.halves, rods.radii)) for side in (-1, 1))
        across, down, _, blur = (end - start).T / 2
        # Measured at the middle's blur, the sharper end is wider.
        widening = 1 + np.abs(blur) / np.maximum(np.minimum(np.abs(start[:, 3]), np.abs(end[:, 3])), 0.5)
        return np.column_stack([across, down, blur, np.maximum(start[:, 2], end[:, 2]) * widening])

    def may_show(self, balls: Balls) -> np.ndarray:
        discs = self.discs(balls)
        reach = discs[:, 2:3] + np.abs(discs[:, 3:])
        is_aside = (np.abs(discs[:, :2] - self.size / 2) > self.size / 2 + reach).any(axis=1)
        return ~is_aside & (self.depths(balls.centres) > -balls.radii)
