"""A picture's estimated error, from its film."""

import numpy as np

from raytracer.ranks import quantile
from raytracer.rendering.bands import in_runs
from raytracer.rendering.film import Film
from raytracer.scene.settings import Render

DARK = 0.5  # errors are relative to a pixel's brightness and this share of the picture's, added in squares
FIREFLY = 0.5  # a pixel that its last doubling changed by this share of its value owes that value to a few samples
LUCK = 0.25  # how far a firefly's value is drawn towards that of its dimmer half, on a logarithmic scale
HEAVY = 0.02  # a pixel with this share of all the changes is too noisy a guide to how fast the variance falls
USUAL_GAIN = 2.6  # a doubling divides the variance by a gain: 2 for chance hits, and nearly 3 for edges
MOST_NOISE = 10.0  # a few specks on black would give any figure
MOST_UNSEEN = 0.8  # the variance that is put down to pixels of one sample, as a share of all the others'


@np.errstate(all="ignore")
def estimated_noise(
    film: Film, radiance: np.ndarray, settings: Render, strata: int, light_share: float = 1, threads: int = 1
) -> float | None:
    """The estimated root-mean-square relative error of the pixels that have a goal, or None if it cannot be told.

    `light_share` is how many paths from the lights the film has, for each that the picture has.
    """
    counts, goals = (np.empty(len(film.pixels), np.int32) for _ in range(2))
    latest, earlier, direct = (np.empty(len(counts), np.float32) for _ in range(3))

    def read(run: slice) -> None:
        some = film.pixels[run]
        counts[run] = some["count"]
        goals[run] = some["goal"]
        latest[run] = some["change"]
        earlier[run] = some["earlier_change"]
        direct[run] = some["direct"] / np.maximum(counts[run], 1)

    in_runs(read, len(counts), threads)
    fewest = 4 * strata if settings.sampler == "stratified" else 2  # strata show their error only over several rounds
    pairs = np.count_nonzero(counts == 2)
    calm = np.count_nonzero((counts == 1) & (goals == 1)) if pairs else 0
    if np.count_nonzero(counts >= fewest) + calm < max(np.count_nonzero(goals) / 2, 1):
        return None
    splatted = np.zeros(1, np.float32)
    if film.light_image:
        if (by_rows := film.light_image.variances()) is None:
            return None
        splatted = film.listed(by_rows.reshape(film.height, film.width))
    references, is_firefly = _references(film, radiance, latest + splatted, direct)
    weights = 1 / film.listed(references)
    variances = _variances_by_level(latest * weights, earlier * weights, counts, film.listed(is_firefly), settings)[1:]
    # A pixel that the plan left at one sample shows no change, and is taken to be like those with two.
    unseen = min(calm * variances[0] / pairs, MOST_UNSEEN * variances.sum()) if calm else 0
    variance = (variances.sum() + unseen) / (np.count_nonzero(counts >= 2) + calm)
    variance += (splatted * weights).mean() * light_share if film.light_image else 0
    noise = float(np.sqrt(variance))
    return min(noise, MOST_NOISE) if np.isfinite(noise) else None


def _variances_by_level(
    latest: np.ndarray, earlier: np.ndarray, counts: np.ndarray, is_firefly: np.ndarray, settings: Render
) -> np.ndarray:
    """Summed over the pixels whose samples have doubled equally often, given each pixel's last two squared changes.

    Doubling a pixel's samples changes its mean by V(n/2) − V(n) in expectation, where V is its variance. The change
    before that, pooled over a level, shows how fast V falls, and so how much of it is left.
    """
    fractions, levels = np.frexp(np.maximum(counts, 1).astype(np.float32))
    levels = (levels - 1).astype(np.intp)
    usual_gain = 2 if settings.sampler == "random" else USUAL_GAIN
    mean_change = (latest + earlier / usual_gain) / 2 * (counts >= 4)
    is_pooled = mean_change <= HEAVY * mean_change.sum()
    pooled_latest = np.bincount(levels, latest * is_pooled)
    pooled_earlier = np.bincount(levels, earlier * is_pooled)
    gain = np.clip(pooled_earlier / np.maximum(pooled_latest, 1e-300), 2, 8)
    # Two samples have no change before the last, so theirs is what the sampler and the light usually give.
    gain[:2] = 2 if settings.sampler == "random" else 2.25 if settings.bounces else 3
    variances = np.bincount(levels, latest * is_pooled / (2 * fractions)) / (gain - 1)
    heavy = np.flatnonzero(~is_pooled)
    # A lone bright sample moves the mean by just as much as it leaves it wrong.
    alone = np.where(is_firefly[heavy], latest[heavy], mean_change[heavy] / (usual_gain - 1))
    return variances + np.bincount(levels[heavy], alone / (2 * fractions[heavy]), len(variances))


def _references(
    film: Film, radiance: np.ndarray, changes: np.ndarray, direct: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Images of what each pixel's squared error is measured against, and of whether it is a firefly.

    A firefly would pass for a bright pixel that is nearly right, so it counts as dimmer than it looks.
    """
    squares = np.einsum("...i,...i", radiance, radiance, dtype=float)
    changes = film.shaped(changes)
    is_firefly = changes > FIREFLY**2 * squares
    own = squares[is_firefly]
    dimmer_half = np.maximum(np.sqrt(own) - np.sqrt(changes[is_firefly]), 0)
    # Bounced light is like the neighbours'. Among mirrors and glass, "direct" light has caustics too.
    own_direct = 0 if film.light_image else film.shaped(direct)[is_firefly]
    likely = np.maximum(own_direct + _mean_of_neighbours(squares, is_firefly), dimmer_half)
    squares[is_firefly] = np.fmin(own, likely**2)
    dark = dark_level(squares.ravel()) ** 2
    references = squares + dark
    # Beside a lamp the neighbours are no guide. There the pixels that met it stand for those that missed it, too.
    unlucky = (dimmer_half / (1 - FIREFLY)) ** 2
    references[is_firefly] = np.fmin(references[is_firefly], (own + dark) ** (1 - LUCK) * (unlucky + dark) ** LUCK)
    return references, is_firefly


def _mean_of_neighbours(squares: np.ndarray, is_wanted: np.ndarray) -> np.ndarray:
    rows, columns = np.divmod(np.flatnonzero(is_wanted), squares.shape[1])
    down, across = (np.pad(np.arange(size), 1, "reflect") for size in squares.shape)
    around = [step for step in np.ndindex(3, 3) if step != (1, 1)]
    return np.mean([np.sqrt(squares[down[rows + i], across[columns + j]]) for i, j in around], axis=0)


def typical_brightness(squares: np.ndarray) -> float:
    """Of a picture, given each pixel's squared value. A lamp in view should not make the rest count as dark."""
    some = np.sqrt(squares[:: len(squares) // 4096 | 1])
    some = some if some.any() else np.sqrt(squares)
    return float(np.minimum(some, 4 * quantile(some[some > 0], 0.5)).mean()) if some.any() else 0.0


def dark_level(squares: np.ndarray) -> float:
    """The least that a pixel's error is measured against."""
    return DARK * (typical_brightness(squares) or 1.0)


def reference_squares(squares: np.ndarray) -> np.ndarray:
    """What each pixel's squared error is measured against, given its squared value."""
    return squares + dark_level(squares) ** 2
