"""Integrating over the directions towards the light, on cells of half vectors that crowd about the normal.

Ring i of n holds the half vectors whose 1 − cos θh lies between (i/n)⁴ and ((i + 1)/n)⁴. The cells therefore follow a
highlight wherever the viewer stands, and resolve one that is a hundredth of a degree wide.
"""

import numpy as np

_BACKWARD_CONE = 0.25  # 1 − cos of the angle within which cells about the viewer share the work


def ring_solid_angles(rings: int) -> np.ndarray:
    return 2 * np.pi * np.diff(np.linspace(0, 1, rings + 1) ** 4)


def light_cells(to_viewer: np.ndarray, rings: int, sectors: int) -> tuple[np.ndarray, np.ndarray]:
    """For viewers (…, 3): directions to the light (…, rings, sectors, 3), and the cos θl dω that each stands for."""
    edges = np.linspace(0, 1, rings + 1) ** 4
    return _forward_cells(to_viewer, (edges[1:] + edges[:-1]) / 2, ring_solid_angles(rings), sectors)


def albedo_cells(to_viewer: np.ndarray, rings: int, sectors: int) -> tuple[np.ndarray, np.ndarray]:
    """Like `light_cells`, with half as many rings again about the viewer, where a retroreflector has its peak."""
    ahead, ahead_weights = _forward_cells(to_viewer, *_midpoint_rule(rings, 1), sectors)
    back, back_weights = _backward_cells(to_viewer, *_midpoint_rule(rings // 2, _BACKWARD_CONE), sectors)
    ahead_weights *= 1 - _backward_share(to_viewer, ahead)
    back_weights *= _backward_share(to_viewer, back)
    return np.concatenate([ahead, back], axis=-3), np.concatenate([ahead_weights, back_weights], axis=-2)


def _midpoint_rule(rings: int, widest: float) -> tuple[np.ndarray, np.ndarray]:
    """Each ring's 1 − cos θ and solid angle. In i/n a peak is smooth, so this is exact to a far higher order."""
    steps = (np.arange(rings) + 0.5) / rings
    return widest * steps**4, 2 * np.pi * widest * steps**3 / (steps**3).sum()


def _about_z(drops: np.ndarray, sectors: int) -> np.ndarray:
    """Unit vectors (rings, sectors, 3), from each ring's 1 − cos θ."""
    drop = drops[:, None]
    azimuth = (np.arange(sectors) + 0.5) * (2 * np.pi / sectors) - np.pi
    sine = np.sqrt(drop * (2 - drop))
    return np.stack(np.broadcast_arrays(sine * np.cos(azimuth), sine * np.sin(azimuth), 1 - drop), axis=-1)


def _forward_cells(
    to_viewer: np.ndarray, drops: np.ndarray, solid_angles: np.ndarray, sectors: int
) -> tuple[np.ndarray, np.ndarray]:
    half = _about_z(drops, sectors)
    cosine = np.tensordot(to_viewer, half, (-1, -1))
    to_light = 2 * cosine[..., None] * half - to_viewer[..., None, None, :]
    return to_light, 4 * np.abs(cosine) * np.maximum(to_light[..., 2], 0) * (solid_angles[:, None] / sectors)


def _backward_cells(
    to_viewer: np.ndarray, drops: np.ndarray, solid_angles: np.ndarray, sectors: int
) -> tuple[np.ndarray, np.ndarray]:
    azimuth = np.arctan2(to_viewer[..., 1], to_viewer[..., 0])
    aside = np.stack([-np.sin(azimuth), np.cos(azimuth), 0 * azimuth], axis=-1)
    axes = np.stack([np.cross(aside, to_viewer), aside, to_viewer], axis=-2)
    to_light = _about_z(drops, sectors) @ axes[..., None, :, :]
    return to_light, np.maximum(to_light[..., 2], 0) * (solid_angles[:, None] / sectors)


def _backward_share(to_viewer: np.ndarray, to_light: np.ndarray) -> np.ndarray:
    """Smooth; 1 at the viewer, and 0 in the mirror direction and outside the cone."""
    viewer = to_viewer[..., None, None, :]
    from_viewer = ((to_light - viewer) ** 2).sum(axis=-1) / 2
    from_mirror = ((to_light - viewer * (-1, -1, 1)) ** 2).sum(axis=-1) / 2
    in_cone = np.maximum(1 - (from_viewer / _BACKWARD_CONE) ** 2, 0) ** 3
    return in_cone * from_mirror**2 / (from_mirror**2 + from_viewer**2)
