"""Directions and their angles in degrees, for numpy and for kernels. x is north and z the normal."""

import numpy as np
from numpy.typing import ArrayLike

from rayjit.language import Vec, copysign, inline, maximum, minimum, select, sqrt
from rayjit.vectors import PI, vec


def direction(theta: ArrayLike, phi: ArrayLike) -> np.ndarray:
    """Unit vectors (on a last axis) from zenith angles and azimuths in degrees."""
    theta, phi = np.broadcast_arrays(np.radians(theta), np.radians(phi))
    return np.stack([np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)], axis=-1)


def spherical(directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Zenith angles, and azimuths from 0 to 360."""
    x, y, z = np.moveaxis(directions, -1, 0)
    return np.degrees(np.arctan2(np.hypot(x, y), z)), np.degrees(np.arctan2(y, x)) % 360


@inline
def arctangent(y: Vec, x: Vec) -> Vec:
    """atan2 in degrees, to single precision (Abramowitz and Stegun 4.4.49); 0 at the origin."""
    t = minimum(abs(x), abs(y)) / maximum(maximum(abs(x), abs(y)), 1e-30)
    s = t * t
    high = (0.0429096138 * s - 0.0752896400) + s * s * (0.0028662257 * s - 0.0161657367)
    low = (0.1999355085 * s - 0.3333314528) + s * s * (0.1065626393 * s - 0.1420889944)
    angle = (t + t * s * (low + (s * s) * (s * s) * high)) * (180.0 / PI)
    angle = select(abs(y) > abs(x), 90.0 - angle, angle)
    return copysign(select(x < 0.0, 180.0 - angle, angle), y)


@inline
def off_axis(direction: Vec) -> float:
    return sqrt(direction.x * direction.x + direction.y * direction.y)


@inline
def heading_of(direction: Vec) -> Vec:
    """The cosine and sine of the azimuth, which is north at the pole."""
    size = off_axis(direction)
    return direction * (1.0 / size) if size > 1e-18 else vec(1.0, 0.0, 0.0)


@inline
def relative_to(direction: Vec, heading: Vec) -> Vec:
    """The direction, with its azimuth counted from `heading`."""
    along = direction.x * heading.x + direction.y * heading.y
    return vec(along, direction.y * heading.x - direction.x * heading.y, direction.z)
