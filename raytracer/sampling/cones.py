"""The directions in which a ball lies."""

from typing import NamedTuple

from rayjit.language import Vec, inline, splat, sqrt
from rayjit.vectors import TWO_PI, dot, frame_around, normalize, pick, to_world, vec
from raytracer.sampling.warps import square_to_cone


class Cone(NamedTuple):
    axis: Vec
    depth: float  # 1 − cos of its half-angle


@inline
def cone_to(ball: Vec, position: Vec) -> Cone:
    """The fourth lane of `ball` is its radius. From inside, it is all directions."""
    offset = (ball - position) * vec(1.0, 1.0, 1.0)
    sine_squared = ball.w * ball.w / dot(offset, offset)
    if not sine_squared < 1.0:
        return Cone(vec(0.0, 0.0, 1.0), 2.0)
    return Cone(normalize(offset), sine_squared / (1.0 + sqrt(1.0 - sine_squared)))


@inline
def sample_cone(cone: Cone, u: float, v: float) -> Vec:
    return to_world(frame_around(cone.axis), pick(square_to_cone(splat(u), splat(v), cone.depth), 0))


@inline
def cone_density(cone: Cone, direction: Vec) -> float:
    aside = direction - cone.axis
    return 1.0 / (TWO_PI * cone.depth) if dot(aside, aside) <= 2.0001 * cone.depth else 0.0
