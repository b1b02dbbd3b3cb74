"""Light that has been inside a block of glass.

Reflect the block in its side walls, again and again, and it becomes an endless slab of cells. A ray that crosses this
slab m times leaves at the angle θ at which it came, as if from an eye at the depth h + m·t·cos θ / √(n² − sin² θ)
behind the last face. Here h is the eye's distance from the first face, t the thickness and n the index. Since that
depth changes with θ, the light is gathered from a few fixed eyes, and each ray is shared among them by Lagrange's
interpolation in its own depth. The error falls geometrically with their number, for a point source too.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import shapely

from raytracer.analysis.reference.bounds import Bounds
from raytracer.analysis.reference.errors import NoReference
from raytracer.analysis.reference.optics.beams import FAINT, Beam
from raytracer.analysis.reference.optics.blocks import Block
from raytracer.analysis.reference.optics.faces import Face
from raytracer.analysis.reference.optics.finishes import fresnel
from raytracer.analysis.reference.receivers import QUADRATURE, Receiver
from raytracer.analysis.reference.regions import intersection, without_slivers
from raytracer.analysis.reference.windows import TOUCHING

MAX_CROSSINGS = 2000
MAX_CELLS = 400_000
TOLERANCE = 2e-7
_EYE_COUNTS = (1, 2, 3, 4, 6, 9, 13, 18, 24)
_NARROWINGS = 12
TOO_MANY = "gives too many images between its faces"
Illuminate = Callable[[Receiver], None]


class Passage(NamedTuple):
    """One way through the block."""

    crossings: int  # odd if it leaves by the far face
    cell: np.ndarray  # the reflections in the side walls, along x and y, signed by where the first lies
    depths: np.ndarray  # the least and the greatest of the eye behind the last face, among the rays that matter


class Entrance:
    """A beam that enters a block by a `region` of one face."""

    def __init__(self, beam: Beam, block: Block, face: Face, region: Any) -> None:
        self.beam = beam
        self.block = block
        self.face = face
        self.region = region
        self.ior = block.finish.ior
        self.exits = face, block.opposite(face)
        self.thickness = float(np.linalg.norm(self.exits[1].origin - face.origin))
        self.halves = np.array(face.region.bounds[2:])
        eye = face.local(beam.eye)
        self.foot = eye[:2]
        self.height = float(eye[2])
        self.slopes = (np.reshape(region.bounds, (2, 2)) - self.foot) / self.height  # the least and the greatest
        self.steepest = float(np.linalg.norm(shapely.get_coordinates(region) - self.foot, axis=1).max()) / self.height

    def may_leak_to(self, bounds: Bounds) -> bool:
        """Whether rays may leave by a side wall and meet these bounds. With an index above √2, none ever does."""
        if self.steepest**2 / (1 + self.steepest**2) <= self.ior**2 - 1:
            return False
        sideways = np.abs(self.face.local(bounds.centre)[:2]) + bounds.half_widths(self.face.axes[:2])
        return bool((sideways > self.halves).any())

    def _depth(self, crossings: Any, slopes: np.ndarray) -> np.ndarray:
        return self.height + crossings * self.thickness / np.sqrt(self.ior**2 + (self.ior**2 - 1) * slopes**2)

    def _greatest_share(self, crossings: np.ndarray, slopes: Any) -> np.ndarray:
        reflected = np.maximum(fresnel(1 / np.hypot(1, slopes), self.ior), fresnel(np.ones(1), self.ior))
        return self.beam.colour.max() * reflected ** (crossings - 1)

    def _crossings_towards(self, bounds: Bounds) -> np.ndarray:
        """The numbers of crossings after which rays leave on the side of these bounds, and are not too faint."""
        widths = bounds.half_widths(self.face.axes)
        sideways = np.linalg.norm(np.abs(self.face.local(bounds.centre)[:2]) + widths[:2] + self.halves)
        found = [np.empty(0, int)]
        for first, face in zip((2, 1), self.exits, strict=True):
            beyond = face.local(bounds.centre)[2]
            if beyond + widths[2] > self.block.margin:
                steepest = min(self.steepest, sideways / max(beyond - widths[2], 1e-100))
                crossings = np.arange(first, MAX_CROSSINGS, 2)
                is_bright = self._greatest_share(crossings, steepest) > FAINT
                if is_bright[-1]:
                    raise NoReference(TOO_MANY)
                found.append(crossings[is_bright])
        return np.concatenate(found)

    def _cells(self, crossings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every cell in which rays may leave after these numbers of crossings, and the number for each."""
        slopes = np.array([np.minimum(self.slopes[0], 0), np.maximum(self.slopes[1], 0)])
        drifts = (self._depth(crossings[:, None, None], slopes) - self.height) * slopes
        first, last = np.moveaxis(np.rint((self.foot + self.slopes * self.height + drifts) / (2 * self.halves)), 1, 0)
        sides = (last - first + 1).astype(int)
        counts = sides.prod(axis=1)
        if counts.sum() > MAX_CELLS:
            raise NoReference(TOO_MANY)
        rows = np.repeat(np.arange(len(crossings)), counts)
        within = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
        return first[rows] + np.column_stack(np.divmod(within, sides[rows, 1])), crossings[rows]

    def passages_to(self, bounds: Bounds) -> list[Passage]:
        """Those by which a ray may meet the bounds, brightest first."""
        margin = TOUCHING * np.linalg.norm(bounds.centre - self.beam.eye)
        widths = bounds.half_widths(self.face.axes) + margin
        beyond = np.array([face.local(bounds.centre)[2] for face in self.exits])
        cells, crossings = self._cells(self._crossings_towards(bounds))
        depths = self._depth(crossings[:, None], np.array([self.steepest, 0]))
        # The eye's depths limit the slopes at which it sees the bounds, and those limit the depths further.
        for _ in range(_NARROWINGS):
            middles = (-1) ** cells * self.face.local(bounds.centre)[:2] + 2 * self.halves * cells - self.foot
            nearest, furthest = (depths + np.maximum(beyond[crossings % 2, None] + (-widths[2], widths[2]), 0)).T
            least = np.linalg.norm(np.maximum(np.abs(middles) - widths[:2], 0), axis=1) / furthest
            most = np.minimum(np.linalg.norm(np.abs(middles) + widths[:2], axis=1) / nearest, self.steepest)
            slopes = _scaled(middles - widths[:2], middles + widths[:2], 1 / furthest, 1 / nearest)
            slopes = np.maximum(slopes[0], self.slopes[0]), np.minimum(slopes[1], self.slopes[1])
            leaving = np.array(_scaled(*slopes, *depths.T)) + self.foot - 2 * self.halves * cells
            fits = (slopes[0] <= slopes[1]) & (leaving[0] < self.halves) & (leaving[1] > -self.halves)
            kept = fits.all(axis=1) & (least <= most) & (self._greatest_share(crossings, most) > FAINT)
            depths = self._depth(crossings[:, None], np.column_stack([most, least]))[kept]
            cells = cells[kept]
            crossings = crossings[kept]
        order = np.lexsort([np.abs(cells).sum(axis=1), crossings])
        return [Passage(int(crossings[row]), cells[row], depths[row]) for row in order]

    def gather(self, passage: Passage, illuminate: Illuminate, level: float) -> Receiver:
        """What one light sends along a passage, with more and more eyes until it settles beside `level`."""
        coarse = self._from_eyes(passage, illuminate, _EYE_COUNTS[0])
        for count in _EYE_COUNTS[1:]:
            fine = self._from_eyes(passage, illuminate, count)
            change = float(np.abs(fine.total - coarse.total).max())
            if change <= TOLERANCE * max(level, np.abs(fine.total).max()) + coarse.uncertainty + fine.uncertainty:
                break
            coarse = fine
        fine.uncertainty += change
        fine.methods |= {QUADRATURE} if fine.total.any() else set()
        return fine

    def _from_eyes(self, passage: Passage, illuminate: Illuminate, count: int) -> Receiver:
        spread = max(np.ptp(passage.depths) / 2, 1e-8 * passage.depths[1])
        depths = passage.depths.mean() + spread * np.cos(np.pi * (np.arange(count) + 0.5) / count)
        gathered = self.beam.image()
        for index, depth in enumerate(depths):
            if beam := self._leaving(passage, depth, np.delete(depths, index)):
                image = beam.image()
                illuminate(image)
                gathered.add_from(image)
        return gathered

    def _leaving(self, passage: Passage, depth: float, other_depths: np.ndarray) -> Beam | None:
        """The beam from one eye, if any of it leaves by this passage's cell."""
        beam = self.beam
        axes = self.face.axes
        last = self.exits[passage.crossings % 2]
        flips = (-1) ** passage.cell
        foot = flips * (self.foot - 2 * self.halves * passage.cell)
        spread = shapely.transform(
            self.region, lambda places: foot + flips * (places - self.foot) * depth / self.height
        )
        region = without_slivers(self.block.uncovered(last, intersection(last.region, spread)), self.height)
        if region.is_empty:
            return None

        def passed(cosines: np.ndarray) -> np.ndarray:
            reflected = fresnel(cosines, self.ior)
            own = self._depth(passage.crossings, np.sqrt(np.maximum(1 / np.maximum(cosines, 1e-100) ** 2 - 1, 0)))
            lagrange = ((own[:, None] - other_depths) / (depth - other_depths)).prod(axis=1)
            return (1 - reflected) ** 2 * reflected ** (passage.crossings - 1) * lagrange

        walls = [(axis, abs(count)) for axis, count in zip(axes, passage.cell, strict=False) if count]
        at_walls = [beam.loss(axis, partial(_kept_by_walls, self.ior, count)) for axis, count in walls]
        return replace(
            beam,
            eye=last.origin + np.append(foot, -depth) @ last.axes,
            turn=beam.turn @ axes.T @ (np.append(flips, -1)[:, None] * last.axes),
            colour=beam.colour * self.block.finish.colour**2,
            losses=(*beam.losses, beam.loss(-axes[2], passed), *at_walls),
            opening=last.opening(region, 1),
        )


def _kept_by_walls(ior: float, reflections: float, cosines_outside: np.ndarray) -> np.ndarray:
    return fresnel(cosines_outside / ior, 1 / ior) ** reflections


def _scaled(low: np.ndarray, high: np.ndarray, least: np.ndarray, most: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The range of a product, where each row of intervals is multiplied by a positive number from `least` to `most`."""
    factors = np.array([least, most])[..., None]
    return (low * factors).min(axis=0), (high * factors).max(axis=0)
