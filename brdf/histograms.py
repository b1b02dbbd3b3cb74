"""Importance sampling for any BRDF, from its own values.

For each of a few viewers, whatever f holds above its matte floor becomes a histogram over the half-vector cells of
`brdf.quadrature`. A highlight keeps its place in those cells as the viewer moves, so the nearest histogram serves.
"""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from brdf.directions import arctangent, direction, heading_of, off_axis, relative_to
from brdf.quadrature import light_cells, ring_solid_angles
from brdf.reflectance import Reflectance
from rayjit.language import (
    Int32,
    Pointer,
    Struct,
    Vec,
    either,
    inline,
    load,
    load_words,
    local,
    maximum,
    minimum,
    noinline,
    splat,
    sqrt,
    to_floats,
    view,
)
from rayjit.vectors import Vecs, clamp, cos_turns, dot, dots_with, length, pick, sin_turns, vec

_ISOTROPIC_CELLS = 24, 1, 64, 48  # viewer zenith angles and azimuths, rings, sectors
_ANISOTROPIC_CELLS = 9, 12, 48, 96
_NEGLIGIBLE_SHARE = 0.02


class Histograms(Struct):
    zeniths: int
    azimuths: int
    rings: int
    sectors: int
    shares: Pointer[float]  # [viewer]
    ring_sums: Pointer[float]  # [viewer, ring + 1], rising from 0 to 1
    sector_sums: Pointer[float]  # [viewer, ring, sector + 1], likewise
    densities: Pointer[float]  # [viewer, ring, sector], per steradian of half vectors


def build(
    evaluate_rgb: Callable[[np.ndarray, np.ndarray], np.ndarray], isotropic: bool
) -> tuple[dict[str, Any], np.ndarray]:
    """The fields of `Histograms`, and the albedo under even light."""
    zeniths, azimuths, rings, sectors = _ISOTROPIC_CELLS if isotropic else _ANISOTROPIC_CELLS
    theta = (np.arange(zeniths) + 0.5) * (90 / zeniths)
    phi = (np.arange(azimuths) + 0.5) * (360 / azimuths) - 180
    viewers = direction(theta[:, None], phi).reshape(-1, 3)
    to_light, weights = light_cells(viewers, rings, sectors)
    rgb = evaluate_rgb(viewers[:, None, None], to_light)
    exposure = viewers[:, 2] * np.hypot(viewers[:, 0], viewers[:, 1])
    albedo = np.tensordot(weights * (exposure / exposure.sum())[:, None, None], rgb, 3)

    brightness = np.abs(rgb) @ np.ones(3)
    total = (brightness * weights).sum(axis=(1, 2), keepdims=True)
    # The mean of the values below the mean is what cosine sampling already covers.
    dim = weights * (brightness * weights.sum(axis=(1, 2), keepdims=True) <= total * 1.001)
    floor = (brightness * dim).sum(axis=(1, 2), keepdims=True) / dim.sum(axis=(1, 2), keepdims=True)
    glossy = np.maximum(brightness - floor, 0) * weights
    shares = glossy.sum(axis=(1, 2)) / np.maximum(total.ravel(), 1e-30)
    # Lending to neighbours covers peaks that fall between cell centres, or that move with the viewer.
    glossy = glossy + 0.1 * (np.roll(glossy, 1, 2) + np.roll(glossy, -1, 2)) + 1e-30
    glossy[:, 1:] += 0.1 * glossy[:, :-1]
    ring_sums = _running_shares(glossy.sum(axis=2))
    sector_sums = _running_shares(glossy)
    chances = np.diff(ring_sums)[..., None] * np.diff(sector_sums)
    fields = {
        "zeniths": zeniths,
        "azimuths": azimuths,
        "rings": rings,
        "sectors": sectors,
        "shares": np.where(shares < _NEGLIGIBLE_SHARE, 0, np.clip(shares, 0.1, 0.9)),
        "ring_sums": ring_sums,
        "sector_sums": sector_sums,
        "densities": chances * (sectors / ring_solid_angles(rings)[:, None]),
    }
    return fields, albedo


def _running_shares(amounts: np.ndarray) -> np.ndarray:
    sums = np.cumsum(amounts, axis=-1)
    return np.insert(sums / sums[..., -1:], 0, 0, axis=-1).astype(np.float32)


@inline
def _cell(share: float, count: int) -> int:
    return int(clamp(share * float(count), 0.0, float(count - 1)))


