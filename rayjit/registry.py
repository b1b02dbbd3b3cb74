"""Classes by name. The built-in ones are whatever the modules of one package register, so a new one is one file."""

import pkgutil
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Generic, TypeVar

Base = TypeVar("Base")
Class = TypeVar("Class", bound=type)


@cache
def modules_of(package: str) -> tuple[ModuleType, ...]:
    """Import every module of a package, in the order of their names."""
    names = sorted(found.name for found in pkgutil.iter_modules(import_module(package).__path__))
    return tuple(import_module(f"{package}.{name}") for name in names)


class Registry(Mapping[str, type[Base]], Generic[Base]):
    """`home` is the package of the built-in classes. It is imported when the registry is first read."""

    def __init__(self, noun: str, home: str) -> None:
        self.noun = noun
        self.home = home
        self._classes: dict[str, type[Base]] = {}

    def register(self, name: str) -> Callable[[Class], Class]:
        """A class decorator. A later class may replace one of a user's own, as when a notebook's cell runs again."""
        if not (isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9_]*", name)):
            raise ValueError(f'a {self.noun} needs a name in lower case, such as "my_kind", not {name!r}')

        def add(cls: Class) -> Class:
            lacking = sorted(getattr(cls, "__abstractmethods__", ()))
            if lacking and "__new__" not in vars(cls):  # which may choose a subclass that has them
                raise TypeError(f"{cls.__qualname__} needs `{'` and `'.join(lacking)}`")
            if not self.is_built_in(cls) and name in self and self.is_built_in(self[name]):
                raise ValueError(f"`{name}` is a built-in {self.noun}; choose another name")
            self._classes[name] = cls
            return cls

        return add

    def is_built_in(self, cls: type) -> bool:
        return cls.__module__.startswith(f"{self.home}.")

    def name_of(self, cls: type) -> str | None:
        return next((name for name, each in self.items() if each is cls), None)

    def __getitem__(self, name: str) -> type[Base]:
        modules_of(self.home)
        return self._classes[name]

    def __iter__(self) -> Iterator[str]:
        modules_of(self.home)
        return iter(sorted(self._classes))

    def __len__(self) -> int:
        return len(list(iter(self)))
