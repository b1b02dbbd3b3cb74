"""Reading images, by their content, and the sRGB curve."""

import contextlib
import io
import math
import re
import tempfile
import warnings
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from raytracer.assets.model import Picture
from raytracer.assets.reading import BadFile, naming, read_bytes

MOST_PIXELS = 16384 * 8192
_PILLOW_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP", "PPM", "TGA")
_BAND_PIXELS = 1 << 16
_PNG = b"\x89PNG"
_DEEP_SIGNATURES = {b"v/1\x01": ".exr", b"#?": ".hdr", b"II*\0": ".tif", b"MM\0*": ".tif", b"II+\0": ".tif"}


def load_picture(path: Path) -> Picture:
    """Read an image file, keeping its depth."""
    with naming(path):
        return _decode(read_bytes(Path(path)), Path(path))


def picture_from_bytes(data: bytes, name: str) -> Picture:
    """Read an image that is held in another file. Errors start with `name`."""
    with naming(name):
        return _decode(data, None)


def is_complete(path: Path) -> bool:
    """Whether every pixel of a TIFF, EXR or HDR file can be read, whatever its size and values."""
    try:
        _read_with_openimageio(path, limited=False)
    except BadFile:
        return False
    return True


def srgb_to_linear(encoded: ArrayLike) -> np.ndarray:
    values = np.asarray(encoded)
    return np.where(values <= 0.04045, values / 12.92, ((np.maximum(values, 0.04045) + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(linear: ArrayLike) -> np.ndarray:
    values = np.asarray(linear)
    return np.where(values <= 0.0031308, values * 12.92, 1.055 * np.maximum(values, 0.0031308) ** (1 / 2.4) - 0.055)


def levels_of(picture: Picture, srgb: bool) -> np.ndarray:
    """What each of its whole numbers stands for, in 0..1 as float32: decoded if `srgb`, which marks a colour."""
    if srgb and picture.curve is not None:
        return picture.curve
    levels = np.linspace(0, 1, np.iinfo(picture.pixels.dtype).max + 1)
    return (srgb_to_linear(levels) if srgb else levels).astype(np.float32)


def as_floats(picture: Picture, srgb: bool) -> np.ndarray:
    """(rows, columns, 3) float32. Whole numbers become 0..1, decoded if `srgb`; floats are linear already."""
    if picture.pixels.dtype.kind == "f":
        return picture.pixels
    values = levels_of(picture, srgb)[picture.pixels]
    return (values @ picture.to_srgb.T).clip(0, 1) if srgb and picture.to_srgb is not None else values


def bands_of(rows: int, columns: int) -> list[slice]:
    """Runs of rows small enough that copies of one cost little memory."""
    step = max(_BAND_PIXELS // columns, 1)
    return [slice(top, min(top + step, rows)) for top in range(0, rows, step)]


def _decode(data: bytes, path: Path | None) -> Picture:
    deep_ending = next((ending for start, ending in _DEEP_SIGNATURES.items() if data.startswith(start)), None)
    if deep_ending:
        return _picture(_read_deep(data, deep_ending, path))
    if data.startswith(b"\x93NUMPY"):
        return _picture(_read_npy(data))
    if data.startswith((b"PF", b"Pf")):
        return _picture(_read_pfm(data))
    channels = _read_with_pillow(data)
    # Pillow has checked the file, but it cuts 16-bit colour down to 8 bits.
    if data.startswith(_PNG) and data[24] == 16 and channels.dtype == np.uint8:
        channels = _read_deep(data, ".png", path)
    return _picture(channels)


def _picture(channels: np.ndarray) -> Picture:
    """From (rows, columns) or (rows, columns, 1 to 4)."""
    channels = np.atleast_3d(channels)
    if channels.dtype.kind == "f":
        channels = channels.astype(np.float32, copy=False)
        if not np.isfinite(channels).all():
            row, column, _ = np.unravel_index(np.isfinite(channels).argmin(), channels.shape)
            raise BadFile(f"the pixel in row {row}, column {column} is not a finite number")
    count = channels.shape[2]
    pixels = np.repeat(channels[..., :1], 3, axis=2) if count < 3 else np.ascontiguousarray(channels[..., :3])
    return Picture(pixels, channels[..., -1].copy() if count in (2, 4) else None)


def _check_size(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise BadFile("the image has no pixels")
    if width * height > MOST_PIXELS:
        raise BadFile(f"the image is {width} × {height}; the limit is {MOST_PIXELS:,} pixels")


def _read_with_pillow(data: bytes) -> np.ndarray:
    from PIL import Image, UnidentifiedImageError

    try:
        with warnings.catch_warnings(action="ignore"):
            if data.startswith(_PNG):
                Image.open(io.BytesIO(data), formats=["PNG"]).verify()  # loading skips the checksums
            image = Image.open(io.BytesIO(data), formats=_PILLOW_FORMATS)
            _check_size(*image.size)
            if image.mode.startswith("I"):
                return np.array(image).astype(np.uint16)
            return np.array(image.convert("RGBA" if image.has_transparency_data else "RGB"))
    except UnidentifiedImageError:
        raise BadFile(
            "is corrupt, or not a PNG, JPEG, TIFF, BMP, GIF, WebP, TGA, EXR, HDR, PFM or .npy image"
        ) from None
    except Image.DecompressionBombError:
        raise BadFile(f"the image is too big; the limit is {MOST_PIXELS:,} pixels") from None
    except (BadFile, MemoryError):
        raise
    except Exception as error:  # Pillow's decoders raise many kinds
        raise BadFile(f"the image is cut off or corrupt ({error})") from None


def _read_deep(data: bytes, ending: str, path: Path | None) -> np.ndarray:
    """OpenImageIO reads only files, and picks its reader by their ending."""
    if path is not None and path.suffix.lower() == ending:
        return _read_with_openimageio(path)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "image" + ending)
        copy.write_bytes(data)
        return _read_with_openimageio(copy)


def _read_with_openimageio(path: Path, limited: bool = True) -> np.ndarray:
    import OpenImageIO as oiio

    options = oiio.ImageSpec()
    options.attribute("oiio:UnassociatedAlpha", 1)
    reader = oiio.ImageInput.open(str(path), options)
    if reader is None:
        _forget_error(oiio)
        raise BadFile("the image is cut off or corrupt")
    try:
        spec = reader.spec()
        if limited:
            _check_size(spec.width, spec.height)
        if spec.deep or spec.depth > 1:
            raise BadFile("deep and three-dimensional images cannot be used")
        kind = {oiio.UINT8: "uint8", oiio.UINT16: "uint16"}.get(spec.format.basetype, "float")
        # Channels after the colours are other layers, such as depth, unless marked as alpha.
        count = 3 if spec.nchannels >= 3 else 1
        channels = reader.read_image(0, 0, 0, count + (spec.alpha_channel == count), kind)
        if channels is None:
            _forget_error(reader)
            raise BadFile("the image is cut off or corrupt")
        return channels
    finally:
        reader.close()


def _forget_error(source: Any) -> None:
    """OpenImageIO prints at exit any error that nobody fetched. Its text may quote bytes of the file."""
    with contextlib.suppress(UnicodeDecodeError):
        source.geterror()


def _read_pfm(data: bytes) -> np.ndarray:
    header = re.match(rb"P([Ff])\s+(\d{1,9})\s+(\d{1,9})\s+([-+]?)[\d.eE+-]+ *\r?\n", data)
    if header is None:
        raise BadFile("the PFM header is cut off or corrupt")
    shape = (int(header[3]), int(header[2]), 3 if header[1] == b"F" else 1)
    return _stored_array(data, header.end(), shape, np.dtype("<f4" if header[4] == b"-" else ">f4"), "C")[::-1]


def _read_npy(data: bytes) -> np.ndarray:
    file = io.BytesIO(data)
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
    return _stored_array(data, file.tell(), shape, kind, "F" if by_columns else "C")


def _stored_array(
    data: bytes, start: int, shape: tuple[int, ...], kind: np.dtype, order: Literal["C", "F"]
) -> np.ndarray:
    _check_size(shape[1], shape[0])
    count = math.prod(shape)
    if len(data) - start < count * kind.itemsize:
        raise BadFile("the image is cut off")
    return np.frombuffer(data, kind, count, start).reshape(shape, order=order).astype(kind.newbyteorder("="))
