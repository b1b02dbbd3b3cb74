"""The light of a point behind layers of glass, and beside a ball of mirror or glass.

Both scenes are the same all round the vertical through the lamp, so one angle names a ray, and a curve gives the radius
at which it lands on the floor. The flux between two rays, over the area of the ring between them, is the irradiance.
Every lamp has an intensity of 1.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

MOST_REFLECTIONS = 8  # inside glass; what is left after them is far below any check's allowance


class Landing(NamedTuple):
    """Of each ray."""

    radius: np.ndarray  # negative beyond the axis, and NaN if it never lands
    flux: np.ndarray  # that arrives, per unit of the angle that names it and per radian round the axis


RayMap = Callable[[np.ndarray], Landing]  # of angles from 0 to π/2


def _reflectance(sines: np.ndarray, before: float, beyond: float) -> np.ndarray:
    """Fresnel's equations for unpolarised light. `sines` are Snell's constant, the sine that the ray has in air."""
    first = np.sqrt(before**2 - sines**2)
    second = np.sqrt(beyond**2 - sines**2)
    across = (first - second) / (first + second)
    along = (beyond**2 * first - before**2 * second) / (beyond**2 * first + before**2 * second)
    return (across**2 + along**2) / 2


def _irradiance(ray_map: RayMap, radius: float) -> float:
    """The sum over all the rays that land at this radius, on either side of the axis."""
    from scipy.optimize import brentq

    def miss(angle: float) -> float:
        return abs(float(ray_map(np.array(angle)).radius)) - radius

    angles = np.linspace(1e-6, np.pi / 2 - 1e-6, 2001)
    misses = np.abs(ray_map(angles).radius) - radius
    total = 0.0
    for index in np.flatnonzero(misses[:-1] * misses[1:] < 0):
        angle = brentq(miss, angles[index], angles[index + 1], xtol=1e-14)
        spread = (miss(angle + 1e-7) - miss(angle - 1e-7)) / 2e-7
        total += float(ray_map(np.array(angle)).flux) / (radius * abs(spread))
    return total


@dataclass
class Layers:
    """Level, endless layers in air, from the top down."""

    indices: Sequence[float]
    thicknesses: Sequence[float]

    def _reflectances(self, sines: np.ndarray) -> list[np.ndarray]:
        media = [1, *self.indices, 1]
        return [_reflectance(sines, before, beyond) for before, beyond in itertools.pairwise(media)]

    def transmittance(self, cosine: float) -> float:
        """With every reflection. By Stokes's law for a pile of plates, R/T is the sum of that of each surface."""
        shares = self._reflectances(np.sqrt(1 - np.array(cosine) ** 2))
        return float(1 / (1 + sum(share / (1 - share) for share in shares)))

    def irradiance(self, height: float, radius: float) -> float:
        """On the floor, this far from the foot of a lamp at this height."""
        return sum(_irradiance(self._ray_map(height, walk), radius) for walk in self._walks([0, 1], 0))

    def _walks(self, start: list[int], reflections: int) -> Iterator[list[int]]:
        """The media that a ray passes in turn, from 0 above the layers to the air below. A repeat is a reflection."""
        here = start[-1]
        if here == len(self.indices) + 1:
            yield start
        elif here > 0:
            yield from self._walks([*start, here + (-1) ** reflections], reflections)
            if reflections < MOST_REFLECTIONS // min(len(self.indices), 2):
                yield from self._walks([*start, here], reflections + 1)

    def _ray_map(self, height: float, walk: list[int]) -> RayMap:
        def landing(angles: np.ndarray) -> Landing:
            sines = np.sin(angles)
            shares = self._reflectances(sines)
            radius = (height - sum(self.thicknesses)) * np.tan(angles)
            flux = sines * (1 - shares[0])
            is_falling = True
            for here, after in itertools.pairwise(walk[1:]):
                radius = radius + self.thicknesses[here - 1] * sines / np.sqrt(self.indices[here - 1] ** 2 - sines**2)
                share = shares[here if is_falling else here - 1]
                flux = flux * (share if after == here else 1 - share)
                is_falling ^= after == here
            return Landing(radius, flux)

        return landing


@dataclass
class Ball:
    """Straight below a lamp. It is glass if it has an `ior`, and otherwise a mirror."""

    radius: float
    centre_height: float
    lamp_height: float
    ior: float | None = None
    specular: float = 1

    @property
    def _shadow_radius(self) -> float:
        return self.lamp_height * np.tan(np.arcsin(self.radius / (self.lamp_height - self.centre_height)))

    def _ray_maps(self) -> list[RayMap]:
        return [self._ray_map(chords) for chords in range(MOST_REFLECTIONS + 2 if self.ior else 1)]

    def _ray_map(self, chords: int) -> RayMap:
        """By the angle of incidence, for rays that cross the ball so many times."""

        def landing(incidences: np.ndarray) -> Landing:
            sines = np.sin(incidences)
            size = self.radius / (self.lamp_height - self.centre_height)
            leaving_lamp = np.arcsin(size * sines)
            share = np.full_like(sines, self.specular)
            refracted = incidences
            if self.ior:
                refracted = np.arcsin(sines / self.ior)
                reflected = _reflectance(sines, 1, self.ior)
                share = (1 - reflected) ** 2 * reflected ** (chords - 1) if chords else reflected
            # From the top of the ball: where the ray leaves it, and its heading.
            place = incidences - leaving_lamp + chords * (np.pi - 2 * refracted)
            heading = place + incidences
            drop = self.centre_height + self.radius * np.cos(place)
            radius = self.radius * np.sin(place) - drop * np.tan(heading)
            flux = share * np.sin(leaving_lamp) * size * np.cos(incidences) / np.cos(leaving_lamp)
            return Landing(np.where(np.cos(heading) < 0, radius, np.nan), flux)

        return landing

    def irradiance(self, radius: float) -> float:
        """On the floor, this far from the axis."""
        straight = self.lamp_height / np.hypot(self.lamp_height, radius) ** 3 if radius > self._shadow_radius else 0
        return straight + sum(_irradiance(ray_map, radius) for ray_map in self._ray_maps())

    def mean_irradiance(self, half_side: float) -> float:
        """Over a square of the floor about the axis, which must lie within the ball's shadow."""
        if half_side * 2**0.5 > self._shadow_radius:
            raise ValueError("the square reaches out of the shadow")
        angles = (np.arange(100_000) + 0.5) / 100_000 * np.pi / 2
        flux = 0.0
        for ray_map in self._ray_maps():
            radii, fluxes = ray_map(angles)
            within = 2 * np.pi - 8 * np.arccos(half_side / np.maximum(np.abs(radii), half_side))
            flux += np.nansum(fluxes * np.maximum(within, 0)) * np.pi / 2 / len(angles)
        return flux / (2 * half_side) ** 2
