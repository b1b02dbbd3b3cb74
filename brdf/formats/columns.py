"""Tables with one sample a row: CSV and its relatives, both ways."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from brdf.colour import observer
from brdf.errors import BrdfError, LineError
from brdf.formats.headings import Heading, heading_of, nanometres_per_unit, split_unit
from brdf.formats.options import Options
from brdf.formats.sheets import read_sheet
from brdf.models.table import AXIS_NAMES, HALF_VECTOR, PLAIN, Table
from brdf.tables.samples import Samples, distinct_rows, gather_bands

_EXAMPLE = "theta_v, phi_v, theta_l, phi_l, wavelength, value"
_ADVICE = f"Name the columns like {_EXAMPLE}, in the header or with `columns` (where `skip` passes over one)"
_MOST_ROWS = 1_000_000  # what a spreadsheet opens
_QUANTITY = re.compile(
    r"(?<![a-z])((?P<factor>brfs?|reflectance.factors?)|b[rs]df|1/sr|per.sr|sr\^?-1|f.?cos)(?![a-z])", re.IGNORECASE
)
_QUANTITY_COLUMNS = "f", "fr", "brdf", "bsdf", "brf", "reflectancefactor", "pif"
_ANGLES = "theta", "phi", "elevation", "relative"


def read(lines: list[str], options: Options) -> Samples:
    sheet = read_sheet(lines)
    if not (options.columns or sheet.header):
        raise LineError(sheet.lines[0], f"there is no header; add one, or give `columns`, such as {_EXAMPLE}")
    names = list(options.columns or sheet.header or ())
    is_settled = options.quantity or any(split_unit(name)[0] in _QUANTITY_COLUMNS for name in names)
    announced = None if is_settled else _announces_factors(lines[: sheet.lines[0] - 1], sheet.header_line)
    if announced:
        options = replace(options, quantity="pi_f")
    samples = interpret(names, sheet.width, sheet.numbers, sheet.lines, sheet.header_line, options, is_plain=True)
    samples.facts["format"] = "columns of text"
    if announced and announced != sheet.header_line:
        samples.notices.append(f"line {announced} calls the values reflectance factors, so they were divided by π")
    return samples


def _announces_factors(preamble: list[str], header_line: int) -> int | None:
    """The line which says that the values are π·f. The header has the first word, and then the titles from the top."""
    for number in sorted(range(1, len(preamble) + 1), key=lambda number: number != header_line):
        if found := _QUANTITY.search(preamble[number - 1]):
            return number if found["factor"] else None
    return None


def interpret(
    names: list[str],
    width: int,
    numbers: Callable[[int], np.ndarray],
    lines: Sequence[int] | None,
    header_line: int,
    options: Options,
    is_plain: bool = False,
) -> Samples:
    """Turn named columns into samples. `numbers` fetches a column; `lines` says where each row stands."""
    try:
        if len(names) != width:
            raise BrdfError(f"{len(names)} columns are named, but the rows have {width}")
        headings = [heading_of(name) for name in names]
        places = _places(names, headings, strict=options.columns is not None)
    except BrdfError as error:
        raise (LineError(header_line, str(error)) if lines else error) from None
    angles = {role: numbers(i) for role, i in places.items() if role.startswith(_ANGLES)}
    units = {role: options.angle_unit or headings[places[role]].unit for role in angles}
    wavelength = numbers(places["wavelength"]) if "wavelength" in places else None
    keys = [*angles.values(), *([] if wavelength is None else [wavelength])]
    ignored = _not_understood(names, headings)
    if ignored and len(distinct_rows(np.column_stack(keys))[0]) < len(keys[0]):
        cause = f"some rows differ only in columns that are not understood: {ignored}. {_ADVICE}"
        raise LineError(header_line, cause) if lines else BrdfError(cause)
    if is_plain and lines:
        _refuse_cut_off(keys, lines[-1])
    layout = HALF_VECTOR if "theta_h" in angles else PLAIN
    geometry = _geometry(_in_degrees(angles, units, lines), layout, options.specular_azimuth)

    bands = [i for i, heading in enumerate(headings) if heading.role == "band"]
    roles = _value_roles(places)
    values = np.column_stack([numbers(i) for i in bands or [places[role] for role in roles]])
    if roles == ("x", "y", "z") and not bands:
        values = values @ observer().xyz_to_rgb.T
    quantity = options.quantity or (roles[0] if roles in (("pi_f",), ("f_cos",)) else "f")
    wavelengths = None
    if bands:
        given = [headings[i] for i in bands]
        largest = max(each.band for each in given)
        wavelength = np.array([e.band * nanometres_per_unit(largest, options.wavelength_unit or e.unit) for e in given])
        wavelengths = np.sort(wavelength).round(6)
        values = values[:, np.argsort(wavelength)]
    elif wavelength is not None:
        unit = options.wavelength_unit or headings[places["wavelength"]].unit
        wavelength = (wavelength * nanometres_per_unit(wavelength.max(), unit)).round(6)
        geometry, values, wavelengths = gather_bands(geometry, wavelength, values[:, 0])
    samples = _as_f(Samples(geometry, values, wavelengths, layout, may_be_grid=is_plain), quantity)
    if ignored:
        samples.notices.append(f"these columns were not used: {ignored}")
    return samples


def _value_roles(places: dict[str, int]) -> tuple[str, ...]:
    choices = ("value",), ("pi_f",), ("f_cos",), ("r", "g", "b"), ("x", "y", "z")
    return next((roles for roles in choices if all(role in places for role in roles)), ())


def _not_understood(names: list[str], headings: list[Heading]) -> str:
    unknown = [name[:40] for name, heading in zip(names, headings, strict=True) if heading.role == "unknown"]
    return ", ".join(unknown[:10])


def _places(names: list[str], headings: list[Heading], strict: bool) -> dict[str, int]:
    places: dict[str, int] = {}
    for i, heading in enumerate(headings):
        if heading.role in places:
            raise BrdfError(f"the columns {names[places[heading.role]]!r} and {names[i]!r} mean the same")
        if heading.role not in ("band", "skip", "unknown"):
            places[heading.role] = i
    unknown = _not_understood(names, headings)
    not_known = f" (not understood: {unknown})" if unknown else ""
    if strict and unknown:
        raise BrdfError(f"these names for columns are not understood: {unknown}. {_ADVICE}")
    for side in "hd" if "theta_h" in places else "vl":
        if f"theta_{side}" not in places and f"elevation_{side}" not in places:
            raise BrdfError(f"there is no column theta_{side}{not_known}. {_ADVICE}")
    has_bands = any(heading.role == "band" for heading in headings)
    roles = _value_roles(places)
    if not (has_bands or roles):
        raise BrdfError(f"there is no column of values{not_known}. {_ADVICE}")
    if (has_bands and roles) or ("wavelength" in places and len(roles) != 1):
        raise BrdfError("give a wavelength column and one value column, or a column for each wavelength, not both")
    if "relative_azimuth" in places and places.keys() & {"phi_v", "phi_l"} and not {"phi_v", "phi_l"} <= places.keys():
        raise BrdfError(f"it is unclear whose azimuth {names[places['relative_azimuth']]!r} is. {_ADVICE}")
    return places


def _refuse_cut_off(keys: list[np.ndarray], last_line: int) -> None:
    """Rows that run through a grid in order, but stop short of its end, have lost their tail."""
    rows = len(keys[0])
    index = np.zeros(rows)
    sizes = []
    for key in sorted(keys, key=lambda key: np.count_nonzero(np.diff(key))):
        _, firsts, inverse = np.unique(key, return_index=True, return_inverse=True)
        index = index * len(firsts) + np.argsort(np.argsort(firsts))[inverse]
        sizes.append(len(firsts))
    if rows < math.prod(sizes) and (index == np.arange(rows)).all():
        cause = f"the file looks cut off: its grid stops after {rows:,} of {math.prod(sizes):,} rows"
        raise LineError(last_line, cause)


def _in_degrees(
    angles: dict[str, np.ndarray], units: dict[str, str], lines: Sequence[int] | None
) -> dict[str, np.ndarray]:
    stated = {unit for unit in units.values() if unit in ("degrees", "radians")}
    largest = max(np.abs(each).max() for each in angles.values())
    if not stated and largest <= 2 * np.pi + 0.01:
        raise BrdfError(
            f"the angle unit is unclear: no angle exceeds {largest:g}, which suits radians and degrees alike. "
            "Give `angle_unit`, or write the unit in the header, as in theta_v (rad)"
        )
    usual = stated.pop() if len(stated) == 1 else "degrees"
    converted = {}
    for role, given in angles.items():
        unit = units[role] if units[role] in ("degrees", "radians") else usual
        # Rounding undoes the few decimals with which files write π.
        degrees = np.degrees(given).round(3) if unit == "radians" else given
        limit = 90.1 if role.startswith("theta") else 180.1 if role.startswith("elevation") else 720.1
        wrong = (np.abs(degrees) > limit) | (role.startswith("elevation") & (degrees < 0))
        for row in np.flatnonzero(wrong)[:1]:
            place = "lies below the surface" if limit < 720 else "is no azimuth"
            cause = f"{role} = {given[row]:g} {unit} {place}; check `angle_unit` and the order of the columns"
            raise LineError(lines[row], cause) if lines else BrdfError(cause)
        converted[role.replace("elevation", "theta")] = 90 - degrees if role.startswith("elevation") else degrees
    return converted


def _geometry(angles: dict[str, np.ndarray], layout: str, specular_azimuth: float | None) -> np.ndarray:
    """The layout's four angles for each row. A negative zenith angle lies on the far side of the normal."""
    names = AXIS_NAMES[layout]
    zero = np.zeros_like(angles[names[0]])
    geometry = np.column_stack([angles.get(name, zero) for name in names])
    if layout == PLAIN:
        has_azimuths = bool(angles.keys() & {"phi_v", "phi_l"})
        if not has_azimuths:
            geometry[:, 3] = -angles.get("relative_azimuth", zero)
        # A scan without azimuths has its highlight at positive angles.
        usual = 180 if has_azimuths or "relative_azimuth" in angles else 0
        if (usual if specular_azimuth is None else specular_azimuth) == 0:
            geometry[:, 1] += 180
    geometry[:, 1::2] = ((geometry[:, 1::2] + 180 * (geometry[:, ::2] < 0)) % 360).round(7) % 360
    geometry[:, ::2] = np.minimum(np.abs(geometry[:, ::2]), 90)
    return geometry


