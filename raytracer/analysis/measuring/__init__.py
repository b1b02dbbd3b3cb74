"""Irradiance at a scene's sensors, with standard errors, beside the exact value where there is one."""

from raytracer.analysis.measuring.report import Measurement
from raytracer.analysis.measuring.run import TIME_LIMIT, measure

__all__ = ["TIME_LIMIT", "Measurement", "measure"]
