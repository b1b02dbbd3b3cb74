"""Maps from the unit square, four points at a time."""

from rayjit.language import Vec, inline, maximum, select, sqrt
from rayjit.vectors import PI, Vecs, cos_turns, sin_turns


@inline
def square_to_disk(u: Vec, v: Vec) -> tuple[Vec, Vec]:
    """Concentric, so that strata stay compact (Shirley and Chiu 1997)."""
    a, b = 2.0 * u - 1.0, 2.0 * v - 1.0
    is_wide = abs(a) > abs(b)
    radius = select(is_wide, a, b)
    other = select(is_wide, b, a)
    angle = select(abs(radius) > 0.0, 0.25 * PI * other / radius, 0.0)
    # Within an eighth of a turn, these short series are good to 4e-7.
    square = angle * angle
    along = radius * (1.0 + square * (square * (1.0 / 24.0 + square * (square * (1.0 / 40320.0) - 1.0 / 720.0)) - 0.5))
    across = radius * angle * (1.0 + square * (square * (1.0 / 120.0 - square * (1.0 / 5040.0)) - 1.0 / 6.0))
    return select(is_wide, along, across), select(is_wide, across, along)


@inline
def square_to_cone(u: Vec, v: Vec, depth: float) -> Vecs:
    """Even over the directions with 1 − z ≤ depth, however narrow that is."""
    x, y = square_to_disk(u, v)
    drop = (x * x + y * y) * depth
    outwards = sqrt(maximum((2.0 - drop) * depth, 0.0))
    return Vecs(x * outwards, y * outwards, 1.0 - drop)


@inline
def square_to_sphere(u: Vec, v: Vec) -> Vecs:
    """Even, with u running around the y axis and v along it."""
    ring = 2.0 * sqrt(v * (1.0 - v))
    return Vecs(ring * sin_turns(u), 2.0 * v - 1.0, ring * cos_turns(u))


@inline
def square_to_triangle(u: float, v: float) -> tuple[float, float]:
    """The weights of two corners (Heitz 2019)."""
    return (0.5 * u, v - 0.5 * u) if v > u else (u - 0.5 * v, 0.5 * v)
