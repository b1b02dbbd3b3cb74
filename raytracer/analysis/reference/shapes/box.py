"""The cube from −1 to 1."""

import numpy as np

from raytracer.analysis.reference.shape import SHAPE_REFERENCES, PolyhedronReference
from raytracer.analysis.reference.shapes.rectangle import FACE


@SHAPE_REFERENCES.register("box")
class BoxReference(PolyhedronReference):
    def triangles(self) -> np.ndarray:
        top = FACE + np.array([0, 0, 1])
        return np.concatenate([np.roll(top * (side, 1, side), axis, axis=2) for axis in range(3) for side in (1, -1)])
