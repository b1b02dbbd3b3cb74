"""The mean over a cell of a separated texture, under light that varies linearly across it."""

from typing import NamedTuple

from rayjit.language import (
    Double,
    Doubles,
    double,
    doubles,
    inline,
    noinline,
    precise,
    sqrt,
)
from rayjit.wide_vectors import (
    Frame,
    combined,
    dot,
    magnitude,
    splat,
    vec,
)
from raytracer.analysis.exact.lighting.receiver import Tones
from raytracer.analysis.exact.pixels.cells import Cell, density_at, place_at
from raytracer.analysis.exact.pixels.checkers import odd_share
from raytracer.analysis.exact.radiance import bright_share, mixed
from raytracer.analysis.exact.records import Probe
from raytracer.analysis.exact.surfaces.surface import coordinates_at, point_along
from raytracer.analysis.exact.surfaces.textures import CHECKER, own_coordinates
from raytracer.analysis.exact.visibility.views import View, ray_through

_MOST_TEXEL_SAMPLES = 1 << 13  # a grid of this many is not doubled again
_MOST_CHECKER_PARTS = 1 << 9


class Ramps(NamedTuple):
    """For each tone: its change along s, its change along t, and its value in the middle."""

    dark: Frame
    bright: Frame


class Mean(NamedTuple):
    value: Doubles
    error: Double
    spread: Double  # of the texture over the cell, from 0 to 1


@noinline
@precise
def _uv_at(probe: Probe, view: View, cell: Cell, s: Double, t: Double) -> Doubles:
    place = place_at(cell, s, t)
    origin, direction = ray_through(view, place.x, place.y)
    return coordinates_at(probe.surface, point_along(probe.surface, origin, direction))


@noinline
@precise
def _corners_in_texture(probe: Probe, view: View, cell: Cell, span: Doubles) -> tuple[Doubles, Doubles]:
    """Of a part of the cell, given as its s and t at one corner and then its sides."""
    texture = probe.surface.finish.material.separated
    s0, t0 = own_coordinates(texture, _uv_at(probe, view, cell, span.x, span.y))
    s1, t1 = own_coordinates(texture, _uv_at(probe, view, cell, span.x + span.z, span.y))
    s2, t2 = own_coordinates(texture, _uv_at(probe, view, cell, span.x + span.z, span.y + span.w))
    s3, t3 = own_coordinates(texture, _uv_at(probe, view, cell, span.x, span.y + span.w))
    return doubles(s0, s1, s2, s3), doubles(t0, t1, t2, t3)


@noinline
@precise
def _mean_on_grid(probe: Probe, view: View, cell: Cell, ramps: Ramps, parts_s: int, parts_t: int) -> Mean:
    texture = probe.surface.finish.material.separated
    step_s = 1.0 / double(parts_s)
    step_t = 1.0 / double(parts_t)
    area = density_at(cell, 0.5, 0.5)
    growth = vec(density_at(cell, 1.0, 0.5) - area, density_at(cell, 0.5, 1.0) - area, 0.0) * (2.0 / area)
    total = shares = squares = splat(0.0)
    for part in range(parts_s * parts_t):
        s = (double(part % parts_s) + 0.5) * step_s
        t = (double(part // parts_s) + 0.5) * step_t
        if texture.kind == CHECKER:
            ss, ts = _corners_in_texture(probe, view, cell, doubles(s - 0.5 * step_s, t - 0.5 * step_t, step_s, step_t))
            share = splat(odd_share(ss * 2.0, ts * 2.0))
        else:
            share = bright_share(probe, texture, _uv_at(probe, view, cell, s, t))
        offset = vec(s - 0.5, t - 0.5, 0.0)
        weight = (1.0 + dot(growth, offset)) * step_s * step_t
        # Measured from the grid's own centre of area, the ramps keep their means.
        place = offset - growth * vec(1.0 - step_s * step_s, 1.0 - step_t * step_t, 0.0) / 12.0 + vec(0.0, 0.0, 1.0)
        total += mixed(probe, Tones(combined(ramps.dark, place), combined(ramps.bright, place)), share) * weight
        shares += share * weight
        squares += (share if texture.kind == CHECKER else share * share) * weight
    return Mean(total, 0.0, 2.0 * sqrt(magnitude(squares - shares * shares)))


@inline
@precise
def _first_grid(probe: Probe, view: View, cell: Cell) -> tuple[int, int]:
    """An image starts with a sample for each texel, so that two grids cannot agree by missing the same detail."""
    texture = probe.surface.finish.material.separated
    if texture.kind == CHECKER:
        return 1, 1
    ss, ts = _corners_in_texture(probe, view, cell, doubles(0.0, 0.0, 1.0, 1.0))
    ss *= double(texture.width)
    ts *= double(texture.height)
    along_s = magnitude(doubles(ss.y - ss.x, ss.z - ss.w, ts.y - ts.x, ts.z - ts.w))
    along_t = magnitude(doubles(ss.w - ss.x, ss.z - ss.y, ts.w - ts.x, ts.z - ts.y))
    return 4 + int(min(along_s, 60.0)), 4 + int(min(along_t, 60.0))


@noinline
@precise
def textured_mean(probe: Probe, view: View, cell: Cell, ramps: Ramps, allowed: Double) -> Mean:
    """Of the probe's surface. The grid is doubled until the mean settles."""
    is_checker = probe.surface.finish.material.separated.kind == CHECKER
    parts_s, parts_t = _first_grid(probe, view, cell)
    coarse = _mean_on_grid(probe, view, cell, ramps, parts_s, parts_t)
    while True:
        parts_s *= 2
        parts_t *= 2
        fine = _mean_on_grid(probe, view, cell, ramps, parts_s, parts_t)
        error = magnitude(fine.value - coarse.value)
        if not error > allowed or parts_s * parts_t >= (_MOST_CHECKER_PARTS if is_checker else _MOST_TEXEL_SAMPLES):
            return Mean(fine.value, error, fine.spread)
        coarse = fine
