"""The errors that users can mend themselves; the command line prints them in one line and exits with 2."""

import contextlib
import inspect
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path


class InputError(ValueError):
    """A file, option or output path cannot be used. The message names it and says why."""


class SceneError(InputError):
    """A scene has mistakes: one a line, each as `FILE:LINE: key: cause`."""


class Hint(UserWarning):
    """What the command line would print as a notice or a hint: a key that is not used, or why a picture is black."""


class DroppedSamplesWarning(RuntimeWarning):
    """Some samples were NaN or infinite, and count as black. The result is too dark by an unknown amount."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self.count = count

    def __str__(self) -> str:
        return f"{self.count:,} samples were not finite and count as black, so the result is too dark there"


@dataclass
class Dropped:
    count: int = 0


_gathered: ContextVar[Dropped | None] = ContextVar("dropped", default=None)


def warn_of(hint: str) -> None:
    """It is shown as coming from the nearest caller outside this package."""
    callers = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(inspect.currentframe()))
    ours = str(Path(__file__).parent), contextlib.__file__
    warnings.warn(Hint(hint), stacklevel=1 + sum(1 for _ in takewhile(lambda file: file.startswith(ours), callers)))


def warn_if_dropped(count: int) -> None:
    if gathered := _gathered.get():
        gathered.count += count
    elif count:
        warnings.warn(DroppedSamplesWarning(count), stacklevel=3)


@contextmanager
def gathering_dropped() -> Iterator[Dropped]:
    """For work of many runs: one warning at its end, with their sum. It also serves as a decorator."""
    token = _gathered.set(dropped := Dropped())
    try:
        yield dropped
    finally:
        _gathered.reset(token)
    warn_if_dropped(dropped.count)
