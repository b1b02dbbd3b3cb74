"""Kernels that Python can call: compiled once, cached on disk, and run without the GIL."""

import ctypes
import threading
from collections.abc import Callable

import numpy as np

from rayjit.cache import load_cached
from rayjit.language import Kernel
from rayjit.runtime import DEBUG, address_of, publish_extents, raise_any_failure
from rayjit.targets import Target


class entry:
    """Decorate a kernel to call it from Python. It takes integers, and numpy arrays for its structs and pointers."""

    def __init__(self, function: Callable[..., int | None]) -> None:
        self.kernel = Kernel(function, is_inline=True)
        self._native: Callable[..., int] | None = None
        self._lock = threading.Lock()

    def __call__(self, *arguments: int | np.ndarray) -> int:
        self.load()
        assert self._native is not None
        integers = [address_of(each) if isinstance(each, np.ndarray) else each for each in arguments]
        if DEBUG:
            publish_extents()
        result = self._native(*integers)
        raise_any_failure()
        return result

    def load(self) -> bool:
        """Get ready to run, and say whether that took compiling."""
        with self._lock:
            if self._native is not None:
                return False
            self._code, was_compiled = load_cached(self.kernel, [self.kernel], self.compile)
            arguments = [ctypes.c_int64] * self.kernel.function.__code__.co_argcount
            self._native = ctypes.CFUNCTYPE(ctypes.c_int64, *arguments)(self._code.address("entry"))
            return was_compiled

    @property
    def address(self) -> int:
        """For another kernel to `call`."""
        self.load()
        return self._code.address("entry")

    def compile(self, target: Target) -> bytes:
        """An object file for any machine."""
        from rayjit.compiler import compile_entry

        return compile_entry(self.kernel, target)
