"""Disks at meters and in the view, where photons leave seeds though little or nothing is there to land on."""

from functools import partial

import numpy as np

from rayjit.memory import records
from raytracer.caustics.scouts import Catcher
from raytracer.caustics.survey import Receivers

MOST_CATCHERS = 32
MARGIN = 0.5  # around a lone meter, in the kernels' units


def receivers_at(positions: np.ndarray, normals: np.ndarray, has_surfaces: bool) -> Receivers:
    """A catcher for each plane of meters. If those are too many, one for each of some clusters."""
    planes = np.column_stack([normals, np.einsum("ij,ij->i", positions, normals)]).round(4) + 0.0
    numbers = np.unique(planes, axis=0, return_inverse=True)[1].ravel()
    if numbers.max() < MOST_CATCHERS:
        groups = [np.flatnonzero(numbers == number) for number in range(numbers.max() + 1)]
    else:
        groups = _clusters(positions)
    catchers = records(Catcher, len(groups))
    for catcher, group in zip(catchers, groups, strict=True):
        centre = positions[group].mean(axis=0)
        normal = normals[group[0]]
        catcher["centre"][:3] = centre + 1e-4 * normal  # clear of a surface that they lie on
        catcher["normal"][:3] = normal
        catcher["radius"] = np.linalg.norm(positions[group] - centre, axis=1).max() + MARGIN / np.sqrt(len(groups))
    return Receivers(catchers, has_surfaces, partial(_remoteness, catchers))


def catchers_in_view(forward: np.ndarray) -> np.ndarray:
    """Photons may all miss a small thing under a large mirror. A seed in the air will do, if its chain is flat."""
    catchers = records(Catcher, 1)
    catchers["normal"][:, :3] = forward
    catchers["radius"] = MARGIN
    catchers["ignores_curved_chains"] = True
    return catchers


def _remoteness(catchers: np.ndarray, positions: np.ndarray) -> np.ndarray:
    distances = [np.linalg.norm(positions - each["centre"][:3], axis=1) / each["radius"] for each in catchers]
    return np.maximum(np.min(distances, axis=0) - 0.5, 0).astype(float)


def _clusters(positions: np.ndarray) -> list[np.ndarray]:
    groups = [np.arange(len(positions))]
    while len(groups) < MOST_CATCHERS:
        group = groups.pop(0)
        along = positions[group, np.ptp(positions[group], axis=0).argmax()]
        groups += np.array_split(group[np.argsort(along, kind="stable")], 2)
    return groups
