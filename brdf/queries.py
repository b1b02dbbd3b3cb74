"""Run a BRDF's kernels over numpy arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from brdf import dispatch
from brdf.base import Brdf
from brdf.lanes import Wavelengths, basis_table, use_rgb, use_wavelengths
from brdf.models.glossy import specular_weight
from brdf.reflectance import Parameters, Reflectance
from rayjit.entry import entry
from rayjit.language import Pointer, Vec, local, splat
from rayjit.memory import Memory
from rayjit.vectors import ALMOST_ONE, clamp, vec

EVALUATE, SAMPLE, PDF, WEIGHT = range(4)


@entry
def reflectance_queries(
    parameters: Parameters, question: int, count: int, viewers: Pointer[Vec], rows: Pointer[Vec], basis: Pointer[Vec]
) -> None:
    """Replace each row by its answer. With a `basis`, a viewer's fourth lane is the wavelength."""
    lanes, surface = local(Wavelengths), local(Reflectance)
    use_rgb(lanes)
    for i in range(count):
        viewer = viewers[i]
        row = rows[i]
        rows[i] = splat(0.0)
        if not viewer.z > 0.0:
            continue
        if basis:
            use_wavelengths(lanes, splat(viewer.w), basis)
        dispatch.begin(surface, parameters, lanes)
        dispatch.aim(surface, vec(viewer.x, viewer.y, viewer.z))
        if question == EVALUATE:
            rows[i] = dispatch.evaluate(surface, row)
        elif question == SAMPLE:
            rows[i] = dispatch.sample(surface, clamp(row.x, 0.0, ALMOST_ONE), clamp(row.y, 0.0, ALMOST_ONE))
        elif question == PDF:
            rows[i] = splat(dispatch.pdf(surface, row))
        else:
            rows[i] = specular_weight(surface, row.z)


def run(
    model: Brdf, question: int, to_viewer: ArrayLike, row: ArrayLike, wavelength: ArrayLike | None = None
) -> np.ndarray:
    """The first three lanes of each answer. Where an argument is not finite, they are NaN."""
    memory = Memory()
    return run_packed(model.pack(memory), question, to_viewer, row, wavelength)


def run_packed(
    fields: dict[str, Any], question: int, to_viewer: ArrayLike, row: ArrayLike, wavelength: ArrayLike | None = None
) -> np.ndarray:
    """`run`, for the fields of `Parameters`."""
    shape = np.broadcast_shapes(
        np.shape(to_viewer)[:-1], np.shape(row)[:-1], np.shape(0 if wavelength is None else wavelength)
    )
    viewers, rows = np.zeros((2, *shape, 4), np.float32)
    viewers[..., :3] = to_viewer
    rows[..., :3] = row
    viewers[..., 3] = 0 if wavelength is None else wavelength
    unusable = ~np.isfinite(viewers + rows).all(axis=-1)
    viewers[unusable] = 0
    memory = Memory()
    parameters = memory.new(Parameters, **fields)
    reflectance_queries(parameters, question, rows.size // 4, viewers, rows, 0 if wavelength is None else basis_table())
    rows[unusable] = np.nan
    return rows[..., :3].astype(float)


def specular_weights(model: Brdf, cosines: np.ndarray) -> np.ndarray:
    return run(model, WEIGHT, (0, 0, 1), np.multiply.outer(cosines, (0, 0, 1)))