@inline
def _face_viewer(surface: Reflectance, isotropic: bool) -> None:
    viewer = surface.to_viewer
    surface.heading = heading_of(viewer) if isotropic else vec(1.0, 0.0, 0.0)
    surface.viewer_angles = arctangent(vec(off_axis(viewer), viewer.y, 0.0), vec(viewer.z, viewer.x, 0.0))


@inline
def choose(surface: Reflectance) -> None:
    """The viewer's histogram, for a BRDF that has them."""
    histograms = view(Histograms, surface.packed.histograms)
    _face_viewer(surface, histograms.azimuths == 1)
    zenith = _cell(surface.viewer_angles.x * (1.0 / 90.0), histograms.zeniths)
    azimuth = _cell(surface.viewer_angles.y * (1.0 / 360.0) + 0.5, histograms.azimuths)
    surface.histogram = zenith * histograms.azimuths + azimuth
    surface.lobe_share = histograms.shares[surface.histogram]


@inline
def viewer_angles(surface: Reflectance, isotropic: bool) -> Vec:
    """The viewer's zenith angle and azimuth, for a table. Afterwards `heading` is set too."""
    if not surface.packed.histograms:  # else `choose` has found them
        _face_viewer(surface, isotropic)
    return surface.viewer_angles


class _Found(Struct):
    """For each lane: the cell in which running sums pass its number, and the sums at that cell's ends."""

    cells: Annotated[Pointer[Int32], 4]
    starts: Annotated[Pointer[float], 4]
    ends: Annotated[Pointer[float], 4]


@inline
def _search(sums: Pointer[float], count: int, u: float, found: _Found, lane: int) -> None:
    cell = 0
    while count > 1:
        half = count >> 1
        cell = either(sums[cell + half] <= u, cell + half, cell)
        count -= half
    found.cells[lane] = cell
    found.starts[lane] = sums[cell]
    found.ends[lane] = sums[cell + 1]


@inline
def _cell_and_share(found: _Found, numbers: Vec) -> tuple[Vec, Vec]:
    starts = load(found.starts)
    share = minimum(maximum((numbers - starts) / (load(found.ends) - starts), 0.0), 1.0)
    return to_floats(load_words(found.cells)), share


@inline
def _sample(surface: Reflectance, u: Vec, v: Vec, count: int) -> Vecs:
    """In the first `count` lanes. One sample is a long chain of waits, so four cost little more."""
    histograms = view(Histograms, surface.packed.histograms)
    rings, sectors = local(_Found), local(_Found)
    for lane in range(count):
        _search(
            histograms.ring_sums + surface.histogram * (histograms.rings + 1), histograms.rings, u[lane], rings, lane
        )
    for lane in range(count):
        row = surface.histogram * histograms.rings + rings.cells[lane]
        _search(histograms.sector_sums + row * (histograms.sectors + 1), histograms.sectors, v[lane], sectors, lane)
    ring, outwards = _cell_and_share(rings, u)
    sector, around = _cell_and_share(sectors, v)
    inner, outer = ring / float(histograms.rings), (ring + 1.0) / float(histograms.rings)
    inner, outer = (inner * inner) * (inner * inner), (outer * outer) * (outer * outer)
    drop = inner + (outer - inner) * outwards
    turns = (sector + around) / float(histograms.sectors) - 0.5
    sine = sqrt(drop * (2.0 - drop))
    x, y = cos_turns(turns) * sine, sin_turns(turns) * sine
    heading = surface.heading
    viewer = surface.to_viewer
    half = Vecs(x * heading.x - y * heading.y, y * heading.x + x * heading.y, 1.0 - drop)
    twice = 2.0 * dots_with(half, viewer)
    return Vecs(half.x * twice - viewer.x, half.y * twice - viewer.y, half.z * twice - viewer.z)


@noinline
def sample(surface: Reflectance, u: float, v: float) -> Vec:
    return pick(_sample(surface, splat(u), splat(v), 1), 0)


@noinline
def sample_four(surface: Reflectance, u: Vec, v: Vec) -> Vecs:
    return _sample(surface, u, v, 4)


@noinline
def pdf(surface: Reflectance, to_light: Vec) -> float:
    histograms = view(Histograms, surface.packed.histograms)
    both = relative_to(to_light + surface.to_viewer, surface.heading)
    size = max(length(both), 1e-12)
    drop = dot(both, vec(both.x, both.y, 0.0)) / (size * (size + both.z))
    ring = _cell(sqrt(sqrt(drop)), histograms.rings)
    sector = _cell(arctangent(splat(both.y), splat(both.x)).x * (1.0 / 360.0) + 0.5, histograms.sectors)
    row = surface.histogram * histograms.rings + ring
    return histograms.densities[row * histograms.sectors + sector] / (2.0 * size)
