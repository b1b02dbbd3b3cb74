"""Images, checkers and vertex colours."""

from rayjit.language import (
    Double,
    Doubles,
    Pointer,
    Struct,
    double,
    floor,
    inline,
    noinline,
    precise,
)
from rayjit.wide_vectors import (
    clamp,
    dot,
    vec,
)

IMAGE, CHECKER, VERTEX_COLOURS = range(3)
WRAPS = "repeat", "clamp", "mirror"
REPEAT, CLAMP, MIRROR = range(3)
_FARTHEST = 1e9  # so that indices never overflow


class Texture(Struct):
    kind: int
    width: int
    height: int
    wrap_s: int
    wrap_t: int
    is_nearest: bool
    uses_second_uvs: bool
    is_separated: bool  # see `Material.separated`
    strength: Double
    to_s: Doubles  # (u, v, 1) → its own coordinates
    to_t: Doubles
    dark: Doubles  # a checker's even colour, or black
    bright: Doubles  # its odd colour, or white
    texels: Pointer[float]  # linear RGB, top row first


@inline
@precise
def own_coordinates(texture: Texture, uv: Doubles) -> tuple[Double, Double]:
    """`uv` holds a surface's first set of coordinates, and then its second."""
    place = vec(uv.z, uv.w, 1.0) if texture.uses_second_uvs else vec(uv.x, uv.y, 1.0)
    return clamp(dot(texture.to_s, place), -_FARTHEST, _FARTHEST), clamp(
        dot(texture.to_t, place), -_FARTHEST, _FARTHEST
    )


@inline
@precise
def square_parity(s: Double, t: Double) -> int:
    return (int(floor(2.0 * s)) + int(floor(2.0 * t))) & 1


@inline
@precise
def _wrapped(index: int, count: int, wrap: int) -> int:
    if 0 <= index < count:
        return index
    if wrap == CLAMP:
        return min(max(index, 0), count - 1)
    index %= count if wrap == REPEAT else 2 * count
    return min(index, 2 * count - 1 - index)


@inline
@precise
def _texel(texture: Texture, row: int, column: int) -> Doubles:
    values = texture.texels + 3 * (row * texture.width + column)
    return vec(values[0], values[1], values[2])


@noinline
@precise
def filtered(texture: Texture, s: Double, t: Double) -> Doubles:
    """Bilinear, with t = 1 on the image's top edge."""
    x = s * double(texture.width) - 0.5
    y = (1.0 - t) * double(texture.height) - 0.5
    if texture.is_nearest:
        x, y = floor(x + 0.5), floor(y + 0.5)
    left = _wrapped(int(floor(x)), texture.width, texture.wrap_s)
    right = _wrapped(int(floor(x)) + 1, texture.width, texture.wrap_s)
    upper = _wrapped(int(floor(y)), texture.height, texture.wrap_t)
    lower = _wrapped(int(floor(y)) + 1, texture.height, texture.wrap_t)
    across = x - floor(x)
    above = _texel(texture, upper, left) * (1.0 - across) + _texel(texture, upper, right) * across
    below = _texel(texture, lower, left) * (1.0 - across) + _texel(texture, lower, right) * across
    return above + (below - above) * (y - floor(y))
