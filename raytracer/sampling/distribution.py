"""Pick cells of a table in proportion to their weights, keeping the numbers' stratification."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rayjit.language import (
    Int32,
    Pointer,
    Struct,
    Vec,
    either,
    inline,
    maximum,
    minimum,
    noinline,
    to_floats,
    vec4,
    words,
)
from rayjit.memory import Memory
from rayjit.vectors import ALMOST_ONE


class Distribution(Struct):
    rows: Int32
    columns: Int32
    by_row: Pointer[float]  # rows + 1 running sums
    within_rows: Pointer[float]  # columns + 1 for each row


class Cell(NamedTuple):
    row: int
    column: int
    u: float  # where in the cell, along the row
    v: float


class RunningSums(NamedTuple):
    by_row: np.ndarray
    within_rows: np.ndarray


def pack_distribution(memory: Memory, weights: np.ndarray) -> np.ndarray:
    rows, columns = weights.shape
    return pack_sums(memory, running_sums(rows, columns, [weights]))


def running_sums(rows: int, columns: int, bands: Iterable[np.ndarray]) -> RunningSums:
    """Of weights that come some rows at a time, so that they need never be in memory together."""

    def running(values: np.ndarray) -> np.ndarray:
        sums = np.cumsum(np.where(values.any(axis=-1, keepdims=True), values, 1), axis=-1, dtype=float)
        return sums / sums[..., -1:]

    by_row = np.zeros(rows + 1, np.float32)
    within_rows = np.zeros((rows, columns + 1), np.float32)
    totals: list[float] = []
    for weights in bands:
        within_rows[len(totals) : len(totals) + len(weights), 1:] = running(weights)
        totals.extend(weights.sum(axis=1, dtype=float))
    by_row[1:] = running(np.array(totals))
    return RunningSums(by_row, within_rows)


def pack_sums(memory: Memory, sums: RunningSums) -> np.ndarray:
    rows, edges = sums.within_rows.shape
    return memory.new(Distribution, rows=rows, columns=edges - 1, by_row=sums.by_row, within_rows=sums.within_rows)


@inline
def interval_of(ascending: Pointer[float], count: int, value: float) -> tuple[int, float]:
    """Which of `count` intervals holds the value, and how far into it that lies."""
    low = 0
    while count > 1:
        half = count >> 1
        low = low + half if ascending[low + half] <= value else low
        count = count - half
    return low, min(max((value - ascending[low]) / (ascending[low + 1] - ascending[low]), 0.0), ALMOST_ONE)


@noinline
def choose_cell(table: Distribution, u: float, v: float) -> Cell:
    row, v = interval_of(table.by_row, table.rows, v)
    column, u = interval_of(table.within_rows + row * (table.columns + 1), table.columns, u)
    return Cell(row, column, u, v)


@inline
def chance_of(table: Distribution, row: int, column: int) -> float:
    sums = table.within_rows + row * (table.columns + 1) + column
    return (table.by_row[row + 1] - table.by_row[row]) * (sums[1] - sums[0])


@inline
def density_at(table: Distribution, u: float, v: float) -> float:
    """Over the unit square, with row 0 at v = 0."""
    row = max(min(int(v * float(table.rows)), table.rows - 1), 0)
    column = max(min(int(u * float(table.columns)), table.columns - 1), 0)
    return chance_of(table, row, column) * float(table.rows * table.columns)


@inline
def densities_at(table: Distribution, u: Vec, v: Vec) -> Vec:
    a, b = density_at(table, u.x, v.x), density_at(table, u.y, v.y)
    return vec4(a, b, density_at(table, u.z, v.z), density_at(table, u.w, v.w))


class _Four(NamedTuple):
    a: int
    b: int
    c: int
    d: int


@inline
def _gathered(values: Pointer[float], at: _Four) -> Vec:
    return vec4(values[at.a], values[at.b], values[at.c], values[at.d])


@inline
def _intervals_of(ascending: Pointer[float], starts: _Four, count: int, values: Vec) -> tuple[_Four, Vec, Vec]:
    """`interval_of` four times in step, so that their loads overlap. Also returns the intervals' widths."""
    a, b, c, d = starts
    while count > 1:
        half = count >> 1
        a = either(ascending[a + half] <= values.x, a + half, a)
        b = either(ascending[b + half] <= values.y, b + half, b)
        c = either(ascending[c + half] <= values.z, c + half, c)
        d = either(ascending[d + half] <= values.w, d + half, d)
        count = count - half
    found = _Four(a, b, c, d)
    lows = _gathered(ascending, found)
    widths = _gathered(ascending + 1, found) - lows
    return found, minimum(maximum((values - lows) / widths, 0.0), ALMOST_ONE), widths


@inline
def sample_four(table: Distribution, u: Vec, v: Vec) -> tuple[Vec, Vec, Vec]:
    """Points of the unit square, and their densities."""
    rows, down, row_chances = _intervals_of(table.by_row, _Four(0, 0, 0, 0), table.rows, v)
    stride = table.columns + 1
    starts = _Four(rows.a * stride, rows.b * stride, rows.c * stride, rows.d * stride)
    cells, across, chances = _intervals_of(table.within_rows, starts, table.columns, u)
    columns = to_floats(words(cells.a - starts.a, cells.b - starts.b, cells.c - starts.c, cells.d - starts.d))
    return (
        (columns + across) / float(table.columns),
        (to_floats(words(rows.a, rows.b, rows.c, rows.d)) + down) / float(table.rows),
        row_chances * chances * float(table.rows * table.columns),
    )
