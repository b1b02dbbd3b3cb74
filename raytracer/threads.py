"""How many threads to use."""

import os

from raytracer.errors import InputError

MAX_THREADS = 1024


def thread_count(wanted: int | None = None) -> int:
    if wanted is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not 1 <= wanted <= MAX_THREADS:
        raise InputError(f"threads: must lie between 1 and {MAX_THREADS}, not {wanted}")
    return wanted
