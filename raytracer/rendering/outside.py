"""The kinds in a scene that are not built in. A checkpoint must notice when their code changes."""

from typing import Any

from raytracer.geometry.pieces import pieces_of
from raytracer.lights.sections import DistantLight, Lamp
from raytracer.scene.lights import LIGHTS
from raytracer.scene.loading import Scene
from raytracer.scene.objects import OBJECTS
from raytracer.scene.reflectance import brdf_of


def outside_code(scene: Scene) -> list[object]:
    """Their kernels' fingerprints, and the shapes that their Python gives; nothing for a scene of built-in kinds."""
    description = scene.description
    palette = scene.palette()
    found: list[object] = []
    kinds: set[Any] = set()
    for material in {material for _, material in description.used_materials()}:
        if model := brdf_of(material, palette):
            kinds.add(model.kind)
    for light in description.lights:
        if isinstance(light, Lamp | DistantLight) and not LIGHTS.is_built_in(type(light)):
            body = light.body(scene.files)
            kinds.add(body.emitter)
            found.append([body.centre, body.axes, body.half, body.measure, body.corners, body.own])
    if not all(OBJECTS.is_built_in(kind) for kind in set(map(type, description.objects))):
        for piece in pieces_of(scene):
            kinds |= {piece.shape} if piece.shape else set()
            found.append([piece.matrix, piece.mesh, piece.own])
    return found + sorted(kind.family.fingerprint(kind) for kind in kinds if kind not in kind.family.built_in)
