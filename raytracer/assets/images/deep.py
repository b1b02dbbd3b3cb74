"""Reading through OpenImageIO, which keeps more than 8 bits a channel."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from raytracer.assets.images.stored import Band, StoredImage, check_size, gather
from raytracer.assets.reading import BadFile

CORRUPT = "the image is cut off or corrupt"
_FEWEST_ROWS = 32


@cache
def openimageio() -> Any:
    """The library, without threads: a forked process would wait for ever on those of its parent."""
    import OpenImageIO

    OpenImageIO.attribute("threads", 1)
    OpenImageIO.attribute("exr_threads", -1)
    return OpenImageIO


@contextmanager
def opened(file: BinaryIO, ending: str, new_header: bytes = b"") -> Iterator[Any]:
    """A reader of the file, or of a new header and then the rest of the file."""
    # OpenImageIO reads only files on disk, and picks its reader by their ending.
    path = Path(getattr(file, "name", ""))
    if path.suffix.lower() == ending and not new_header:
        with _reader(path) as reader:
            yield reader
        return
    if not new_header:
        file.seek(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "image" + ending)
        with path.open("wb") as copy:
            copy.write(new_header)
            shutil.copyfileobj(file, copy)
        with _reader(path) as reader:
            yield reader


def is_complete(path: Path) -> bool:
    """Whether every pixel of a TIFF, EXR or HDR file can be read, whatever its size and values."""
    try:
        with _reader(path) as reader:
            _checked(reader.read_image("unknown"))
    except BadFile:
        return False
    return True


def read_in_order(reader: Any) -> StoredImage:
    """The first channel or the first three. Later ones are other layers, such as depth, unless marked as alpha."""
    spec = reader.spec()
    colours = range(3 if spec.nchannels - (spec.alpha_channel >= 0) >= 3 else 1)
    return read_channels(reader, colours, spec.alpha_channel if spec.alpha_channel >= len(colours) else None)


def read_channels(reader: Any, colours: Sequence[int], alpha: int | None) -> StoredImage:
    oiio = openimageio()
    spec = reader.spec()
    part = reader.current_subimage()
    check_size(spec.width, spec.height)
    if spec.deep or spec.depth > 1:
        raise BadFile("deep and three-dimensional images cannot be used")
    kind = {oiio.UINT8: "uint8", oiio.UINT16: "uint16"}.get(spec.format.basetype, "float")
    wanted = [*colours] if alpha is None else [*colours, alpha]
    first = min(wanted)
    end = max(wanted) + 1
    is_in_order = [*colours] == [*range(first, first + len(colours))]
    picked = slice(len(colours)) if is_in_order else np.subtract(colours, first)  # a slice copies nothing

    def pieces() -> Iterator[tuple[slice, np.ndarray | None]]:
        if spec.tile_width:
            yield slice(None), reader.read_image(part, 0, first, end, kind)
            return
        # Whole chunks, so that none is decompressed twice.
        chunk = max(spec.get_int_attribute("oiio:RowsPerChunk", 1), 1)
        step = chunk * max(_FEWEST_ROWS // chunk, 1)
        for top in range(0, spec.height, step):
            bottom = min(top + step, spec.height)
            yield slice(top, bottom), reader.read_scanlines(part, 0, spec.y + top, spec.y + bottom, 0, first, end, kind)

    def bands() -> Iterator[Band]:
        for rows, piece in pieces():
            band = _checked(piece).reshape(-1, spec.width, end - first)
            yield (
                rows,
                band[..., picked],
                None if alpha is None else band[..., alpha - first],
            )

    pixels = np.empty((spec.height, spec.width, len(colours)), np.float32 if kind == "float" else kind)
    return StoredImage(pixels, gather(bands(), pixels))


@contextmanager
def _reader(path: Path) -> Iterator[Any]:
    oiio = openimageio()
    options = oiio.ImageSpec()
    options.attribute("oiio:UnassociatedAlpha", 1)
    reader = oiio.ImageInput.open(str(path), options)
    if reader is None:
        _forget_error(oiio)
        raise BadFile(CORRUPT)
    try:
        yield reader
    except UnicodeDecodeError:  # in the name of a channel, say
        raise BadFile(CORRUPT) from None
    finally:
        _forget_error(reader)
        reader.close()


def _checked(pixels: np.ndarray | None) -> np.ndarray:
    if pixels is None:
        raise BadFile(CORRUPT)
    return pixels


def _forget_error(source: Any) -> None:
    """OpenImageIO prints at exit any error that nobody fetched. Its text may quote bytes of the file."""
    with suppress(UnicodeDecodeError):
        source.geterror()
