"""Bidirectional reflectance distribution functions: formulas and measurements behind one interface.

>>> import brdf
>>> paint = brdf.Phong(diffuse=0.5, specular=0.2, exponent=40)
>>> paint.evaluate(theta_v=30, phi_v=180, theta_l=30, phi_l=0).round(3)
array([1.496, 1.496, 1.496])
"""

from brdf.analytic import MODELS as MODELS
from brdf.analytic import Analytic as Analytic
from brdf.analytic import model as model
from brdf.base import Brdf as Brdf
from brdf.colour import Spectrum as Spectrum
from brdf.directions import direction as direction
from brdf.errors import BrdfError as BrdfError
from brdf.loading import load as load
from brdf.loading import load_spectrum as load_spectrum
from brdf.loading import save as save
from brdf.models.blinn import Blinn as Blinn
from brdf.models.formula import Formula as Formula
from brdf.models.ggx import Ggx as Ggx
from brdf.models.lambertian import Lambertian as Lambertian
from brdf.models.phong import Phong as Phong
from brdf.models.table import Table as Table
from brdf.parameters import Between as Between
from brdf.parameters import Reflectivity as Reflectivity
from brdf.parameters import Share as Share
from brdf.reflectance import Reflectance as Reflectance
from brdf.tables.tabulating import tabulate as tabulate
from brdf.workbench import check as check
from brdf.workbench import fit as fit
from brdf.workbench import info as info
from brdf.workbench import plot as plot
