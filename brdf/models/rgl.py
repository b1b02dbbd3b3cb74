"""The adaptive parameterisation of EPFL's material database (Dupuy and Jakob 2018).

The half vector is warped by the measured density of visible normals, and the colour is tabulated over the result.
"""

from collections.abc import Mapping

import numpy as np

from brdf import histograms
from brdf.directions import arctangent, off_axis
from brdf.errors import BrdfError
from brdf.models.lookup import (
    Axis,
    Channels,
    Patch,
    Place,
    choose_bands,
    choose_slices,
    colour_at,
    corner_weights,
    locate,
    notes_of,
    pack_axis,
    pack_channels,
)
from brdf.models.measured import LARGEST_VALUE, Measured, checked_axis, checked_values, checked_wavelengths
from brdf.reflectance import Reflectance
from rayjit.language import (
    Pointer,
    Struct,
    Vec,
    Words,
    floor,
    inline,
    load,
    maximum,
    minimum,
    splat,
    sqrt,
    truncate,
    vec4,
    view,
)
from rayjit.memory import Memory
from rayjit.vectors import clamp, mix, vec

_MAX_SIDE = 8192
_LOWEST_COSINE = 0.01  # the data hold f · cos θl, and do not vanish at the horizon


class Rgl(Measured):
    """Built from the fields of an RGL `.bsdf` file, whose "incident" direction is the viewer's."""

    def __init__(self, fields: Mapping[str, np.ndarray]) -> None:
        spectral = "spectra" in fields
        needed = ["theta_i", "phi_i", "ndf", "sigma", "vndf", *(["spectra", "wavelengths"] if spectral else ["rgb"])]
        if missing := [name for name in needed if name not in fields]:
            raise BrdfError(
                f"this RGL container holds no BRDF: it lacks {', '.join(missing)} (it has {', '.join(fields)[:200]})"
            )
        self.facts = {}
        self.theta = checked_axis("theta_i", np.degrees(checked_values("theta_i", fields["theta_i"])), 0, 90.01)
        self.phi = checked_axis("phi_i", np.degrees(checked_values("phi_i", fields["phi_i"])), -360.01, 360.01)
        self.wavelengths = checked_wavelengths(fields["wavelengths"]) if spectral else None
        self.has_jacobian = bool(np.any(fields.get("jacobian", 1)))
        slices = len(self.phi), len(self.theta)
        self.ndf = _images(fields, "ndf", ())
        self.sigma = _images(fields, "sigma", ())
        self.vndf = _images(fields, "vndf", slices)
        bands = 3 if self.wavelengths is None else len(self.wavelengths)
        self.colours = np.moveaxis(_images(fields, "spectra" if spectral else "rgb", (*slices, bands)), 2, -1)
        self.repeats = 1 if self.is_isotropic else round(360 / max(self.phi[-1] - self.phi[0], 1))
        if self.repeats not in (1, 2, 4):
            raise BrdfError("phi_i must span a whole, a half or a quarter circle")

    @property
    def is_isotropic(self) -> bool:
        return len(self.phi) <= 2

    def __repr__(self) -> str:
        return f"<Rgl, {' × '.join(map(str, self.colours.shape))}>"

    def _pack_data(self, memory: Memory) -> np.ndarray:
        (warp_rows, warp_columns) = self.vndf.shape[2:]
        (colour_rows, colour_columns) = self.colours.shape[2:4]
        return memory.new(
            Warped,
            repeats=self.repeats,
            theta=pack_axis(self.theta),
            phi=pack_axis(self.phi),
            spans=np.array([warp_columns, warp_rows, *self.ndf.shape[::-1]]) - 1,
            colour_spans=(colour_columns - 1, colour_rows - 1, 1, 1),
            sigma_spans=np.array([*self.sigma.shape[::-1], 2, 2]) - 1,
            warp=_warp_nodes(self.vndf),
            # `_bilinear` loads four floats where it needs two.
            ndf=np.append(self.ndf, (0, 0)) if self.has_jacobian else None,
            sigma=np.append(self.sigma, (0, 0)),
            warp_columns=warp_columns,
            warp_size=warp_rows * warp_columns,
            ndf_columns=self.ndf.shape[1],
            sigma_columns=self.sigma.shape[1],
            colour_columns=colour_columns,
            colour_size=colour_rows * colour_columns,
            channels=pack_channels(self.colours, self.wavelengths),
        )

    @inline
    def prepare(self, surface: Reflectance) -> None:
        data = view(Warped, self.data)
        notes = notes_of(surface)
        isotropic = data.phi.count <= 2
        viewer = histograms.viewer_angles(surface, isotropic)
        choose_bands(surface, data.channels)
        phi = viewer.y
        notes.fold = vec4(1.0, 1.0, 1.0, 0.5 - phi * (1.0 / 360.0) if isotropic else 0.5)
        if data.repeats > 1:
            flip_y = -1.0 if phi > 0.0 else 1.0
            flip_x = flip_y if data.repeats == 2 else -1.0 if abs(phi) < 90.0 else 1.0
            notes.fold = vec4(flip_x, flip_y, 1.0, 0.5)
            phi = -abs(phi) if flip_x > 0.0 else abs(phi) - 180.0
        around = locate(data.phi, phi) if data.phi.count > 1 else Place(0, 0, 0.0)
        choose_slices(notes, locate(data.theta, viewer.x), around, 1, data.theta.count)
        cell, share = _cells(vec(sqrt(viewer.x * (1.0 / 90.0)), phi * (1.0 / 360.0) + 0.5, 0.0), data.sigma_spans)
        sigma = _bilinear(data.sigma + (cell[1] * data.sigma_columns + cell[0]), data.sigma_columns, share.x, share.y)
        notes.scale = 0.25 / max(sigma, 1e-12)

    @inline
    def f(self, surface: Reflectance, to_light: Vec) -> Vec:
        data = view(Warped, self.data)
        notes = notes_of(surface)
        both = (to_light + surface.to_viewer) * notes.fold
        half = arctangent(vec(off_axis(both), both.y, 0.0), vec(both.z, both.x, 0.0))
        x = sqrt(half.x * (1.0 / 90.0))
        turns = half.y * (1.0 / 360.0) + notes.fold.w
        y = turns - floor(turns)
        cell, share = _cells(vec4(x, y, x, y), data.spans)

        columns = data.warp_columns
        corner = data.warp + (cell[1] * columns + cell[0])
        near, far, near_right, far_right = splat(0.0), splat(0.0), splat(0.0), splat(0.0)
        for i in range(notes.slice_count):
            nodes = corner + notes.slices[i] * data.warp_size
            weight = notes.slice_weights[i]
            near += nodes[0] * weight
            near_right += nodes[1] * weight
            far += nodes[columns] * weight
            far_right += nodes[columns + 1] * weight
        left, right = mix(near, far, share.y), mix(near_right, far_right, share.y)
        warped_x = (left.y + share.x * (left.x + 0.5 * share.x * (right.x - left.x))) / left.z
        warped_y = near.w + share.y * 0.5 * (near.z + left.z)

        scale = 1.0 / max(to_light.z, _LOWEST_COSINE)
        if data.ndf:
            ndf = _bilinear(data.ndf + (cell[3] * data.ndf_columns + cell[2]), data.ndf_columns, share.z, share.w)
            scale *= clamp(ndf * notes.scale, 0.0, LARGEST_VALUE)
        cell, share = _cells(vec(warped_x, warped_y, 0.0), data.colour_spans)
        row = cell[1] * data.colour_columns + cell[0]
        patch = Patch(row, row + data.colour_columns, 0, 1, corner_weights(share.y, share.x))
        return colour_at(surface, data.channels, data.colour_size, patch) * scale * self.color


