"""Wavefront OBJ. All the lines of one keyword are parsed in a single numpy call."""

import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from raytracer.assets.meshes.mtl import MaterialLibraries
from raytracer.assets.meshes.numbers import parse_numbers, word_starts, words_per_line
from raytracer.assets.meshes.polygons import triangle_corners
from raytracer.assets.meshes.welding import weld
from raytracer.assets.model import Mesh, Model, Part
from raytracer.assets.reading import BadFile, read_text

ABSENT = -1  # a corner with no texture coordinate or no normal


class _Lines:
    """A file's lines, to be picked by keyword."""

    def __init__(self, text: bytes) -> None:
        if b"\\" in text:
            text = re.sub(rb"(?m)^(?:[^#\n]*\\ *\n)+.*", _joined, text)
        self.text = re.sub(rb"\n +", b"\n", text.lstrip(b" ")) + b"\n"
        self.bytes = np.frombuffer(self.text, np.uint8)
        self.ends = np.flatnonzero(self.bytes == ord("\n")) + 1
        self.starts = np.concatenate([[0], self.ends[:-1]])

    def find(self, keyword: bytes) -> np.ndarray:
        """The lines, counted from 0, that start with this word."""
        lines = np.flatnonzero(self.bytes[self.starts] == keyword[0])
        for place, letter in enumerate(keyword[1:], 1):
            lines = lines[self.bytes[self.starts[lines] + place] == letter]
        return lines[self.bytes[self.starts[lines] + len(keyword)] <= ord(" ")]

    def arguments(self, keyword: bytes) -> tuple[bytes, np.ndarray]:
        """What follows the keyword, without comments, and the numbers of those lines."""
        lines = self.find(keyword)
        steps = np.zeros(len(self.bytes) + 1, np.int8)
        steps[self.starts[lines] + len(keyword)] = 1
        steps[self.ends[lines]] = -1
        wanted = np.cumsum(steps[:-1], dtype=np.int8).view(bool)
        return re.sub(rb"#.*", b"", self.bytes[wanted].tobytes()), lines + 1

    def names(self, keyword: bytes) -> dict[int, str]:
        return {
            line + 1: self.text[self.starts[line] + len(keyword) : self.ends[line]].strip().decode()
            for line in self.find(keyword).tolist()
        }


def _joined(continued: re.Match[bytes]) -> bytes:
    """One line, and then empty ones so that later line numbers hold."""
    return re.sub(rb"\\ *\n", b" ", continued[0]) + b"\n" * continued[0].count(b"\n")


@dataclass(frozen=True)
class _Table:
    """The rows of `v`, `vt` or `vn`."""

    noun: str
    rows: np.ndarray
    lines: np.ndarray


def read_obj(path: Path, materials: bool) -> Model:
    lines = _Lines(read_text(path))
    positions, colours = _read_positions(lines)
    uvs = _read_table(lines, b"vt", "texture coordinate", least=1, width=2)
    normals = _read_table(lines, b"vn", "normal", least=3, width=3)
    corners, sizes, face_lines = _read_faces(lines, (positions, uvs, normals))
    triangles = triangle_corners(positions.rows, corners[:, 0], sizes)
    if not len(triangles):
        raise BadFile("has no faces (lines that start with `f`)")

    def mesh_of(chosen: np.ndarray) -> Mesh:
        return _mesh(corners[chosen.ravel()], positions.rows, colours, uvs.rows, normals.rows)

    if not materials:
        return Model((Part(path.stem, mesh_of(triangles)),))
    libraries = MaterialLibraries(path, lines.names(b"mtllib"))
    groups = _group_by_material(lines.names(b"usemtl"), np.repeat(face_lines, np.maximum(sizes - 2, 0)))
    parts = [
        Part(name or path.stem, mesh_of(triangles[group]), material=libraries.material(name))
        for name, group in groups.items()
    ]
    return Model(tuple(parts), warnings=tuple(libraries.warnings))


def _group_by_material(switches: dict[int, str], triangle_lines: np.ndarray) -> dict[str, np.ndarray]:
    """The triangles under each material's name; those before any `usemtl` are under the empty one."""
    bounds = [0, *np.searchsorted(triangle_lines, list(switches)), len(triangle_lines)]
    runs: dict[str, list[np.ndarray]] = {}
    for name, (start, end) in zip(["", *switches.values()], pairwise(bounds), strict=True):
        if end > start:
            runs.setdefault(name, []).append(np.arange(start, end))
    return {name: np.concatenate(pieces) for name, pieces in runs.items()}


