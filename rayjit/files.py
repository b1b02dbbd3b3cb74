"""Writing files so that a failure never leaves one half-written."""

import errno
import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# On Windows a file cannot be replaced while a viewer or a virus scanner has it open, which is seldom for long.
RETRY_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.3, 0.5)  # in seconds
_SYNC_UNSUPPORTED = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS)


class LockedError(PermissionError):
    """The new file could be written, but the old one would not give way."""


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path with the same ending; it becomes `path` only if the block succeeds."""
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    try:
        yield scratch
        _patiently(lambda: _sync(scratch))
        _replace(scratch, target)
    finally:
        with suppress(PermissionError):  # it would hide the reason for the failure
            scratch.unlink(missing_ok=True)


def _sync(path: Path) -> None:
    with path.open("rb+") as written:
        try:
            os.fsync(written.fileno())
        except OSError as error:
            if error.errno not in _SYNC_UNSUPPORTED:  # as on some network drives
                raise


def _replace(scratch: Path, target: Path) -> None:
    try:
        _patiently(lambda: scratch.replace(target))
    except PermissionError as error:
        if not target.is_file():
            raise
        raise LockedError(error.errno, "it is locked; is it open in another program?", str(target)) from error


def _patiently(action: Callable[[], object]) -> None:
    for pause in RETRY_PAUSES:
        try:
            action()
            return
        except PermissionError:
            time.sleep(pause)
    action()