def _images(fields: Mapping[str, np.ndarray], name: str, leading: tuple[int, ...]) -> np.ndarray:
    images = checked_values(name, fields[name])
    if images.ndim != len(leading) + 2 or images.shape[:-2] != leading:
        raise BrdfError(f"{name} has the shape {images.shape}, but needs {leading} and then two sizes")
    if not all(2 <= size <= _MAX_SIDE for size in images.shape[-2:]):
        raise BrdfError(f"{name} has the shape {images.shape}, but its last two sizes must be from 2 to {_MAX_SIDE}")
    return images


def _warp_nodes(vndf: np.ndarray) -> np.ndarray:
    """At each node: the density, its integral along the row so far and in all, and that over all earlier rows."""
    nodes = np.zeros((*vndf.shape, 4))
    density, along, row, before = np.moveaxis(nodes, -1, 0)
    density[:] = np.maximum(vndf, 0)
    along[..., 1:] = np.cumsum(density[..., 1:] + density[..., :-1], axis=-1) / 2
    row[:] = along[..., -1:]
    before[..., 1:, :] = np.cumsum(row[..., 1:, :1] + row[..., :-1, :1], axis=-2) / 2
    return nodes / np.maximum(before[..., -1:, :1, None], 1e-300)


class Warped(Struct):
    """Every image is bilinear over the unit square, with nodes on its corners. A span is its nodes less one."""

    spans: Vec  # across and down the warp, then across and down `ndf`
    colour_spans: Vec
    sigma_spans: Vec
    warp: Pointer[Vec]
    ndf: Pointer[float]  # null where the colours already include it
    sigma: Pointer[float]
    warp_columns: int
    warp_size: int
    ndf_columns: int
    sigma_columns: int
    colour_columns: int
    colour_size: int
    repeats: int
    theta: Axis
    phi: Axis
    channels: Channels


@inline
def _cells(point: Vec, spans: Vec) -> tuple[Words, Vec]:
    """For each lane, the node below the point and the way to the next. Always within the image, even for NaN."""
    place = minimum(maximum(point, 0.0), 1.0) * spans
    below = minimum(floor(place), spans - 1.0)
    return truncate(below), place - below


@inline
def _bilinear(corner: Pointer[float], columns: int, across: float, down: float) -> float:
    pair = mix(load(corner), load(corner + columns), down)
    return pair.x + (pair.y - pair.x) * across
