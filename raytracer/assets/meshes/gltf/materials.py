"""glTF's materials."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from raytracer.assets.images.stored import white_of
from raytracer.assets.meshes.gltf.document import Document
from raytracer.assets.meshes.gltf.entries import Entry
from raytracer.assets.meshes.gltf.primitives import Needs
from raytracer.assets.meshes.gltf.textures import Maps, Pictures
from raytracer.assets.model import FileMaterial, Map, Paint, Picture, Rgb
from raytracer.assets.reading import quoted

USUAL_IOR = 1.5
HIGHEST_IOR = 10.0  # of glass
LEAST_TRANSMISSION = 0.5  # of glass
_GLOSSINESS = "KHR_materials_pbrSpecularGlossiness"
_ROUGHNESS_CHANNEL, _METALLIC_CHANNEL = 1, 2
_DEFAULT = Entry({"name": "default"}, "the default material")


class Materials:
    """Makes each material once."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._pictures = Pictures(document)
        self._materials: dict[str, tuple[FileMaterial, Needs]] = {}

    def of(self, primitive: Entry) -> tuple[FileMaterial, Needs]:
        entry = primitive.follow("material", "materials") if "material" in primitive else _DEFAULT
        if entry.place not in self._materials:
            self._materials[entry.place] = _Reader(self._document, self._pictures, entry).read()
        return self._materials[entry.place]


class _Reader:
    """Of one material."""

    def __init__(self, document: Document, pictures: Pictures, entry: Entry) -> None:
        self._document = document
        self._entry = entry
        self._name = entry.text("name", entry.place)
        self._maps = Maps(pictures, self._warn)

    def read(self) -> tuple[FileMaterial, Needs]:
        entry = self._entry
        extensions = entry.child("extensions")
        is_unlit = "KHR_materials_unlit" in extensions
        is_glossiness = _GLOSSINESS in extensions and not is_unlit
        surface = extensions.child(_GLOSSINESS) if is_glossiness else entry.child("pbrMetallicRoughness")
        colour_key = "diffuse" if is_glossiness else "baseColor"
        *colour, alpha = surface.numbers(f"{colour_key}Factor", (1, 1, 1, 1))

        # The normal map comes first, since tangents follow a mesh's first set of coordinates.
        normal_map = None if is_unlit else self._maps.get(entry, "normalTexture")
        material = FileMaterial(
            self._name,
            "unlit" if is_unlit else "metallic_roughness",
            diffuse=Paint(_rgb(colour), self._maps.get(surface, f"{colour_key}Texture")),
            normal_map=normal_map,
            is_one_sided=entry.content.get("doubleSided") is not True,
        )
        if is_glossiness:
            material = self._with_glossiness(self._with_glow(material), surface)
        elif not is_unlit:
            material = self._with_roughness(self._with_glow(material), surface)
            material = self._as_glass(material) or self._with_highlight(material)

        mode = entry.text("alphaMode", "OPAQUE")
        if mode not in ("OPAQUE", "MASK", "BLEND"):
            raise entry.error("alphaMode", f"{quoted(mode)} is not OPAQUE, MASK or BLEND")
        if mode != "OPAQUE":
            cutoff = max(entry.number("alphaCutoff", 0.5), 0.0) if mode == "MASK" else None
            opacity_map = material.diffuse.map if _has_alpha(material.diffuse.map) else None
            material = replace(material, opacity=_unit(alpha), opacity_map=opacity_map, opacity_cutoff=cutoff)
        return material, Needs(tuple(self._maps.uv_sets) or (0,), has_alpha=mode != "OPAQUE")

    def _warn(self, text: str) -> None:
        self._document.warn(f"the material {quoted(self._name)}: {text}")

    def _with_glow(self, material: FileMaterial) -> FileMaterial:
        entry = self._entry
        strength = max(0.0, entry.extension("KHR_materials_emissive_strength").number("emissiveStrength", 1))
        glow = _rgb(entry.numbers("emissiveFactor", (0, 0, 0)), strength)
        glow_map = self._maps.get(entry, "emissiveTexture") if any(glow) else None
        if "emissiveTexture" in entry and glow_map is None:
            return material  # a lost map said which small parts glow
        is_two_sided = any(glow) and not material.is_one_sided
        return replace(material, emissive=Paint(glow, glow_map), glows_on_both_sides=is_two_sided)

    def _with_roughness(self, material: FileMaterial, surface: Entry) -> FileMaterial:
        ior = self._ior()
        return replace(
            material,
            metallic=_unit(surface.number("metallicFactor", 1)),
            roughness=_unit(surface.number("roughnessFactor", 1)),
            metallic_roughness_map=self._maps.get(surface, "metallicRoughnessTexture"),
            ior=min(ior, HIGHEST_IOR) if ior >= 1 else USUAL_IOR,
        )

    def _ior(self) -> float:
        return self._entry.extension("KHR_materials_ior").number("ior", USUAL_IOR)

    def _with_glossiness(self, material: FileMaterial, surface: Entry) -> FileMaterial:
        glossiness = _unit(surface.number("glossinessFactor", 1))
        specular = _rgb(surface.numbers("specularFactor", (1, 1, 1)))
        specular_map = self._maps.get(surface, "specularGlossinessTexture")
        if "specularGlossinessTexture" in surface and specular_map is None:
            # The factors were only meant to scale the lost map. Alone, they would make a mirror.
            return material
        material = _with_dielectric(material, Paint(specular, specular_map))
        if specular_map and _has_alpha(specular_map):
            return replace(material, metallic_roughness_map=_roughness_map(specular_map, glossiness))
        return replace(material, roughness=1 - glossiness)

    def _with_highlight(self, material: FileMaterial) -> FileMaterial:
        """The index of refraction and KHR_materials_specular set that of the part that is not metal."""
        ior = self._ior()
        specular = self._entry.extension("KHR_materials_specular")
        strength = _unit(specular.number("specularFactor", 1))
        tint = specular.numbers("specularColorFactor", (1, 1, 1))
        is_metal = material.metallic == 1 and material.metallic_roughness_map is None
        if is_metal:
            return material
        if strength == 0 and material.metallic == 0:
            return replace(material, kind="lambertian", metallic_roughness_map=None)

        tint_map = self._maps.get(specular, "specularColorTexture")
        if "specularColorTexture" in specular and tint_map is None:
            return material
        if "specularTexture" in specular:
            self._warn("specularTexture is ignored")
        if strength < 1:
            self._warn("specularFactor dims its highlight head-on, but not at grazing angles")
        # An index of 0 stands for an endless one.
        head_on = 1.0 if ior == 0 else ((ior - 1) / (ior + 1)) ** 2 if ior >= 1 else 0.04
        if material.ior == USUAL_IOR and ior and strength == 1 and tint == (1, 1, 1) and tint_map is None:
            return material
        return _with_dielectric(material, Paint(_rgb([head_on * each for each in tint], strength), tint_map))

    def _as_glass(self, material: FileMaterial) -> FileMaterial | None:
        """A material is glass all over, or not at all."""
        transmission = self._entry.extension("KHR_materials_transmission")
        factors = material.metallic_roughness_map
        share = _unit(transmission.number("transmissionFactor", 0))
        if share and material.metallic:
            share *= 1 - material.metallic * _mean(factors, _METALLIC_CHANNEL)
        if share == 0:
            return None
        if "transmissionTexture" in transmission:
            share *= _mean(self._maps.get(transmission, "transmissionTexture"), 0)
        if share < LEAST_TRANSMISSION:
            self._warn(f"it transmits {share:.0%} on average, and is drawn opaque")
            return None
        if share < 0.99:
            self._warn(f"it transmits {share:.0%} on average, and is drawn as glass all over")
        if factors and material.roughness:
            self._warn("its glass has the mean roughness of its texture all over")

        volume = self._entry.extension("KHR_materials_volume")
        is_thin = volume.number("thicknessFactor", 0) <= 0
        absorbs = "attenuationDistance" in volume and min(volume.numbers("attenuationColor", (1, 1, 1))) < 1
        if absorbs and not is_thin:
            self._warn("attenuationColor is ignored, so its glass absorbs nothing")
        if self._entry.extension("KHR_materials_specular").content:
            self._warn("KHR_materials_specular is ignored on glass")
        roughness = material.roughness * _mean(factors, _ROUGHNESS_CHANNEL)
        return replace(material, kind="glass", thin=is_thin, glass_roughness=roughness)


