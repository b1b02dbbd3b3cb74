"""The part of a picture that paths from the lights make.

They come in batches, which are added in order, so the sums do not depend on who traced them. Even and odd batches
follow different scrambles, and go to different halves. The difference of the halves shows the error.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rayjit.memory import Memory, address_of, records
from raytracer.rendering.light_jobs import LightJob, LightWorkspace, Splat
from raytracer.rendering.light_tracing import light_tracer

_idle_spaces: list[np.ndarray] = []


class Splats(NamedTuple):
    records: np.ndarray  # of `Splat`
    dropped_samples: int


def batch_size(pixel_count: int) -> int:
    return 1 << min(max(pixel_count.bit_length() - 2, 11), 15)


def run_light_job(job: np.ndarray) -> None:
    try:
        space = _idle_spaces.pop()
    except IndexError:
        space = records(LightWorkspace)
    light_tracer(job, space)
    _idle_spaces.append(space)


def splats_of(job: np.ndarray, needed: int) -> Splats:
    """`needed` is a guess at how many there are, and is above 0."""
    while needed > job["capacity"][0]:
        splats = records(Splat, needed)
        job["splats"] = address_of(splats)
        job["capacity"] = needed
        job["made"] = job["dropped_samples"] = 0
        run_light_job(job)
        needed = int(job["made"][0])
    return Splats(splats[:needed], int(job["dropped_samples"][0]))


class LightTracer:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.memory = Memory()
        self.template = self.memory.new(LightJob, **fields)
        self.batch_size = batch_size(fields["camera"]["width"] * fields["camera"]["height"])

    def batch(self, number: int) -> Splats:
        first = number // 2 * self.batch_size
        return self.trace(number % 2, range(first, first + self.batch_size))

    def trace(self, sequence: int, paths: range) -> Splats:
        job = self.template.copy()
        job["sequence"] = sequence
        job["first"] = paths.start
        job["count"] = len(paths)
        return splats_of(job, 8 * len(paths))


@dataclass
class LightImage:
    halves: np.ndarray  # (2, 3, pixels), row by row
    layers: np.ndarray  # (3, pixels, layers)
    batches: int = 0

    @classmethod
    def blank(cls, pixel_count: int, layer_count: int) -> "LightImage":
        return cls(np.zeros((2, 3, pixel_count)), np.zeros((3, pixel_count, layer_count)))

    @property
    def batch_size(self) -> int:
        return batch_size(self.halves.shape[2])

    def add(self, splats: np.ndarray) -> None:
        """The next batch."""
        pixels = splats["pixel"].astype(np.intp)
        is_layered = splats["layer"] < self.layers.shape[2]
        for channel in range(3):
            values = splats["colour"][:, channel].astype(float)
            np.add.at(self.halves[self.batches % 2, channel], pixels, values)
            np.add.at(self.layers[channel], (pixels[is_layered], splats["layer"][is_layered]), values[is_layered])
        self.batches += 1

    def radiance(self) -> np.ndarray:
        """(pixels, 3)"""
        return (self.halves[0] + self.halves[1]).T / (max(self.batches, 1) * self.batch_size)

    def layer(self, layer: int) -> np.ndarray:
        return self.layers[..., layer].T / (max(self.batches, 1) * self.batch_size)

    def variances(self) -> np.ndarray | None:
        """Of each pixel, summed over its channels; None until both halves have a batch."""
        if self.batches < 2:
            return None
        even, odd = (self.batches + 1) // 2, self.batches // 2
        difference = (self.halves[0] / even - self.halves[1] / odd) / self.batch_size
        return (difference**2).sum(axis=0) * (even * odd / self.batches**2)
