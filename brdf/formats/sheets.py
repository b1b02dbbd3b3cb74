"""Columns of numbers in text, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from brdf.errors import BrdfError, LineError
from brdf.text import decoded

MAX_BYTES = 2**29
_SEPARATORS = ";", "\t", ",", "|", " "
_MAX_PREAMBLE = 2000  # lines
_NUMBER = re.compile(r"[-+−]?((\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|nan|inf)\s*%?", re.IGNORECASE)
_UNIT = re.compile(r"[(\[]?(deg(rees?)?|°|rad(ians?)?|[nuµμ]m|1/sr|sr\^?-1|%|-|)[)\]]?", re.IGNORECASE)


@contextmanager
def reading(path: str | Path) -> Iterator[bytes]:
    """Yield a file's bytes, and put its name on any complaint about them."""
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise BrdfError(f"the file is larger than the limit of {MAX_BYTES >> 20} MB")
        if not Path(path).is_file():
            raise BrdfError("this is not a file")
        with np.errstate(all="ignore"):  # numbers are checked afterwards
            yield Path(path).read_bytes()
    except OSError as error:
        raise BrdfError(f"{path}: {error.strerror}") from None
    except LineError as error:
        raise BrdfError(f"{path}:{error.line}: {error}") from None
    except BrdfError as error:
        raise BrdfError(f"{path}: {error}") from None


def lines_of(data: bytes) -> list[str]:
    text = decoded(data)
    if "\0" in text:
        raise BrdfError("this is neither a known binary format nor text; if it is a table, save it as CSV")
    if not text.strip():
        raise BrdfError("the file is empty")
    return text.rstrip("\x1a\r\n").splitlines()


def to_numbers(cells: list[str], lines: Sequence[int], name: str) -> np.ndarray:
    """Finite numbers, which may have decimal commas or be percentages."""
    try:
        numbers = np.array(cells, float)
    except ValueError:
        numbers = np.array([_number(cell, line, name) for cell, line in zip(cells, lines, strict=True)])
        commas = [i for i, cell in enumerate(cells) if "," in cell]
        if commas and any("." in cell for cell in cells):
            cause = f"{name} mixes decimal points with commas, so {cells[commas[0]]!r} is unclear"
            raise LineError(lines[commas[0]], cause) from None
    for i in np.flatnonzero(~np.isfinite(numbers))[:1]:
        cause = (
            f"{name} is {cells[i].strip()[:40]}, which is not a finite number; leave out rows that were not measured"
        )
        raise LineError(lines[i], cause)
    return numbers


def _number(cell: str, line: int, name: str) -> float:
    text = cell.strip()
    if not _NUMBER.fullmatch(text):
        raise LineError(line, f"{name} is {text[:40]!r}, which is not a number" if text else f"{name} is empty")
    return float(text.rstrip("%").replace(",", ".").replace("−", "-")) / (100 if text.endswith("%") else 1)


@dataclass
class Sheet:
    header: list[str] | None
    header_line: int
    rows: list[list[str]]
    lines: Sequence[int]
    parsed: np.ndarray | None = None  # all the rows of a flawless file, whose `rows` then holds only the first

    @property
    def width(self) -> int:
        return len(self.rows[0])

    def holds_numbers(self, column: int) -> bool:
        return any(_NUMBER.fullmatch(row[column].strip()) for row in self.rows)

    def numbers(self, column: int) -> np.ndarray:
        if self.parsed is not None:
            return self.parsed[:, column].copy()
        name = self.header[column][:40] if self.header and self.header[column] else f"column {column + 1}"
        return to_numbers([row[column] for row in self.rows], self.lines, name)


def read_sheet(lines: list[str], start: int = 0) -> Sheet:
    """Skip titles, comments and blank rows, and find the separator from the first row of numbers."""
    first, separator = _first_numbers(lines, start)
    opening = _split(lines[first], separator, first + 1)
    header, header_line = _header(lines, start, first, separator, len(opening))
    with suppress(ValueError):  # numpy reads a flawless file in a fraction of the time and memory
        parsed = np.loadtxt(lines[first:], delimiter=separator.strip(" ") or None, comments=None, ndmin=2)
        if parsed.shape == (len(lines) - first, len(header or opening)) and np.isfinite(parsed).all():
            return Sheet(header, header_line, [opening], range(first + 1, len(lines) + 1), parsed)
    rows, numbers = [], []
    for number, line in enumerate(lines[first:], first + 1):
        cells = _split(line, separator, number)
        if cells and not cells[0].lstrip().startswith("#"):
            rows.append(cells)
            numbers.append(number)
    width = len(header or rows[0])
    # Columns to the right of the last number may hold remarks, in some rows only.
    named = max(i for i, cell in enumerate(rows[0], start=1) if _NUMBER.fullmatch(cell.strip()))
    for cells, number in zip(rows, numbers, strict=True):
        if not named <= len(cells) <= width:
            hint = "; is the file cut off?" if number == numbers[-1] and len(cells) < named else ""
            raise LineError(number, f"this row has {len(cells)} values, but the table has {width} columns{hint}")
        if len(cells) < width:
            cells += [""] * (width - len(cells))
    return Sheet(header, header_line, rows, numbers)


def _split(line: str, separator: str, number: int) -> list[str]:
    """The cells of a line, without empty ones at its end."""
    if separator == " ":
        return line.split()
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if '"' in line else None
    except csv.Error as error:
        raise LineError(number, str(error)) from None
    cells = cells or line.split(separator)
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _first_numbers(lines: list[str], start: int) -> tuple[int, str]:
    for index, line in enumerate(lines[start : start + _MAX_PREAMBLE], start):
        for separator in _SEPARATORS:
            cells = [cell.strip() for cell in _split(line, separator, index + 1) if cell.strip()]
            numeric = [bool(_NUMBER.fullmatch(cell)) for cell in cells]
            if len(cells) >= 2 and numeric[0] and 2 * sum(numeric) > len(cells):
                return index, separator
    raise BrdfError("found no rows of numbers: too few rows, or not a table")


def _header(lines: list[str], start: int, first: int, separator: str, width: int) -> tuple[list[str] | None, int]:
    """The last row of names above the numbers, joined with a row of units if one lies between."""
    units: list[str] = []
    comment: tuple[list[str] | None, int] = None, first + 1
    for index in reversed(range(start, first)):
        line = lines[index].strip(" ")
        text = re.sub(r"\s+(?=[(\[])", "", line) if separator == " " else line
        cells = [cell.strip() for cell in _split(text.lstrip("#"), separator, index + 1)]
        if not cells:
            continue
        if line.startswith("#"):
            comment = (cells, index + 1) if len(cells) == width and not comment[0] else comment
        elif _NUMBER.fullmatch(cells[0]) and separator in line and (len(cells) > 1 or separator != " "):
            for cell in [*cells, *[""] * (width - len(cells))]:  # a first row with a mistake in it is no title
                _number(cell, index + 1, "a value")
        elif not units and all(map(_UNIT.fullmatch, cells)):
            units = cells
        elif len(cells) >= width:
            units += [""] * len(cells)
            return [f"{name} ({unit})" if unit else name for name, unit in zip(cells, units, strict=False)], index + 1
    return comment
