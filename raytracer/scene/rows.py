"""The long lists of a mesh that is written in place. They are checked as arrays, and one by one to find a fault."""

from collections.abc import Callable
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from pydantic import WrapValidator

_FEW = 32  # rows, which are checked sooner one by one


class Rows(tuple[tuple[Any, ...], ...]):
    @cached_property
    def sizes(self) -> np.ndarray:
        return np.fromiter(map(len, self), int, len(self))

    @cached_property
    def numbers(self) -> np.ndarray:
        """Of one row after another."""
        return np.fromiter(chain.from_iterable(self), float)

    @property
    def table(self) -> np.ndarray:
        return self.numbers.reshape(len(self), -1)

    @cached_property
    def _hash(self) -> int:
        return super().__hash__()

    def __hash__(self) -> int:
        return self._hash


def rows_of(kind: type, sizes: tuple[float, float], low: float, high: float) -> WrapValidator:
    """As a note on a tuple of tuples, whose own rules must accept rows of these sizes with numbers in this range."""

    def plain(value: Any) -> Rows | None:
        if not isinstance(value, list) or len(value) <= _FEW or not all(isinstance(row, list) for row in value):
            return None
        kinds = set(map(type, chain.from_iterable(value)))
        if not kinds or not kinds <= {int, kind}:
            return None
        try:
            rows = Rows(map(tuple, value) if kinds == {kind} else (tuple(map(kind, row)) for row in value))
            is_in_range = low <= rows.numbers.min() and rows.numbers.max() <= high
        except OverflowError:
            return None
        return rows if is_in_range and sizes[0] <= rows.sizes.min() and rows.sizes.max() <= sizes[1] else None

    def checked(value: Any, one_by_one: Callable[[Any], Any]) -> Rows:
        return plain(value) or Rows(one_by_one(value))

    return WrapValidator(checked)
