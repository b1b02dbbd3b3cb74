"""A flat lamp never lights itself, nor anything else in its plane."""

import numpy as np
import pytest
from support import DOWN, UP, assert_meters, glowing, level_square, mesh, readings, saved, scene_of, seen, unit

SQUARE = level_square(2, 0)[::-1]
LAMPS = {
    "plane": [{"type": "plane"}],
    "rectangle": [{"type": "rectangle", "size": [2, 2]}],
    "disk": [{"type": "disk"}],
    "oval": [{"type": "disk", "transform": [{"scale": [1.5, 1, 1]}]}],
    "sheared": [{"type": "rectangle", "size": [2, 2], "transform": [{"rotate_y": 30}, {"scale": [2, 1, 1]}]}],
    "mesh": [mesh(SQUARE, [(0, 1, 2, 3)])],
    "halves": [mesh(SQUARE, [(0, 1, 2)]), mesh(SQUARE, [(0, 2, 3)])],
    "box": [{"type": "box", "position": [0, -1, 0], "size": [2, 2, 2]}],
    "tiles": [mesh(SQUARE / 4 + (x / 2, 0, z / 2), [(0, 1, 2, 3)]) for x in range(-2, 3) for z in range(-2, 3)],
}
SPOTS = np.random.default_rng(3).uniform(-0.6, 0.6, (40, 3)) * (1, 0, 1)


def turned(name, degrees, material):
    """The scene of one lamp, and the matrix that turns rows with it."""
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    objects = [
        each | {"material": material, "transform": [*each.get("transform", []), {"rotate_z": degrees}]}
        for each in LAMPS[name]
    ]
    return scene_of([], objects), np.array([(cosine, sine, 0), (-sine, cosine, 0), (0, 0, 1)])


@pytest.mark.parametrize("degrees", [0, 27])
@pytest.mark.parametrize("name", LAMPS)
def test_it_shows_only_its_own_radiance_and_a_meter_on_it_reads_nothing(name, degrees):
    scene, turn = turned(name, degrees, glowing(1, diffuse=0.9))
    for shadows in (True, False):
        settings = {"samples": 256, "bounces": 2, "shadows": shadows}
        assert seen(scene, (SPOTS + UP) @ turn, DOWN @ turn, **settings) == pytest.approx(1, abs=1e-6)
        if name != "box":
            assert not seen(scene, (SPOTS + DOWN) @ turn, UP @ turn, **settings).any()
        for height in (-3e-6, 0, 1e-6, 3e-6, 1e-5):
            assert not readings(scene, np.add(SPOTS, (0, height, 0)) @ turn, UP @ turn, **settings).any()


@pytest.mark.parametrize("kind", ["lambertian", "ggx"])
@pytest.mark.parametrize("name", LAMPS)
def test_a_tilted_normal_does_not_let_it_see_itself(tmp_path, name, kind):
    tilt = saved(tmp_path, np.tile(0.5 + 0.5 * unit((1, 0.5, 1)), (2, 2, 1)))
    scene, turn = turned(name, 27, {"type": kind, "emissive": 1, "normal_map": tilt})
    assert seen(scene, (SPOTS + UP) @ turn, DOWN @ turn, samples=256, bounces=2) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("height", [1e-5, 2])
def test_a_glowing_ceiling_that_also_reflects_gives_pi(height):
    ceiling = {"type": "plane", "position": [0, height, 0], "normal": DOWN, "material": glowing(1, diffuse=0.5)}
    assert_meters(scene_of([], [ceiling]), (0, 0, 0), UP, np.pi, bounces=2)
