"""glTF materials and textures."""

from dataclasses import replace

import numpy as np

from raytracer.assets.images import picture_from_bytes
from raytracer.assets.meshes.gltf.document import Document
from raytracer.assets.meshes.gltf.entries import Entry
from raytracer.assets.model import FileMaterial, Map, Paint, Picture, Rgb, Wrap
from raytracer.assets.reading import BadFile, quoted
from raytracer.errors import InputError

MOST_OPAQUE_GLASS = 0.5
_WRAPS: dict[int, Wrap] = {33071: "clamp", 33648: "mirror"}
_FLIP_V = np.array([[1, 0, 0], [0, -1, 1], [0, 0, 1]])


def uv_set(material: Entry) -> int:
    """A mesh has one set of texture coordinates: that of its material's most visible texture."""
    surface = material.child("pbrMetallicRoughness")
    slots = (surface, "baseColor"), (material, "emissive"), (material, "normal"), (surface, "metallicRoughness")
    return next((_uv_set_of(owner.child(f"{slot}Texture")) for owner, slot in slots if f"{slot}Texture" in owner), 0)


class Materials:
    """Makes each material and picture once."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._materials: dict[str, FileMaterial] = {}
        self._pictures: dict[str, Picture | None] = {}

    def get(self, material: Entry) -> FileMaterial:
        if material.place not in self._materials:
            self._materials[material.place] = self._with_transparency(self._opaque(material), material)
        return self._materials[material.place]

    def _opaque(self, material: Entry) -> FileMaterial:
        surface = material.child("pbrMetallicRoughness")
        strength = max(0.0, material.extension("KHR_materials_emissive_strength").number("emissiveStrength", 1))
        glow = _rgb(material.numbers("emissiveFactor", (0, 0, 0)), strength)
        glow_map = self._map(material, "emissiveTexture", material) if any(glow) else None
        if "emissiveTexture" in material and glow_map is None:
            glow = (0.0, 0.0, 0.0)  # the lost map said which small parts glow
        base_colour = _rgb(surface.numbers("baseColorFactor", (1, 1, 1, 1)))
        ior = material.extension("KHR_materials_ior").number("ior", 1.5)
        return FileMaterial(
            material.text("name", material.place),
            "metallic_roughness",
            diffuse=Paint(base_colour, self._map(surface, "baseColorTexture", material)),
            emissive=Paint(glow, glow_map),
            metallic=_unit(surface.number("metallicFactor", 1)),
            roughness=_unit(surface.number("roughnessFactor", 1)),
            metallic_roughness_map=self._map(surface, "metallicRoughnessTexture", material),
            ior=min(ior, 10.0) if ior >= 1 else 1.5,
            normal_map=self._map(material, "normalTexture", material),
            is_one_sided=material.content.get("doubleSided") is not True,
        )

    def _with_transparency(self, opaque: FileMaterial, material: Entry) -> FileMaterial:
        """A material is either clear glass or opaque, all over."""
        transmission = material.extension("KHR_materials_transmission")
        transmitted = transmission.number("transmissionFactor", 0)
        is_metal = opaque.metallic > 0.5 and opaque.metallic_roughness_map is None
        if transmitted > 0 and not is_metal:
            if transmitted >= 1 - MOST_OPAQUE_GLASS and "transmissionTexture" not in transmission:
                thickness = material.extension("KHR_materials_volume").number("thicknessFactor", 0)
                return replace(opaque, kind="glass", thin=thickness <= 0)
            self._warn(material, "partial transmission is ignored")

        mode = material.text("alphaMode", "OPAQUE")
        if mode != "OPAQUE":
            factor = material.child("pbrMetallicRoughness").numbers("baseColorFactor", (1, 1, 1, 1))[3]
            least, most = (factor * alpha for alpha in _alpha_range(opaque.diffuse.map))
            if mode == "BLEND" and most <= MOST_OPAQUE_GLASS:
                return replace(opaque, kind="glass", thin=True)
            if least < (material.number("alphaCutoff", 0.5) if mode == "MASK" else 1):
                self._warn(material, f"its alpha {'mask' if mode == 'MASK' else 'blending'} is ignored")
        return opaque

    def _warn(self, material: Entry, text: str) -> None:
        self._document.warn(f"the material {quoted(material.text('name', material.place))}: {text}")

    def _map(self, owner: Entry, key: str, material: Entry) -> Map | None:
        if key not in owner:
            return None
        use = owner.child(key)
        if _uv_set_of(use) != uv_set(material):
            self._warn(material, f"{key} is ignored, as it needs a second set of texture coordinates")
            return None
        texture = use.follow("index", "textures")
        holder = texture if "source" in texture else texture.extension("EXT_texture_webp")
        if "source" not in holder:
            self._warn(material, f"{key} is ignored, as it has no PNG, JPEG or WebP image")
            return None
        picture = self._picture(holder.follow("source", "images"))
        if picture is None:
            return None
        sampler = texture.follow("sampler", "samplers") if "sampler" in texture else Entry({})
        across, down = (_WRAPS.get(sampler.whole(axis, 0), "repeat") for axis in ("wrapS", "wrapT"))
        (a, b, c), (d, e, f), _ = _uv_transform(use.extension("KHR_texture_transform")).tolist()
        return Map(picture, ((a, b, c), (d, e, f)), (across, down), use.number("scale", 1))

    def _picture(self, image: Entry) -> Picture | None:
        if image.place not in self._pictures:
            self._pictures[image.place] = None
            try:
                if "uri" in image:
                    data = self._document.fetch(image)
                    name = image.text("uri")
                else:
                    data, name = bytes(self._document.view_bytes(image.follow("bufferView", "bufferViews"))), "data:"
                self._pictures[image.place] = picture_from_bytes(data, image.place if name[:5] == "data:" else name)
            except (BadFile, InputError) as error:
                self._document.warn(f"texture {error}")
        return self._pictures[image.place]


def _uv_set_of(use: Entry) -> int:
    return use.extension("KHR_texture_transform").whole("texCoord", use.whole("texCoord", 0))


def _uv_transform(transform: Entry) -> np.ndarray:
    """glTF states it for v growing downwards, so it goes between two flips."""
    (shift_u, shift_v) = transform.numbers("offset", (0, 0))
    (scale_u, scale_v) = transform.numbers("scale", (1, 1))
    angle = transform.number("rotation", 0)
    cosine = np.cos(angle)
    sine = np.sin(angle)
    matrix = [[cosine * scale_u, sine * scale_v, shift_u], [-sine * scale_u, cosine * scale_v, shift_v], [0, 0, 1]]
    return _FLIP_V @ np.array(matrix) @ _FLIP_V


def _alpha_range(base_map: Map | None) -> tuple[float, float]:
    if base_map is None or (alpha := base_map.picture.alpha) is None:
        return 1.0, 1.0
    full = 1 if alpha.dtype.kind == "f" else np.iinfo(alpha.dtype).max
    return float(alpha.min()) / full, float(alpha.max()) / full


def _unit(value: float) -> float:
    return min(max(value, 0.0), 1.0)


def _rgb(values: tuple[float, ...], scale: float = 1) -> Rgb:
    return _unit(values[0]) * scale, _unit(values[1]) * scale, _unit(values[2]) * scale
