"""What a picture's numbers stand for, and the sRGB curve."""

import numpy as np
from numpy.typing import ArrayLike

from raytracer.assets.model import Picture

_BAND_PIXELS = 1 << 16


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
