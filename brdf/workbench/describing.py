"""A BRDF's facts and figures, in words."""

import numpy as np

from brdf.base import Brdf, require_brdf
from brdf.colour import LUMINANCE
from brdf.models.measured import Measured
from brdf.models.rgl import Rgl
from brdf.models.table import AXIS_NAMES, Table


def info(model: Brdf) -> dict[str, str]:
    """Labelled lines: where it came from, its axes, and how much it reflects."""
    require_brdf(model)
    lines = dict(model.facts) if isinstance(model, Measured) else {"formula": repr(model)}
    lines["symmetry"] = "isotropic" if model.is_isotropic else "anisotropic"
    lines["colour"] = "spectral" if model.is_spectral else "RGB"
    if isinstance(model, Table):
        lines["colour"] = "grey" if model.values.shape[-1] == 1 else lines["colour"]
        lines["layout"] = model.layout.replace("_", " ")
        named = zip(AXIS_NAMES[model.layout], model.axes, strict=True)
        lines |= {name: _span(axis, "°") for name, axis in named if len(axis) > 1}
    if isinstance(model, Rgl):
        lines["theta_v"] = _span(model.theta, "°")
    if isinstance(model, Measured) and model.wavelengths is not None:
        lines["wavelength"] = _span(model.wavelengths, " nm")
    for theta in 0, 30, 60, 80:
        red, green, blue = model.albedo(theta)
        peak = model.evaluate(theta, 180, theta, 0) @ LUMINANCE
        lines[f"lit from {theta}°"] = f"albedo {red:.3f} {green:.3f} {blue:.3f}, mirror direction {peak:.4g} /sr"
    return lines


def _span(nodes: np.ndarray, unit: str) -> str:
    return f"{len(nodes)} nodes, {nodes[0]:.4g} to {nodes[-1]:.4g}{unit}"
