"""The built-in proof: the renderer against exact answers, needing no files."""

from raytracer.analysis.validation.report import Validation
from raytracer.analysis.validation.run import SUITES, validate

__all__ = ["SUITES", "Validation", "validate"]
