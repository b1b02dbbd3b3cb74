"""Means with honest errors, tests for bias, and slopes on log-log axes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

FALSE_ALARMS = 1e-3  # the chance that an unbiased renderer fails a whole family of tests
ROUNDING = 5e-5  # what single precision and shadow-ray offsets may cost, as a share of the unshadowed value
_USUAL_SCATTER = 6  # median distances from the median; four standard deviations of a normal distribution


def student_quantile(probability: float, degrees: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees, probability))


def mean_and_error(replicates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Over axis 1, whose entries must be independent: the spread inside one Sobol run says nothing."""
    return replicates.mean(axis=1), replicates.std(axis=1, ddof=1) / np.sqrt(replicates.shape[1])


def largest_outlier(replicates: np.ndarray) -> np.ndarray:
    """Over axis 1: how far the furthest replicate lies beyond the scatter of the rest, or 0."""
    distances = np.abs(replicates - np.median(replicates, axis=1, keepdims=True))
    return np.maximum(distances.max(axis=1) - _USUAL_SCATTER * np.median(distances, axis=1), 0)


class Comparison(NamedTuple):
    """Both as shares of each probe's level."""

    error: np.ndarray
    allowed: np.ndarray

    @property
    def holds(self) -> bool:
        return bool((np.abs(self.error) <= self.allowed).all())

    @property
    def worst(self) -> tuple[float, float]:
        """The error that comes nearest to its allowance, and that allowance."""
        index = np.argmax(np.nan_to_num(np.abs(self.error) / self.allowed, nan=np.inf))
        return float(self.error.flat[index]), float(self.allowed.flat[index])


def compare(
    replicates: np.ndarray,
    truth: np.ndarray,
    levels: np.ndarray,
    tests: int,
    truth_error: ArrayLike = 0,
    samples: float = np.inf,
) -> Comparison:
    """Student's test of (probes, replicates, 3) against (probes, 3), with Bonferroni's correction for `tests` tests.

    Where a shadow's edge may cross the light, give the `samples` in each replicate. Each is then seen or not, and all
    replicates can agree by chance on a count that is one off, which their spread would not show.
    """
    mean, error = mean_and_error(replicates)
    quantile = student_quantile(1 - FALSE_ALARMS / (2 * tests), replicates.shape[1] - 1)
    unseen = np.log(tests / FALSE_ALARMS) / (samples * replicates.shape[1])
    scale = np.maximum(levels, 1e-300)[:, None]
    return Comparison((mean - truth) / scale, quantile * np.hypot(error, truth_error) / scale + unseen + ROUNDING)


class Slope(NamedTuple):
    value: float
    margin: float  # half of the 95% confidence interval

    def __str__(self) -> str:
        return f"{self.value:+.2f} ± {max(self.margin, 0.01):.2f}".replace("-", "−")


def fit_slope(x: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Slope | None:
    """Least squares on log-log axes, with one intercept for each group. None without points to spare."""
    names, groups = np.unique(np.zeros(len(x)) if groups is None else groups, return_inverse=True)
    if (degrees := len(x) - len(names) - 1) < 1:
        return None
    x, y = (np.log(each) - (np.bincount(groups, np.log(each)) / np.bincount(groups))[groups] for each in (x, y))
    slope = x @ y / (x @ x)
    error = np.sqrt(((y - slope * x) ** 2).sum() / degrees / (x @ x))
    return Slope(float(slope), float(student_quantile(0.975, degrees) * error))
