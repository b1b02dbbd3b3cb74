"""Run a packed BRDF's kernels over numpy arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from brdf import dispatch
from brdf.lanes import Wavelengths, basis_table, use_rgb, use_wavelengths
from brdf.reflectance import PackedBrdf, Reflectance
from rayjit.entry import entry
from rayjit.language import Pointer, Vec, bits, local, splat
from rayjit.memory import Memory
from rayjit.vectors import ALMOST_ONE, clamp, vec

EVALUATE, SAMPLE, PDF, WEIGHT = range(4)


@entry
def reflectance_queries(
    packed: PackedBrdf, question: int, count: int, viewers: Pointer[Vec], rows: Pointer[Vec], basis: Pointer[Vec]
) -> None:
    """Replace each row by its answer. With a `basis`, a viewer's fourth lane is the wavelength."""
    lanes = local(Wavelengths)
    surface = local(Reflectance)
    use_rgb(lanes)
    aimed_at = splat(0.0)
    for i in range(count):
        viewer = viewers[i]
        row = rows[i]
        rows[i] = splat(0.0)
        if not viewer.z > 0.0:
            continue
        if bits((viewer < aimed_at) | (viewer > aimed_at)):
            if basis:
                use_wavelengths(lanes, splat(viewer.w), basis)
            dispatch.begin(surface, packed, lanes)
            dispatch.aim(surface, vec(viewer.x, viewer.y, viewer.z))
            aimed_at = viewer
        if question == EVALUATE:
            rows[i] = dispatch.evaluate(surface, row)
        elif question == SAMPLE:
            rows[i] = dispatch.sample(surface, clamp(row.x, 0.0, ALMOST_ONE), clamp(row.y, 0.0, ALMOST_ONE))
        elif question == PDF:
            rows[i] = splat(dispatch.pdf(surface, row))
        elif question == WEIGHT:  # at the peak of a highlight, classic lighting's specular term is W(θ) alone
            rows[i] = dispatch.classic_terms(surface, surface.to_viewer, row.z)[1]


def run(
    fields: dict[str, Any], question: int, to_viewer: ArrayLike, row: ArrayLike, wavelength: ArrayLike | None = None
) -> np.ndarray:
    """For the fields of a `PackedBrdf`: three lanes of each answer, or NaN where an argument is not finite."""
    shape = np.broadcast_shapes(
        np.shape(to_viewer)[:-1], np.shape(row)[:-1], np.shape(0 if wavelength is None else wavelength)
    )
    viewers, rows = np.zeros((2, *shape, 4), np.float32)
    viewers[..., :3] = to_viewer
    viewers[..., 3] = 0 if wavelength is None else wavelength
    rows[..., :3] = row
    is_finite = np.isfinite(viewers + rows)
    unusable = False if is_finite.all() else ~is_finite.all(axis=-1)
    viewers[unusable] = 0
    memory = Memory()
    packed = memory.new(PackedBrdf, **fields)
    reflectance_queries(packed, question, rows.size // 4, viewers, rows, 0 if wavelength is None else basis_table())
    rows[unusable] = np.nan
    return rows[..., :3].astype(float)
