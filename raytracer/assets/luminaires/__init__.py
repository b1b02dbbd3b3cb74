"""Makers' photometric files: IES LM-63 and EULUMDAT."""

import re
from dataclasses import replace
from pathlib import Path

from raytracer.assets.luminaires.eulumdat import read_eulumdat
from raytracer.assets.luminaires.ies import read_ies
from raytracer.assets.luminaires.photometry import Luminaire
from raytracer.assets.reading import BadFile, naming, printable, read_text

__all__ = ["Luminaire", "load_luminaire"]


def load_luminaire(path: Path) -> Luminaire:
    """Read either format, told apart by content."""
    with naming(path):
        luminaire = _read(read_text(Path(path)).decode().split("\n"))
    return replace(luminaire, warnings=tuple(printable(f"{Path(path).name}: {text}") for text in luminaire.warnings))


def _read(lines: list[str]) -> Luminaire:
    for number, line in enumerate(lines):
        if re.match(r" *TILT *=", line, re.IGNORECASE):
            return read_ies(lines, number)
    if len(lines) >= 6 and all(lines[field].strip().isdecimal() for field in (2, 3, 5)):
        return read_eulumdat(lines)
    raise BadFile("is cut off, or is neither an IES file (which has a `TILT=` line) nor EULUMDAT")
