"""A shape of one's own: a disk with a hole."""

from typing import Annotated

import numpy as np
from pydantic import Field

from rayjit.language import Vec, inline, precise
from rayjit.vectors import vec
from raytracer import extending as rt


class WasherShape(rt.Shape):
    is_flat = True

    hole: float

    @inline
    @precise
    def intersect(self, shape: rt.Instance, origin: rt.Double3, direction: rt.Double3) -> tuple[float, int]:
        distance = -origin.z / direction.z
        x, y = origin.x + distance * direction.x, origin.y + distance * direction.y
        is_hit = 0.0 < distance < rt.FAR and self.hole * self.hole <= x * x + y * y <= 1.0
        return (distance if is_hit else rt.FAR), 0

    @inline
    @precise
    def locate(self, shape: rt.Instance, place: rt.Double3, face: int) -> tuple[Vec, Vec]:
        return vec(0.0, 0.0, 1.0), vec(0.0, 0.0, -place.z)

    @inline
    def coordinates(self, shape: rt.Instance, place: Vec, face: int) -> rt.Coordinates:
        return rt.Coordinates(vec(0.5, 0.5, 0.0) + place * 0.5, vec(2.0, 0.0, 0.0), vec(0.0, 2.0, 0.0))


@rt.OBJECTS.register("washer")
class Washer(rt.Primitive, rt.Facing):
    """A disk with a hole."""

    exact = WasherShape
    default_facets = 64, 1
    is_flat = True

    radius: rt.Positive = 1
    hole: Annotated[rt.Share, Field(lt=1)] = 0.5  # as a share of the radius

    def placement(self) -> tuple[np.ndarray, np.ndarray]:
        return self.axes.T * self.radius, np.array(self.position)

    def proportions(self) -> dict[str, float]:
        return {"hole": self.hole}

    @classmethod
    def patches(cls, facets: tuple[int, int], hole: float = 0.5) -> list[rt.Patch]:
        def surface(u: np.ndarray, v: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            turn, radius = 2 * np.pi * u, 1 - (1 - hole) * v
            return np.column_stack([np.cos(turn) * radius, np.sin(turn) * radius, 0 * u]), np.array([0, 0, 1])

        made = rt.patch(facets, surface)
        return [made._replace(uvs=0.5 + 0.5 * made.vertices[:, :2])]
