"""Laws of photometry and of light transport, each against a formula written out here."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from raytracer.analysis.sampling import Probe
from raytracer.analysis.validation.checks import ESTIMATORS, Bench, Check, meters
from raytracer.analysis.validation.lights import LIGHTS, MATERIALS
from raytracer.scene.loading import scene_from_dict

BOUNCED_SHARPNESS = 5e-3
_UP = [0, 1, 0]


def photometry(bench: Bench) -> Iterator[Check]:
    distances = np.geomspace(0.1, 1000, 9)
    angles = np.radians(np.arange(0, 90, 10))
    tilted = np.column_stack([np.sin(angles), np.cos(angles), 0 * angles])
    for name, light in (("point", {"type": "point"}), ("sphere", {"type": "sphere", "radius": 0.05})):
        scene = scene_from_dict({"lights": [light | {"intensity": 100}]})
        below = meters(np.outer(-distances, _UP), _UP)
        yield from bench.against("laws", f"inverse square, {name}", scene, below, 100 / distances**2)
        yield from bench.against(
            "laws", f"cosine of incidence, {name}", scene, meters([0, -2, 0], tilted), 25 * np.cos(angles)
        )

    scene = scene_from_dict({"lights": [{"type": "disk", "radius": 0.001}]})
    yield from bench.against(
        "laws", "cosine of emission, small disk", scene, meters(-2 * tilted, tilted), np.cos(angles) / 4
    )
    scene = scene_from_dict({"unit": "mm", "lights": [{"type": "disk", "radius": 500, "radiance": 1}]})
    heights = np.array([50, 500, 5000])
    on_axis = np.pi * 500**2 / (500**2 + heights**2)
    yield from bench.against("laws", "disk on its axis, in mm", scene, meters(np.outer(-heights, _UP), _UP), on_axis)
    yield from _highlights(bench)
    yield from _superposition(bench)


def ggx_formula(material: dict[str, Any], to_light: Any, to_viewer: Any, azimuth: Any) -> np.ndarray:
    """Given the two angles from the normal, and the azimuth between them."""
    cos_light, cos_view = np.cos(to_light), np.cos(to_viewer)
    cos_half = np.sqrt((1 + cos_light * cos_view + np.sin(to_light) * np.sin(to_viewer) * np.cos(azimuth)) / 2)
    cos_facet = (cos_light + cos_view) / (2 * cos_half)
    alpha2 = material["roughness"] ** 4
    facets = alpha2 / (np.pi * (cos_facet**2 * (alpha2 - 1) + 1) ** 2)
    masking = sum(a * np.sqrt(alpha2 + (1 - alpha2) * b**2) for a, b in ((cos_light, cos_view), (cos_view, cos_light)))
    fresnel = material["specular"] + (1 - material["specular"]) * (1 - cos_half) ** 5
    return material["diffuse"] / np.pi * (1 - fresnel) + fresnel * facets / (2 * masking)


def _highlights(bench: Bench) -> Iterator[Check]:
    """The references call the renderer's own BRDFs, so those are checked here against their definitions."""
    incidence = np.radians(30)
    views = np.radians([10, 25, 30, 40, 60])
    sun = {"type": "directional", "direction": [np.sin(incidence), -np.cos(incidence), 0]}
    rays = [Probe("", "ray", at, -at) for at in np.column_stack([np.sin(views), np.cos(views), 0 * views])]
    off_mirror = views - incidence
    cos_light = np.cos(incidence)
    for name, material in MATERIALS.items():
        n = material.get("exponent", 0)
        lobe = 0 * views
        diffuse = np.array(material["diffuse"]) / np.pi
        if name == "Phong":
            lobe = material["specular"] * (n + 2) / (2 * np.pi) * np.cos(off_mirror) ** n
        elif name == "Blinn":
            lobe = (
                material["specular"]
                * (n + 2)
                * (n + 4)
                / (8 * np.pi * (2 ** (-n / 2) + n))
                * np.cos(off_mirror / 2) ** n
            )
        elif name == "GGX":
            diffuse = ggx_formula(
                material | {"diffuse": np.array(material["diffuse"])}, incidence, views[:, None], np.pi
            )
        scene = scene_from_dict({"lights": [sun], "objects": [{"type": "plane", "material": material}]})
        yield from bench.against("laws", f"{name} formula", scene, rays, (diffuse + lobe[:, None]) * cos_light)


def _superposition(bench: Bench) -> Iterator[Check]:
    """Three lights together give the sum of each alone, also in a penumbra."""
    lights = [LIGHTS[name] | {"visible": False} for name in ("rectangle", "tube", "spot")]
    objects = [
        {"type": "plane", "material": MATERIALS["Blinn"]},
        {"type": "sphere", "position": [0.3, 0.7, 0], "radius": 0.15},
    ]
    scenes = [scene_from_dict({"lights": each, "objects": objects}) for each in (lights, *([one] for one in lights))]
    probes = [Probe("", "ray", [x - 0.1, 0.2, 0.3], np.array([1, -2, -1]) / 6**0.5) for x in (-0.5, -0.1, 0.4)]
    levels = bench.sample(scenes[0], probes, 64, shadows=False).mean(axis=1).max(axis=1)
    for label, by in ESTIMATORS.items():

        def surplus(count: int, by: str = by) -> np.ndarray:
            whole, *parts = (bench.sample(scene, probes, count, light_sampling=by) for scene in scenes)
            return whole - sum(parts)

        yield Check("laws", "superposition", label, bench.sharpened(surplus, np.zeros(3), levels, has_edges=True))


def furnaces(bench: Bench) -> Iterator[Check]:
    """What absorbs nothing vanishes under an even sky; and a sphere's wall gathers 1/(1 − ρ) of the direct light."""
    white = {"type": "lambertian", "diffuse": 1}
    ball = {"type": "sphere", "position": [0, 0.5, 0], "radius": 0.5}
    corner = [
        {"type": "box", "position": [0, -0.1, 0], "size": [2, 0.2, 2]},
        {"type": "box", "position": [-0.7, 0.5, 0], "size": [0.2, 1, 2]},
    ]
    eye = np.array([2, 1.5, 0.5])
    targets = np.array([[0, 0.6, 0], [0.7, 0, 0.3], [-0.6, 0.7, 0.8]]) - eye
    rays = [Probe("", "ray", eye, target / np.linalg.norm(target)) for target in targets]
    cases: dict[str, Any] = {}
    for name, material in (("matte", white), ("mirror", {"type": "mirror"}), ("glass", {"type": "glass"})):
        objects = [ball | {"material": material}, *(box | {"material": white} for box in corner)]
        cases[f"white furnace, {name} ball"] = (
            {"lights": [{"type": "environment"}], "objects": objects},
            rays,
            [1.0] * 3,
        )
    wall = {"type": "sphere", "radius": 2, "material": white | {"diffuse": 0.8}}
    lamp = {"type": "point", "intensity": 4}
    cases["integrating sphere"] = {"lights": [lamp], "objects": [wall]}, meters([0, -2, 0], _UP), [1 / (1 - 0.8)]
    for name, (data, probes, truth) in cases.items():
        scene = scene_from_dict(data | {"render": {"bounces": "unlimited"}})
        comparison = bench.sharpened(
            partial(bench.sample, scene, probes, per_path=1),
            truth,
            count=1024,
            sharpness=BOUNCED_SHARPNESS,
        )
        yield Check("furnace", name, "default", comparison, BOUNCED_SHARPNESS)
