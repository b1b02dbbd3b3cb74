"""What light falls on: a meter, or a surface seen along a ray. And the integrals of light over it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from raytracer.analysis.reference.clipping import Shadows
from raytracer.analysis.reference.emission import Radiance
from raytracer.analysis.reference.quadrature import over_triangles
from raytracer.analysis.reference.windows import Window, boundary, triangles_of
from raytracer.analysis.reference.world import World

CLOSED_FORM = "closed form"
CLIPPING = "exact clipping"
QUADRATURE = "quadrature"


@dataclass
class Receiver:
    """Gathers ∫ L · f · cos θ dω, light by light. For a meter, f is 1."""

    world: World
    position: np.ndarray
    normal: np.ndarray
    shadows: bool
    matte: np.ndarray | None = field(default_factory=lambda: np.ones(3))  # f, where it is constant
    glossy: Callable[[np.ndarray], np.ndarray] | None = None  # otherwise f of the directions to the light
    total: np.ndarray = field(default_factory=lambda: np.zeros(3))
    uncertainty: float = 0
    methods: set[str] = field(default_factory=lambda: {CLOSED_FORM})

    @property
    def tolerance(self) -> float:
        """BRDFs are evaluated in single precision."""
        return 1e-5 if self.glossy else 1e-6

    def response(self, to_light: np.ndarray) -> np.ndarray:
        cosines = np.maximum(to_light @ self.normal, 0)[:, None]
        return cosines * (self.glossy(to_light) if self.glossy else self.matte)

    def add_rays(self, to_light: np.ndarray, distances: np.ndarray, irradiances: np.ndarray) -> None:
        """From point sources, each with the irradiance that it gives head-on."""
        gathered = self.response(to_light) * irradiances
        lit = np.flatnonzero(gathered.any(axis=1))
        if self.shadows and len(lit):
            lit = lit[~self.world.blocked(self.position, to_light[lit], distances[lit])]
        self.total += gathered[lit].sum(axis=0)

    def add_integral(self, strength: np.ndarray, value: np.ndarray, error: float) -> None:
        self.total += strength * value
        self.uncertainty += float(np.abs(strength).max()) * error
        self.methods.add(QUADRATURE)

    def trim(self, windows: list[Window]) -> list[Window]:
        """Cut each window down to what this point sees of it."""
        for window in windows:
            window.keep_above(self.normal)
            casts = self.shadows and window.region.area > 0 and self.world.bodies
            if casts and Shadows(self.world, self.position, self.normal, window).cut_out():
                self.methods.add(CLIPPING)
        return [window for window in windows if window.region.area > 0]

    def add_windows(self, windows: list[Window], strength: np.ndarray, radiance: Radiance | None = None) -> None:
        """Trimmed windows, whose radiance is `strength`, times `radiance` where it varies."""
        if not windows:
            return
        if radiance is None and self.matte is not None:
            self.total += strength * self.matte * sum(self._projected_solid_angle(window) for window in windows)
            return
        pieces = [triangles_of(window.region) for window in windows]
        pairs = list(zip(windows, pieces, strict=True))
        apexes = np.concatenate([window.placed(corners[:, 0]) for window, corners in pairs])
        edges = np.concatenate([(corners[:, 1:] - corners[:, :1]) @ window.axes[:2] for window, corners in pairs])
        depths = np.concatenate([np.full(len(corners), window.depth * window.sign) for window, corners in pairs])

        def integrand(triangle: np.ndarray, points: np.ndarray) -> np.ndarray:
            distances = np.sqrt(np.einsum("ij,ij->i", points, points))
            to_light = points / distances[:, None]
            per_area = (depths[triangle] / distances**3)[:, None]
            return self.response(to_light) * (per_area * radiance(to_light, distances) if radiance else per_area)

        least_cells = 256 if self.glossy else 32
        self.add_integral(strength, *over_triangles(integrand, apexes, edges, self.tolerance, least_cells))

    def _projected_solid_angle(self, window: Window) -> Any:
        """Lambert's formula (1760): half the sum over the edges of the angle spanned × the tilt of its plane."""
        starts, steps = boundary(window.region)
        corners = window.placed(starts)
        edges = steps @ window.axes[:2]
        planes = np.cross(corners, edges)
        sines = np.maximum(np.linalg.norm(planes, axis=1), 1e-300)
        angles = np.arctan2(sines, np.einsum("ij,ij->i", corners, corners + edges))
        return abs(angles / sines @ (planes @ self.normal)) / 2
