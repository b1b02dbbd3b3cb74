"""What the camera sees of each object: which side, where, and how finely.

A map holds one side of a surface. A face in view takes the side that is seen. The others follow their sheet of
connected faces, which takes the side met by rays that wander on from the camera: a ball's outside, a room's inside.
"""

from collections import defaultdict

import numpy as np

from raytracer.baking.casting import Caster, Hits
from raytracer.baking.triangles import Triangles, dots, lengths, sums, units
from raytracer.geometry.pieces import material_kind, pieces_of
from raytracer.geometry.sections import Piece
from raytracer.rendering.camera import half_view
from raytracer.scene.loading import Scene

GRID = 256  # rays across and down the picture
WANDERING_STEPS = 3
LATER_VOTE = 1e-3  # of each step, against the one before
ROUND = 0.01  # a sheet that holds this much volume, for its area, has an outside


class Survey:
    """Faces are numbered through the whole scene. A mesh has one for each triangle, and an exact shape one in all."""

    def __init__(self, scene: Scene, threads: int) -> None:
        self.cast = Caster(scene, threads)
        self.camera = scene.description.camera
        self.image = scene.description.image
        pieces = pieces_of(scene)
        self.pieces: dict[int, list[Piece]] = defaultdict(list)
        for piece in pieces:
            self.pieces[piece.owner].append(piece)
        self.triangles = {owner: Triangles.of(own) for owner, own in self.pieces.items() if own[0].mesh is not None}
        counts = [len(self.triangles[owner].corners) if owner in self.triangles else 1 for owner in self.pieces]
        ends = np.cumsum(counts)
        self.faces = {o: slice(end - count, end) for o, count, end in zip(self.pieces, counts, ends, strict=True)}
        self.fronts = np.zeros((ends[-1], 3))
        for owner, triangles in self.triangles.items():
            self.fronts[self.faces[owner]] = triangles.area_vectors
        # By piece, with a last entry for a miss.
        self.owners = np.array([piece.owner for piece in pieces] + [-1])
        self.first_faces = np.array([self.faces[piece.owner].start + piece.first_triangle for piece in pieces] + [0])
        self.is_mesh = np.array([piece.mesh is not None for piece in pieces] + [False])
        kinds = np.array([material_kind(piece) for piece in pieces] + [""])
        self.scatters = ~np.isin(kinds, ["glass", "mirror", ""])

        across = (np.arange(GRID) + 0.5) / GRID * 2 - 1
        film = np.stack(np.meshgrid(across, across), axis=-1).reshape(-1, 2) * half_view(self.camera, self.image)
        self.points, hits = self._look(film)
        self.seen_owners = self.owners[hits.piece]
        self.sides = self._choose_sides(hits)

    def seen(self, owner: int) -> np.ndarray:
        """Points of an object, spread evenly over the picture."""
        return self.points[self.seen_owners == owner]

    def pixel_size(self, points: np.ndarray) -> np.ndarray:
        distances = np.ones(len(points)) if self.camera.height else lengths(points - self.camera.position)
        return distances * 2 * half_view(self.camera, self.image)[1] / self.image.height

    def is_from_behind(self, hits: Hits) -> np.ndarray:
        """Whether each ray met the side of an opaque surface that is not baked."""
        faces, sides = self._faces_met(hits)
        return (hits.piece >= 0) & (sides != self.sides[faces])

    def _faces_met(self, hits: Hits) -> tuple[np.ndarray, np.ndarray]:
        is_mesh = self.is_mesh[hits.piece]
        faces = self.first_faces[hits.piece] + hits.primitive * is_mesh
        return faces, np.where(np.where(is_mesh, dots(hits.normal, self.fronts[faces]) > 0, hits.is_front), 1, -1)

    def _look(self, film: np.ndarray) -> tuple[np.ndarray, Hits]:
        axes = self.camera.axes
        prepared = self.cast.prepared
        aside = film @ axes[:2]
        depth = prepared.camera["depth"] / prepared.space.scale
        directions = axes[2] + aside * (not self.camera.height)
        origins = self.camera.position + directions * depth + aside * bool(self.camera.height)
        return self._landings(origins, units(directions))

    def _landings(self, origins: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, Hits]:
        """The points and hits of those rays that end on something."""
        hits = self.cast(origins, directions)
        stops = hits.piece >= 0
        points = origins[stops] + directions[stops] * hits.distance[stops, None]
        return points, Hits(*(field[stops] for field in hits))

    def _votes(self, hits: Hits) -> np.ndarray:
        return np.bincount(*self._faces_met(hits), minlength=len(self.fronts)).astype(float)

    def _choose_sides(self, in_view: Hits) -> np.ndarray:
        """+1 for each face whose front is baked, −1 for its back."""
        seen = self._votes(in_view)
        random = np.random.default_rng(0)
        votes = seen.copy()
        points = self.points
        hits = in_view
        for step in range(1, WANDERING_STEPS + 1):
            origins = points + hits.normal * self.cast.clearance(points)[:, None]
            directions = units(hits.normal + 0.99 * units(random.normal(size=origins.shape)))
            points, hits = self._landings(origins, directions)
            votes += self._votes(hits) * LATER_VOTE**step
        sides = np.ones(len(votes), np.int8)
        for owner, faces in self.faces.items():
            if owner in self.triangles:
                seen += self._votes(self._aimed_at(self.triangles[owner].corners.mean(axis=1)))
                sheets = self.triangles[owner].groups(self.triangles[owner].neighbours)
                tally = np.bincount(sheets, votes[faces])[sheets]
                guess = self._guess_sheets(owner, sheets)[sheets]
            else:
                tally = votes[faces]
                guess = self._guess_shape(self.pieces[owner][0])
            sides[faces] = np.where(np.where(tally != 0, tally, guess) < 0, -1, 1)
        return np.where(seen != 0, np.sign(seen), sides).astype(np.int8)

    def _aimed_at(self, points: np.ndarray) -> Hits:
        """For faces that are smaller than the grid of rays."""
        local = (points - self.camera.position) @ self.camera.axes.T
        local = local[local[:, 2] > 0]
        film = local[:, :2] / (1 if self.camera.height else local[:, 2:])
        return self._look(film[(np.abs(film) <= half_view(self.camera, self.image)).all(axis=1)])[1]

    def _guess_sheets(self, owner: int, sheets: np.ndarray) -> np.ndarray:
        """For sheets that no ray met: the outside if there is one, or else the side towards the camera."""
        fronts = self.triangles[owner].area_vectors
        centres = self.triangles[owner].corners.mean(axis=1)
        middles = sums(sheets, centres) / np.bincount(sheets)[:, None]
        volumes = np.bincount(sheets, dots(fronts, centres - middles[sheets])) / 3
        facing = np.bincount(sheets, dots(fronts, self.camera.position - centres))
        return np.where(np.abs(volumes) > ROUND * np.bincount(sheets, lengths(fronts)) ** 1.5, volumes, facing)

    def _guess_shape(self, piece: Piece) -> np.ndarray:
        height = np.linalg.inv(piece.matrix)[2] @ (*self.camera.position, 1)
        return np.array([height if piece.shape and piece.shape.is_flat else 1.0])
