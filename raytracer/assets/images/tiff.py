"""TIFF, whose channels may be far from plain RGB."""

from typing import Any, BinaryIO

import numpy as np

from raytracer.assets.images import deep, everyday, spaces
from raytracer.assets.images.stored import StoredImage, orientation_of
from raytracer.assets.reading import BadFile

# By the code of the file's photometric interpretation.
_ZERO_IS_WHITE = 0
_YCBCR = 6
_BY_PILLOW = {5: "CMYK", 8: "Lab"}
_REFUSED = {9: "Lab", 10: "Lab", 32803: "raw sensor", 32844: "LogL", 32845: "LogLuv", 34892: "raw sensor"}
_UNREAL_CHROMA = 100  # no surface has both an a* and a b* this far from 0


def read_tiff(file: BinaryIO) -> StoredImage:
    with deep.opened(file, ".tif") as reader:
        spec = reader.spec()
        code = spec.get_int_attribute("tiff:PhotometricInterpretation", -1)
        if colours := (_BY_PILLOW | _REFUSED).get(code):
            refusal = f"this kind of TIFF with {colours} colours cannot be read; save it as RGB"
            if code in _REFUSED:
                raise BadFile(refusal)
            with everyday.opened(file, ("TIFF",), refusal) as source:
                return _from_lab(source) if source.mode == "LAB" else everyday.decoded(source)
        image = deep.read_in_order(reader)
    if code == _ZERO_IS_WHITE and image.colours.dtype == np.uint16:  # OpenImageIO inverts only bytes
        np.invert(image.colours, out=image.colours)
    if not spec.get_int_attribute("oiio:UnassociatedAlpha"):
        image.divide_by_alpha()
    image.orientation = orientation_of(spec.get_int_attribute("Orientation"))
    if code == _YCBCR:
        # libtiff converts these itself, and does the flips of the rotation, but never swaps rows and columns.
        image.orientation = {5: 5, 6: 7, 7: 5, 8: 7}.get(image.orientation, 1)
    if (profile := spec.getattribute("ICCProfile")) is not None:
        image.space = spaces.from_profile(bytes(profile), is_float=image.colours.dtype.kind == "f")
    return image


def _from_lab(source: Any) -> StoredImage:
    """TIFF stores a* and b* with a sign, but some programs add 128 instead, as ICC profiles do."""
    from PIL import Image

    lightness, *chromas = source.split()
    is_unreal = [np.asarray(each.point(lambda code: abs(code - 128) > _UNREAL_CHROMA)) for each in chromas]
    if np.logical_and(*is_unreal).mean() <= 0.5:
        return everyday.decoded(source)
    shifted = [each.point(lambda code: code ^ 128) for each in chromas]
    image = everyday.decoded(Image.merge("LAB", [lightness, *shifted]))
    image.warnings.append("its a* and b* are read with 128 as neutral, since with a sign they are no real colours")
    return image
