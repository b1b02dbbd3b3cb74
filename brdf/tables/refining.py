"""How far a table is from its source, and the axes that bring it close.

Linear interpolation errs by nearly the sum of its errors along each axis. So probes show, for every interval of every
axis, whether it needs a node in its middle, and no table has to be built to find that out.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from brdf.directions import direction, spherical
from brdf.models.table import HALF_VECTOR
from brdf.tables.layouts import half_vector_angles, to_directions

Source = Callable[[np.ndarray], np.ndarray]  # f (n × channels), from a layout's angles (n × 4)

TOLERANCE = 0.05
CONFIDENCE = 0.99  # the share of the probes that must be within it
STEEPEST_COMPARED = 80
_STEEPEST_TRIED = 88
_PROBES = 12_000  # of each sort
_DIM = 0.25  # of the mean f. Where f is lower, a difference is judged against this
_NARROWEST = 0.004  # degrees between nodes
_MOST_ROUNDS = 60


class Probes:
    """Pairs of directions, evenly spread and crowded about the mirror direction and the light, with f at each."""

    def __init__(self, source: Source, layout: str, albedo: float, seed: int) -> None:
        random = np.random.default_rng(seed)
        zeniths = np.degrees(np.arcsin(np.sqrt(random.random((2, _PROBES)))))
        even = direction(zeniths, 360 * random.random((2, _PROBES)))
        crowded = random.random((2, _PROBES, 4)) ** np.array([[(3, 1, 1, 1)], [(1, 1, 3, 1)]]) * (90, 360, 90, 360)
        pairs = np.concatenate([even, to_directions(crowded.reshape(-1, 4), HALF_VECTOR)], axis=1)
        to_viewer, to_light = pairs[:, (pairs[..., 2] > np.cos(np.radians(_STEEPEST_TRIED))).all(axis=0)]
        # Closer to the horizon many formulas grow without bound, while less and less light is at stake.
        slant = np.minimum(to_viewer[:, 2], to_light[:, 2]) / np.cos(np.radians(STEEPEST_COMPARED))
        self.is_compared = slant >= 1
        if layout == HALF_VECTOR:
            self.angles = half_vector_angles(to_viewer, to_light)
        else:
            self.angles = np.column_stack([*spherical(to_viewer), *spherical(to_light)])
        self.source = source
        self.values = source(self.angles)
        level = _DIM * albedo / np.pi
        self.scales = np.maximum(np.abs(self.values).max(axis=1), max(level, 1e-30)) / np.minimum(slant, 1) ** 2

    def errors(self, differences: np.ndarray) -> np.ndarray:
        return np.abs(differences).max(axis=1) / self.scales

    def along(self, axis: int, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The interval that holds each probe, and what interpolating along this axis alone would add to its f."""
        ends = _ends(axis, nodes)
        intervals = np.clip(np.searchsorted(ends, self.angles[:, axis], "right") - 1, 0, len(ends) - 2)
        share = ((self.angles[:, axis] - ends[intervals]) / np.diff(ends)[intervals])[:, None]
        moved = np.array([self.angles, self.angles])
        moved[..., axis] = ends[intervals], ends[intervals + 1]
        below, above = map(self.source, moved)
        return intervals, below + share * (above - below) - self.values


def _ends(axis: int, nodes: np.ndarray) -> np.ndarray:
    return np.append(nodes, 360) if axis % 2 else nodes


def fitting_axes(
    probes: Probes, usual: Sequence[np.ndarray], coarse: Sequence[np.ndarray], most_nodes: int
) -> list[np.ndarray]:
    """The usual axes if they fit; or else the coarse ones, divided where it helps most, if those then do better."""
    usual_error = _Draft(probes, usual).error
    if usual_error <= 0.8 * TOLERANCE:
        return list(usual)
    draft = _Draft(probes, coarse)
    for _ in range(_MOST_ROUNDS):
        if draft.error <= 0.6 * TOLERANCE or not draft.divide(most_nodes):
            break
    return draft.axes if draft.error < usual_error else list(usual)


class _Draft:
    """Axes, and the error that each would cause."""

    def __init__(self, probes: Probes, axes: Sequence[np.ndarray]) -> None:
        self.probes = probes
        self.axes = list(axes)
        self.parts = {axis: probes.along(axis, nodes) for axis, nodes in enumerate(axes) if len(nodes) > 1}

    @property
    def error(self) -> float:
        """What nearly all probes are within; or, if it is more, a third of what all but the very worst are within."""
        differences = np.sum([part for _, part in self.parts.values()], axis=0)
        errors = self.probes.errors(differences)[self.probes.is_compared]
        return float(max(np.quantile(errors, CONFIDENCE), np.quantile(errors, 0.9995) / 3))

    def divide(self, most_nodes: int) -> bool:
        """Halve the intervals that cause the most error for the growth of the table. False if none can be."""
        gains = {axis: self._gains(axis) for axis in self.parts}
        best = max(each.max() for each in gains.values())
        has_grown = False
        for axis in sorted(gains, key=lambda axis: -gains[axis].max()):
            nodes = self.axes[axis]
            room = most_nodes * len(nodes) // math.prod(map(len, self.axes)) - len(nodes)
            chosen = np.argsort(-gains[axis], kind="stable")[: np.clip(room, 0, (gains[axis] > best / 3).sum())]
            if len(chosen):
                ends = _ends(axis, nodes)
                self.axes[axis] = np.union1d(nodes, (ends[chosen] + ends[chosen + 1]) / 2)
                self.parts[axis] = self.probes.along(axis, self.axes[axis])
                has_grown = True
        return has_grown

    def _gains(self, axis: int) -> np.ndarray:
        intervals, differences = self.parts[axis]
        widths = np.diff(_ends(axis, self.axes[axis]))
        errors = np.bincount(intervals, np.minimum(self.probes.errors(differences), 1) ** 3, len(widths))
        return errors * len(widths) * (widths > 2 * _NARROWEST)
