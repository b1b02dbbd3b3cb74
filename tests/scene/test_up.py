"""`up: z`, for a scene and for a mesh."""

import numpy as np
import pytest
from support import saved

import raytracer
from raytracer.scene.description import json_schema

TENT = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 2 3\nf 1 2 4\n"


def turned(vector):
    x, y, z = vector
    return [x, -z, y]


def placed(scene, index=0):
    """Where the tent's tip, at z = 3 in its file, ends up."""
    return (scene.description.objects[index].matrix @ [0, 0, 3, 1])[:3].tolist()


def room(point, size, sky):
    checks = {"type": "lambertian", "diffuse": {"checker": [0.1, 0.9], "scale": [2, 1]}}
    return {
        "image": {"width": 32, "height": 24},
        "lights": [
            {"type": "point", "position": point([1, 3, 2]), "intensity": 20},
            {"type": "directional", "irradiance": 0.3},
            {"type": "spot", "position": point([-1, 2, 1]), "intensity": 5},
            {"type": "rectangle", "position": point([1, 1, 1]), "size": [2, 0.1]},
            {"type": "environment", "file": sky, "rotate_y": 40},
        ],
        "materials": {"checks": checks},
        "objects": [
            {"type": "plane", "material": "checks"},
            {"type": "sphere", "position": point([-1, 0.5, 0]), "radius": 0.5, "material": "checks"},
            {"type": "box", "position": point([1, 0.4, 0]), "size": size([0.5, 0.8, 0.6]), "material": "checks"},
            {"type": "rectangle", "position": point([0, 1, -1]), "normal": point([1, 0, 2]), "size": [1, 0.4]},
            {"type": "cylinder", "from": [0, 0, 0], "to": point([0, 0.5, 0]), "radius": 0.3, "material": "checks"},
        ],
        "sensors": [{"position": point([0, 1, 1])}, {"position": point([0, 1, 1]), "size": [2, 1], "count": [3, 2]}],
    }


def test_a_z_up_scene_is_its_y_up_twin_turned(tmp_path):
    sky = saved(tmp_path, np.random.default_rng(1).random((4, 8)))
    plain = raytracer.load_scene(room(list, list, sky))
    upright = raytracer.load_scene(room(turned, lambda size: np.abs(turned(size)), sky) | {"Up": "Z"})
    settings = {"samples": 4, "adaptive": False, "light_sampling": "area"}  # so that the samples turn with the lights
    first, second = (raytracer.render(scene, **settings).radiance for scene in (plain, upright))
    assert np.abs(first - second).mean() < 1e-3 * first.mean()
    for before, after in zip(plain.description.sensors, upright.description.sensors, strict=True):
        assert after.normal == (0, 0, 1)
        assert after.positions.reshape(-1, 3) == pytest.approx(
            np.array([*map(turned, before.positions.reshape(-1, 3))])
        )


def test_a_camera_that_looks_down_has_x_to_the_right():
    scene = raytracer.load_scene({"up": "z", "camera": {"position": [0, 0, 5]}})
    assert scene.description.camera.axes.tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, -1]]


@pytest.mark.parametrize(
    ("scene_up", "own", "tip"),
    [("y", "", [0, 0, 3]), ("y", "up: z", [0, 6, 0]), ("z", "", [0, 0, 3]), ("z", "up: y", [0, -6, 0])],
)
def test_a_mesh_is_stood_up_before_it_is_scaled(load, tmp_path, scene_up, own, tip):
    (tmp_path / "tent.obj").write_text(TENT)
    assert placed(load(f"up: {scene_up}\nobjects: [{{type: mesh, file: tent.obj, scale: [1, 2, 1], {own}}}]")) == tip


def test_a_bare_model_stands_on_its_floor(tmp_path):
    (tmp_path / "tent.obj").write_text(TENT)
    scene = raytracer.load_scene(tmp_path / "tent.obj", up="z")
    zenith = scene.description.camera.zenith
    floor = scene.description.objects[-1]
    assert (np.subtract(placed(scene), floor.position) @ zenith).item() == pytest.approx(3, abs=0.01)
    with pytest.raises(raytracer.SceneError, match="write `up: z`"):
        raytracer.load_scene({}, up="z")


def test_users_never_see_how_up_is_handed_on(refusal):
    assert "up>" not in str(json_schema())
    assert "up>" not in refusal("up: z\ncamera: {qqq: 1}\nobjects: [{type: plane, scene_up: z}]").replace(
        "scene_up", ""
    )
