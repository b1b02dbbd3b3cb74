"""The measurements behind a BRDF, for a plot to show beside the curve that is drawn through them."""

from typing import NamedTuple

import numpy as np

from brdf.base import Brdf
from brdf.colour import LUMINANCE, WAVELENGTHS, bands_to_rgb, observer
from brdf.directions import direction
from brdf.models.measured import Measured
from brdf.models.table import PLAIN, Table

_SAME_LIGHT = 1.0  # degrees
_IN_PLANE = np.sin(np.radians(1))


class Points(NamedTuple):
    """Under one light. Angles are in degrees."""

    theta_v: np.ndarray
    phi_v: np.ndarray
    values: np.ndarray

    def in_plane(self, phi: float) -> tuple[np.ndarray, np.ndarray]:
        """Zenith angles, negative on the light's side, and values."""
        x, y, _ = direction(self.theta_v, self.phi_v - phi).T
        is_in_plane = np.abs(y) < _IN_PLANE
        return -np.copysign(self.theta_v, x)[is_in_plane], self.values[is_in_plane]


def incidences_of(model: Brdf) -> np.ndarray:
    """The zenith angles of the light at which it was measured; none, if those are not known."""
    if isinstance(model, Measured) and model.measured is not None:
        angles = model.measured[:, 2] if model.measured_values is not None else np.zeros(0)
    else:
        angles = model.axes[2] if isinstance(model, Table) and model.layout == PLAIN else np.zeros(0)
    return np.unique(angles[angles < 90].astype(float).round(2))


def points_of(model: Brdf, theta: float, phi: float, wavelength: float | None) -> Points:
    """Their values are luminance, or f at one wavelength."""
    if not (isinstance(model, Table) and (np.abs(incidences_of(model) - theta) < _SAME_LIGHT).any()):
        return Points(*np.zeros((3, 0)))
    if model.measured is not None and model.measured_values is not None:
        angles, values = model.measured, model.measured_values
    else:
        row = int(np.abs(model.axes[2] - theta).argmin())
        nodes = np.meshgrid(*model.axes[:2], model.axes[2][row], model.axes[3], indexing="ij")
        angles = np.column_stack([each.ravel() for each in nodes])
        values = model.values[:, :, row].reshape(len(angles), -1)
    theta_v, phi_v, theta_l, phi_l = angles.T
    turn = phi - phi_l if model.is_isotropic else 0 * phi_l
    is_lit_so = np.vecdot(direction(theta_l, phi_l + turn), direction(theta, phi)) > np.cos(np.radians(_SAME_LIGHT))
    kept = is_lit_so & (theta_v < 90)
    return Points(
        theta_v[kept], (phi_v + turn)[kept], values[kept] @ _channel_weights(model, values.shape[1], wavelength)
    )


def _channel_weights(model: Table, channels: int, wavelength: float | None) -> np.ndarray:
    if channels == 1:
        return np.ones(1)
    if model.wavelengths is None:
        return (
            LUMINANCE
            if wavelength is None
            else np.array([np.interp(wavelength, WAVELENGTHS, each) for each in observer().basis.T])
        )
    if wavelength is None:
        return bands_to_rgb(model.wavelengths) @ LUMINANCE
    return np.maximum(1 - np.abs(np.interp(wavelength, model.wavelengths, range(channels)) - np.arange(channels)), 0)
