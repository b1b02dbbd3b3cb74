"""Samples are taken in rounds, each of which has virtual lights of its own."""

from typing import Any, NamedTuple

import numpy as np

from raytracer.rendering.tuning import TUNING

FEWEST_LIGHTS = 1 << 11
USUAL_UNEVENNESS = 4
# In a spectral render, a round's paths and lights all have the same four wavelengths. So it needs many rounds.
FEWEST_SPECTRAL_ROUNDS, FEWEST_SPECTRAL_ROUNDS_AT_METERS = 16, 128
PATCH = 64  # pixels, within which the noise of the virtual lights should not show


class Load(NamedTuple):
    """What a stage of a picture, or one replicate of some probes, asks for."""

    paths: float  # in all
    patch_paths: float  # of those, for one probe or one patch of pixels
    samples: float  # for the usual pixel or probe
    is_spectral: bool
    is_at_meters: bool = False  # whose only noise is the light's

    @property
    def lights(self) -> float:
        """The virtual lights that would suit it."""
        per_path = TUNING.lights_per_meter_path if self.is_at_meters else TUNING.lights_per_path
        return per_path * self.paths + TUNING.lights_per_patch_path * self.patch_paths

    @property
    def may_connect(self) -> bool:
        fewest = FEWEST_SPECTRAL_ROUNDS_AT_METERS if self.is_at_meters else FEWEST_SPECTRAL_ROUNDS
        return not self.is_spectral or self.round_count(1) >= fewest

    def round_count(self, fewest: int) -> int:
        """A power of two. A round gives the usual pixel or probe two samples at least, unless it is spectral."""
        wanted = max(2 ** np.ceil(np.log2(self.lights / TUNING.lights_per_round)), fewest)
        count = min(self.samples, self.paths / FEWEST_LIGHTS) if self.is_spectral else min(wanted, self.samples / 2)
        return 1 << max(int(np.log2(count)), 0)


class Round(NamedTuple):
    load: Load
    out_of: int  # the load's rounds
    series: int  # tells the pilot, the twin and each replicate from the others
    number: int = 0  # within its stage
    left: int = 0  # rounds that follow it

    @property
    def keys(self) -> tuple[int, ...]:
        """They tell it from all others of the same seed."""
        return int(self.load.samples * 256), self.series, self.number

    @property
    def following(self) -> "Round":
        return self._replace(number=self.number + 1, left=self.left - 1)

    def wavelength_number(self, shift: float) -> float:
        """By van der Corput's sequence, in mirrored pairs. So the first rounds cover the spectrum evenly."""
        place = (int(f"{self.number >> 1:032b}"[::-1], 2) / 2**32 + shift) % 1
        return 1 - place if self.number & 1 else place

    def lights(self, unevenness: float) -> float:
        """Where some virtual lights are worth far more than others, it takes more of them."""
        share = np.clip(np.sqrt(unevenness / USUAL_UNEVENNESS), 0.5, 2)
        return min(max(share * self.load.lights / self.out_of, FEWEST_LIGHTS), TUNING.lights_per_round)


class Guidance(NamedTuple):
    """What a round's paths are guided by."""

    openings: np.ndarray | None = None
    virtual_lights: np.ndarray | None = None
    glints: np.ndarray | None = None
    wavelength_number: float = 0
    kept: object = None  # all that those point at

    @property
    def fields(self) -> dict[str, Any]:
        """Of `Settings`."""
        return {
            "openings": self.openings,
            "virtual_lights": self.virtual_lights,
            "wavelength_number": self.wavelength_number,
        }
