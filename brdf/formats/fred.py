"""FRED's tabulated BSDF: a line of two numbers gives a mirror direction, and lines of three give f around it."""

import itertools
import re
from dataclasses import replace

import numpy as np

from brdf.directions import spherical
from brdf.errors import BrdfError, LineError
from brdf.formats.columns import interpret
from brdf.formats.numerals import to_numbers
from brdf.formats.options import Options
from brdf.formats.pbrt import words_of
from brdf.tables.samples import Samples

_CHOICES = {"angles": ("deg", "sin"), "bsdf": ("value", "log")}


def recognises(lines: list[str]) -> bool:
    return [word.lower() for word, _ in itertools.islice(words_of(lines), 2)] == ["type", "bsdf_data"]


def read(lines: list[str], options: Options) -> Samples:
    options.refuse("a FRED file", "columns", "angle_unit", "wavelength_unit", "quantity", "specular_azimuth")
    by_line = itertools.groupby(words_of(lines), lambda pair: pair[1])
    rows = [(number, [word.rstrip(",") for word, _ in words]) for number, words in by_line]
    if len(rows) < 4:
        raise BrdfError("too few rows; is the file cut off?")
    settings, scale = _settings(*rows[1])
    numbers, places = _samples(rows[2:])
    if settings["angles"] == "sin":
        numbers[:, :4] = np.column_stack([_from_cosines(numbers[:, i : i + 2], places) for i in (0, 2)])
    numbers[:, 4] = scale * (10 ** numbers[:, 4] if settings["bsdf"] == "log" else numbers[:, 4])
    numbers[:, 1] = numbers[:, 1] % 360 + 180  # the light stands opposite the mirror direction
    names = ["theta_l", "phi_l", "theta_v", "phi_v", "value"]
    samples = interpret(names, 5, numbers.T.__getitem__, places, rows[1][0], replace(options, angle_unit="degrees"))
    samples.facts["format"] = "FRED"
    samples.notices.append("the file is monochrome, so the surface is taken to be grey")
    return samples


def _settings(line: int, words: list[str]) -> tuple[dict[str, str], float]:
    settings = dict(re.findall(r"(\w+) ?= ?(\S+)", " ".join(words).lower()))
    if words[0].lower() != "format" or any(settings.get(name) not in each for name, each in _CHOICES.items()):
        raise LineError(line, "expected `format angles=deg bsdf=value scale=1`, where `sin` and `log` may also stand")
    return settings, to_numbers([settings.get("scale", "1")], [line], "scale")[0]


def _samples(rows: list[tuple[int, list[str]]]) -> tuple[np.ndarray, list[int]]:
    """The mirror direction, the scattered direction and the value of each sample; and the line that it stands on."""
    for line, words in rows:
        if len(words) not in (2, 3):
            hint = "; is the file cut off?" if line == rows[-1][0] else ""
            raise LineError(line, f"this row has {len(words)} values, but FRED's have two or three{hint}")
    if len(rows[0][1]) == 3:
        raise LineError(rows[0][0], "the first row must give the mirror direction, as two numbers")
    if len(rows[-1][1]) == 2:
        raise LineError(rows[-1][0], "no values follow this mirror direction; is the file cut off?")
    cells = [cell for _, words in rows for cell in [*words, "0"][:3]]
    numbers = to_numbers(cells, [line for line, _ in rows for _ in range(3)], "a value").reshape(-1, 3)
    is_sample = np.array([len(words) == 3 for _, words in rows])
    openings = np.maximum.accumulate(np.where(is_sample, 0, np.arange(len(rows))))
    places = [line for line, words in rows if len(words) == 3]
    return np.column_stack([numbers[openings, :2], numbers])[is_sample], places


def _from_cosines(cosines: np.ndarray, places: list[int]) -> np.ndarray:
    """Zenith angles and azimuths, from the direction cosines along x and y."""
    squared_heights = 1 - np.vecdot(cosines, cosines)
    for row in np.flatnonzero(squared_heights < -1e-3)[:1]:
        raise LineError(places[row], "with angles=sin, a direction is two direction cosines, but these are too large")
    return np.column_stack(spherical(np.column_stack([cosines, np.sqrt(np.maximum(squared_heights, 0))]))).round(2)
