"""From the pilot, each pixel's relative variance and the cost of lowering it.

For n camera rays of m light samples, the variance is taken to be (edge + shadow · m^−1.5) · n^−1.5, at a cost of
n · (path_cost + m · light_cost).
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from raytracer.rendering.bands import by_bands
from raytracer.rendering.film import Film
from raytracer.rendering.noise import dark_level
from raytracer.rendering.tuning import Tuning
from raytracer.threads import on_threads

RATE = 1.5
NOISE_IN_MEAN = 0.6  # of the variance within a pair, what remains in its mean: 1 / (2^RATE − 1)
NOISE_IN_CORNERS = 0.5
MOST_GRANTED = 1.0  # of the variance around a pixel
STEEP_CONTRAST = 16  # below this, the corners' mean is near enough to a pixel's value
VARIANCE_PER_CONTRAST = 0.5  # beyond that, of a pixel that a lamp may barely enter
LARGEST_SMALL_OPTIC = 0.12  # as a share of the pixels around it
_COARSE = 4
_REACH = 3 * _COARSE  # rows that a pixel's forecast may depend on


class Piloting(NamedTuple):
    """What the scene tells of its pilot."""

    light_samples: int
    thin_lamps: np.ndarray  # their pixels
    has_lamps_in_optics: bool


class Forecast(NamedTuple):
    edge: np.ndarray
    shadow: np.ndarray
    path_cost: np.ndarray
    light_cost: np.ndarray


def _blurred(image: np.ndarray) -> np.ndarray:
    """By a tent over 3 × 3 pixels."""
    return _four_corners(_four_corners(image)[::-1, ::-1])[::-1, ::-1]


def _with_last_corners(image: np.ndarray) -> np.ndarray:
    padded = np.empty((len(image) + 1, image.shape[1] + 1), image.dtype)
    padded[:-1, :-1] = image
    padded[:-1, -1] = image[:, -1]
    padded[-1] = padded[-2]
    return padded


def _four_corners(image: np.ndarray) -> np.ndarray:
    """The mean at each pixel's corners, of values at their top left."""
    padded = _with_last_corners(image)
    rows = padded[:-1] + padded[1:]
    return (rows[:, :-1] + rows[:, 1:]) * np.float32(0.25)


def _widely_blurred(image: np.ndarray) -> np.ndarray:
    height, width = image.shape
    padded = np.pad(image, ((0, -height % _COARSE), (0, -width % _COARSE)), "edge")
    rows = padded.reshape(-1, _COARSE, padded.shape[1]).mean(axis=1)
    coarse = _blurred(np.mean([rows[:, i::_COARSE] for i in range(_COARSE)], axis=0))
    return coarse.repeat(_COARSE, axis=1).repeat(_COARSE, axis=0)[:height, :width]


def _corner_variance(image: np.ndarray) -> np.ndarray:
    """An edge that crosses a pixel parts its corners."""
    padded = _with_last_corners(image)
    a, b, c, d = padded[:-1, :-1], padded[:-1, 1:], padded[1:, :-1], padded[1:, 1:]
    return ((a - d) ** 2 + (b - c) ** 2) * np.float32(0.125)


def _trust(pairs: np.ndarray, tuning: Tuning) -> np.ndarray:
    """In a pixel's own samples, against its corners."""
    return (pairs - 1) / (pairs - 1 + tuning.even_trust_freedom)


@np.errstate(all="ignore")
def _squared_values(has_bounces: bool, tuning: Tuning, pilots: dict[str, np.ndarray]) -> tuple[np.ndarray]:
    trust = _trust(pilots["count"].astype(np.float32), tuning)
    squares = np.zeros_like(trust)
    for channel in range(3):
        value = _four_corners(pilots["corner"][..., channel])
        value += (pilots["mean"][..., channel] - value) * trust
        squares += (value + _blurred(pilots["bounced"][..., channel]) if has_bounces else value) ** 2
    return (squares,)


def _variance_at_contrast(contrast: np.ndarray) -> np.ndarray:
    """Averaged over all the depths to which a lamp may enter a pixel, the relative variance grows with its contrast."""
    return _finite(VARIANCE_PER_CONTRAST * (contrast - STEEP_CONTRAST))


def _sliver_variance(pilots: dict[str, np.ndarray], corners: list[np.ndarray], dark: float) -> np.ndarray:
    """A lamp that covers one corner alone may barely enter the pixel, leaving it far dimmer than its corners' mean."""
    padded = _with_last_corners(np.sqrt(sum(corner**2 for corner in corners)))
    upper, lower = np.maximum(padded[:-1], padded[1:]), np.minimum(padded[:-1], padded[1:])
    brightest = np.maximum(upper[:, :-1], upper[:, 1:])
    second = np.maximum(np.minimum(upper[:, :-1], upper[:, 1:]), np.maximum(lower[:, :-1], lower[:, 1:]))
    contrast = brightest / np.hypot(second, np.float32(dark))
    steep = contrast > STEEP_CONTRAST
    steep &= ~pilots["has_thin_lamp"]  # seekers find those
    # If the pilot's other rays met the lamp too, it is well inside.
    pairs = pilots["count"][steep][:, None]
    inside = (pilots["mean"][steep] * pairs - pilots["corner"][steep]) / np.maximum(pairs - 1, 1)
    value = np.maximum(second[steep], np.linalg.norm(inside, axis=1))
    variance = np.zeros_like(contrast)
    variance[steep] = _variance_at_contrast(brightest[steep] / np.hypot(value, dark))
    return variance


