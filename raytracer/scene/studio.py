"""A scene around a bare model: a floor, soft lights and a camera that frames it."""

import itertools
from typing import Any

import numpy as np

from raytracer.assets.images.stored import white_of
from raytracer.assets.model import FileMaterial, Lens, Model
from raytracer.scene import frames
from raytracer.scene.culling import culled
from raytracer.scene.files import mesh_bounds
from raytracer.scene.standing import seems_z_up

FOV = 30
SIZE = 800, 600
MOST_SEARCHED_PARTS = 1_000  # for sheets to cull, and for parts that dwarf the rest
MOST_SEARCHED_FACES = 200_000  # for sheets to cull
_SUBJECT_SHARE = 0.9  # of a model's faces
_DWARFED = 0.1  # of its size
_VIEW = frames.unit((0.45, 0.35, 1))
# Towards each light, its usual and its wide size in model radii, its irradiance at the model, and its colour.
_LIGHTS = {
    "key": ((-0.7, 1, 0.8), 3.0, 5.4, 2.3, [1, 0.97, 0.92]),
    "fill": ((1, 0.45, 0.5), 4.0, 5.0, 0.6, [0.9, 0.95, 1]),
    "rim": ((0.3, 1, -0.9), 2.5, 4.0, 0.8, [1, 1, 1]),
}
_LIGHT_DISTANCE = 5
_WIDE_PANEL_GAIN = 1.15  # the rim of a wide panel is farther off, and more oblique
_ROUGH = 0.7  # rougher metal spreads a panel's light too widely to make fireflies
_TEXELS_TRIED = 128  # along a texture's side
_VECTOR_KEYS = ("position", "look_at", "up", "direction")

_Section = dict[str, Any]


def studio_for(file: str, model: Model, bounds: np.ndarray, up: str | None = None) -> _Section:
    """A model's own first camera, and its own lights, take the place of the studio's. `bounds` are in its own axes."""
    turn = frames.rotation(0, -90 if up == "z" else 0)[:3, :3]
    stage = _Stage(np.sort(_subject_bounds(model, bounds) @ turn.T, axis=0))
    materials = {part.material for part in model.parts if part.material}
    is_shiny = any(map(_is_shiny, materials))
    lens = model.lenses[0] if model.lenses else Lens()
    own_cameras = [_turned(camera, turn) | _lens_keys(lens) for camera in model.cameras[:1]]
    own_lights = [_turned(light, turn) for light in model.lights]
    camera = own_cameras[0] if own_cameras else stage.camera()

    subject: _Section = {"name": "model", "type": "mesh", "file": file, **({"up": up} if up == "z" else {})}
    viewpoint = (camera["position"] @ turn + 0.0).tolist()
    if camera.get("type") != "orthographic" and _hides_sheets(model, viewpoint):
        subject["cull_from"] = "camera"
    has_floor = not any(map(stage.is_under_floor, own_cameras + own_lights))
    render = _render(is_shiny, has_metal=any(map(_has_metal, materials)))
    exposure = {"exposure": "auto"} if own_lights else {}  # they may have any strength
    return {
        **({"render": render} if render else {}),
        "camera": camera,
        "image": _size(lens) | {"tonemap": "filmic", **exposure},
        "lights": own_lights or stage.lights(is_wide=is_shiny),
        "objects": [subject, stage.floor()] if has_floor else [subject],
    }


def studio_notices(file: str, model: Model, bounds: np.ndarray, up: str | None = None) -> list[str]:
    notices = []
    if up is None and seems_z_up(file, model, bounds):
        notices.append(f"{file}: the model may be lying on its side; `--up z` stands it up")
    if _subject_bounds(model, bounds) is not bounds:
        notices.append(f"{file}: a few parts are over ten times as large as the rest, so the studio fits only the rest")
    if model.lenses and (far := model.lenses[0].far):
        camera = model.cameras[0]
        forward = frames.unit(np.subtract(camera["look_at"], camera["position"]))
        if ((_corners(bounds) - camera["position"]) @ forward).max() > far:
            notices.append(f"{file}: its camera's zfar is ignored, so what lies beyond {far:g} is drawn too")
    return notices


