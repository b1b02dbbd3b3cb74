"""A model's parameters, as its annotations declare them.

One annotation gives the check in Python, the scene's key, the kernel's field and the fitter's bounds.
"""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from numbers import Real
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numpy as np

from brdf.colour import Spectrum
from brdf.errors import ParameterError
from rayjit.language import Vec

LARGEST = 1e30


@dataclass(frozen=True)
class Between:
    """A number within bounds, both included."""

    low: float = -LARGEST
    high: float = LARGEST
    is_fitted: bool = True

    def check(self, value: Any) -> None:
        if not isinstance(value, Real):
            raise ValueError(f"must be a number, not {value!r}")
        if not self.low <= float(value) <= self.high:
            raise ValueError(f"must lie between {self.low:g} and {self.high:g}, not {value}")


@dataclass(frozen=True)
class Coloured:
    """A reflectance: a number (grey), RGB or a spectrum, and in a scene a texture too. Kernels see a `Vec`."""

    replaces: str | None = None  # it is optional, and when given it fills this other colour's field

    def check(self, value: Any) -> None:
        if value is None and self.replaces:
            return
        levels = levels_of(value)
        if not ((levels >= 0) & (levels <= 1)).all():
            raise ValueError("is a reflectance, and must lie between 0 and 1")


@dataclass(frozen=True)
class ByIncidence:
    """None, "schlick", or factors by the angle of incidence in degrees. Its model packs it."""

    def check(self, value: Any) -> None:
        is_curve = isinstance(value, Mapping) and all(0 <= at <= 90 and 0 <= w < math.inf for at, w in value.items())
        if value not in (None, "schlick") and not (is_curve and value):
            raise ValueError("must be 'schlick', or map angles from 0 to 90 to factors of 0 or more")


Share = Annotated[float, Between(0, 1)]
Reflectivity = Annotated[Any, Coloured()]
Rule = Between | Coloured | ByIncidence


@dataclass(frozen=True)
class Parameter:
    name: str
    rule: Rule
    default: Any  # `dataclasses.MISSING` if it has none
    description: str | None

    @property
    def field(self) -> str:
        """Where kernels find it."""
        return (self.rule.replaces if isinstance(self.rule, Coloured) else None) or self.name

    @property
    def kernel_type(self) -> Any:
        return {Between: float, Coloured: Vec}.get(type(self.rule))

    def check(self, value: Any) -> None:
        try:
            self.rule.check(value)
        except ValueError as error:
            raise ParameterError(self.name, str(error)) from None


def levels_of(colour: Any) -> np.ndarray:
    """The numbers in a colour."""
    if isinstance(colour, Spectrum):
        return np.array(colour.values)
    levels = np.asarray(colour, object)
    if levels.shape not in ((), (3,)) or not all(isinstance(level, Real) for level in levels.flat):
        raise ValueError("must be a number, three numbers or a Spectrum")
    return levels.astype(float)


@cache
def parameters_of(model: type) -> tuple[Parameter, ...]:
    """Of a dataclass. A text in an annotation describes the parameter, for editors."""
    hints = get_type_hints(model, include_extras=True)
    found = []
    for field in dataclasses.fields(model):
        hint = hints[field.name]
        base, *notes = get_args(hint) if get_origin(hint) is Annotated else (hint,)
        rule = next((note for note in notes if isinstance(note, Rule)), Between() if base is float else None)
        if rule is None:
            choices = "float, Share, Annotated[float, Between(low, high)] or Reflectivity"
            raise TypeError(f"{model.__qualname__}.{field.name}: a parameter's annotation must be {choices}")
        if field.name == "diffuse" and not isinstance(rule, Coloured):
            raise TypeError(f"{model.__qualname__}.diffuse: this is the surface's colour; annotate it as Reflectivity")
        description = next((note for note in notes if isinstance(note, str)), None)
        found.append(Parameter(field.name, rule, field.default, description))
    return tuple(found)
