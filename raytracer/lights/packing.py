"""Described lights and emissive objects → the kernels' records."""

from dataclasses import replace
from typing import Any

import numpy as np

from rayjit.language import Int32, Pointer, Struct
from rayjit.memory import Memory
from rayjit.memory import records as new_records
from raytracer.assets.model import Map
from raytracer.geometry.records import NOTHING
from raytracer.geometry.sections import Piece
from raytracer.geometry.space import Space
from raytracer.lights import objects, records
from raytracer.lights.emission import COSINE_EMISSION, Emission
from raytracer.lights.emitters import EMITTERS, Emitter
from raytracer.lights.grouping import Summaries, build_light_tree
from raytracer.lights.kinds.point import PointEmitter
from raytracer.lights.pictures import pack_choices
from raytracer.lights.records import Light
from raytracer.lights.sections import Body, DistantLight, Lamp
from raytracer.lights.tree import WIDEST_CUT, LightTree
from raytracer.lights.triangles import pack_triangles
from raytracer.sampling.textures import pack_image
from raytracer.scene import lights
from raytracer.scene.loading import Scene
from raytracer.scene.palette import Palette

SMALL = 0.02  # a `measure`
FEW = 8  # up to this many lights are each sampled at every point; more go through the tree


class Lights(Struct):
    """The first `direct_count` are sampled at every point, and of those the first `distant_count` are in no node."""

    items: Pointer[Light]
    distant_count: Int32
    direct_count: Int32
    has_tree: bool  # the others are sampled through the tree
    has_disks: bool
    tree: LightTree


