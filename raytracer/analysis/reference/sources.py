"""What a light is, in the few terms that the exact picture integrates over."""

from typing import Literal, NamedTuple

import numpy as np


class Points(NamedTuple):
    """They share its intensity."""

    places: np.ndarray
    tint: np.ndarray | float = 1


class Panel(NamedTuple):
    """A flat light, in the plane of its first two `half_axes`."""

    outline: np.ndarray | None  # corners along those axes, from its centre; None for the ellipse that they span
    picture: np.ndarray | None = None  # it multiplies the radiance


class Filament(NamedTuple):
    """Its third half axis, with no width."""


class Solid(NamedTuple):
    """A unit shape that its `half_axes` place. A cylinder's skin has no caps."""

    shape: Literal["sphere", "cylinder", "box"]
    glows_throughout: bool


class Distant(NamedTuple):
    """An even radiance from a cone of directions."""

    to_light: np.ndarray
    half_angle: float  # 0 for one direction, and π for the whole sky


Source = Points | Panel | Filament | Solid | Distant
