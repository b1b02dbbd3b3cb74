"""Spectra in text files: wavelengths in one column, values in another."""

from pathlib import Path

import numpy as np

from brdf.colour import Spectrum
from brdf.errors import BrdfError, LineError
from brdf.formats.headings import nanometres_per_unit, split_unit
from brdf.formats.sheets import lines_of, read_sheet, reading


def read(path: str | Path, column: str | int | None) -> Spectrum:
    with reading(path) as data:
        sheet = read_sheet(lines_of(data))
        names = sheet.header or [""] * sheet.width
        words, units = zip(*map(split_unit, names), strict=True)
        filled = [i for i in range(sheet.width) if sheet.holds_numbers(i)]
        named = [i for i in filled if words[i].startswith(("wavelength", "lambda", "wl")) or units[i] in ("nm", "um")]
        across = (named or filled)[0]
        chosen = _choose(names, [i for i in filled if i != across], column)
        wavelengths = sheet.numbers(across)
        values = sheet.numbers(chosen)
        if len(wavelengths) < 2:
            raise BrdfError("too few rows: a spectrum needs two or more")
        if units[chosen] == "percent" and "%" not in sheet.rows[0][chosen]:
            values /= 100
        if wavelengths.min() <= 0:
            raise LineError(sheet.lines[int(wavelengths.argmin())], "a wavelength must be positive")
        order = np.argsort(wavelengths, kind="stable")
        for twice in order[1:][np.diff(wavelengths[order]) == 0][:1]:
            raise LineError(sheet.lines[twice], f"the wavelength {wavelengths[twice]:g} is given twice")
        return Spectrum.of(wavelengths * nanometres_per_unit(wavelengths.max(), units[across]), values)


def _choose(names: list[str], candidates: list[int], column: str | int | None) -> int:
    for count, index in enumerate(candidates, start=1):
        spellings = names[index].casefold(), split_unit(names[index])[0], str(count)
        if str(column).strip().casefold() in spellings or (column is None and len(candidates) == 1):
            return index
    offered = ", ".join(names[index] or str(count) for count, index in enumerate(candidates[:20], start=1))
    problem = "there are several columns of values" if column is None else f"there is no column {column!r}"
    raise BrdfError(f"{problem}; choose `column` from {offered}")
