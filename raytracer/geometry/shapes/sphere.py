"""A sphere."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from rayjit.language import Vec, atan2, bits, inline, maximum, precise, sqrt
from rayjit.vectors import PI, TWO_PI, all_to_world, dots, dots_with, polar, vec
from raytracer.geometry.exact import Chart, Coordinates, Double3, Shape, local_point, rounded
from raytracer.geometry.records import FAR, Instance, ShadowPacket, columns, rays_at
from raytracer.geometry.sections import Primitive
from raytracer.geometry.tessellation import Patch, circle, patch
from raytracer.scene.objects import OBJECTS, PlacedTogether
from raytracer.scene.values import Positive, Vector, column

FARTHEST_IN_PACKETS = 20.0  # in radii


def _surface(u: np.ndarray, v: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    z, x = circle(u)
    ring = np.sin(np.pi * v)
    points = np.column_stack([x * ring, -np.cos(np.pi * v), z * ring])
    return points, points


class SphereShape(Shape):
    @inline
    @precise
    def intersect(self, shape: Instance, origin: Double3, direction: Double3) -> tuple[float, int]:
        # Measuring from the point of closest approach avoids the cancellation in the usual discriminant.
        x, y, z = origin
        dx, dy, dz = direction
        inverse = 1.0 / max(dx * dx + dy * dy + dz * dz, 1e-100)
        middle = -(x * dx + y * dy + z * dz) * inverse
        px, py, pz = x + middle * dx, y + middle * dy, z + middle * dz
        room = 1.0 - (px * px + py * py + pz * pz)
        if room < 0.0:
            return FAR, 0
        half = sqrt(room * inverse)
        enter, leave = middle - half, middle + half
        return (FAR if leave <= 0.0 else enter if enter > 0.0 else leave), 0

    @inline
    @precise
    def locate(self, shape: Instance, place: Double3, face: int) -> tuple[Vec, Vec]:
        x, y, z = place
        radius = max(sqrt(x * x + y * y + z * z), 1e-30)
        normal = vec(x / radius, y / radius, z / radius)
        return normal, normal * float(1.0 - radius)

    @inline
    def coordinates(self, shape: Instance, place: Vec, face: int) -> Coordinates:
        ring = max(sqrt(place.x * place.x + place.z * place.z), 1e-12)
        uv = vec(0.5 + atan2(place.x, place.z) / TWO_PI, 0.5 + atan2(place.y, ring) / PI, 0.0)
        along_v = vec(-place.x * place.y / ring, ring, -place.z * place.y / ring) * PI
        return Coordinates(uv, vec(place.z, 0.0, -place.x) * TWO_PI, along_v)

    @inline
    def block(self, shape: Instance, packet: ShadowPacket) -> bool:
        """Four rays at a time, from outside and near enough for single precision."""
        origin, outside = _seen_from(shape, packet.origin)
        if not 0.0 < outside < FARTHEST_IN_PACKETS * FARTHEST_IN_PACKETS:
            return False
        blocked = 0
        for quad in range((packet.count + 3) >> 2):
            rays = all_to_world(columns(shape.to_local), rays_at(packet, 4 * quad))
            approach = -dots_with(rays, origin)
            room = approach * approach - dots(rays, rays) * outside
            blocked |= bits((room > 0.0) & ((approach + sqrt(maximum(room, 0.0))) * packet.reach > outside)) << 4 * quad
        packet.live &= ~blocked
        packet.work += 2 + (packet.count >> 2)
        return True

    @inline
    def sample_surface(self, shape: Instance, u: float, v: float) -> tuple[Vec, Vec]:
        point = polar(2.0 * u - 1.0, v)
        return point, point

    @inline
    def area_at(self, shape: Instance, place: Vec, normal: Vec) -> float:
        return 4.0 * PI

    @classmethod
    def charts(cls, sizes: np.ndarray) -> list[Chart]:
        x, y, z = sizes
        return [Chart(_surface, (np.pi * (x + z), np.pi * y))]


@inline
@precise
def _seen_from(sphere: Instance, point: Vec) -> tuple[Vec, float]:
    """A point in the unit sphere's coordinates, and its squared distance less 1, whose sign is always right."""
    place = local_point(sphere, point)
    return rounded(place), place.x * place.x + place.y * place.y + place.z * place.z - 1.0


@OBJECTS.register("sphere")
class Sphere(Primitive, PlacedTogether):
    """Its unit shape has radius 1 and its poles on Y."""

    exact = SphereShape

    position: Vector = (0, 0, 0)
    radius: Positive = 1

    @classmethod
    def placements(cls, things: Sequence[Self]) -> tuple[np.ndarray, np.ndarray]:
        return things[0].from_y_up * column(things, "radius")[:, None, None], column(things, "position")

    @classmethod
    def patches(cls, facets: tuple[int, int]) -> list[Patch]:
        return [patch((max(facets[0], 3), max(facets[1], 2)), _surface)]
