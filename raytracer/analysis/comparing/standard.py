"""What an image is judged against, and the parts of that picture."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from raytracer.analysis.comparing.images import Reading
from raytracer.analysis.exact import ExactPicture

_EDGE_CONTRAST = 0.08  # a second difference of this share of the values around it
_FILTER_WIDTH = 0.7  # in pixels: a Gaussian a little wider than renderers' usual filters


def moved(values: np.ndarray, right: float, down: float) -> np.ndarray:
    return ndimage.shift(values, (down, right, 0)[: values.ndim], order=1, mode="nearest")


@dataclass(frozen=True, eq=False)
class Standard:
    radiance: np.ndarray  # NaN where it has no answer
    uncertainty: np.ndarray
    ceiling: float = np.inf
    exact: ExactPicture | None = None
    at_centres: np.ndarray | None = None  # what one ray through each pixel's centre would see

    @classmethod
    def of_image(cls, reading: Reading) -> "Standard":
        return cls(np.where(np.isfinite(reading.radiance), reading.radiance, np.nan), reading.step, reading.ceiling)

    @classmethod
    def of_exact(cls, picture: ExactPicture, at_centres: np.ndarray) -> "Standard":
        """Where a centre has no answer, the pixel's own value stands in."""
        centres = np.where(np.isnan(at_centres), picture.radiance, at_centres)
        return cls(picture.radiance, picture.bound[..., None], exact=picture, at_centres=centres)

    @cached_property
    def covered(self) -> np.ndarray:
        return ~np.isnan(self.radiance).any(axis=2)

    @cached_property
    def _filled(self) -> np.ndarray:
        """Each gap takes the value of the nearest pixel that has one."""
        if self.covered.all():
            return self.radiance
        nearest = ndimage.distance_transform_edt(~self.covered, return_distances=False, return_indices=True)
        return self.radiance[tuple(nearest)]

    @cached_property
    def filterings(self) -> list[np.ndarray]:
        """The same picture as other honest renderers would sample it."""
        blurred = ndimage.gaussian_filter(self._filled, (_FILTER_WIDTH, _FILTER_WIDTH, 0), mode="nearest")
        # A regular grid of two by two samples puts a straight edge up to a quarter of a pixel off.
        shifts = (0.25, 0), (-0.25, 0), (0, 0.25), (0, -0.25)
        near_edges = ndimage.binary_dilation(self.edges)[..., None]
        nudged = [np.where(near_edges, moved(self._filled, *shift), self._filled) for shift in shifts]
        return [blurred, *nudged] + ([] if self.at_centres is None else [self.at_centres])

    @cached_property
    def fine_pattern(self) -> np.ndarray:
        """1 where a pixel is brighter than those around it, and −1 where it is darker."""
        return np.sign((self._filled - self.filterings[0]).mean(axis=2))

    @cached_property
    def edges(self) -> np.ndarray:
        """Where the picture jumps within a pixel or two."""
        grey = self._filled.mean(axis=2)
        if self.exact is None:  # its noise must not pass for edges
            grey = ndimage.median_filter(grey, 5, mode="nearest")
        around = ndimage.uniform_filter(np.abs(grey), 3, mode="nearest") + 0.05 * np.abs(grey).mean()
        padded = np.pad(grey, 1, "reflect", reflect_type="odd")
        bends = np.maximum(np.abs(np.diff(padded, 2, axis=0)[:, 1:-1]), np.abs(np.diff(padded, 2, axis=1)[1:-1]))
        return self.covered & (bends > _EDGE_CONTRAST * around)

    @cached_property
    def regions(self) -> dict[str, np.ndarray]:
        """They share out the covered pixels. Another image says nothing of its lights, so it has only edges."""
        if (exact := self.exact) is None:
            return {"smooth parts": self.covered & ~self.edges, "edges": self.edges}
        rest = self.covered & ~self.edges
        regions = {}
        for name, mask in {"penumbrae": exact.penumbra, "lit parts": exact.lit, "shadows": exact.sees_surface}.items():
            regions[name] = rest & mask
            rest = rest & ~mask
        order = "lit parts", "penumbrae", "shadows"
        return {name: regions[name] for name in order} | {"edges": self.edges, "background": rest}
