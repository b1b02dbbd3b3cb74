"""How fast a scene's lighting converges, to what, and when its lights may be taken for points."""

from raytracer.analysis.convergence.report import Convergence
from raytracer.analysis.convergence.run import converge

__all__ = ["Convergence", "converge"]
