"""Makers' photometric files: IES LM-63 and EULUMDAT."""

import re
from pathlib import Path

from raytracer.assets.luminaires.eulumdat import read_eulumdat
from raytracer.assets.luminaires.ies import read_ies
from raytracer.assets.luminaires.photometry import Luminaire
from raytracer.assets.reading import BadFile, naming, read_text

__all__ = ["Luminaire", "load_luminaire"]


def load_luminaire(path: Path) -> Luminaire:
    """Read either format, told apart by content."""
    with naming(path):
        # Only descriptions hold letters beyond ASCII, and they are not used.
        lines = read_text(Path(path)).decode().split("\n")
        for number, line in enumerate(lines):
            if re.match(r" *TILT *=", line, re.IGNORECASE):
                return read_ies(lines, number)
        if len(lines) >= 6 and all(lines[field].strip().isdecimal() for field in (2, 3, 5)):
            return read_eulumdat(lines)
        raise BadFile("is cut off, or is neither an IES file (which has a `TILT=` line) nor EULUMDAT")