def _read_rows(lines: _Lines, keyword: bytes, noun: str, least: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    text, line_numbers = lines.arguments(keyword)
    numbers = parse_numbers(text, float, line_numbers)
    counts = words_per_line(text)
    if (counts < least).any():
        short = np.argmax(counts < least)
        raise BadFile(f"a {noun} has {counts[short]} of its {least} numbers", int(line_numbers[short]))
    return numbers, counts, line_numbers


def _columns(numbers: np.ndarray, counts: np.ndarray, first: int, width: int, default: float) -> np.ndarray:
    """Some columns of rows that differ in length."""
    columns = np.arange(first, first + width)
    places = (np.cumsum(counts) - counts)[:, None] + columns
    return np.where(columns < counts[:, None], numbers.take(places, mode="clip"), default)


def _read_table(lines: _Lines, keyword: bytes, noun: str, least: int, width: int) -> _Table:
    numbers, counts, line_numbers = _read_rows(lines, keyword, noun, least)
    return _Table(noun, _columns(numbers, counts, 0, width, 0).astype(np.float32), line_numbers)


def _read_positions(lines: _Lines) -> tuple[_Table, np.ndarray | None]:
    numbers, counts, line_numbers = _read_rows(lines, b"v", "vertex", 3)
    positions = _Table("vertex", _columns(numbers, counts, 0, 3, 0), line_numbers)
    coloured = counts >= 6
    if not coloured.any():
        return positions, None
    colours = _columns(numbers, counts, 3, 3, 0)
    if colours[coloured].max() >= 2:
        colours /= 255
    colours[~coloured] = 1
    return positions, colours.clip(0, 1).astype(np.float32)


def _read_faces(lines: _Lines, tables: tuple[_Table, _Table, _Table]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each corner's row in the three tables, each face's size and each face's line."""
    text, face_lines = lines.arguments(b"f")
    sizes = words_per_line(text)
    corner_lines = np.repeat(face_lines.astype(np.int32), sizes)
    if b"/" in text:
        text = text.replace(b"//", b"/0/").replace(b"/ ", b"/0 ").replace(b"/\n", b"/0\n")
        slashes = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("/"))
        fields = np.diff(np.searchsorted(slashes, np.flatnonzero(word_starts(text))), append=len(slashes)) + 1
        text = text.replace(b" /", b" 0/").replace(b"/", b" ")
    else:
        fields = np.ones(len(corner_lines), np.int8)
    numbers = parse_numbers(text, int, face_lines)
    if (fields > 3).any() or fields.sum() != len(numbers):
        raise BadFile("a corner is not v, v/vt, v//vn or v/vt/vn", int(corner_lines[fields.argmax()]))

    corners = np.full((len(fields), 3), ABSENT, np.int32)
    firsts = np.cumsum(fields) - fields
    for field, table in enumerate(tables):
        # Some exporters number texture coordinates or normals that they never write.
        if field == 0 or len(table.rows):
            written = np.where(fields > field, numbers.take(firsts + field, mode="clip"), 0)
            corners[:, field] = _rows_named(written, table, corner_lines, optional=field > 0)
    if len(sizes) and (sizes[-1] < 3 or (corners[-1] == ABSENT).sum() > (corners[-2] == ABSENT).sum()):
        raise BadFile("the last face is incomplete: the file is cut off", int(face_lines[-1]))
    return corners, sizes, face_lines


def _rows_named(written: np.ndarray, table: _Table, corner_lines: np.ndarray, optional: bool) -> np.ndarray:
    """Indices count from 1, or, when negative, back from the face's own line."""
    rows = written - 1
    relative = written < 0
    rows[relative] = written[relative] + np.searchsorted(table.lines, corner_lines[relative])
    bad = (rows < 0) | (rows >= len(table.rows))
    if optional:
        bad &= written != 0
    if bad.any():
        corner = bad.argmax()
        cause = f"a face names {table.noun} {written[corner]}, but the file has {len(table.rows)}, counted from 1"
        raise BadFile(cause, int(corner_lines[corner]))
    return rows


def _mesh(
    corners: np.ndarray, positions: np.ndarray, colours: np.ndarray | None, uvs: np.ndarray, normals: np.ndarray
) -> Mesh:
    """One vertex for each different (position, texture coordinate, normal)."""
    firsts, faces = weld(corners)
    position_rows, uv_rows, normal_rows = corners[firsts].T
    return Mesh(
        vertices=positions[position_rows],
        faces=faces.reshape(-1, 3),
        normals=_picked(normals, normal_rows),
        uvs=_picked(uvs, uv_rows),
        colours=None if colours is None else colours[position_rows],
    )


def _picked(table: np.ndarray, rows: np.ndarray) -> np.ndarray | None:
    if (rows == ABSENT).all():
        return None
    picked = table[rows]
    picked[rows == ABSENT] = 0
    return picked
