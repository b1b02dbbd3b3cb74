"""Materials and their textures."""

from collections.abc import Mapping
from typing import Any

import numpy as np

import brdf
from brdf.directions import direction
from brdf.lanes import pack_reflectivity
from rayjit.memory import Memory, joined, records
from raytracer.analysis.exact.surfaces.records import WHOLE_COLOUR, Material, ParameterTexture
from raytracer.analysis.exact.surfaces.textures import CHECKER, IMAGE, VERTEX_COLOURS, WRAPS, Texture
from raytracer.assets.images import as_floats
from raytracer.assets.model import Map, Picture
from raytracer.scene.appearance import GLTF_CHANNELS, Appearance, Pattern, Squares
from raytracer.scene.reflectance import times_texel


def pack_texels(memory: Memory, texels: np.ndarray, wrap: Any = ("clamp", "clamp"), **fields: Any) -> np.ndarray:
    height, width, _ = texels.shape
    wrap_s, wrap_t = map(WRAPS.index, wrap)
    size = {"width": width, "height": height, "wrap_s": wrap_s, "wrap_t": wrap_t}
    return memory.new(Texture, kind=IMAGE, texels=texels, bright=(1, 1, 1), **size, **fields)


class MaterialPacker:
    def __init__(self, memory: Memory, decodes_srgb: bool) -> None:
        self.memory = memory
        self.decodes_srgb = decodes_srgb
        self._texels: dict[tuple[Picture, bool], np.ndarray] = {}

    def _texture(self, pattern: Pattern | None, separated: Pattern | None, is_colour: bool = True) -> np.ndarray | None:
        if not isinstance(pattern, Map | Squares):
            return self.memory.new(Texture, kind=VERTEX_COLOURS) if pattern else None
        to_s, to_t = pattern.transform
        common = {"to_s": to_s, "to_t": to_t, "is_separated": is_colour and _vary_together(pattern, separated)}
        if isinstance(pattern, Squares):
            return self.memory.new(Texture, kind=CHECKER, dark=pattern.even, bright=pattern.odd, **common)
        key = pattern.picture, is_colour and self.decodes_srgb
        if key not in self._texels:
            self._texels[key] = np.ascontiguousarray(as_floats(*key), np.float32)
        common |= {name: getattr(pattern, name) for name in ("is_nearest", "uses_second_uvs", "strength")}
        return pack_texels(self.memory, self._texels[key], pattern.wrap, **common)

    def _detail(self, pattern: Map | Squares, separated: Pattern | None, is_colour: bool) -> np.ndarray:
        """Only where its texels or its squares lie."""
        height, width = pattern.picture.pixels.shape[:2] if isinstance(pattern, Map) else (2, 2)
        to_s, to_t = pattern.transform
        return self.memory.new(
            Texture,
            kind=IMAGE if isinstance(pattern, Map) else CHECKER,
            width=width,
            height=height,
            to_s=to_s,
            to_t=to_t,
            uses_second_uvs=getattr(pattern, "uses_second_uvs", False),
            is_separated=is_colour and _vary_together(pattern, separated),
        )

    def _brdf_fields(self, model: brdf.Brdf, patterns: dict[str, Pattern], separated: Pattern | None) -> dict[str, Any]:
        items = records(ParameterTexture, len(patterns))
        for item, (name, pattern) in zip(items, patterns.items(), strict=True):
            is_colour = name in model.colour_parameters()
            texture = self._texture(pattern, separated, is_colour)
            channel = WHOLE_COLOUR if is_colour else GLTF_CHANNELS[name]
            self.memory.fill(ParameterTexture, item, texture=texture, offset=model.offset_of(name), channel=channel)
        return {
            "has_brdf": True,
            "brdf": model.pack(self.memory),
            "parameters": items,
            "parameter_count": len(items),
            "needs_north": not model.is_isotropic,
            "is_smooth": _is_smooth(model),
        }

    def pack(self, appearance: Appearance) -> np.ndarray:
        separated = _separable(appearance)
        others = appearance.ambient_pattern, appearance.emissive_pattern, appearance.normal_map, appearance.bump_map
        colours = appearance.model.colour_parameters() if appearance.model else {}
        roles: list[tuple[Pattern | None, bool]] = [
            (each, name in colours) for name, each in appearance.patterns.items()
        ]
        roles += zip(others, (True, True, False, False), strict=True)
        details = [
            self._detail(each, separated, is_colour) for each, is_colour in roles if isinstance(each, Map | Squares)
        ]
        return self.memory.new(
            Material,
            details=joined(details) if details else None,
            detail_count=len(details),
            **(self._brdf_fields(appearance.model, appearance.patterns, separated) if appearance.model else {}),
            has_ambient=appearance.ambient is not None,
            has_textures=bool(appearance.patterns) or any(others),
            glows_on_both_sides=appearance.glows_on_both_sides,
            is_unlit=appearance.is_unlit,
            ambient=pack_reflectivity(appearance.ambient or 0),
            emissive=appearance.emissive,
            ambient_texture=self._texture(appearance.ambient_pattern, separated),
            emissive_texture=self._texture(appearance.emissive_pattern, separated),
            normal_map=self._texture(appearance.normal_map, None, is_colour=False),
            bump_map=self._texture(appearance.bump_map, None, is_colour=False),
            separated=self._texture(separated, separated),
        )


def _is_smooth(model: brdf.Brdf) -> bool:
    if type(model) in (brdf.Phong, brdf.Blinn):  # a wide lobe ends in a kink
        glossy: Any = model
        return glossy.exponent >= 4 and not isinstance(glossy.specular_weight, Mapping)
    return type(model) is brdf.Ggx


def _vary_together(a: Pattern | None, b: Pattern | None) -> bool:
    if isinstance(a, Map) and isinstance(b, Map):
        return vars(a) == vars(b)
    return isinstance(a, Squares) and isinstance(b, Squares) and a.transform == b.transform


def _separable(appearance: Appearance) -> Pattern | None:
    """The texture to be `Material.separated`."""
    model = appearance.model
    coloured = {name: each for name, each in appearance.patterns.items() if model and name in model.colour_parameters()}
    for pattern in (*coloured.values(), appearance.emissive_pattern, appearance.ambient_pattern):
        names = [name for name, each in coloured.items() if _vary_together(each, pattern)]
        if isinstance(pattern, Squares) or (isinstance(pattern, Map) and is_linear(model, names)):
            return pattern
    return None


def some_directions() -> tuple[np.ndarray, np.ndarray]:
    """Pairs to the viewer and to the light, on a highlight and off it."""
    theta_v, theta_l, turn = np.meshgrid([7, 41, 78], [9, 40, 77], [20, 110, 171, 179.5])
    return direction(theta_v.ravel(), 25), direction(theta_l.ravel(), turn.ravel() + 25)


def is_linear(model: Any, names: list[str]) -> bool:
    """Whether a BRDF is linear in one factor on these of its colours."""
    if not names or model.is_matte:
        return True
    factors = np.linspace(0, 1, 6)
    colours = model.colour_parameters()
    scaled = (
        model.changed(**{name: times_texel(colours[name], np.full(3, factor), None) for name in names})
        for factor in factors
    )
    values = np.array([each.evaluate_directions(*some_directions()) for each in scaled])
    return bool((np.abs(np.diff(values, 2, axis=0)) <= 1e-5 * np.abs(values).max(axis=0)).all())
