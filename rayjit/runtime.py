"""What running kernels ask of Python: to print, to report a failure and, in debug mode, where arrays lie."""

import ctypes
import os
import struct
import sys
import threading
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from rayjit.errors import KernelError

DEBUG = os.environ.get("RAYTRACER_DEBUG", "") not in ("", "0")

_is_muted = ContextVar("is_muted", default=False)
_failure = threading.local()
_arrays: weakref.WeakValueDictionary[int, np.ndarray] = weakref.WeakValueDictionary()
_arrays_lock = threading.Lock()
_extents_address = ctypes.c_int64()
_recent_extents: deque[np.ndarray] = deque(maxlen=1024)  # another thread's kernel may still be searching an old one


@contextmanager
def muted() -> Iterator[None]:
    """Kernels that this thread runs print nothing."""
    token = _is_muted.set(True)
    try:
        yield
    finally:
        _is_muted.reset(token)


def _print(template: bytes, codes: bytes, values: int) -> None:
    if _is_muted.get():
        return
    numbers = struct.unpack(codes, ctypes.string_at(values, struct.calcsize(codes)))
    sys.stdout.write(template.decode().format(*numbers) + "\n")  # in one piece, so that threads' lines do not mix
    sys.stdout.flush()


def _fail(template: bytes, first: int, second: int) -> None:
    vars(_failure).setdefault("message", template.decode().format(first, second))


def raise_any_failure() -> None:
    """Of the kernel that this thread has just run."""
    if message := vars(_failure).pop("message", None):
        raise KernelError(message)


def address_of(array: np.ndarray) -> int:
    """For a kernel's use. In debug mode, that use is then held to the array's bounds."""
    if DEBUG:
        with _arrays_lock:
            _arrays[id(array)] = array
    return array.ctypes.data


def publish_extents() -> None:
    """Give kernels the live arrays' extents: their count, then each one's start and end, in order."""
    with _arrays_lock:
        extents: list[list[int]] = []
        for start, end in sorted(byte_bounds(array) for array in _arrays.values() if array.size):
            if extents and start < extents[-1][1]:  # views of one array
                extents[-1][1] = max(extents[-1][1], end)
            else:
                extents.append([start, end])
        _recent_extents.append(np.array([[len(extents), 0], *extents], np.int64))
        _extents_address.value = _recent_extents[-1].ctypes.data


RUNTIME_SYMBOLS: dict[str, Any] = {
    "rayjit_print": ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_void_p)(_print),
    "rayjit_fail": ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_int64, ctypes.c_int64)(_fail),
    "rayjit_extents": ctypes.pointer(_extents_address),
}