class _Stage:
    """The studio's own things, sized for a box, and rounded for people to edit."""

    def __init__(self, bounds: np.ndarray) -> None:
        low, high = self.bounds = bounds
        self.centre = (low + high) / 2
        self.radius = float(np.linalg.norm(high - low)) / 2 or 1.0
        self.digits = 3 - int(np.floor(np.log10(self.radius)))
        self.floor_level = low[1] - 10.0**-self.digits

    def _rounded(self, value: Any) -> Any:
        return (np.round(value, self.digits) + 0.0).tolist()

    def camera(self) -> _Section:
        half_view = np.tan(np.radians(FOV / 2)) * np.array([SIZE[0] / SIZE[1], 1])
        seen = (_corners(self.bounds) - self.centre) @ frames.axes(_VIEW).T
        distance = (seen[:, 2] + 1.08 * (np.abs(seen[:, :2]) / half_view).max(axis=1)).max()
        position = self.centre + _VIEW * distance
        return {"position": self._rounded(position), "look_at": self._rounded(self.centre), "fov": FOV}

    def lights(self, is_wide: bool) -> list[_Section]:
        """Wide panels are dim, and so are the reflections of them that a bounce from the floor finds by chance."""
        gain = _WIDE_PANEL_GAIN if is_wide else 1
        panels = [
            {
                "name": name,
                "type": "rectangle",
                "position": self._rounded(self.centre + frames.unit(towards) * _LIGHT_DISTANCE * self.radius),
                "look_at": self._rounded(self.centre),
                "size": self._rounded((wide_size if is_wide else size) * self.radius),
                "intensity": float(f"{gain * irradiance * (_LIGHT_DISTANCE * self.radius) ** 2:.3g}"),
                "color": colour,
                "visible": False,
            }
            for name, (towards, size, wide_size, irradiance, colour) in _LIGHTS.items()
        ]
        return [*panels, {"name": "room", "type": "environment", "radiance": 0.15}]

    def floor(self) -> _Section:
        position = self._rounded([self.centre[0], self.floor_level, self.centre[2]])
        material = {"type": "lambertian", "diffuse": 0.35}
        return {"name": "floor", "type": "plane", "position": position, "material": material}

    def is_under_floor(self, section: _Section) -> bool:
        """Of a camera or a light, which the floor would cut off from the model."""
        return section["position"][1] < self.floor_level if "position" in section else section["direction"][1] > 0


def _finishes(material: FileMaterial) -> tuple[np.ndarray, np.ndarray]:
    """Whether it looks like metal, and its roughness, at places all over its texture."""
    texels = np.ones((1, 1, 3))
    if material.metallic_roughness_map:
        pixels = material.metallic_roughness_map.picture.pixels
        step = max(pixels.shape[:2]) // _TEXELS_TRIED + 1
        texels = pixels[::step, ::step] / white_of(pixels.dtype)
    reflects_much = material.dielectric is not None and max(material.dielectric.colour) > 0.5
    return (material.metallic * texels[..., 2] > 0.5) | reflects_much, material.roughness * texels[..., 1]


def _has_metal(material: FileMaterial) -> bool:
    return bool(_finishes(material)[0].any())


def _is_shiny(material: FileMaterial) -> bool:
    """Whether it shows its surroundings sharply, and so also throws the lights' images on the floor."""
    is_metal, roughness = _finishes(material)
    return material.kind in ("glass", "mirror") or bool((roughness[is_metal] < _ROUGH).any())


def _render(is_shiny: bool, has_metal: bool) -> _Section:
    """Metal and glass show nothing but their surroundings, which takes bounces."""
    if is_shiny:
        # Adaptive sampling would starve the floor, which looks calm until a bounce finds a highlight.
        return {"bounces": 2, "samples": 256, "light_samples": 1, "adaptive": False}
    return {"bounces": 2, "samples": 64} if has_metal else {}


def _size(lens: Lens) -> _Section:
    ratio = lens.aspect_ratio or SIZE[0] / SIZE[1]
    longer = max(SIZE)
    return {"width": max(round(longer * min(ratio, 1)), 1), "height": max(round(longer / max(ratio, 1)), 1)}


def _lens_keys(lens: Lens) -> _Section:
    return {key: value for key, value in (("near", lens.near), ("aspect_ratio", lens.aspect_ratio)) if value}


def _hides_sheets(model: Model, viewpoint: Any) -> bool:
    if (
        len(model.parts) > MOST_SEARCHED_PARTS
        or sum(len(part.mesh.faces) for part in model.parts) > MOST_SEARCHED_FACES
    ):
        return False
    return culled(model, viewpoint) is not model


def _subject_bounds(model: Model, whole: np.ndarray) -> np.ndarray:
    """The whole, unless nearly all of the model is dwarfed by the rest, such as its ground or its sky."""
    if model.cameras or not 1 < len(model.parts) <= MOST_SEARCHED_PARTS:
        return whole
    corners = np.array([frames.moved(part.matrix, _corners(mesh_bounds(part.mesh))) for part in model.parts])
    small = _DWARFED * np.linalg.norm(whole[1] - whole[0])
    is_small = np.linalg.norm(np.ptp(corners, axis=1), axis=1) < small
    counts = np.array([len(part.mesh.faces) for part in model.parts])
    if not is_small.any() or counts[is_small].sum() < _SUBJECT_SHARE * counts.sum():
        return whole
    subject = np.array([corners[is_small].min(axis=(0, 1)), corners[is_small].max(axis=(0, 1))])
    return subject if 0 < np.linalg.norm(subject[1] - subject[0]) < small else whole


def _corners(bounds: np.ndarray) -> np.ndarray:
    return np.array(list(itertools.product(*bounds.T)))


def _turned(section: _Section, turn: np.ndarray) -> _Section:
    return section | {key: (turn @ section[key] + 0.0).tolist() for key in _VECTOR_KEYS if key in section}
