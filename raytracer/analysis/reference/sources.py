"""The exact light that each shape of source gives a receiver.

Every extended light but the line is a set of flat windows with a radiance: a sphere's is its silhouette, and a
volume's are its faces, by the divergence theorem.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import shapely

from raytracer.analysis.reference import quadrature
from raytracer.analysis.reference.clipping import RIM, Window, circle, clip, lit_spans
from raytracer.analysis.reference.emission import Emission, centre_of, emitted_rgb, half_extents, size_of
from raytracer.analysis.reference.receivers import CLIPPING, Radiance, Receiver
from raytracer.analysis.reference.world import TOUCHING, NoReference
from raytracer.assets.images import as_floats
from raytracer.scene import frames
from raytracer.scene.loading import Scene

Source = Callable[[Receiver], None]
POINTLIKE = 1e-7  # size/distance below which a light is taken for its point source
PRISM_SIDES = 64
_SQUARE = np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])


def source_of(scene: Scene, light: Any) -> Source:
    colour = emitted_rgb(scene, light.color)
    if light.type == "directional":
        return lambda receiver: _sun(receiver, light, colour * light.irradiance)
    if light.type == "environment":
        if light.file:
            raise NoReference("an environment image has no closed form")
        return lambda receiver: receiver.add_windows(receiver.trim(_cube(1, distant=True)), colour * light.radiance)
    return LocalSource(scene, light)


def _cube(half: float, **options: Any) -> list[Window]:
    """Six windows around the receiver."""
    turns = [np.roll(np.eye(3), axis, axis=1) for axis in range(3)]
    return [Window(side * half * axes[2], axes, half * _SQUARE, **options) for axes in turns for side in (1, -1)]


def _sun(receiver: Receiver, light: Any, irradiance: np.ndarray) -> None:
    to_light = -frames.unit(light.direction)
    half_angle = size_of(light) / 2
    if half_angle < POINTLIKE:
        return receiver.add_rays(to_light[None], np.array([np.inf]), irradiance)
    if half_angle > np.radians(89):
        raise NoReference("the sun fills the sky")
    window = Window(to_light, frames.axes(to_light), circle() * np.tan(half_angle), distant=True)
    receiver.add_windows(receiver.trim([window]), irradiance / (np.pi * np.sin(half_angle) ** 2))


class LocalSource:
    """A light at a finite distance."""

    def __init__(self, scene: Scene, light: Any) -> None:
        self.light = light
        self.emission = Emission(scene, light)
        self.shape = getattr(light, "shape", light.type)
        self.centre = centre_of(light)
        self.size = size_of(light)
        self.extents = half_extents(light) * light.scale
        self.halves = np.linalg.norm(self.extents, axis=1)
        self.image = None
        if getattr(light, "texture", None):
            self.image = as_floats(scene.files.picture(light.texture), srgb=True).astype(float)

    def __call__(self, receiver: Receiver) -> None:
        offset = self.centre - receiver.position
        if self.size <= POINTLIKE * np.linalg.norm(offset):
            tint = 1 if self.image is None else self.image.mean(axis=(0, 1))
            self._points(receiver, offset[None], tint)
        elif self.light.points:
            self._points(receiver, self.cell_centres() - receiver.position)
        elif self.shape in ("line", "tube", "cylinder") and self.halves[0] <= 1e-7 * self.halves[2]:
            self._line(receiver, offset)
        elif self.shape == "sphere":
            (self._ball if self.light.type == "volume" else self._sphere)(receiver, offset)
        elif self.shape == "tube":
            self._tube(receiver, offset)
        elif self.shape in ("box", "cylinder"):
            self._prism(receiver, offset)
        else:
            self._flat(receiver, offset)

    def cell_centres(self) -> np.ndarray:
        """The point sources that `points` asks for."""
        if self.shape not in ("rectangle", "line", "box") or self.image is not None:
            raise NoReference("`points` has a finite sum only on a plain rectangle, a line or a box")
        counts = self.light.grid[::-1] if self.shape == "line" else self.light.grid
        return self.centre + ((np.indices(counts).reshape(3, -1).T + 0.5) / counts * 2 - 1) @ self.extents

    def _points(self, receiver: Receiver, offsets: np.ndarray, tint: Any = 1) -> None:
        distances = np.linalg.norm(offsets, axis=1)
        if not distances.all():
            raise NoReference("the point lies on a point source")
        to_light = offsets / distances[:, None]
        emission = self.emission
        shares = emission.pattern(-to_light) * emission.falloff(distances) / len(offsets)
        receiver.add_rays(to_light, distances, shares[:, None] * emission.strength * tint)

    def _line(self, receiver: Receiver, offset: np.ndarray) -> None:
        half = self.extents[2]
        emission = self.emission
        spans, shadowed = lit_spans(
            receiver.world, receiver.position, receiver.normal, self.centre, half, receiver.shadows
        )
        receiver.methods |= {CLIPPING} if shadowed else set()
        if not len(spans):
            return
        along = half / self.halves[2]
        foot = offset - along * (offset @ along)
        is_plain = self.shape != "tube" and emission.is_inverse_square and receiver.matte is not None
        if is_plain and np.linalg.norm(foot) > 1e-3 * np.linalg.norm(offset):
            s = offset @ along + spans * self.halves[2]
            primitive = (receiver.normal @ foot * s / (foot @ foot) - receiver.normal @ along) / np.sqrt(
                foot @ foot + s * s
            )
            scale = 2 * self.halves[2] * emission.metres**2
            receiver.total += emission.strength * receiver.matte * np.diff(primitive).sum() / scale
            return

        def integrand(span: np.ndarray, u: np.ndarray, _: np.ndarray) -> np.ndarray:
            lengths = spans[span, 1] - spans[span, 0]
            points = offset + (spans[span, 0] + u * lengths)[:, None] * half
            distances = np.linalg.norm(points, axis=1)
            to_light = points / distances[:, None]
            shares = emission.pattern(-to_light) * emission.falloff(distances) * lengths / 2
            return receiver.response(to_light) * shares[:, None]

        integral = quadrature.over_squares(integrand, len(spans), receiver.tolerance, (64, 1))
        receiver.add_integral(emission.strength, *integral)

    def _flat(self, receiver: Receiver, offset: np.ndarray) -> None:
        light = self.light
        emission = self.emission
        axes = self.light.axes
        height = -offset @ axes[2]
        if height <= TOUCHING * np.linalg.norm(offset) and (emission.is_cosine or emission.cut_off < np.pi / 2):
            return
        halves = np.maximum(self.halves[:2], 1e-7 * self.size)
        if self.shape == "polygon":
            outline = np.subtract(light.vertices, self.centre) @ axes[:2].T * light.scale
        else:
            outline = halves * (_SQUARE if self.shape == "rectangle" else circle())
        window = Window(offset, axes, outline)
        area = window.region.area
        if window.depth <= TOUCHING * np.linalg.norm(offset):
            if (window.placed(outline) @ receiver.normal).max() <= TOUCHING * self.size:
                return
            raise NoReference("the point lies in the plane of a flat light")
        if emission.cut_off < np.pi / 2:
            window.region &= _beam(-axes[:2] @ offset, height * np.tan(emission.cut_off), self.size)
        windows = receiver.trim([window])
        if emission.is_cosine and emission.is_inverse_square and self.image is None:
            return receiver.add_windows(windows, emission.strength / (area * emission.metres**2))

        def radiance(to_light: np.ndarray, distances: np.ndarray) -> np.ndarray:
            value = emission.pattern(-to_light) * emission.falloff(distances) * distances**3 / window.depth
            if self.image is None:
                return value[:, None]
            places = (to_light * distances[:, None] - offset) @ axes[:2].T / halves
            return value[:, None] * _texels(self.image, places)

        receiver.add_windows(windows, emission.strength / area, radiance)

    def _with_falloff(self, distance_along: Callable[[np.ndarray], np.ndarray]) -> Radiance | None:
        """What a law other than 1/d² does to a surface's radiance."""
        if self.emission.is_inverse_square:
            return None

        def radiance(to_light: np.ndarray, _: np.ndarray) -> np.ndarray:
            distances = distance_along(to_light)
            return (self.emission.falloff(distances) * (distances * self.emission.metres) ** 2)[:, None]

        return radiance

    def _silhouette(self, offset: np.ndarray) -> Window:
        radius = self.halves[0]
        distance = float(np.linalg.norm(offset))
        shrink = 1 - (radius / distance) ** 2
        return Window(offset * shrink, frames.axes(offset), circle() * radius * shrink**0.5, front=distance - radius)

    def _sphere(self, receiver: Receiver, offset: np.ndarray) -> None:
        radius = self.halves[0]
        if np.linalg.norm(offset) > radius:
            strength = self.emission.strength / (np.pi * (radius * self.emission.metres) ** 2)
            varying = self._with_falloff(lambda to_light: _chords(to_light, offset, radius)[0])
            receiver.add_windows(receiver.trim([self._silhouette(offset)]), strength, varying)

    def _ball(self, receiver: Receiver, offset: np.ndarray) -> None:
        radius = self.halves[0]
        distance = np.linalg.norm(offset)
        emission = self.emission
        windows = [self._silhouette(offset)] if distance > radius else _cube(distance + radius, front=0)
        windows[0].back = float(distance + radius)
        whole = windows[0].region.area
        windows = receiver.trim(windows)
        is_whole = distance > radius and windows and windows[0].region.area == whole
        if is_whole and emission.is_inverse_square and receiver.matte is not None:
            # Newton's shell theorem: from outside, a ball is its centre.
            cosine = receiver.normal @ offset / distance
            receiver.total += emission.strength * receiver.matte * cosine * emission.falloff(np.array(distance))
            return

        def radiance(to_light: np.ndarray, _: np.ndarray) -> np.ndarray:
            return emission.along_ray(*_chords(to_light, offset, radius))[:, None]

        if distance > radius and windows and receiver.methods.isdisjoint({CLIPPING}):
            return self._unshadowed_ball(receiver, offset, radiance)
        receiver.add_windows(windows, emission.strength / (4 / 3 * np.pi * radius**3), radiance)

    def _unshadowed_ball(self, receiver: Receiver, offset: np.ndarray, radiance: Radiance) -> None:
        """By the angle of entry, which smooths the square root at the limb."""
        axes = frames.axes(offset)
        sine = self.halves[0] / np.linalg.norm(offset)

        def integrand(_: np.ndarray, u: np.ndarray, v: np.ndarray) -> np.ndarray:
            off_axis = sine * np.sin(u * np.pi / 2)
            forward = np.sqrt(1 - off_axis**2)
            turn = 2 * np.pi * v
            to_light = np.column_stack([off_axis * np.cos(turn), off_axis * np.sin(turn), forward]) @ axes
            jacobian = np.pi**2 * off_axis * sine * np.cos(u * np.pi / 2) / forward
            return receiver.response(to_light) * radiance(to_light, u) * jacobian[:, None]

        integral = quadrature.over_squares(integrand, 1, receiver.tolerance, (12, 24))
        receiver.add_integral(self.emission.strength / (4 / 3 * np.pi * self.halves[0] ** 3), *integral)

    def _tube(self, receiver: Receiver, offset: np.ndarray) -> None:
        """Its window is the near wall, projected onto the plane through the two lines where rays graze it."""
        radius, half_length = self.halves[0], self.halves[2]
        along = self.extents[2] / half_length
        foot = offset - along * (shift := offset @ along)
        if (distance := float(np.linalg.norm(foot))) <= radius:
            return
        depth = distance - radius**2 / distance
        widest = np.arccos(radius / distance)
        angles = np.linspace(-widest, widest, RIM // 2 + 1)
        outer = radius * (1 + np.diff(angles)[0] ** 2 / 12 * (np.abs(angles) < widest))  # keeps each arc's area
        stretch = depth / (distance - outer * np.cos(angles))
        ends = [
            np.column_stack([(shift + end) * stretch - shift, outer * np.sin(angles) * stretch])
            for end in (half_length, -half_length)
        ]
        axes = np.array([along, np.cross(along, foot) / distance])
        outline = np.concatenate([ends[0], ends[1][::-1]])
        window = Window(along * shift + foot * depth / distance, axes, outline, front=distance - radius)

        def distance_along(to_light: np.ndarray) -> np.ndarray:
            sideways = to_light - np.outer(to_light @ along, along)
            sines = np.linalg.norm(sideways, axis=1)
            return _chords(sideways / sines[:, None], foot, radius)[0] / sines

        strength = self.emission.strength / (4 * radius * half_length * self.emission.metres**2)
        receiver.add_windows(receiver.trim([window]), strength, self._with_falloff(distance_along))

    def _prism(self, receiver: Receiver, offset: np.ndarray) -> None:
        """A ray gathers from where it enters to where it leaves, so far faces add and near faces take away."""
        halves = np.maximum(self.halves, 1e-5 * self.size)
        axes = np.eye(3) if self.shape == "box" else frames.axes(self.extents[2])
        base = halves[:2] * (_SQUARE if self.shape == "box" else circle(PRISM_SIDES))
        faces = [(side * halves[2] * axes[2], axes[:2], base, side * axes[2]) for side in (1, -1)]
        for start, end in zip(base @ axes[:2], np.roll(base, -1, axis=0) @ axes[:2], strict=True):
            width = np.linalg.norm(end - start)
            along = (end - start) / width
            outline = _SQUARE * (width / 2, halves[2])
            faces.append(((start + end) / 2, np.array([along, axes[2]]), outline, np.cross(along, axes[2])))
        if receiver.shadows:
            self._refuse_intruders(receiver, [(middle, outwards) for middle, _, _, outwards in faces])
        depths = np.array([(offset + middle) @ outwards for middle, _, _, outwards in faces])
        windows = [
            Window(offset + middle, face_axes, outline, sign=np.sign(depth))
            for (middle, face_axes, outline, _), depth in zip(faces, depths, strict=True)
            if abs(depth) > 1e-9 * self.size
        ]
        # Outside, any starting distance gives the same sum; the centre's avoids cancellation.
        start = float(np.linalg.norm(offset)) if depths.min() < -1e-9 * self.size else 0.0
        volume = shapely.polygons(base).area * 2 * halves[2]
        receiver.add_windows(
            receiver.trim(windows),
            self.emission.strength / volume,
            lambda _, distances: self.emission.along_ray(start, distances)[:, None],
        )

    def _refuse_intruders(self, receiver: Receiver, faces: list[tuple[np.ndarray, np.ndarray]]) -> None:
        world = receiver.world
        margin = TOUCHING * self.size
        near = np.linalg.norm(world.centres - self.centre, axis=1) < world.radii + self.size / 2
        near &= np.abs(np.einsum("ij,ij->i", world.centres - receiver.position, world.normals)) > margin
        points = (world.triangles[near] - self.centre).reshape(-1, 3)
        rings = np.repeat(np.flatnonzero(near), 3)
        for middle, outwards in faces:
            points, rings = clip(points, rings, (middle - points) @ outwards - margin)
        intrudes = len(points) > 0
        for shape in world.curved:
            if abs(shape.height(receiver.position)) > margin:
                body = world.bodies[shape.body]
                height = abs(shape.height(self.centre))
                reach = np.abs(self.extents @ shape.normal(self.centre)).sum() if height < np.inf else np.inf
                is_near = np.linalg.norm(body.centre - self.centre) < body.radius + self.size / 2
                intrudes |= bool(is_near and height < reach - margin)
        if intrudes:
            raise NoReference("an object reaches into a glowing volume")


def _chords(directions: np.ndarray, centre: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """Where rays from the origin enter and leave a ball."""
    middle = directions @ centre
    half = np.sqrt(np.maximum(radius**2 - (np.cross(directions, centre) ** 2).sum(axis=1), 0))
    return np.maximum(middle - half, 0), np.maximum(middle + half, 0)


def _beam(centre: np.ndarray, radius: float, size: float) -> Any:
    """A circle, drawn finely where it passes a light of this size at the origin."""
    distance = float(np.linalg.norm(centre))
    if distance <= 2 * size:
        return shapely.polygons(centre + min(radius, 4 * size) * circle(4 * RIM))
    angles = np.arctan2(-centre[1], -centre[0]) + np.linspace(-1, 1, RIM) * np.arcsin(size / distance)
    return shapely.polygons([centre, *(centre + radius * np.column_stack([np.cos(angles), np.sin(angles)]))])


def _texels(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Bilinear, for places from −1 to 1 with y up."""
    from scipy.ndimage import map_coordinates

    at = [(1 - places[:, 1]) / 2 * image.shape[0] - 0.5, (1 + places[:, 0]) / 2 * image.shape[1] - 0.5]
    return np.column_stack([map_coordinates(image[..., c], at, order=1, mode="nearest") for c in range(3)])
