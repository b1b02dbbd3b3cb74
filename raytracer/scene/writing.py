"""Write scene files. None of these replaces a file that a user may have edited, unless told to."""

import os
from pathlib import Path
from typing import Any

from rayjit.files import replacing
from raytracer.errors import InputError
from raytracer.scene import yaml_text
from raytracer.scene.files import path_of
from raytracer.scene.values import fold

_FILE_KEYS = {"file", "texture", "spectrum", "ies", "normal_map", "bump_map", "light_map", "coordinates"}


def write_starter(path: Path) -> None:
    _write(path, Path(__file__).with_name("starter.yaml").read_text("utf-8"), replace=False)


def write_scene(data: dict[str, Any], folder: Path, path: Path, replace: bool = False) -> None:
    """`data` names its files relative to `folder`; the file written names them relative to itself, if it can."""
    _write(path, yaml_text.dump(rebased(data, folder, path.absolute().parent)), replace)


def rebased(node: Any, old: Path, new: Path, key: Any = None) -> Any:
    if isinstance(node, dict):
        has_own_names = fold(key) == "materials"  # a file may well call its material "texture"
        return {name: rebased(value, old, new, None if has_own_names else name) for name, value in node.items()}
    if isinstance(node, list):
        return [rebased(item, old, new) for item in node]
    if isinstance(node, str) and fold(key) in _FILE_KEYS:
        return _name_from(new.resolve(), path_of(node, old))
    return node


def _name_from(folder: Path, file: Path) -> str:
    try:
        return Path(os.path.relpath(file, folder)).as_posix()
    except ValueError:  # on Windows, no relative path leads to another drive
        return file.as_posix()


def _write(path: Path, text: str, replace: bool) -> None:
    if path.exists() and not replace:
        raise InputError(f"{path}: exists already; choose another name, or remove it")
    try:
        with replacing(path) as scratch:
            scratch.write_text(text, "utf-8")
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
