"""Convergence of the whole picture: as the samples double, and as a light shrinks to its point source."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from raytracer.analysis import sampling
from raytracer.analysis.exact import ExactPicture, exact
from raytracer.analysis.statistics import Slope, fit_slope
from raytracer.rendering.images import render
from raytracer.scene.loading import Scene

COUNTS = 2 ** np.arange(9)
SCALES = 0.5 ** np.arange(5)
_PIXELS = 200 * 150
_SECONDS = 60.0  # for one exact picture
_SHRINKING_TOLERANCE = 1e-3  # the differences that it must show are far larger


@dataclass
class PictureRate:
    exact: ExactPicture
    counts: np.ndarray
    errors: np.ndarray  # for each count, the render less the exact picture, as a share of that one's mean

    @property
    def rms(self) -> np.ndarray:
        return np.sqrt(np.nanmean(self.errors**2, axis=(1, 2, 3)))

    @property
    def slope(self) -> Slope | None:
        fitted = (self.counts >= 4) & (self.rms > 3 * self.exact.error)
        return fit_slope(self.counts[fitted], self.rms[fitted])


@dataclass
class Shrinking:
    """One light alone, with shadows."""

    light: str
    scales: np.ndarray  # of the light's own size
    pictures: list[ExactPicture]
    point_source: ExactPicture

    @property
    def differences(self) -> np.ndarray:
        """As shares of the mean of the point source's picture."""
        point = self.point_source.radiance
        return np.array([picture.radiance - point for picture in self.pictures]) / (np.nanmean(np.abs(point)) or 1)

    @property
    def rms(self) -> np.ndarray:
        return np.sqrt(np.nanmean(self.differences**2, axis=(1, 2, 3)))

    @property
    def slope(self) -> Slope | None:
        fitted = self.rms > 3 * self.point_source.error
        return fit_slope(self.scales[fitted], self.rms[fitted])

    @property
    def has_penumbra(self) -> bool:
        return bool(self.pictures[0].penumbra.any())


def _small(scene: Scene) -> Scene:
    image = scene.description.image
    shrink = min(np.sqrt(_PIXELS / (image.width * image.height)), 1)
    return scene.changed(
        {f"image.{side}": max(round(getattr(image, side) * shrink), 1) for side in ("width", "height")}
    )


def picture_rate(scene: Scene, seed: int, threads: int | None) -> PictureRate:
    """Each sample is one camera ray, with one point on each light. It may raise `NoReference`."""
    small = _small(scene)
    truth = exact(small, threads=threads, time_limit=_SECONDS)
    settings: dict[str, Any] = {"adaptive": False, "light_samples": 1, "threads": threads}
    renders = [
        render(small, samples=count, seed=sampling.derived_seed(seed, 6, count), **settings).radiance
        for count in COUNTS.tolist()
    ]
    return PictureRate(truth, COUNTS, (np.array(renders) - truth.radiance) / (np.nanmean(np.abs(truth.radiance)) or 1))


def shrinking(scene: Scene, index: int, threads: int | None) -> Shrinking:
    own_scale = scene.description.lights[index].scale
    small = _small(scene)

    def picture(scale: float) -> ExactPicture:
        alone = sampling.with_lights(small, index, scale=own_scale * scale)
        return exact(alone, error=_SHRINKING_TOLERANCE, threads=threads, time_limit=_SECONDS)

    return Shrinking(scene.description.names("lights")[index], SCALES, list(map(picture, SCALES)), picture(0))
