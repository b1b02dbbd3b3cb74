"""STL, binary and text. Its facet normals are ignored, since many exporters leave them wrong."""

import re
from pathlib import Path

import numpy as np

from brdf.text import decoded
from raytracer.assets.meshes.numbers import in_range, parse_numbers, words_per_line
from raytracer.assets.meshes.welding import weld
from raytracer.assets.model import Mesh, Model, Part
from raytracer.assets.reading import BadFile, file_size, read_text

HEADER_BYTES = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def read_stl(path: Path) -> Model:
    size = file_size(path)
    with path.open("rb") as file:
        head = file.read(512)
    count = int.from_bytes(head[80:HEADER_BYTES], "little")
    needed = HEADER_BYTES + count * _FACET.itemsize
    remarks = []
    # Binary files may start with "solid" too, but their size fits their count, and they hold zero bytes.
    words = decoded(head).lower() if size != needed else ""
    if "solid" in words and "\0" not in words:
        corners = _text_corners(read_text(path).lower())
    elif size < needed:
        raise BadFile(f"is cut off or not an STL file: {count:,} triangles need {needed:,} bytes, and it has {size:,}")
    else:
        facets = np.fromfile(path, _FACET, count, offset=HEADER_BYTES)
        corners = facets["corners"].reshape(-1, 3)
        if b"COLOR=" in head[:80] or (facets["attribute"] != facets["attribute"][:1]).any():
            remarks.append("ignoring its colours, which programs store in ways that conflict")
        if size - needed >= _FACET.itemsize:
            remarks.append("holds more data than its header counts; the rest is ignored")
        if not in_range(corners):
            raise BadFile("a vertex holds a number that is not finite")
    if not len(corners):
        raise BadFile("has no faces")
    firsts, faces = weld(corners)
    warnings = tuple(f"{path}: {remark}" for remark in remarks)
    return Model((Part(path.stem, Mesh(corners[firsts], faces.reshape(-1, 3))),), warnings=warnings)


def _text_corners(text: bytes) -> np.ndarray:
    if b"endsolid" not in text[text.rfind(b"endloop") + 1 :].replace(b" ", b""):
        raise BadFile("is cut off: `endsolid` is missing", text.rstrip().count(b"\n") + 1)
    # One entry for every line, empty unless it is a vertex, so that line numbers hold.
    vertices = b"\n".join(re.findall(rb"(?m)^(?: *vertex (.*)|.*)$", text)) + b"\n"
    counts = words_per_line(vertices)
    numbers = parse_numbers(vertices, range(1, len(counts) + 1))
    wrong = (counts != 0) & (counts != 3)
    if wrong.any():
        raise BadFile("a vertex needs 3 numbers", int(wrong.argmax()) + 1)
    line_ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
    loop_lines = np.searchsorted(line_ends, [loop.start() for loop in re.finditer(rb"endloop", text)])
    loop_numbers = np.diff(np.cumsum(counts)[loop_lines], prepend=0)
    if (loop_numbers != 9).any():
        raise BadFile(
            "a facet needs 3 vertices, each on its own line", int(loop_lines[np.argmax(loop_numbers != 9)]) + 1
        )
    if len(numbers) != 9 * len(loop_lines):
        raise BadFile("the last facet has no `endloop`", int(np.flatnonzero(counts)[-1]) + 1)
    return numbers.reshape(-1, 3)
