"""Render a scene for each value of one or two of its keys, and measure what happens to its shadow."""

from raytracer.analysis.studies.report import Study
from raytracer.analysis.studies.run import study

__all__ = ["Study", "study"]
