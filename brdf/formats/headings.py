"""What the name of a column means."""

import re
import unicodedata
from typing import NamedTuple

from brdf.errors import BrdfError

NANOMETRES = {"nm": 1.0, "um": 1000.0}
_UNITS = {
    "degrees": "deg|degs|degree|degrees",
    "radians": "rad|radian|radians",
    "nm": "nm|nanometres?|nanometers?",
    "um": "um|microns?|micrometres?|micrometers?",
    "percent": "percent",
    "": "1 sr|sr 1|per sr|sr",
}
_SYMBOLS = {"θ": " theta ", "φ": " phi ", "λ": " lambda ", "δ": " delta ", "μ": "u", "°": " deg ", "%": " percent "}
_VIEWER = "v|view|viewer|viewing|r|refl|reflected|reflection|o|out|outgoing|scatter|scattered|detector"
_LIGHT = "l|light|i|in|inc|incident|incidence|incoming|source|illumination"
_SIDES = {"v": _VIEWER, "l": _LIGHT, "h": "h|half", "d": "d|diff|difference"}
_ANGLES = {"theta": "theta|zenith|polar", "phi": "phi|azimuth", "elevation": "elevation|elev"}
_ROLES = {
    f"{angle}_{side}": f"({names})({sides})(angle)?|({sides})({names})(angle)?"
    for angle, names in _ANGLES.items()
    for side, sides in _SIDES.items()
    if angle != "elevation" or side in "vl"
} | {
    "relative_azimuth": "(relative|rel|delta|d)?(azimuth|phi)(rel|relative)?|raa",
    "wavelength": "wavelengths?|lambda|wl",
    "value": "value|values|brdf|bsdf|f|fr",
    "pi_f": "brf|reflectancefactor|pif",
    "f_cos": "(f|brdf)cos(theta)?",
    "r": "r|red",
    "g": "g|green",
    "b": "b|blue",
    "x": "x",
    "y": "y",
    "z": "z",
    "skip": "skip|",
}


class Heading(NamedTuple):
    role: str  # a key of _ROLES, "band" or "unknown"
    unit: str
    band: float = 0.0


def split_unit(name: str) -> tuple[str, str]:
    """A name in lower-case letters and digits alone, and the unit at its end."""
    text = unicodedata.normalize("NFKC", name[:200]).casefold()
    text = "".join(_SYMBOLS.get(letter, letter) for letter in text)
    text = " ".join(re.findall(r"\d+(?:[.,]\d+)?|[a-z]+", text))
    for unit, spellings in _UNITS.items():
        if found := re.fullmatch(rf"(.*?)(?: in)?(?:^| )(?:{spellings})", text):
            return found[1].replace(" ", ""), unit
    return text.replace(" ", ""), ""


def heading_of(name: str) -> Heading:
    word, unit = split_unit(name)
    if found := re.fullmatch(r"(?:f|brdf|value)?(\d+(?:[.,]\d+)?)", word):
        return Heading("band", unit, float(found[1].replace(",", ".")))
    if re.fullmatch("(theta|phi)s", word):
        raise BrdfError(
            f"{name!r} is the source in textbooks but the scattered direction in ASTM files. Name it "
            f"{word[:-1]}_l for the light or {word[:-1]}_v for the viewer, in the header or with `columns`"
        )
    if not word and unit in NANOMETRES:
        return Heading("wavelength", unit)
    if re.fullmatch("|".join(_ANGLES.values()), word) and re.search(r"[_ ]in\s*[(\[]", name, re.IGNORECASE):
        word += "in"  # "theta_in (deg)" is incoming; "theta in degrees" is not
    return Heading(next((role for role, names in _ROLES.items() if re.fullmatch(names, word)), "unknown"), unit)


def nanometres_per_unit(largest: float, unit: str | None) -> float:
    """Without a unit, wavelengths under 100 are micrometres: no BRDF is measured at a few nanometres."""
    return NANOMETRES.get(unit or "", 1000.0 if largest < 100 else 1.0)
