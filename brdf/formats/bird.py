"""The universal BRDF format of the BiRD project: JSON, with one list for each variable."""

import json
from typing import Any

import numpy as np

from brdf.errors import BrdfError, LineError
from brdf.formats.columns import interpret
from brdf.formats.headings import nanometres_per_unit, split_unit, wavelength_unit
from brdf.formats.options import Options
from brdf.formats.polarisation import UNPOLARISED, unpolarised
from brdf.tables.samples import Samples, averaged, distinct_rows

_REQUIRED = "theta_i", "phi_i", "theta_r", "phi_r", "BRDF"
_POLARISATIONS = "polarization_i", "polarization_r"
_KNOWN = *_REQUIRED, *_POLARISATIONS, "wavelength_i", "wavelength_r", "uBRDF"
_STATES = {"s": [1, 1, 0, 0], "p": [1, -1, 0, 0], "u": [1, 0, 0, 0]}
_SAME_WAVELENGTH = 1  # nm
_REPEATABILITY = 0.05  # how far repeated rows may lie from their mean, on average


def recognises(lines: list[str]) -> bool:
    return next(line for line in lines if line.strip()).lstrip().startswith("{")


def read(lines: list[str], options: Options) -> Samples:
    options.refuse("a BiRD file", "columns")
    try:
        data = json.loads("\n".join(lines)).get("data")
    except json.JSONDecodeError as error:
        raise LineError(error.lineno, f"the JSON is damaged or cut off: {error.msg}") from None
    except (RecursionError, ValueError):
        raise BrdfError("the JSON is nested too deeply, or holds an endless number") from None
    if missing := [name for name in _REQUIRED if not isinstance(data, dict) or name not in data]:
        raise BrdfError(f"this JSON is no BiRD BRDF: `data` lacks {', '.join(missing)}")
    if split_unit(unit := _unit(data["BRDF"]))[0] or "%" in unit:
        raise BrdfError(f"the unit of BRDF must be 1/sr, not {unit[:40]!r}")
    values = _values("BRDF", data["BRDF"])
    count = len(values)
    columns = {f"{name} ({_unit(data[name])})": _each(name, _values(name, data[name]), count) for name in _REQUIRED[:4]}
    columns |= _wavelength_column(data, count)
    keys, groups = distinct_rows(np.column_stack(list(columns.values())))
    sources, analysers = (_stokes_vectors(name, data.get(name), count) for name in _POLARISATIONS)
    repeats = distinct_rows(np.column_stack([groups, sources, analysers]))[1]
    notices = _check_other_variables(data, repeats, values)
    if data.keys() & _POLARISATIONS:
        values, is_balanced = unpolarised(groups, values, sources, analysers)
        is_polarised = "polarization_i lacks its opposite at some geometries, so f there is that for polarised light"
        notices.append("the polarisations were combined into f for unpolarised light" if is_balanced else is_polarised)
    else:
        keys = keys[groups]
    rows = np.column_stack([keys, values])
    samples = interpret([*columns, "value"], rows.shape[1], rows.T.__getitem__, None, 0, options)
    samples.facts["format"] = "BiRD JSON"
    samples.notices += notices
    return samples


def _wavelength_column(data: dict[str, Any], count: int) -> dict[str, np.ndarray]:
    columns = {}
    in_nanometres = []
    for name in filter(data.__contains__, ("wavelength_r", "wavelength_i")):
        given = _each(name, _values(name, data[name]), count)
        heading = f"wavelength ({_unit(data[name])})"
        columns = {heading: given}
        in_nanometres.append(given * nanometres_per_unit(given.max(), wavelength_unit(heading)))
    if len(in_nanometres) == 2:
        for row in np.flatnonzero(np.abs(np.subtract(*in_nanometres)) > _SAME_WAVELENGTH)[:1]:
            raise BrdfError(
                f"value {row + 1} of wavelength_r differs from wavelength_i, so the data are bispectral. A BRDF here "
                "cannot hold fluorescence; keep only the rows in which the two are equal"
            )
    return columns


def _stokes_vectors(name: str, variable: Any, count: int) -> np.ndarray:
    """With an intensity of 1."""
    if variable is None:
        return np.broadcast_to(UNPOLARISED, (count, 4))
    vectors = []
    for place, state in enumerate(_listed(name, variable), start=1):
        vector = _STATES.get(state.lower()) if isinstance(state, str) else state
        if not (isinstance(vector, list) and len(vector) == 4 and all(map(_is_finite, vector)) and vector[0] > 1e-30):
            raise BrdfError(f"value {place} of {name} is {json.dumps(state)[:40]}, not s, p, u or a Stokes vector")
        vectors.append(np.clip(np.array(vector, float) / float(vector[0]), -1, 1))
    return _each(name, np.array(vectors), count)


def _check_other_variables(data: dict[str, Any], repeats: np.ndarray, values: np.ndarray) -> list[str]:
    """Rows that differ only in a variable of the laboratory's own are averaged, unless it changes their f."""
    own = data.get("adhoc_variables")
    varying = {}
    for name, variable in (data | (own if isinstance(own, dict) else {})).items():
        given = variable.get("values") if isinstance(variable, dict) else None
        if name not in _KNOWN and isinstance(given, list) and len(given) == len(values):
            levels = np.unique([repr(each) for each in given], return_inverse=True)[1]
            if levels.any():
                varying[name[:40]] = levels
    means = averaged(repeats, values[:, None], repeats.max() + 1)[repeats, 0]
    is_unlike = np.abs(values - means).sum() > _REPEATABILITY * np.abs(values[np.bincount(repeats)[repeats] > 1]).sum()
    for name, levels in varying.items():
        if is_unlike and len(distinct_rows(np.column_stack([repeats, levels]))[0]) > repeats.max() + 1:
            raise BrdfError(f"rows that differ only in {name!r} have unlike values; keep the rows of one {name!r}")
    return [f"these variables change from row to row, but were not used: {', '.join(varying)[:200]}"] if varying else []


def _unit(variable: Any) -> str:
    return str(variable.get("unit", "")) if isinstance(variable, dict) else ""


def _each(name: str, values: np.ndarray, count: int) -> np.ndarray:
    """One for each row; a single one holds for all."""
    if len(values) not in (1, count):
        raise BrdfError(f"{name} has {len(values)} values, but BRDF has {count}")
    return np.broadcast_to(values, (count, *values.shape[1:]))


def _listed(name: str, variable: Any) -> list[Any]:
    values = variable.get("values") if isinstance(variable, dict) else None
    if not isinstance(values, list) or not values:
        raise BrdfError(f"too few rows: {name} needs a list of `values`")
    return values


def _is_finite(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e300


def _values(name: str, variable: Any) -> np.ndarray:
    values = _listed(name, variable)
    for place, value in enumerate(values, start=1):
        if not _is_finite(value):
            raise BrdfError(f"value {place} of {name} is {json.dumps(value)[:40]}, which is not a finite number")
    return np.array(values, float)
