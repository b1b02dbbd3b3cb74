"""Make Ctrl-C land promptly, but never in the middle of a change to a film."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent import futures
from typing import TypeVar

T = TypeVar("T")


@contextlib.contextmanager
def held_interrupts() -> Iterator[None]:
    """Deliver Ctrl-C, or a request to terminate that Python handles, only after the block."""
    caught: list[int] = []
    previous = {}
    try:
        for number in (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ():
            if callable(signal.getsignal(number)):
                previous[number] = signal.signal(number, lambda received, _: caught.append(received))
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])


def interruptibly(work: Callable[[], T]) -> T:
    """Compiling and building spend seconds outside Python, where the main thread could not see Ctrl-C."""
    outcome: futures.Future[T] = futures.Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while futures.wait([outcome], 0.1).not_done:  # an endless wait misses a signal that another thread received
        pass
    return outcome.result()
