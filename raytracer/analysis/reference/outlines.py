"""Points around a light's edge, with a few inside for blockers smaller than it. Rays to them construct a shadow."""

import itertools

import numpy as np

_TURN = np.linspace(0, 2 * np.pi, 128, endpoint=False)
_RIM = np.column_stack([np.cos(_TURN), np.sin(_TURN)])
_EDGES = np.array(list(itertools.product(np.linspace(-1, 1, 129), (-1, 1), (-1, 1))))
_INNER = np.array(list(itertools.product((-0.5, 0, 0.5), repeat=3)))
_CUBE_POINTS = np.concatenate([_INNER, *(np.roll(_EDGES, axis, axis=1) for axis in range(3))])
DISK_POINTS = np.concatenate([_RIM, _RIM[::8] / 2, [[0, 0]]])


def box_points(half_axes: np.ndarray) -> np.ndarray:
    return np.unique(_CUBE_POINTS @ half_axes, axis=0)


def cylinder_points(half_axes: np.ndarray) -> np.ndarray:
    along = np.linspace(-1, 1, 129)[:, None] * half_axes[2]
    cap = DISK_POINTS @ half_axes[:2]
    return np.concatenate([along, along[0] + cap, along[-1] + cap])


def polygon_points(corners: np.ndarray) -> np.ndarray:
    return np.linspace(corners, np.roll(corners, 1, axis=0), max(2, 512 // len(corners))).reshape(-1, 3)
