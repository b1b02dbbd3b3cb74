"""The matrices of glTF's nodes and instances. There may be a million, so they are made in bulk."""

from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from raytracer.assets.meshes.gltf.document import Document
from raytracer.assets.meshes.gltf.entries import Entry
from raytracer.assets.meshes.numbers import LARGEST, in_range
from raytracer.assets.reading import BadFile

_IDENTITY = np.eye(4).ravel().tolist()
_STEPS = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}


def local_matrices(contents: list[dict[str, Any]], node: Callable[[int], Entry]) -> np.ndarray:
    """Of every node, given its JSON and a way to its entry."""

    def column(key: str, default: list[Any]) -> tuple[list[int], np.ndarray]:
        """Which nodes have the key, and their values."""
        holders = [index for index, content in enumerate(contents) if key in content]
        rows = _plain_rows([contents[index][key] for index in holders], len(default))
        if rows is None:
            rows = np.array([node(index).numbers(key, tuple(default)) for index in holders])
        return holders, rows

    steps = []
    for key, default in _STEPS.items():
        holders, rows = column(key, default)
        steps.append(np.tile(np.array(default, float), (len(contents), 1)))
        steps[-1][holders] = rows
    matrices = _composed(*steps)
    holders, rows = column("matrix", _IDENTITY)
    matrices[holders, :3] = by_columns(rows)[:, :3]
    return matrices


def instance_matrices(document: Document, attributes: Entry, node_matrix: np.ndarray) -> np.ndarray:
    """To the model's space, from the attributes of EXT_mesh_gpu_instancing."""
    first, *_ = attributes.content
    count = attributes.follow(first, "accessors").whole("count")
    document.spend(16 * count)
    steps = []
    for key, default in _STEPS.items():
        name = key.upper()
        rows = document.accessor(attributes, name, len(default)) if name in attributes else np.tile(default, (count, 1))
        if len(rows) != count:
            raise attributes.error(name, f"has {len(rows)} rows, but {first[:40]} has {count}")
        steps.append(rows.astype(float))
    if any(name.startswith("_COLOR") for name in attributes.content):
        document.warn("the colours of single instances are ignored")
    matrices = node_matrix @ _composed(*steps)
    if not in_range(matrices):
        raise BadFile(f"{attributes.place}: an instance's transform is not finite")
    return matrices


def by_columns(rows: np.ndarray) -> np.ndarray:
    """Matrices from rows of 16 numbers, in glTF's order."""
    return rows.reshape(-1, 4, 4).transpose(0, 2, 1)


def is_collapsed(matrices: np.ndarray) -> np.ndarray:
    """A scale of zero is how animations hide things."""
    axes = matrices[:, :3, :3]
    return ~(np.abs(np.linalg.det(axes)) > 1e-14 * np.linalg.norm(axes, axis=1).prod(axis=1))


def _plain_rows(values: list[Any], width: int) -> np.ndarray | None:
    """None unless each value is a list of that many finite numbers."""
    if not all(type(value) is list and len(value) == width for value in values):
        return None
    numbers = list(chain.from_iterable(values))
    if set(map(type, numbers)) <= {int, float}:
        with suppress(OverflowError):
            rows = np.array(numbers, float).reshape(-1, width)
            return rows if (np.abs(rows) <= LARGEST).all() else None
    return None


def _composed(translations: np.ndarray, rotations: np.ndarray, scales: np.ndarray) -> np.ndarray:
    x, y, z, w = rotations.T
    zero = np.zeros_like(x)
    cross = np.stack([zero, -z, y, z, zero, -x, -y, x, zero], axis=1).reshape(-1, 3, 3)
    squares = x * x + y * y + z * z + w * w
    turns = 2 * (w[:, None, None] * cross + cross @ cross) / np.where(squares, squares, 1)[:, None, None]
    matrices = np.tile(np.eye(4), (len(x), 1, 1))
    matrices[:, :3, :3] = (np.eye(3) + turns) * scales[:, None]
    matrices[:, :3, 3] = translations
    return matrices
