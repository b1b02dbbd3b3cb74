"""A scene's objects in float64: triangles, planes and quadrics, and rays cast at them by brute force."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from raytracer.scene import frames, materials, objects
from raytracer.scene.loading import Scene

MAX_TRIANGLES = 3_000_000
_TESTS_AT_ONCE = 50_000
TOUCHING = 1e-6  # nearer than this share of the distance to the light, a point lies on a surface

_SQUARE = np.array([[[-1, -1, 0], [1, -1, 0], [1, 1, 0]], [[-1, -1, 0], [1, 1, 0], [-1, 1, 0]]], float)
_CUBE = np.concatenate(
    [np.roll((_SQUARE + np.array([0, 0, 1])) * (side, 1, side), axis, axis=2) for axis in range(3) for side in (1, -1)]
)


class NoReference(Exception):
    """No exact answer applies here. The message says why, as a clause."""


class Body(NamedTuple):
    """An object, or one part of a mesh."""

    name: str
    thing: Any
    part: Any  # of a mesh
    doubt: str  # why its shadow is not known exactly, if it is not
    centre: np.ndarray
    radius: float


class Curved(NamedTuple):
    """A plane, disk, sphere or cylinder: its unit shape and where that is put."""

    kind: str
    body: int
    matrix: np.ndarray
    inverse: np.ndarray

    def local(self, point: np.ndarray) -> np.ndarray:
        return self.inverse[:3, :3] @ (point - self.matrix[:3, 3])

    def distances(self, origin: np.ndarray, directions: np.ndarray, nearest: float) -> np.ndarray:
        """The first crossing of each ray beyond `nearest`, or infinity."""
        start = self.local(origin)
        along = directions @ self.inverse[:3, :3].T
        crossings = []
        with np.errstate(divide="ignore", invalid="ignore"):
            for height in {"plane": [0], "disk": [0], "cylinder": [-1, 1], "sphere": []}[self.kind]:
                t = (height - start[2]) / along[:, 2]
                inside = np.hypot(*(start[:2] + t[:, None] * along[:, :2]).T) <= 1
                crossings.append(np.where(inside | (self.kind == "plane"), t, np.inf))
            if self.kind in ("sphere", "cylinder"):
                axes = 3 if self.kind == "sphere" else 2
                square = (along[:, :axes] ** 2).sum(axis=1)
                middle = -(along[:, :axes] @ start[:axes]) / square
                half = np.sqrt((1 - ((start[:axes] + middle[:, None] * along[:, :axes]) ** 2).sum(axis=1)) / square)
                for t in (middle - half, middle + half):
                    crossings.append(np.where((axes == 3) | (np.abs(start[2] + t * along[:, 2]) <= 1), t, np.inf))
        return np.where(np.array(crossings) > nearest, crossings, np.inf).min(axis=0)

    def normal(self, point: np.ndarray) -> np.ndarray:
        local = self.local(point)
        if self.kind == "cylinder":
            local = local * ((1, 1, 0) if np.hypot(*local[:2]) > abs(local[2]) else (0, 0, 1))
        return frames.unit(
            (local if self.kind in ("sphere", "cylinder") else np.array([0, 0, 1])) @ self.inverse[:3, :3]
        )

    def height(self, point: np.ndarray) -> float:
        """About how far outside the surface a point is; negative inside a solid."""
        x, y, z = self.local(point)
        if self.kind in ("plane", "disk"):
            return abs(z) / float(np.linalg.norm(self.inverse[2, :3]))
        outside = max(np.hypot(x, y), abs(z)) if self.kind == "cylinder" else np.linalg.norm([x, y, z])
        if outside < 0.5:
            return -np.inf
        return float((1 - 1 / outside) * (point - self.matrix[:3, 3]) @ self.normal(point))


class Hit(NamedTuple):
    position: np.ndarray
    normal: np.ndarray  # of the front face
    body: int
    triangle: int  # or −1


class World:
    def __init__(self, scene: Scene) -> None:
        self.bodies: list[Body] = []
        self.curved: list[Curved] = []
        self._pieces: list[np.ndarray] = []
        self._count = 0
        for name, thing in zip(scene.description.names("objects"), scene.description.objects, strict=True):
            self._add(scene, name, thing)
        self.triangles = np.concatenate([np.empty((0, 3, 3)), *self._pieces])
        self.owners = np.repeat(np.arange(len(self._pieces)), [len(piece) for piece in self._pieces])
        self.doubtful = np.array([bool(body.doubt) for body in self.bodies], bool)
        self.centres = self.triangles.mean(axis=1)
        self.radii = np.linalg.norm(self.triangles - self.centres[:, None], axis=2).max(axis=1)
        self.normals = np.cross(*np.moveaxis(self.triangles[:, 1:] - self.triangles[:, :1], 1, 0))
        self.normals /= np.maximum(np.linalg.norm(self.normals, axis=1, keepdims=True), 1e-300)
        self.curved_centres = np.array([self.bodies[shape.body].centre for shape in self.curved]).reshape(-1, 3)
        self.curved_radii = np.array([self.bodies[shape.body].radius for shape in self.curved])
        self.size = max((body.radius for body in self.bodies if body.radius < np.inf), default=1.0)
        self._pieces.clear()

    def _add(self, scene: Scene, name: str, thing: Any) -> None:
        material = scene.description.material_of(thing)
        matrix = thing.matrix
        pane = f"light passes through the pane `{name}`"
        doubt = pane if isinstance(material, materials.Glass) and material.thin else ""
        if isinstance(thing, objects.Mesh):
            for part in scene.files.model(thing).parts:
                thin = material is None and part.material and part.material.kind == "glass" and part.material.thin
                corners = part.mesh.vertices[part.mesh.faces]
                self._add_triangles(name, thing, part, pane if thin else doubt, corners, matrix @ part.matrix)
        elif thing.type in ("box", "rectangle"):
            self._add_triangles(name, thing, None, doubt, _CUBE if thing.type == "box" else _SQUARE, matrix)
        else:
            if getattr(thing, "tessellation", None):
                doubt = f"`{name}` is tessellated"
            stretch = float(np.linalg.norm(matrix[:3, :3], 2))
            radius = {"plane": np.inf, "cylinder": stretch * 2**0.5}.get(thing.type, stretch)
            self.curved.append(Curved(thing.type, len(self.bodies), matrix, np.linalg.inv(matrix)))
            self.bodies.append(Body(name, thing, None, doubt, matrix[:3, 3], radius))
            self._pieces.append(np.empty((0, 3, 3)))

    def _add_triangles(
        self, name: str, thing: Any, part: Any, doubt: str, corners: np.ndarray, matrix: np.ndarray
    ) -> None:
        self._count += len(corners)
        if self._count > MAX_TRIANGLES:
            raise NoReference(f"the scene has more than {MAX_TRIANGLES:,} triangles")
        if len(corners):
            placed = frames.moved(matrix, corners)[:, :: 1 if np.linalg.det(matrix) > 0 else -1]
            low, high = placed.min(axis=(0, 1)), placed.max(axis=(0, 1))
            self.bodies.append(Body(name, thing, part, doubt, (low + high) / 2, float(np.linalg.norm(high - low) / 2)))
            self._pieces.append(placed)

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
        distances, which = np.full(len(directions), np.inf), np.full(len(directions), -1)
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
        for shape in self.curved:
            if abs(shape.height(origin)) > nearest or self.doubtful[shape.body] or shape.kind in ("sphere", "cylinder"):
                stopped = shape.distances(origin, directions, 100 * nearest) < reach
                self.trust(np.full(int(stopped.any()), shape.body))
                hidden |= stopped
        return hidden

    def cast(self, origin: np.ndarray, direction: np.ndarray, ignored: Sequence[int] = ()) -> Hit | None:
        """The first surface along a ray, of any body but those `ignored`."""
        wanted = np.flatnonzero(~np.isin(self.owners, ignored))
        (distance,), (triangle,) = self._crossings(origin, direction[None], 0, wanted)
        winner = None
        for shape in self.curved:
            if shape.body not in ignored and (t := shape.distances(origin, direction[None], 0)[0]) < distance:
                distance = t
                winner = shape
        if distance == np.inf:
            return None
        position = origin + distance * direction
        if winner:
            return Hit(position, winner.normal(position), winner.body, -1)
        return Hit(position, self.normals[triangle], int(self.owners[triangle]), int(triangle))
