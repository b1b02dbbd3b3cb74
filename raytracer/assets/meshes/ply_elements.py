"""The PLY container: a header, then tables ("elements") of scalars and lists."""

import io
import struct
from array import array
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

import numpy as np

from raytracer.assets.meshes.numbers import parse_numbers
from raytracer.assets.reading import BadFile, plain_lines, quoted

BYTES_AT_ONCE = 1 << 22
MOST_HEADER_LINES = 10_000
_TYPES = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "int8": "i1",
    "uint8": "u1",
    "int16": "i2",
    "uint16": "u2",
    "int32": "i4",
    "uint32": "u4",
    "float": "f4",
    "double": "f8",
    "float32": "f4",
    "float64": "f8",
}
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}


@dataclass(frozen=True)
class Property:
    declared: np.dtype
    stored: np.dtype  # text is parsed to doubles first, and then read as if it were binary
    length: np.dtype | None  # of a list


@dataclass
class Element:
    name: str
    count: int
    properties: dict[str, Property] = field(default_factory=dict)
    scalars: dict[str, np.ndarray] = field(default_factory=dict)
    lists: dict[str, "Lists"] = field(default_factory=dict)

    def cut_off(self) -> BadFile:
        return BadFile(f"is cut off or corrupt: it lacks the {self.count:,} `{self.name}` rows that its header counts")


class Lists(NamedTuple):
    sizes: np.ndarray
    values: np.ndarray  # one list after another


class Container(NamedTuple):
    elements: dict[str, Element]
    comments: list[bytes]
    has_data_left_over: bool


def read_container(file: BinaryIO, size: int) -> Container:
    comments: list[bytes] = []
    elements, is_text, header_lines = _read_header(file, comments)
    if is_text:
        text = plain_lines(file.read())
        numbers = parse_numbers(text, range(header_lines + 1, header_lines + len(text) + 2), finite=False)
        file = io.BytesIO(numbers.tobytes())
        size = numbers.nbytes
        del text, numbers
    for element in elements:
        if element.count and element.properties:
            start = file.tell()
            shortest = sum((p.stored if p.length is None else p.length).itemsize for p in element.properties.values())
            if element.count * shortest > size - start:
                raise element.cut_off()
            if not _read_even_rows(file, element, size):
                file.seek(start)
                file.seek(start + _read_uneven_rows(file.read(), element))
    return Container({element.name: element for element in elements}, comments, bool(file.read(64).strip()))


def _read_header(file: BinaryIO, comments: list[bytes]) -> tuple[list[Element], bool, int]:
    if file.readline(1024).removeprefix(b"\xef\xbb\xbf").strip().lower() != b"ply":
        raise BadFile("is not a PLY file: it must start with `ply` and a line feed")
    elements: list[Element] = []
    encoding = None
    for number in range(2, MOST_HEADER_LINES):
        line = file.readline(1 << 16)
        if not line:
            break
        match line.decode("latin-1").lower().split():
            case ["format", name, *_] if name in _BYTE_ORDERS:
                encoding = name
            case ["element", name, count] if count.isdecimal() and len(count) < 19:
                elements.append(Element(name, int(count)))
            case ["property", kind, name] if encoding and elements and kind in _TYPES:
                _add(elements[-1], name, Property(np.dtype(_TYPES[kind]), _stored(kind, encoding), None), number)
            case ["property", "list", length, kind, name] if encoding and elements and {length, kind} <= set(_TYPES):
                listed = Property(np.dtype(_TYPES[kind]), _stored(kind, encoding), _stored(length, encoding))
                _add(elements[-1], name, listed, number)
            case ["comment" | "obj_info", _, *_]:
                comments.append(line.split(maxsplit=1)[-1].strip())
            case ["end_header"]:
                return elements, encoding == "ascii", number
            case ["format" | "element" | "property", *_]:
                raise BadFile(f"cannot understand the header line {quoted(line.strip())}", number)
    raise BadFile("is cut off or corrupt: its header has no `end_header`")


def _stored(kind: str, encoding: str) -> np.dtype:
    return np.dtype(float if encoding == "ascii" else _BYTE_ORDERS[encoding] + _TYPES[kind])


def _add(element: Element, name: str, added: Property, line: int) -> None:
    if name in element.properties:
        raise BadFile(f"the property {quoted(name)} is declared twice", line)
    element.properties[name] = added


def _read_even_rows(file: BinaryIO, element: Element, size: int) -> bool:
    """The fast way, in little memory. It gives up unless every row's lists are as long as the first's."""
    start = position = file.tell()
    fields: list[tuple] = []
    lengths = {}
    for name, item in element.properties.items():
        if item.length is None:
            fields.append((name, item.stored))
            position += item.stored.itemsize
            continue
        file.seek(position)
        length = np.frombuffer(file.read(item.length.itemsize).ljust(item.length.itemsize), item.length)[0].item()
        if not 0 <= length <= min(size, 1 << 16) or length % 1:
            return False
        lengths[name] = int(length)
        fields += [(f"{name} length", item.length), (name, item.stored, (lengths[name],))]
        position += item.length.itemsize + lengths[name] * item.stored.itemsize
    if element.count * (position - start) > size - start:
        return False

    row = np.dtype(fields)
    columns = {
        name: np.empty((element.count, *row[name].shape), item.stored.newbyteorder("="))
        for name, item in element.properties.items()
    }
    file.seek(start)
    step = max(1, BYTES_AT_ONCE // row.itemsize)
    for first in range(0, element.count, step):
        rows = np.frombuffer(file.read(min(step, element.count - first) * row.itemsize), row)
        if any((rows[f"{name} length"] != length).any() for name, length in lengths.items()):
            return False
        for name, column in columns.items():
            column[first : first + step] = rows[name]
    for name, column in columns.items():
        if name in lengths:
            element.lists[name] = Lists(np.broadcast_to(lengths[name], element.count), column.ravel())
        else:
            element.scalars[name] = column
    return True


def _read_uneven_rows(data: bytes, element: Element) -> int:
    """Walk the rows to find where each property starts, then gather in bulk. Returns the bytes used."""
    steps = [
        (array("q"), item.stored.itemsize, None if item.length is None else _unpacker(item.length))
        for item in element.properties.values()
    ]
    position = 0
    try:
        for _ in range(element.count):
            for places, width, length_format in steps:
                places.append(position)
                if length_format is None:
                    position += width
                    continue
                (length,) = length_format.unpack_from(data, position)
                if length < 0 or length % 1:
                    raise element.cut_off()
                position += length_format.size + int(length) * width
    except (struct.error, OverflowError):
        raise element.cut_off() from None
    if position > len(data):
        raise element.cut_off()

    for (name, item), (places, width, _) in zip(element.properties.items(), steps, strict=True):
        starts = np.array(places)
        if item.length is None:
            element.scalars[name] = _gather(data, item.stored, starts)
            continue
        sizes = _gather(data, item.length, starts).astype(np.int64)
        shifts = starts + item.length.itemsize - (np.cumsum(sizes) - sizes) * width
        value_starts = np.repeat(shifts, sizes) + np.arange(sizes.sum()) * width
        element.lists[name] = Lists(sizes, _gather(data, item.stored, value_starts))
    return position


def _unpacker(kind: np.dtype) -> struct.Struct:
    return struct.Struct(kind.str[0].replace("|", "<") + kind.char)


def _gather(data: bytes, kind: np.dtype, starts: np.ndarray) -> np.ndarray:
    at_every_byte = np.ndarray(max(0, len(data) - kind.itemsize + 1), kind, data, strides=(1,))
    return at_every_byte[starts].astype(kind.newbyteorder("="), copy=False)
