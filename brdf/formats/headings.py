"""What the name of a column means."""

import re
import unicodedata
from typing import NamedTuple

from brdf.errors import BrdfError

NANOMETRES = {"nm": 1.0, "um": 1000.0, "angstroms": 0.1, "mm": 1e6, "m": 1e9}
_UNITS = {
    "degrees": "deg|degs|degree|degrees",
    "radians": "rad|radian|radians",
    "nm": "nm|nanometres?|nanometers?",
    "um": "um|microns?|micrometres?|micrometers?",
    "angstroms": "angstro(?:e)?ms?",
    "percent": "percent",
    "": "1 sr|sr 1|per sr|sr",
}
_SYMBOLS = {"θ": " theta ", "φ": " phi ", "λ": " lambda ", "δ": " delta ", "μ": "u", "°": " deg ", "%": " percent "}
# In English, German, French, Spanish, Italian, Portuguese, Dutch and Swedish, without accents.
_WAVELENGTH = (
    "wavelengths?|wavelen|wave|wvl|wl|lambda|wellenlae?nge|longueurdonde|longituddeonda|lunghezzadonda"
    "|comprimentodeonda|golflengte|vaglangd"
)
# Units that are units only after such a name.
_LENGTHS = {"a": "angstroms", "aa": "angstroms", "mm": "mm", "m": "m", "metres": "m", "meters": "m"}
_VIEWER = "v|view|viewer|viewing|r|refl|reflected|reflection|o|out|outgoing|scatter|scattered|detector|det|sensor"
_LIGHT = "l|light|i|in|inc|incident|incidence|incoming|source|src|illumination|sun|solar"
_SIDES = {"v": _VIEWER, "l": _LIGHT, "h": "h|half", "d": "d|diff|difference"}
_ANGLES = {"theta": "theta|zenith|zen|polar", "phi": "phi|azimuth|azi|az", "elevation": "elevation|elev"}
_ROLES = {
    f"{angle}_{side}": f"({names})({sides})(angle)?|({sides})({names})(angle)?"
    for angle, names in _ANGLES.items()
    for side, sides in _SIDES.items()
    if angle != "elevation" or side in "vl"
} | {
    "relative_azimuth": "(relative|rel|delta|d)?(azimuth|phi)(rel|relative)?|raa",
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

_ABBREVIATIONS = {
    "theta_l": "(src|source|light)z|sza",
    "phi_l": "(src|source|light)a|saa",
    "theta_v": "(view|det)z|vza",
    "phi_v": "(view|det)a|vaa",
}


class Heading(NamedTuple):
    role: str  # a key of _ROLES, "wavelength", "band" or "unknown"
    unit: str
    band: float = 0.0


def split_unit(name: str) -> tuple[str, str]:
    """A name in lower-case letters and digits alone, and the unit at its end."""
    text = unicodedata.normalize("NFKC", name[:200]).casefold()
    text = re.sub(r"(?<![a-z])å(?![a-z])", " angstroms ", text)
    text = re.sub(r"(/|\bper )\s*([nuμ]m)\b", r" per\2", text)  # W/nm is no length
    letters = unicodedata.normalize("NFD", text)
    text = "".join(_SYMBOLS.get(letter, letter) for letter in letters if not unicodedata.combining(letter))
    text = " ".join(re.findall(r"\d+(?:[.,]\d+)?|[a-z]+", text))
    for unit, spellings in _UNITS.items():
        if found := re.fullmatch(rf"(.*?)(?: in)?(?:^| )(?:{spellings})", text):
            return found[1].replace(" ", ""), unit
    return text.replace(" ", ""), ""


def wavelength_unit(name: str) -> str | None:
    """For the name of a column of wavelengths: its unit, which may be "". For any other, None."""
    word, unit = split_unit(name)
    if not word and unit in NANOMETRES:
        return unit
    found = re.fullmatch(rf"(?:{_WAVELENGTH})(?:in)?({'|'.join(_LENGTHS)})?", word)
    return _LENGTHS.get(found[1], unit) if found else None


def heading_of(name: str) -> Heading:
    word, unit = split_unit(name)
    if found := re.fullmatch(r"(?:f|brd?f|value)?(\d+(?:[.,]\d+)?)", word):
        return Heading("band", unit, float(found[1].replace(",", ".")))
    if re.fullmatch("(theta|phi)s", word):
        raise BrdfError(
            f"{name!r} is the source in textbooks but the scattered direction in ASTM files. Name it "
            f"{word[:-1]}_l for the light or {word[:-1]}_v for the viewer, in the header or with `columns`"
        )
    if (length := wavelength_unit(name)) is not None:
        return Heading("wavelength", length)
    if re.fullmatch("|".join(_ANGLES.values()), word) and re.search(r"[_ ]in\s*[(\[]", name, re.IGNORECASE):
        word += "in"  # "theta_in (deg)" is incoming; "theta in degrees" is not
    spellings = [*_ROLES.items(), *_ABBREVIATIONS.items()]
    return Heading(next((role for role, names in spellings if re.fullmatch(names, word)), "unknown"), unit)


def nanometres_per_unit(largest: float, unit: str | None) -> float:
    """Without a unit, wavelengths under 100 are micrometres, and under 0.001 metres: no light is shorter."""
    return NANOMETRES[unit if unit in NANOMETRES else "m" if largest < 1e-3 else "um" if largest < 100 else "nm"]
