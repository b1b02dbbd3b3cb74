"""Sobol's higher dimensions, so that a path's first bounces are stratified together and not only one by one."""

from functools import cache

import numpy as np

from rayjit.language import inline

# Degree, coefficients and first direction numbers of dimensions 2 to 8 (Joe and Kuo 2008).
_RECURRENCES = (
    (1, 0, (1,)),
    (2, 1, (1, 3)),
    (3, 1, (1, 3, 1)),
    (3, 2, (1, 1, 1)),
    (4, 1, (1, 1, 3, 3)),
    (4, 4, (1, 3, 5, 13)),
    (5, 2, (1, 1, 5, 5, 17)),
)
JOINT_BOUNCES = 4
INDEX_BITS = 12  # after this many doublings the sequence starts again, with another scramble
POINTS = 1 << INDEX_BITS
GROUP_SIZE = 32  # 2 to the degree of the polynomial in `index_in_group`


@cache
def joint_table() -> np.ndarray:
    """Unscrambled points by bounce, then by index, then u and v; each has its bits reversed."""
    directions = [[1] * INDEX_BITS]
    for degree, coefficients, first in _RECURRENCES:
        numbers = list(first)
        while len(numbers) < INDEX_BITS:
            following = numbers[-degree] ^ numbers[-degree] << degree
            for back in range(1, degree):
                following ^= (coefficients >> degree - 1 - back & 1) * numbers[-back] << back
            numbers.append(following)
        directions.append(numbers)
    columns = np.array([[int(f"{m:0{bit + 1}b}"[::-1], 2) for bit, m in enumerate(row)] for row in directions])
    points = np.bitwise_xor.reduce((np.arange(POINTS)[:, None, None] >> np.arange(INDEX_BITS) & 1) * columns, axis=2)
    return np.ascontiguousarray(points.reshape(POINTS, JOINT_BOUNCES, 2).transpose(1, 0, 2), np.int32)


@inline
def index_in_group(sample: int, member: int) -> int:
    """Shares one sequence among a group, so that each round's points are well spread, and each member's too.

    The sample is multiplied, without carries, by x⁵ + x⁴ + x³ + x² + 1, which is prime to all the polynomials above.
    """
    return sample << 5 ^ sample << 4 ^ sample << 3 ^ sample << 2 ^ sample ^ member
