"""Finding equal rows in large arrays."""

from collections.abc import Callable

import numpy as np

ROWS_AT_ONCE = 1 << 16
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def weld(rows: np.ndarray, key: Callable[[np.ndarray], np.ndarray] = np.asarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the rows so that those of equal `key` share a number, in order of first appearance.

    Returns the first row of each number, and each row's number. Sorting hashes is many times faster than sorting rows.
    """
    hashes = np.empty(len(rows), np.uint64)
    for start in range(0, len(rows), ROWS_AT_ONCE):
        hashes[start : start + ROWS_AT_ONCE] = _hash(key(rows[start : start + ROWS_AT_ONCE]))
    order = np.argsort(hashes).astype(np.int32)
    hashes = hashes[order]
    opens_group = np.concatenate([[True], hashes[1:] != hashes[:-1]])
    del hashes
    for start in range(0, len(rows), ROWS_AT_ONCE):
        # Equal hashes are checked, so that a collision cannot join different rows.
        repeats = start + np.flatnonzero(~opens_group[start : start + ROWS_AT_ONCE])
        opens_group[repeats] = (key(rows[order[repeats]]) != key(rows[order[repeats - 1]])).any(axis=1)
    group_firsts = np.minimum.reduceat(order, np.flatnonzero(opens_group))
    is_first = np.zeros(len(rows), bool)
    is_first[group_firsts] = True
    group_numbers = (np.cumsum(is_first, dtype=np.int32) - 1)[group_firsts]
    numbers = np.empty(len(rows), np.int32)
    numbers[order] = group_numbers[np.cumsum(opens_group, dtype=np.int32) - 1]
    return np.flatnonzero(is_first), numbers


def _hash(rows: np.ndarray) -> np.ndarray:
    bits = (rows.astype(np.float64) + 0.0).view(np.uint64)  # adding 0 turns −0 into 0
    hashes = np.zeros(len(rows), np.uint64)
    for column in bits.T:
        hashes ^= column
        for _ in range(2):
            hashes ^= hashes >> np.uint64(32)
            hashes *= _MIXER
    return hashes
