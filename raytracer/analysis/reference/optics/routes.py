"""Every route by which mirrors and glass may bring light to one receiver."""

from typing import Any

import numpy as np
import shapely

from raytracer.analysis.reference.bodies import PANE
from raytracer.analysis.reference.bounds import FAR
from raytracer.analysis.reference.clipping import FaceShadows, Shadows
from raytracer.analysis.reference.errors import NoReference
from raytracer.analysis.reference.glowing import GlowingBody
from raytracer.analysis.reference.light import LIGHT_REFERENCES, LightReference, LocalLightReference
from raytracer.analysis.reference.optics.beams import FAINT, Beam
from raytracer.analysis.reference.optics.faces import Face
from raytracer.analysis.reference.optics.inventory import Optics
from raytracer.analysis.reference.optics.passages import TOO_MANY, Entrance, Passage
from raytracer.analysis.reference.receivers import Receiver
from raytracer.analysis.reference.regions import intersection, without_slivers
from raytracer.analysis.reference.windows import SQUARE, TOUCHING, Window
from raytracer.scene import frames

MOST_SURFACES = 64
MAX_BEAMS = 3000
MAX_PASSAGES = 250
_CORNERS_PER_BEAM = 100  # a round outline takes as long as many plain ones
Source = LightReference | GlowingBody


