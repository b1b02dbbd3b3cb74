"""Parts of a trapezoid of a light, waiting to be integrated."""

from typing import Annotated

from rayjit.language import Doubles, Pointer, Struct

MOST_PATCHES = 1 << 12  # a picture of 128 × 128 texels on a light needs half of them


class Patch(Struct):
    span: Doubles  # s and t at one corner, then the sides
    nodes_s: int  # 0 until they are chosen
    nodes_t: int


class Patches(Struct):
    count: int
    items: Annotated[Pointer[Patch], MOST_PATCHES + 2]
