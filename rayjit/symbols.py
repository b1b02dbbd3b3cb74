"""What machine code may call outside itself: a table for each system.

LLVM adds calls of its own, such as one to `sincosf` in place of a sine and a cosine. Left to the loader, a symbol that
the process happens to lack would crash it, so each object file is checked against its system's table first.
"""

import ctypes
import struct
from collections.abc import Iterator

from rayjit.errors import KernelError
from rayjit.runtime import RUNTIME_SYMBOLS

_MATHS = (
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "pow", "cbrt", "erf", "erfc", "tgamma", "lgamma"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    *("floor", "ceil", "trunc", "fmod", "fmin", "fmax"),
)
_C_LIBRARY = (*_MATHS, *(f"{name}f" for name in _MATHS), "memcpy", "memmove", "memset")

# For each system, the library that holds each symbol.
TABLES: dict[str, dict[str, str]] = {
    "Linux": dict.fromkeys((*_C_LIBRARY, "sincos", "sincosf", "exp10", "exp10f", "ldexp", "ldexpf"), "libm.so.6"),
    "macOS": dict.fromkeys(
        (
            *_C_LIBRARY,
            "__sincos_stret",
            "__sincosf_stret",
            "__exp10",
            "__exp10f",
            "ldexp",
            "ldexpf",
            "bzero",
            "memset_pattern16",
        ),
        "/usr/lib/libSystem.B.dylib",
    ),
    "Windows": dict.fromkeys((*_C_LIBRARY, "ldexp"), "ucrtbase.dll") | {"__chkstk": "ntdll.dll"},
}


def check_symbols(code: bytes, system: str, name: str) -> list[str]:
    """The outside symbols of an object file, all of which its system has."""
    needed = sorted(set(_elf_symbols(code) if code.startswith(b"\x7fELF") else _mach_o_symbols(code)))
    if unknown := [symbol for symbol in needed if symbol not in TABLES[system] and symbol not in RUNTIME_SYMBOLS]:
        raise KernelError(f"`{name}` calls {', '.join(unknown)}, which rayjit's table for {system} does not list")
    return needed


def address_of_symbol(symbol: str, system: str) -> int:
    found = RUNTIME_SYMBOLS[symbol] if symbol in RUNTIME_SYMBOLS else ctypes.CDLL(TABLES[system][symbol])[symbol]
    return ctypes.cast(found, ctypes.c_void_p).value or 0


def _text_at(code: bytes, start: int) -> str:
    return code[start : code.index(0, start)].decode()


def _elf_symbols(code: bytes) -> Iterator[str]:
    """Linux's format, which LLVM's loader uses on Windows too."""
    symbol_table = 2
    headers_at, header_size, count = struct.unpack_from("<Q10xHH", code, 0x28)
    sections = [struct.unpack_from("<4xI16xQQI", code, headers_at + i * header_size) for i in range(count)]
    for kind, start, size, link in sections:
        if kind == symbol_table:
            names_at = sections[link][1]
            for name, section in struct.iter_unpack("<I2xH16x", code[start : start + size]):
                if name and not section:
                    yield _text_at(code, names_at + name)


def _mach_o_symbols(code: bytes) -> Iterator[str]:
    symbol_table = 2
    undefined_external = 1
    at = 32
    for _ in range(struct.unpack_from("<I", code, 16)[0]):
        command, size, start, count, names_at = struct.unpack_from("<5I", code, at)
        if command == symbol_table:
            for name, kind in struct.iter_unpack("<IB11x", code[start : start + 16 * count]):
                if kind == undefined_external:
                    yield _text_at(code, names_at + name).removeprefix("_")
        at += size
