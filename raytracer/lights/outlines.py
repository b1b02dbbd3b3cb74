"""A described light's shape and pattern, in the scene's own units."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from raytracer.lights import records
from raytracer.scene import frames, lights
from raytracer.scene.loading import Scene

_DIMENSIONS = {records.POINT: 0, records.LINE: 1, records.BOX: 3, records.BALL: 3, records.CYLINDER: 3}
_NO_TURN = np.eye(3)


@dataclass(frozen=True)
class Outline:
    """A light's shape at scale 1."""

    shape: int
    centre: np.ndarray
    axes: np.ndarray
    half: tuple[float, float, float] = (0, 0, 0)
    measure: float = 0  # intensity over radiance: an area, or for a volume its volume
    corners: np.ndarray | None = None  # of a polygon's triangles, in its axes

    @property
    def dimensions(self) -> int:
        return _DIMENSIONS.get(self.shape, 2)

    def scaled(self, factor: float) -> "Outline":
        x, y, z = (side * factor for side in self.half)
        corners = None if self.corners is None else self.corners * factor
        return replace(self, half=(x, y, z), measure=self.measure * factor ** max(self.dimensions, 2), corners=corners)


@dataclass(frozen=True)
class Emission:
    """A pattern: the fields of `records.Pattern`, its integral over the sphere, and the cone that it shines within."""

    fields: dict[str, Any] = field(default_factory=dict)
    flux: float = 4 * np.pi
    cone: float = np.pi


def outline_of(light: lights.LocalLight) -> Outline:
    if isinstance(light, lights.Rectangle):
        width, height = light.size
        return Outline(
            records.RECTANGLE, np.array(light.position), light.axes, (width / 2, height / 2, 0), width * height
        )
    if isinstance(light, lights.Disk | lights.Spot):
        radius = light.radius
        return Outline(records.DISK, np.array(light.position), light.axes, (radius, radius, 0), np.pi * radius**2)
    if isinstance(light, lights.Polygon):
        return _polygon(light)
    if isinstance(light, lights.Sphere):
        radius = light.radius
        return Outline(records.SPHERE, np.array(light.position), _NO_TURN, (radius, radius, radius), np.pi * radius**2)
    if isinstance(light, lights.Line):
        return _along(records.LINE, light.start, light.end, 0, 0)
    if isinstance(light, lights.Tube):
        return _along(records.TUBE, light.start, light.end, light.radius, 2 * light.radius)
    if isinstance(light, lights.Volume):
        return _volume(light)
    assert isinstance(light, lights.Point)
    return Outline(records.POINT, np.array(light.position), light.axes)


def _along(shape: int, start: Any, end: Any, radius: float, measure_per_length: float) -> Outline:
    span = np.subtract(end, start)
    length = float(np.linalg.norm(span))
    axes = frames.axes(span) if length else _NO_TURN
    return Outline(shape, start + span / 2, axes, (radius, radius, length / 2), measure_per_length * length)


def _volume(light: lights.Volume) -> Outline:
    radius = light.radius
    if light.shape == "cylinder":
        return _along(records.CYLINDER, light.start, light.end, radius, np.pi * radius**2)
    if light.shape == "sphere":
        return Outline(records.BALL, np.array(light.position), _NO_TURN, (radius,) * 3, 4 / 3 * np.pi * radius**3)
    # The kernel samples by angle along z, which should be the longest side; a grid of points keeps the user's order.
    order = [0, 1, 2] if light.points else np.roll([0, 1, 2], 2 - int(np.argmax(light.size))).tolist()
    x, y, z = (light.size[axis] / 2 for axis in order)
    return Outline(records.BOX, np.array(light.position), _NO_TURN[order], (x, y, z), 8 * x * y * z)


def _polygon(light: lights.Polygon) -> Outline:
    from raytracer.assets.meshes.polygons import triangulate

    if not light.area:
        return Outline(records.POINT, np.array(light.vertices[0]), light.axes)
    vertices = np.subtract(light.vertices, light.position) @ light.axes.T * (1, 1, 0)
    corners = vertices[triangulate(vertices, [list(range(len(vertices)))])]
    x, y, _ = np.abs(vertices).max(axis=0)
    return Outline(records.POLYGON, light.position, light.axes, (x, y, 0), light.area, corners)


def emission_of(scene: Scene, light: lights.LocalLight) -> Emission:
    if isinstance(light, lights.Spot):
        return _spot(light)
    if isinstance(light, lights.Photometric) and light.ies:
        lamp = scene.files.luminaire(light.ies)
        return _table(lamp.gammas, lamp.c_planes, lamp.candela, lamp.flux)
    if isinstance(light, lights.Patterned) and light.pattern:
        angles, values = np.array(light.pattern).T
        fine = np.union1d(np.linspace(0, angles[-1], 4001), angles)
        flux = 2 * np.pi * np.trapezoid(np.interp(fine, angles, values) * np.sin(np.radians(fine)), np.radians(fine))
        angles, values = np.r_[-1, angles, angles[-1] + 1e-4, 181], np.r_[values[0], values, 0, 0]
        return _table(angles, np.array([0, 360]), np.array([values, values]), float(flux))
    if isinstance(light, lights.Flat) and light.emission == "cosine":
        return Emission({"kind": records.COSINE}, np.pi, np.pi / 2)
    if isinstance(light, lights.Tube) and light.start != light.end:
        return Emission({"kind": records.SINE}, np.pi**2)
    return Emission()


def _spot(light: lights.Spot) -> Emission:
    outer = np.radians(light.angle)
    inner = outer if light.inner_angle is None else np.radians(light.inner_angle)
    gammas = np.union1d(np.linspace(0, min(outer, 8 / np.sqrt(light.exponent + 1)), 4001), [inner, outer])
    fade = np.clip((outer - gammas) / (outer - inner), 0, 1) if inner < outer else 1
    flux = 2 * np.pi * np.trapezoid(fade * np.cos(gammas).clip(0) ** light.exponent * np.sin(gammas), gammas)
    return Emission(
        {"kind": records.SPOT, "inner": inner, "outer": outer, "exponent": light.exponent}, float(flux), outer
    )


def _table(gammas: np.ndarray, planes: np.ndarray, values: np.ndarray, flux: float) -> Emission:
    fields = {"kind": records.TABLE, "gammas": np.radians(gammas), "planes": np.radians(planes), "values": values}
    last_lit = np.flatnonzero(values.any(axis=0)).max(initial=0)
    cone = np.radians(gammas[min(last_lit + 1, len(gammas) - 1)])
    return Emission(fields | {"gamma_count": len(gammas), "plane_count": len(planes)}, flux, cone)
