"""What `exact` returns."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from raytracer.analysis.exact.packing.scenes import PackedScene
from raytracer.analysis.exact.records import LIT, PENUMBRA, SURFACE
from raytracer.analysis.exact.solving import ROUNDING, solve
from raytracer.analysis.wording import percent
from raytracer.assets.image_output import FLOAT_ENDINGS, png_bytes, save_image, to_display
from raytracer.assets.outputs import check_replaces_none
from raytracer.assets.reading import printable
from raytracer.memos import kept_with_first_argument
from raytracer.scene.loading import Scene
from raytracer.scene.looks import look_of
from raytracer.threads import thread_count

_MOST_REASONS = 8
_CENTRE_TOLERANCE = 1e-3


def hatched(display: np.ndarray, is_marked: np.ndarray) -> np.ndarray:
    """Display values, with magenta and black stripes where there is no answer."""
    rows, columns = np.indices(is_marked.shape)
    stripes = np.multiply.outer((rows + columns) // 3 % 2, np.array([0.8, 0, 0.8], display.dtype))
    return np.where(is_marked[..., None], stripes, display)


@dataclass(frozen=True, eq=False, repr=False)
class ExactPicture:
    scene: Scene
    radiance: np.ndarray  # float64, rows × columns × 3, linear sRGB; NaN where there is no exact answer
    bound: np.ndarray  # rows × columns: how far any channel of a pixel may be off, in its own unit
    uncovered: dict[str, np.ndarray]  # for each reason, the flat indices of the pixels that it leaves out
    is_centred: bool
    seconds: float
    shows: np.ndarray  # the flags of `records`

    @property
    def covered(self) -> np.ndarray:
        return ~np.isnan(self.bound)

    @property
    def penumbra(self) -> np.ndarray:
        """Where some light is partly hidden."""
        return self.shows & PENUMBRA != 0

    @property
    def lit(self) -> np.ndarray:
        """Where some light arrives."""
        return self.shows & LIT != 0

    @property
    def sees_surface(self) -> np.ndarray:
        return self.shows & SURFACE != 0

    @property
    def error(self) -> float:
        """The root mean square of `bound`, as a share of the picture's mean."""
        mean = np.nanmean(np.abs(self.radiance))
        return float(np.sqrt(np.nanmean(self.bound**2)) / mean) if mean else 0.0

    def at_centres(self, threads: int | None = None) -> np.ndarray:
        """The radiance along the ray through each pixel's centre."""
        return self.radiance if self.is_centred else _centres(self, threads=thread_count(threads))

    def notes(self) -> list[str]:
        """A line for each reason why pixels are left out."""
        counted = sorted(((len(pixels), reason) for reason, pixels in self.uncovered.items()), reverse=True)
        if len(counted) > _MOST_REASONS:
            rest = counted[_MOST_REASONS - 1 :]
            counted[_MOST_REASONS - 1 :] = [(sum(count for count, _ in rest), f"{len(rest)} other reasons")]
        return [
            f"No exact answer for {count:,} pixel{'s' * (count != 1)}: {printable(reason)}."
            for count, reason in counted
        ]

    def display(self) -> np.ndarray:
        """The picture as a PNG would show it, from 0 to 1."""
        return hatched(to_display(self.radiance, **look_of(self.scene, self.radiance)), ~self.covered)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Only `.npy` keeps all 64 bits. A pixel with no answer is NaN, or in a file that has no NaN, hatched."""
        check_replaces_none([Path(path)], self.scene.files.sources)
        ending = Path(path).suffix.lower()
        if ending == ".hdr":
            save_image(Path(path), hatched(self.radiance, ~self.covered))
        elif ending in FLOAT_ENDINGS:
            save_image(Path(path), self.radiance, keeps_doubles=True)
        else:
            save_image(Path(path), self.display(), encode_srgb=False)
        return Path(path)

    def save_bounds(self, path: str | os.PathLike[str]) -> Path:
        """To a float file, as grey."""
        check_replaces_none([Path(path)], self.scene.files.sources)
        save_image(Path(path), np.repeat(self.bound[..., None], 3, axis=2))
        return Path(path)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.radiance, dtype, copy=copy)

    def _repr_png_(self) -> bytes:
        return png_bytes(self.display(), encode_srgb=False)

    def __repr__(self) -> str:
        height, width, _ = self.radiance.shape
        where = "at pixel centres" if self.is_centred else "averaged over pixels"
        share = self.covered.mean()
        covered = "" if share == 1 else f", {np.floor(1000 * share) / 10:g}% of pixels covered"
        return (
            f"{width} × {height}, {where}, {self.seconds:.1f} s, error under "
            f"{percent(max(self.error, ROUNDING))}{covered}"
        )

    def __str__(self) -> str:
        return "\n".join([repr(self), *self.notes()])


@kept_with_first_argument
def _centres(picture: ExactPicture, *, threads: int) -> np.ndarray:
    places = np.argwhere(np.ones_like(picture.bound))
    solved = solve(PackedScene(picture.scene), places, tolerance=_CENTRE_TOLERANCE, is_centred=True, threads=threads)
    return solved.radiance.reshape(picture.radiance.shape)
