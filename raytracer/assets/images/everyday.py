"""The formats that Pillow reads."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import numpy as np

from raytracer.assets.images import spaces, stored
from raytracer.assets.images.stored import Band, StoredImage, check_size, gather, orientation_of
from raytracer.assets.images.values import bands_of
from raytracer.assets.reading import BadFile

_FORMATS = ("JPEG", "BMP", "GIF", "WEBP", "PPM", "TGA")
_UNKNOWN = "is corrupt, or not a PNG, JPEG, TIFF, BMP, GIF, WebP, TGA, EXR, HDR, PFM or .npy image"
_ORIENTATION_TAG = 0x0112
_TGA_FOOTER = b"TRUEVISION-XFILE.\0"
_TGA_ALPHA_KIND_AT = 494  # in its extension area
_TGA_PREMULTIPLIED = 4
_TGA_JUNK = (0, 1, 2)


def read_everyday(file: BinaryIO) -> StoredImage:
    with opened(file, _FORMATS) as source:
        image = decoded(source)
    if source.format in ("TGA", "BMP") and image.alpha is not None:
        kind = _tga_alpha_kind(file) if source.format == "TGA" else None
        # Many writers pad their pixels to 32 bits with zeros.
        if kind in _TGA_JUNK or (kind is None and not image.alpha.any()):
            image.alpha = None
        elif kind == _TGA_PREMULTIPLIED:
            image.divide_by_alpha()
    return image


@contextmanager
def opened(file: BinaryIO, formats: tuple[str, ...], unknown: str = _UNKNOWN) -> Iterator[Any]:
    """Pillow's image, whose pixels are not read yet. Failures within the block become `BadFile`."""
    from PIL import Image, UnidentifiedImageError

    try:
        with warnings.catch_warnings(action="ignore"):
            source = Image.open(file, formats=formats)
            check_size(*source.size)
            yield source
    except UnidentifiedImageError:
        raise BadFile(unknown) from None
    except Image.DecompressionBombError:
        raise BadFile(f"the image is too big; the limit is {stored.MOST_PIXELS:,} pixels") from None
    except (BadFile, MemoryError):
        raise
    except Exception as error:  # Pillow's decoders raise many kinds
        raise BadFile(f"the image is cut off or corrupt ({error})") from None


def decoded(source: Any) -> StoredImage:
    remarks = []
    if source.format in ("GIF", "WEBP", "PNG") and source.is_animated:
        remarks.append("only the first frame of its animation is used")
    to_rgb = _from_inks(source, remarks) if source.mode == "CMYK" else _plainly
    image = _decoded_in_place(source) or _decoded_by_copying(source, to_rgb)
    image.warnings = remarks
    image.orientation = exif_orientation(source)
    if (profile := source.info.get("icc_profile")) and source.mode not in ("CMYK", "LAB"):
        image.space = spaces.from_profile(profile)
    return image


def exif_orientation(source: Any) -> int:
    from PIL import Image

    exif = Image.Exif()
    with suppress(Exception):  # damage here does the pixels no harm
        exif.load(source.info.get("exif", b""))
        return orientation_of(exif.get(_ORIENTATION_TAG))
    return 1


def _decoded_in_place(source: Any) -> StoredImage | None:
    """Pillow keeps four bytes a pixel. Here it decodes into our array, which is then closed up to three."""
    from PIL import Image

    if source.mode not in ("RGB", "RGBA") or "transparency" in source.info or source.format in ("GIF", "TIFF"):
        return None
    width, height = source.size
    memory = np.zeros(height * width * 4, np.uint8)
    mode = source.mode.ljust(4, "X")
    source.im = lent = Image.frombuffer(mode, source.size, memory, "raw", mode, 0, 1).im
    source.load()
    if source.im is not lent:  # a decoder may make its own
        return None
    alpha = gather(_bands(source, _plainly), memory[: height * width * 3].reshape(height, width, 3))
    source.im = Image.new(source.mode, (0, 0)).im
    del lent
    memory.resize((height, width, 3), refcheck=False)
    return StoredImage(memory, alpha)


def _decoded_by_copying(source: Any, to_rgb: Callable[[Any], Any]) -> StoredImage:
    source.load()
    width, height = source.size
    kind = np.uint16 if source.mode.startswith("I") else np.uint8
    colours = np.empty((height, width, 1 if _is_grey(source) else 3), kind)
    return StoredImage(colours, gather(_bands(source, to_rgb), colours))


def _is_grey(source: Any) -> bool:
    return source.mode in ("1", "L", "LA") or source.mode.startswith("I")


def _plainly(band: Any) -> Any:
    return band.convert("RGB")


def _bands(source: Any, to_rgb: Callable[[Any], Any]) -> Iterator[Band]:
    width, height = source.size
    for rows in bands_of(height, width):
        band = source.crop((0, rows.start, width, rows.stop))
        if _is_grey(source):
            yield rows, *_grey_and_alpha(band)
        elif source.has_transparency_data:
            band = band.convert("RGBA")
            yield rows, np.asarray(to_rgb(band)), np.asarray(band.getchannel("A"))
        else:
            yield rows, np.asarray(to_rgb(band)), None


def _grey_and_alpha(band: Any) -> tuple[np.ndarray, np.ndarray | None]:
    levels = np.atleast_3d(band.convert("L") if band.mode == "1" else band)
    if band.mode == "LA":
        return levels[..., :1], levels[..., 1]
    if (clear := band.info.get("transparency")) is None:
        return levels, None
    return levels, np.where(levels[..., 0] == clear, 0, stored.white_of(levels.dtype))


def _from_inks(source: Any, remarks: list[str]) -> Callable[[Any], Any]:
    from PIL import ImageCms

    try:
        profile = io.BytesIO(source.info.get("icc_profile") or b"")
        intent = ImageCms.Intent.RELATIVE_COLORIMETRIC
        flags = ImageCms.Flags.BLACKPOINTCOMPENSATION
        return ImageCms.buildTransform(
            profile, ImageCms.createProfile("sRGB"), "CMYK", "RGB", intent, flags=flags
        ).apply
    except ImageCms.PyCMSError:
        remarks.append("is CMYK with no profile of its inks, so its colours are only rough; save it as RGB")
        return _plainly


def _tga_alpha_kind(file: BinaryIO) -> int | None:
    """What its fourth channel holds, which only files with an extension area say."""
    file.seek(max(file.seek(0, io.SEEK_END) - len(_TGA_FOOTER) - 8, 0))
    footer = file.read()
    extension = int.from_bytes(footer[:4], "little")
    if not (extension and footer.endswith(_TGA_FOOTER)):
        return None
    file.seek(extension + _TGA_ALPHA_KIND_AT)
    return next(iter(file.read(1)), None)
