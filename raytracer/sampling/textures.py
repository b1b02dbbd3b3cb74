"""Images and checkers as kernels see them. Texels are decoded before they are filtered."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rayjit.language import (
    Byte,
    Int32,
    Pointer,
    Struct,
    Vec,
    address,
    floor,
    inline,
    maximum,
    minimum,
    noinline,
    prefetch,
    splat,
)
from rayjit.memory import Memory
from rayjit.vectors import clamp, dot, mix, vec
from raytracer.assets.images import bands_of, levels_of
from raytracer.assets.model import Map, Picture
from raytracer.memos import kept_with_first_argument

IMAGE, CHECKER, VERTEX_COLOURS = range(3)
REPEAT, CLAMP, MIRROR = range(3)
_ONE_CHANNEL, _BYTES, _FLOATS, _UNUSUAL = range(4)  # forms of texel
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
    channels: Int32  # 3, or 1 for grey and for opacity
    is_deep: bool  # each code has two bytes, the lower first
    codes: Pointer[Byte]  # top row first
    decoded: Pointer[float]  # the value of each code
    to_srgb: Pointer[Vec]  # the rows of a matrix for the decoded values, if they have other primaries
    floats: Pointer[float]  # in place of codes


def _channels_of(picture: Picture) -> np.ndarray:
    """A grey picture is a view that repeats one channel."""
    return picture.pixels[..., :1] if picture.pixels.strides[2] == 0 else picture.pixels


@kept_with_first_argument
def _texels(picture: Picture) -> np.ndarray:
    """Materials that share a picture share its memory."""
    return np.ascontiguousarray(_channels_of(picture))


@kept_with_first_argument
def _opacities(picture: Picture) -> np.ndarray:
    """Its alpha, or else its grey."""
    if picture.alpha is not None:
        return np.ascontiguousarray(picture.alpha[..., None])
    texels = _texels(picture)
    if texels.shape[2] == 1:
        return texels
    greys = np.empty_like(texels[..., :1])
    for rows in bands_of(*greys.shape[:2]):
        red, green, blue = np.moveaxis(texels[rows], 2, 0).astype(np.float32)
        means = (red + green + blue) / 3
        greys[rows, :, 0] = means if greys.dtype.kind == "f" else np.rint(means)
    return greys


_levels = kept_with_first_argument(levels_of)


def _pack(memory: Memory, image: Map, texels: np.ndarray, srgb: bool) -> np.ndarray:
    height, width, channels = texels.shape
    values: dict[str, Any] = {"floats": texels}
    if texels.dtype.kind != "f":
        values = {"codes": texels.view(np.uint8), "is_deep": texels.itemsize == 2}
        values["decoded"] = _levels(image.picture, srgb)
        if srgb and image.picture.to_srgb is not None:
            values["to_srgb"] = np.pad(image.picture.to_srgb, ((0, 0), (0, 1)))
    return memory.new(
        Texture,
        kind=IMAGE,
        height=height,
        width=width,
        channels=channels,
        wrap_u=_WRAPS[image.wrap[0]],
        wrap_v=_WRAPS[image.wrap[1]],
        is_nearest=image.is_nearest,
        uses_second_uvs=image.uses_second_uvs,
        strength=image.strength,
        to_s=image.transform[0],
        to_t=image.transform[1],
        **values,
    )


def pack_image(memory: Memory, image: Map, srgb: bool) -> np.ndarray:
    return _pack(memory, image, _texels(image.picture), srgb)


def pack_opacity_map(memory: Memory, image: Map) -> np.ndarray:
    """For `look_up_opacity` alone."""
    return _pack(memory, image, _opacities(image.picture), False)


def pack_checker(memory: Memory, even: ArrayLike, odd: ArrayLike, transform: Any) -> np.ndarray:
    return memory.new(Texture, kind=CHECKER, even=even, odd=odd, to_s=transform[0], to_t=transform[1])


@inline
def _wrapped(index: int, count: int, wrap: int) -> tuple[int, int]:
    """An index and the next."""
    if 0 <= index < count - 1:
        return index, index + 1
    if wrap == CLAMP:
        return min(max(index, 0), count - 1), min(max(index + 1, 0), count - 1)
    period = count if wrap == REPEAT else 2 * count
    index %= period
    following = index + 1 if index + 1 < period else 0
    return min(index, 2 * count - 1 - index), min(following, 2 * count - 1 - following)


@inline
def _value(texture: Texture, at: int) -> float:
    if texture.floats:
        return texture.floats[at]
    codes = texture.codes
    return texture.decoded[codes[2 * at] + 256 * codes[2 * at + 1] if texture.is_deep else codes[at]]


@noinline
def _unusual_texel(texture: Texture, at: int) -> Vec:
    if texture.channels == 1:
        grey = _value(texture, at)
        return vec(grey, grey, grey)
    colour = vec(_value(texture, 3 * at), _value(texture, 3 * at + 1), _value(texture, 3 * at + 2))
    if not texture.to_srgb:
        return colour
    rows = texture.to_srgb
    return minimum(maximum(vec(dot(rows[0], colour), dot(rows[1], colour), dot(rows[2], colour)), 0.0), 1.0)


@inline
def _texel(texture: Texture, at: int, form: int) -> Vec:
    if form == _ONE_CHANNEL:
        return splat(_value(texture, at))
    if form == _BYTES:
        codes = texture.codes + 3 * at
        return vec(texture.decoded[codes[0]], texture.decoded[codes[1]], texture.decoded[codes[2]])
    if form == _FLOATS:
        return vec(texture.floats[3 * at], texture.floats[3 * at + 1], texture.floats[3 * at + 2])
    return _unusual_texel(texture, at)


@inline
def _blended(texture: Texture, upper: int, lower: int, left: int, right: int, x: float, y: float, form: int) -> Vec:
    """With no branch between the four loads, they wait for memory together."""
    above = mix(_texel(texture, upper + left, form), _texel(texture, upper + right, form), x)
    return mix(above, mix(_texel(texture, lower + left, form), _texel(texture, lower + right, form), x), y)


@inline
def _filtered(texture: Texture, s: float, t: float, has_one_channel: bool) -> Vec:
    if texture.kind == CHECKER:
        square = int(floor(clamp(2.0 * s, -_FARTHEST, _FARTHEST))) + int(floor(clamp(2.0 * t, -_FARTHEST, _FARTHEST)))
        return texture.odd if square & 1 else texture.even
    x = clamp(s * float(texture.width) - 0.5, -_FARTHEST, _FARTHEST)
    y = clamp((1.0 - t) * float(texture.height) - 0.5, -_FARTHEST, _FARTHEST)
    if texture.is_nearest:
        x, y = floor(x + 0.5), floor(y + 0.5)
    left, right = _wrapped(int(floor(x)), texture.width, texture.wrap_u)
    upper, lower = _wrapped(int(floor(y)), texture.height, texture.wrap_v)
    upper, lower = upper * texture.width, lower * texture.width
    x, y = x - floor(x), y - floor(y)
    if has_one_channel:
        return _blended(texture, upper, lower, left, right, x, y, _ONE_CHANNEL)
    if texture.channels == 1 or texture.is_deep or bool(texture.to_srgb):
        return _blended(texture, upper, lower, left, right, x, y, _UNUSUAL)
    if texture.floats:
        return _blended(texture, upper, lower, left, right, x, y, _FLOATS)
    return _blended(texture, upper, lower, left, right, x, y, _BYTES)


@noinline
def filtered(texture: Texture, s: float, t: float) -> Vec:
    """At the image's own coordinates, with t = 1 on its top edge."""
    return _filtered(texture, s, t, False)


@inline
def prefetch_texels(texture: Texture, s: float, t: float) -> None:
    """For `filtered` within an image of floats, as skies are."""
    row = int((1.0 - t) * float(texture.height) - 0.5)
    at = address(texture.floats) + 12 * (row * texture.width + int(s * float(texture.width)))
    prefetch(at)
    prefetch(at + 12 * texture.width)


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
