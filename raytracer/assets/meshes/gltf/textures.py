"""glTF's textures: a picture, its sampler, and the coordinates that address it."""

from collections.abc import Callable

import numpy as np

from raytracer.assets.images import picture_from_bytes
from raytracer.assets.meshes.gltf.document import Document
from raytracer.assets.meshes.gltf.entries import Entry
from raytracer.assets.model import Map, Picture, Wrap
from raytracer.assets.reading import BadFile
from raytracer.errors import InputError

MOST_PIXELS = 1 << 30  # in all
_NEAREST = 9728
_WRAPS: dict[int, Wrap] = {33071: "clamp", 33648: "mirror"}
_FLIP_V = np.array([[1, 0, 0], [0, -1, 1], [0, 0, 1]])


class Pictures:
    """Reads each image once."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._pictures: dict[str | int, Picture | None] = {}
        self._pixels = 0

    def get(self, image: Entry) -> Picture | None:
        source = image.text("uri") if "uri" in image else image.whole("bufferView", 0)
        if source not in self._pictures:
            try:
                picture = self._pictures[source] = self._read(image)
            except (BadFile, InputError) as error:
                self._pictures[source] = None
                self._document.warn(f"texture {error}")
            else:
                for warning in picture.warnings:
                    self._document.warn(f"texture {warning}")
                self._pixels += picture.pixels.shape[0] * picture.pixels.shape[1]
            if self._pixels > MOST_PIXELS:
                raise BadFile(f"its images hold more than the limit of {MOST_PIXELS:,} pixels")
        return self._pictures[source]

    def _read(self, image: Entry) -> Picture:
        if "uri" not in image:
            data = self._document.view_bytes(image.follow("bufferView", "bufferViews"))
            return picture_from_bytes(bytes(data), image.place)
        uri = image.text("uri")
        return picture_from_bytes(self._document.fetch(image), image.place if uri.startswith("data:") else uri)


class Maps:
    """Those of one material. The first two sets of coordinates that it asks for become its mesh's."""

    def __init__(self, pictures: Pictures, warn: Callable[[str], None]) -> None:
        self._pictures = pictures
        self._warn = warn
        self.uv_sets: list[int] = []

    def get(self, owner: Entry, key: str) -> Map | None:
        if key not in owner:
            return None
        use = owner.child(key)
        transform = use.extension("KHR_texture_transform")
        uv_set = transform.whole("texCoord", use.whole("texCoord", 0))
        if uv_set not in self.uv_sets:
            if len(self.uv_sets) == 2:
                self._warn(f"{key} is ignored, as it needs a third set of texture coordinates")
                return None
            self.uv_sets.append(uv_set)

        texture = use.follow("index", "textures")
        holder = texture if "source" in texture else texture.extension("EXT_texture_webp")
        if "source" not in holder:
            self._warn(f"{key} is ignored, as it has no PNG, JPEG or WebP image")
            return None
        picture = self._pictures.get(holder.follow("source", "images"))
        if picture is None:
            return None
        sampler = texture.follow("sampler", "samplers") if "sampler" in texture else Entry({})
        across, down = (_WRAPS.get(sampler.whole(axis, 0), "repeat") for axis in ("wrapS", "wrapT"))
        (a, b, c), (d, e, f), _ = _uv_transform(transform).tolist()
        return Map(
            picture,
            ((a, b, c), (d, e, f)),
            (across, down),
            use.number("scale", 1),
            is_nearest=sampler.whole("magFilter", 0) == _NEAREST,
            uses_second_uvs=uv_set != self.uv_sets[0],
        )


def _uv_transform(transform: Entry) -> np.ndarray:
    """glTF states it for v growing downwards, so it goes between two flips."""
    (shift_u, shift_v) = transform.numbers("offset", (0, 0))
    (scale_u, scale_v) = transform.numbers("scale", (1, 1))
    angle = transform.number("rotation", 0)
    cosine = np.cos(angle)
    sine = np.sin(angle)
    matrix = [[cosine * scale_u, sine * scale_v, shift_u], [-sine * scale_u, cosine * scale_v, shift_v], [0, 0, 1]]
    return _FLIP_V @ np.array(matrix) @ _FLIP_V
