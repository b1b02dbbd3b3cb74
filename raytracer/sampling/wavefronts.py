"""Sobol points for a whole wavefront of paths, four paths at a time."""

from typing import Annotated

from rayjit.language import (
    Int32,
    Pointer,
    Struct,
    Words,
    inline,
    load_words,
    noinline,
    reverse_bits,
    store,
)
from raytracer.sampling.joint import INDEX_BITS, POINTS
from raytracer.sampling.sequences import Sampler, mixed, scrambled_each, second_dimension, to_unit

MOST_SAMPLERS = 2048
SHUFFLED, IN_STEP, PARTNERED = range(3)  # the last two are stratified together: the lights' and the pixel's


class Samplers(Struct):
    """The samplers of a wavefront's paths, side by side."""

    low_seeds: Annotated[Pointer[Int32], MOST_SAMPLERS]
    high_seeds: Annotated[Pointer[Int32], MOST_SAMPLERS]
    indices: Annotated[Pointer[Int32], MOST_SAMPLERS]
    firsts: Annotated[Pointer[Int32], MOST_SAMPLERS]  # or else the two numbers of a joint point, unscrambled
    seconds: Annotated[Pointer[Int32], MOST_SAMPLERS]


@inline
def line_up(samplers: Samplers, slot: int, seed: int, index: int) -> None:
    samplers.low_seeds[slot] = seed
    samplers.high_seeds[slot] = seed >> 32
    samplers.indices[slot] = index


@inline
def _keys(samplers: Samplers, slot: int, salt: int) -> tuple[Words, Words, Words, Words]:
    """The halves of four paths' seeds, and two keys that differ with the dimension's salt."""
    low, high = load_words(samplers.low_seeds + slot), load_words(samplers.high_seeds + slot)
    first, second = (low ^ salt) * 0x2C1B3C6D, (high ^ salt >> 32) * 0x2C1B3C6D
    return low, high, first ^ first >> 15, second ^ second >> 15


@inline
def _times_omega(digits: Words) -> Words:
    """In the field of four elements, each pair of bits."""
    high = digits >> 1 & 0x55555555
    return high | (digits & 0x55555555 ^ high) << 1


@inline
def _partner(index: Words) -> Words:
    """Sobol's pairs at an index and at its partner are a (0, 4)-sequence in base 4 (Ahmed and others 2025).

    Read as a polynomial over the field of four elements, the index is shifted by ω.
    """
    index ^= _times_omega(index >> 2 & 0x33333333)
    index ^= _times_omega(_times_omega(index >> 4 & 0x0F0F0F0F))
    index ^= _times_omega(index >> 8 & 0x00FF00FF)
    return index ^ _times_omega(_times_omega(index >> 16))


@noinline
def sobol_pairs(
    samplers: Samplers, count: int, dimension: int, order: int, us: Pointer[float], vs: Pointer[float]
) -> None:
    """A point of one dimension for each path, four at a time."""
    salt = mixed(0, dimension + 1)
    for quad in range((count + 3) >> 2):
        low, high, first, second = _keys(samplers, 4 * quad, salt)
        index = load_words(samplers.indices + 4 * quad)
        if order == SHUFFLED:
            index = reverse_bits(scrambled_each(reverse_bits(index), first, second))
        elif order == PARTNERED:
            index = _partner(index)
        store(us + 4 * quad, to_unit(scrambled_each(index, second + low, first >> 7 ^ high)))
        store(vs + 4 * quad, to_unit(scrambled_each(second_dimension(index), first + high, second >> 7 ^ low)))


@inline
def line_up_jointly(samplers: Samplers, slot: int, sampler: Sampler, points: Pointer[Int32]) -> None:
    """For `joint_pairs`; `points` is one bounce's part of `joint.joint_table`."""
    seed = sampler.seed ^ (sampler.index >> INDEX_BITS) * 0x2545F4914F6CDD1D
    point = points + 2 * (sampler.index & POINTS - 1)
    samplers.low_seeds[slot] = seed
    samplers.high_seeds[slot] = seed >> 32
    samplers.firsts[slot] = point[0]
    samplers.seconds[slot] = point[1]


@noinline
def joint_pairs(samplers: Samplers, count: int, dimension: int, us: Pointer[float], vs: Pointer[float]) -> None:
    salt = mixed(0, dimension + 1)
    for quad in range((count + 3) >> 2):
        low, high, first, second = _keys(samplers, 4 * quad, salt)
        store(us + 4 * quad, to_unit(scrambled_each(load_words(samplers.firsts + 4 * quad), first, second)))
        store(
            vs + 4 * quad,
            to_unit(scrambled_each(load_words(samplers.seconds + 4 * quad), second + low, first >> 7 ^ high)),
        )
