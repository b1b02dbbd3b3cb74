"""pbrt-v2's `.brdf`: a stream of numbers. The count of bands, the bands, then θl φl θv φv and one f a band."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from brdf.errors import LineError
from brdf.formats.columns import interpret
from brdf.formats.numerals import to_numbers
from brdf.formats.options import Options
from brdf.models.measured import MAX_BANDS
from brdf.tables.samples import Samples


def words_of(lines: list[str]) -> Iterator[tuple[str, int]]:
    """Each word outside the comments, with the number of its line."""
    return ((word, number) for number, line in enumerate(lines, start=1) for word in line.partition("#")[0].split())


def recognises(lines: list[str]) -> bool:
    words = (word for word, _ in words_of(lines))
    try:
        count = int(next(words, ""))
        bands = [float(word) for word in itertools.islice(words, min(count, MAX_BANDS))]
    except ValueError:
        return False
    return len(bands) == count > 0 and all(100 <= band < 1e6 for band in bands) and bool((np.diff(bands) > 0).all())


def read(lines: list[str], options: Options) -> Samples:
    words, places = map(list, zip(*words_of(lines), strict=True))
    numbers = to_numbers(words, places, "a value")
    bands = int(numbers[0])
    start = bands + 1
    width = bands + 4
    if (len(numbers) - start) % width or len(numbers) == start:
        raise LineError(places[-1], f"the file is cut off: its last record lacks some of its {width} numbers")
    records = numbers[start:].reshape(-1, width)
    names = ["theta_l", "phi_l", "theta_v", "phi_v", *(f"{band:f} nm" for band in numbers[1:start])]
    options = replace(options, angle_unit=options.angle_unit or "radians")
    samples = interpret(names, width, lambda column: records[:, column], places[start::width], places[0], options)
    samples.facts["format"] = "pbrt-v2"
    return samples
