"""What becomes of a checkpoint that is in the way. A forgotten `--resume` must not cost a night's render."""

import logging
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from raytracer.errors import InputError

CHEAP_SECONDS = 300  # a checkpoint that took longer is never deleted
NEWEST_KEPT = 3
_DAMAGE = (OSError, ValueError, LookupError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
_log = logging.getLogger("raytracer")


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            yield stored
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{path}: is damaged, or is no checkpoint ({error})") from None


@dataclass(frozen=True)
class Summary:
    render: tuple[int, str, int]  # two checkpoints that agree in this can stand in for each other
    work: tuple[int, int, int]  # each only grows as a render goes on
    seconds: float
    name: str  # of the file that it was saved as

    @classmethod
    def of(cls, entries: Mapping[str, Any]) -> "Summary":
        samples, pilots = (int(entries[f"{kind}_count"].sum(dtype=np.int64)) for kind in ("pixel", "pilot"))
        return cls(
            (int(entries["version"]), str(entries["identity"]), int(entries["layer_count"])),
            (samples, int(entries.get("light_paths", 0)), pilots),
            float(entries["seconds"]),
            str(entries.get("name", "")),
        )

    @classmethod
    def read(cls, path: Path) -> "Summary | None":
        """None if the file is missing or makes no sense."""
        with suppress(InputError), opened(path) as stored:
            return cls.of(stored)
        return None


def is_whole(path: Path) -> bool:
    with suppress(InputError), opened(path) as stored:
        return stored.zip.testzip() is None
    return False


def with_size(path: Path) -> str:
    size = path.stat().st_size
    unit, scale = ("GB", 1e9) if size >= 1e9 else ("MB", 1e6) if size >= 1e6 else ("kB", 1e3)
    return f"{path} ({size / scale:.1f} {unit})"


def next_numbered(path: Path) -> Path:
    """For NAME.checkpoint, NAME.N.checkpoint with a higher N than any that exists."""
    return path.with_suffix(f".{max(_numbered(path), default=0) + 1}{path.suffix}")


def thin_out(path: Path) -> None:
    """Delete old, cheap checkpoints that were set aside from `path`, so that a day of edits cannot fill the disk."""
    summaries = ((file, Summary.read(file)) for _, file in sorted(_numbered(path).items()))
    # Any other was given its name by the user, or by a version that did not record it.
    aside = {file: summary for file, summary in summaries if summary and summary.name == path.name}
    largest = max(aside, key=lambda file: aside[file].work, default=None)
    for file in list(aside)[:-NEWEST_KEPT]:
        if file != largest and aside[file].seconds < CHEAP_SECONDS:
            with suppress(OSError):
                file.unlink()
                _log.warning("%s: deleted, since it is old and held only %.0f s of work.", file, aside[file].seconds)


def _numbered(path: Path) -> dict[int, Path]:
    pattern = re.compile(rf"{re.escape(path.stem)}\.([1-9][0-9]*){re.escape(path.suffix)}", re.IGNORECASE)
    return {int(match[1]): file for file in path.parent.iterdir() if (match := pattern.fullmatch(file.name))}
