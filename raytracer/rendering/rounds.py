"""Samples are taken in rounds, each of which has virtual lights of its own."""

from typing import NamedTuple

import numpy as np

from raytracer.rendering.tuning import TUNING

FEWEST_LIGHTS = 1 << 11
USUAL_UNEVENNESS = 4
PATCH = 64  # pixels, within which the noise of the virtual lights should not show


class Load(NamedTuple):
    """What a stage of a picture, or one replicate of some probes, asks for."""

    paths: float  # in all
    patch_paths: float  # of those, for one probe or one patch of pixels
    is_at_meters: bool = False  # whose only noise is the light's

    @property
    def lights(self) -> float:
        """The virtual lights that would suit it."""
        per_path = TUNING.lights_per_meter_path if self.is_at_meters else TUNING.lights_per_path
        return per_path * self.paths + TUNING.lights_per_patch_path * self.patch_paths

    def round_count(self, samples: float, fewest: int) -> int:
        """A power of two. A round gives the usual pixel or probe two samples at least."""
        wanted = max(2 ** np.ceil(np.log2(self.lights / TUNING.lights_per_round)), fewest)
        return int(max(min(wanted, 2 ** np.floor(np.log2(samples / 2))), 1))


class Round(NamedTuple):
    load: Load
    out_of: int  # the load's rounds
    key: int  # tells it from all others of the same seed
    left: int = 0  # rounds that follow it, whose keys count on from its own

    @property
    def following(self) -> "Round":
        return self._replace(key=self.key + 1, left=self.left - 1)

    def lights(self, unevenness: float) -> float:
        """Where some virtual lights are worth far more than others, it takes more of them."""
        share = np.clip(np.sqrt(unevenness / USUAL_UNEVENNESS), 0.5, 2)
        return min(max(share * self.load.lights / self.out_of, FEWEST_LIGHTS), TUNING.lights_per_round)


class Guidance(NamedTuple):
    """What a round's paths are guided by."""

    openings: np.ndarray | None = None
    virtual_lights: np.ndarray | None = None
    glints: np.ndarray | None = None
    kept: object = None  # all that those point at

    @property
    def fields(self) -> dict[str, np.ndarray | None]:
        """Of `Settings`."""
        return {"openings": self.openings, "virtual_lights": self.virtual_lights}
