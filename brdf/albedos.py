"""The albedo of any f, by a quadrature that divides its cells wherever they are too coarse.

It starts from the cells of `brdf.quadrature.albedo_cells`, which resolve a peak in the mirror direction or back towards
the light. A peak anywhere else is found by its flanks: they make f bend sharply from one cell to the next.
"""

from collections.abc import Callable

import numpy as np

from brdf.quadrature import BACKWARD_CONE, backward_points, forward_points

# f (n × channels), for n directions to the viewer and to the light.
Values = Callable[[np.ndarray, np.ndarray], np.ndarray]
_Points = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]

_SPLIT = 4  # a cell is divided into this many, each way
_MOST_SPLITS = 5
_SHARP_BEND = 0.3  # a second difference of f, as a share of f
_FAINTEST = 1e-6  # flank that is followed up, as a share of the light that arrives
_MOST_CELLS_SPLIT = 1 / 32  # at a time, as a share of the cells that it starts from


def albedos(values: Values, to_light: np.ndarray, rings: int, sectors: int, slack: float = 1e-6) -> np.ndarray:
    """∫ f cos θv dω (n × channels), for n directions to the light. A cell is divided until it is within `slack`."""
    ahead = _integral(values, to_light, forward_points, 1, (rings, sectors), slack)
    return ahead + _integral(values, to_light, backward_points, BACKWARD_CONE, (rings // 2, sectors), slack)


def _integral(
    values: Values, to_light: np.ndarray, points: _Points, widest: float, shape: tuple[int, int], slack: float
) -> np.ndarray:
    """Over the unit square of u and v, where 1 − cos θ is `widest` · u⁴ and v counts turns.

    It is covered by patches of cells. Each patch has a border of one more cell, so that every cell has neighbours.
    """
    most_split = int(len(to_light) * shape[0] * shape[1] * _MOST_CELLS_SPLIT)
    owners = np.arange(len(to_light))
    corners = np.zeros((1, 2))
    size = 1 / np.array(shape)
    totals = []
    for depth in range(_MOST_SPLITS + 1):
        u = corners[:, 0, None, None] + size[0] * (np.arange(shape[0] + 2)[:, None] - 0.5)
        v = corners[:, 1, None, None] + size[1] * (np.arange(shape[1] + 2) - 0.5)
        lights = to_light[owners, None, None]
        to_viewer, weights = points(lights, widest * u**4, 2 * np.pi * v)
        weights *= 8 * np.pi * widest * np.abs(u) ** 3 * size.prod()
        is_used = weights > 0
        found = values(to_viewer[is_used], np.broadcast_to(lights, to_viewer.shape)[is_used])
        f = np.zeros((*weights.shape, found.shape[1]))
        f[is_used] = found
        with np.errstate(invalid="ignore"):  # where f is not finite, neither is the albedo
            doubts = _doubts(f, weights) * (depth < _MOST_SPLITS)
            patch, row, column = np.unravel_index(
                _greatest(doubts.ravel(), slack if depth else _FAINTEST, most_split), doubts.shape
            )
            shares = _cell_integrals(f * weights[..., None])
        shares[patch, row, column] = 0
        totals.append([np.bincount(owners, channel, len(to_light)) for channel in shares.sum(axis=(1, 2)).T])
        if not len(patch):
            break
        corners = np.broadcast_to(corners, (len(owners), 2))[patch] + size * np.column_stack([row, column])
        owners = owners[patch]
        size = size / _SPLIT
        shape = _SPLIT, _SPLIT
    return np.sum(totals, axis=0).T


def _shifted(patches: np.ndarray, down: int, across: int) -> np.ndarray:
    """For each cell within the border, that neighbour of it."""
    return patches[:, 1 + down : patches.shape[1] - 1 + down, 1 + across : patches.shape[2] - 1 + across]


def _cell_integrals(middles: np.ndarray) -> np.ndarray:
    """The midpoint rule and its first correction, without which a peak that is divided only in part would be off."""
    around = sum(_shifted(middles, *step) for step in ((1, 0), (-1, 0), (0, 1), (0, -1)))
    return (20 * _shifted(middles, 0, 0) + around) / 24


def _doubts(f: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each cell in which f bends sharply, roughly how much light is at stake. The horizon is no bend."""
    heights = np.where(weights > 0, np.abs(f).max(axis=-1), np.nan).astype(np.float32)
    middle = _shifted(heights, 0, 0)
    bends = np.zeros_like(middle)
    for down, across in (1, 0), (0, 1), (1, 1), (1, -1):
        bends = np.fmax(bends, np.abs(_shifted(heights, down, across) + _shifted(heights, -down, -across) - 2 * middle))
    return np.where(bends > _SHARP_BEND * middle, bends * _shifted(weights, 0, 0), 0)


def _greatest(doubts: np.ndarray, least: float, most: int) -> np.ndarray:
    places = np.flatnonzero(doubts > least)
    return places[np.argsort(-doubts[places], kind="stable")[:most]]
