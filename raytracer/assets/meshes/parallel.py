"""Sharing the work on a large mesh among threads. No result depends on how many there are."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from raytracer.threads import thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 4
FEWEST_SHARED = 1 << 15  # items in a run that is worth a thread


def map_on_threads(work: Callable[[Item], Result], items: Sequence[Item], is_worth_it: bool = True) -> list[Result]:
    if len(items) <= 1 or not is_worth_it:
        return [work(item) for item in items]
    with ThreadPoolExecutor(min(thread_count(), MOST_THREADS)) as pool:
        return list(pool.map(work, items))


def share_range(work: Callable[[int, int], Result], count: int) -> list[Result]:
    """Call `work(begin, end)` on runs that cover range(count)."""
    step = max(FEWEST_SHARED, -(-count // min(thread_count(), MOST_THREADS)))
    return map_on_threads(lambda begin: work(begin, min(begin + step, count)), range(0, count, step))
