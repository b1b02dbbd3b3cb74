"""The adaptive parameterisation of EPFL's material database (Dupuy and Jakob 2018).

The half vector is warped by the measured density of visible normals, and the colour is tabulated over the result.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from brdf.errors import BrdfError
from brdf.jit.language import Pointer, Struct, Vec, floor, inline, outline, splat, sqrt, view
from brdf.jit.memory import Memory
from brdf.jit.vectors import clamp, mix, vec
from brdf.models import lobes
from brdf.models.lookup import (
    Axis,
    Channels,
    Place,
    arctangent,
    choose_bands,
    choose_slices,
    colour_at,
    locate,
    notes_of,
    off_axis,
    pack_axis,
    pack_channels,
    patch_at,
    relative_to,
)
from brdf.models.measured import LARGEST_VALUE, Measured, checked_axis, checked_values, checked_wavelengths
from brdf.reflectance import RGL, Reflectance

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
        self.ndf, self.sigma = _images(fields, "ndf", ()), _images(fields, "sigma", ())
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

    def _pack_data(self, memory: Memory) -> dict[str, Any]:
        warped = memory.new(
            Warped,
            repeats=self.repeats,
            has_jacobian=self.has_jacobian,
            theta=pack_axis(self.theta),
            phi=pack_axis(self.phi),
            ndf=_pack_image(self.ndf),
            sigma=_pack_image(self.sigma),
            warp_rows=self.vndf.shape[2],
            warp_columns=self.vndf.shape[3],
            warp=_warp_nodes(self.vndf),
            colour_rows=self.colours.shape[2],
            colour_columns=self.colours.shape[3],
            channels=pack_channels(self.colours, self.wavelengths),
        )
        return {"kind": RGL, "table": memory.address(warped)}


def _images(fields: Mapping[str, np.ndarray], name: str, leading: tuple[int, ...]) -> np.ndarray:
    images = checked_values(name, fields[name])
    if images.ndim != len(leading) + 2 or images.shape[:-2] != leading or min(images.shape[-2:]) < 2:
        raise BrdfError(f"{name} has the shape {images.shape}, but needs {leading} and then two sizes of 2 or more")
    return images


def _pack_image(values: np.ndarray) -> dict[str, Any]:
    return {"rows": values.shape[0], "columns": values.shape[1], "values": values}


def _warp_nodes(vndf: np.ndarray) -> np.ndarray:
    """At each node: the density, its integral along the row so far and in all, and that over all earlier rows."""
    nodes = np.zeros((*vndf.shape, 4))
    density, along, row, before = np.moveaxis(nodes, -1, 0)
    density[:] = np.maximum(vndf, 0)
    along[..., 1:] = np.cumsum(density[..., 1:] + density[..., :-1], axis=-1) / 2
    row[:] = along[..., -1:]
    before[..., 1:, :] = np.cumsum(row[..., 1:, :1] + row[..., :-1, :1], axis=-2) / 2
    return nodes / np.maximum(before[..., -1:, :1, None], 1e-300)


class Image(Struct):
    """Bilinear over the unit square, with nodes on its corners."""

    rows: int
    columns: int
    values: Pointer[float]


class Warped(Struct):
    repeats: int
    has_jacobian: bool
    theta: Axis
    phi: Axis
    ndf: Image
    sigma: Image
    warp_rows: int
    warp_columns: int
    warp: Pointer[Vec]
    colour_rows: int
    colour_columns: int
    channels: Channels


@inline
def _among(count: int, share: float) -> Place:
    place = clamp(share, 0.0, 1.0) * float(count - 1)
    below = min(int(place), count - 2)
    return Place(below, below + 1, place - float(below))


@inline
def _unit_square(direction: Vec) -> tuple[float, float]:
    angles = arctangent(vec(off_axis(direction), direction.y, 0.0), vec(direction.z, direction.x, 0.0))
    turns = angles.y * (1.0 / 360.0) + 0.5
    return sqrt(angles.x * (1.0 / 90.0)), turns - floor(turns)


@inline
def _look_up(image: Image, x: float, y: float) -> float:
    row, column = _among(image.rows, y), _among(image.columns, x)
    near = image.values + (row.below * image.columns + column.below)
    far = near + image.columns
    pair = mix(vec(near[0], near[1], 0.0), vec(far[0], far[1], 0.0), row.share)
    return pair.x + (pair.y - pair.x) * column.share


@inline
def aim(surface: Reflectance) -> None:
    data, notes, viewer = view(Warped, surface.parameters.table), notes_of(surface), surface.to_viewer
    lobes.aim(surface, data.phi.count <= 2)
    choose_bands(surface, data.channels)
    flip_y = -1.0 if data.repeats > 1 and viewer.y >= 0.0 else 1.0
    flip_x = (-1.0 if viewer.x >= 0.0 else 1.0) if data.repeats == 4 else flip_y
    notes.fold = vec(flip_x, flip_y, 1.0)
    x, y = _unit_square(viewer * notes.fold)
    if data.repeats > 1 and y > 0.75:
        y = 0.0  # the folded azimuth is −180°, whichever way it was rounded
    theta, phi = locate(data.theta, 90.0 * x * x), locate(data.phi, 360.0 * y - 180.0)
    choose_slices(notes, theta, phi, 1, data.theta.count)
    notes.scale = 0.25 / max(_look_up(data.sigma, x, y), 1e-12)


@outline
def evaluate(surface: Reflectance, to_light: Vec) -> Vec:
    data, notes = view(Warped, surface.parameters.table), notes_of(surface)
    x, y = _unit_square(relative_to(to_light + surface.to_viewer, notes.heading) * notes.fold)
    columns = data.warp_columns
    row, column = _among(data.warp_rows, y), _among(columns, x)
    near, far, right = splat(0.0), splat(0.0), splat(0.0)
    for i in range(notes.slice_count):
        nodes = data.warp + ((notes.slices[i] * data.warp_rows + row.below) * columns + column.below)
        weight = notes.slice_weights[i]
        near += nodes[0] * weight
        far += nodes[columns] * weight
        right += mix(nodes[1], nodes[columns + 1], row.share) * weight
    left = mix(near, far, row.share)
    warped_x = (left.y + column.share * (left.x + 0.5 * column.share * (right.x - left.x))) / left.z
    warped_y = near.w + row.share * 0.5 * (near.z + left.z)
    columns = data.colour_columns
    patch = patch_at(_among(data.colour_rows, warped_y), _among(columns, warped_x), columns)
    scale = min(_look_up(data.ndf, x, y) * notes.scale, LARGEST_VALUE) if data.has_jacobian else 1.0
    colour = colour_at(surface, data.channels, data.colour_rows * columns, patch)
    return colour * (scale / max(to_light.z, _LOWEST_COSINE))
