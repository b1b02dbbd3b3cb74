"""How much of a quadrilateral a checker's odd squares cover, by Green's theorem.

With squares of side 1, the checker is the product of a square wave in s and one in t.
"""

from rayjit.language import (
    Double,
    Doubles,
    floor,
    inline,
    noinline,
    precise,
)
from rayjit.wide_vectors import (
    clamp,
    lane_sum,
    magnitude,
)

_MOST_CROSSINGS = 512.0  # past so many squares both ways, it is half odd


@inline
@precise
def _square_wave(x: Double) -> Double:
    return -1.0 if int(floor(x)) & 1 else 1.0


@inline
@precise
def _triangle_wave(x: Double) -> Double:
    """The square wave's integral, less its mean."""
    return (x - floor(x) - 0.5) * _square_wave(x)


@inline
@precise
def _parabola_wave(x: Double) -> Double:
    """The triangle wave's integral."""
    return 0.5 * (x - floor(x)) * (x - floor(x) - 1.0) * _square_wave(x)


@inline
@precise
def _along_edge(s0: Double, t0: Double, s1: Double, t1: Double) -> Double:
    """∫ triangle(s) · square(t) dt"""
    low, high = min(t0, t1), max(t0, t1)
    slope = (s1 - s0) / (t1 - t0)
    total = 0.0
    while low < high:
        end = min(floor(low) + 1.0, high)
        first, second = s0 + slope * (low - t0), s0 + slope * (end - t0)
        mean = _triangle_wave(0.5 * (first + second))
        if floor(first) != floor(second) and abs(second - first) > 1e-9:
            mean = (_parabola_wave(second) - _parabola_wave(first)) / (second - first)
        total += mean * _square_wave(low) * (end - low)
        low = end
    return total if t1 > t0 else -total


@inline
@precise
def _extent(values: Doubles) -> Double:
    return magnitude(values - values.x)


@noinline
@precise
def odd_share(s: Doubles, t: Doubles) -> Double:
    """From the corners' coordinates."""
    if _extent(t) > _extent(s):
        s, t = t, s
    if _extent(t) > _MOST_CROSSINGS:
        return 0.5
    area = 0.5 * ((s.z - s.x) * (t.w - t.y) - (s.w - s.y) * (t.z - t.x))
    is_in_one_square = not _extent(floor(s)) + _extent(floor(t)) > 0.0
    if is_in_one_square or abs(area) < 1e-12:
        return 0.5 - 0.5 * _square_wave(0.25 * lane_sum(s)) * _square_wave(0.25 * lane_sum(t))
    total = 0.0
    for corner in range(4):
        total += _along_edge(s[corner], t[corner], s[(corner + 1) & 3], t[(corner + 1) & 3])
    return clamp(0.5 - 0.5 * total / area, 0.0, 1.0)
