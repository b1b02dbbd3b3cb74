"""Machine code on disk, so that only a first run imports numba."""

import contextlib
import hashlib
import logging
import math
import os
import time
from collections.abc import Callable, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from rayjit.files import replacing
from rayjit.fingerprints import fingerprint
from rayjit.language import Kernel
from rayjit.objects import Loaded, llvm_lock
from rayjit.runtime import DEBUG
from rayjit.targets import Target, host

_VERSIONS_KEPT = 8
_COMPILER_FILES = sorted(set(Path(__file__).parent.glob("*.py")) - {Path(__file__).with_name("files.py")})
_OWN_SOURCE = b"".join(source.read_bytes() for source in _COMPILER_FILES)
_SECONDS_BETWEEN_RUNS = 5
_log = logging.getLogger("rayjit")
_last_compiled = -math.inf


def cache_folder() -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("RAYTRACER_CACHE") or Path(caches, "raytracer"))


def cache_key(kernels: Sequence[Kernel], target: Target) -> str:
    """A hash of all that the machine code depends on, so that one folder may serve many machines."""
    tools = metadata.version("numba"), metadata.version("llvmlite")
    return hashlib.sha256(_OWN_SOURCE + repr((fingerprint(kernels), target, tools, DEBUG)).encode()).hexdigest()[:24]


def _compiled(name: str, compile_for: Callable[[Target], bytes]) -> bytes:
    """Only the first of a run of kernels is announced."""
    global _last_compiled
    with llvm_lock:
        level = logging.WARNING if time.monotonic() > _last_compiled + _SECONDS_BETWEEN_RUNS else logging.INFO
        _log.log(level, "Compiling kernels for this machine, from `%s` on. This happens once, in under a minute.", name)
        code = compile_for(host())
        _last_compiled = time.monotonic()
    return code


def load_cached(owner: Any, kernels: Sequence[Kernel], compile_for: Callable[[Target], bytes]) -> tuple[Loaded, bool]:
    """The code of an entry or a kind, and whether it had to be compiled."""
    name = f"{owner.__module__}.{owner.__name__}{'.debug' * DEBUG}"
    file = cache_folder() / f"{name}-{cache_key(kernels, host())}.o"
    with contextlib.suppress(OSError):
        stored = file.read_bytes()
        if stored[:32] == hashlib.sha256(stored[32:]).digest():
            return Loaded(stored[32:], name), False

    code = _compiled(owner.__name__, compile_for)
    try:
        with replacing(file) as scratch:
            scratch.write_bytes(hashlib.sha256(code).digest() + code)
        for stale in sorted(file.parent.glob(f"{name}-*.o"), key=os.path.getmtime)[:-_VERSIONS_KEPT]:
            stale.unlink(missing_ok=True)
    except OSError:
        _log.warning("Cannot keep compiled code in %s; set RAYTRACER_CACHE to a folder you can write.", file.parent)
    return Loaded(code, name), True
