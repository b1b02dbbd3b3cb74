"""Kernels that Python can call: compiled once, cached on disk, and run without the GIL."""

import contextlib
import ctypes
import hashlib
import logging
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, get_args

import numpy as np

from rayjit.files import replacing
from rayjit.memory import fields_of

_VERSIONS_KEPT = 8
_lock = threading.Lock()


class entry:
    """Decorate a kernel to call it from Python. It takes integers, and numpy arrays for its structs and pointers."""

    def __init__(self, function: Callable[..., int | None]) -> None:
        self._function = function
        self._native: Callable[..., int] | None = None

    def __call__(self, *arguments: int | np.ndarray) -> int:
        native = self._native or self.load()
        return native(*(each.ctypes.data if isinstance(each, np.ndarray) else each for each in arguments))

    def load(self) -> Callable[..., int]:
        """Compile now, unless that is done or cached."""
        import llvmlite.binding as llvm

        with _lock:
            if self._native is None:
                self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
                self._engine.add_object_file(llvm.ObjectFileRef.from_data(_machine_code(self._function)))
                self._engine.finalize_object()
                prototype = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * self._function.__code__.co_argcount)
                self._native = prototype(self._engine.get_function_address("entry"))
            return self._native


def target_machine() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(
        cpu=llvm.get_host_cpu_name(),
        features=llvm.get_host_cpu_features().flatten(),
        opt=3,
        reloc="static" if target.name.startswith("x86") else "default",
        codemodel="jitdefault",
        jit=True,
    )


def cache_folder() -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("RAYTRACER_CACHE") or Path(caches, "raytracer"))


def _machine_code(function: Callable[..., Any]) -> bytes:
    name = f"{function.__module__}.{function.__name__}"
    file = cache_folder() / f"{name}-{fingerprint(function)}.o"
    with contextlib.suppress(OSError):
        stored = file.read_bytes()
        if stored[:32] == hashlib.sha256(stored[32:]).digest():
            return stored[32:]

    log = logging.getLogger("rayjit")
    log.warning("Compiling `%s` for this machine. This happens once and takes up to half a minute.", function.__name__)
    from rayjit.compiler import compile_entry

    code = compile_entry(function, target_machine())
    try:
        with replacing(file) as scratch:
            scratch.write_bytes(hashlib.sha256(code).digest() + code)
        for stale in sorted(file.parent.glob(f"{name}-*.o"), key=os.path.getmtime)[:-_VERSIONS_KEPT]:
            stale.unlink(missing_ok=True)
    except OSError:
        log.warning("Cannot keep compiled code in %s; set RAYTRACER_CACHE to a folder that you can write.", file.parent)
    return code


def fingerprint(function: Callable[..., Any]) -> str:
    """A hash of all that the machine code depends on: every kernel, constant and struct in reach, and the CPU."""
    import llvmlite
    import llvmlite.binding as llvm

    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    machine = llvmlite.__version__, llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    digest.update(repr([machine, *_describe(function, set())]).encode())
    return digest.hexdigest()[:24]


def _describe(thing: Any, seen: set[int]) -> Iterator[object]:
    if isinstance(thing, int | float | tuple | np.generic):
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
    elif hasattr(thing, "__code__"):
        code, scope = thing.__code__, thing.__globals__
        yield code.co_code, code.co_consts, code.co_names, thing.__annotations__, vars(thing)
        reached += thing.__annotations__.values()
        for named in (scope[name] for name in code.co_names if name in scope):
            inside = vars(named) if isinstance(named, ModuleType) else None
            reached += [named] if inside is None else [inside[name] for name in code.co_names if name in inside]
    for each in reached:
        yield from _describe(each, seen)
