"""A BRDF that is typed as text. Its machine code is made on its own, so no formula compiles the renderer again."""

import keyword
from functools import cache, cached_property, lru_cache
from typing import Annotated, Any, Self

import numpy as np

from brdf.base import Brdf
from brdf.colour import Spectrum, bands_to_rgb
from brdf.errors import BrdfError, ParameterError
from brdf.flaws import flaws_of
from brdf.formulas.exchange import Exchange
from brdf.formulas.grammar import GIVEN_NAMES, parse
from brdf.formulas.graph import Node
from brdf.lanes import ColourValue, Wavelengths, basis_table, from_rgb, reflected, use_wavelengths
from brdf.parameters import LARGEST, levels_of
from brdf.reflectance import Reflectance
from rayjit.language import (
    Pointer,
    Struct,
    Vec,
    address,
    call,
    inline,
    local,
    noinline,
    select,
    splat,
    vec4,
    view,
    with_lane,
)
from rayjit.memory import Memory, offset_of
from rayjit.objects import Loaded
from rayjit.targets import host

MAX_PARAMETERS = 24
# Where RGB is wanted of a spectral formula, it is summed over these wavelengths, four at a time.
_FIRST_BAND, _BAND_STEP, _BAND_QUADS = 384.0, 8.0, 12


class _Code(Struct):
    values: Annotated[Pointer[Vec], MAX_PARAMETERS]
    aim_code: int
    evaluate_code: int
    band_colours: Pointer[Vec]  # what each band adds to RGB; null unless it is spectral
    basis: Pointer[Vec]


class _Values(Struct):
    of: Annotated[Pointer[Vec], MAX_PARAMETERS]


@lru_cache(maxsize=256)
def _parsed(text: str, names: tuple[str, ...]) -> list[Node]:
    return parse(text, names)


@lru_cache(maxsize=256)
def _compiled(text: str, names: tuple[str, ...]) -> Loaded:
    """The parameters' values are no part of the code."""
    from brdf.formulas.machine_code import compile_formula

    return Loaded(compile_formula(_parsed(text, names), host()), "the formula")


@cache
def _band_colours() -> np.ndarray:
    bands = _FIRST_BAND + _BAND_STEP * np.arange(4 * _BAND_QUADS)
    return np.pad(bands_to_rgb(bands), ((0, 0), (0, 1))).astype(np.float32)


