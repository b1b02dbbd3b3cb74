"""Finding and reading the files that a model names."""

import re
import unicodedata
from contextlib import suppress
from pathlib import Path, PurePosixPath

from raytracer.assets.images import load_model_picture
from raytracer.assets.model import Picture
from raytracer.assets.reading import BadFile, admit, is_file, may_read, named_within, printable
from raytracer.errors import InputError


class Textures:
    """The pictures of one model. Each is read once, and one that cannot be read adds to `warnings`."""

    def __init__(self, warnings: list[str]) -> None:
        self._warnings = warnings
        self._pictures: dict[Path, Picture | None] = {}

    def picture(self, path: Path, named_at: str) -> Picture | None:
        if path not in self._pictures:
            try:
                picture = self._pictures[path] = load_model_picture(path)
                self._warnings += picture.warnings
            except InputError as error:
                self._pictures[path] = None
                self._warnings.append(printable(f"{named_at}: texture {error}"))
        return self._pictures[path]


def protect(path: Path) -> None:
    """Count a file among the model's even if it is not read, so that no output replaces it."""
    with suppress(BadFile):
        admit(path)


def locate(folder: Path, written: str) -> Path:
    """Names come from other computers: with backslashes, another letter case, or a folder that only they had."""
    written = written.strip().strip('"')
    spellings = dict.fromkeys([written, written.replace("\\ ", " ")])
    names = [PurePosixPath(re.sub(r"[\\/]+", "/", spelling)) for spelling in spellings]
    for name in names:
        if is_file(path := named_within(folder, name)):
            return path
    for name in names:
        for start in range(max(0, len(name.parts) - 3), len(name.parts)):
            found = folder
            for part in name.parts[start:]:
                found = _child_in_any_case(found, part)
            if is_file(found):
                return found
    return named_within(folder, names[-1])


def _child_in_any_case(folder: Path, name: str) -> Path:
    if name == ".." or is_file(folder / name) or not may_read(folder):
        return named_within(folder, name)
    try:
        return min(child for child in folder.iterdir() if _folded(child.name) == _folded(name))
    except (OSError, ValueError):
        return folder / name


def _folded(name: str) -> str:
    """macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", name).lower()
