"""A BRDF as a scene file would have it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from brdf.analytic import MODELS, Analytic
from brdf.base import Brdf
from brdf.colour import Spectrum
from brdf.models.formula import Formula
from brdf.parameters import parameters_of


def as_material(model: Brdf) -> dict[str, Any] | None:
    """None for one that keys cannot describe, such as a table."""
    if type(model) is Formula:
        parameters = {name: as_written(value) for name, value in model.parameters.items()}
        return {"type": "formula", "parameters": parameters, "f": model.text}
    if not (isinstance(model, Analytic) and (name := MODELS.name_of(type(model)))):
        return None
    defaults = {each.name: each.default for each in parameters_of(type(model))}
    written = {key: as_written(value) for key, value in model.parameters.items()}
    return {"type": name} | {key: value for key, value in written.items() if value != as_written(defaults[key])}


def as_written(value: Any) -> Any:
    if isinstance(value, Spectrum):
        return {"spectrum": dict(zip(value.wavelengths, value.values, strict=True))}
    return dict(value) if isinstance(value, Mapping) else np.asarray(value).tolist()
