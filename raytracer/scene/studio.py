"""A scene around a bare model: a floor, soft lights and a camera that frames it."""

import itertools
from typing import Any

import numpy as np

from raytracer.assets.model import Model
from raytracer.scene import frames
from raytracer.scene.standing import seems_z_up

FOV = 30
SIZE = 800, 600
_VIEW = frames.unit((0.45, 0.35, 1))
# Towards each light, its size in model radii, its irradiance at the model, and its colour.
_LIGHTS = {
    "key": ((-0.7, 1, 0.8), 3.0, 2.3, [1, 0.97, 0.92]),
    "fill": ((1, 0.45, 0.5), 4.0, 0.6, [0.9, 0.95, 1]),
    "rim": ((0.3, 1, -0.9), 2.5, 0.8, [1, 1, 1]),
}
_LIGHT_DISTANCE = 5
_VECTOR_KEYS = ("position", "look_at", "up", "direction")


def studio_for(file: str, model: Model, bounds: np.ndarray, up: str | None = None) -> dict[str, Any]:
    """A model's own first camera, and its own lights, take the place of the studio's. `bounds` are in its own axes."""
    cameras, own_lights = list(model.cameras), list(model.lights)
    if up == "z":
        bounds = np.sort(_stood_up(bounds), axis=0)
        cameras, own_lights = ([_with_vectors_stood_up(each) for each in group] for group in (cameras, own_lights))
    (low, high) = bounds
    corners = np.array(list(itertools.product(*bounds.T)))
    centre = (low + high) / 2
    radius = float(np.linalg.norm(high - low)) / 2 or 1.0
    digits = 3 - int(np.floor(np.log10(radius)))

    def rounded(value: Any) -> Any:
        return (np.round(value, digits) + 0.0).tolist()

    half_view = np.tan(np.radians(FOV / 2)) * np.array([SIZE[0] / SIZE[1], 1])
    seen = (corners - centre) @ frames.axes(_VIEW).T
    distance = (seen[:, 2] + 1.08 * (np.abs(seen[:, :2]) / half_view).max(axis=1)).max()
    lights = [
        {
            "name": name,
            "type": "rectangle",
            "position": rounded(centre + frames.unit(towards) * _LIGHT_DISTANCE * radius),
            "look_at": rounded(centre),
            "size": rounded(size * radius),
            "intensity": float(f"{irradiance * (_LIGHT_DISTANCE * radius) ** 2:.3g}"),
            "color": colour,
            "visible": False,
        }
        for name, (towards, size, irradiance, colour) in _LIGHTS.items()
    ]
    floor = [centre[0], low[1] - 10.0**-digits, centre[2]]
    framing = {"position": rounded(centre + _VIEW * distance), "look_at": rounded(centre), "fov": FOV}
    exposure = {"exposure": "auto"} if model.lights else {}  # they may have any strength
    # Metal shows nothing but its surroundings.
    has_metal = any(part.material and part.material.metallic > 0.5 for part in model.parts)
    return {
        **({"render": {"bounces": 2, "samples": 64}} if has_metal else {}),
        "camera": cameras[0] if cameras else framing,
        "image": {"width": SIZE[0], "height": SIZE[1], "tonemap": "filmic", **exposure},
        "lights": own_lights or [*lights, {"name": "room", "type": "environment", "radiance": 0.15}],
        "objects": [
            {"name": "model", "type": "mesh", "file": file, **({"up": up} if up == "z" else {})},
            {
                "name": "floor",
                "type": "plane",
                "position": rounded(floor),
                "material": {"type": "lambertian", "diffuse": 0.35},
            },
        ],
    }


def studio_notices(file: str, model: Model, bounds: np.ndarray, up: str | None = None) -> list[str]:
    if up is None and seems_z_up(file, model, bounds):
        return [f"{file}: the model may be lying on its side; `--up z` stands it up"]
    return []


def _stood_up(vectors: Any) -> np.ndarray:
    """Turned so that +Z becomes +Y."""
    return np.asarray(vectors)[..., [0, 2, 1]] * [1, 1, -1] + 0.0


def _with_vectors_stood_up(section: dict[str, Any]) -> dict[str, Any]:
    return section | {key: _stood_up(section[key]).tolist() for key in _VECTOR_KEYS if key in section}
