"""Sample numbers as a pure function of (seed, pixel, sample index, dimension, block size).

Each dimension is its own shuffled, Owen-scrambled Sobol sequence (Burley 2020). A sample that needs several points from
one dimension takes a block of them, so the light samples of a pixel continue one sequence.
"""

from typing import NamedTuple

from rayjit.language import (
    Int32,
    Struct,
    Vec,
    Words,
    inline,
    lowest_bit,
    noinline,
    power,
    reverse_bits,
    splat,
    to_floats,
    with_lane,
    words,
)
from rayjit.vectors import ALMOST_ONE

SOBOL, STRATIFIED, RANDOM = range(3)
SAMPLERS = {"sobol": SOBOL, "stratified": STRATIFIED, "random": RANDOM}
WORD = 0xFFFFFFFF
GOLDEN = 0.6180339887498949  # steps of this spread evenly around the unit interval


class Sampler(Struct):
    kind: Int32
    strata: Int32  # samples in a round of `STRATIFIED`
    seed: int  # of this pixel
    index: int


class Stream(NamedTuple):
    """One sample's block of one dimension."""

    key: int
    start: int
    size: int


class Numbers(NamedTuple):
    """Four points of the unit cube."""

    u: Vec
    v: Vec
    w: Vec


@inline
def mixed(a: int, b: int) -> int:
    """A 64-bit hash of two numbers."""
    x = (a ^ b * 0x2545F4914F6CDD1D) * 0x5851F42D4C957F2D
    x = (x ^ x >> 32 & WORD) * 0x3C79AC492BA7B653
    x = (x ^ x >> 29 & 0x7FFFFFFFF) * 0x1C69B3F74AC4AE35
    return x ^ x >> 32 & WORD


@inline
def _scrambled(x: int, key: int) -> int:
    """Flip each of the low 32 bits by a hash of those below it (Laine and Karras 2011, with Vegdahl's constants)."""
    x = (((x ^ x * 0x3D20ADEA) & WORD) + (key & WORD)) * (key >> 32 | 1)
    x ^= x * 0x05526C56
    return x ^ x * 0x53A22864


@inline
def scrambled_each(x: Words, addend: Words, factor: Words) -> Words:
    x = ((x ^ x * 0x3D20ADEA) + addend) * (factor | 1)
    x ^= x * 0x05526C56
    return x ^ x * 0x53A22864


@inline
def _scrambled_lanes(x: Words, key: int) -> Words:
    return scrambled_each(x, words(key, key, key, key), words(key >> 32, key >> 32, key >> 32, key >> 32))


@inline
def _next_key(key: int) -> int:
    return (key ^ key >> 31) * 0x27BB2EE687B0B0FD


@inline
def to_unit(reversed_digits: Words) -> Vec:
    return to_floats(reverse_bits(reversed_digits) >> 8) * 2.0**-24


@inline
def second_dimension(x: Words) -> Words:
    """Sobol's second matrix is Pascal's triangle, which factors into five steps."""
    x ^= x >> 1 & 0x55555555
    x ^= x >> 2 & 0x33333333
    x ^= x >> 4 & 0x0F0F0F0F
    x ^= x >> 8 & 0x00FF00FF
    return x ^ x >> 16


@inline
def _second_dimension(x: int) -> int:
    x &= WORD
    x ^= x >> 1 & 0x55555555
    x ^= x >> 2 & 0x33333333
    x ^= x >> 4 & 0x0F0F0F0F
    x ^= x >> 8 & 0x00FF00FF
    return x ^ x >> 16


@inline
def _second_dimensions(first: int) -> Words:
    if first & 3:
        return second_dimension(words(0, 1, 2, 3) + first)
    return words(0, 1, 3, 2) ^ _second_dimension(first)  # the matrix is linear, and whole numbers leave the lanes free


@noinline
def _third_dimension(index: Words) -> Words:
    digits = words(0, 0, 0, 0)
    column = 1
    following = 3
    for _ in range(32):
        digits ^= (index & 1) * column
        index, column, following = index >> 1, following, (following ^ column ^ column << 2) & WORD
    return digits


@inline
def shuffled(index: int, key: int) -> int:
    """Scrambling an index from its top bit down takes every aligned run of 2ⁿ samples to another."""
    return reverse_bits(_scrambled(reverse_bits(index), key))


@inline
def open_stream(sampler: Sampler, dimension: int, size: int) -> Stream:
    key = mixed(sampler.seed, dimension)
    return Stream(_next_key(key), shuffled(sampler.index, key) * size, size)


