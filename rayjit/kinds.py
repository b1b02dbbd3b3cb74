"""Families of classes whose kernel methods are chosen at run time, by a tag in a record.

The built-in kinds of a family are the cases of a `switch`, so they can be inlined. Any other kind is compiled on its
own and called through a table of addresses. Adding or editing one therefore never compiles its callers again.
"""

import threading
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

from rayjit.cache import load_cached
from rayjit.errors import KernelError
from rayjit.fingerprints import fingerprint
from rayjit.language import Function, Kernel, Kind, Switch, method_of
from rayjit.memory import Memory, fields_of, layout
from rayjit.objects import Loaded
from rayjit.registry import modules_of
from rayjit.targets import Target


class Family:
    """`record` is the struct that each switch takes first.

    It has an integer `tag`, which names a kind, and an array `own`, where the kind's fields lie: its methods' `self`.
    The built-in kinds are the public classes in the package `home` that have every method.
    """

    def __init__(self, record: type, home: str) -> None:
        self.record = record
        self.home = home
        self.switches: list[Switch] = []
        self._tags: dict[tuple[type[Kind], str], int] = {}
        self._outside: list[tuple[Loaded, np.ndarray]] = []
        self._lock = threading.Lock()

    def switch(self, prototype: Function) -> Function:
        """Decorate an empty function, to make it call the method of the same name in its first argument's kind."""
        self.switches.append(Switch(prototype, self, len(self.switches)))
        return cast(Function, self.switches[-1])

    @cached_property
    def built_in(self) -> tuple[type[Kind], ...]:
        """Their tags count from 1, so that a blank record is no kind."""
        return tuple(
            thing
            for module in modules_of(self.home)
            for name, thing in vars(module).items()
            if isinstance(thing, type) and not name.startswith("_") and thing.__module__ == module.__name__
            if getattr(thing, "family", None) is self and not self._lacking(thing)
        )

    def _lacking(self, kind: type[Kind]) -> list[str]:
        names = [switch.__name__ for switch in self.switches]
        return [name for name in names if not isinstance(getattr(kind, name, None), Kernel)]

    def methods(self, kind: type[Kind]) -> list[Kernel]:
        if lacking := self._lacking(kind):
            raise KernelError(f"{kind.__qualname__} needs a method `{lacking[0]}`, marked @inline or @noinline")
        methods = [method_of(kind, switch.__name__) for switch in self.switches]
        for switch, method in zip(self.switches, methods, strict=True):
            if list(method.annotations.values())[1:] != list(switch.annotations.values()):
                raise KernelError(f"{method.place}: `{switch.__name__}` must take {switch.as_method()}")
        return methods

    def fingerprint(self, kind: type[Kind]) -> str:
        return fingerprint(self.methods(kind))

    def tag(self, kind: Any) -> int:
        """What a record's `tag` holds: a small number, or the address of an outside kind's table of methods."""
        is_built_in = kind in self.built_in
        version = kind, "" if is_built_in else self.fingerprint(kind)  # a notebook may rebind a constant or a helper
        with self._lock:
            if version not in self._tags:
                methods = self.methods(kind)
                room = layout(self.record)["own"].itemsize
                if layout(kind).itemsize > room:
                    raise KernelError(f"the fields of {kind.__qualname__} take more than the limit of {room} bytes")
                self._tags[version] = self.built_in.index(kind) + 1 if is_built_in else self._load(kind, methods)
            return self._tags[version]

    def _load(self, kind: type[Kind], methods: list[Kernel]) -> int:
        code = load_cached(kind, methods, partial(self.compile, kind))[0]
        table = np.array([code.address(f"method_{switch.slot}") for switch in self.switches], np.int64)
        self._outside.append((code, table))
        return table.ctypes.data

    def compile(self, kind: type[Kind], target: Target) -> bytes:
        from rayjit.compiler import compile_methods

        return compile_methods(kind.__name__, self.methods(kind), target)

    def pack(self, kind: Any, memory: Memory, /, **own: Any) -> dict[str, Any]:
        """The fields `tag` and `own` of a record."""
        if own.keys() != fields_of(kind).keys():
            raise KernelError(f"{kind.__qualname__} has the fields {[*fields_of(kind)]}, but was given {[*own]}")
        fields: dict[str, Any] = {"tag": self.tag(kind)}
        if own:
            room = layout(self.record)["own"]
            packed = memory.new(kind, **own).tobytes()
            fields["own"] = np.frombuffer(packed.ljust(room.itemsize, b"\0"), room)[0]
        return fields
