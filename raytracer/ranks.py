"""Ranks without `numpy.median`, whose first call spends 50 ms on importing masked arrays."""

import numpy as np


def quantile(values: np.ndarray, share: float) -> float:
    """The value that this share of the others lie below."""
    rank = min(int(share * values.size), values.size - 1)
    return float(np.partition(values, rank, axis=None)[rank])