def _as_f(samples: Samples, quantity: str) -> Samples:
    if quantity != "f_cos":
        return replace(samples, values=samples.values / (np.pi if quantity == "pi_f" else 1))
    cosine = samples.directions()[1][:, 2]
    kept = cosine > 1e-3  # at the horizon, f · cos says nothing about f
    return replace(samples, angles=samples.angles[kept], values=samples.values[kept] / cosine[kept, None])


def write(table: Table, path: Path) -> None:
    """One row a value or, where that would make too many, one column a wavelength."""
    axes = list(table.axes)
    if table.wavelengths is None:
        colour = ["r", "g", "b"] if table.values.shape[-1] == 3 else ["value"]
    elif table.values.size > _MOST_ROWS:
        colour = [f"{band:.8g}nm" for band in table.wavelengths]
    else:
        colour = ["wavelength", "value"]
        axes = [*axes, table.wavelengths]
    with path.open("w", encoding="ascii", newline="") as file:
        file.write(",".join([*AXIS_NAMES[table.layout], *colour]) + "\n")
        for first, values in zip(axes[0], table.values, strict=True):
            keys = np.stack(np.meshgrid([first], *axes[1:], indexing="ij"), axis=-1).reshape(-1, len(axes))
            np.savetxt(file, np.column_stack([keys, values.reshape(len(keys), -1)]), "%.8g", ",")
