"""The universal BRDF format of the BiRD project: JSON, with one list for each variable."""

import json
from typing import Any

import numpy as np

from brdf.errors import BrdfError, LineError
from brdf.formats.columns import interpret
from brdf.formats.options import Options
from brdf.tables.samples import Samples

_REQUIRED = "theta_i", "phi_i", "theta_r", "phi_r", "BRDF"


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
    used = [*_REQUIRED, *[name for name in ("wavelength_i", "wavelength_r") if name in data][:1]]
    columns = [_values(name, data[name]) for name in used]
    count = len(columns[4])
    for name, column in zip(used, columns, strict=True):
        if len(column) not in (1, count):
            raise BrdfError(f"{name} has {len(column)} values, but BRDF has {count}")
    names = [f"{name} ({data[name].get('unit', '')})" for name in used]
    names[4:] = ["value", *(f"wavelength ({data[name].get('unit', '')})" for name in used[5:])]
    samples = interpret(names, len(names), lambda column: np.broadcast_to(columns[column], count), None, 0, options)
    samples.facts["format"] = "BiRD JSON"
    if data.keys() & {"polarization_i", "polarization_r"}:
        samples.notices.append("the polarisations that were measured at each geometry were averaged")
    return samples


def _values(name: str, variable: Any) -> np.ndarray:
    values = variable.get("values") if isinstance(variable, dict) else None
    if not isinstance(values, list) or not values:
        raise BrdfError(f"too few rows: {name} needs a list of `values`")
    for place, value in enumerate(values, start=1):
        if type(value) not in (int, float) or not abs(value) < 1e300:
            raise BrdfError(f"value {place} of {name} is {json.dumps(value)[:40]}, which is not a finite number")
    return np.array(values, float)
