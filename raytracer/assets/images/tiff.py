"""TIFF, whose channels may be far from plain RGB."""

from typing import BinaryIO

from raytracer.assets.images import deep, everyday, spaces
from raytracer.assets.images.stored import StoredImage, orientation_of
from raytracer.assets.reading import BadFile

# By the code of the file's photometric interpretation.
_BY_PILLOW = {5: "CMYK", 8: "Lab"}
_REFUSED = {9: "Lab", 10: "Lab", 32803: "raw sensor", 32844: "LogL", 32845: "LogLuv", 34892: "raw sensor"}


def read_tiff(file: BinaryIO) -> StoredImage:
    with deep.opened(file, ".tif") as reader:
        spec = reader.spec()
        code = spec.get_int_attribute("tiff:PhotometricInterpretation")
        if colours := (_BY_PILLOW | _REFUSED).get(code):
            refusal = f"this kind of TIFF with {colours} colours cannot be read; save it as RGB"
            if code in _REFUSED:
                raise BadFile(refusal)
            with everyday.opened(file, ("TIFF",), refusal) as source:
                return everyday.decoded(source)
        image = deep.read_in_order(reader)
    if not spec.get_int_attribute("oiio:UnassociatedAlpha"):
        image.divide_by_alpha()
    image.orientation = orientation_of(spec.get_int_attribute("Orientation"))
    if (profile := spec.getattribute("ICCProfile")) is not None:
        image.space = spaces.from_profile(bytes(profile), is_float=image.colours.dtype.kind == "f")
    return image
