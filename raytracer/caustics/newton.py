"""Turn a ray until its chain ends on the source."""

from typing import NamedTuple

from rayjit.language import Vec, inline, noinline, splat
from rayjit.vectors import length, normalize
from raytracer.caustics.chains import Chain, Ends, follow, newton_step

_MOST_STEPS = 14
_MOST_SETBACKS = 3
_CLOSE_AT_RECEIVER = 3e-5  # in radians
_CLOSE_AT_SOURCE = 1e-3
_ROUNDING = 1e-6  # of a direction, or of a position


class Root(NamedTuple):
    """A solved chain's direction. Its `doubt` is negative if there is none."""

    direction: Vec
    doubt: float


@inline
def no_root() -> Root:
    return Root(splat(0.0), -1.0)


@inline
def are_same(one: Root, other: Root) -> bool:
    return min(one.doubt, other.doubt) >= 0.0 and length(one.direction - other.direction) <= one.doubt + other.doubt


@inline
def root_of(chain: Chain) -> Root:
    step = newton_step(chain)
    doubt = 2.0 * (length(step) + _ROUNDING * (1.0 + 1.0 / chain.length))
    return Root(normalize(chain.direction + step), doubt)


@inline
def _is_solved(chain: Chain) -> bool:
    step = length(newton_step(chain))
    if step < _ROUNDING * (1.0 + 1.0 / chain.length):
        return True
    return step < _CLOSE_AT_RECEIVER and length(chain.miss) < _CLOSE_AT_SOURCE * chain.last_distance


@noinline
def solve(ends: Ends, chain: Chain) -> Root:
    """From a chain that has been followed. A step that leaves the surfaces, or misses by more, is cut back."""
    code = chain.code
    # Between flat surfaces a step is all but exact, so one that leaves them leads nowhere.
    setbacks = 0 if chain.is_flat else _MOST_SETBACKS
    for _ in range(_MOST_STEPS):
        if _is_solved(chain):
            return root_of(chain)
        start = chain.direction
        step = newton_step(chain)
        miss = length(chain.miss)
        while not (follow(ends, chain, normalize(start + step), code, 0) and length(chain.miss) < miss):
            if not setbacks:
                return no_root()
            setbacks -= 1
            step *= 0.3
    return no_root()
