"""Exact direct light in float64, worked out from the scene's description alone.

>>> from raytracer.scene.loading import scene_from_dict
>>> scene = scene_from_dict({"lights": [{"type": "rectangle", "position": [0, 1, 0], "size": [1, 1]}]})
>>> Reference(scene).irradiance([0, 0, 0], [0, 1, 0]).value.round(6)
array([0.752275, 0.752275, 0.752275])
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from raytracer.analysis.reference.clipping import Window, circle
from raytracer.analysis.reference.emission import emitted_rgb
from raytracer.analysis.reference.receivers import CLIPPING, CLOSED_FORM, QUADRATURE, Receiver
from raytracer.analysis.reference.sources import Source, source_of
from raytracer.analysis.reference.world import TOUCHING, Body, Hit, NoReference, World
from raytracer.scene import colours, frames, materials
from raytracer.scene.files import sections_of
from raytracer.scene.loading import Scene

__all__ = ["Exact", "NoReference", "Reference", "is_spectral"]

LOOSEST = 5e-5  # a quadrature whose error estimate stays above this share is no reference
MAX_EMISSIVE_TRIANGLES = 64
_DEFAULT_MATERIAL = materials.Lambertian.model_construct(type="lambertian", diffuse=(0.7, 0.7, 0.7))


class Exact(NamedTuple):
    value: np.ndarray  # linear sRGB
    uncertainty: float  # of quadrature; 0 for a closed form
    method: str


def is_spectral(scene: Scene) -> bool:
    """Whether the renderer may integrate this scene over wavelength."""
    description = scene.description
    if description.render.spectral != "auto":
        return bool(description.render.spectral)
    return any(
        isinstance(section, colours.Spectral)
        or (isinstance(section, materials.Tabulated) and scene.files.table(section).is_spectral)
        for _, section in sections_of(description)
    )


class Reference:
    """Exact answers for one scene. Its methods raise `NoReference` where there is none, saying why."""

    def __init__(self, scene: Scene, *, shadows: bool | None = None, world: World | None = None) -> None:
        """`world` may come from another reference whose scene has the same objects."""
        self.scene = scene
        self.shadows = scene.description.render.shadows if shadows is None else shadows
        self._world = world

    @property
    def world(self) -> World:
        if self._world is None:
            self._world = World(self.scene)
        return self._world

    @cached_property
    def _sources(self) -> list[Source]:
        description = self.scene.description
        if description.is_classic:
            raise NoReference("`lighting: classic` is not physical")
        if description.render.bounces != 0 and description.objects:
            raise NoReference("light that bounces has no closed form")
        return [source_of(self.scene, light) for light in description.lights] + list(self._emissive_sources())

    def require(self) -> None:
        """Raise now if no point of this scene can have an exact answer."""
        _ = self._sources

    def irradiance(self, position: ArrayLike, normal: ArrayLike) -> Exact:
        """What a meter reads."""
        receiver = Receiver(self.world, np.array(position, float), frames.unit(normal), self.shadows)
        receiver.total += np.pi * self._ambient
        return self._gathered(receiver)

    def radiance(self, origin: ArrayLike, direction: ArrayLike) -> Exact:
        """What the first surface along a ray sends back. The glow of any light that the ray crosses is left out."""
        to_viewer = -frames.unit(direction)
        hit = self.world.cast(np.array(origin, float), -to_viewer)
        if hit is None:
            raise NoReference("the ray meets no surface")
        body = self.world.bodies[hit.body]
        material = self._plain_material(body, hit)
        from_front = hit.normal @ to_viewer > 0
        receiver = Receiver(self.world, hit.position, hit.normal if from_front else -hit.normal, self.shadows)
        self._give_brdf(receiver, body, material, to_viewer)
        if material.emissive is not None and from_front:
            receiver.total += emitted_rgb(self.scene, material.emissive)
        if self._ambient.any():
            share = material.ambient or (None if material.given("base_color") else getattr(material, "diffuse", None))
            if not isinstance(share, tuple | str):
                raise NoReference(f"the ambient share of `{body.name}` is not a plain colour")
            receiver.total += emitted_rgb(self.scene, share) * self._ambient
        return self._gathered(receiver)

    @cached_property
    def _ambient(self) -> np.ndarray:
        return emitted_rgb(self.scene, self.scene.description.ambient)

    def _gathered(self, receiver: Receiver) -> Exact:
        for source in self._sources:
            source(receiver)
        if not receiver.uncertainty <= LOOSEST * np.abs(receiver.total).max():
            raise NoReference("quadrature does not settle on this light")
        method = next(method for method in (QUADRATURE, CLIPPING, CLOSED_FORM) if method in receiver.methods)
        return Exact(receiver.total, receiver.uncertainty, method)

    def _plain_material(self, body: Body, hit: Hit) -> Any:
        material = self.scene.description.material_of(body.thing)
        if material is None and body.part and (body.part.material or body.part.mesh.colours is not None):
            raise NoReference(f"`{body.name}` takes its material from its file")
        material = material or _DEFAULT_MATERIAL
        if material.type in ("mirror", "glass"):
            raise NoReference(f"`{body.name}` is {material.type}")
        paints = [getattr(material, key) for key in material.model_fields_set]
        mapped = any(isinstance(paint, colours.Mapped | colours.LightMap) for paint in paints)
        if mapped or colours.VERTEX_COLOURS in paints or body.thing.light_map:
            raise NoReference(f"`{body.name}` has a texture or a map")
        if body.doubt or (body.part and body.thing.shading != "flat" and not self._is_flat_at(body, hit)):
            raise NoReference(body.doubt or f"`{body.name}` is smooth-shaded")
        return material

    def _is_flat_at(self, body: Body, hit: Hit) -> bool:
        """Whether smooth shading leaves this triangle its own normal."""
        world = self.world
        mesh = body.part.mesh
        own = np.flatnonzero(world.owners == hit.body)
        if mesh.normals is not None:
            face = mesh.faces[hit.triangle - own[0]]
            flat = frames.unit(np.cross(*(mesh.vertices[face[1:]] - mesh.vertices[face[0]]).astype(float)))
            return bool(np.abs(np.cross(mesh.normals[face], flat)).max() < 1e-6)
        touches = (world.triangles[own][:, :, None] == world.triangles[hit.triangle]).all(axis=3).any(axis=(1, 2))
        cosines = world.normals[own[touches]] @ hit.normal
        return bool(((cosines > 1 - 1e-12) | (cosines < 0.1)).all())

    def _give_brdf(self, receiver: Receiver, body: Body, material: Any, to_viewer: np.ndarray) -> None:
        from raytracer.scene.reflectance import brdf_of

        model = brdf_of(self.scene, material)
        axes = frames.axes(receiver.normal)
        if not model.is_isotropic:
            north = body.thing.north and body.thing.turning[:3, :3] @ body.thing.north
            if north is None or frames.are_parallel(north, receiver.normal):
                raise NoReference(f"`{body.name}` is anisotropic and has no `north` across it")
            west = frames.unit(np.cross(receiver.normal, north))
            axes = np.array([np.cross(west, receiver.normal), west, receiver.normal])
        viewer = axes @ to_viewer
        if material.type == "lambertian" and isinstance(material.diffuse, tuple | str):
            receiver.matte = emitted_rgb(self.scene, material.diffuse) / np.pi
        elif material.type == "lambertian":
            receiver.matte = model.evaluate(0, 0, 0, 0)
        else:
            receiver.matte = None
            receiver.glossy = lambda to_light: model.evaluate_directions(viewer, to_light @ axes.T)
        if self._has_tinted_spectra and (model.is_spectral or np.ptp(model.evaluate(30, 0, 30, 180)) > 0):
            raise NoReference("a coloured light meets a coloured surface in a spectral scene")

    @cached_property
    def _has_tinted_spectra(self) -> bool:
        description = self.scene.description
        emitted: list[Any] = [description.ambient, *(light.color for light in description.lights)]
        emitted += [material.emissive for _, material in description.used_materials() if material.emissive]
        tinted = any(not isinstance(colour, tuple) or len(set(colour)) > 1 for colour in emitted)
        textured = any(getattr(light, "texture", None) for light in description.lights)
        return (tinted or textured) and is_spectral(self.scene)

    def _emissive_sources(self) -> Iterator[Source]:
        for index, body in enumerate(self.world.bodies):
            material = self.scene.description.material_of(body.thing)
            if material is None and body.part and body.part.material and any(body.part.material.emissive.colour):
                raise NoReference(f"`{body.name}` glows with a material from its file")
            if material is None or material.emissive in (None, (0, 0, 0)):
                continue
            triangles = self.world.triangles[self.world.owners == index]
            is_even = not isinstance(material.emissive, colours.Mapped) and material.emissive != colours.VERTEX_COLOURS
            is_round = body.thing.type in ("disk", "sphere") and not body.doubt and not body.thing.transform
            if not is_even or not (is_round or 0 < len(triangles) <= MAX_EMISSIVE_TRIANGLES):
                raise NoReference(f"`{body.name}` glows, and is not a simple, even shape")
            yield _Glowing(body, triangles, emitted_rgb(self.scene, material.emissive))


@dataclass
class _Glowing:
    """An emissive object as a light."""

    body: Body
    triangles: np.ndarray
    radiance: np.ndarray

    def __call__(self, receiver: Receiver) -> None:
        offset = self.body.centre - receiver.position
        windows = []
        distance = float(np.linalg.norm(offset))
        radius = self.body.radius
        if self.body.thing.type == "sphere" and distance > radius * (1 + TOUCHING):
            # On the plane that touches its front, so that it does not hide itself.
            depth = distance - radius
            outline = circle() * radius * depth / np.sqrt(distance**2 - radius**2)
            windows.append(Window(offset * depth / distance, frames.axes(offset), outline))
            world = receiver.world
            gaps = np.linalg.norm(world.centres - self.body.centre, axis=1) - world.radii
            flat_gaps = np.abs(np.einsum("ij,ij->i", world.centres - self.body.centre, world.normals))
            others = [shape for shape in world.curved if world.bodies[shape.body] is not self.body]
            if (np.maximum(gaps, flat_gaps) < 1.5 * radius).any() or any(
                abs(shape.height(self.body.centre)) < 1.5 * radius for shape in others
            ):
                raise NoReference(f"`{self.body.name}` glows, and another object is close beside it")
        elif self.body.thing.type == "disk":
            axes = self.body.thing.matrix[:3, :3].T / radius
            if offset @ axes[2] < -TOUCHING * distance:
                windows.append(Window(offset, axes, circle() * radius))
        for corners in self.triangles:
            front = np.cross(*(corners[1:] - corners[0]))
            middle = corners.mean(axis=0)
            if front @ (receiver.position - middle) > TOUCHING * distance * np.linalg.norm(front):
                axes = frames.axes(front)
                windows.append(Window(middle - receiver.position, axes, (corners - middle) @ axes[:2].T))
        receiver.add_windows(receiver.trim(windows), self.radiance)
