"""What the kernels of all measured BRDFs share: uneven axes, and blending colours. Angles are in degrees."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from brdf.colour import bands_to_rgb
from brdf.lanes import from_rgb
from brdf.reflectance import Reflectance
from rayjit.language import (
    Int32,
    Pointer,
    Struct,
    Vec,
    address,
    floor,
    inline,
    load,
    splat,
    vec4,
    view,
    with_lane,
)
from rayjit.vectors import clamp

_GUIDE_CELLS = 512


class Axis(Struct):
    count: int
    start: float
    end: float
    circular: float  # 1/360 for an azimuth, else 0
    guide_scale: float
    nodes: Pointer[float]  # one more than `count`: a circular axis returns to its first node
    guide: Pointer[Int32]  # for each of many even cells, the node from which to search


class Channels(Struct):
    """The colours of all the nodes of a table."""

    rgb: Pointer[float]  # four floats a node
    spectra: Pointer[float]  # one float a band and node; null without a wavelength axis
    wavelengths: Axis


class Notes(Struct):
    """A measured BRDF's use of `Reflectance.scratch`."""

    fold: Vec  # signs that bring directions into the measured part of the circle, then the turns to add to φh
    slice_weights: Vec
    band_shares: Vec
    slices: Annotated[Pointer[int], 4]
    bands: Annotated[Pointer[int], 4]
    slice_count: int
    scale: float


class Place(NamedTuple):
    """Between two nodes of an axis."""

    below: int
    above: int
    share: float


class Patch(NamedTuple):
    """Four nodes within a slice, in two rows, and their weights."""

    near_row: int
    far_row: int
    left: int
    right: int
    weights: Vec


def pack_axis(nodes: np.ndarray, circular: bool = False) -> dict[str, Any]:
    closed = np.append(nodes, nodes[0] + 360 if circular else nodes[-1] + 1).astype(np.float32)
    start, end = float(closed[0]), float(closed[-1 if circular else -2])
    scale = _GUIDE_CELLS / max(end - start, 1e-3)
    cell_starts = start + (np.arange(_GUIDE_CELLS + 1) - 0.01) / scale
    guide = np.clip(np.searchsorted(closed, cell_starts, "right") - 1, 0, len(nodes) - 1)
    limits = {"count": len(nodes), "start": start, "end": end, "circular": circular / 360}
    return {**limits, "guide_scale": scale, "nodes": closed, "guide": guide}


def pack_channels(values: np.ndarray, wavelengths: np.ndarray | None) -> dict[str, Any]:
    """`values` has grey, RGB or the bands on its last axis."""
    nodes = values.reshape(-1, values.shape[-1])
    rgb = np.zeros((len(nodes), 4), np.float32)
    if wavelengths is None:
        rgb[:, :3] = nodes
        return {"rgb": rgb}
    rgb[:, :3] = nodes @ bands_to_rgb(wavelengths).astype(np.float32)
    # `_blend` loads four floats from any band.
    return {"rgb": rgb, "spectra": np.append(nodes, np.zeros(3, np.float32)), "wavelengths": pack_axis(wavelengths)}


@inline
def notes_of(surface: Reflectance) -> Notes:
    return view(Notes, address(surface.scratch))


@inline
def locate(axis: Axis, value: float) -> Place:
    """Always within the axis, even for NaN."""
    value = clamp(value - 360.0 * floor((value - axis.start) * axis.circular), axis.start, axis.end)
    nodes = axis.nodes
    below = axis.guide[int(min((value - axis.start) * axis.guide_scale, float(_GUIDE_CELLS)))]
    while below + 1 < axis.count and nodes[below + 1] <= value:
        below += 1
    share = clamp((value - nodes[below]) / (nodes[below + 1] - nodes[below]), 0.0, 1.0)
    return Place(below, below + 1 if below + 1 < axis.count else 0, share)


@inline
def corner_weights(row_share: float, column_share: float) -> Vec:
    near = 1.0 - row_share
    left = 1.0 - column_share
    return vec4(near, near, row_share, row_share) * vec4(left, column_share, left, column_share)


@inline
def patch_at(row: Place, column: Place, columns: int) -> Patch:
    weights = corner_weights(row.share, column.share)
    return Patch(row.below * columns, row.above * columns, column.below, column.above, weights)


@inline
def choose_slices(notes: Notes, theta: Place, phi: Place, theta_stride: int, phi_stride: int) -> None:
    """The two or four slices of a table that `colour_at` blends."""
    notes.slices[0] = theta.below * theta_stride + phi.below * phi_stride
    notes.slices[1] = theta.above * theta_stride + phi.below * phi_stride
    notes.slices[2] = theta.below * theta_stride + phi.above * phi_stride
    notes.slices[3] = theta.above * theta_stride + phi.above * phi_stride
    notes.slice_weights = corner_weights(phi.share, theta.share)
    notes.slice_count = 4 if phi.share > 0.0 else 2


@inline
def choose_bands(surface: Reflectance, channels: Channels) -> None:
    if surface.lanes.spectral and channels.spectra:
        notes = notes_of(surface)
        for lane in range(4):
            band = locate(channels.wavelengths, surface.lanes.nanometres[lane])
            notes.bands[lane] = band.below
            notes.band_shares = with_lane(notes.band_shares, lane, band.share)


@inline
def _blend(notes: Notes, floats: Pointer[float], stride: int, slice_size: int, patch: Patch) -> Vec:
    total = splat(0.0)
    for i in range(notes.slice_count):
        near = floats + (notes.slices[i] * slice_size + patch.near_row) * stride
        far = floats + (notes.slices[i] * slice_size + patch.far_row) * stride
        left = patch.left * stride
        right = patch.right * stride
        weights = patch.weights
        near_colour = load(near + left) * weights.x + load(near + right) * weights.y
        far_colour = load(far + left) * weights.z + load(far + right) * weights.w
        total += (near_colour + far_colour) * notes.slice_weights[i]
    return total


@inline
def colour_at(surface: Reflectance, channels: Channels, slice_size: int, patch: Patch) -> Vec:
    """The patch's colour in the surface's lanes, blended over the chosen slices."""
    notes = notes_of(surface)
    if not (surface.lanes.spectral and channels.spectra):
        rgb = _blend(notes, channels.rgb, 4, slice_size, patch)
        return from_rgb(rgb, surface.lanes) if surface.lanes.spectral else rgb
    values = splat(0.0)
    for lane in range(4):
        pair = _blend(notes, channels.spectra + notes.bands[lane], channels.wavelengths.count, slice_size, patch)
        values = with_lane(values, lane, pair.x + (pair.y - pair.x) * notes.band_shares[lane])
    return values
