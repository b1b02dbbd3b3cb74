"""A highlight is the lobe's weighted mean of what plain rays see, whatever the light and however it is sampled."""

import numpy as np
import pytest
from scipy.stats import qmc
from support import UP, assert_rays, floor, glowing, saved, scene_of, seen

PLACE = {"position": [0.2, 0.8, 0.1]}
PANE = floor({"type": "glass", "thin": True, "ior": 1, "tint": [1, 0.5, 0.2]}, position=[0, 0.2, 0])
SHADE = {"type": "sphere", "position": [0.08, 0.4, 0], "radius": 0.05, "material": {"type": "lambertian", "diffuse": 0}}
CASES = {
    "sun": ([{"type": "directional", "direction": [0.1, -1, 0], "angular_diameter": 25}], []),
    "sky": ([{"type": "environment", "file": "picture", "rotate_y": 40}], []),
    "screen": ([{"type": "rectangle", "texture": "picture", **PLACE}], []),
    "spot": ([{"type": "spot", "radius": 0.5, "angle": 15, "inner_angle": 2, **PLACE}], []),
    "pattern": ([{"type": "disk", "pattern": {0: 0.2, 10: 1, 40: 0}, **PLACE}], []),
    "back of a uniform panel": ([{"type": "rectangle", "emission": "uniform", "direction": [0.3, 1, 0], **PLACE}], []),
    "panel behind a pane": ([{"type": "rectangle", **PLACE}], [PANE]),
    "half-hidden globe": ([{"type": "sphere", "radius": 0.3, **PLACE}], [SHADE]),
    "volume around a ball": ([{"type": "volume", **PLACE}], [SHADE]),
    "checked box behind a pane": (
        [],
        [{"type": "box", "material": glowing({"checker": [[1, 0, 2], [0.5, 1, 0]], "scale": 3}), **PLACE}, PANE],
    ),
    "checked globe": ([], [{"type": "sphere", "radius": 0.4, "material": glowing({"checker": [1, 3]}), **PLACE}]),
    "hollow of glowing blocks": (
        [],
        [
            {"type": "box", "size": [0.3] * 3, "position": [x, 1 - abs(x), z], "material": glowing(2 + x)}
            for x in (-0.3, 0, 0.3)
            for z in (-0.3, 0, 0.3, 0.6)
        ],
    ),
}


@pytest.mark.parametrize("exponent", [20, 400])
@pytest.mark.parametrize("name", CASES)
def test_highlights_match_what_rays_see(tmp_path, name, exponent):
    file = saved(tmp_path, np.random.default_rng(1).random((16, 32, 3)) ** 3)
    lights, objects = CASES[name]
    lights = [{key: file if value == "picture" else value for key, value in light.items()} for light in lights]
    u, v = qmc.Sobol(2, seed=3).random_base2(16).T
    cosine = u ** (1 / (exponent + 1))
    sine = np.sqrt(1 - cosine**2)
    lobe = np.column_stack([sine * np.cos(2 * np.pi * v), cosine, sine * np.sin(2 * np.pi * v)])
    exact = cosine @ seen(scene_of(lights, objects), 0 * lobe, lobe) / len(u) * (exponent + 2) / (exponent + 1)
    glossy = floor({"type": "phong", "diffuse": 0, "specular": 1, "exponent": exponent})
    scene = scene_of(lights, [*objects, glossy])
    assert_rays(scene, np.multiply(UP, 0.01), (0, -1, 0), [exact], slack=1.5e-3, light_samples=8)
