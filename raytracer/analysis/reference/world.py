"""A scene's objects in float64: triangles and analytic shapes, and rays cast at them by brute force."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from raytracer.analysis.reference.bodies import Body
from raytracer.analysis.reference.errors import NoReference
from raytracer.analysis.reference.materials import is_pane
from raytracer.analysis.reference.shape import AnalyticShapeReference, Piece, TriangulatedReference, shape_reference
from raytracer.analysis.reference.windows import TOUCHING
from raytracer.scene import frames
from raytracer.scene.loading import Scene

MAX_TRIANGLES = 3_000_000
_TESTS_AT_ONCE = 50_000


class Hit(NamedTuple):
    position: np.ndarray
    normal: np.ndarray  # of the front face
    body: int
    triangle: int  # or −1


class World:
    def __init__(self, scene: Scene) -> None:
        self.bodies: list[Body] = []
        self.analytic: dict[int, AnalyticShapeReference] = {}  # by body
        self._triangles_by_body: list[np.ndarray] = []
        self._triangle_count = 0
        for name, thing in zip(scene.description.names("objects"), scene.description.objects, strict=True):
            self._add(scene, name, thing)
        self.triangles = np.concatenate([np.empty((0, 3, 3)), *self._triangles_by_body])
        self.owners = np.repeat(np.arange(len(self._triangles_by_body)), [len(own) for own in self._triangles_by_body])
        self.doubtful = np.array([bool(body.doubt) for body in self.bodies], bool)
        self.centres = self.triangles.mean(axis=1)
        self.radii = np.linalg.norm(self.triangles - self.centres[:, None], axis=2).max(axis=1)
        self.normals = np.cross(*np.moveaxis(self.triangles[:, 1:] - self.triangles[:, :1], 1, 0))
        self.normals /= np.maximum(np.linalg.norm(self.normals, axis=1, keepdims=True), 1e-300)
        self.analytic_bodies = np.array(list(self.analytic), int)
        self.analytic_centres = np.array([shape.centre for shape in self.analytic.values()]).reshape(-1, 3)
        self.analytic_radii = np.array([shape.radius for shape in self.analytic.values()])
        self.size = max((body.radius for body in self.bodies if body.radius < np.inf), default=1.0)
        self._triangles_by_body.clear()

    def _add(self, scene: Scene, name: str, thing: Any) -> None:
        def doubt_about(part: Any) -> str:
            return f"light passes through the pane `{name}`" if is_pane(scene, thing, part) else ""

        shape = shape_reference(scene, thing)
        if isinstance(shape, TriangulatedReference):
            for piece in shape.pieces():
                self._add_triangles(name, thing, piece, doubt_about(piece.part))
        elif isinstance(shape, AnalyticShapeReference):
            doubt = f"`{name}` is tessellated" if getattr(thing, "tessellation", None) else doubt_about(None)
            self.analytic[len(self.bodies)] = shape
            self.bodies.append(Body(name, thing, None, doubt, shape.centre, shape.radius))
            self._triangles_by_body.append(np.empty((0, 3, 3)))
        else:
            raise TypeError(f"{type(shape).__name__} must be a TriangulatedReference or an AnalyticShapeReference")

    def _add_triangles(self, name: str, thing: Any, piece: Piece, doubt: str) -> None:
        self._triangle_count += len(piece.corners)
        if self._triangle_count > MAX_TRIANGLES:
            raise NoReference(f"the scene has more than {MAX_TRIANGLES:,} triangles")
        if len(piece.corners):
            placed = frames.moved(piece.matrix, piece.corners)[:, :: 1 if np.linalg.det(piece.matrix) > 0 else -1]
            low = placed.min(axis=(0, 1))
            high = placed.max(axis=(0, 1))
            radius = float(np.linalg.norm(high - low) / 2)
            self.bodies.append(Body(name, thing, piece.part, doubt, (low + high) / 2, radius))
            self._triangles_by_body.append(placed)

    def trust(self, bodies: np.ndarray) -> None:
        """Refuse if any of these bodies casts a shadow that is not known exactly."""
        for body in bodies[self.doubtful[bodies]]:
            raise NoReference(self.bodies[body].doubt)

    def _crossings(
        self, origin: np.ndarray, directions: np.ndarray, nearest: float, near: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each unit direction, the distance to the first of the `near` triangles, and which it is."""
        offsets = self.centres[near] - origin
        axis = directions.mean(axis=0)
        spread = np.linalg.norm(directions - axis, axis=1).max()
        lengths = np.linalg.norm(offsets, axis=1)
        apart = np.linalg.norm(offsets - lengths[:, None] * axis, axis=1)
        near = near[apart <= spread * lengths + 2.01 * self.radii[near]]
        distances = np.full(len(directions), np.inf)
        which = np.full(len(directions), -1)
        if len(directions) > 1 and len(near) * len(directions) > _TESTS_AT_ONCE:
            # Narrower bundles of rays pass near fewer triangles.
            for half in np.array_split(np.argsort(directions[:, np.ptp(directions, axis=0).argmax()]), 2):
                distances[half], which[half] = self._crossings(origin, directions[half], nearest, near)
        elif len(near):
            corners = self.triangles[near] - origin
            signs = np.cross(corners, np.roll(corners, -1, axis=1)) @ directions.T
            inside = (signs >= 0).all(axis=1) | (signs <= 0).all(axis=1)
            heights = np.einsum("ij,ij->i", corners[:, 0], self.normals[near])
            with np.errstate(divide="ignore", invalid="ignore"):
                t = heights[:, None] / (self.normals[near] @ directions.T)
            t = np.where(inside & (t > 0) & (np.abs(heights) > nearest)[:, None], t, np.inf)
            distances = t.min(axis=0)
            which = near[t.argmin(axis=0)]
        return distances, which

    def blocked(self, origin: np.ndarray, directions: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """Whether each ray meets something short of its distance."""
        nearest = TOUCHING * (distances.min() if np.isfinite(distances.min()) else self.size)
        reach = distances * (1 - TOUCHING)
        first, which = self._crossings(origin, directions, nearest, np.arange(len(self.owners)))
        hidden = first < reach
        self.trust(self.owners[which[hidden]])
        for body, shape in self.analytic.items():
            if not shape.is_planar or shape.height(origin) > nearest or self.doubtful[body]:
                stopped = shape.distances(origin, directions, 100 * nearest) < reach
                self.trust(np.full(int(stopped.any()), body))
                hidden |= stopped
        return hidden

    def cast(self, origin: np.ndarray, direction: np.ndarray, ignored: Sequence[int] = ()) -> Hit | None:
        """The first surface along a ray, of any body but those `ignored`."""
        wanted = np.flatnonzero(~np.isin(self.owners, ignored))
        (distance,), (triangle,) = self._crossings(origin, direction[None], 0, wanted)
        winner = None
        for body, shape in self.analytic.items():
            if body not in ignored and (t := shape.distances(origin, direction[None], 0)[0]) < distance:
                distance = t
                winner = body
        if distance == np.inf:
            return None
        position = origin + distance * direction
        if winner is not None:
            return Hit(position, self.analytic[winner].normal(position), winner, -1)
        return Hit(position, self.normals[triangle], int(self.owners[triangle]), int(triangle))

    def is_flat_at(self, hit: Hit) -> bool:
        """Whether smooth shading leaves this triangle its own normal."""
        mesh = self.bodies[hit.body].part.mesh
        own = np.flatnonzero(self.owners == hit.body)
        if mesh.normals is not None:
            face = mesh.faces[hit.triangle - own[0]]
            flat = frames.unit(np.cross(*(mesh.vertices[face[1:]] - mesh.vertices[face[0]]).astype(float)))
            return bool(np.abs(np.cross(mesh.normals[face], flat)).max() < 1e-6)
        touches = (self.triangles[own][:, :, None] == self.triangles[hit.triangle]).all(axis=3).any(axis=(1, 2))
        cosines = self.normals[own[touches]] @ hit.normal
        return bool(((cosines > 1 - 1e-12) | (cosines < 0.1)).all())
