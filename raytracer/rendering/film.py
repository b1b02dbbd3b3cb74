"""The sums of a picture in progress: all that a checkpoint has to hold."""

import os
from dataclasses import dataclass

import numpy as np

from rayjit.memory import layout, records
from raytracer.errors import InputError
from raytracer.rendering.bands import in_runs
from raytracer.rendering.light_image import LightImage
from raytracer.rendering.order import group_order
from raytracer.rendering.sums import Pilot, Pixel

_PIXELS_IN_CACHE = 4096  # taking a field at a time from a whole film would read all its memory for each
_LIGHT_IMAGE_BYTES = 48
_WORKING_BYTES = 190  # a pixel's share of the arrays that planning and saving make


@dataclass
class Film:
    width: int
    height: int
    has_groups: bool
    pixels: np.ndarray
    pilots: np.ndarray
    layers: np.ndarray  # (pixels, layers, 3)
    light_image: LightImage | None = None
    samples: float = 0  # the mean that the current stage aims at
    step: int = 0  # how many of the stage's steps have had their goals set
    shadow_rays: int = 0
    dropped_samples: int = 0
    seconds: float = 0
    tame: np.ndarray | None = None  # the classes of chain that its samples leave to the solver; see `PicturePlan`
    twin_pixels: np.ndarray | None = None  # see `twin`
    twin_light_image: LightImage | None = None
    is_twin: bool = False
    is_outdated: bool = False  # it was stored by a version whose samples converge to another picture

    @classmethod
    def blank(cls, width: int, height: int, layer_count: int, has_groups: bool) -> "Film":
        check_memory(width, height, layer_count)
        count = width * height
        layers = np.zeros((count, layer_count, 3))
        return cls(width, height, has_groups, records(Pixel, count), records(Pilot, count), layers)

    @property
    def is_piloting(self) -> bool:
        return self.step == 1

    def shaped(self, values: np.ndarray) -> np.ndarray:
        """One value for each of the film's pixels, as an image."""
        if self.has_groups:
            values = values.take(group_order(self.width, self.height).places, axis=0)
        return values.reshape(self.height, self.width, *values.shape[1:])

    def fields(self, table: np.ndarray, threads: int = 1) -> dict[str, np.ndarray]:
        """Each field of `pixels` or `pilots`, as an image."""
        names = table.dtype.names or ()
        if not self.has_groups:
            return {name: self.shaped(table[name]) for name in names}
        places = group_order(self.width, self.height).places
        fields = {name: np.empty(len(table), table.dtype[name]) for name in names}

        def gather(run: slice) -> None:
            for start in range(run.start, run.stop, _PIXELS_IN_CACHE):
                some = slice(start, min(start + _PIXELS_IN_CACHE, run.stop))
                taken = table.take(places[some])
                for name in names:
                    fields[name][some] = taken[name]

        in_runs(gather, len(table), threads)
        return {name: values.reshape(self.height, self.width, *values.shape[1:]) for name, values in fields.items()}

    def listed(self, image: np.ndarray) -> np.ndarray:
        """The reverse of `shaped`."""
        values = image.reshape(self.width * self.height, *image.shape[2:])
        return values.take(group_order(self.width, self.height).numbers, axis=0) if self.has_groups else values

    def radiance(self, threads: int = 1) -> np.ndarray:
        means = np.empty((len(self.pixels), 3), np.float32)

        def divide(run: slice) -> None:
            counts = self.pixels["count"][run].astype(float)
            divisors = np.maximum(counts, 1)
            for channel in range(3):  # numpy is slow along so short an axis
                np.divide(self.pixels["total"][run, channel], divisors, out=means[run, channel], casting="same_kind")
            if not counts.all():  # stopped early: the pilot is better than a hole
                means[run][counts == 0] = (self.pilots["mean"][run] + self.pilots["bounced"][run])[counts == 0, :3]

        in_runs(divide, len(means), threads)
        if self.light_image:
            return self.shaped(means) + self.light_image.radiance().astype(np.float32).reshape(self.height, -1, 3)
        return self.shaped(means)


def check_memory(
    width: int, height: int, layer_count: int, has_twin: bool = False, has_light_image: bool = False
) -> None:
    sums = layout(Pixel).itemsize + has_light_image * _LIGHT_IMAGE_BYTES
    layers = (36 + 24 * has_light_image) * layer_count
    needed = width * height * (sums * (1 + has_twin) + layers + layout(Pilot).itemsize + _WORKING_BYTES)
    if needed > _memory():
        size = needed / 2**30
        have = _memory() / 2**30
        raise InputError(f"image: {width} × {height} is too large: it needs {size:.1f} GB of this machine's {have:.1f}")


def _memory() -> float:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else np.inf
