"""Bidirectional reflectance distribution functions: formulas and measurements behind one interface.

>>> import brdf
>>> paint = brdf.Phong(diffuse=0.5, specular=0.2, exponent=40)
>>> paint.evaluate(theta_v=30, phi_v=180, theta_l=30, phi_l=0).round(3)
array([1.496, 1.496, 1.496])
"""

from brdf.base import Brdf, direction
from brdf.colour import Spectrum
from brdf.errors import BrdfError
from brdf.loading import load, load_spectrum, save
from brdf.models.blinn import Blinn
from brdf.models.ggx import Ggx
from brdf.models.lambertian import Lambertian
from brdf.models.phong import Phong
from brdf.models.table import Table
from brdf.tables.tabulating import tabulate
from brdf.workbench import check, fit, info, plot

__all__ = [
    "Blinn",
    "Brdf",
    "BrdfError",
    "Ggx",
    "Lambertian",
    "Phong",
    "Spectrum",
    "Table",
    "check",
    "direction",
    "fit",
    "info",
    "load",
    "load_spectrum",
    "plot",
    "save",
    "tabulate",
]
