"""Exact direct light in float64, worked out from the scene's description alone.

>>> from raytracer.scene.loading import scene_from_dict
>>> scene = scene_from_dict({"lights": [{"type": "rectangle", "position": [0, 1, 0], "size": [1, 1]}]})
>>> Reference(scene).irradiance([0, 0, 0], [0, 1, 0]).value.round(6)
array([0.752275, 0.752275, 0.752275])
"""

from raytracer.analysis.reference.errors import NoReference
from raytracer.analysis.reference.exact import Exact, Reference
from raytracer.analysis.reference.flat_light import FlatLightReference
from raytracer.analysis.reference.light import LIGHT_REFERENCES, LightReference, LocalLightReference
from raytracer.analysis.reference.receivers import Receiver
from raytracer.analysis.reference.shape import (
    SHAPE_REFERENCES,
    AnalyticShapeReference,
    ConvexShapeReference,
    PlanarShapeReference,
    PolyhedronReference,
)

__all__ = [
    "LIGHT_REFERENCES",
    "SHAPE_REFERENCES",
    "AnalyticShapeReference",
    "ConvexShapeReference",
    "Exact",
    "FlatLightReference",
    "LightReference",
    "LocalLightReference",
    "NoReference",
    "PlanarShapeReference",
    "PolyhedronReference",
    "Receiver",
    "Reference",
]
