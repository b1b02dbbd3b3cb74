"""Vector algebra on `Doubles`. A point or a direction leaves its fourth lane zero."""

from typing import NamedTuple

from rayjit.language import Double, Doubles, doubles, inline, precise, sqrt


@inline
@precise
def vec(x: Double, y: Double, z: Double) -> Doubles:
    return doubles(x, y, z, 0.0)


@inline
@precise
def splat(value: Double) -> Doubles:
    return doubles(value, value, value, value)


@inline
@precise
def dot(a: Doubles, b: Doubles) -> Double:
    return a.x * b.x + a.y * b.y + a.z * b.z


@inline
@precise
def cross(a: Doubles, b: Doubles) -> Doubles:
    return vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@inline
@precise
def length(a: Doubles) -> Double:
    return sqrt(dot(a, a))


@inline
@precise
def normalize(a: Doubles) -> Doubles:
    """The unit vector along `a`; zero stays zero."""
    return a * (1.0 / max(length(a), 1e-150))


@inline
@precise
def clamp(value: Double, low: Double, high: Double) -> Double:
    return min(max(value, low), high)


@inline
@precise
def lane_sum(a: Doubles) -> Double:
    return (a.x + a.y) + (a.z + a.w)


@inline
@precise
def magnitude(a: Doubles) -> Double:
    """The greatest absolute value among the four lanes."""
    return max(max(abs(a.x), abs(a.y)), max(abs(a.z), abs(a.w)))


class Frame(NamedTuple):
    """Three axes."""

    x: Doubles
    y: Doubles
    z: Doubles


@inline
@precise
def frame_towards(z: Doubles, heading: Doubles) -> Frame:
    """Orthonormal, about a unit `z`. Its x axis follows `heading`, unless that lies along `z`."""
    y = cross(z, normalize(heading))
    if dot(y, y) < 1e-10:
        y = cross(z, vec(1.0, 0.0, 0.0) if abs(z.x) < 0.6 else vec(0.0, 1.0, 0.0))
    y = normalize(y)
    return Frame(cross(y, z), y, z)


@inline
@precise
def components(frame: Frame, a: Doubles) -> Doubles:
    return vec(dot(a, frame.x), dot(a, frame.y), dot(a, frame.z))


@inline
@precise
def combined(frame: Frame, a: Doubles) -> Doubles:
    return frame.x * a.x + frame.y * a.y + frame.z * a.z
