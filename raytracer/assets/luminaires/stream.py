"""A photometric file's numbers, taken in order."""

import math
from collections.abc import Iterable

import numpy as np

from raytracer.assets.reading import BadFile, quoted


class NumberStream:
    def __init__(self, lines: Iterable[str], first_line: int) -> None:
        self._words = [(word, number) for number, line in enumerate(lines, first_line) for word in line.split()]
        self._taken = 0

    def take(self, count: int, what: str) -> np.ndarray:
        words = self._words[self._taken : self._taken + count]
        if len(words) < count:
            last_line = self._words[-1][1] if self._words else None
            raise BadFile(f"is cut off: it has {len(words):,} of the {count:,} numbers of its {what}", last_line)
        self._taken += count
        return np.array([number(word, what, line) for word, line in words])

    def take_count(self, what: str) -> int:
        self.take(1, what)
        word, line = self._words[self._taken - 1]
        return count(word, what, line)

    def finish(self) -> None:
        """Words such as END may follow the table. More numbers mean that it was misread."""
        rest = self._words[self._taken : self._taken + 2]
        if len(rest) == 2 and all(word.replace(".", "").isdecimal() for word, _ in rest):
            raise BadFile("holds more numbers than its counts of angles call for", rest[0][1])


def number(word: str, what: str, line: int) -> float:
    try:
        value = float(word.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise BadFile(f"{what}: {quoted(word.strip())} is not a number", line)
    return value


def count(word: str, what: str, line: int) -> int:
    value = number(word, what, line)
    if not 1 <= value < 1e9 or value % 1:
        raise BadFile(f"{what}: {value:g} is not a possible count", line)
    return int(value)
