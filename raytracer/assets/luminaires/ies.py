"""IES LM-63, from 1986 to 2019."""

import re
from dataclasses import replace

from raytracer.assets.luminaires.photometry import Luminaire, from_type_a_or_b, from_type_c
from raytracer.assets.luminaires.stream import NumberStream
from raytracer.assets.reading import BadFile, quoted

_KINDS = {1: "C", 2: "B", 3: "A"}


def read_ies(lines: list[str], tilt_line: int) -> Luminaire:
    """`tilt_line` is the place of `TILT=` in `lines`."""
    numbers = NumberStream((line.replace(",", " ") for line in lines[tilt_line + 1 :]), tilt_line + 2)
    warnings = _skip_tilt_table(lines[tilt_line].partition("=")[2].strip(), numbers)
    _lamps, _lumens, multiplier = numbers.take(3, "header")
    vertical_count = numbers.take_count("number of vertical angles")
    horizontal_count = numbers.take_count("number of horizontal angles")
    code, _unit, _width, _length, _height, ballast, ballast_lamp, _watts = numbers.take(8, "header")
    if code not in _KINDS:
        raise BadFile(f"the photometric type is {code:g}, not 1 (C), 2 (B) or 3 (A)")
    vertical = numbers.take(vertical_count, "vertical angles")
    horizontal = numbers.take(horizontal_count, "horizontal angles")
    candela = numbers.take(vertical_count * horizontal_count, "intensities").reshape(horizontal_count, vertical_count)
    numbers.finish()

    candela *= multiplier * ballast
    # From 1995 on, this field is unused or holds a code.
    if not re.search(r"LM-?63\W*(1995|95|20\d\d)|IESNA\W*(1995|95)", " ".join(lines[:tilt_line]).lstrip()[:40].upper()):
        candela *= ballast_lamp or 1
    if _KINDS[code] == "C":
        return replace(from_type_c(vertical, horizontal, candela), warnings=warnings)
    return replace(from_type_a_or_b(_KINDS[code], vertical, horizontal, candela), warnings=warnings)


def _skip_tilt_table(place: str, numbers: NumberStream) -> tuple[str, ...]:
    """It says how the lamp's output changes when the luminaire is tilted. Returns the warning that this calls for."""
    if place.upper() in ("NONE", ""):
        return ()
    if place.upper() != "INCLUDE":
        return (f"its tilt table in {quoted(place)} is not applied, so the lamp is as bright however it is aimed",)
    numbers.take(1, "tilt table")
    count = numbers.take_count("number of tilt angles")
    angles, factors = numbers.take(2 * count, "tilt table").reshape(2, count)
    worst = abs(factors - 1).argmax()
    change = f"tilted by {angles[worst]:g}°, the real lamp gives {factors[worst]:.1%} of this light"
    return () if factors[worst] == 1 else (f"its tilt table is not applied: {change}",)
