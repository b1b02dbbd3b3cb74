"""Described lights and emissive objects → the kernels' records."""

from dataclasses import replace
from typing import Any

import numpy as np

from rayjit.language import Int32, Pointer, Struct
from rayjit.memory import Memory
from rayjit.memory import records as new_records
from raytracer.assets.images import as_floats
from raytracer.assets.model import Map
from raytracer.geometry import records as shapes
from raytracer.geometry.pieces import Piece
from raytracer.geometry.space import Space
from raytracer.lights import records
from raytracer.lights.grouping import Emitters, build_light_tree
from raytracer.lights.outlines import Emission, Outline, emission_of, outline_of
from raytracer.lights.records import Light
from raytracer.lights.tree import WIDEST_CUT, LightTree
from raytracer.lights.triangles import pack_triangles
from raytracer.sampling.distribution import of_bilinear, pack_distribution
from raytracer.sampling.textures import pack_image
from raytracer.scene import frames, lights
from raytracer.scene.loading import Scene
from raytracer.scene.palette import Palette

FEW = 8  # up to this many lights are each sampled at every point; more go through the tree
SMALLEST = 1e-12  # a light smaller than this, in the kernels' units, is its point source
_FLAT = (records.RECTANGLE, records.DISK, records.POLYGON)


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

    def add_light(self, light: lights.Light, layer: int) -> None:
        fields: dict[str, Any] = {"layer": layer, "is_visible": light.visible, "instance": shapes.NOTHING}
        fields["colour"] = self.palette.emission(light.color)
        if self.is_classic:
            fields["ambient"] = self.palette.emission(light.ambient or (0, 0, 0))["rgb"]
            fields["diffuse"] = self.palette.emission(light.diffuse or light.color)["rgb"]
            fields["specular"] = self.palette.emission(light.specular or light.color)["rgb"]
        if isinstance(light, lights.Directional):
            self.distant.append(fields | _sun(light))
        elif isinstance(light, lights.Environment):
            self.distant.append(fields | self._sky(light))
        else:
            self._add_local(light, fields)

    def _add_local(self, light: lights.LocalLight, fields: dict[str, Any]) -> None:
        outline = outline_of(light)
        emission = emission_of(self.scene, light)
        intensity = 1.0 if light.intensity is None else light.intensity
        if light.power is not None and not self.is_classic:
            intensity = light.power / emission.flux if emission.flux else 0
        if (radiance := getattr(light, "radiance", None)) is not None and not self.is_classic:
            intensity = radiance * outline.measure * self.scene.description.metres**2
        outline = replace(outline.scaled(light.scale * self.space.scale), centre=self.space.points(outline.centre))
        if isinstance(light, lights.Rectangle) and light.texture:
            fields |= self._screen(light, light.texture)
        elif max(outline.half) < SMALLEST or (outline.shape == records.SPHERE and light.points and light.grid[0] == 1):
            outline = Outline(records.POINT, outline.centre, outline.axes)
        if outline.shape == records.TUBE:
            if not outline.half[2]:
                outline = Outline(records.POINT, outline.centre, outline.axes)
            elif outline.half[0] < SMALLEST or (light.points and light.grid[1] == 1):  # one cell around it has no side
                outline = replace(outline, shape=records.LINE, measure=0)
            else:
                emission = Emission(flux=emission.flux)  # the wall's own cosines make the sine
        if light.points and outline.shape != records.POINT:
            fields |= {"grid": light.grid, "is_visible": False}
        # A classic light is no radiance: showing it would only paint its shape over the picture.
        fields["is_visible"] &= outline.measure > 0 and (not self.is_classic or "visible" in light.model_fields_set)
        fields |= {"strength": intensity * self.per_metre**2} | self._falloff(light)
        if intensity:
            self._add(fields, outline, emission)

    def _add(self, fields: dict[str, Any], outline: Outline, emission: Emission) -> None:
        if outline.corners is not None:
            fields |= pack_triangles(self.memory, outline.corners)[0]
        fields = {
            "shape": outline.shape,
            "dimensions": outline.dimensions,
            "is_flat": outline.shape in _FLAT,
            "measure": outline.measure,
            "bound": max(outline.half)
            if outline.shape in (records.DISK, records.SPHERE)
            else np.hypot.reduce(outline.half),
            "centre": outline.centre,
            "half": (*outline.half, max(outline.half)),
            "pattern": emission.fields,
            **dict(zip("xyz", outline.axes, strict=True)),
        } | fields
        usual = records.ISOTROPIC if outline.shape == records.POINT else records.COSINE
        fields["is_plain"] = (
            outline.shape in (records.POINT, records.RECTANGLE, records.DISK)
            and emission.fields.get("kind", records.ISOTROPIC) == usual
            and not any(fields.get(key) for key in ("falloff", "grid", "is_tinted"))
        )
        brightness = np.abs(fields["colour"]["rgb"]).mean()
        if brightness or self.is_classic:
            self.local.append((fields, fields["strength"] * emission.flux * brightness, emission.cone))

    def _falloff(self, light: lights.LocalLight) -> dict[str, Any]:
        """Each law is scaled to be 1/d² in the kernels' units where it would be 1/d² in metres."""
        law = light.falloff or ("none" if self.is_classic else "inverse_square")
        per_metre = self.per_metre
        if law == "inverse_square":
            return {}
        if isinstance(law, str):
            return {"falloff": records.POLYNOMIAL, "law": (per_metre**2, 0, 0)}
        if law.range:
            return {"falloff": records.RANGE, "law": (1 / (law.range * self.space.scale), per_metre**-2)}
        return {
            "falloff": records.POLYNOMIAL,
            "law": (law.constant * per_metre**2, law.linear * per_metre, law.quadratic),
        }

    def _picture(self, image: Map, row_weights: Any) -> dict[str, Any]:
        srgb = not self.is_classic
        levels = of_bilinear(np.abs(as_floats(image.picture, srgb)).mean(axis=2), image.wrap[0] == "repeat")[::-1]
        return {
            "is_tinted": True,
            "texture": pack_image(self.memory, image, srgb, self.scene.shared),
            "choices": pack_distribution(self.memory, levels * row_weights),
        }

    def _screen(self, light: lights.Rectangle, file: str) -> dict[str, Any]:
        fields = self._picture(Map(self.scene.files.picture(file), wrap=("clamp", "clamp")), 1)
        return fields | {"choices": None} if light.points else fields

    def _sky(self, light: lights.Environment) -> dict[str, Any]:
        fields = _distant(records.SKY, frames.rotation(1, light.rotate_y)[:3, :3].T, light.radiance, 1)
        if light.file:
            picture = self.scene.files.picture(light.file)
            latitudes = (np.arange(len(picture.pixels)) + 0.5) / len(picture.pixels) * np.pi
            fields |= self._picture(Map(picture, wrap=("repeat", "clamp")), np.sin(latitudes)[:, None])
        return fields

    def add_emissive(
        self, piece: Piece, instance: int, radiance: dict[str, Any], is_textured: bool, layer: int
    ) -> None:
        matrix = self.space.matrix(piece.matrix)
        fields = {"layer": layer, "instance": instance, "colour": radiance, "is_tinted": is_textured}
        if outline := _as_plain_light(piece, matrix):
            emission = Emission({"kind": records.COSINE}, np.pi, np.pi / 2) if outline.shape in _FLAT else Emission()
            return self._add(fields | {"strength": outline.measure}, outline, emission)
        low, high = np.percentile(self.space.points(piece.corners), [0, 100], axis=0)
        x, y, z = (high - low) / 2
        outline = Outline(records.OBJECT, (low + high) / 2, np.eye(3), (x, y, z), 4 * (x * y + y * z + z * x))
        if piece.kind == shapes.PLANE:
            self._add(fields | {"strength": 1, "measure": 1, "bound": 1e9}, outline, Emission())
            return self.distant.append(self.local.pop()[0] | {"is_visible": False})
        if piece.mesh is not None:
            faces = piece.mesh.faces[:, :: -1 if np.linalg.det(matrix) < 0 else 1]
            triangles, area = pack_triangles(
                self.memory, frames.moved(matrix, piece.mesh.vertices)[faces] - outline.centre
            )
            fields = fields | triangles
            outline = replace(outline, measure=area)
        if outline.measure:
            self._add(fields | {"strength": 1}, outline, Emission(flux=np.pi * outline.measure))

    def finish(self) -> dict[str, Any]:
        """The fields of `Lights`."""
        # The tree expects light to fall as 1/d², so lights that do not are each sampled, while they are few.
        self.local.sort(key=lambda each: not each[0].get("falloff"))
        unusual = sum(bool(each[0].get("falloff")) for each in self.local)
        unusual = unusual if unusual <= 4 * FEW else 0
        items = new_records(Light, len(self.distant) + len(self.local))
        for record, fields in zip(items, self.distant + [each[0] for each in self.local], strict=True):
            self.memory.fill(Light, record, **fields)
        local = items[len(self.distant) :]
        flux, cone = np.reshape([each[1:] for each in self.local], (-1, 2)).T
        axes = np.stack([local[axis][:, :3] for axis in "xyz"], axis=1).astype(float)
        emitters = Emitters(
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
            "has_disks": bool((local["shape"] == records.DISK).any()),
            "tree": build_light_tree(emitters, WIDEST_CUT if has_tree else 1),
        }


