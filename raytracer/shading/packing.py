"""Materials, from the scene or from a model's file → the kernels' records."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

import brdf
from brdf.lanes import ColourValue, pack_reflectivity
from brdf.microfacets import SMOOTHEST
from rayjit.memory import Memory
from rayjit.memory import records as new_records
from raytracer.assets.images import srgb_to_linear
from raytracer.assets.model import FileMaterial, Map, Mesh
from raytracer.geometry.records import Opacity
from raytracer.geometry.sections import Piece
from raytracer.memos import kept_with_first_argument
from raytracer.sampling import textures
from raytracer.scene import colours, materials
from raytracer.scene.loading import Scene
from raytracer.scene.palette import Palette
from raytracer.scene.reflectance import brdf_of, factor_of, is_textured, paints_of, typical_brdfs
from raytracer.shading import records
from raytracer.shading.microsurface import Facet
from raytracer.shading.specular import SPECULARS, SpecularKind
from raytracer.shading.speculars.glass import Glass
from raytracer.shading.speculars.mirror import Mirror
from raytracer.shading.speculars.pane import Pane

_GREY = materials.section_of(brdf.Lambertian).model_construct(None, type="lambertian", diffuse=(0.7, 0.7, 0.7))
_VERTEX_PAINTED = _GREY.model_copy(update={"diffuse": colours.VERTEX_COLOURS})
_OTHER_MAPS = ("ambient_map", "emissive_map", "normal_map", "bump_map")
_GLTF_CHANNELS = {"roughness": 1, "metallic": 2}


@dataclass
class PackedMaterial:
    fields: dict[str, Any]  # of a `Material`
    model: brdf.Brdf | None = None
    specular: type[SpecularKind] | None = None
    uses_vertex_colours: bool = False
    opacity: dict[str, Any] = field(default_factory=dict)  # the fields of an `Opacity` that are not at their defaults
    record: np.ndarray = field(init=False)

    @cached_property
    def is_emissive(self) -> bool:
        return bool(np.any(self.fields["emissive"]["rgb"]))

    @property
    def is_lamp(self) -> bool:
        return self.is_emissive and not self.fields.get("is_unlit")

    @property
    def is_entered(self) -> bool:
        return self.specular is not None and self.specular.is_entered

    @property
    def is_frosted(self) -> bool:
        return bool(self.fields.get("specular", {}).get("alpha"))

    @property
    def passes_shadow_rays(self) -> bool:
        """Not if it glows: shadow rays must end on a lamp."""
        is_pane = self.specular is not None and self.specular.passes_shadow_rays
        return is_pane and not self.is_emissive and not self.is_frosted

    @property
    def has_maps(self) -> bool:
        others = [self.fields.get("specular", {}).get("colour_map"), *map(self.fields.get, _OTHER_MAPS)]
        return bool(self.fields.get("map_count")) or any(each is not None for each in others)

    @property
    def needs_north(self) -> bool:
        if self.model is None or self.model.is_always_isotropic:
            return False
        # Textures may make anisotropic what is not so without them.
        return bool(self.fields["map_count"]) or not self.model.is_isotropic


@kept_with_first_argument
def _linear_colours(mesh: Mesh) -> np.ndarray:
    assert mesh.colours is not None
    return srgb_to_linear(mesh.colours).astype(np.float32)


class MaterialPacker:
    def __init__(self, scene: Scene, memory: Memory, palette: Palette) -> None:
        self.scene = scene
        self.memory = memory
        self.palette = palette
        self.is_classic = scene.description.is_classic
        self.packed: dict[Any, PackedMaterial] = {}
        self.opacities: dict[tuple[int, int], np.ndarray] = {}

    def material(self, piece: Piece) -> PackedMaterial:
        material = piece.material or (_VERTEX_PAINTED if piece.mesh and piece.mesh.colours is not None else _GREY)
        if material not in self.packed:
            packed = self._from_file(material) if isinstance(material, FileMaterial) else self._described(material)
            packed.record = self.memory.new(records.Material, is_emissive=packed.is_emissive, **packed.fields)
            self.packed[material] = packed
        return self.packed[material]

    def vertex_colours(self, piece: Piece) -> np.ndarray | None:
        mesh = piece.mesh
        if mesh is None or mesh.colours is None or not self.material(piece).uses_vertex_colours:
            return None
        return _linear_colours(mesh) if mesh.colours_are_srgb and not self.is_classic else mesh.colours

    def opacity(self, piece: Piece) -> np.ndarray | None:
        """Its `Opacity`, unless it is opaque. The vertices' alpha goes with their colours."""
        packed = self.material(piece)
        fields = packed.opacity
        if piece.mesh and piece.mesh.alphas is not None and packed.uses_vertex_colours:
            fields = fields | {"alphas": piece.mesh.alphas}
        if not fields.keys() & {"factor", "texture", "alphas"}:
            return None
        key = packed.record.ctypes.data, id(fields.get("alphas"))
        if key not in self.opacities:
            self.opacities[key] = self.memory.new(Opacity, **{"factor": 1} | fields)
        return self.opacities[key]

    def _image(self, image: Map | None, is_colour: bool) -> np.ndarray | None:
        srgb = is_colour and not self.is_classic
        return textures.pack_image(self.memory, image, srgb) if image else None

    def _paint(self, paint: colours.Paint | None) -> np.ndarray | None:
        if isinstance(paint, colours.Texture):
            return self._image(Map(self.scene.files.picture(paint.texture), _transform(paint), (paint.wrap,) * 2), True)
        if isinstance(paint, colours.Checker):
            even, odd = map(self.palette.rgb, paint.checker)
            return textures.pack_checker(self.memory, even, odd, _transform(paint))
        return (
            self.memory.new(textures.Texture, kind=textures.VERTEX_COLOURS) if paint == colours.VERTEX_COLOURS else None
        )

    def _surface_map(self, given: colours.SurfaceMap | None) -> np.ndarray | None:
        if given is None:
            return None
        image = Map(self.scene.files.picture(given.file), _transform(given), (given.wrap,) * 2, given.strength)
        return self._image(image, is_colour=False)

    def _described_opacity(self, opacity: colours.Opacity) -> dict[str, Any]:
        if isinstance(opacity, colours.OpacityMap):
            image = Map(self.scene.files.picture(opacity.texture), _transform(opacity), (opacity.wrap,) * 2)
            return {"texture": textures.pack_opacity_map(self.memory, image)}
        if isinstance(opacity, colours.OpacityChecker):
            return {"texture": textures.pack_checker(self.memory, *opacity.checker, _transform(opacity))}
        return {"factor": opacity} if opacity < 1 else {}

    def _opacity_from_file(self, material: FileMaterial) -> dict[str, Any]:
        fields = self._described_opacity(max(material.opacity, 0))
        if material.opacity_map:
            fields["texture"] = textures.pack_opacity_map(self.memory, material.opacity_map)
        if material.opacity_cutoff is not None:
            fields |= {"is_mask": True, "cutoff": material.opacity_cutoff}
        return fields

    def _add_brdf(
        self, packed: PackedMaterial, model: brdf.Brdf, maps: dict[str, np.ndarray | None], like: list[brdf.Brdf]
    ) -> None:
        """`maps` has textures by the parameter that each multiplies."""
        given = {name: texture for name, texture in maps.items() if texture is not None}
        items = new_records(records.ParameterMap, len(given))
        for item, (name, texture) in zip(items, given.items(), strict=True):
            channel = records.WHOLE_COLOUR if name in model.colour_parameters() else _GLTF_CHANNELS[name]
            self.memory.fill(records.ParameterMap, item, texture=texture, offset=model.offset_of(name), channel=channel)
        packed.model = model
        packed.fields |= {
            "has_brdf": True,
            "brdf": model.pack(self.memory, like),
            "parameter_maps": items,
            "map_count": len(items),
            "has_mapped_lobe": bool((items["channel"] != records.WHOLE_COLOUR).any()),
            "has_varying_albedo": bool(given) and not model.has_diffuse,
        }

    def _add_specular(
        self, packed: PackedMaterial, kind: type[SpecularKind], colour: ColourValue, texture: Any
    ) -> None:
        packed.specular = kind
        packed.fields["specular"] = SPECULARS.pack(kind, self.memory)
        packed.fields["specular"] |= {
            "colour": pack_reflectivity(colour),
            "colour_map": texture,
            "is_entered": kind.is_entered,
        }

    def _add_glass(
        self,
        packed: PackedMaterial,
        glass: materials.Glass | FileMaterial,
        roughness: float,
        tint: ColourValue,
        texture: Any,
    ) -> None:
        self._add_specular(packed, Pane if glass.thin else Glass, tint, texture)
        fields = packed.fields["specular"]
        fields["ior"] = glass.ior
        if roughness**2 >= SMOOTHEST and not (glass.thin and glass.ior == 1):
            fields["alpha"] = roughness**2
            packed.fields["brdf"] = Facet().pack(self.memory)
        fields["passes_shadow_rays"] = packed.passes_shadow_rays

    def _described(self, material: materials.BaseMaterial) -> PackedMaterial:
        palette = self.palette
        paints = paints_of(material)
        packed = PackedMaterial(
            {
                "has_ambient": material.ambient is not None,
                "ambient": pack_reflectivity(palette.reflectance(factor_of(material.ambient or (0, 0, 0)))),
                "emissive": palette.emission(factor_of(material.emissive or (0, 0, 0))),
                "ambient_map": self._paint(material.ambient),
                "emissive_map": self._paint(material.emissive),
                "normal_map": self._surface_map(material.normal_map),
                "bump_map": self._surface_map(material.bump_map),
            }
        )
        packed.opacity = self._described_opacity(material.opacity)
        packed.uses_vertex_colours = colours.VERTEX_COLOURS in (*vars(material).values(), *paints.values())
        if isinstance(material, materials.Mirror):
            colour = palette.reflectance(factor_of(material.specular))
            self._add_specular(packed, Mirror, colour, self._paint(material.specular))
        elif isinstance(material, materials.Glass):
            colour = palette.reflectance(factor_of(material.tint))
            self._add_glass(packed, material, material.roughness, colour, self._paint(material.tint))
        elif model := brdf_of(material, palette):
            maps = {name: self._paint(paint) for name, paint in paints.items() if is_textured(paint)}
            self._add_brdf(packed, model, maps, [] if model.samples_itself else typical_brdfs(material, model, palette))
        return packed

    def _from_file(self, material: FileMaterial) -> PackedMaterial:
        packed = PackedMaterial(
            {
                "is_one_sided": material.is_one_sided and material.kind != "glass",
                "glows_on_both_sides": material.glows_on_both_sides,
                "has_ambient": material.ambient is not None,
                "ambient": {"rgb": material.ambient.colour if material.ambient else 0},
                "emissive": {"rgb": material.emissive.colour},
                "ambient_map": self._image(material.ambient.map if material.ambient else None, True),
                "emissive_map": self._image(material.emissive.map, True),
                "normal_map": self._image(material.normal_map, False),
                "bump_map": self._image(material.bump_map, False),
            },
            uses_vertex_colours=material.kind != "mirror",
            opacity=self._opacity_from_file(material),
        )
        diffuse, specular = (np.clip(paint.colour, 0, 1) for paint in (material.diffuse, material.specular))
        diffuse_map, specular_map = (self._image(paint.map, True) for paint in (material.diffuse, material.specular))
        if material.kind == "mirror":
            self._add_specular(packed, Mirror, tuple(specular), specular_map)
        elif material.kind == "glass":
            self._add_glass(packed, material, material.glass_roughness, tuple(diffuse), diffuse_map)
        elif material.kind == "unlit":
            packed.fields |= {"is_unlit": True, "glows_on_both_sides": True}
            packed.fields |= {"emissive": {"rgb": diffuse}, "emissive_map": diffuse_map}
        elif material.kind == "metallic_roughness":
            ggx = brdf.Ggx(base_color=tuple(diffuse), metallic=material.metallic, roughness=material.roughness)
            maps = {"base_color": diffuse_map}
            maps |= dict.fromkeys(_GLTF_CHANNELS, self._image(material.metallic_roughness_map, False))
            if material.dielectric:
                ggx = ggx.changed(dielectric=material.dielectric.colour)
                maps["dielectric"] = self._image(material.dielectric.map, True)
            self._add_brdf(packed, ggx, maps, [])
        elif material.kind == "blinn":
            # MTL colours were tuned by eye under classic lighting, and often add up to more than a surface receives.
            if not self.is_classic and not material.diffuse.map:
                specular = specular * min(1, (1 - diffuse.max()) / max(specular.max(), 1e-9))
            blinn = brdf.Blinn(tuple(diffuse), tuple(specular), float(np.clip(material.exponent, 0, 1e5)))
            self._add_brdf(packed, blinn, {"diffuse": diffuse_map, "specular": specular_map}, [])
        elif material.kind == "lambertian":
            self._add_brdf(packed, brdf.Lambertian(tuple(diffuse)), {"diffuse": diffuse_map}, [])
        else:
            raise TypeError(f"a model's material cannot be of the kind {material.kind}")
        return packed


def _transform(mapped: colours.Mapped) -> Any:
    return (mapped.scale[0], 0, mapped.offset[0]), (0, mapped.scale[1], mapped.offset[1])
