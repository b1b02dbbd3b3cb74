"""What each point of a light gives out: colour × intensity × pattern × falloff."""

from collections.abc import Callable
from typing import Any

import numpy as np

from brdf.colour import emission_to_rgb, observer
from raytracer.assets.images import srgb_to_linear
from raytracer.scene import colours, frames
from raytracer.scene.loading import Scene

Pattern = Callable[[np.ndarray], np.ndarray]  # unit directions of travel → relative intensity


def emitted_rgb(scene: Scene, colour: Any) -> np.ndarray:
    if isinstance(colour, colours.Spectral):
        emission = scene.files.spectrum(colour).as_emission()
        return emission_to_rgb(emission) * colour.luminance / (emission @ observer().luminance)
    if isinstance(colour, str):
        return srgb_to_linear(np.array(list(bytes.fromhex(colour[1:]))) / 255)
    return np.array(colour, float)


def half_extents(light: Any) -> np.ndarray:
    """Three rows, at right angles, of half a box about the light's centre that holds it at scale 1."""
    shape = getattr(light, "shape", light.type)
    if shape in ("line", "tube", "cylinder"):
        half = np.subtract(light.end, light.start) / 2
        if not half.any():
            return np.zeros((3, 3))
        radius = getattr(light, "radius", 0)
        return frames.axes(half) * np.array([[radius], [radius], [np.linalg.norm(half)]])
    if shape in ("box", "sphere"):
        return np.diag(light.size) / 2 if shape == "box" else np.eye(3) * light.radius
    if shape == "polygon":
        return light.axes * np.abs(np.subtract(light.vertices, light.position) @ light.axes.T).max(axis=0)[:, None]
    if shape == "rectangle":
        return light.axes * np.array([*light.size, 0])[:, None] / 2
    return light.axes * np.array([[1], [1], [0]]) * getattr(light, "radius", 0)


def centre_of(light: Any) -> np.ndarray:
    if getattr(light, "shape", "") == "cylinder":
        return np.add(light.start, light.end) / 2
    return np.array(light.position, float)


def size_of(light: Any) -> float:
    """The greatest distance across a light, at its `scale`. For the sun, radians."""
    shape = getattr(light, "shape", light.type)
    if shape in ("environment", "directional"):
        return np.inf if shape == "environment" else float(np.radians(light.angular_diameter)) * light.scale
    if shape == "polygon":
        vertices = np.array(light.vertices)
        return light.scale * max(float(np.linalg.norm(vertices - vertex, axis=1).max()) for vertex in vertices)
    halves = np.linalg.norm(half_extents(light), axis=1)
    if shape in ("sphere", "disk", "spot"):
        return 2 * light.scale * float(halves[0])
    return 2 * light.scale * float(np.linalg.norm(halves[1:] if shape in ("tube", "cylinder") else halves))


def _surface_area(light: Any) -> float:
    """What it shows along its axis, at scale 1."""
    if light.type == "rectangle":
        return float(np.prod(light.size))
    if light.type == "tube":
        return 2 * light.radius * float(np.linalg.norm(np.subtract(light.end, light.start)))
    return light.area if light.type == "polygon" else np.pi * light.radius**2


def _flux(profile: Callable[[np.ndarray], np.ndarray], knots: list[float]) -> float:
    """2π ∫ profile(θ) sin θ dθ, for a profile that is smooth between the knots."""
    edges = np.unique([0, *knots, *np.geomspace(1e-4, 1, 40) * max(knots)])
    nodes, weights = np.polynomial.legendre.leggauss(12)
    halves = np.diff(edges)[:, None] / 2
    angles = edges[:-1, None] + halves * (nodes + 1)
    return float(2 * np.pi * (profile(angles) * np.sin(angles) * halves * weights).sum())


