"""Large arrays in memory that comes straight from the system, and goes straight back.

The C library's allocator keeps what was freed, and zeroes all of it on reuse. With arrays that are sized for the worst
case, that doubles the memory that loading a large mesh takes.
"""

import mmap
from contextlib import suppress
from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

FEWEST_BYTES = 1 << 17  # a smaller array is not worth a call to the system
_LINE = 64
_PRIVATE: dict[str, Any] = {"flags": mmap.MAP_PRIVATE} if hasattr(mmap, "MAP_PRIVATE") else {}


def fresh_zeros(shape: int | tuple[int, ...], dtype: DTypeLike, filled: float = 1) -> np.ndarray:
    """They start on a cache line, and take no memory until written. `filled` is the share that surely will be."""
    size = prod(shape if isinstance(shape, tuple) else (shape,)) * np.dtype(dtype).itemsize
    if size < FEWEST_BYTES:
        raw = np.zeros(size + _LINE, np.uint8)
        return np.ndarray(shape, dtype, raw, -raw.ctypes.data % _LINE)
    try:
        pages = mmap.mmap(-1, size, **_PRIVATE)
    except OSError:
        raise MemoryError(f"cannot reserve {size:,} bytes") from None
    _advise(pages, "MADV_HUGEPAGE", 0, int(size * filled))
    return np.ndarray(shape, dtype, pages)


def fresh_copy(array: np.ndarray, dtype: DTypeLike | None = None) -> np.ndarray:
    copy = fresh_zeros(array.shape, dtype or array.dtype)
    with np.errstate(over="ignore"):
        copy[...] = array
    return copy


def release(array: np.ndarray, begin: int, end: int) -> None:
    """Give back the memory of some rows of `fresh_zeros`, which will not be read again."""
    if isinstance(array.base, mmap.mmap):
        _advise(array.base, "MADV_DONTNEED", begin * array.strides[0], end * array.strides[0])


def _advise(pages: mmap.mmap, advice: str, start: int, end: int) -> None:
    """On the whole pages between two places, if this system takes that advice."""
    start += -start % mmap.PAGESIZE
    end -= end % mmap.PAGESIZE
    if end > start and hasattr(mmap, advice):
        with suppress(OSError):
            pages.madvise(getattr(mmap, advice), start, end - start)
