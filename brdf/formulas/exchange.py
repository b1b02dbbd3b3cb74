"""The record through which kernels and a formula's machine code talk."""

from typing import Annotated

from rayjit.language import Double, Pointer, Struct, Vec

MOST_KEPT = 28  # values that `aim` leaves for `evaluate`; any further ones are worked out again


class Exchange(Struct):
    viewer: Vec
    wavelength: Vec
    light: Vec
    result: Vec
    kept: Annotated[Pointer[Double], 4 * MOST_KEPT]
