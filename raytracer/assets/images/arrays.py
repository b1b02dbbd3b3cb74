"""Images that are a short header and then their numbers: PFM and .npy."""

import math
import os
import re
import warnings
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from raytracer.assets.images.stored import Band, StoredImage, check_size, gather
from raytracer.assets.images.values import bands_of
from raytracer.assets.reading import BadFile

_PFM_HEADER = rb"P([Ff])\s+(\d{1,9})\s+(\d{1,9})\s+([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?: *\r?\n|\s)"


def read_pfm(file: BinaryIO) -> StoredImage:
    header = re.match(_PFM_HEADER, file.read(256))
    if header is None:
        raise BadFile("the PFM header is cut off or corrupt")
    file.seek(header.end())
    shape = int(header[3]), int(header[2]), 3 if header[1] == b"F" else 1
    image = _read_rows(file, shape, np.dtype("<f4" if header[4].startswith(b"-") else ">f4"), from_bottom=True)
    if (scale := abs(float(header[4]))) != 1:
        image.warnings.append(f"its scale of {scale:g} is ignored: some programs multiply by it, and others divide")
    return image


def read_npy(file: BinaryIO) -> StoredImage:
    try:
        with warnings.catch_warnings(action="ignore"):
            old = np.lib.format.read_magic(file) == (1, 0)
            read_header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
            shape, by_columns, kind = read_header(file)
    except Exception:  # numpy's header parser raises many kinds
        raise BadFile("the .npy header is cut off or corrupt") from None
    if len(shape) < 2 or shape[2:] not in ((), (1,), (3,), (4,)):
        raise BadFile(f"an image is rows × columns, or rows × columns × 3, but this array's shape is {shape}")
    if kind.kind != "f" and kind.str[1:] not in ("u1", "u2"):
        raise BadFile(f"an image holds floats, uint8 or uint16, but this array holds {kind}")
    return _read_rows(file, (*shape, 1)[:3], kind, by_columns=by_columns)


def _read_rows(
    file: BinaryIO, shape: tuple[int, ...], kind: np.dtype, from_bottom: bool = False, by_columns: bool = False
) -> StoredImage:
    height, width, count = shape
    check_size(width, height)
    start = file.tell()
    if file.seek(0, os.SEEK_END) - start < math.prod(shape) * kind.itemsize:
        raise BadFile("the image is cut off")
    file.seek(start)

    def bands() -> Iterator[Band]:
        for rows in [slice(0, height)] if by_columns else bands_of(height, width):
            numbers = np.frombuffer(file.read((rows.stop - rows.start) * width * count * kind.itemsize), kind)
            band = numbers.reshape(-1, width, count, order="F" if by_columns else "C")
            yield rows, band[..., :3], band[..., 3] if count == 4 else None

    colours = np.empty((height, width, min(count, 3)), np.float32 if kind.kind == "f" else kind.newbyteorder("="))
    return StoredImage(colours, gather(bands(), colours[::-1] if from_bottom else colours))
