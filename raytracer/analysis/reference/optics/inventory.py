"""A scene's mirrors and glass, sorted into faces that beams can follow and bodies that they cannot."""

import numpy as np

from raytracer.analysis.reference.bodies import SOLID_GLASS
from raytracer.analysis.reference.errors import NoReference
from raytracer.analysis.reference.optics.blocks import NO_BLOCK, Block
from raytracer.analysis.reference.optics.faces import Face, facets, planar_face
from raytracer.analysis.reference.optics.finishes import Finish, finish_of
from raytracer.analysis.reference.world import World
from raytracer.scene.loading import Scene

MAX_FACETS = 2000  # triangles of one body


class Optics:
    def __init__(self, scene: Scene, world: World) -> None:
        self.scene = scene
        self.world = world
        self.bounds = {body: world.bounds_of(body) for body in world.optics}
        self.faces: list[Face] = []
        self.blocks: dict[int, Block] = {}
        self.refused: dict[int, str] = {}  # by body, what is said of it
        self._finishes: dict[int, Finish] = {}
        for body in world.optics:
            try:
                self._add(body)
            except NoReference as fault:
                self.refused[body] = str(fault)
        for block in list(self.blocks.values()):
            self._settle_neighbours(block)
        self.faces += [face for block in self.blocks.values() for face in block.faces]
        self.corners = np.array([face.corners for face in self.faces]).reshape(-1, 4, 3)
        self.origins = np.array([face.origin for face in self.faces]).reshape(-1, 3)
        self.normals = np.array([face.axes[2] for face in self.faces]).reshape(-1, 3)
        self.is_two_sided = np.array([face.body not in self.blocks for face in self.faces], bool)

    def refusal(self, body: int, fault: str) -> NoReference:
        """`fault` is said of the body."""
        described = self.world.bodies[body]
        return NoReference(f"light may come by the {described.optic} `{described.name}`, which {fault}")

    def _add(self, index: int) -> None:
        world = self.world
        body = world.bodies[index]
        finish = finish_of(self.scene, body)
        self._finishes[index] = finish
        shape = world.analytic.get(index)
        own = world.triangles_of(index)
        if shape is not None and not shape.is_planar:
            raise NoReference("is curved")
        if body.doubt:
            raise NoReference("is tessellated")
        if len(own) > MAX_FACETS:
            raise NoReference(f"has more than {MAX_FACETS:,} triangles")
        if not all(world.is_flat_at(triangle) for triangle in own[world.normals[own].any(axis=1)]):
            raise NoReference("is smooth-shaded")
        if body.optic != SOLID_GLASS:
            self.faces += facets(world, index, finish) if shape is None else [planar_face(world, index, finish)]
        elif shape is not None:
            raise NoReference(NO_BLOCK)
        elif finish.ior < 1:
            raise NoReference("has an `ior` below 1")
        else:
            self.blocks[index] = Block(world, index, finish)

    def _settle_neighbours(self, block: Block) -> None:
        """Forget glass that vanishes inside a block, and refuse the block if anything else reaches into it."""
        if block.body not in self.blocks:
            return
        intruders = block.intruders()
        for body in sorted(intruders):
            if self._vanishes_in(block, body):
                intruders.remove(body)
                del self.bounds[body]
                self.refused.pop(body, None)
                self.blocks.pop(body, None)
        flush = {body for face in block.faces for body in face.covers if body in self.bounds}
        if others := intruders | flush:
            del self.blocks[block.body]
            name = self.world.bodies[min(others)].name
            self.refused[block.body] = (
                f"has `{name}` reaching into it" if min(others) in intruders else f"touches `{name}`"
            )

    def _vanishes_in(self, block: Block, body: int) -> bool:
        finish = self._finishes.get(body)
        if finish is None or body not in self.bounds or not block.holds(self.bounds[body]):
            return False
        return finish.kind == SOLID_GLASS and finish.ior == block.finish.ior and bool((finish.colour == 1).all())
