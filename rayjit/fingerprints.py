"""A hash of all that some kernels' meaning depends on: every kernel, constant and struct in their reach."""

import hashlib
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import Any, get_args

import numpy as np

from rayjit.language import Kernel, Kind, Switch, method_of
from rayjit.memory import fields_of


def fingerprint(kernels: Iterable[Kernel]) -> str:
    """Comments, line numbers and the machine do not count."""
    seen: set[int] = set()
    return hashlib.sha256(repr([part for each in kernels for part in _describe(each, seen)]).encode()).hexdigest()


def _describe(thing: Any, seen: set[int]) -> Iterator[object]:
    if isinstance(thing, int | float | str | tuple | np.generic):
        yield thing
        return
    if isinstance(thing, np.ndarray):
        yield thing.tobytes()
    yield getattr(thing, "__qualname__", None), getattr(thing, "__module__", None)
    if id(thing) in seen:
        return
    if not get_args(thing):  # whether two equal annotations are one object depends on the order of imports
        seen.add(id(thing))
    reached: list[Any] = list(get_args(thing))
    if isinstance(thing, type):
        yield fields_of(thing)
        reached += fields_of(thing).values()
    elif isinstance(thing, Kernel):
        code = thing.function.__code__
        yield code.co_code, code.co_consts, code.co_names, thing.annotations, thing.is_inline, thing.is_precise
        reached += [*thing.annotations.values(), *_named_by(thing)]
    if isinstance(thing, Switch):
        yield thing.slot
        reached += [method_of(kind, thing.__name__) for kind in thing.family.built_in]
    for each in reached:
        yield from _describe(each, seen)


def _named_by(kernel: Kernel) -> Iterator[Any]:
    """Its globals, and what it may take from modules and from the classes of its arguments."""
    function = kernel.function
    names = function.__code__.co_names
    named = [cell.cell_contents for cell in function.__closure__ or ()]
    named += [function.__globals__[name] for name in names if name in function.__globals__]
    opened: set[ModuleType] = set()
    for each in named:
        if not isinstance(each, ModuleType):
            yield each
        elif each not in opened:
            opened.add(each)
            named += [vars(each)[name] for name in names if name in vars(each)]
    for kind in kernel.annotations.values():
        if Kind in getattr(kind, "__mro__", ()):
            yield from (method_of(kind, name) for name in names if hasattr(kind, name) and name not in fields_of(kind))
