"""Columns of numbers in text, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from brdf.errors import BrdfError, LineError
from brdf.formats.numerals import checked_numeral, decimal_mark, is_number, to_numbers
from brdf.text import decoded

MAX_BYTES = 2**29
_SEPARATORS = ";", "\t", ",", "|", " "
_MAX_PREAMBLE = 2000  # lines
_PERCENT = re.compile(r"%(?!\s+\w{3})|percent", re.IGNORECASE)  # not the % that opens a comment in MATLAB
_UNIT = re.compile(r"[(\[]?(deg(rees?)?|°|rad(ians?)?|[nuµμ]m|Å|1/sr|sr\^?-1|sr⁻¹|%|-|)[)\]]?", re.IGNORECASE)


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


@dataclass
class Sheet:
    header: list[str] | None
    header_line: int
    rows: list[list[str]]
    lines: Sequence[int]
    decimal_mark: str
    parsed: np.ndarray | None = None  # all the rows of a flawless file, whose `rows` then holds only the first

    @property
    def width(self) -> int:
        return len(self.rows[0])

    def holds_numbers(self, column: int) -> bool:
        return any(is_number(row[column]) for row in self.rows)

    def numbers(self, column: int) -> np.ndarray:
        """Percentages are divided by 100."""
        name = self.header[column][:40] if self.header and self.header[column] else f"column {column + 1}"
        whole = 100 if _PERCENT.search(name) and "%" not in self.rows[0][column] else 1
        if self.parsed is not None:
            return self.parsed[:, column] / whole
        return to_numbers([row[column] for row in self.rows], self.lines, name, self.decimal_mark) / whole


def read_sheet(lines: list[str], start: int = 0) -> Sheet:
    """Skip titles, comments and blank rows, and find the separator from the first row of numbers."""
    first, separator = _first_numbers(lines, start)
    opening = _split(lines[first], separator, first + 1)
    header, header_line = _header(lines, start, first, separator, len(opening))
    some = enumerate(lines[first : first + _MAX_PREAMBLE], first + 1)
    mark = decimal_mark(cell for number, line in some for cell in _split(line, separator, number))
    mark = mark or ("," if separator == ";" else ".")  # spreadsheets use semicolons where the comma is taken
    if mark == ".":
        with suppress(ValueError):  # numpy reads a flawless file in a fraction of the time and memory
            parsed = np.loadtxt(lines[first:], delimiter=separator.strip(" ") or None, comments=None, ndmin=2)
            if parsed.shape == (len(lines) - first, len(header or opening)) and np.isfinite(parsed).all():
                return Sheet(header, header_line, [opening], range(first + 1, len(lines) + 1), mark, parsed)
    rows, numbers = [], []
    for number, line in enumerate(lines[first:], first + 1):
        cells = _split(line, separator, number)
        if cells and not cells[0].lstrip().startswith("#"):
            rows.append(cells)
            numbers.append(number)
    width = len(header or rows[0])
    # Columns to the right of the last number may hold remarks, in some rows only.
    named = max(i for i, cell in enumerate(rows[0], start=1) if is_number(cell))
    for cells, number in zip(rows, numbers, strict=True):
        if not named <= len(cells) <= width:
            hint = "; is the file cut off?" if number == numbers[-1] and len(cells) < named else ""
            raise LineError(number, f"this row has {len(cells)} values, but the table has {width} columns{hint}")
        if len(cells) < width:
            cells += [""] * (width - len(cells))
    return Sheet(header, header_line, rows, numbers, mark)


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
        shares = {each: _numeric_share(_split(line, each, index + 1)) for each in _SEPARATORS}
        best = max(shares, key=shares.__getitem__)  # "400,0 12,5" is two numbers, not 400, a word and 5
        if shares[best] > 0.5:
            return index, best
    raise BrdfError("found no rows of numbers: too few rows, or not a table")


def _numeric_share(cells: list[str]) -> float:
    numeric = [is_number(cell) for cell in cells if cell.strip()]
    return sum(numeric) / len(numeric) if len(numeric) >= 2 and numeric[0] else 0


def _header(lines: list[str], start: int, first: int, separator: str, width: int) -> tuple[list[str] | None, int]:
    """The last row of names above the numbers, joined with a row of units if one lies between."""
    units: list[str] = []
    comment: tuple[list[str] | None, int] = None, first + 1
    bare_units = comment
    for index in reversed(range(start, first)):
        line = lines[index].strip(" ")
        text = re.sub(r"\s+(?=[(\[])", "", line) if separator == " " else line
        cells = [cell.strip() for cell in _split(text.lstrip("#"), separator, index + 1)]
        if not cells:
            continue
        if line.startswith("#"):
            comment = (cells, index + 1) if len(cells) == width and not comment[0] else comment
        elif is_number(cells[0]) and separator in line and (len(cells) > 1 or separator != " "):
            for cell in [*cells, *[""] * (width - len(cells))]:  # a first row with a mistake in it is no title
                checked_numeral(cell, index + 1, "a value")
        elif not units and all(map(_UNIT.fullmatch, cells)):
            units = cells
            bare_units = (cells, index + 1) if len(cells) == width else bare_units
        elif len(cells) >= width:
            units += [""] * len(cells)
            return [f"{name} ({unit})" if unit else name for name, unit in zip(cells, units, strict=False)], index + 1
    return comment if comment[0] else bare_units
