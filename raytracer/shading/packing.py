"""Materials, from the scene or from a model's file → the kernels' records."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import brdf
from brdf.lanes import pack_reflectivity
from rayjit.memory import Memory
from raytracer.assets.images import srgb_to_linear
from raytracer.assets.model import FileMaterial, Map
from raytracer.geometry.pieces import Piece
from raytracer.sampling import textures
from raytracer.scene import colours, materials
from raytracer.scene.loading import Scene
from raytracer.scene.palette import Palette
from raytracer.scene.reflectance import brdf_of, factor_of
from raytracer.shading import records

PLAIN = materials.Lambertian.model_construct(None, type="lambertian", diffuse=(0.7, 0.7, 0.7))
_PAINTED = materials.Lambertian.model_construct(None, type="lambertian", diffuse=colours.VERTEX_COLOURS)
_MAPS = ("diffuse_map", "specular_map", "ambient_map", "emissive_map", "roughness_map", "normal_map", "bump_map")


@dataclass(frozen=True)
class Packed:
    record: np.ndarray
    model: brdf.Brdf
    fields: dict[str, Any]
    uses_vertex_colours: bool

    @property
    def is_emissive(self) -> bool:
        return self.fields["is_emissive"]

    @property
    def is_glass(self) -> bool:
        return self.fields["kind"] == records.GLASS

    @property
    def is_pane(self) -> bool:
        return self.fields["kind"] == records.PANE and not self.is_emissive


class MaterialPacker:
    def __init__(self, scene: Scene, memory: Memory, palette: Palette) -> None:
        self.scene = scene
        self.memory = memory
        self.palette = palette
        self.is_classic = scene.description.is_classic
        self.packed: dict[Any, Packed] = {}

    def material(self, piece: Piece) -> Packed:
        material = piece.material or (_PAINTED if piece.mesh and piece.mesh.colours is not None else PLAIN)
        if material not in self.packed:
            if isinstance(material, FileMaterial):
                (model, fields) = self._from_file(material)
                painted = True
            else:
                model, fields = self._described(material)
                painted = any(value == colours.VERTEX_COLOURS for value in vars(material).values())
            fields["is_emissive"] = bool(np.any(fields["emissive"]["rgb"]))
            record = self.memory.new(records.Material, reflectance=model.pack(self.memory), **fields)
            self.packed[material] = Packed(record, model, fields, painted)
        return self.packed[material]

    def vertex_colours(self, piece: Piece) -> np.ndarray | None:
        mesh = piece.mesh
        if mesh is None or mesh.colours is None or not self.material(piece).uses_vertex_colours:
            return None
        if mesh.colours_are_srgb and not self.is_classic:
            if ("linear", mesh) not in self.scene.shared:
                self.scene.shared["linear", mesh] = srgb_to_linear(mesh.colours).astype(np.float32)
            return self.scene.shared["linear", mesh]
        return mesh.colours

    def finish(self, piece: Piece) -> dict[str, Any]:
        """The fields of `MaterialBinding`."""
        thing = self.scene.description.objects[piece.owner]
        packed = self.material(piece)
        light_map = thing.light_map or getattr(piece.material, "light_map", None)
        has_colours = isinstance(piece.material, FileMaterial) and self.vertex_colours(piece) is not None
        has_maps = any(packed.fields.get(name) is not None for name in _MAPS)
        lit_where = {"flat": records.AT_CENTROID, "gouraud": records.AT_VERTICES}.get(thing.shading or "")
        needs_coordinates = has_maps or has_colours or bool(light_map) or not packed.model.is_isotropic
        is_special = needs_coordinates or self.is_classic or packed.is_emissive or packed.fields["has_ambient"]
        is_matte = packed.fields["kind"] == records.SCATTERING and isinstance(packed.model, brdf.Lambertian)
        return {
            "material": packed.record,
            "is_matte": is_matte,
            "is_plain": is_matte and not is_special,
            "lit_where": lit_where if lit_where and piece.mesh and self.is_classic else records.AT_EVERY_HIT,
            "needs_coordinates": needs_coordinates,
            "needs_north": not packed.model.is_isotropic,
            "has_vertex_colours": has_colours,
            "north": thing.turning[:3, :3] @ thing.north / np.linalg.norm(thing.north) if thing.north else 0,
            **(self._light_map(piece, light_map) if light_map else {}),
        }

    def _light_map(self, piece: Piece, light_map: colours.LightMap) -> dict[str, Any]:
        is_own = light_map.coordinates or light_map.reach or self.scene.description.objects[piece.owner].type != "plane"
        wrap: Any = ("clamp", "clamp") if is_own else ("repeat", "repeat")
        shift = (1, 0, -light_map.centre[0]), (0, 1, -light_map.centre[1])
        image = Map(self.scene.files.picture(light_map.file), shift, wrap)
        fields = {"light_map": self._image(image, is_colour=True), "light_map_reach": light_map.reach or 0}
        if light_map.coordinates:
            corners = self.scene.files.coordinates(light_map.coordinates)[piece.first_triangle :]
            if len(corners) < (needed := len(piece.mesh.faces) if piece.mesh else 3):
                message = f"{light_map.coordinates} has {len(corners)} triangles, not {needed}; bake the scene again"
                raise self.scene.refuse(message, "objects", piece.owner, "light_map")
            fields["light_map_corners"] = corners
        return fields

    def _image(self, image: Map | None, is_colour: bool) -> np.ndarray | None:
        srgb = is_colour and not self.is_classic
        return textures.pack_image(self.memory, image, srgb, self.scene.shared) if image else None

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

    def _described(self, material: materials.Material) -> tuple[brdf.Brdf, dict[str, Any]]:
        diffuse = next(
            (paint for key in ("base_color", "diffuse", "tint") if (paint := getattr(material, key, None))), None
        )
        fields = {
            "kind": _kind(material.type, getattr(material, "thin", False)),
            "ior": getattr(material, "ior", 1),
            "has_ambient": material.ambient is not None,
            "ambient": pack_reflectivity(self.palette.reflectance(factor_of(material.ambient or (0, 0, 0)))),
            "emissive": self.palette.emission(factor_of(material.emissive or (0, 0, 0))),
            "diffuse_map": self._paint(diffuse),
            "specular_map": self._paint(getattr(material, "specular", None)),
            "ambient_map": self._paint(material.ambient),
            "emissive_map": self._paint(material.emissive),
            "normal_map": self._surface_map(material.normal_map),
            "bump_map": self._surface_map(material.bump_map),
        }
        return brdf_of(self.scene, material, self.palette), fields

    def _from_file(self, material: FileMaterial) -> tuple[brdf.Brdf, dict[str, Any]]:
        diffuse, specular = np.clip(material.diffuse.colour, 0, 1), np.clip(material.specular.colour, 0, 1)
        model: brdf.Brdf = brdf.Lambertian(tuple(diffuse))
        if material.kind == "metallic_roughness":
            model = brdf.Ggx(base_color=tuple(diffuse), metallic=material.metallic, roughness=material.roughness)
        elif material.kind in ("blinn", "mirror"):
            # MTL colours were tuned by eye under classic lighting, and often add up to more than a surface receives.
            if not self.is_classic and material.kind == "blinn" and not material.diffuse.map:
                specular = specular * min(1, (1 - diffuse.max()) / max(specular.max(), 1e-9))
            model = brdf.Blinn(tuple(diffuse), tuple(specular), float(np.clip(material.exponent, 0, 1e5)))
        fields = {
            "kind": _kind(material.kind, material.thin),
            "ior": material.ior,
            "is_one_sided": material.is_one_sided and material.kind != "glass",
            "has_ambient": material.ambient is not None,
            "ambient": {"rgb": material.ambient.colour if material.ambient else 0},
            "emissive": {"rgb": material.emissive.colour},
            "diffuse_map": self._image(material.diffuse.map, True),
            "specular_map": self._image(material.specular.map, True),
            "ambient_map": self._image(material.ambient.map if material.ambient else None, True),
            "emissive_map": self._image(material.emissive.map, True),
            "roughness_map": self._image(material.metallic_roughness_map, False),
            "normal_map": self._image(material.normal_map, False),
            "bump_map": self._image(material.bump_map, False),
        }
        return model, fields


def _kind(name: str, thin: bool) -> int:
    return {"mirror": records.MIRROR, "glass": records.PANE if thin else records.GLASS}.get(name, records.SCATTERING)


def _transform(mapped: colours.Mapped) -> Any:
    return (mapped.scale[0], 0, mapped.offset[0]), (0, mapped.scale[1], mapped.offset[1])
