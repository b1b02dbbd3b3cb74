"""How a described light's intensity varies with the direction."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from raytracer.lights import records
from raytracer.scene.values import Points


@dataclass(frozen=True)
class Emission:
    """A pattern: the fields of `records.Pattern`, its integral over the sphere, and the cone that it shines within."""

    fields: dict[str, Any] = field(default_factory=dict)
    flux: float = 4 * np.pi
    cone: float = np.pi


COSINE_EMISSION = Emission({"kind": records.COSINE}, np.pi, np.pi / 2)


def by_angle(curve: Points) -> Emission:
    """From relative intensities by the angle from the axis in degrees; it is dark beyond the last."""
    angles, values = np.array(curve).T
    fine = np.union1d(np.linspace(0, angles[-1], 4001), angles)
    flux = 2 * np.pi * np.trapezoid(np.interp(fine, angles, values) * np.sin(np.radians(fine)), np.radians(fine))
    angles = np.r_[-1, angles, angles[-1] + 1e-4, 181]
    values = np.r_[values[0], values, 0, 0]
    return tabulated(angles, np.array([0, 360]), np.array([values, values]), float(flux))


def tabulated(gammas: np.ndarray, planes: np.ndarray, values: np.ndarray, flux: float) -> Emission:
    fields = {"kind": records.TABLE, "gammas": np.radians(gammas), "planes": np.radians(planes), "values": values}
    last_lit = np.flatnonzero(values.any(axis=0)).max(initial=0)
    cone = np.radians(gammas[min(last_lit + 1, len(gammas) - 1)])
    return Emission(fields | {"gamma_count": len(gammas), "plane_count": len(planes)}, flux, cone)
