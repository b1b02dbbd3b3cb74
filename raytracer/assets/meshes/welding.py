"""Finding equal rows in large arrays."""

import numpy as np

from rayjit.entry import entry
from rayjit.language import Int32, Pointer, Struct, address, inline, prefetch
from rayjit.memory import Memory
from raytracer.pages import fresh_zeros

_MIXER = 0x9E3779B97F4A7C15 - (1 << 64)
_AHEAD = 24  # rows whose slots are on their way from memory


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
    memory = Memory()
    table = memory.new(
        _Table, rows=words, count=len(rows), slots=slots, mask=len(slots) - 1, firsts=firsts, numbers=numbers
    )
    count = number_rows(table, words.shape[1])
    return firsts[:count], numbers


@inline
def _hash(row: Pointer[Int32], width: int) -> int:
    value = 0
    for column in range(width):
        value = (value ^ value >> 29 ^ row[column]) * _MIXER
    return (value ^ value >> 32) * _MIXER >> 32


@inline
def _are_equal(one: Pointer[Int32], other: Pointer[Int32], width: int) -> bool:
    difference = 0
    for column in range(width):
        difference |= one[column] ^ other[column]
    return difference == 0


class _Table(Struct):
    rows: Pointer[Int32]
    count: int
    # A hash table, at first empty, of 1 + the first row of each number. Above `mask` each slot has the rest of the
    # hash, so that a collision seldom has to fetch a row.
    slots: Pointer[Int32]
    mask: int
    firsts: Pointer[int]
    numbers: Pointer[Int32]


@inline
def _number_rows(table: _Table, width: int) -> int:
    rows, slots, numbers, mask, last = table.rows, table.slots, table.numbers, table.mask, table.count - 1
    different = 0
    for index in range(table.count):
        prefetch(address(slots + (_hash(rows + width * min(index + _AHEAD, last), width) & mask)))
        row = rows + width * index
        hashed = _hash(row, width)
        slot = hashed & mask
        tag = hashed & ~mask
        while slots[slot] and (
            slots[slot] & ~mask != tag or not _are_equal(row, rows + width * ((slots[slot] & mask) - 1), width)
        ):
            slot = slot + 1 & mask
        if slots[slot]:
            numbers[index] = numbers[(slots[slot] & mask) - 1]
        else:
            slots[slot] = tag | index + 1
            table.firsts[different] = index
            numbers[index] = different
            different += 1
    return different


@entry
def number_rows(table: _Table, width: int) -> int:
    """Returns how many numbers there are. The usual widths get loops of their own, which the compiler unrolls."""
    if width == 3:
        return _number_rows(table, 3)
    return _number_rows(table, 6) if width == 6 else _number_rows(table, width)
