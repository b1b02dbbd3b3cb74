"""Integrating over the directions towards the light, on cells of half vectors that crowd about the normal.

Ring i of n holds the half vectors whose 1 − cos θh lies between (i/n)⁴ and ((i + 1)/n)⁴. The cells therefore follow a
highlight wherever the viewer stands, and resolve one that is a hundredth of a degree wide.
"""

import numpy as np

BACKWARD_CONE = 0.25  # 1 − cos of the angle within which cells about the viewer share the work


def ring_solid_angles(rings: int) -> np.ndarray:
    return 2 * np.pi * np.diff(np.linspace(0, 1, rings + 1) ** 4)


def light_cells(to_viewer: np.ndarray, rings: int, sectors: int) -> tuple[np.ndarray, np.ndarray]:
    """For viewers (…, 3): directions to the light (…, rings, sectors, 3), and the cos θl dω that each stands for."""
    edges = np.linspace(0, 1, rings + 1)[:, None] ** 4
    to_light, weights = _mirrored(to_viewer[..., None, None, :], (edges[1:] + edges[:-1]) / 2, _azimuths(sectors))
    return to_light, weights * (ring_solid_angles(rings)[:, None] / sectors)


def albedo_cells(to_viewer: np.ndarray, rings: int, sectors: int) -> tuple[np.ndarray, np.ndarray]:
    """Like `light_cells`, with half as many rings again about the viewer, where a retroreflector has its peak."""
    directions = []
    weights = []
    for points, count, widest in (forward_points, rings, 1), (backward_points, rings // 2, BACKWARD_CONE):
        # In i/n a peak is smooth, so the midpoint rule is exact to a far higher order there.
        steps = (np.arange(count)[:, None] + 0.5) / count
        to_light, densities = points(to_viewer[..., None, None, :], widest * steps**4, _azimuths(sectors))
        directions.append(to_light)
        weights.append(densities * (2 * np.pi * widest * steps**3 / (steps**3).sum() / sectors))
    return np.concatenate(directions, axis=-3), np.concatenate(weights, axis=-2)


def forward_points(to_viewer: np.ndarray, drop: np.ndarray, azimuth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From a half vector's 1 − cos θ and azimuth: the light, and its share of cos θl dω per steradian of those.

    Viewers are (…, 1, 1, 3), and the angles (…, rings, 1) and (…, 1, sectors).
    """
    to_light, weights = _mirrored(to_viewer, drop, azimuth)
    return to_light, weights * (1 - _backward_share(to_viewer, to_light))


def backward_points(to_viewer: np.ndarray, drop: np.ndarray, azimuth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Like `forward_points`, for angles about the viewer. It takes the share that those leave."""
    heading = np.arctan2(to_viewer[..., 1], to_viewer[..., 0])
    aside = np.stack([-np.sin(heading), np.cos(heading), 0 * heading], axis=-1)
    axes = np.stack([np.cross(aside, to_viewer), aside, to_viewer], axis=-2)
    to_light = _about_z(drop, azimuth) @ axes[..., 0, :, :]
    return to_light, np.maximum(to_light[..., 2], 0) * _backward_share(to_viewer, to_light)


def _azimuths(sectors: int) -> np.ndarray:
    return (np.arange(sectors) + 0.5) * (2 * np.pi / sectors) - np.pi


def _about_z(drop: np.ndarray, azimuth: np.ndarray) -> np.ndarray:
    """Unit vectors, from 1 − cos θ and φ."""
    sine = np.sqrt(drop * (2 - drop))
    return np.stack(np.broadcast_arrays(sine * np.cos(azimuth), sine * np.sin(azimuth), 1 - drop), axis=-1)


def _mirrored(to_viewer: np.ndarray, drop: np.ndarray, azimuth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    half = _about_z(drop, azimuth)
    cosine = (half @ to_viewer[..., 0, :, None])[..., 0]
    to_light = 2 * cosine[..., None] * half - to_viewer
    return to_light, 4 * np.abs(cosine) * np.maximum(to_light[..., 2], 0)


def _backward_share(to_viewer: np.ndarray, to_light: np.ndarray) -> np.ndarray:
    """Smooth; 1 at the viewer, and 0 in the mirror direction and outside the cone."""
    apart = to_light - to_viewer
    aside = to_light - to_viewer * (-1, -1, 1)
    from_viewer = np.einsum("...i,...i", apart, apart) / 2
    from_mirror = np.einsum("...i,...i", aside, aside) / 2
    nearness = np.maximum(1 - (from_viewer / BACKWARD_CONE) ** 2, 0)
    return nearness * nearness * nearness * from_mirror**2 / (from_mirror**2 + from_viewer**2)
