"""What every image reader returns, and the steps from there to a `Picture`."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from raytracer.assets.images.values import bands_of
from raytracer.assets.model import Picture
from raytracer.assets.reading import BadFile, printable

MOST_PIXELS = 16384 * 8192
_SLACK = 0.02  # by which lossy compression may lift a colour over its alpha
# By EXIF's code: whether rows and columns are swapped, and then the steps down and across.
_TURNS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}

Band = tuple[slice, np.ndarray, np.ndarray | None]  # some rows, their colours, and their alpha


@dataclass(frozen=True, eq=False)
class ColourSpace:
    """How a file's colours differ from sRGB's."""

    curve: np.ndarray | None = None  # the linear values of 65,536 even steps
    to_srgb: np.ndarray | None = None  # (3, 3)
    warnings: tuple[str, ...] = ()


@dataclass(eq=False)
class StoredImage:
    colours: np.ndarray  # (rows, columns, 1 or 3); uint8, uint16 or float32; the reader's own, so it may be changed
    alpha: np.ndarray | None = None
    orientation: int = 1  # EXIF's code
    space: ColourSpace | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def bands(self) -> list[slice]:
        return bands_of(*self.colours.shape[:2])

    def upright(self) -> Self:
        if self.orientation == 1:
            return self
        is_swapped, down, across = _TURNS[self.orientation]

        def turned(array: np.ndarray) -> np.ndarray:
            return np.ascontiguousarray((array.swapaxes(0, 1) if is_swapped else array)[::down, ::across])

        alpha = None if self.alpha is None else turned(self.alpha)
        return replace(self, colours=turned(self.colours), alpha=alpha, orientation=1)

    def divide_by_alpha(self) -> None:
        """For colours that are stored multiplied by it. Floats that outshine it are light, which must stay as it is."""
        if self.alpha is None or not self.alpha.flags.writeable:
            return
        white = white_of(self.alpha.dtype)
        is_float = self.alpha.dtype.kind == "f"
        if is_float and any((self.colours[rows] > self.alpha[rows, :, None] + _SLACK).any() for rows in self.bands):
            return
        for rows in self.bands:
            alpha = self.alpha[rows]
            is_partial = (alpha > 0) & (alpha < white)
            straight = np.minimum(self.colours[rows][is_partial] / alpha[is_partial][:, None] * white, white)
            self.colours[rows][is_partial] = straight if is_float else np.rint(straight)

    def as_picture(self, name: str, must_be_finite: bool = True) -> Picture:
        space = self.space or ColourSpace()
        to_srgb = space.to_srgb if self.colours.shape[2] == 3 else None
        warnings = tuple(printable(f"{name}: {text}") for text in (*self.warnings, *space.warnings))
        pixels = self.colours
        if pixels.shape[2] == 1:
            pixels = np.broadcast_to(pixels, (*pixels.shape[:2], 3))
        if pixels.dtype.kind == "f":
            self._settle_floats(to_srgb, must_be_finite)
            return Picture(pixels, self.alpha, warnings=warnings)
        curve = None if space.curve is None else space.curve[:: 65535 // white_of(pixels.dtype)].astype(np.float32)
        return Picture(pixels, self.alpha, curve, to_srgb, warnings)

    def _settle_floats(self, to_srgb: np.ndarray | None, must_be_finite: bool) -> None:
        for rows in self.bands:
            if to_srgb is not None:
                self.colours[rows] = self.colours[rows] @ to_srgb.T
            if must_be_finite:
                _check_finite(self.colours[rows], rows.start)
            if must_be_finite and self.alpha is not None:
                _check_finite(self.alpha[rows], rows.start)
        if self.alpha is not None and self.alpha.flags.writeable:
            self.alpha.clip(0, 1, out=self.alpha)


def white_of(kind: np.dtype) -> int:
    return 1 if kind.kind == "f" else np.iinfo(kind).max


def orientation_of(code: object) -> int:
    """Cameras write 0 and other nonsense for "upright"."""
    return code if isinstance(code, int) and code in _TURNS else 1


def check_size(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise BadFile("the image has no pixels")
    if width * height > MOST_PIXELS:
        raise BadFile(f"the image is {width} × {height}; the limit is {MOST_PIXELS:,} pixels")


def gather(bands: Iterable[Band], colours: np.ndarray) -> np.ndarray | None:
    """Fill `colours`, and return the alpha. One that is opaque all over takes no memory."""
    opaque = colours.dtype.type(white_of(colours.dtype))
    alpha = None
    for rows, band_colours, band_alpha in bands:
        colours[rows] = band_colours
        if band_alpha is None:
            continue
        if alpha is None:
            alpha = np.broadcast_to(opaque, colours.shape[:2])
        if (band_alpha != opaque).any():
            alpha = alpha if alpha.flags.writeable else alpha.copy()
            alpha[rows] = band_alpha
    return alpha


def _check_finite(band: np.ndarray, first_row: int) -> None:
    if not np.isfinite(band).all():
        row, column, *_ = np.unravel_index(np.isfinite(band).argmin(), band.shape)
        raise BadFile(f"the pixel in row {first_row + row}, column {column} is not a finite number")