class Formula(Brdf, _Code):
    """f in 1/sr as text, whose parameters are numbers, RGB triples or spectra. docs/formulas.md gives its grammar.

    >>> Formula("kd / pi", kd=[0.8, 0.4, 0.2]).albedo(30).round(2)
    array([0.8, 0.4, 0.2])
    """

    def __init__(self, text: str, /, **parameters: Any) -> None:
        if not isinstance(text, str):
            raise BrdfError(f'a formula is a text, such as "kd / pi", not a {type(text).__name__}')
        if len(parameters) > MAX_PARAMETERS:
            raise ParameterError([*parameters][-1], f"is past the limit of {MAX_PARAMETERS} parameters")
        self.text = text
        self._parameters = {name: _checked(name, value) for name, value in parameters.items()}
        _parsed(text, self._names)

    @property
    def parameters(self) -> dict[str, ColourValue]:
        return dict(self._parameters)

    def changed(self, **parameters: Any) -> Self:
        return type(self)(self.text, **self._parameters | parameters)

    def __repr__(self) -> str:
        return f"Formula({', '.join([repr(self.text), *(f'{k}={v!r}' for k, v in self._parameters.items())])})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and (self.text, self._parameters) == (other.text, other._parameters)

    def __hash__(self) -> int:
        return hash((self.text, frozenset(self._parameters.items())))

    @property
    def _names(self) -> tuple[str, ...]:
        return tuple(sorted(self._parameters))

    def _inputs(self, operation: str) -> set[int]:
        return {int(node.value) for node in _parsed(self.text, self._names) if node.operation == operation}

    @property
    def used_parameters(self) -> list[str]:
        used = {self._names[index] for index in self._inputs("parameter")}
        return [name for name in self._parameters if name in used]

    @property
    def is_spectral(self) -> bool:
        return bool(self._inputs("wavelength")) or super().is_spectral

    @property
    def unused_notices(self) -> list[str]:
        unused = [name for name in self._parameters if name not in self.used_parameters]
        return [f"f does not depend on the parameter `{name}`" for name in unused]

    @cached_property
    def notices(self) -> tuple[str, ...]:
        return (*self.unused_notices, *flaws_of(self).values())

    def colour_parameters(self) -> dict[str, ColourValue]:
        return {name: value for name, value in self._parameters.items() if not isinstance(value, float)}

    def offset_of(self, parameter: str) -> int:
        return offset_of(Formula, "values") + 16 * self._names.index(parameter)

    def _pack_colour(self, colour: ColourValue) -> dict[str, Any]:
        packed = super()._pack_colour(colour)
        # A grey's four lanes are then equal, which makes its functions four times as quick.
        return packed | {"rgb": np.append(packed["rgb"], packed["rgb"][0])}

    def _own_fields(self, memory: Memory) -> dict[str, Any]:
        code = _compiled(self.text, self._names)
        memory.keep(code)
        fields = {"aim_code": code.address("aim"), "evaluate_code": code.address("evaluate")}
        spectral = {"band_colours": _band_colours(), "basis": basis_table()} if self.is_spectral else {}
        numbers: Any = np.zeros((MAX_PARAMETERS, 4))
        for index, name in enumerate(self._names):
            numbers[index] = 0 if name in self.colour_parameters() else self._parameters[name]
        return fields | {"values": numbers} | spectral

    @inline
    def _sums_bands(self, surface: Reflectance) -> bool:
        return bool(self.band_colours) and not surface.lanes.spectral

    @inline
    def prepare(self, surface: Reflectance) -> None:
        exchange = view(Exchange, address(surface.scratch))
        exchange.viewer = surface.to_viewer
        exchange.wavelength = surface.lanes.nanometres
        if not self._sums_bands(surface):
            call(self.aim_code, address(self.values), address(exchange))

    @inline
    def f(self, surface: Reflectance, to_light: Vec) -> Vec:
        exchange = view(Exchange, address(surface.scratch))
        exchange.light = to_light
        if self._sums_bands(surface):
            return self._over_bands(surface, exchange)
        call(self.evaluate_code, address(self.values), address(exchange))
        return exchange.result if surface.lanes.spectral else with_lane(exchange.result, 3, 0.0)

    @noinline
    def _over_bands(self, surface: Reflectance, exchange: Exchange) -> Vec:
        """How it looks in RGB under D65."""
        lanes = local(Wavelengths)
        values = local(_Values).of
        for index in range(MAX_PARAMETERS):
            values[index] = self.values[index]
        total = splat(0.0)
        for quad in range(_BAND_QUADS):
            exchange.wavelength = _FIRST_BAND + _BAND_STEP * (float(4 * quad) + vec4(0.0, 1.0, 2.0, 3.0))
            use_wavelengths(lanes, exchange.wavelength, self.basis)
            for index in range(surface.packed.colour_count):
                field = surface.packed.colours[index]
                rgb = field.colour.rgb
                here = self.values[field.slot - 1]  # after `diffuse`; a texture may have changed it
                values[field.slot - 1] = from_rgb(here, lanes)
                if field.colour.spectrum:
                    texture = select(abs(rgb) > 0.0, here / rgb, 1.0)
                    values[field.slot - 1] = reflected(field.colour, lanes) * from_rgb(texture, lanes)
            call(self.aim_code, address(values), address(exchange))
            call(self.evaluate_code, address(values), address(exchange))
            for lane in range(4):
                total += self.band_colours[4 * quad + lane] * exchange.result[lane]
        return total


def _checked(name: str, value: Any) -> ColourValue:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise ParameterError(name, "cannot be a name in a formula; use letters, digits and _")
    if name in GIVEN_NAMES:
        raise ParameterError(name, "has a meaning in every formula; give the parameter another name")
    try:
        levels = levels_of(value)
    except ValueError as error:
        raise ParameterError(name, str(error)) from None
    if not (np.abs(levels) <= LARGEST).all():
        raise ParameterError(name, "must be finite")
    return value if isinstance(value, Spectrum) else tuple(levels.tolist()) if levels.ndim else float(levels)
