"""OpenEXR: which of its layers is the picture, where that lies, and in which colours."""

from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np

from raytracer.assets.images import deep, spaces
from raytracer.assets.images.stored import ColourSpace, StoredImage, check_size

# What renderers call the finished picture, the likeliest first.
_MAIN_NAMES = ("", "composite.combined", "combined", "beauty", "rgba", "rgb", "color", "image", "finalimage", "c")
_CHANNELS = {"RED": "R", "GREEN": "G", "BLUE": "B", "ALPHA": "A"}
_ACES_WHITE = (0.32168, 0.33767)
_NAMED_SPACES = {
    "lin_rec709_scene": spaces.SRGB,
    "data": spaces.SRGB,
    "lin_ap0_scene": (0.7347, 0.2653, 0, 1, 0.0001, -0.077, *_ACES_WHITE),
    "lin_ap1_scene": (0.713, 0.293, 0.165, 0.83, 0.128, 0.044, *_ACES_WHITE),
    "lin_p3d65_scene": (0.68, 0.32, 0.265, 0.69, 0.15, 0.06, 0.3127, 0.329),
    "lin_rec2020_scene": (0.708, 0.292, 0.17, 0.797, 0.131, 0.046, 0.3127, 0.329),
    "lin_adobergb_scene": (0.64, 0.33, 0.21, 0.71, 0.15, 0.06, 0.3127, 0.329),
}
_MOST_NAMES_QUOTED = 5


@dataclass
class _Layer:
    name: str
    part: int
    channels: dict[str, int] = field(default_factory=dict)  # their places, by name

    @property
    def colour_names(self) -> str:
        """Empty for data, such as depth or the X, Y and Z of normals."""
        if {*"RGB"} <= self.channels.keys():
            return "RGB"
        return "Y" if "Y" in self.channels and "X" not in self.channels else ""

    @property
    def colours(self) -> list[int]:
        places = [self.channels[name] for name in self.colour_names]
        places = places or [place for name, place in self.channels.items() if name != "A"] or [self.channels["A"]]
        return places[: 3 if len(places) >= 3 else 1]

    @property
    def rank(self) -> tuple[bool, int]:
        """The lowest is the likeliest to be the picture."""
        is_named = [f".{self.name.lower()}".endswith(f".{name}") for name in _MAIN_NAMES]
        return not self.colour_names, [*is_named, True].index(True)


def read_exr(file: BinaryIO) -> StoredImage:
    with deep.opened(file, ".exr") as reader:
        layers = _layers(reader)
        layer = min(layers, key=lambda each: each.rank)
        reader.seek_subimage(layer.part, 0)
        spec = reader.spec()
        check_size(spec.full_width, spec.full_height)
        alpha = layer.channels.get("A")
        image = deep.read_channels(reader, layer.colours, None if alpha in layer.colours else alpha)
        image.space = _space(spec)
        if spec.get_string_attribute("textureformat") == "CubeFace Environment":
            image.warnings.append("is a cube map, but is read as one flat picture; convert it to latitude-longitude")
    rivals = [repr(each.name) for each in layers if each is not layer and each.rank == layer.rank]
    if rivals and layer.name:
        image.warnings.append(f"its layer {layer.name!r} is used, and not {', '.join(rivals[:_MOST_NAMES_QUOTED])}")
    image.divide_by_alpha()
    if spec.roi != spec.roi_full:
        image.colours = _in_display_window(image.colours, spec)
        image.alpha = None if image.alpha is None else _in_display_window(image.alpha, spec)
    return image


def _layers(reader: Any) -> list[_Layer]:
    layers: dict[tuple[int, str], _Layer] = {}
    count = reader.spec().get_int_attribute("oiio:subimages", 1)
    for part in range(count):
        spec = reader.spec(part, 0)
        part_name = spec.get_string_attribute("name") if count > 1 else ""
        for place, full_name in enumerate(spec.channelnames):
            name, _, channel = full_name.rpartition(".")
            layer = layers.setdefault((part, name), _Layer(name or part_name, part))
            layer.channels[_CHANNELS.get(channel.upper(), channel.upper())] = place
    return list(layers.values())


def _space(spec: Any) -> ColourSpace:
    name = spec.get_string_attribute("colorInteropID")
    chromaticities = _NAMED_SPACES.get(name) or spec.getattribute("chromaticities")
    if isinstance(chromaticities, tuple) and len(chromaticities) == 8:
        return ColourSpace(to_srgb=spaces.from_chromaticities(chromaticities))
    if name and name != "unknown":
        return ColourSpace(warnings=(f"its colour space {name!r} is not known, so it is read as linear sRGB",))
    return ColourSpace()


def _in_display_window(data: np.ndarray, spec: Any) -> np.ndarray:
    """The file holds the pixels of its data window, which may be smaller than the picture or reach past it."""
    whole = np.zeros((spec.full_height, spec.full_width, *data.shape[2:]), data.dtype)
    down = spec.y - spec.full_y
    across = spec.x - spec.full_x
    target = whole[max(down, 0) :, max(across, 0) :]
    source = data[max(-down, 0) :, max(-across, 0) :]
    rows, columns = np.minimum(target.shape[:2], source.shape[:2])
    target[:rows, :columns] = source[:rows, :columns]
    return whole
