"""Where lamps appear to an eye, by way of mirrors and glass. The camera aims rays there."""

from typing import NamedTuple

import numpy as np

from rayjit.memory import records
from raytracer.caustics import kernel
from raytracer.caustics.catchers import receivers_at
from raytracer.caustics.optics import Optics
from raytracer.caustics.planting import MOST_CANDIDATES
from raytracer.caustics.sightings import LampImage, Sighting
from raytracer.caustics.survey import run_order, survey

SCOUTS = 1 << 14
MOST_IMAGES = 1 << 16


class Images(NamedTuple):
    """One row for each image. Hidden ones are among them, and a few faint ones may be missing."""

    sources: np.ndarray  # which of the given points it shows
    directions: np.ndarray  # from the eye
    from_rim: np.ndarray  # and from each point of the rim, or zeros where it was not found
    closeness: np.ndarray  # the reciprocal of its apparent distance; negative if its rays converge behind the eye
    magnifications: np.ndarray  # about the most radians that a unit of the lamp's size spans
    weights: np.ndarray  # the share of the lamp's radiance that it keeps
    turns: np.ndarray  # the code of its chain


class Onlooker:
    """Finds images from places around an eye. All is in the kernels' space."""

    def __init__(self, optics: Optics, eye: np.ndarray, forward: np.ndarray, threads: int) -> None:
        self.optics = optics
        receivers = receivers_at(eye[None], forward[None], False)
        self.survey = survey(optics, receivers, SCOUTS, threads)

    def images(self, eye: np.ndarray, rim: np.ndarray, points: np.ndarray, lights: np.ndarray) -> Images:
        """`rim` has `RIM_POINTS` offsets from the eye.

        `lights` says which packed light each point is on; a sun's is its direction.
        """
        images = records(LampImage, min(MOST_CANDIDATES * len(points), MOST_IMAGES))
        fields = {
            "guide": self.survey.guide,
            "eye": eye,
            "rim": _as_vecs(rim) if rim.any() else None,
            "sources": _as_vecs(points),
            "lights": lights,
            "count": len(points),
            "images": images,
            "capacity": len(images),
        }
        job = run_order(self.optics, kernel.SIGHT, Sighting, fields)
        found = images[: job["image_count"]]
        return Images(
            sources=found["source"],
            directions=found["direction"][:, :3],
            from_rim=found["from_rim"][..., :3],
            closeness=found["direction"][:, 3],
            magnifications=found["magnification"],
            weights=found["weight"],
            turns=found["code"],
        )


def _as_vecs(points: np.ndarray) -> np.ndarray:
    vecs = records(float, 4 * len(points)).reshape(-1, 4)
    vecs[:, :3] = points
    return vecs
