"""Which of three methods finds the light that comes by a chain of mirrors and glass. Each chain has exactly one.

- The solver in `raytracer.caustics` joins a receiver to a point of a light, by Newton's method.
- Paths from the lights add what the camera sees of it to the picture.
- A bounce from the receiver ends on the light.

A chain's class is its light, the objects that it meets in turn, and whether each reflects or transmits it. A class is
tame if a trial has shown that the solver finds nearly all of its chains at once, as with flat mirrors, slabs and bulbs.

Only a bounce can sample a sharp highlight. So where the BRDF's density is high, bounces take over from the other two.
"""

from rayjit.language import Pointer, Struct, Vec, inline
from raytracer.lights.records import Light
from raytracer.sampling.sequences import mixed

SOLVER, LIGHT_PATHS, BOUNCES = range(3)
_BASE = 0x2545F4914F6CDD1D


class Caustics(Struct):
    solver: int  # the address of `raytracer.caustics.kernel.caustics_kernel`
    guide: int  # and of its `Guide`
    tame: Pointer[int]  # an open-addressed set of classes, in which 0 is a gap
    tame_mask: int
    has_tame: bool
    has_light_paths: bool
    light_paths_bounce: bool  # if not, they end where they first land, and virtual lights take over
    has_light_all_around: bool
    has_last_bounce: bool  # some light is left to bounces, so a path with none to go still looks for mirrors and glass
    has_sized_lights: bool  # so a glossy surface takes that bounce in any case
    sharp: float  # a BRDF's density in a highlight, per steradian; a matte surface's stays under 1 / π
    beacons: Pointer[Vec]  # balls around optics, at which some bounces are aimed
    beacon_count: int
    frosted_count: int  # those of frosted glass come first
    level: float  # the picture's typical radiance, below which light is sampled less often; 0 to sample all


class ChainHash(Struct):
    """Of a chain's objects and turns, in order. It is a polynomial, so that it can grow at either end."""

    value: int
    factor: int  # for the next turn towards the light


@inline
def start_hash(chain: ChainHash) -> None:
    chain.value = 0
    chain.factor = 1


@inline
def _term(instance: int, goes_through: bool) -> int:
    return mixed(instance + 1, 2 if goes_through else 3)


@inline
def add_towards_light(chain: ChainHash, instance: int, goes_through: bool) -> None:
    chain.value += _term(instance, goes_through) * chain.factor
    chain.factor *= _BASE


@inline
def add_towards_receiver(chain: ChainHash, instance: int, goes_through: bool) -> None:
    chain.value = chain.value * _BASE + _term(instance, goes_through)


@inline
def make_wild(chain: ChainHash) -> None:
    """So that it matches no tame class."""
    chain.value += 1


@inline
def class_of(chain: ChainHash, light_index: int) -> int:
    return mixed(chain.value, light_index + 1) | 1


@inline
def is_tame(caustics: Caustics, chain_class: int) -> bool:
    slot = chain_class >> 1 & caustics.tame_mask
    while caustics.tame[slot] and caustics.tame[slot] != chain_class:
        slot = slot + 1 & caustics.tame_mask
    return caustics.tame[slot] != 0


@inline
def is_left_to_highlight(caustics: Caustics, light: Light, density: float) -> bool:
    """Whether a bounce of this density takes the light, whatever its chain: its lobe is the narrower."""
    return density > caustics.sharp and density * light.measure > 1.0 and not (light.grid[0] or light.falloff)


@inline
def finder_of(caustics: Caustics, light: Light, chain_class: int, meets_light_paths: bool) -> int:
    """`meets_light_paths` says that the receiver lies on a path that paths from the lights can make too."""
    if light.is_all_around:
        return BOUNCES
    if is_tame(caustics, chain_class):
        return SOLVER
    if meets_light_paths:
        return LIGHT_PATHS
    return SOLVER if light.is_small else BOUNCES
