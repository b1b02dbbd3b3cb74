"""Reading images, which are told apart by their content."""

import io
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from raytracer.assets.images.stored import StoredImage
from raytracer.assets.images.values import as_floats, bands_of, levels_of, linear_to_srgb, srgb_to_linear
from raytracer.assets.model import Picture
from raytracer.assets.reading import file_size, naming

__all__ = [
    "as_floats",
    "bands_of",
    "levels_of",
    "linear_to_srgb",
    "load_judged_picture",
    "load_model_picture",
    "load_picture",
    "picture_from_bytes",
    "srgb_to_linear",
]


def load_picture(path: Path) -> Picture:
    """Read an image file, keeping its depth, and turn it upright as a viewer would."""
    with naming(path):
        return _read_file(Path(path)).upright().as_picture(Path(path).name)


def load_judged_picture(path: Path) -> Picture:
    """As `load_picture`, but a pixel may be NaN or infinite."""
    with naming(path):
        return _read_file(Path(path)).upright().as_picture(Path(path).name, must_be_finite=False)


def load_model_picture(path: Path) -> Picture:
    """A model's texture stays as it is stored, since the programs that lay out texture coordinates do not turn it."""
    with naming(path):
        image = _read_file(Path(path))
        if image.orientation != 1:
            image.warnings.append("its EXIF rotation is ignored, as modelling programs ignore it")
        return image.as_picture(Path(path).name)


def picture_from_bytes(data: bytes, name: str) -> Picture:
    """An image of a glTF file, whose rotation and colour space must be ignored. Messages start with `name`."""
    with naming(name):
        return replace(_read(io.BytesIO(data)), space=None).as_picture(name)


def _read_file(path: Path) -> StoredImage:
    file_size(path)
    with path.open("rb") as file:
        return _read(file)


def _read(file: BinaryIO) -> StoredImage:
    from raytracer.assets.images import arrays, everyday, exr, png, radiance, tiff

    readers = {
        b"\x89PNG": png.read_png,
        b"v/1\x01": exr.read_exr,
        b"#?": radiance.read_hdr,
        b"\x93NUMPY": arrays.read_npy,
    }
    readers |= dict.fromkeys([b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"], tiff.read_tiff)
    readers |= dict.fromkeys([b"PF", b"Pf"], arrays.read_pfm)
    start = file.read(8)
    file.seek(0)
    return next((read for mark, read in readers.items() if start.startswith(mark)), everyday.read_everyday)(file)
