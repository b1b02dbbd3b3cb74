"""PNG, and the chunks that say what its numbers mean."""

import re
from typing import Any, BinaryIO

from raytracer.assets.images import deep, everyday, spaces
from raytracer.assets.images.stored import ColourSpace, StoredImage

_DEPTH_AT, _COLOUR_TYPE_AT = 24, 25
_GREY = 0
_SRGB_CODES = bytes([1, 13])  # of its primaries and of its curve, in a cICP chunk


def read_png(file: BinaryIO) -> StoredImage:
    start = file.read(1 << 16)
    with everyday.opened(file, ("PNG",)) as source:
        source.verify()  # loading skips the checksums
    depth = start[_DEPTH_AT]
    is_grey = start[_COLOUR_TYPE_AT] == _GREY
    with everyday.opened(file, ("PNG",)) as source:
        if is_grey and depth in (2, 4) and "transparency" in source.info:
            # Pillow stretches the pixels to 8 bits, but not always the grey that is clear.
            source.info["transparency"] = source.info["transparency"] % 2**depth * (255 // (2**depth - 1))
        if depth == 16 and not is_grey:  # Pillow would cut it down to 8 bits
            with deep.opened(file, ".png") as reader:
                image = deep.read_in_order(reader)
            image.orientation = everyday.exif_orientation(source)
        else:
            image = everyday.decoded(source)
        image.space = _space(source.info, start)
    return image


def _space(chunks: dict[str, Any], start: bytes) -> ColourSpace | None:
    """The chunks are tried in the order of their precedence."""
    codes = re.search(rb"\0\0\0\x04cICP(..)", start.partition(b"IDAT")[0], re.DOTALL)
    if codes and codes[1] == _SRGB_CODES:
        return None
    if chunks.get("icc_profile"):
        return spaces.from_profile(chunks["icc_profile"])
    if codes:
        return ColourSpace(warnings=("the video colour space of its cICP chunk is ignored, so it is read as sRGB",))
    if "srgb" in chunks:
        return None
    gamma = chunks.get("gamma")
    # Programs write a gamma of 1/2.2 where they mean sRGB.
    curve = spaces.STEPS ** (1 / gamma) if gamma and abs(gamma * 2.2 - 1) > 0.015 else None
    white_first = chunks.get("chromaticity", ())
    to_srgb = spaces.from_chromaticities(white_first[2:] + white_first[:2]) if len(white_first) == 8 else None
    return ColourSpace(curve, to_srgb)
