"""Goniometer files in the style of ASTM E1392: `KEY text` lines, `VARS`, then rows."""

import re
from dataclasses import replace

import numpy as np

from brdf.errors import BrdfError, LineError
from brdf.formats.columns import interpret
from brdf.formats.options import Options
from brdf.formats.sheets import read_sheet
from brdf.tables.samples import Samples

_LONGEST_HEADER = 500


def _keys(lines: list[str]) -> dict[str, tuple[int, str]]:
    pairs = ((number, line.split(maxsplit=1)) for number, line in enumerate(lines[:_LONGEST_HEADER], start=1))
    return {words[0].upper(): (number, words[1].strip()) for number, words in pairs if len(words) == 2}


def recognises(lines: list[str]) -> bool:
    return bool(_keys(lines).keys() & {"VARS", "NUM_POINTS"})


def read(lines: list[str], options: Options) -> Samples:
    keys = _keys(lines)
    if "VARS" not in keys:
        raise BrdfError("this ASTM file has no VARS line; is it cut off?")
    header_line, listed = keys["VARS"]
    sheet = read_sheet(lines, header_line)
    promised = keys.get("NUM_POINTS", (0, ""))[1]
    if re.fullmatch(r"\d{1,12}", promised) and int(promised) != len(sheet.lines):
        hint = "; is it cut off?" if int(promised) > len(sheet.lines) else ""
        raise LineError(sheet.lines[-1], f"NUM_POINTS is {promised}, but the file has {len(sheet.lines)} rows{hint}")
    # Here s is the scattered direction.
    names = [re.sub(r"^(theta|phi)_s", r"\1_v", name.strip().lower()) for name in re.split("[,;\t]", listed)]
    names = list(filter(None, names))
    if len(names) == sheet.width - 1 and "phi_v" not in names:  # the Mini-Diff leaves it out of its list
        names.insert(3, "phi_v")
    names = list(options.columns or names)
    if not options.angle_unit:
        zeniths = [sheet.numbers(i) for i, name in enumerate(names[: sheet.width]) if name.startswith("theta")]
        in_degrees = any(np.abs(each).max() > np.pi for each in zeniths)
        options = replace(options, angle_unit="degrees" if in_degrees else "radians")
    samples = interpret(names, sheet.width, sheet.numbers, sheet.lines, header_line, options)
    samples.facts["format"] = "ASTM"
    if "SAMPLE_NAME" in keys:
        samples.facts["description"] = keys["SAMPLE_NAME"][1][:200]
    return samples