class Routes:
    """Making one finds the routes, and raises `NoReference` if light may come by any that cannot be followed."""

    def __init__(self, optics: Optics, sources: list[Source], receiver: Receiver) -> None:
        self.optics = optics
        self.world = optics.world
        self.sources = sources
        self.receiver = receiver
        self.beams: list[tuple[Beam, Source]] = []
        self.passages: list[tuple[Entrance, Passage, Source]] = []
        self._beam_count = 0
        offsets = [source.bounds.centre - receiver.position for source in sources if _is_local(source)]
        self.touching = TOUCHING * max([self.world.size, *(float(np.linalg.norm(offset)) for offset in offsets)])
        self._require_clear_of_optics()
        self._follow(Beam(receiver, receiver.position))
        for source in {source for _, source in self.beams} | {source for _, _, source in self.passages}:
            _require_built_in(source)

    def illuminate(self) -> None:
        receiver = self.receiver
        for beam, source in self.beams:
            image = beam.image()
            source.illuminate(image)
            receiver.add_from(image)
        for entrance, passage, source in self.passages:
            receiver.add_from(entrance.gather(passage, source.illuminate, np.abs(receiver.total).max()))

    def _require_clear_of_optics(self) -> None:
        """A point on a face has no side, unless it looks straight away from it."""
        position = self.receiver.position
        normal = self.receiver.normal
        for block in self.optics.blocks.values():
            gaps = np.abs(block.local(position)) - block.halves
            outwards = block.axes[gaps.argmax()] * np.sign(block.local(position)[gaps.argmax()])
            if gaps.max() < -self.touching or (gaps.max() <= self.touching and outwards @ normal < 1 - 1e-9):
                raise NoReference(
                    f"the point lies inside the glass `{block.name}`, or on it and turned from its normal"
                )
        heights = np.einsum("ij,ij->i", self.optics.origins - position, self.optics.normals)
        for index in np.flatnonzero(np.abs(heights) <= 100 * self.touching):
            face = self.optics.faces[index]
            # Rays pass an exact shape that is this close to their start.
            margin = self.touching * (100 if face.body in self.world.analytic else 1)
            place = face.local(position)
            is_over = face.region is None or face.region.distance(shapely.points(place[:2])) <= margin
            cosine = face.axes[2] @ normal
            looks_away = abs(cosine) > 1 - 1e-9 and place[2] * cosine > -1e-3 * self.touching
            if abs(place[2]) <= margin and is_over and not looks_away and face.body not in self.optics.blocks:
                raise NoReference(f"the point lies on `{face.name}`, and is turned from its normal")

    def _follow(self, beam: Beam) -> None:
        for body in self._refused_in(beam):
            if beam.opening or not self._is_hidden(body):
                raise self.optics.refusal(body, self.optics.refused[body])
        if beam.opening:
            self.beams += [(beam, source) for source in self._sources_in(beam)]
        for face in self._faces_in(beam):
            self._meet(beam, face)

    def _sources_in(self, beam: Beam) -> list[Source]:
        return [
            source
            for source in self.sources
            if beam.may_meet(source.bounds, TOUCHING * float(np.linalg.norm(source.bounds.centre - beam.eye)))
        ]

    def _refused_in(self, beam: Beam) -> list[int]:
        return [
            body
            for body in self.optics.refused
            if beam.may_meet(self.optics.bounds[body], -TOUCHING * min(self.world.bodies[body].radius, self.world.size))
        ]

    def _faces_in(self, beam: Beam) -> list[Face]:
        optics = self.optics
        normals, starts = beam.planes
        may_meet = (((optics.corners - beam.eye) @ normals.T).max(axis=1) > starts).all(axis=1)
        heights = np.einsum("ij,ij->i", beam.eye - optics.origins, optics.normals)
        faces_eye = (heights > self.touching) | ((heights < -self.touching) & optics.is_two_sided)
        faces = [optics.faces[index] for index in np.flatnonzero(may_meet & faces_eye)]
        return [face for face in faces if not beam.faces or face is not beam.faces[-1]]

    def _is_hidden(self, index: int) -> bool:
        """Whether other objects are known to hide all of a body from the receiver."""
        receiver = self.receiver
        body = self.world.bodies[index]
        offset = body.centre - receiver.position
        distance = float(np.linalg.norm(offset))
        if distance <= 1.01 * body.radius:
            return False
        depth = distance - body.radius
        outline = SQUARE * body.radius * depth / np.sqrt(distance**2 - body.radius**2)
        window = Window(offset * depth / distance, frames.axes(offset), outline)
        window.keep_above(receiver.normal)
        try:
            Shadows(self.world, receiver.position, receiver.normal, window).cut_out()
        except NoReference:
            return False
        return window.region.is_empty

    def _meet(self, beam: Beam, face: Face) -> None:
        window = face.seen_from(beam.eye)
        if beam.opening is None:
            window.keep_above(beam.normal)
        shadows = FaceShadows(self.world, beam.eye, beam.normal, window, beam.opening, face.own_triangles)
        shadows.keep_within_opening()
        distance = float(np.linalg.norm(window.centre))
        region = without_slivers(window.region, distance)
        if region.is_empty:
            return
        self._beam_count += 1 + shapely.get_num_coordinates(region) // _CORNERS_PER_BEAM
        if self._beam_count > MAX_BEAMS or len(beam.faces) >= MOST_SURFACES:
            raise self.optics.refusal(face.body, "gives too many images")
        block = self.optics.blocks.get(face.body)
        if block is None and not any(map(self._leads_anywhere, _onwards(beam, face, region))):
            return
        shadows.cut_out()
        region = without_slivers(block.uncovered(face, window.region) if block else window.region, distance)
        if region.is_empty:
            return
        if block:
            self._enter(Entrance(beam, block, face, region))
        else:
            self._require_bare(face, region, distance)
        for onwards in _onwards(beam, face, region):
            self._follow(onwards)

    def _leads_anywhere(self, beam: Beam) -> bool:
        return bool(self._sources_in(beam) or self._faces_in(beam) or self._refused_in(beam))

    def _require_bare(self, face: Face, region: Any, distance: float) -> None:
        for body, cover in face.covers.items():
            if not without_slivers(intersection(region, cover), distance).is_empty:
                raise self.optics.refusal(face.body, f"lies in the same plane as `{self.world.bodies[body].name}`")

    def _enter(self, entrance: Entrance) -> None:
        try:
            self._add_passages(entrance)
        except NoReference as fault:
            raise self.optics.refusal(entrance.block.body, str(fault)) from None

    def _add_passages(self, entrance: Entrance) -> None:
        """Raises `NoReference` with what is said of the block."""
        block = entrance.block
        for body, bounds in self.optics.bounds.items():
            if body != block.body and (entrance.may_leak_to(bounds) or entrance.passages_to(bounds)):
                raise NoReference(f"may exchange light with `{self.world.bodies[body].name}`")
        for source in self.sources:
            if _is_local(source) and block.gap_to(source.bounds) <= block.margin:
                raise NoReference("has a light inside it, or very near")
            if entrance.may_leak_to(source.bounds):
                raise NoReference("lets light in at its edges, as its `ior` is below √2")
            passages = entrance.passages_to(source.bounds)
            if passages and isinstance(source, LocalLightReference) and not source.falloff.is_inverse_square:
                raise NoReference("bends the rays of a light whose `falloff` is not physical")
            self.passages += [(entrance, passage, source) for passage in passages]
        if len(self.passages) > MAX_PASSAGES:
            raise NoReference(TOO_MANY)


def _onwards(beam: Beam, face: Face, region: Any) -> list[Beam]:
    """The beams that leave a region of a face without entering a solid."""
    beams = [beam.reflected(face, region)]
    beams += [beam.through_pane(face, region)] if face.finish.kind == PANE else []
    return [each for each in beams if each.greatest_share > FAINT]


def _is_local(source: Source) -> bool:
    return bool(np.abs([source.bounds.centre, *source.bounds.half_axes]).max() < FAR / 2)


def _require_built_in(source: Source) -> None:
    """A reference from outside the package may test its own shadows, unaware that it lights an image."""
    if isinstance(source, LightReference) and not LIGHT_REFERENCES.is_built_in(LIGHT_REFERENCES[source.light.type]):
        raise NoReference(f"a light of type `{source.light.type}` has no float64 reference by way of mirrors and glass")
