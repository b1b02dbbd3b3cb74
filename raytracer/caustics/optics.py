"""What a scene's mirrors, glass and lights are, as far as caustics care."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from raytracer.caustics.targets import Aims, faces_around
from raytracer.geometry.records import NOTHING
from raytracer.geometry.sections import Piece
from raytracer.geometry.space import Space
from raytracer.lights.records import ENDLESS
from raytracer.shading.caustics import SMALL

HUGE = 1.0  # a `measure`


@dataclass(frozen=True, eq=False)
class Optics:
    scene: np.ndarray  # a `PackedScene`
    space: Space
    pieces: Sequence[Piece]
    instances: Sequence[int]  # of the mirrors and glass
    has_frosted_glass: bool
    lights: dict[str, Any]  # the fields of `Lights`

    @cached_property
    def is_all_around(self) -> np.ndarray:
        """For each light, as `caustics.is_all_around` says."""
        items = self.lights["items"]
        return (items["is_sky"] & (items["texture"] == 0)) | (items["bound"] >= ENDLESS)

    @cached_property
    def is_small(self) -> np.ndarray:
        items = self.lights["items"]
        is_small = (items["measure"] < SMALL) | (items["grid"][:, 0] > 0) | (items["falloff"] > 0)
        return is_small & ~items["is_sky"]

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
    def sizes(self) -> np.ndarray:
        sizes = np.zeros(len(self.pieces), np.float32)
        faces = self.aims.faces
        sizes[faces["instance"]] = np.where(faces["is_endless"], 1e9, faces["depth"] / 4)
        return sizes
