"""Integrate a pixel's cells, dividing each until two rules agree on it."""

from typing import Annotated

from rayjit.language import (
    Double,
    Doubles,
    Pointer,
    Struct,
    double,
    doubles,
    inline,
    local,
    maximum,
    minimum,
    noinline,
    precise,
    sqrt,
)
from rayjit.wide_vectors import (
    Frame,
    clamp,
    magnitude,
    splat,
)
from raytracer.analysis.exact.lighting.receiver import Tones
from raytracer.analysis.exact.pixels.cells import (
    INSET,
    MOST_CELLS,
    WIDEST_INSET,
    Cell,
    Cells,
    density_at,
    divide,
    insets_of,
    place_at,
)
from raytracer.analysis.exact.pixels.jumps import cut_at_jump
from raytracer.analysis.exact.pixels.texturing import Ramps, textured_mean
from raytracer.analysis.exact.radiance import Sample, find_surface, take_sample
from raytracer.analysis.exact.records import Probe
from raytracer.analysis.exact.surfaces.surface import add_coordinates
from raytracer.analysis.exact.surfaces.textures import own_coordinates
from raytracer.analysis.exact.visibility.rays import Ray
from raytracer.analysis.exact.visibility.views import View

# The nodes: four corners anticlockwise, the centre, the middles of the sides, and four more halfway to the corners.
_CENTRE, _SIDES, _INNER = 4, 5, 9
_FEW, _ALL = 5, 13
_EXTRA_CELLS = 600  # for each pixel, beyond those that its edges make
_MOST_TEXELS = 1.5  # along a side of a cell, so that none lies between its nodes
_SMALLEST_CELL = 1e-7


class _Nodes(Struct):
    samples: Annotated[Pointer[Sample], _ALL]
    densities: Annotated[Pointer[Double], _ALL]


@inline
@precise
def _node(index: int) -> tuple[Double, Double]:
    if index == _CENTRE:
        return 0.5, 0.5
    turn = index if index < _CENTRE else (index - _SIDES) & 3
    s, t = double((turn + 1) >> 1 & 1), double(turn >> 1)
    if index >= _INNER:
        return 0.25 + 0.5 * s, 0.25 + 0.5 * t
    if index >= _SIDES:
        return (s, 0.5) if turn & 1 else (0.5, t)
    return s, t


@noinline
@precise
def _take(probe: Probe, view: View, cell: Cell, nodes: _Nodes, first: int, end: int) -> bool:
    """Returns whether all the samples so far lie on one side of every jump."""
    inset_s, inset_t = insets_of(cell)
    is_smooth = True
    for index in range(first, end):
        s, t = _node(index)
        place = place_at(cell, clamp(s, inset_s, 1.0 - inset_s), clamp(t, inset_t, 1.0 - inset_t))
        take_sample(probe, view, place.x, place.y, nodes.samples[index])
        nodes.densities[index] = density_at(cell, s, t)
        is_smooth &= nodes.samples[index].signature == nodes.samples[0].signature
    return is_smooth


@noinline
@precise
def _rule(nodes: _Nodes, count: int, weights: Doubles, by_area: bool) -> Tones:
    """`weights` are those of the centre, and of all the corners, the sides and the inner nodes."""
    dark = bright = splat(0.0)
    total = 0.0
    for index in range(count):
        weight = weights.x if index == _CENTRE else 0.25 * weights[1 if index < _CENTRE else 2 if index < _INNER else 3]
        weight *= nodes.densities[index] if by_area else 1.0
        dark += nodes.samples[index].dark * weight
        bright += nodes.samples[index].bright * weight
        total += weight
    return Tones(dark / total, bright / total)


@inline
@precise
def _apart(a: Tones, b: Tones) -> Double:
    return max(magnitude(a.dark - b.dark), magnitude(a.bright - b.bright))


@inline
@precise
def _cubic_weights() -> Doubles:
    return doubles(2.0 / 3.0, 1.0 / 3.0, 0.0, 0.0)


@inline
@precise
def _quintic_weights() -> Doubles:
    return doubles(2.0 / 45.0, 1.0 / 15.0, 8.0 / 45.0, 32.0 / 45.0)


