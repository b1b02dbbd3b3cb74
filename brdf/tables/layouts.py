"""The four angles of a table's layout, in degrees on a last axis, and the pair of directions that they stand for."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from brdf.directions import direction, spherical
from brdf.models.table import PLAIN


def _frame(theta_h: np.ndarray, phi_h: np.ndarray) -> list[np.ndarray]:
    return [direction(theta_h + 90, phi_h), direction(90, phi_h + 90), direction(theta_h, phi_h)]


def to_directions(angles: np.ndarray, layout: str) -> tuple[np.ndarray, np.ndarray]:
    """To the viewer, and to the light."""
    first_theta, first_phi, second_theta, second_phi = np.moveaxis(angles, -1, 0)
    second = direction(second_theta, second_phi)
    if layout == PLAIN:
        return direction(first_theta, first_phi), second
    down, across, half = _frame(first_theta, first_phi)
    along = second[..., 2:] * half
    aside = second[..., :1] * down + second[..., 1:2] * across
    return along - aside, along + aside


def half_vector_angles(to_viewer: np.ndarray, to_light: np.ndarray) -> np.ndarray:
    theta_h, phi_h = spherical(to_viewer + to_light)
    turned = np.stack([np.vecdot(to_light, axis) for axis in _frame(theta_h, phi_h)], axis=-1)
    return np.stack([theta_h, phi_h, *spherical(turned)], axis=-1)


def nodes_of(axes: Sequence[Any]) -> np.ndarray:
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).astype(float)


def held_above(angles: np.ndarray, steepest: float) -> np.ndarray:
    """Half-vector angles, with θd lessened until neither direction lies further than `steepest` from the normal.

    A half-vector table has nodes below the horizon. These stand in for them, so that the rim does not darken.
    """
    held = angles.copy()
    held[..., 0] = np.minimum(angles[..., 0], steepest)
    theta_h = np.radians(held[..., 0])
    phi_d = np.radians(angles[..., 3])
    upward = np.cos(theta_h)
    downward = np.sin(theta_h) * np.abs(np.cos(phi_d))
    reach = np.arccos(np.minimum(np.cos(np.radians(steepest)) / np.hypot(upward, downward), 1))
    held[..., 2] = np.clip(np.degrees(reach - np.arctan2(downward, upward)), 0, angles[..., 2])
    return held


def half_vector_axes(theta_h: int, phi_h: int, theta_d: int, phi_d: int) -> list[np.ndarray]:
    """Axes with these numbers of nodes, closest at the highlight and towards grazing angles."""
    steps = np.linspace(0, 1, theta_d)
    return [
        90 * np.linspace(0, 1, theta_h) ** 2,
        np.arange(phi_h) * (360 / phi_h),
        90 * steps * (1.5 - 0.5 * steps),
        np.arange(phi_d) * (360 / phi_d),
    ]
