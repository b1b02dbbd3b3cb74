"""From measurements in polarised light, or through an analyser, to f for unpolarised light."""

import numpy as np

from brdf.errors import BrdfError
from brdf.tables.samples import averaged, distinct_rows

UNPOLARISED = np.array([1.0, 0, 0, 0])
_MOST_STATES = 64
_SLACK = 0.05  # real polarisers are not perfect


def unpolarised(
    groups: np.ndarray, values: np.ndarray, sources: np.ndarray, analysers: np.ndarray
) -> tuple[np.ndarray, bool]:
    """f for each group of rows, from their normalised Stokes vectors; and whether its light could be made unpolarised.

    A row holds a·M·s for the Mueller matrix M, halved if there is an analyser. What is wanted is M's first element,
    so opposite polarisations of the light are averaged, but those of the analyser add.
    """
    states, state_of = distinct_rows(np.hstack([sources, analysers]).round(2))
    if len(states) > _MOST_STATES:
        raise BrdfError(f"polarization_i and polarization_r have more than the limit of {_MOST_STATES} combinations")
    count = groups.max() + 1
    means = averaged(groups * len(states) + state_of, values[:, None], count * len(states)).reshape(count, -1)
    patterns, pattern_of = np.unique(~np.isnan(means), axis=0, return_inverse=True)
    weights, are_balanced = zip(*(_weights(states, present) for present in patterns), strict=True)
    return np.vecdot(np.nan_to_num(means), np.array(weights)[pattern_of.ravel()]), all(are_balanced)


def _weights(states: np.ndarray, present: np.ndarray) -> tuple[np.ndarray, bool]:
    sources = states[:, :4]
    analysers = states[:, 4:] / (1 + np.linalg.norm(states[:, 5:], axis=1, keepdims=True))
    responses = np.einsum("ns,na,n->san", sources, analysers, present).reshape(16, -1)
    for light in UNPOLARISED, sources[present].mean(axis=0):
        wanted = np.kron(light, UNPOLARISED)
        weights = np.linalg.lstsq(responses, wanted, rcond=_SLACK)[0]
        if np.abs(responses @ weights - wanted).max() < _SLACK:
            return weights, light is UNPOLARISED
    raise BrdfError(
        "polarization_r passes only part of the reflected light; each geometry and polarization_i needs both s and p"
    )