@inline
@precise
def _bend(nodes: _Nodes, a: int, b: int, c: int) -> Double:
    first, second, third = nodes.samples[a], nodes.samples[b], nodes.samples[c]
    return _apart(
        Tones(first.dark + third.dark, first.bright + third.bright), Tones(second.dark * 2.0, second.bright * 2.0)
    )


@inline
@precise
def _divide_across_bends(cells: Cells, cell: Cell, nodes: _Nodes) -> None:
    along_s = _bend(nodes, 0, 5, 1) + _bend(nodes, 8, _CENTRE, 6) + _bend(nodes, 3, 7, 2)
    along_t = _bend(nodes, 0, 8, 3) + _bend(nodes, 5, _CENTRE, 7) + _bend(nodes, 1, 6, 2)
    divide(cells, cell, 1 if 5.0 * along_s < along_t else 2, 1 if 5.0 * along_t < along_s else 2)


@inline
@precise
def _ramp(a: Doubles, b: Doubles, c: Doubles, d: Doubles, mean: Doubles) -> Frame:
    return Frame((b + c - a - d) * 0.5, (c + d - a - b) * 0.5, mean)


@inline
@precise
def _ramps_of(nodes: _Nodes, mean: Tones) -> Ramps:
    a, b, c, d = nodes.samples[0], nodes.samples[1], nodes.samples[2], nodes.samples[3]
    return Ramps(
        _ramp(a.dark, b.dark, c.dark, d.dark, mean.dark), _ramp(a.bright, b.bright, c.bright, d.bright, mean.bright)
    )


@inline
@precise
def _off_ramp(nodes: _Nodes, mean: Tones) -> Double:
    """About how far the lighting strays from linear."""
    centre = nodes.samples[_CENTRE]
    a, b, c, d = nodes.samples[0], nodes.samples[1], nodes.samples[2], nodes.samples[3]
    twist = _apart(Tones(a.dark + c.dark, a.bright + c.bright), Tones(b.dark + d.dark, b.bright + d.bright))
    return _apart(Tones(centre.dark, centre.bright), _rule(nodes, _FEW, _cubic_weights(), False)) + twist / 16.0


@noinline
@precise
def _texels_between(a: Sample, b: Sample) -> Double:
    """The most, of the textures that only these samples see."""
    most = 0.0
    for index in range(a.material.detail_count if a.chart == b.chart and a.chart >= 0 else 0):
        texture = a.material.details[index]
        if not (texture.is_separated and a.is_separated):
            s0, t0 = own_coordinates(texture, a.uv)
            s1, t1 = own_coordinates(texture, b.uv)
            most = max(max(abs(s1 - s0) * double(texture.width), abs(t1 - t0) * double(texture.height)), most)
    return most


@inline
@precise
def _texels_across(nodes: _Nodes) -> tuple[Double, Double]:
    a, b, c, d = nodes.samples[0], nodes.samples[1], nodes.samples[2], nodes.samples[3]
    return max(_texels_between(a, b), _texels_between(d, c)), max(_texels_between(a, d), _texels_between(b, c))


@inline
@precise
def _accept(probe: Probe, value: Doubles, error: Double, area: Double) -> None:
    probe.pixel.value += value * area
    probe.pixel.error += error * area


@inline
@precise
def _integrate_jump(
    probe: Probe, view: View, cells: Cells, cell: Cell, nodes: _Nodes, count: int, allowed: Double
) -> None:
    """`allowed` is endless once the budget is spent."""
    mean = splat(0.0)
    spread = 0.0
    for index in range(count):
        mean += nodes.samples[index].value / double(count)
        spread = max(magnitude(nodes.samples[index].value - nodes.samples[_CENTRE].value), spread)
    inset_s, inset_t = insets_of(cell)
    is_thin_s = inset_s >= WIDEST_INSET
    is_thin_t = inset_t >= WIDEST_INSET
    a, b, c, d = nodes.samples[0], nodes.samples[1], nodes.samples[2], nodes.samples[3]
    # A jump along a sliver is as well placed as it can be.
    runs_along = is_thin_s and a.signature != b.signature and d.signature != c.signature
    runs_along |= is_thin_t and a.signature != d.signature and b.signature != c.signature
    if not 0.5 * spread > allowed or runs_along or (is_thin_s and is_thin_t):
        _accept(probe, mean, 0.5 * spread + nodes.samples[_CENTRE].error, density_at(cell, 0.5, 0.5))
    elif not cut_at_jump(probe, view, cells, cell, nodes.samples):
        divide(cells, cell, 1 if is_thin_s else 2, 1 if is_thin_t else 2)


