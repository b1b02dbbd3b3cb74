"""An MTL's statement of a map: its options, and then its file."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from raytracer.assets.images import as_floats
from raytracer.assets.meshes.numbers import few_numbers
from raytracer.assets.meshes.textures import locate
from raytracer.assets.model import Map, Picture, Wrap

_NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_OPTION = re.compile(
    rf"-(s|o|t|mm|bm|boost|texres)((?: +{_NUMBER}(?= )){{1,3}}) +"
    r"|-(clamp|blendu|blendv|cc|imfchan|type|colorspace) +(\S+) +"
)
_CHANNELS = {"r": 0, "g": 1, "b": 2}


@dataclass(frozen=True)
class MapStatement:
    path: Path
    options: dict[str, str]
    place: str  # its library and line

    @classmethod
    def parse(cls, arguments: str, library: Path, line: int) -> "MapStatement":
        options = {}
        position = 0
        while option := _OPTION.match(arguments, position):
            options[option[1] or option[3]] = (option[2] or option[4]).lower()
            position = option.end()
        return cls(locate(library.parent, arguments[position:]), options, f"{library}:{line}")

    def numbers(self, option: str, *defaults: float) -> list[float]:
        given = few_numbers(self.options.get(option, ""))
        return [*given, *defaults[len(given) :]][: len(defaults)]

    def colour_map(self, picture: Picture) -> tuple[Map, float]:
        """The map, and a factor for its colour."""
        if self.options.get("colorspace") == "linear":
            picture = Picture(as_floats(picture, srgb=False))
        return self._ranged(picture, srgb=True)

    def opacity_map(self, picture: Picture, is_transparency: bool) -> tuple[Map, float]:
        """The map, and a factor for its opacity. It reads the picture's alpha, if that says anything, or else grey."""
        if self.options.get("imfchan", "m") != "m" or not has_holes(picture):
            picture = self._channel(picture)
            if is_transparency:
                picture = Picture(1 - as_floats(picture, srgb=False))
        elif self.numbers("mm", 0)[0]:
            picture = _grey(picture.alpha)
        return self._ranged(picture, srgb=False)

    def height_map(self, picture: Picture) -> Map:
        gain = self.numbers("mm", 0, 1)[1]
        return self._map(self._channel(picture) if "imfchan" in self.options else picture, gain)

    def normal_map(self, picture: Picture) -> Map:
        return self._map(picture)

    def _channel(self, picture: Picture) -> Picture:
        name = self.options.get("imfchan", "")
        if name in _CHANNELS:
            return _grey(picture.pixels[..., _CHANNELS[name]])
        return _grey(picture.alpha) if name == "m" and has_holes(picture) else Picture(picture.pixels)

    def _ranged(self, picture: Picture, srgb: bool) -> tuple[Map, float]:
        """A texel stands for base + gain × its value. Only a base needs a new picture."""
        base, gain = self.numbers("mm", 0, 1)
        if base:
            return self._map(Picture((base + gain * as_floats(picture, srgb)).clip(0, 1))), 1.0
        return self._map(picture), max(gain, 0.0)

    def _map(self, picture: Picture, gain: float = 1.0) -> Map:
        scale_u, scale_v = self.numbers("s", 1.0, 1.0)
        shift_u, shift_v = self.numbers("o", 0.0, 0.0)
        strength = gain * self.numbers("bm", 1.0)[0]
        wrap: Wrap = "clamp" if self.options.get("clamp") == "on" else "repeat"
        return Map(picture, ((scale_u, 0, shift_u), (0, scale_v, shift_v)), (wrap, wrap), strength)


def has_holes(picture: Picture) -> bool:
    """Whether its alpha is anywhere less than full."""
    if picture.alpha is None:
        return False
    full = 1 if picture.alpha.dtype.kind == "f" else np.iinfo(picture.alpha.dtype).max
    return bool(picture.alpha.min() < full)


def looks_like_normals(picture: Picture) -> bool:
    """Blender and others name normal maps as `map_Bump`. Heights are grey; tangent-space normals average to blue."""
    step = max(1, min(picture.pixels.shape[:2]) // 64)
    red, green, blue = np.mean(as_floats(Picture(picture.pixels[::step, ::step]), srgb=False), axis=(0, 1))
    return bool(blue > max(red, green) + 0.1)


def _grey(channel: np.ndarray | None) -> Picture:
    assert channel is not None
    return Picture(np.broadcast_to(channel[..., None], (*channel.shape, 3)))