def _distant(shape: int, axes: np.ndarray, strength: float, measure: float) -> dict[str, Any]:
    fields = {"shape": shape, "dimensions": 2, "is_distant": True, "strength": strength, "measure": measure}
    return fields | dict(zip("xyz", axes, strict=True))


def _sun(light: lights.Directional) -> dict[str, Any]:
    radius = np.radians(light.angular_diameter * light.scale) / 2
    fields = _distant(records.SUN, frames.axes(light.direction), light.irradiance, np.pi * np.sin(radius) ** 2)
    return fields | {"half": (2 * np.sin(radius / 2) ** 2,), "bound": np.sin(radius), "dimensions": 2 if radius else 0}


def _as_plain_light(piece: Piece, matrix: np.ndarray) -> Outline | None:
    """An unsheared rectangle, a round disk or a round sphere, which have better samplers than other objects."""
    linear, centre = matrix[:3, :3], matrix[:3, 3]
    sides = np.linalg.norm(linear, axis=0)
    x, y, z = (linear / sides).T
    width, height, depth = sides.tolist()
    if abs(x @ y) > 1e-9:
        return None
    axes = np.array([x, y, frames.unit(np.linalg.inv(linear)[2])])
    if piece.is_rectangle:
        return Outline(records.RECTANGLE, centre, axes, (width, height, 0), 4 * width * height)
    if abs(width / height - 1) > 1e-9:
        return None
    if piece.kind == shapes.DISK:
        return Outline(records.DISK, centre, axes, (width, width, 0), np.pi * width**2)
    if piece.kind == shapes.SPHERE and max(abs(x @ z), abs(y @ z), abs(width / depth - 1)) < 1e-9:
        return Outline(records.SPHERE, centre, np.eye(3), (width, width, width), np.pi * width**2)
    return None
