"""Adaptive Gauss-Legendre quadrature over unit squares and triangles."""

from collections.abc import Callable
from functools import cache

import numpy as np

MAX_CELLS = 12_000
Integrand = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]  # (patch, u, v) → (n, 3)


@cache
def gauss_square(order: int) -> tuple[np.ndarray, np.ndarray]:
    """Nodes in the unit square, and weights that sum to 1."""
    nodes, weights = np.polynomial.legendre.leggauss(order)
    grid = np.stack(np.meshgrid(nodes, nodes, indexing="ij"), axis=-1).reshape(-1, 2)
    return (grid + 1) / 2, np.outer(weights, weights).ravel() / 4


def over_squares(
    function: Integrand, patches: int, tolerance: float, cuts: tuple[int, int] = (1, 1)
) -> tuple[np.ndarray, float]:
    """The sum of the integrals over `patches` unit squares, and its error. Cells are halved along their worse axis."""
    nodes, weights = gauss_square(3 if patches > 100 else 4)

    def rule(cells: np.ndarray) -> np.ndarray:
        places = cells[:, None, 1:3] + cells[:, None, 3:5] * nodes
        values = function(np.repeat(cells[:, 0].astype(int), len(nodes)), *places.reshape(-1, 2).T)
        return weights @ values.reshape(len(cells), -1, 3) * (cells[:, 3] * cells[:, 4])[:, None]

    def examine(cells: np.ndarray, coarse: np.ndarray) -> list[np.ndarray]:
        halves = np.tile(cells[:, None, None], (1, 2, 2, 1))  # cell, axis, half, columns
        for axis in range(2):
            halves[:, axis, :, 3 + axis] /= 2
            halves[:, axis, 1, 1 + axis] += halves[:, axis, 1, 3 + axis]
        parts = rule(halves.reshape(-1, 5)).reshape(-1, 2, 2, 3)
        changes = parts.sum(axis=2) - coarse[:, None]
        errors = np.abs(changes).max(axis=2)
        worse = np.arange(len(cells)), errors.argmax(axis=1)
        return [coarse + changes.sum(axis=1), errors.sum(axis=1), halves[worse], parts[worse]]

    patch, u, v = np.indices((patches, *cuts)).reshape(3, -1)
    cells = np.column_stack([patch, u / cuts[0], v / cuts[1], np.tile(1 / np.array(cuts), (len(patch), 1))])
    state = examine(cells, rule(cells))
    for _ in range(60):
        values, errors, halves, parts = state
        allowed = tolerance * np.abs(values.sum(axis=0)).max()
        if errors.sum() <= allowed or len(errors) > MAX_CELLS + len(cells):
            break
        split = errors > max(allowed / len(errors) / 2, errors.max() / 100)
        finer = examine(halves[split].reshape(-1, 5), parts[split].reshape(-1, 3))
        state = [np.concatenate([old[~split], new]) for old, new in zip(state, finer, strict=True)]
    return state[0].sum(axis=0), float(state[1].sum())


def over_triangles(
    function: Callable[[np.ndarray, np.ndarray], np.ndarray],
    apexes: np.ndarray,
    edges: np.ndarray,
    tolerance: float,
    least_cells: int,
) -> tuple[np.ndarray, float]:
    """∫ function(triangle, point) dA. `edges` is (n, 2, 3), from each apex to the other two corners."""
    doubled_areas = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)
    first = edges[:, 0]
    across = edges[:, 1] - edges[:, 0]

    def collapsed(patch: np.ndarray, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        points = apexes[patch] + u[:, None] * (first[patch] + v[:, None] * across[patch])
        return function(patch, points) * (u * doubled_areas[patch])[:, None]

    sideways = max(1, round((least_cells / len(edges)) ** 0.5))
    return over_squares(collapsed, len(edges), tolerance, (max(sideways, round(least_cells**0.5 / 6)), sideways))
