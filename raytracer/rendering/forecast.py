"""From the pilot, each pixel's relative variance and the cost of lowering it.

For n camera rays of m light samples, the variance is taken to be (edge + shadow · m^−1.5) · n^−1.5, at a cost of
n · (path_cost + m · light_cost).
"""

from typing import NamedTuple

import numpy as np

from raytracer.rendering.film import Film
from raytracer.rendering.noise import reference_squares
from raytracer.rendering.sums import PILOT_LIGHT_SAMPLES
from raytracer.rendering.tuning import Tuning

RATE = 1.5
NOISE_IN_MEAN = 0.6  # of the variance within a pair, what remains in its mean: 1 / (2^RATE − 1)
NOISE_IN_CORNERS = 0.5
MOST_GRANTED = 1.0  # of the variance around a pixel
_COARSE = 4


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


def _weights(
    pilots: dict[str, np.ndarray], corners: list[np.ndarray], trust: np.ndarray, has_bounces: bool
) -> np.ndarray:
    """What makes each pixel's variance relative."""
    squares = np.zeros_like(trust)
    for channel, corner in enumerate(corners):
        value = _four_corners(corner)
        value += (pilots["mean"][..., channel] - value) * trust
        squares += (value + _blurred(pilots["bounced"][..., channel]) if has_bounces else value) ** 2
    return (1 / reference_squares(squares.ravel())).astype(np.float32).reshape(trust.shape)


def _with_surroundings(edge: np.ndarray, thin: np.ndarray, weight: np.ndarray, tuning: Tuning) -> np.ndarray:
    near = _blurred(tuning.near_edge_share * edge + tuning.near_thin_share * thin)
    edge = _finite(edge * weight) + _finite(near * weight, MOST_GRANTED)
    thin = _finite(thin * weight, MOST_GRANTED)
    far = _widely_blurred(tuning.far_edge_share * np.minimum(edge, MOST_GRANTED) + tuning.far_thin_share * thin)
    return edge + far + tuning.mean_thin_share * thin.mean()


def _finite(variance: np.ndarray, most: float = 1e12) -> np.ndarray:
    return np.fmin(np.fmax(variance, 0), most)


@np.errstate(all="ignore")
def forecast(film: Film, has_bounces: bool, thin_lamps: np.ndarray, tuning: Tuning) -> Forecast:
    pilots = film.fields(film.pilots)
    pairs = pilots["count"].astype(np.float32)
    trust = (pairs - 1) / (pairs - 1 + tuning.even_trust_freedom)
    within = pilots["light_spread"] / pairs
    corners = [np.ascontiguousarray(pilots["corner"][..., channel]) for channel in range(3)]
    weight = _weights(pilots, corners, trust, has_bounces)
    noise = _blurred(_four_corners(within))

    parted = sum(map(_corner_variance, corners))
    by_corners = np.maximum(parted - NOISE_IN_CORNERS * noise, 0)
    own = np.maximum(pilots["spread"] / np.maximum(pairs - 1, 1) - NOISE_IN_MEAN * within, 0)
    # What a pixel's corners do not explain is thinner than a pixel, and likely to go on beyond it.
    thin = np.maximum(own - tuning.explained_variance_ratio * (parted + noise), 0)
    edge = _with_surroundings(by_corners + (own - by_corners) * trust, thin, weight, tuning) + 1e-9
    edge.flat[thin_lamps] = np.maximum(edge.flat[thin_lamps], tuning.thin_lamp_variance)
    if has_bounces:
        # Bounced light varies slowly and its few samples wildly, so they are pooled widely.
        bounced = np.sqrt(_finite(pilots["bounce_spread"] / pairs * weight))
        bounced = tuning.near_bounce_share * _blurred(bounced) ** 2 + _widely_blurred(bounced) ** 2
        # Sobol tames bounces more slowly than edges, so they count for more as the samples grow.
        edge += bounced * (tuning.bounce_weight * film.samples ** (RATE - tuning.bounce_rate))

    shadow = _finite(noise * weight * (PILOT_LIGHT_SAMPLES**RATE / (1 - 2**-RATE)))
    is_shadowed = _blurred(_four_corners(pilots["blocked"])) > 0
    shadow *= np.where(is_shadowed, np.float32(tuning.shadowed_weight), np.float32(tuning.unshadowed_weight))
    shadow += tuning.far_shadow_share * _widely_blurred(shadow) + tuning.mean_shadow_share * shadow.mean()
    path_cost = tuning.path_cost + _four_corners(pilots["path_work"] / (2 * pairs))
    light_work = _blurred(_four_corners(pilots["light_work"] / (2 * PILOT_LIGHT_SAMPLES * pairs)))
    unpacketed_work = np.maximum(light_work - tuning.packet_steps, 0)
    light_cost = (
        tuning.light_cost + tuning.shadow_step_cost * light_work + tuning.unpacketed_step_cost * unpacketed_work
    )
    return Forecast(*map(film.listed, (edge, shadow, path_cost, light_cost)))