def _fringe_variance(thin: np.ndarray, weight: np.ndarray, has_thin_lamp: np.ndarray) -> np.ndarray:
    """A blurred lamp fades out in pixels where the pilot seldom meets it. Its chance hits nearby give it away."""
    hits = _finite(thin)
    hits[has_thin_lamp] = 0  # their places are known
    return _variance_at_contrast(np.sqrt(_widely_blurred(hits) * weight))


def _in_small_optics(in_optics: np.ndarray) -> np.ndarray:
    """About 1 at a mirror or a glass of few pixels. It curves fast, and shows each lamp as a speck."""
    around = _four_corners(in_optics)
    return (around > 0) * np.maximum(1 - _widely_blurred(around) / LARGEST_SMALL_OPTIC, 0)


def _with_surroundings(edge: np.ndarray, thin: np.ndarray, weight: np.ndarray, tuning: Tuning) -> np.ndarray:
    near = _blurred(tuning.near_edge_share * edge + tuning.near_thin_share * thin)
    edge = _finite(edge * weight) + _finite(near * weight, MOST_GRANTED)
    thin = _finite(thin * weight, MOST_GRANTED)
    far = _widely_blurred(tuning.far_edge_share * np.minimum(edge, MOST_GRANTED) + tuning.far_thin_share * thin)
    return edge + far


def _finite(variance: np.ndarray, most: float = 1e12) -> np.ndarray:
    return np.fmin(np.fmax(variance, 0), most)


@np.errstate(all="ignore")
def _local_forecast(
    bounce_weight: float, dark: float, piloting: Piloting, tuning: Tuning, pilots: dict[str, np.ndarray]
) -> tuple[np.ndarray, ...]:
    """A `Forecast` as images, but for what the whole picture grants each pixel; and the variance of thin things."""
    pairs = pilots["count"].astype(np.float32)
    within = pilots["light_spread"] / pairs
    corners = [np.ascontiguousarray(pilots["corner"][..., channel]) for channel in range(3)]
    weight = 1 / (pilots["squares"] + np.float32(dark**2))
    noise = _blurred(_four_corners(within))

    parted = sum(map(_corner_variance, corners))
    by_corners = np.maximum(parted - NOISE_IN_CORNERS * noise, 0)
    own = np.maximum(pilots["spread"] / np.maximum(pairs - 1, 1) - NOISE_IN_MEAN * within, 0)
    # What a pixel's corners do not explain is thinner than a pixel, and likely to go on beyond it.
    thin = np.maximum(own - tuning.explained_variance_ratio * (parted + noise), 0)
    edge = _with_surroundings(by_corners + (own - by_corners) * _trust(pairs, tuning), thin, weight, tuning) + 1e-9
    edge += _sliver_variance(pilots, corners, dark)
    edge += _fringe_variance(thin, weight, pilots["has_thin_lamp"])
    if piloting.has_lamps_in_optics:
        edge += tuning.small_optic_variance * _in_small_optics(pilots["in_optics"] / pairs)
    np.maximum(edge, tuning.thin_lamp_variance, out=edge, where=pilots["has_thin_lamp"])
    if bounce_weight:
        # Bounced light varies slowly and its few samples wildly, so they are pooled widely.
        bounced = np.sqrt(_finite(pilots["bounce_spread"] / pairs * weight))
        edge += bounce_weight * (tuning.near_bounce_share * _blurred(bounced) ** 2 + _widely_blurred(bounced) ** 2)

    shadow = _finite(noise * weight * (piloting.light_samples**RATE / (1 - 2**-RATE)))
    is_shadowed = _blurred(_four_corners(pilots["blocked"])) > 0
    shadow *= np.where(is_shadowed, np.float32(tuning.shadowed_weight), np.float32(tuning.unshadowed_weight))
    shadow += tuning.far_shadow_share * _widely_blurred(shadow)
    path_cost = tuning.path_cost + _four_corners(pilots["path_work"] / (2 * pairs))
    light_work = _blurred(_four_corners(pilots["light_work"] / (2 * piloting.light_samples * pairs)))
    unpacketed_work = np.maximum(light_work - tuning.packet_steps, 0)
    light_cost = (
        tuning.light_cost + tuning.shadow_step_cost * light_work + tuning.unpacketed_step_cost * unpacketed_work
    )
    return edge, shadow, path_cost, light_cost, _finite(thin * weight, MOST_GRANTED)


def forecast(film: Film, has_bounces: bool, piloting: Piloting, tuning: Tuning, threads: int) -> Forecast:
    pilots = film.fields(film.pilots, threads)
    (pilots["squares"],) = by_bands(partial(_squared_values, has_bounces, tuning), pilots, 2, threads)
    pilots["has_thin_lamp"] = np.zeros((film.height, film.width), bool)
    pilots["has_thin_lamp"].flat[piloting.thin_lamps] = True
    dark = dark_level(pilots["squares"].ravel())
    # Sobol tames bounces more slowly than edges, so they count for more as the samples grow.
    bounce_weight = has_bounces * tuning.bounce_weight * film.samples ** (RATE - tuning.bounce_rate)
    edge, shadow, *costs, thin = by_bands(
        partial(_local_forecast, bounce_weight, dark, piloting, tuning), pilots, _REACH, threads
    )
    edge += tuning.mean_thin_share * thin.mean()
    shadow += tuning.mean_shadow_share * shadow.mean()
    return Forecast(*on_threads(film.listed, [edge, shadow, *costs], threads if film.has_groups else 1))
