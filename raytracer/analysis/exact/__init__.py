"""The noise-free picture of direct light, in float64. It shares no lighting or visibility code with the renderer."""

from raytracer.analysis.exact.picture import ExactPicture
from raytracer.analysis.exact.run import exact

__all__ = ["ExactPicture", "exact"]
