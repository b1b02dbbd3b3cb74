"""The square from −1 to 1 in z = 0."""

import numpy as np

from raytracer.analysis.reference.shape import SHAPE_REFERENCES, PolyhedronReference

FACE = np.array([[[-1, -1, 0], [1, -1, 0], [1, 1, 0]], [[-1, -1, 0], [1, 1, 0], [-1, 1, 0]]], float)


@SHAPE_REFERENCES.register("rectangle")
class RectangleReference(PolyhedronReference):
    def triangles(self) -> np.ndarray:
        return FACE
