"""From the pilot, each pixel's relative variance and the cost of lowering it.

For n camera rays of m light samples, the variance is taken to be (edge + shadow · m^−1.5) · n^−1.5, at a cost of
n · (path_cost + m · light_cost).
"""

from typing import NamedTuple

import numpy as np

from raytracer.rendering.film import Film, reference_squares
from raytracer.rendering.sums import PILOT_LIGHT_SAMPLES

RATE = 1.5
NOISE_IN_MEAN = 0.6  # of the variance within a pair, what remains in its mean: 1 / (2^RATE − 1)
NOISE_IN_CORNERS = 0.5
DOUBT = 3.0  # a pixel's own samples count as much as its corners once they have this many degrees of freedom
# The shares that a pixel is granted of the variance around it, in case that goes on unseen.
NEAR_EDGE_SHARE, FAR_EDGE_SHARE, FAR_SHADOW_SHARE, MEAN_SHADOW_SHARE, NEAR_BOUNCE_SHARE = 0.06, 0.01, 0.05, 0.003, 0.3
EXPLAINED, NEAR_THIN, FAR_THIN, CAP, FCAP, THIN_LAMP = 4.0, 1.0, 0.5, 10.0, 1.0, 10.0
BOUNCE_RATE, BOUNCE_WEIGHT = 1.1, 0.6
PATH_COST, LIGHT_COST = 120.0, 0.5  # besides the search, in steps of it; fitted, not counted
EASY_WORK, FAN_SAVING = 7.0, 0.8  # the pilot's shadow rays go singly; in fans, their first few steps cost little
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
    padded[:-1, :-1], padded[:-1, -1] = image, image[:, -1]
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


@np.errstate(all="ignore")
def forecast(film: Film, has_bounces: bool, thin_lamps: np.ndarray) -> Forecast:
    pilots = film.shaped(film.pilots)
    pairs = pilots["count"].astype(np.float32)
    corners = [np.ascontiguousarray(pilots["corner"][..., channel]) for channel in range(3)]
    squares, share = np.zeros_like(pairs), (pairs - 1) / (pairs - 1 + DOUBT)
    for channel, corner in enumerate(corners):
        value = _four_corners(corner)
        value += (pilots["mean"][..., channel] - value) * share
        squares += (value + (_blurred(pilots["bounced"][..., channel]) if has_bounces else 0)) ** 2
    weight = (1 / reference_squares(squares.ravel())).astype(np.float32).reshape(pairs.shape)
    within = pilots["light_spread"] / pairs
    noise = _blurred(_four_corners(within))
    parted = sum(map(_corner_variance, corners))
    edge = np.maximum(parted - NOISE_IN_CORNERS * noise, 0)
    own = np.maximum(pilots["spread"] / np.maximum(pairs - 1, 1) - NOISE_IN_MEAN * within, 0)
    # What a pixel's corners do not explain is thinner than a pixel, and likely to go on beyond it.
    thin = np.maximum(own - EXPLAINED * (parted + noise), 0)
    edge += (own - edge) * share
    edge = _finite(edge * weight) + np.minimum(_finite(_blurred(NEAR_EDGE_SHARE * edge + NEAR_THIN * thin) * weight), CAP)
    edge += _widely_blurred(FAR_EDGE_SHARE * np.minimum(edge, FCAP) + FAR_THIN * np.minimum(_finite(thin * weight), FCAP))
    edge.flat[thin_lamps] = np.maximum(edge.flat[thin_lamps], THIN_LAMP)
    shadow = _finite(noise * weight * (PILOT_LIGHT_SAMPLES**RATE / (1 - 2**-RATE)))
    shadow += FAR_SHADOW_SHARE * _widely_blurred(shadow) + MEAN_SHADOW_SHARE * shadow.mean()
    if has_bounces:
        # Bounced light varies slowly and its few samples wildly, so they are pooled widely.
        bounced = np.sqrt(_finite(pilots["bounce_spread"] / pairs * weight))
        bounced = NEAR_BOUNCE_SHARE * _blurred(bounced) ** 2 + _widely_blurred(bounced) ** 2
        # Sobol tames bounces more slowly than edges, so they count for more as the samples grow.
        edge += bounced * (BOUNCE_WEIGHT * film.samples ** (RATE - BOUNCE_RATE))
    path_work = _four_corners(pilots["path_work"] / (2 * pairs))
    light_work = _blurred(_four_corners(pilots["light_work"] / (2 * PILOT_LIGHT_SAMPLES * pairs)))
    images = (
        edge + 1e-9,
        shadow,
        PATH_COST + path_work,
        LIGHT_COST + light_work - FAN_SAVING * np.minimum(light_work, EASY_WORK),
    )
    return Forecast(*map(film.listed, images))


def _finite(variance: np.ndarray) -> np.ndarray:
    return np.fmin(np.fmax(variance, 0), 1e12)
