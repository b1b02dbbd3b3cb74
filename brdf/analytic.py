"""BRDFs that are a class with parameters, and the registry of them."""

import dataclasses
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any, Self, TypeVar, dataclass_transform

import numpy as np

from brdf.base import Brdf
from brdf.flaws import flaws_of
from brdf.lanes import ColourValue
from brdf.parameters import Between, Coloured, parameters_of
from rayjit.memory import Memory
from rayjit.registry import Registry

Model = TypeVar("Model", bound=type["Analytic"])
# Keys that every material of a scene has.
_MATERIAL_KEYS = ("type", "ambient", "emissive", "normal_map", "bump_map", "light_map")


class Analytic(Brdf):
    """Declare its parameters as annotated fields, and register it with `@brdf.model("name")`.

    In its kernels, `self` holds the parameters at the point that is being shaded: a colour as a `Vec`.
    """

    def __post_init__(self) -> None:
        parameters = [each for each in parameters_of(type(self)) if getattr(self, each.name) is not each.default]
        for parameter in parameters:
            parameter.check(getattr(self, parameter.name))
        self.check_together([each.name for each in parameters if _differs(getattr(self, each.name), each.default)])

    @classmethod
    def check_together(cls, given: Collection[str]) -> None:
        """Raise a `ParameterError` if these parameters cannot be given side by side."""

    @property
    def parameters(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in parameters_of(type(self))}

    def changed(self, **parameters: Any) -> Self:
        return type(self)(**self.parameters | parameters)

    @classmethod
    def kernel_fields(cls) -> dict[str, Any]:
        own = {each.field: each.kernel_type for each in parameters_of(cls) if each.kernel_type}
        return super().kernel_fields() | own

    def _own_fields(self, memory: Memory) -> dict[str, Any]:
        numbers = [each.name for each in parameters_of(type(self)) if isinstance(each.rule, Between)]
        return {name: getattr(self, name) for name in numbers}

    def colour_parameters(self) -> dict[str, ColourValue]:
        coloured = [each for each in parameters_of(type(self)) if isinstance(each.rule, Coloured)]
        by_field = {each.field: each.name for each in coloured if getattr(self, each.name) is not None}
        return {name: getattr(self, name) for name in by_field.values()}

    def offset_of(self, parameter: str) -> int:
        return super().offset_of(next(each.field for each in parameters_of(type(self)) if each.name == parameter))

    @cached_property
    def notices(self) -> tuple[str, ...]:
        return () if MODELS.is_built_in(type(self)) else tuple(flaws_of(self).values())


def _differs(value: Any, default: Any) -> bool:
    return not np.all(value == np.array(default, object))


MODELS = Registry[Analytic]("BRDF", "brdf.models")


@dataclass_transform()  # not as frozen, since kernels may change their own copy of the parameters
def with_parameters(cls: Model) -> Model:
    """For a base that several models share."""
    dataclasses.dataclass(frozen=True)(cls)
    return cls


@dataclass_transform()
def model(name: str) -> Callable[[Model], Model]:
    """Make a subclass of `Analytic` a frozen dataclass, a `type` of material in scenes, and a model for `fit`."""
    register = MODELS.register(name)

    def add(cls: Model) -> Model:
        if not issubclass(cls, Analytic):
            raise TypeError(f"{cls.__qualname__} must be a subclass of brdf.Analytic")
        if (cls.sample_lobe is Brdf.sample_lobe) != (cls.lobe_pdf is Brdf.lobe_pdf):
            raise TypeError(f"{cls.__qualname__} must have both `sample_lobe` and `lobe_pdf`, or neither")
        for parameter in parameters_of(with_parameters(cls)):
            if parameter.default is not dataclasses.MISSING:
                parameter.check(parameter.default)
            if parameter.name in _MATERIAL_KEYS or hasattr(Analytic, parameter.name):
                raise TypeError(f"{cls.__qualname__}.{parameter.name}: every material has that name; choose another")
        if len({each.name.lower() for each in parameters_of(cls)}) < len(parameters_of(cls)):
            raise TypeError(
                f"{cls.__qualname__}: two parameters differ only in letter case, which a scene's keys ignore"
            )
        return register(cls)

    return add
