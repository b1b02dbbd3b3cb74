"""Images and checkers as kernels see them. Texels are decoded before they are filtered."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rayjit.language import Byte, Int32, Pointer, Struct, Vec, floor, inline, noinline, splat
from rayjit.memory import Memory
from rayjit.vectors import clamp, dot, mix, vec
from raytracer.assets.images import as_floats, srgb_to_linear
from raytracer.assets.model import Map, Picture
from raytracer.memos import kept_with_first_argument

IMAGE, CHECKER, VERTEX_COLOURS = range(3)
REPEAT, CLAMP, MIRROR = range(3)
_WRAPS = {"repeat": REPEAT, "clamp": CLAMP, "mirror": MIRROR}
_FARTHEST = 1e9  # texels from the origin, so that indices never overflow


class Texture(Struct):
    kind: Int32
    width: Int32
    height: Int32
    wrap_u: Int32
    wrap_v: Int32
    is_nearest: bool
    uses_second_uvs: bool
    strength: float
    to_s: Vec  # (u, v, 1) → the image's own coordinates
    to_t: Vec
    even: Vec  # a checker's colours
    odd: Vec
    bytes: Pointer[Byte]  # RGB, or one channel of an opacity map; top row first
    decoded: Pointer[float]  # the value of each byte
    floats: Pointer[float]  # in place of bytes


@kept_with_first_argument
def _texels(picture: Picture, decodes_srgb: bool) -> np.ndarray:
    """Materials that share a picture share its memory."""
    return np.ascontiguousarray(
        picture.pixels if picture.pixels.dtype == np.uint8 else as_floats(picture, decodes_srgb)
    )


@kept_with_first_argument
def _opacities(picture: Picture) -> np.ndarray:
    """Its alpha, or else its grey."""
    levels = picture.alpha
    if levels is None:
        means = picture.pixels.mean(axis=2, dtype=np.float32)
        levels = means if picture.pixels.dtype.kind == "f" else np.rint(means).astype(picture.pixels.dtype)
    if levels.dtype == np.uint16:
        levels = levels / np.float32(65535)
    return np.ascontiguousarray(levels)


def _pack(memory: Memory, image: Map, texels: np.ndarray, srgb: bool) -> np.ndarray:
    levels = np.arange(256) / 255
    return memory.new(
        Texture,
        kind=IMAGE,
        height=texels.shape[0],
        width=texels.shape[1],
        wrap_u=_WRAPS[image.wrap[0]],
        wrap_v=_WRAPS[image.wrap[1]],
        is_nearest=image.is_nearest,
        uses_second_uvs=image.uses_second_uvs,
        strength=image.strength,
        to_s=image.transform[0],
        to_t=image.transform[1],
        decoded=srgb_to_linear(levels) if srgb else levels,
        **{"bytes" if texels.dtype == np.uint8 else "floats": texels},
    )


def pack_image(memory: Memory, image: Map, srgb: bool) -> np.ndarray:
    return _pack(memory, image, _texels(image.picture, srgb and image.picture.pixels.dtype != np.uint8), srgb)


def pack_opacity_map(memory: Memory, image: Map) -> np.ndarray:
    """For `look_up_opacity` alone."""
    return _pack(memory, image, _opacities(image.picture), False)


def pack_checker(memory: Memory, even: ArrayLike, odd: ArrayLike, transform: Any) -> np.ndarray:
    return memory.new(Texture, kind=CHECKER, even=even, odd=odd, to_s=transform[0], to_t=transform[1])


@inline
def _wrapped(index: int, count: int, wrap: int) -> int:
    if 0 <= index < count:
        return index
    if wrap == CLAMP:
        return 0 if index < 0 else count - 1
    index %= 2 * count
    return index if index < count else index - count if wrap == REPEAT else 2 * count - 1 - index


@inline
def _place_of(texture: Texture, row: int, column: int) -> int:
    return _wrapped(row, texture.height, texture.wrap_v) * texture.width + _wrapped(
        column, texture.width, texture.wrap_u
    )


@noinline
def _colour_texel(texture: Texture, row: int, column: int) -> Vec:
    at = 3 * _place_of(texture, row, column)
    if texture.floats:
        return vec(texture.floats[at], texture.floats[at + 1], texture.floats[at + 2])
    codes = texture.bytes + at
    decoded = texture.decoded
    return vec(decoded[codes[0]], decoded[codes[1]], decoded[codes[2]])


@inline
def _texel(texture: Texture, row: int, column: int, has_one_channel: bool) -> Vec:
    if not has_one_channel:
        return _colour_texel(texture, row, column)
    at = _place_of(texture, row, column)
    return splat(texture.floats[at] if texture.floats else texture.decoded[texture.bytes[at]])


@inline
def _filtered(texture: Texture, s: float, t: float, has_one_channel: bool) -> Vec:
    if texture.kind == CHECKER:
        square = int(floor(clamp(2.0 * s, -_FARTHEST, _FARTHEST))) + int(floor(clamp(2.0 * t, -_FARTHEST, _FARTHEST)))
        return texture.odd if square & 1 else texture.even
    x = clamp(s * float(texture.width) - 0.5, -_FARTHEST, _FARTHEST)
    y = clamp((1.0 - t) * float(texture.height) - 0.5, -_FARTHEST, _FARTHEST)
    if texture.is_nearest:
        return _texel(texture, int(floor(y + 0.5)), int(floor(x + 0.5)), has_one_channel)
    column = int(floor(x))
    row = int(floor(y))
    upper_left = _texel(texture, row, column, has_one_channel)
    upper = mix(upper_left, _texel(texture, row, column + 1, has_one_channel), x - floor(x))
    lower_left = _texel(texture, row + 1, column, has_one_channel)
    lower = mix(lower_left, _texel(texture, row + 1, column + 1, has_one_channel), x - floor(x))
    return mix(upper, lower, y - floor(y))


@noinline
def filtered(texture: Texture, s: float, t: float) -> Vec:
    """At the image's own coordinates, with t = 1 on its top edge."""
    return _filtered(texture, s, t, False)


@inline
def image_coordinates(texture: Texture, uv: Vec) -> tuple[float, float]:
    """`uv` holds a surface's first set of coordinates, and then its second."""
    place = vec(uv.z, uv.w, 1.0) if texture.uses_second_uvs else vec(uv.x, uv.y, 1.0)
    return dot(texture.to_s, place), dot(texture.to_t, place)


@inline
def look_up(texture: Texture, uv: Vec) -> Vec:
    s, t = image_coordinates(texture, uv)
    return filtered(texture, s, t)


@inline
def look_up_opacity(texture: Texture, uv: Vec) -> float:
    s, t = image_coordinates(texture, uv)
    return _filtered(texture, s, t, True).x
