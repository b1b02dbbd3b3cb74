"""Writing files so that a failure never leaves one half-written."""

import errno
import os
import platform
import re
import secrets
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

# On Windows a file cannot be replaced while a viewer or a virus scanner has it open, which is seldom for long.
RETRY_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.3, 0.5)  # in seconds
ABANDONED_AFTER_SECONDS = 3600  # for a scratch file whose writer cannot be looked up
_SYNC_UNSUPPORTED = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS)
_MACHINE = f"{zlib.crc32(platform.node().encode(errors='replace')):08x}"
_SCRATCH = re.compile(r"\.unfinished-(?P<machine>[0-9a-f]{8})-(?P<process>\d{1,9})-[0-9a-f]{12}(\.[^.]*)?")


class LockedError(PermissionError):
    """The new file could be written, but the old one would not give way."""


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path with the same ending; it becomes `path` only if the block succeeds."""
    with replacing_all([path]) as (scratch,):
        yield scratch


@contextmanager
def replacing_all(paths: Sequence[str | Path]) -> Iterator[list[Path]]:
    """The same for files that belong together: a full disk or one locked file keeps all the older ones."""
    targets = [Path(path).resolve() for path in paths]
    for folder in {target.parent for target in targets}:
        folder.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(folder)
    prefix = f".unfinished-{_MACHINE}-{os.getpid()}"
    scratches = [target.with_name(f"{prefix}-{secrets.token_hex(6)}{target.suffix}") for target in targets]
    try:
        yield scratches
        for scratch in scratches:
            _patiently(partial(_sync, scratch))
        for target in filter(Path.exists, targets[1:]):
            _rehearse(target)
        for scratch, target in zip(scratches, targets, strict=True):
            _replace(scratch, target)
    finally:
        for scratch in scratches:
            with suppress(OSError):  # it would hide the reason for the failure
                scratch.unlink()


def _remove_abandoned(folder: Path) -> None:
    """A process that is killed leaves its scratch files behind."""
    with suppress(OSError):
        for name in filter(None, map(_SCRATCH.fullmatch, os.listdir(folder))):
            scratch = folder / name[0]
            with suppress(OSError):
                if name["machine"] == _MACHINE and os.name == "posix":
                    is_abandoned = not _is_running(int(name["process"]))
                else:
                    is_abandoned = time.time() - scratch.stat().st_mtime > ABANDONED_AFTER_SECONDS
                if is_abandoned:
                    scratch.unlink()


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)  # signal 0 only asks
    except ProcessLookupError:
        return False
    return True


def _sync(path: Path) -> None:
    with path.open("rb+") as written:
        try:
            os.fsync(written.fileno())
        except OSError as error:
            if error.errno not in _SYNC_UNSUPPORTED:  # as on some network drives
                raise


def _rehearse(target: Path) -> None:
    """Fail as replacing it would, but change nothing."""
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, f"{target.name} is a folder", str(target))
    _replace(target, target)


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
