"""Numbers in text, parsed in bulk."""

import math
from collections.abc import Sequence

import numpy as np

from raytracer.assets.reading import BadFile, quoted

LARGEST = float(np.finfo(np.float32).max)


def word_starts(text: bytes) -> np.ndarray:
    """True at the first byte of each word."""
    starts = np.frombuffer(text, np.uint8) > ord(" ")
    starts[1:] &= ~starts[:-1]
    return starts


def words_per_line(text: bytes) -> np.ndarray:
    """Every line of `text` must end in a newline."""
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
    return np.diff(np.searchsorted(np.flatnonzero(word_starts(text)), ends), prepend=0)


def parse_numbers(text: bytes, line_numbers: Sequence[int] | np.ndarray, finite: bool = True) -> np.ndarray:
    """Every word of `text` as a number. `line_numbers` says where each of its lines stands in the file."""
    numbers = _parsed(text, finite)
    if numbers is not None:
        return numbers
    lines = text.split(b"\n")
    line = _first_bad(lines, finite)
    words = lines[line].split() or [lines[line]]
    wanted = "a finite number" if finite else "a number"
    raise BadFile(f"{quoted(words[_first_bad(words, finite)])} is not {wanted}", int(line_numbers[line]))


def few_numbers(text: str) -> list[float]:
    """Nothing, unless every word is a finite number."""
    try:
        values = [float(word.strip(",").replace(",", ".")) for word in text.split()]
    except ValueError:
        return []
    return values if all(map(math.isfinite, values)) else []


def in_range(numbers: np.ndarray) -> bool:
    """Whether all are finite, also in single precision."""
    return numbers.size == 0 or bool(float(numbers.min()) >= -LARGEST and float(numbers.max()) <= LARGEST)


def _parsed(text: bytes, finite: bool) -> np.ndarray | None:
    # Exporters that follow the locale write decimal commas. The added 0 shows that parsing reached the end.
    try:
        numbers: np.ndarray = np.fromstring(text.replace(b",", b".") + b" 0", sep=" ")
    except (ValueError, DeprecationWarning):
        return None
    complete = len(numbers) == np.count_nonzero(word_starts(text)) + 1
    return numbers[:-1] if complete and (not finite or in_range(numbers)) else None


def _first_bad(pieces: list[bytes], finite: bool) -> int:
    low, high = 0, len(pieces)
    while high - low > 1:
        middle = (low + high) // 2
        if _parsed(b" ".join(pieces[low:middle]), finite) is None:
            high = middle
        else:
            low = middle
    return low