@inline
@precise
def _integrate_cell(probe: Probe, view: View, cells: Cells, cell: Cell, nodes: _Nodes, may_divide: bool) -> None:
    job = probe.job
    area = density_at(cell, 0.5, 0.5)
    # A small cell may be rougher: there are few such along a line, and dividing them gains little.
    probe.tolerance = job.tolerance * max(0.15 / sqrt(area), 1.0)
    count = _FEW
    is_smooth = _take(probe, view, cell, nodes, 0, _FEW)
    centre = nodes.samples[_CENTRE]
    wanted = probe.tolerance * max(magnitude(centre.value), job.level)
    allowed = wanted + centre.error if may_divide else 1e300
    texels_s, texels_t = _texels_across(nodes)
    if max(texels_s, texels_t) > _MOST_TEXELS:
        if may_divide:
            divide(cells, cell, 2 if texels_s > _MOST_TEXELS else 1, 2 if texels_t > _MOST_TEXELS else 1)
        else:
            _accept(probe, centre.value, 0.5 * max(magnitude(centre.value), job.level), area)
        return
    cubic = _rule(nodes, _FEW, _cubic_weights(), False)
    error = _apart(cubic, Tones(centre.dark, centre.bright))
    if is_smooth and error > allowed:
        count = _ALL
        is_smooth = _take(probe, view, cell, nodes, _FEW, _ALL)
        quintic = _rule(nodes, _ALL, _quintic_weights(), False)
        simpson = _rule(nodes, _INNER, doubles(4.0 / 9.0, 1.0 / 9.0, 4.0 / 9.0, 0.0), False)
        inset_s, inset_t = insets_of(cell)
        from_insets = 2.0 * max(inset_s, inset_t) * error
        error = max(_apart(quintic, simpson), 0.5 * _apart(quintic, cubic)) + from_insets
    if not is_smooth:
        _integrate_jump(probe, view, cells, cell, nodes, count, allowed)
        return
    if error > allowed:
        _divide_across_bends(cells, cell, nodes)
        return
    mean = _rule(nodes, count, _cubic_weights() if count == _FEW else _quintic_weights(), True)
    value = mean.dark
    if centre.is_separated:
        middle = place_at(cell, 0.5, 0.5)
        find_surface(probe, view, middle.x, middle.y, local(Ray))
        add_coordinates(probe.surface)
        textured = textured_mean(probe, view, cell, _ramps_of(nodes, mean), wanted)
        mismatch = 0.5 * textured.spread * _off_ramp(nodes, mean)
        if mismatch > allowed:
            divide(cells, cell, 2, 2)
            return
        value = textured.value
        error += textured.error + mismatch
    _accept(probe, value, error + centre.error, area)


@noinline
@precise
def integrate_cells(probe: Probe, view: View, cells: Cells) -> None:
    """Breadth first, so that a budget which runs out leaves an even error."""
    nodes = local(_Nodes)
    budget = min(2 * cells.count + _EXTRA_CELLS, MOST_CELLS - 8)
    lowest = splat(1e300)
    highest = splat(-1e300)
    index = 0
    while index < cells.count and not probe.pixel.doubt:
        cell = cells.items[index]
        if density_at(cell, 0.5, 0.5) > _SMALLEST_CELL:
            _integrate_cell(probe, view, cells, cell, nodes, cells.count < budget)
            lowest = minimum(nodes.samples[_CENTRE].value, lowest)
            highest = maximum(nodes.samples[_CENTRE].value, highest)
        index += 1
    # Even beside a straight edge, the samples keep off it.
    probe.pixel.edge_error = (0.25 if probe.follows_curves else 0.05) * INSET * magnitude(highest - lowest)
