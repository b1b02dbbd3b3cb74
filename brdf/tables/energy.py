"""The albedo of a table, and keeping it at or under 1. Plain numpy, so that opening a file compiles nothing."""

from collections.abc import Iterator, Sequence

import numpy as np

from brdf.directions import direction, spherical
from brdf.models.table import HALF_VECTOR, Table
from brdf.quadrature import albedo_cells
from brdf.tables.layouts import half_vector_angles

TOO_BRIGHT = 1.003  # above the error of the quadrature
_LIMIT = 0.98  # leaves room for the angles between those that are tried
_STEEP = 60  # degrees of incidence
_WHITE = 0.8, 1.05  # the albedos of a white standard, up to there


def _neighbours(nodes: np.ndarray, at: np.ndarray, circular: bool) -> list[tuple[np.ndarray, np.ndarray]]:
    """The nodes on either side of each value, and their weights."""
    at = np.atleast_1d(at)
    if len(nodes) == 1:
        return [(np.zeros(len(at), int), np.ones(len(at)))]
    if circular:
        place = np.interp((at - nodes[0]) % 360, np.append(nodes - nodes[0], 360), np.arange(len(nodes) + 1))
    else:
        place = np.interp(at, nodes, np.arange(len(nodes)))
    below = place.astype(int)
    return [(below % len(nodes), 1 - (place - below)), ((below + 1) % len(nodes), place - below)]


def corners(
    axes: Sequence[np.ndarray], angles: Sequence[np.ndarray], circular: Sequence[bool]
) -> tuple[np.ndarray, np.ndarray]:
    """The flat indices of the nodes around n points, and their weights (both corners × n)."""
    nodes = np.zeros((1, 1), int)
    weights = np.ones((1, 1))
    for axis, at, is_circular in zip(axes, angles, circular, strict=True):
        sides = _neighbours(axis, at, is_circular)
        nodes = np.concatenate([nodes * len(axis) + place for place, _ in sides])
        weights = np.concatenate([weights * share for _, share in sides])
    return nodes, weights


def stencil(table: Table, to_viewer: np.ndarray, to_light: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`corners`, for n pairs of directions."""
    if table.layout == HALF_VECTOR:
        angles = list(half_vector_angles(to_viewer, to_light).T)
    else:
        angles = [*spherical(to_viewer), *spherical(to_light)]
        if table.is_isotropic:
            angles[3] = angles[3] - angles[1] + table.axes[1][0]
    return corners(table.axes, angles, (False, True, False, True))


def interpolated(table: Table, to_viewer: np.ndarray, to_light: np.ndarray) -> np.ndarray:
    """f in the table's own channels, for n pairs of directions."""
    values = table.values.reshape(-1, table.values.shape[-1])
    found = np.zeros((len(to_viewer), values.shape[1]))
    for nodes, weights in zip(*stencil(table, to_viewer, to_light), strict=True):
        found += values[nodes] * weights[:, None]
    return found


def _albedo_weights(table: Table, fixed: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The nodes that count towards the albedo, and by how much: for each direction as viewer, then as light."""
    for here in fixed.reshape(-1, 3):
        others, cells = albedo_cells(here, 64, 48)
        pair = np.broadcast_arrays(here, others[cells > 0])
        for to_viewer, to_light in pair, pair[::-1]:
            nodes, weights = stencil(table, to_viewer, to_light)
            distinct, places = np.unique(nodes, return_inverse=True)
            yield distinct, np.bincount(places.ravel(), (weights * cells[cells > 0]).ravel())


def _directions(table: Table, zeniths: np.ndarray) -> np.ndarray:
    return direction(zeniths[:, None], np.arange(0, 360, 345 if table.is_isotropic else 45))


def rough_albedos(table: Table, fixed: np.ndarray) -> np.ndarray:
    """Of the brightest channel (n, 2): with the viewer, and with the light, at each of a few directions."""
    values = table.values.reshape(-1, table.values.shape[-1])
    return np.reshape([(weights @ values[nodes]).max() for nodes, weights in _albedo_weights(table, fixed)], (-1, 2))


def conserving(table: Table) -> tuple[Table, list[str]]:
    """Lower the peaks, keeping their hue, until its albedo is under 1 at every angle."""
    values = table.values.reshape(-1, table.values.shape[-1])
    # In the mirror direction the third axis is the incidence, so its nodes are where a peak counts most.
    zeniths = np.minimum(table.axes[2], 89.9)
    rows = list(_albedo_weights(table, _directions(table, zeniths)))
    albedos = np.array([(weights @ values[nodes]).max() for nodes, weights in rows])
    greatest = albedos.max()
    if greatest <= TOO_BRIGHT:
        return table, []
    # A white standard has no peaks to lower: its excess is one of calibration, and is taken from all values alike.
    steep = albedos.reshape(len(zeniths), -1)[zeniths <= max(_STEEP, zeniths[0])]
    is_white = _LIMIT < steep.max() < _WHITE[1] and steep.min() > _WHITE[0]
    dimming = 1 / max(steep.max(), 1) if is_white else 1
    limit = TOO_BRIGHT if is_white else _LIMIT
    between = zeniths[:-1] + np.diff(zeniths) * np.array([[1 / 3], [2 / 3]])
    rows += _albedo_weights(table, _directions(table, np.append(between, [88.5, 89, 89.3, 89.6, 89.8])))
    heights = np.maximum(values.max(axis=1), 1e-30)
    factors = np.full(len(values), float(dimming))
    for nodes, weights in rows:
        seen = values[nodes]
        peaks = heights[nodes]
        earlier = factors[nodes]
        if ((weights * earlier) @ seen).max() <= limit:
            continue
        low, high = limit / (2 * np.pi), float(peaks.max())
        for _ in range(16):
            ceiling = np.sqrt(low * high)
            fits = ((weights * np.minimum(earlier, ceiling / peaks)) @ seen).max() <= limit
            low, high = (ceiling, high) if fits else (low, ceiling)
        factors[nodes] = np.minimum(earlier, low / peaks)
    lowered = factors.reshape(*table.values.shape[:4], 1)
    notice = f"between and beyond the samples the albedo would reach {greatest:.3g}, so "
    if dimming < 1:
        notice += f"all values were lowered by {1 - dimming:.1%}"
        notice += ", and the highest peaks by more" if factors.min() < dimming else ""
    else:
        notice += "the highest peaks were lowered"
    if steep.min() > 1 and not is_white:
        notice += "; it exceeds 1 at every steep angle, so check `quantity`"
    return Table(table.axes, table.values * lowered, table.wavelengths, table.layout), [notice]
