import io

import numpy as np
import pytest
from PIL import Image
from support import scene_of

import raytracer


def test_a_result_shows_in_a_notebook_as_it_is_saved(small_scene, tmp_path):
    result = raytracer.render(small_scene, samples=4)
    result.save(tmp_path / "a.png")
    assert np.array_equal(Image.open(io.BytesIO(result._repr_png_())), Image.open(tmp_path / "a.png"))


def test_layers_hold_what_the_geometry_says(tmp_path):
    scene = {
        "unit": "mm",
        "camera": {"type": "orthographic", "height": 100, "position": [0, 300, 0]},
        "image": {"width": 8, "height": 8},
        "lights": [{"type": "directional", "direction": [1, -1, 0]}],
        "objects": [
            {"type": "plane", "material": {"type": "lambertian", "diffuse": [0.2, 0.4, 0.6]}},
            {"type": "rectangle", "position": [-600, 500, 0], "size": [200, 900]},  # shades x from -200 to 0
        ],
    }
    result = raytracer.render(scene, samples=4, adaptive=False, layers="depth,normal,albedo,shadow,samples")
    expected = {"depth": 300, "normal": [0, 1, 0], "albedo": [0.2, 0.4, 0.6], "samples": 4}
    for name, value in expected.items():
        assert np.allclose(result.layers[name], value, rtol=1e-4, atol=1e-6), name
    assert np.allclose(result.layers["shadow"][:, :3], 1) and np.allclose(result.layers["shadow"][:, 5:], 0)
    assert len(result.save(tmp_path / "a.png")) == len(list(tmp_path.iterdir())) == 6


def test_a_render_stops_at_whichever_aim_comes_first(small_scene):
    loose, tight = (raytracer.render(small_scene, noise=noise) for noise in ("1%", 0.002))
    assert loose.noise <= 0.01 and tight.noise <= 0.002 and tight.samples > loose.samples
    assert raytracer.render(small_scene, noise="0.001%", samples=32).samples == pytest.approx(32, rel=0.05)
    hurried = raytracer.render(small_scene, time=1e-6, layers="samples")
    assert hurried.layers["samples"].min() >= 1 and hurried.samples < 17


def test_a_misspelt_keyword_is_refused(small_scene):
    with pytest.raises(raytracer.SceneError, match="did you mean `samples`"):
        raytracer.render(small_scene, sample=4)


@pytest.mark.parametrize(("fov", "width"), [(60, 8), (176, 8), (90, 240)])
def test_a_view_of_any_width_keeps_the_walls_around_it(fov, width):
    shell = {"type": "box", "size": [2, 2, 2]}
    camera = {"position": [0, 0, 0.5], "look_at": [0, 0, -1], "fov": fov}
    scene = scene_of([{"type": "point"}], [shell], camera=camera, image={"width": width, "height": 8})
    assert raytracer.render(scene, samples=1).radiance.all()