class LightPacker:
    def __init__(self, scene: Scene, memory: Memory, space: Space, palette: Palette) -> None:
        self.scene = scene
        self.memory = memory
        self.space = space
        self.palette = palette
        self.per_metre = space.scale / scene.description.metres
        self.is_classic = scene.description.is_classic
        self.distant: list[dict[str, Any]] = []
        self.local: list[tuple[dict[str, Any], float, float]] = []  # with its flux and its cone

    def add_light(self, light: lights.BaseLight, layer: int) -> None:
        fields: dict[str, Any] = {"layer": layer, "is_visible": light.visible, "instance": NOTHING}
        fields["colour"] = self.palette.emission(light.color)
        if self.is_classic:
            fields["ambient"] = self.palette.emission(light.ambient or (0, 0, 0))["rgb"]
            fields["diffuse"] = self.palette.emission(light.diffuse or light.color)["rgb"]
            fields["specular"] = self.palette.emission(light.specular or light.color)["rgb"]
        if isinstance(light, DistantLight):
            own = self._fields_of(light.body(self.scene.files))
            self.distant.append(own | fields | {"is_distant": True, "strength": light.strength})
        elif isinstance(light, Lamp):
            self._add_lamp(light, fields)
        else:
            raise self.scene.refuse(f"{type(light).__name__} is neither a Lamp nor a DistantLight", "lights")

    def _add_lamp(self, light: Lamp, fields: dict[str, Any]) -> None:
        whole = light.body(self.scene.files)
        emission = light.emitted(self.scene.files)
        intensity = 1.0 if light.intensity is None else light.intensity
        if light.power is not None and not self.is_classic:
            intensity = light.power / emission.flux if emission.flux else 0
        if (radiance := getattr(light, "radiance", None)) is not None and not self.is_classic:
            intensity = radiance * whole.measure * self.scene.description.metres**2
        if not intensity:
            return
        whole = replace(whole.scaled(light.scale * self.space.scale), centre=self.space.points(whole.centre))
        body, emission = light.simplified(whole, emission)
        body = body or Body(PointEmitter, whole.centre, whole.axes)
        fields = self._fields_of(body) | fields
        if light.points and body.emitter.dimensions:
            fields |= {"grid": light.grid, "is_visible": False} | ({"choices": None} if body.picture else {})
        # A classic light is no radiance: showing it would only paint its shape over the picture.
        fields["is_visible"] &= fields["measure"] > 0 and (not self.is_classic or "visible" in light.model_fields_set)
        self._add_local(fields | {"strength": intensity * self.per_metre**2} | self._falloff(light), emission)

    def add_emissive(
        self, piece: Piece, instance: int, material: dict[str, Any], has_opacity: bool, layer: int
    ) -> None:
        """`material` holds the fields of its `Material`."""
        body = objects.body_of(piece, self.space)
        sides = 2 if material.get("glows_on_both_sides") else 1
        fields = self._fields_of(body) | {
            "layer": layer,
            "instance": instance,
            "colour": material["emissive"],
            "strength": 1,
            "is_tinted": has_opacity or material["emissive_map"] is not None,
            "is_two_sided": sides == 2,
            "has_layers": has_opacity and body.emitter.is_object,
        }
        if piece.is_endless:
            self.distant.append(fields | {"bound": records.ENDLESS})
        elif not body.emitter.is_object:
            self._add_local(
                fields | {"strength": body.measure}, COSINE_EMISSION if body.emitter.is_flat else Emission()
            )
        elif fields["measure"]:
            self._add_local(fields, Emission(flux=sides * np.pi * fields["measure"]))

    def _fields_of(self, body: Body) -> dict[str, Any]:
        emitter = body.emitter
        fields = EMITTERS.pack(emitter, self.memory, **body.own)
        fields |= {
            name: getattr(emitter, name)
            for name in ("dimensions", "is_flat", "is_globe", "is_sky", "is_object", "short_cut")
        }
        fields |= dict(zip("xyz", body.axes, strict=True))
        fields |= {
            # Rays never find a light that has no `intersect`, so none of its weight may be left to them.
            "measure": 0 if emitter.intersect is Emitter.intersect else body.measure,
            "bound": max(body.half) if emitter.is_round else np.hypot.reduce(body.half),
            "centre": body.centre,
            "half": (*body.half, max(body.half)),
        }
        if body.corners is not None:
            triangles, area = pack_triangles(self.memory, body.corners)
            fields |= triangles | ({"measure": area} if emitter.is_object else {})
        return fields | self._picture(body.picture, emitter.is_sky) if body.picture else fields

    def _picture(self, image: Map, is_sky: bool) -> dict[str, Any]:
        srgb = not self.is_classic
        texture = pack_image(self.memory, image, srgb)
        return {"is_tinted": True, "texture": texture, "choices": pack_choices(self.memory, image, srgb, is_sky)}

    def _add_local(self, fields: dict[str, Any], emission: Emission) -> None:
        usual = records.ISOTROPIC if fields["short_cut"] in (records.AT_POINT, records.OVER_GLOBE) else records.COSINE
        is_unusual = emission.fields.get("kind", records.ISOTROPIC) != usual
        if is_unusual or any(fields.get(key) for key in ("falloff", "grid", "is_tinted")):
            fields["short_cut"] = records.NO_SHORT_CUT
        brightness = np.abs(fields["colour"]["rgb"]).mean()
        if brightness or self.is_classic:
            flux = fields["strength"] * emission.flux * brightness
            self.local.append((fields | {"pattern": emission.fields}, flux, emission.cone))

    def _falloff(self, light: lights.LocalLight) -> dict[str, Any]:
        """Each law is scaled to be 1/d² in the kernels' units where it would be 1/d² in metres."""
        law = light.falloff or ("none" if self.is_classic else "inverse_square")
        per_metre = self.per_metre
        if law == "inverse_square":
            return {}
        if isinstance(law, str):
            return {"falloff": records.POLYNOMIAL, "law": (per_metre**2, 0, 0)}
        if law.cutoff:
            return {"falloff": records.CUTOFF, "law": (1 / (law.cutoff * self.space.scale), 0)}
        if law.range:
            return {"falloff": records.RANGE, "law": (1 / (law.range * self.space.scale), per_metre**-2)}
        return {
            "falloff": records.POLYNOMIAL,
            "law": (law.constant * per_metre**2, law.linear * per_metre, law.quadratic),
        }

    def finish(self) -> dict[str, Any]:
        """The fields of `Lights`."""
        # The tree expects light to fall as 1/d², so lights that do not are each sampled, while they are few.
        self.local.sort(key=lambda each: not each[0].get("falloff"))
        unusual = sum(bool(each[0].get("falloff")) for each in self.local)
        unusual = unusual if unusual <= 4 * FEW else 0
        items = new_records(Light, len(self.distant) + len(self.local))
        for record, fields in zip(items, self.distant + [each[0] for each in self.local], strict=True):
            self.memory.fill(Light, record, **fields)
        items["is_all_around"] = (items["is_sky"] & (items["texture"] == 0)) | (items["bound"] >= records.ENDLESS)
        is_small = (items["measure"] < SMALL) | (items["grid"][:, 0] > 0) | (items["falloff"] > 0)
        items["is_small"] = is_small & ~items["is_sky"]
        local = items[len(self.distant) :]
        flux, cone = np.reshape([each[1:] for each in self.local], (-1, 2)).T
        axes = np.stack([local[axis][:, :3] for axis in "xyz"], axis=1).astype(float)
        summaries = Summaries(
            index=np.arange(len(self.distant), len(items)),
            centre=local["centre"][:, :3].astype(float),
            extent=np.einsum("ni,nij->nj", local["half"][:, :3], np.abs(axes)),
            axis=axes[:, 2] * (cone <= np.pi / 2 + 1e-4)[:, None],
            cone=cone,
            strength=np.maximum(flux / np.pi / np.sin(cone.clip(1e-3, np.pi / 2)) ** 2, 1e-25)
            * (np.arange(len(flux)) >= unusual),
        )
        # Classic lights each add an ambient term that no guess at their brightness foresees.
        has_tree = len(local) - unusual > FEW and not self.is_classic
        return {
            "items": items,
            "distant_count": len(self.distant),
            "direct_count": len(self.distant) + unusual if has_tree else len(items),
            "has_tree": has_tree,
            "has_disks": bool(np.isin(local["short_cut"], (records.OVER_DISK, records.OVER_GLOBE)).any()),
            "tree": build_light_tree(summaries, WIDEST_CUT if has_tree else 1),
        }
