"""An OBJ file, read in blocks of whole lines on several threads. Its text is never all in memory."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from rayjit.memory import Memory, layout
from raytracer.assets.meshes import obj_scanner
from raytracer.assets.meshes.numbers import parse_numbers
from raytracer.assets.meshes.obj_scanner import COLOURS, POSITIONS, UVS, Excerpt, Scan, Table, scan_obj
from raytracer.assets.meshes.parallel import map_on_threads
from raytracer.assets.reading import BadFile, as_utf8, file_size, plain_lines, quoted, read_text
from raytracer.pages import fresh_copy, fresh_zeros

BLOCK_BYTES = 1 << 22
MOST_BLOCK_BYTES = 1 << 30  # the kernel's places in a block have 32 bits
NOUNS = ("vertex", "texture coordinate", "normal", "colour")
_TENS = np.array([float(10**power) for power in range(obj_scanner.EXACT_POWERS)])
_FIVES = np.array([5**power for power in range(obj_scanner.EXACT_POWERS)])
# A backslash ends one word and starts the next, so a word may take a single byte.
_SHORTEST_ROWS = tuple(map(len, ("v 000 ", "vt 0 ", "vn 000 ", "v 000000 ")))


class Statement(NamedTuple):
    """A line that is no vertex and no face."""

    keyword: bytes
    argument: str
    line: int
    faces_before: int


@dataclass(frozen=True)
class Contents:
    tables: list[np.ndarray]  # positions, texture coordinates, normals and colours; only the first are surely finite
    coloured: np.ndarray  # the vertex of each colour
    corners: np.ndarray  # (n, 3) int32: a row of each of the first three tables, or ABSENT
    sizes: np.ndarray  # of the faces
    statements: list[Statement]
    last_face_line: int


class _Block(NamedTuple):
    """Its lines and its faces are counted from its own start."""

    contents: Contents
    lines: int
    highest: np.ndarray  # index into each table
    counts_back: bool


def read_contents(path: Path) -> Contents:
    """Each block is scanned as if it stood alone, and once more in its place if its indices need that."""
    open_file = _opener(path)
    with open_file() as file:
        spans = list(_spans(file))

    def scan(index: int, before: np.ndarray | None = None, totals: np.ndarray | None = None) -> _Block | BadFile:
        with open_file() as file:
            file.seek(spans[index][0])
            text = file.read(spans[index][1])
        try:
            return _scan(text, before, totals)
        except BadFile as fault:
            return fault

    blocks = _faultless(map_on_threads(scan, range(len(spans))))
    counts = np.array([[len(table) for table in block.contents.tables] for block in blocks])
    before = counts.cumsum(axis=0) - counts
    totals = counts.sum(axis=0)

    def placed(index: int) -> _Block | BadFile:
        block = blocks[index]
        return scan(index, before[index], totals) if block.counts_back or (block.highest > totals).any() else block

    return _joined(_faultless(map_on_threads(placed, range(len(blocks)))), before[:, POSITIONS].tolist())


def _opener(path: Path) -> Callable[[], BinaryIO]:
    file_size(path)
    with path.open("rb") as file:
        starts_plainly = file.read(1).isascii()
    # A byte-order mark speaks for the whole file, which must then be decoded in one piece.
    return (lambda: path.open("rb")) if starts_plainly else partial(io.BytesIO, read_text(path))


def _spans(file: BinaryIO) -> Iterator[tuple[int, int]]:
    """The start and the length of each block. None ends within a continued line."""
    size = file.seek(0, io.SEEK_END)
    start = 0
    while start < size or not start:
        file.seek(start + BLOCK_BYTES)
        file.readline()
        while b"\\" in file.readline():
            pass
        if file.tell() - start > MOST_BLOCK_BYTES:
            raise BadFile(f"has over {MOST_BLOCK_BYTES:,} bytes without a line feed")
        yield start, file.tell() - start
        start = file.tell()


def _faultless(results: list[_Block | BadFile]) -> list[_Block]:
    blocks: list[_Block] = []
    for result in results:
        if isinstance(result, BadFile):
            raise BadFile(str(result), sum(block.lines for block in blocks) + (result.line or 1))
        blocks.append(result)
    return blocks


def _scan(text: bytes, before: np.ndarray | None, totals: np.ndarray | None) -> _Block:
    if not text.isascii():
        text = as_utf8(text)
    if not text.endswith(b"\n") or b"\\" in text[text.rfind(b"\n", 0, -1) + 1 :]:
        text += b"\n\n"
    room = partial(fresh_zeros, filled=0)
    most_words = len(text) // 2 + 1
    tables = [room((len(text) // shortest + 2, 3), float) for shortest in _SHORTEST_ROWS]
    coloured = room(len(tables[COLOURS]), np.int32)
    corners = room((most_words, 3), np.int32)
    sizes = room(most_words, np.int32)
    odd_numbers, statements = (room(len(text) + 1, layout(Excerpt)) for _ in range(2))
    memory = Memory()
    record = memory.new(
        Scan,
        text=np.frombuffer(text, np.uint8),
        size=len(text),
        line=1,
        is_placed=totals is not None,
        tens=_TENS,
        fives=_FIVES,
        coloured=coloured,
        corners=corners,
        sizes=sizes,
        odd_numbers=odd_numbers,
        statements=statements,
    )
    scan = record[0]
    for table, numbers in zip(scan["tables"], tables, strict=True):
        memory.fill(Table, table, numbers=numbers)
    scan["tables"]["before"] = 0 if before is None else before
    scan["tables"]["total"] = obj_scanner.MOST_ROWS if totals is None else totals
    scan_obj(record)
    _read_odd_numbers(text, odd_numbers[: scan["odd_count"]], tables)
    if scan["fault"]:
        raise BadFile(_cause(text, scan), int(scan["culprit"]["line"]))

    positions, uvs, normals, colours = (
        each[:count] for each, count in zip(tables, scan["tables"]["count"], strict=True)
    )
    kept = [
        fresh_copy(positions),
        fresh_copy(uvs[:, :2], np.float32),
        fresh_copy(normals, np.float32),
        fresh_copy(colours),
    ]
    contents = Contents(
        kept,
        coloured[: len(colours)].copy(),
        fresh_copy(corners[: scan["corner_count"]]),
        fresh_copy(sizes[: scan["face_count"]]),
        [_statement(text, *excerpt) for excerpt in statements[: scan["statement_count"]].tolist()],
        int(scan["last_face_line"]),
    )
    return _Block(contents, int(scan["line"]) - 1, scan["tables"]["highest"].copy(), bool(scan["counts_back"]))


def _read_odd_numbers(text: bytes, excerpts: np.ndarray, tables: list[np.ndarray]) -> None:
    for kind in np.flatnonzero(np.bincount(excerpts["table"])):
        chosen = excerpts[excerpts["table"] == kind]
        words = b"\n".join(text[start:end] for start, end in chosen[["start", "end"]].tolist())
        numbers = parse_numbers(words, chosen["line"], finite=kind == POSITIONS)
        tables[kind].ravel()[chosen["place"]] = numbers


def _statement(text: bytes, start: int, end: int, line: int, _: int, faces_before: int) -> Statement:
    keyword, _space, argument = plain_lines(text[start:end]).partition(b" ")
    if b"\n" in argument:
        argument = re.sub(rb"\\ *\n", b" ", argument)
    return Statement(keyword, argument.strip().decode(), line, faces_before)


def _cause(text: bytes, scan: Any) -> str:
    start, end, _, kind, count = scan["culprit"].tolist()
    if scan["fault"] == obj_scanner.SHORT_ROW:
        return f"a {NOUNS[kind]} has {count} of its {1 if kind == UVS else 3} numbers"
    if scan["fault"] == obj_scanner.BAD_CORNER:
        return f"{quoted(text[start:end])} is not a corner: v, v/vt, v//vn or v/vt/vn, in whole numbers"
    index = text[start:end].split(b"/")[kind][:40].decode(errors="replace") or "0"
    return f"a face names {NOUNS[kind]} {index}, but the file has {scan['tables']['total'][kind]}, counted from 1"


def _joined(blocks: list[_Block], first_vertices: list[int]) -> Contents:
    parts = [block.contents for block in blocks]
    statements = []
    lines = faces = last_face_line = 0
    for block, part in zip(blocks, parts, strict=True):
        statements += [Statement(*each[:2], each.line + lines, each.faces_before + faces) for each in part.statements]
        last_face_line = part.last_face_line + lines if len(part.sizes) else last_face_line
        lines += block.lines
        faces += len(part.sizes)
    columns = [
        (part.corners, part.sizes, part.coloured + first, *part.tables)
        for part, first in zip(parts, first_vertices, strict=True)
    ]
    corners, sizes, coloured, *tables = map_on_threads(np.concatenate, list(zip(*columns, strict=True)), len(parts) > 1)
    return Contents(tables, coloured, corners, sizes, statements, last_face_line)
