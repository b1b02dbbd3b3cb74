"""Judge any renderer's image against the exact picture, or against another image."""

from raytracer.analysis.comparing.report import Judgement
from raytracer.analysis.comparing.run import compare

__all__ = ["Judgement", "compare"]