def _with_dielectric(material: FileMaterial, dielectric: Paint) -> FileMaterial:
    """glTF dims the matte base by the highlight's strongest channel, and `ggx` dims each channel by its own."""
    strongest = max(dielectric.colour)
    if dielectric.map is None and material.metallic == 0:
        dimming = [1 if each == strongest else (1 - strongest) / (1 - each) for each in dielectric.colour]
        colour = _rgb(np.multiply(material.diffuse.colour, dimming).tolist())
        material = replace(material, diffuse=replace(material.diffuse, colour=colour))
    return replace(material, dielectric=dielectric)


def _roughness_map(specular_map: Map, glossiness: float) -> Map:
    """1 − glossiness · alpha, in every channel."""
    alpha = specular_map.picture.alpha
    assert alpha is not None
    if alpha.dtype.kind == "f":
        roughness = (1 - glossiness * alpha).clip(0, 1)
    else:
        levels = np.arange(white_of(alpha.dtype) + 1)
        roughness = np.rint(levels[-1] - glossiness * levels).astype(alpha.dtype)[alpha]
    return replace(specular_map, picture=Picture(np.broadcast_to(roughness[..., None], (*alpha.shape, 3))))


def _has_alpha(image: Map | None) -> bool:
    alpha = image.picture.alpha if image else None
    return alpha is not None and bool(alpha.min() < white_of(alpha.dtype))


def _mean(image: Map | None, channel: int) -> float:
    if image is None:
        return 1.0
    values = image.picture.pixels[..., channel]
    return _unit(float(values.mean()) / white_of(values.dtype))


def _unit(value: float) -> float:
    return min(max(value, 0.0), 1.0)


def _rgb(values: Sequence[float], scale: float = 1) -> Rgb:
    return _unit(values[0]) * scale, _unit(values[1]) * scale, _unit(values[2]) * scale
