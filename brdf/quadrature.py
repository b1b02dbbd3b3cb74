"""Integrating over the directions towards the light, on cells of half vectors that crowd about the normal.

Ring i of n holds the half vectors whose 1 − cos θh lies between (i/n)⁴ and ((i + 1)/n)⁴. The cells therefore follow a
highlight wherever the viewer stands, and resolve one that is a hundredth of a degree wide.
"""

import numpy as np


def ring_solid_angles(rings: int) -> np.ndarray:
    return 2 * np.pi * np.diff(np.linspace(0, 1, rings + 1) ** 4)


def light_cells(to_viewer: np.ndarray, rings: int, sectors: int) -> tuple[np.ndarray, np.ndarray]:
    """For viewers (…, 3): directions to the light (…, rings, sectors, 3), and the cos θl dω that each stands for."""
    edges = np.linspace(0, 1, rings + 1) ** 4
    drop = (edges[1:, None] + edges[:-1, None]) / 2
    azimuth = (np.arange(sectors) + 0.5) * (2 * np.pi / sectors) - np.pi
    sine = np.sqrt(drop * (2 - drop))
    half = np.stack(np.broadcast_arrays(sine * np.cos(azimuth), sine * np.sin(azimuth), 1 - drop), axis=-1)
    cosine = np.tensordot(to_viewer, half, (-1, -1))
    to_light = 2 * cosine[..., None] * half - to_viewer[..., None, None, :]
    weights = 4 * np.abs(cosine) * np.maximum(to_light[..., 2], 0) * (ring_solid_angles(rings)[:, None] / sectors)
    return to_light, weights
