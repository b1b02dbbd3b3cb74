"""A small lamp's light, as a narrow lobe throws it on a wall, against a sum over the glossy plate."""

import numpy as np
import pytest
from support import assert_agrees, matte, scene_of

import raytracer
from raytracer.analysis.validation.laws import ggx_formula
from raytracer.rendering.tuning import TUNING

STEEL = {"type": "ggx", "diffuse": 0, "specular": 0.8, "roughness": 0.2}
LAMP = np.array([0, 1.0, 1])
WALL = 0.5  # its albedo
SIDE = 32
MIDDLE = slice(4, 28)
CAMERAS = {
    "pinhole": {"fov": np.degrees(2 * np.arctan(0.5 / 1.5))},
    "lens": {"fov": np.degrees(2 * np.arctan(0.5 / 1.5)), "aperture": 0.1},
    "parallel": {"type": "orthographic", "height": 1},
}


def plate_and_wall(camera, **render):
    """The camera sees one square metre of the wall at z = −1, which only the plate lights."""
    spot = {"type": "spot", "position": LAMP.tolist(), "look_at": [0, 0, 0], "angle": 20, "intensity": 1}
    objects = [
        {"type": "rectangle", "size": [0.3, 0.3], "material": STEEL},
        {"type": "rectangle", "position": [0, 1, -1], "normal": [0, 0, 1], "size": [1.2, 1.2], "material": matte(WALL)},
        {"type": "box", "position": [0, 1, 0], "size": [3, 3, 3], "material": matte(0)},
    ]
    return scene_of(
        [spot],
        objects,
        camera={"position": [0, 1, 0.5], "look_at": [0, 1, -1]} | CAMERAS[camera],
        image={"width": SIDE, "height": SIDE},
        render={"bounces": 1} | render,
    )


def mean_by_summing():
    """Of the middle of the picture."""
    steps = (np.arange(40) + 0.5) / 40 - 0.5
    plate = np.stack(np.broadcast_arrays(0.3 * steps[:, None], 0, 0.3 * steps), axis=-1).reshape(-1, 1, 3)
    wall = np.stack(np.broadcast_arrays(0.75 * steps, 1 + 0.75 * steps[:, None], -1), axis=-1).reshape(-1, 3)
    to_lamp, to_wall = LAMP - plate, wall - plate
    lamp_gap, wall_gap = (np.linalg.norm(each, axis=-1) for each in (to_lamp, to_wall))
    lit, leaving = to_lamp[..., 1] / lamp_gap, to_wall[..., 1] / wall_gap
    turn = np.arctan2(to_wall[..., 0], to_wall[..., 2]) - np.arctan2(to_lamp[..., 0], to_lamp[..., 2])
    radiance = ggx_formula(STEEL, np.arccos(lit), np.arccos(leaving), turn) * lit / lamp_gap**2
    irradiance = (radiance * leaving * -to_wall[..., 2] / wall_gap**3).mean(axis=0) * 0.3**2
    return irradiance.mean() * WALL / np.pi


def renders(scene, seeds):
    return np.array(
        [raytracer.render(scene, samples=64, adaptive=False, seed=seed, threads=1).radiance for seed in seeds], float
    )


def means_of(camera):
    return renders(plate_and_wall(camera), range(16))[:, MIDDLE, MIDDLE].mean(axis=(1, 2))


def assert_right(means):
    assert_agrees(means.mean(axis=0), means.std(axis=0, ddof=1) / 4, [mean_by_summing()], slack=3e-4)


@pytest.fixture
def tune(monkeypatch):
    """A lobe sharp enough for connections to refuse it would light few pixels, so they are made to refuse this one."""

    def change(**constants):
        for name, value in constants.items():
            monkeypatch.setitem(vars(TUNING), name, value)

    change(sharpest_shared_glint=1.0, sharpest_shared_lobe=1.0, glint_rays_per_path=2.0)
    return change


@pytest.mark.parametrize(
    "camera", ["pinhole", *(pytest.param(name, marks=pytest.mark.thorough) for name in ("lens", "parallel"))]
)
def test_the_wall_gets_what_the_sum_gives_and_not_one_percent_more(tune, camera):
    means = means_of(camera)
    assert_right(means)
    with pytest.raises(AssertionError, match="row 0"):
        assert_right(1.01 * means)


def test_so_it_does_where_connections_take_half(tune):
    tune(sharpest_shared_glint=200.0, area_share=20000.0, glint_odds=1000.0)
    assert_right(means_of("pinhole"))


def test_splats_lower_the_error(tune):
    scene = plate_and_wall("pinhole")
    splatted = renders(scene, range(2)).var(axis=0).mean()
    tune(glint_odds=0.0)
    assert splatted < renders(scene, range(2)).var(axis=0).mean() / 100


def test_they_add_none_where_connections_do_well(monkeypatch):
    scene = plate_and_wall("pinhole")
    splatted = renders(scene, range(2)).var(axis=0).mean()
    monkeypatch.setitem(vars(TUNING), "glint_odds", 0.0)
    assert splatted < 1.1 * renders(scene, range(2)).var(axis=0).mean()


def test_so_it_does_where_connections_splats_and_bounces_each_take_a_part(tune):
    tune(sharpest_shared_glint=200.0, area_share=20000.0, glint_odds=0.3)
    assert_right(means_of("pinhole"))
