"""From the pilot, each pixel's relative variance and the cost of lowering it.

For n camera rays of m light samples, the variance is taken to be (edge + shadow · m^−1.5) · n^−1.5, at a cost of
n · (path_cost + m · light_cost).
"""

from typing import NamedTuple

import numpy as np

from raytracer.rendering.film import Film
from raytracer.rendering.noise import reference_squares
from raytracer.rendering.sums import PILOT_LIGHT_SAMPLES

RATE = 1.5
NOISE_IN_MEAN = 0.6  # of the variance within a pair, what remains in its mean: 1 / (2^RATE − 1)
NOISE_IN_CORNERS = 0.5
DOUBT = 8.0  # a pixel's own samples count as much as its corners once they have this many degrees of freedom
EXPLAINED = 4.0  # a pixel's own variance is no surprise up to this many times that of its corners
THIN_LAMP = 10.0  # the variance that is taken for granted beside one
# The shares that a pixel is granted of the variance around it, in case that goes on unseen; and the most.
NEAR_EDGE_SHARE, NEAR_THIN_SHARE, NEAR_BOUNCE_SHARE = 0.03, 0.3, 0.3
FAR_EDGE_SHARE, FAR_THIN_SHARE, FAR_SHADOW_SHARE = 0.003, 1.0, 0.05
MEAN_THIN_SHARE, MEAN_SHADOW_SHARE = 0.2, 0.003
MOST_GRANTED = 1.0
SHADOWED, UNSHADOWED = 2.0, 0.3  # weights of the lights' noise, which falls much faster where nothing hides them
BOUNCE_RATE, BOUNCE_WEIGHT = 1.1, 0.6
PATH_COST, LIGHT_COST = 120.0, 0.5  # besides the search, in steps of it; fitted, not counted
# The pilot's shadow rays go singly. In the picture those that took few steps will go in packets, and the others cannot.
EASY_WORK, EASY_COST, HARD_COST = 7.0, 0.2, 1.8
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


def _with_surroundings(edge: np.ndarray, thin: np.ndarray, weight: np.ndarray) -> np.ndarray:
    near = _blurred(NEAR_EDGE_SHARE * edge + NEAR_THIN_SHARE * thin)
    edge = _finite(edge * weight) + _finite(near * weight, MOST_GRANTED)
    thin = _finite(thin * weight, MOST_GRANTED)
    far = _widely_blurred(FAR_EDGE_SHARE * np.minimum(edge, MOST_GRANTED) + FAR_THIN_SHARE * thin)
    return edge + far + MEAN_THIN_SHARE * thin.mean()


def _finite(variance: np.ndarray, most: float = 1e12) -> np.ndarray:
    return np.fmin(np.fmax(variance, 0), most)


@np.errstate(all="ignore")
def forecast(film: Film, has_bounces: bool, thin_lamps: np.ndarray) -> Forecast:
    pilots = film.fields(film.pilots)
    pairs = pilots["count"].astype(np.float32)
    trust = (pairs - 1) / (pairs - 1 + DOUBT)
    within = pilots["light_spread"] / pairs
    corners = [np.ascontiguousarray(pilots["corner"][..., channel]) for channel in range(3)]
    weight = _weights(pilots, corners, trust, has_bounces)
    noise = _blurred(_four_corners(within))

    parted = sum(map(_corner_variance, corners))
    by_corners = np.maximum(parted - NOISE_IN_CORNERS * noise, 0)
    own = np.maximum(pilots["spread"] / np.maximum(pairs - 1, 1) - NOISE_IN_MEAN * within, 0)
    # What a pixel's corners do not explain is thinner than a pixel, and likely to go on beyond it.
    thin = np.maximum(own - EXPLAINED * (parted + noise), 0)
    edge = _with_surroundings(by_corners + (own - by_corners) * trust, thin, weight) + 1e-9
    edge.flat[thin_lamps] = np.maximum(edge.flat[thin_lamps], THIN_LAMP)
    if has_bounces:
        # Bounced light varies slowly and its few samples wildly, so they are pooled widely.
        bounced = np.sqrt(_finite(pilots["bounce_spread"] / pairs * weight))
        bounced = NEAR_BOUNCE_SHARE * _blurred(bounced) ** 2 + _widely_blurred(bounced) ** 2
        # Sobol tames bounces more slowly than edges, so they count for more as the samples grow.
        edge += bounced * (BOUNCE_WEIGHT * film.samples ** (RATE - BOUNCE_RATE))

    shadow = _finite(noise * weight * (PILOT_LIGHT_SAMPLES**RATE / (1 - 2**-RATE)))
    shadow *= np.where(_blurred(_four_corners(pilots["blocked"])) > 0, np.float32(SHADOWED), np.float32(UNSHADOWED))
    shadow += FAR_SHADOW_SHARE * _widely_blurred(shadow) + MEAN_SHADOW_SHARE * shadow.mean()
    path_cost = PATH_COST + _four_corners(pilots["path_work"] / (2 * pairs))
    light_work = _blurred(_four_corners(pilots["light_work"] / (2 * PILOT_LIGHT_SAMPLES * pairs)))
    light_cost = LIGHT_COST + EASY_COST * light_work + HARD_COST * np.maximum(light_work - EASY_WORK, 0)
    return Forecast(*map(film.listed, (edge, shadow, path_cost, light_cost)))