class Emission:
    """Of a light at a finite distance. Distances are in the scene's unit."""

    def __init__(self, scene: Scene, light: Any) -> None:
        self.metres = scene.description.metres
        self.law = light.falloff or "inverse_square"
        self.cut_off = np.pi  # the angle from the axis beyond which it is dark
        self.is_cosine = False
        self.pattern, flux, intensity = self._pattern(scene, light)
        if light.power is not None:
            intensity = light.power / flux
        elif getattr(light, "radiance", None) is not None:
            intensity = light.radiance * _surface_area(light) * self.metres**2
        elif light.intensity is not None:
            intensity = light.intensity
        self.strength = intensity * emitted_rgb(scene, light.color)

    def _pattern(self, scene: Scene, light: Any) -> tuple[Pattern, float, float]:
        """The pattern, its integral over the sphere, and the intensity by default."""
        if getattr(light, "ies", None):
            luminaire = scene.files.luminaire(light.ies)
            return _photometric(luminaire, light.axes), luminaire.flux, 1
        if light.type == "spot" or getattr(light, "pattern", None):
            profile, knots = _spot_profile(light) if light.type == "spot" else _table_profile(light.pattern)
            self.cut_off = max(knots)
            axes = light.axes

            def by_angle(travel: np.ndarray) -> np.ndarray:
                x, y, z = axes @ travel.T
                return profile(np.arctan2(np.hypot(x, y), z))

            return by_angle, _flux(profile, knots), 1
        if getattr(light, "emission", "") == "cosine":
            self.is_cosine = True
            axis = light.axes[2]
            return lambda travel: np.maximum(travel @ axis, 0), np.pi, 1
        if light.type == "tube" and light.start != light.end:
            axis = frames.unit(np.subtract(light.end, light.start))
            return lambda travel: np.linalg.norm(np.cross(travel, axis), axis=1), np.pi**2, 1
        return lambda travel: np.ones(len(travel)), 4 * np.pi, 1

    @property
    def is_inverse_square(self) -> bool:
        return self.law == "inverse_square"

    def falloff(self, distances: np.ndarray) -> np.ndarray:
        law = self.law
        d = distances * self.metres
        if isinstance(law, str):
            return 1 / d**2 if self.is_inverse_square else np.ones_like(d)
        if law.range:
            return np.maximum(0, 1 - distances / law.range)
        return 1 / (law.constant + law.linear * d + law.quadratic * d**2)

    def along_ray(self, near: np.ndarray | float, far: np.ndarray) -> np.ndarray:
        """∫ falloff(t) t² dt: what a glowing volume gives per steradian."""
        if self.is_inverse_square:
            return (far - near) / self.metres**2
        if limit := getattr(self.law, "range", None):
            near, far = np.minimum(near, limit), np.minimum(far, limit)
        nodes, weights = np.polynomial.legendre.leggauss(12)
        t = np.multiply.outer((nodes + 1) / 2, far - near) + near
        return weights @ (self.falloff(t) * t**2) * (far - near) / 2


def _spot_profile(light: Any) -> tuple[Callable[[np.ndarray], np.ndarray], list[float]]:
    outer = float(np.radians(light.angle))
    inner = outer if light.inner_angle is None else float(np.radians(light.inner_angle))

    def profile(angles: np.ndarray) -> np.ndarray:
        fade = np.clip((outer - angles) / (outer - inner), 0, 1) if inner < outer else angles <= outer
        return fade * np.maximum(np.cos(angles), 0) ** light.exponent

    return profile, [inner, min(outer, np.pi / 2), outer]


def _table_profile(table: Any) -> tuple[Callable[[np.ndarray], np.ndarray], list[float]]:
    degrees, values = np.transpose(table)
    return lambda angles: np.interp(angles, np.radians(degrees), values, right=0), np.radians(degrees).tolist()


def _photometric(luminaire: Any, axes: np.ndarray) -> Pattern:
    from scipy.interpolate import RegularGridInterpolator

    table = RegularGridInterpolator((luminaire.c_planes, luminaire.gammas), luminaire.candela)

    def pattern(travel: np.ndarray) -> np.ndarray:
        x, y, z = axes @ travel.T
        return table((np.degrees(np.arctan2(-y, x)) % 360, np.degrees(np.arctan2(np.hypot(x, y), z))))

    return pattern
