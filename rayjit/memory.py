"""The host's side of structs: their numpy layout, and keeping alive what their pointers point at."""

import inspect
from functools import cache
from typing import Annotated, Any, get_args, get_origin

import numpy as np

from rayjit.language import Doubles, Kind, Pointer, Vec
from rayjit.runtime import address_of

_SCALARS_AND_VECTORS: dict[Any, Any] = {float: "f4", int: "i8", bool: "?", Vec: ("f4", 4), Doubles: ("f8", 4)}
_CACHE_LINE = 64


@cache
def fields_of(struct: type) -> dict[str, Any]:
    return struct.kernel_fields() if issubclass(struct, Kind) else inspect.get_annotations(struct, eval_str=True)


@cache
def layout(annotation: Any) -> np.dtype:
    """How a value of this annotation lies in memory."""
    if get_origin(annotation) is Annotated:
        inner, note = get_args(annotation)
        if isinstance(note, int):
            return np.dtype((layout(get_args(inner)[0]), note))
        return np.dtype("u8" if note == "ref" else note)
    if get_origin(annotation) is Pointer:
        return np.dtype("u8")
    if annotation in _SCALARS_AND_VECTORS:
        return np.dtype(_SCALARS_AND_VECTORS[annotation])
    formats = [layout(field) for field in fields_of(annotation).values()]
    offsets = []
    end = 0
    for each in formats:
        offsets.append(_rounded_up(end, _alignment(each)))
        end = offsets[-1] + each.itemsize
    size = _rounded_up(end, max(map(_alignment, formats), default=1))
    return np.dtype({"names": [*fields_of(annotation)], "formats": formats, "offsets": offsets, "itemsize": size})


def _alignment(stored: np.dtype) -> int:
    """Vectors, and arrays that are read as vectors, start on 16 bytes: a store across that boundary is slow."""
    if stored.subdtype:
        return max(_alignment(stored.subdtype[0]), 16 if stored.itemsize % 16 == 0 else 1)
    if stored.names is not None:
        return max((_alignment(stored[name]) for name in stored.names), default=1)
    return stored.itemsize


def _rounded_up(size: int, step: int) -> int:
    return -(-size // step) * step


def offset_of(struct: type, field: str) -> int:
    """In bytes."""
    return dict(layout(struct).fields or {})[field][1]


def records(struct: type, count: int = 1) -> np.ndarray:
    """Zeroed structs that start on a cache line. Pages that are never written take no memory."""
    size = layout(struct).itemsize * count
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(layout(struct))


def joined(arrays: list[np.ndarray]) -> np.ndarray:
    """Of structs. `numpy.concatenate` copies them field by field, and drops their padding."""
    return np.concatenate([each.view(np.uint8) for each in arrays]).view(arrays[0].dtype)


class Memory:
    """Owns the arrays that some structs point at. Keep it for as long as kernels use those structs."""

    def __init__(self) -> None:
        self._owned: list[object] = []

    def keep(self, owner: object) -> None:
        self._owned.append(owner)

    def address(self, array: np.ndarray) -> int:
        self.keep(array)
        return address_of(array)

    def new(self, struct: type, /, **values: Any) -> np.ndarray:
        """One struct, as an array of length one."""
        made = records(struct)
        self.fill(struct, made[0], **values)
        return made

    def fill(self, struct: type, record: Any, /, **values: Any) -> None:
        """Set fields. A `Vec` takes a number or up to four; a pointer an array or None; a nested struct a dict."""
        fields = fields_of(struct)
        for name, value in values.items():
            field = fields[name]
            if isinstance(value, dict):
                self.fill(field, record[name], **value)
            elif field in (Vec, Doubles) and np.ndim(value):
                record[name][: len(value)] = value
            elif layout(field) == "u8" and not isinstance(value, int):
                target = layout(get_args(field)[0]).base
                record[name] = 0 if value is None else self.address(np.ascontiguousarray(value, target))
            else:
                record[name] = value
