"""Make Ctrl-C land promptly, but only where a film is whole.

Python may raise `KeyboardInterrupt` between any two steps, even while it cleans up after the last one. So a render
holds signals from start to end, and lets them in where it chooses. SIGTERM is treated alike, if Python handles it.
"""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent import futures
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T")
POLL_SECONDS = 0.1


class _Hold(threading.local):
    """Only the main thread receives signals, so the others never hold any."""

    def __init__(self) -> None:
        self.handlers: dict[int, Any] = {}  # which are set aside
        self.pending: dict[int, FrameType | None] = {}
        self.is_on = False

    def receive(self, number: int, frame: FrameType | None) -> None:
        if self.is_on:
            self.pending[number] = frame
        else:  # the handlers are just being exchanged
            self.handlers[number](number, frame)


_hold = _Hold()


@contextlib.contextmanager
def held_interrupts() -> Iterator[None]:
    """Signals wait for `deliver_interrupts`, or for the end of the outermost such block."""
    if _hold.is_on or threading.current_thread() is not threading.main_thread():
        yield
        return
    numbers = [number for number in (signal.SIGINT, signal.SIGTERM) if callable(signal.getsignal(number))]
    _hold.pending = {}
    for number in numbers:
        if (handler := signal.getsignal(number)) != _hold.receive:
            _hold.handlers[number] = handler
            signal.signal(number, _hold.receive)
    try:
        _hold.is_on = True
        yield
    except KeyboardInterrupt:
        _hold.pending = {}  # they ask for what is happening already
        raise
    finally:
        _hold.is_on = False
        for number in numbers:
            signal.signal(number, _hold.handlers[number])
        deliver_interrupts()


def is_interrupt_pending() -> bool:
    return bool(_hold.pending)


def deliver_interrupts() -> None:
    """Run the handlers of the signals that wait. The usual one raises `KeyboardInterrupt`."""
    while _hold.pending:
        number, frame = _hold.pending.popitem()
        _hold.handlers[number](number, frame)


def interruptibly(work: Callable[[], T]) -> T:
    """For work that may take long and is safe to abandon, such as compiling or waiting for a network."""
    outcome: futures.Future[T] = futures.Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while futures.wait([outcome], POLL_SECONDS).not_done:
        deliver_interrupts()
    return outcome.result()
