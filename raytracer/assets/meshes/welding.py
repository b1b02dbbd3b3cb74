"""Finding equal rows in large arrays."""

import numpy as np

from rayjit.entry import entry
from rayjit.language import Int32, Pointer, address, inline, prefetch
from raytracer.pages import fresh_zeros

_MIXER = 0x9E3779B97F4A7C15 - (1 << 64)
_AHEAD = 16  # rows whose slots are on their way from memory


def weld(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the rows so that equal ones share a number, in order of first appearance.

    Returns the first row of each number, and each row's number.
    """
    if rows.dtype.kind == "f":
        rows = np.add(rows, 0.0, out=fresh_zeros(rows.shape, rows.dtype))  # which turns −0 into 0
    words = np.ascontiguousarray(rows, np.promote_types(rows.dtype, np.int32) if rows.itemsize < 4 else None)
    words = words.view(np.int32)
    slots = fresh_zeros(1 << (len(rows) * 5 // 4).bit_length(), np.int32)
    firsts = fresh_zeros(len(rows), np.int64)
    numbers = fresh_zeros(len(rows), np.int32)
    count = number_rows(words, len(rows), words.shape[1], slots, len(slots) - 1, firsts, numbers)
    return firsts[:count], numbers


@inline
def _hash(row: Pointer[Int32], width: int) -> int:
    value = 0
    for column in range(width):
        value = (value ^ value >> 29 ^ row[column]) * _MIXER
    return (value ^ value >> 32) * _MIXER >> 31


@inline
def _are_equal(one: Pointer[Int32], other: Pointer[Int32], width: int) -> bool:
    column = 0
    while column < width and one[column] == other[column]:
        column += 1
    return column == width


@entry
def number_rows(
    rows: Pointer[Int32],
    count: int,
    width: int,
    slots: Pointer[Int32],
    mask: int,
    firsts: Pointer[int],
    numbers: Pointer[Int32],
) -> int:
    """`slots` is a hash table, at first empty, of 1 + the first row of each number. Returns how many there are."""
    different = 0
    for index in range(count):
        prefetch(address(slots + (_hash(rows + width * min(index + _AHEAD, count - 1), width) & mask)))
        row = rows + width * index
        slot = _hash(row, width) & mask
        while slots[slot] and not _are_equal(row, rows + width * (slots[slot] - 1), width):
            slot = slot + 1 & mask
        if slots[slot]:
            numbers[index] = numbers[slots[slot] - 1]
        else:
            slots[slot] = index + 1
            firsts[different] = index
            numbers[index] = different
            different += 1
    return different
