"""How many threads to use."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from raytracer.errors import InputError

MAX_THREADS = 1024
MOST_RUNS = 32
Done = TypeVar("Done")


def thread_count(wanted: int | None = None) -> int:
    if wanted is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not 1 <= wanted <= MAX_THREADS:
        raise InputError(f"threads: must lie between 1 and {MAX_THREADS}, not {wanted}")
    return wanted


def on_threads(work: Callable[[Any], Done], items: Iterable[Any], threads: int) -> list[Done]:
    items = list(items)
    if min(threads, len(items)) <= 1:
        return list(map(work, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))


def runs_of(count: int, least: int) -> list[range]:
    """They depend on no count of threads, so nor do the bits."""
    size = max(-(-count // MOST_RUNS), least)
    return [range(first, min(first + size, count)) for first in range(0, count, size)]
