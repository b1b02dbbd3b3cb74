"""glTF's cameras and lights, as a scene file would have them."""

import math
from typing import Any

import numpy as np

from raytracer.assets.meshes.gltf.entries import Entry
from raytracer.assets.model import Lens
from raytracer.assets.reading import quoted

_WIDEST = 1000.0  # of a frame, in heights


def scene_camera(camera: Entry, matrix: np.ndarray) -> dict[str, Any]:
    position = matrix[:3, 3]
    # Far from the origin, a step of one unit would be lost in rounding.
    target = position + _forward(matrix) * max(1, 1e-3 * np.abs(position).max())
    view = {"position": position.tolist(), "look_at": target.tolist(), "up": _unit(matrix[:3, 1]).tolist()}
    if camera.text("type") == "orthographic":
        lens = camera.child("orthographic")
        if lens.number("ymag") == 0:
            raise lens.error("ymag", "must not be 0")
        return view | {"type": "orthographic", "height": 2 * abs(lens.number("ymag"))}
    lens = camera.child("perspective")
    if not 0 < lens.number("yfov") < math.pi:
        raise lens.error("yfov", "must be between 0 and π")
    return view | {"fov": math.degrees(lens.number("yfov"))}


def lens_of(camera: Entry) -> Lens:
    is_parallel = camera.text("type") == "orthographic"
    lens = camera.child("orthographic" if is_parallel else "perspective")
    ratio = abs(lens.number("xmag", 0) / lens.number("ymag")) if is_parallel else lens.number("aspectRatio", 0)
    near = max(lens.number("znear", 0), 0.0)
    far = lens.number("zfar", 0)
    return Lens(near, far if far > near else None, min(ratio, _WIDEST) if ratio > 0 else None)


def scene_light(light: Entry, matrix: np.ndarray) -> dict[str, Any]:
    """glTF's units, candela and lux, are ours."""
    kind = light.text("type")
    colour = [max(0.0, channel) for channel in light.numbers("color", (1, 1, 1))]
    strength = max(0.0, light.number("intensity", 1))
    position = matrix[:3, 3].tolist()
    direction = _forward(matrix).tolist()
    if kind == "directional":
        return {"type": kind, "direction": direction, "color": colour, "irradiance": strength}
    point: dict[str, Any] = {"type": kind, "position": position, "color": colour, "intensity": strength}
    if (reach := light.number("range", 0)) > 0:
        point["falloff"] = {"cutoff": reach}
    if kind == "point":
        return point
    if kind != "spot":
        raise light.error("type", f"{quoted(kind)} is not point, spot or directional")
    cone = light.child("spot")
    outer = min(max(math.degrees(cone.number("outerConeAngle", math.pi / 4)), 1e-3), 90.0)
    inner = min(max(math.degrees(cone.number("innerConeAngle", 0)), 0.0), outer)
    return point | {"direction": direction, "angle": outer, "inner_angle": inner, "fade": "gltf"}


def _forward(matrix: np.ndarray) -> np.ndarray:
    return 0.0 - _unit(matrix[:3, 2])


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / math.hypot(*vector)
