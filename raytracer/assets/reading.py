"""What every reader shares: opening a file, if it may, and naming it in errors."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path, PurePath

import numpy as np

from brdf.text import decoded
from raytracer.errors import InputError


class BadFile(Exception):
    """What is wrong with a file's content. `naming` adds which file."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


@dataclass(frozen=True)
class _Observer:
    confine_to: Path | None
    exempt: frozenset[Path]
    asked: set[Path] = field(default_factory=set)

    def allows(self, real: Path) -> bool:
        return self.confine_to is None or real.is_relative_to(self.confine_to) or real in self.exempt


_observers: ContextVar[tuple[_Observer, ...]] = ContextVar("observers", default=())


def real_path(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(path))


@contextmanager
def observed(confine_to: Path | None = None, exempt: frozenset[Path] = frozenset()) -> Iterator[set[Path]]:
    """Gather the real path of each file that a reader asks for, even a missing one. Blocks may nest.

    Files outside the folder `confine_to`, which is a real path too, are refused unless they are `exempt`.
    """
    observer = _Observer(confine_to, exempt)
    token = _observers.set((*_observers.get(), observer))
    try:
        yield observer.asked
    finally:
        _observers.reset(token)


def admit(path: Path) -> None:
    """Every file passes here before it is touched, so a refusal does not even tell whether it exists."""
    if "\0" in str(path):
        raise BadFile("is not a possible file name")
    real = real_path(path)
    for observer in _observers.get():
        if not observer.allows(real):
            raise BadFile(f"is not read, since it lies outside {observer.confine_to}")
    for observer in _observers.get():
        observer.asked.add(real)


def may_read(path: Path) -> bool:
    return all(observer.allows(real_path(path)) for observer in _observers.get())


def is_file(path: Path) -> bool:
    """For a reader that searches: what it may not read is not there."""
    return os.path.isfile(path) and may_read(path)


def named_within(folder: Path, name: str | PurePath) -> Path:
    """Without its detours, which would tell whether the folders on the way exist."""
    return Path(os.path.normpath(folder / name))


@contextmanager
def naming(file: Path | str) -> Iterator[None]:
    """Turn the failures of reading `file` into one-line `InputError`s."""
    try:
        # Readers test their results for finite numbers, so overflow on the way needs no warning.
        with np.errstate(all="ignore"):
            yield
    except BadFile as error:
        place = f"{file}:{error.line}" if error.line else file
        raise InputError(printable(f"{place}: {error}")) from None
    except OSError as error:
        raise InputError(printable(f"{file}: cannot be read: {error.strerror or error}")) from None
    except MemoryError:
        raise InputError(printable(f"{file}: too big for this computer's memory")) from None


def printable(text: str) -> str:
    """One line with no control characters, as messages quote what files hold."""
    return "".join(character if character.isprintable() else " " for character in text).strip()


def quoted(text: bytes | str) -> str:
    return repr(text[:40].decode(errors="replace") if isinstance(text, bytes) else text[:40])


def file_size(path: Path) -> int:
    """Refuses empty files, and pipes and devices, whose reading may never end."""
    admit(path)
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise BadFile("is a folder, not a file" if stat.S_ISDIR(status.st_mode) else "is not an ordinary file")
    if status.st_size == 0:
        raise BadFile("the file is empty")
    return status.st_size


def read_bytes(path: Path) -> bytes:
    file_size(path)
    return path.read_bytes()


def read_text(path: Path) -> bytes:
    """A text file as UTF-8, with plain spaces and line ends. It stays bytes, which numpy parses in bulk."""
    return plain_lines(as_utf8(read_bytes(path)))


def as_utf8(data: bytes) -> bytes:
    return decoded(data).replace("\N{NO-BREAK SPACE}", " ").encode()


def plain_lines(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").translate(bytes.maketrans(b"\r\t\0\x1a", b"\n   "))