@inline
def open_stream_in_step(sampler: Sampler, dimension: int, size: int) -> Stream:
    """Unshuffled, and so stratified together with the place in the pixel. Two such may only be added."""
    return Stream(_next_key(mixed(sampler.seed, dimension)), sampler.index * size, size)


@inline
def uniform(key: int, index: int) -> float:
    """A number that is stratified with no other."""
    return float(mixed(key, index) & 0xFFFFFF) * 2.0**-24


@inline
def _permuted(index: int, count: int, key: int) -> int:
    mask = 0
    while mask < count - 1:
        mask = mask << 1 | 1
    while True:
        for step in range(3):
            index = ((index ^ key >> 8 * step & mask) * (key >> 20 + step & 0xFFFFFF | 1)) & mask
            index ^= index >> 1 + step
        if index < count:
            return (index + (key >> 32 & WORD)) % count


@inline
def _near_root(count: int, degree: int) -> int:
    """The largest divisor of `count` that is at most its root of this degree."""
    if degree <= 1:
        return count
    if count & count - 1 == 0:
        return 1 << lowest_bit(count) // degree
    side = int(power(float(count), 1.0 / float(degree)) * 1.00001)
    while count % side:
        side -= 1
    return side


@noinline
def in_cells(first: int, stride: int, across: int, down: int, deep: int, key: int) -> Numbers:
    """A point in each of four cells of a grid: at random, or with no key at the centres."""
    u = v = w = splat(0.0)
    for lane in range(4):
        cell = first + lane * stride
        du = uniform(key, 3 * cell) if key else 0.5
        dv = uniform(key, 3 * cell + 1) if key else 0.5
        dw = uniform(key, 3 * cell + 2) if key else 0.5
        u = with_lane(u, lane, min((float(cell % across) + du) / float(across), ALMOST_ONE))
        v = with_lane(v, lane, min((float(cell // across % down) + dv) / float(down), ALMOST_ONE))
        w = with_lane(w, lane, min((float(cell // (across * down) % deep) + dw) / float(deep), ALMOST_ONE))
    return Numbers(u, v, w)


@noinline
def _without_sobol(sampler: Sampler, stream: Stream, first: int, dimensions: int) -> Numbers:
    if sampler.kind == RANDOM:
        return in_cells(sampler.index * (stream.size + 3) + first, 1, 1, 1, 1, stream.key | 1)
    strata = sampler.strata
    key = mixed(stream.key, sampler.index // strata) | 1
    cells = strata * stream.size
    across = _near_root(cells, dimensions)
    down = _near_root(cells // across, dimensions - 1)
    start = _permuted(sampler.index % strata, strata, key) + first * strata
    return in_cells(start, strata, across, down, cells // (across * down), key)


@inline
def numbers(sampler: Sampler, stream: Stream, first: int, dimensions: int) -> Numbers:
    """Points `first` to `first + 3` of a block, spread well over their first `dimensions`."""
    if sampler.kind != SOBOL:
        return _without_sobol(sampler, stream, first, dimensions)
    index = words(0, 1, 2, 3) + (stream.start + first)
    key = stream.key
    u = to_unit(_scrambled_lanes(index, key))
    v = to_unit(_scrambled_lanes(_second_dimensions(stream.start + first), _next_key(key)))
    w = to_unit(_scrambled_lanes(_third_dimension(index), mixed(key, 3))) if dimensions == 3 else v
    return Numbers(u, v, w)


@inline
def _unit(reversed_digits: int) -> float:
    return float(reverse_bits(reversed_digits) >> 8) * 2.0**-24


@inline
def point_of(sampler: Sampler, stream: Stream, position: int) -> tuple[float, float]:
    """The u and v of the first of `numbers`. Whole numbers are much cheaper than lanes where one point will do."""
    if sampler.kind != SOBOL:
        drawn = _without_sobol(sampler, stream, position, 2)
        return drawn.u.x, drawn.v.x
    index = stream.start + position
    return _unit(_scrambled(index, stream.key)), _unit(_scrambled(_second_dimension(index), _next_key(stream.key)))


@inline
def pair(sampler: Sampler, dimension: int) -> tuple[float, float]:
    return point_of(sampler, open_stream(sampler, dimension, 1), 0)


@inline
def first_of(drawn: Numbers) -> Numbers:
    """In every lane. Where one sample is wanted, the others would each read another part of a sky's table."""
    return Numbers(splat(drawn.u.x), splat(drawn.v.x), splat(drawn.w.x))
