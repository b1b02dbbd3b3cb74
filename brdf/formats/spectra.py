"""Spectra in text files: wavelengths in one column, values in another."""

import re
from pathlib import Path

import numpy as np

from brdf.colour import Spectrum
from brdf.errors import BrdfError, LineError
from brdf.formats.headings import NANOMETRES, nanometres_per_unit, split_unit, wavelength_unit
from brdf.formats.sheets import Sheet, lines_of, read_sheet, reading

_NO_WAVELENGTH = re.compile(r"wave ?number|wellenzahl|frequen|1/cm|\bcm\^?[-−⁻]|\b(ev|[tg]?hz)\b", re.IGNORECASE)
_WAVELENGTH = re.compile("wavelength|lambda|wl")  # whatever follows
_COUNTER = re.compile(r"index|idx|id|n|no|nr|row|pixel|channel|unnamed0")


def read(path: str | Path, column: str | int | None) -> Spectrum:
    with reading(path) as data:
        sheet = read_sheet(lines_of(data))
        if len(sheet.lines) < 2:
            raise BrdfError("too few rows: a spectrum needs two or more")
        names = sheet.header or [""] * sheet.width
        filled = [i for i in range(sheet.width) if sheet.holds_numbers(i)]
        counters = filled[:1] if len(filled) > 2 and _counts_rows(sheet.numbers(filled[0])) else []
        across = _wavelength_column(sheet, names, filled, counters)
        candidates = [i for i in filled if i != across and (column is not None or i not in counters)]
        values = sheet.numbers(_choose(names, candidates, column))
        wavelengths = sheet.numbers(across)
        if wavelengths.min() <= 0:
            raise LineError(sheet.lines[int(wavelengths.argmin())], "a wavelength must be positive")
        order = np.argsort(wavelengths, kind="stable")
        for twice in order[1:][np.diff(wavelengths[order]) == 0][:1]:
            raise LineError(sheet.lines[twice], f"the wavelength {wavelengths[twice]:g} is given twice")
        unit = wavelength_unit(names[across]) or split_unit(names[across])[1]
        return Spectrum.of(wavelengths * nanometres_per_unit(wavelengths.max(), unit), values)


def _counts_rows(numbers: np.ndarray) -> bool:
    return bool(numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())


def _wavelength_column(sheet: Sheet, names: list[str], filled: list[int], counters: list[int]) -> int:
    """The one that is named so; or has a unit of length; or else the first that does not just number the rows."""
    named = [i for i in filled if wavelength_unit(names[i]) is not None or _WAVELENGTH.match(split_unit(names[i])[0])]
    lengths = [i for i in filled if split_unit(names[i])[1] in NANOMETRES]
    across = (named or lengths or filled[len(counters) :])[0]
    is_other_quantity = not lengths and _NO_WAVELENGTH.search(names[across])
    if is_other_quantity or _COUNTER.fullmatch(split_unit(names[across])[0]):
        cause = f"{names[across][:40]!r} is no wavelength; give a column named `wavelength`, in nm"
        raise LineError(sheet.header_line, cause)
    return across


def _choose(names: list[str], candidates: list[int], column: str | int | None) -> int:
    for count, index in enumerate(candidates, start=1):
        spellings = names[index].casefold(), split_unit(names[index])[0], str(count)
        if str(column).strip().casefold() in spellings or (column is None and len(candidates) == 1):
            return index
    offered = ", ".join(names[index] or str(count) for count, index in enumerate(candidates[:20], start=1))
    problem = "there are several columns of values" if column is None else f"there is no column {column!r}"
    raise BrdfError(f"{problem}; choose `column` from {offered}")
