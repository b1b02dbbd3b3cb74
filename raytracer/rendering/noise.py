"""A picture's estimated error, from its film."""

import numpy as np

from raytracer.ranks import quantile
from raytracer.rendering.film import Film
from raytracer.scene.settings import Render

DARK = 0.5  # errors are relative to a pixel's brightness and this share of the picture's, added in squares
FIREFLY = 0.5  # a pixel that its last doubling changed by this share of its value owes that value to a few samples
MOST_UNSEEN = 0.8  # the variance that is put down to pixels of one sample, as a share of all the others'


@np.errstate(all="ignore")
def estimated_noise(
    film: Film, radiance: np.ndarray, settings: Render, strata: int, light_share: float = 1
) -> float | None:
    """The estimated root-mean-square relative error of the pixels that have a goal, or None if it cannot be told.

    `light_share` is how many paths from the lights the film has, for each that the picture has.

    Doubling a pixel's samples changes its mean by V(n/2) − V(n) in expectation, where V is its variance. The change
    before that, pooled over the pixels with the same count, shows how fast V falls, and so how much of it is left.
    """
    counts = film.pixels["count"].copy()
    fewest = 4 * strata if settings.sampler == "stratified" else 2  # strata show their error only over several rounds
    pairs = np.count_nonzero(counts == 2)
    calm = np.count_nonzero((counts == 1) & (film.pixels["goal"] == 1)) if pairs else 0
    if np.count_nonzero(counts >= fewest) + calm < max(np.count_nonzero(film.pixels["goal"]) / 2, 1):
        return None
    latest, earlier = (np.ascontiguousarray(film.pixels[name]) for name in ("change", "earlier_change"))
    splatted = np.zeros(1)
    if film.light_image:
        if (by_rows := film.light_image.variances()) is None:
            return None
        splatted = film.listed(by_rows.reshape(film.height, film.width))
    weights = 1 / reference_squares(film.listed(_without_fireflies(film, radiance, latest + splatted, counts)))
    fractions, levels = np.frexp(np.maximum(counts, 1).astype(np.float32))
    levels = (levels - 1).astype(np.intp)
    change = np.bincount(levels, latest * weights / (2 * fractions))
    latest, earlier = np.bincount(levels, latest * weights), np.bincount(levels, earlier * weights)
    gain = np.clip(earlier / np.maximum(latest, 1e-300), 2, 8)
    # Two samples have no change before the last, so theirs is what the sampler and the light usually give.
    gain[:2] = 2 if settings.sampler == "random" else 2.25 if settings.bounces else 3
    variances = (change / (gain - 1))[1:]
    # A pixel that the plan left at one sample shows no change, and is taken to be like those with two.
    unseen = min(calm * variances[0] / pairs, MOST_UNSEEN * variances.sum()) if calm else 0
    variance = (variances.sum() + unseen) / (np.count_nonzero(counts >= 2) + calm)
    noise = float(np.sqrt(variance + (splatted * weights).mean() * light_share))
    return noise if np.isfinite(noise) else None


def _without_fireflies(film: Film, radiance: np.ndarray, changes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each pixel's squared value.

    A caustic's firefly would pass for a bright pixel that is nearly right, so the light that bounced into it counts
    as no more than its neighbours' values. With mirrors or glass in the scene, that goes for all its light.
    """
    squares = np.einsum("...i,...i", radiance, radiance, dtype=float)
    direct = film.shaped(film.pixels["direct"] / np.maximum(counts, 1)) * (film.light_image is None)
    fireflies = rows, columns = np.nonzero((film.shaped(changes) > FIREFLY**2 * squares) & (direct**2 < squares))
    padded = np.pad(squares, 1, "reflect")
    around = [step for step in np.ndindex(3, 3) if step != (1, 1)]
    neighbours = np.mean([np.sqrt(padded[rows + down, columns + across]) for down, across in around], axis=0)
    squares[fireflies] = np.fmin(squares[fireflies], (direct[fireflies] + neighbours) ** 2)
    return squares


def typical_brightness(squares: np.ndarray) -> float:
    """Of a picture, given each pixel's squared value. A lamp in view should not make the rest count as dark."""
    some = np.sqrt(squares[:: len(squares) // 4096 | 1])
    some = some if some.any() else np.sqrt(squares)
    return float(np.minimum(some, 4 * quantile(some[some > 0], 0.5)).mean()) if some.any() else 0.0


def reference_squares(squares: np.ndarray) -> np.ndarray:
    """What each pixel's squared error is measured against, given its squared value."""
    return squares + (DARK * (typical_brightness(squares) or 1.0)) ** 2
