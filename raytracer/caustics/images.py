"""Where lamps appear to an eye, by way of mirrors and glass. The camera aims rays there."""

from typing import NamedTuple

import numpy as np

from rayjit.memory import records
from raytracer.caustics import kernel
from raytracer.caustics.catchers import catchers_for
from raytracer.caustics.optics import Optics
from raytracer.caustics.survey import Receivers, run_orders, survey
from raytracer.caustics.trials import LampImage, Sighting

SCOUTS = 1 << 14
MOST_IMAGES = 1 << 16


class Images(NamedTuple):
    """One row for each image. Hidden ones are among them, and a few faint ones may be missing."""

    sources: np.ndarray  # which of the given points it shows
    directions: np.ndarray  # from the eye
    closeness: np.ndarray  # the reciprocal of its apparent distance; negative if its rays converge behind the eye
    magnifications: np.ndarray  # about the most radians that a unit of the lamp's size spans


def images_of(
    optics: Optics, eye: np.ndarray, forward: np.ndarray, points: np.ndarray, lights: np.ndarray, threads: int
) -> Images:
    """All in the kernels' space. `lights` says which packed light each point is on; a sun's is its direction."""
    guide = survey(optics, Receivers(catchers_for(eye[None], forward[None]), False, lambda _: 1), SCOUTS, threads)
    sources = records(float, 4 * len(points)).reshape(-1, 4)
    sources[:, :3] = points
    images = records(LampImage, MOST_IMAGES)
    fields = {"guide": guide.guide, "eye": eye, "sources": sources, "lights": lights, "count": len(points)}
    (job,) = run_orders(optics, kernel.SIGHT, Sighting, [fields | {"images": images, "capacity": MOST_IMAGES}], 1)
    found = images[: job["image_count"]]
    return Images(found["source"], found["direction"][:, :3], found["direction"][:, 3], found["magnification"])
