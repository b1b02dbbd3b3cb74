"""From samples at any directions to a half-vector table.

The logarithm of f is interpolated by radial basis functions, over half-vector angles. There a highlight stays put as
the incidence changes, and a tall sample stays narrow. A pair of directions lies close to its reverse, so reciprocity
fills what was measured one way only, without being forced on data that lack it.
"""

import numpy as np

from brdf.directions import spherical
from brdf.models.table import HALF_VECTOR, Table
from brdf.tables.layouts import half_vector_angles, half_vector_axes, held_above, nodes_of
from brdf.tables.samples import Samples, averaged, distinct_rows

_MAX_CENTRES = 2000  # solving for them takes cubic time
_ROUNDING = 0.005  # of the cone that each sample adds, in the units of `_coordinates`
_SMOOTHING = 1e-3
_CHUNK = 2048
_NEIGHBOURS = 8
_DROPOUT = 20  # times darker than the median neighbour


def reconstruct(samples: Samples, isotropic: bool, mirrored: bool, in_plane: bool) -> Table:
    to_viewer, to_light = samples.directions()
    steepest = min(max(spherical(to_viewer)[0].max(), spherical(to_light)[0].max()), 89.5)
    points = _coordinates(half_vector_angles(to_viewer, to_light), isotropic, mirrored, in_plane)
    values = np.maximum(samples.values, 0)
    noise = _noise_level(values)
    logarithms = np.log(values + noise)

    fineness = np.clip(np.sqrt(len(points) / 1400), 0.5, 1)
    counts = (round(96 * fineness), 1, round(48 * fineness), 48) if isotropic else (32, 24, 12, 16)
    axes = half_vector_axes(*counts)
    nodes = nodes_of(axes)
    wanted = _coordinates(held_above(nodes.reshape(-1, 4), steepest), isotropic, mirrored, in_plane)
    distinct, places = distinct_rows(wanted.round(6))
    smooth = np.clip(_interpolate(points, logarithms, distinct), logarithms.min(axis=0), logarithms.max(axis=0))
    found = np.maximum(np.exp(smooth) - noise, 0).astype(np.float32)
    return Table(axes, found[places].reshape(*nodes.shape[:4], -1), samples.wavelengths, HALF_VECTOR)


def dropouts(samples: Samples, isotropic: bool, mirrored: bool, in_plane: bool) -> np.ndarray:
    """Which samples are holes, where an instrument shaded itself or a file wrote 0 for "not measured"."""
    from scipy.spatial import KDTree

    points = _coordinates(half_vector_angles(*samples.directions()), isotropic, mirrored, in_plane)
    values = np.maximum(samples.values, 0)
    brightness = values.mean(axis=1)
    around = KDTree(points).query(points, min(_NEIGHBOURS + 1, len(points)))[1]
    usual = np.median(brightness[around], axis=1)
    return (brightness * _DROPOUT < usual) & (usual > 10 * _noise_level(values))


def _noise_level(values: np.ndarray) -> float:
    """Added before taking logarithms, so that zeros and noise near them do not dominate."""
    return 0.1 * float(np.median(values[values > 0])) if values.any() else 1.0


def _coordinates(angles: np.ndarray, isotropic: bool, mirrored: bool, in_plane: bool) -> np.ndarray:
    """Points between which distance says how unlike two values of log f may be.

    The factors gave the least leave-one-out error on four measured paints, and are not critical.
    """
    theta_h, phi_h, theta_d, phi_d = np.radians(angles).T
    lean = 2 * (np.sqrt(theta_h + 0.002) - np.sqrt(0.002))
    opening = 0.5 * theta_d * (theta_d + 0.8)
    if not isotropic:
        plane = phi_h + phi_d
        circles = (lean, phi_h), (0.6 * opening, 2 * plane), (0.1 * np.sin(theta_d), plane)
        return np.column_stack([radius * wave(angle) for radius, angle in circles for wave in (np.cos, np.sin)])
    twist = 0.3 * np.sin(theta_h) * np.sin(theta_d)
    waves = [np.cos(phi_d), np.cos(2 * phi_d), np.sin(phi_d), np.sin(2 * phi_d)]
    return np.column_stack(
        [lean, opening, *(twist * wave for wave in waves[: 1 if in_plane else 2 if mirrored else 4])]
    )


def _basis(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    squares = points @ (-2 * centres.T)
    squares += np.vecdot(points, points)[:, None] + _ROUNDING**2
    squares += np.vecdot(centres, centres)
    return np.sqrt(squares, out=squares)


def _interpolate(points: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    cell = 1e-4
    while (groups := distinct_rows(np.round(points / cell))[1]).max() >= _MAX_CENTRES:
        cell = max(cell * 1.25, 0.01)
    count = groups.max() + 1
    centres = averaged(groups, points, count)
    system = np.ones((count + 1, count + 1))
    system[:count, :count] = _basis(centres, centres) - _SMOOTHING * np.eye(count)
    system[count, count] = 0
    solution = np.linalg.solve(system, np.pad(averaged(groups, values, count), ((0, 1), (0, 0))))

    def smooth(at: np.ndarray) -> np.ndarray:
        parts = [_basis(at[i : i + _CHUNK], centres) @ solution[:-1] for i in range(0, len(at), _CHUNK)]
        return np.concatenate(parts) + solution[-1]

    if cell < 0.01:
        return smooth(wanted)
    return smooth(wanted) + _detail(points, values - smooth(points), wanted, cell)


def _detail(points: np.ndarray, residuals: np.ndarray, wanted: np.ndarray, cell: float) -> np.ndarray:
    """What merging samples into cells lost, from the nearest samples. It fades out beyond a cell from them."""
    from scipy.spatial import KDTree

    distances, nearest = KDTree(points).query(wanted, _NEIGHBOURS + 1)
    inverse = 1 / (distances + 0.05 * cell)
    weights = (inverse[:, :-1] - inverse[:, -1:]) ** 2
    weights /= weights.sum(axis=1, keepdims=True) + 1 / cell**2
    detail = np.zeros((len(wanted), residuals.shape[1]))
    for i in range(_NEIGHBOURS):
        detail += weights[:, i, None] * residuals[nearest[:, i]]
    return detail
