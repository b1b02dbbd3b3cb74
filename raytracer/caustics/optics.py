"""What a scene's mirrors, glass and lights are, as far as caustics care."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rayjit.memory import records
from raytracer.caustics.targets import Aims, faces_around
from raytracer.geometry.records import NOTHING
from raytracer.geometry.sections import Piece
from raytracer.geometry.space import Space
from raytracer.lights.records import ENDLESS

MOST_BEACONS = 64
SPOT_SIZES = 0.25, 0.8  # times α, as shares of the ball around the bulb
LARGEST_SPOT = 0.2
HUGE = 1.0  # a `measure`


@dataclass(frozen=True, eq=False)
class Optics:
    scene: np.ndarray  # a `PackedScene`
    space: Space
    pieces: Sequence[Piece]
    instances: list[int]  # of the mirrors and glass
    frosted: dict[int, float]  # the roughness α of each that is
    lights: dict[str, Any]  # the fields of `Lights`

    @cached_property
    def is_all_around(self) -> np.ndarray:
        return self.lights["items"]["is_all_around"].copy()

    @cached_property
    def is_small(self) -> np.ndarray:
        return self.lights["items"]["is_small"].copy()

    @cached_property
    def shows_lamps(self) -> bool:
        """Whether a ray from the camera may find a light in them that is far brighter than the rest."""
        return bool((self.lights["items"]["measure"] * ~self.is_all_around).any())

    @cached_property
    def is_solvable(self) -> np.ndarray:
        """Whether its chains may be tame. Bounces find a huge light better than the solver does."""
        items = self.lights["items"]
        return ~(self.is_all_around | items["is_sky"]) & (self.is_small | (items["measure"] < HUGE))

    @cached_property
    def aims(self) -> Aims:
        listed = np.flatnonzero(~self.is_all_around[: self.lights["direct_count"]]).tolist()
        listed += [NOTHING] * self.lights["has_tree"]
        return Aims(faces_around(self.pieces, self.instances, self.space), np.array(listed, np.int32))

    @cached_property
    def largest_area(self) -> float:
        """Of any face of a box around one, or around a clump."""
        faces = self.aims.faces
        areas = 4 * np.linalg.norm(np.cross(faces["x"][:, :3], faces["y"][:, :3]), axis=1)
        return float(np.where(faces["is_endless"], np.inf, areas).max()) + 1e-30

    @cached_property
    def balls(self) -> np.ndarray:
        """For each piece that is a mirror or a glass, a centre and a radius."""
        balls = records(float, 4 * len(self.pieces)).reshape(-1, 4)
        corners = self.space.points([self.pieces[index].corners for index in self.instances])
        centres = corners.mean(axis=1)
        radii = np.linalg.norm(corners - centres[:, None], axis=2).max(axis=1)
        is_endless = [self.pieces[index].is_endless for index in self.instances]
        balls[self.instances] = np.column_stack([centres, np.where(is_endless, ENDLESS, radii)])
        return balls

    @cached_property
    def frosted_beacons(self) -> np.ndarray:
        """Balls around frosted glass. A lamp inside a bulb makes a bright spot in it, so smaller ones surround that."""
        chosen = [index for index in self.frosted if self.balls[index, 3] < ENDLESS][:MOST_BEACONS]
        balls = self.balls[chosen]
        items = self.lights["items"]
        lamps = items["centre"][self.is_small & ~items["is_distant"], :3]
        lamp, bulb = np.nonzero(np.linalg.norm(lamps[:, None] - balls[:, :3], axis=2) < balls[:, 3])
        alphas = np.array([self.frosted[index] for index in chosen])[bulb]
        spots = [
            np.column_stack([lamps[lamp], balls[bulb, 3] * alphas * size])[alphas * size < LARGEST_SPOT]
            for size in SPOT_SIZES
        ]
        return np.concatenate([balls, *spots])[:MOST_BEACONS]

    @cached_property
    def beacons(self) -> np.ndarray:
        """Balls that bounces are aimed at: those of frosted glass, and then of all optics if some lamp is large."""
        has_large_lamp = not (self.is_small | self.is_all_around).all()
        clear = self.balls[sorted(set(self.instances) - set(self.frosted)) if has_large_lamp else []]
        balls = np.concatenate([self.frosted_beacons, clear[clear[:, 3] < ENDLESS]])[:MOST_BEACONS]
        aligned = records(float, balls.size).reshape(-1, 4)
        aligned[:] = balls
        return aligned
