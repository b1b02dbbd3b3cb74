"""The units of a scene that have one material and one bounding ball."""

from typing import Any, NamedTuple

import numpy as np

MIRROR = "mirror"
PANE = "pane"
SOLID_GLASS = "solid glass"


class Body(NamedTuple):
    """An object, or one part of a mesh."""

    name: str
    thing: Any
    part: Any  # of a mesh
    optic: str  # MIRROR, PANE or SOLID_GLASS; empty for any other material
    doubt: str  # why its shadow is not known exactly, if it is not
    centre: np.ndarray
    radius: float
