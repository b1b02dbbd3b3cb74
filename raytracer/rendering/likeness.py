"""Whether two pictures are plainly of different scenes, judged by where they are light and dark."""

import numpy as np

CELLS = 16  # along each side
LEAST_CONTRAST = 0.1  # a picture that is more even than this shows nothing to judge by
LEAST_CORRELATION = 0.4


def look_unalike(one: np.ndarray, other: np.ndarray) -> bool:
    tones = _tones(one), _tones(other)
    return all(each.std() > LEAST_CONTRAST for each in tones) and np.corrcoef(*tones)[0, 1] < LEAST_CORRELATION


def _tones(radiance: np.ndarray) -> np.ndarray:
    """The logarithm of each cell's mean, so that a lamp does not outweigh the rest."""
    rows, columns = (np.unique(np.arange(side) * CELLS // side, return_inverse=True)[1] for side in radiance.shape[:2])
    cells = (rows[:, None] * (columns[-1] + 1) + columns).ravel()
    means = np.bincount(cells, radiance.clip(0).sum(axis=2).ravel()) / np.bincount(cells)
    return np.log(means + (0.1 * means.mean() or 1))
