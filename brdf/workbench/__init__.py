"""Looking into a BRDF: `info`, `plot`, `check` and `fit`. They call the kernels that the renderer calls."""

from brdf.workbench.checking import Finding, check
from brdf.workbench.describing import info
from brdf.workbench.fitting import Fit, fit
from brdf.workbench.plotting import plot

__all__ = ["Finding", "Fit", "check", "fit", "info", "plot"]
