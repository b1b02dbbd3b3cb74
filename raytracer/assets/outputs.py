"""Keep an output from replacing what a scene reads, and from being lost because its name is taken."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from rayjit.files import LockedError, replacing_all
from raytracer.assets.reading import real_path
from raytracer.errors import InputError

T = TypeVar("T")
SPARE_NAMES = 9  # a viewer may hold the first spares too


class TakenError(InputError):
    """The output's name is that of a file which cannot or must not be replaced. Another name would do."""


def check_replaces_none(outputs: Iterable[Path], sources: Iterable[Path]) -> None:
    """`sources` are the files that a scene reads."""
    read = set(map(_identity, sources))
    for output in outputs:
        if _identity(output) in read:
            raise TakenError(f"{output}: the scene reads this file; choose another output")


def _identity(path: Path) -> object:
    """The same for every spelling: through links, and in another letter case where the file system ignores that."""
    with suppress(OSError, ValueError):  # the latter for a zero byte in the name, which writing will report
        path = real_path(path)  # first, since `missing/../a.png` is written as `a.png`
        status = os.stat(path)
        if status.st_ino:  # some network drives number no files
            return status.st_dev, status.st_ino
    return path


@contextmanager
def writing_folder(folder: Path, names: list[str], sources: Iterable[Path]) -> Iterator[dict[str, Path]]:
    """Yield a scratch path for each name. Either all the files are replaced, or none."""
    paths = [folder / name for name in names]
    check_replaces_none(paths, sources)
    try:
        with replacing_all(paths) as scratches:
            yield dict(zip(names, scratches, strict=True))
    except LockedError as error:
        raise TakenError(f"{error.filename}: cannot be written: {error.strerror}") from None
    except (OSError, InputError) as error:
        cause = error if isinstance(error, OSError) else error.__context__  # its own words name a scratch file
        raise InputError(f"{folder}: cannot be written: {getattr(cause, 'strerror', None) or cause or error}") from None


def save_as_spare(save: Callable[[Path], T], spare: Callable[[int], Path]) -> T:
    """Under the first numbered name that is not taken. Names are used again, so watching cannot fill the folder."""
    for number in range(1, SPARE_NAMES):
        with suppress(TakenError):
            return save(spare(number))
    return save(spare(SPARE_NAMES))


def save_in_spare_folder(save: Callable[[Path], T], folder: Path) -> T:
    return save_as_spare(save, lambda number: folder / f"spare-{number}")
