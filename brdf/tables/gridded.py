"""Samples that fill a grid, or most of one."""

import math

import numpy as np

from brdf.models.table import Table
from brdf.tables.samples import Samples, averaged

_LEAST_FILLED = 0.75


def as_grid(samples: Samples) -> Table | None:
    """The table whose nodes are the samples; None if they are scattered."""
    axes, places = zip(*(np.unique(column, return_inverse=True) for column in samples.angles.T), strict=True)
    shape = tuple(map(len, axes))
    if math.prod(shape) > 4 * len(samples.angles):
        return None
    nodes = np.asarray(np.ravel_multi_index(places, shape))
    values = averaged(nodes, samples.values, math.prod(shape)).reshape(*shape, -1)
    for theta_axis in 0, 2:
        if axes[theta_axis][0] == 0:  # files often list the pole once, not once for each azimuth
            _share_round(np.moveaxis(values, (theta_axis, theta_axis + 1), (0, 1))[0])
    missing = np.isnan(values[..., 0])
    if missing.mean() > 1 - _LEAST_FILLED:
        return None
    if missing.any():
        samples.notices.append(f"{missing.sum():,} of the grid's {missing.size:,} nodes are missing and were filled in")
        _fill_from_neighbours(values)
    return Table(axes, values, samples.wavelengths, samples.layout)


def _share_round(ring: np.ndarray) -> None:
    known = (~np.isnan(ring)).sum(axis=0)
    mean = np.nansum(ring, axis=0) / np.where(known, known, np.nan)
    np.copyto(ring, mean, where=np.isnan(ring))


def _fill_from_neighbours(values: np.ndarray) -> None:
    """Give each missing node the median of its known neighbours, so that a peak does not spread into the gap."""
    shape = np.array(values.shape[:4])
    steps = np.concatenate([sign * np.eye(4, dtype=int)[shape > 1] for sign in (1, -1)])
    missing = np.argwhere(np.isnan(values[..., 0]))
    while len(missing):
        around = missing[:, None] + steps
        around[..., 1::2] %= shape[1::2]
        neighbours = values[tuple(np.moveaxis(np.clip(around, 0, shape - 1), -1, 0))]
        reached = ~np.isnan(neighbours[..., 0]).all(axis=1)
        values[tuple(missing[reached].T)] = np.nanmedian(neighbours[reached], axis=1)
        missing = missing[~reached]
