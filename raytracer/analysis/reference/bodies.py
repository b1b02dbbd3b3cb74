"""The units of a scene that have one material and one bounding ball."""

from typing import Any, NamedTuple

import numpy as np


class Body(NamedTuple):
    """An object, or one part of a mesh."""

    name: str
    thing: Any
    part: Any  # of a mesh
    doubt: str  # why its shadow is not known exactly, if it is not
    centre: np.ndarray
    radius: float
