"""What someone in a notebook would try."""

import numpy as np
import pytest

import brdf
import raytracer

SCENE = {
    "image": {"width": 8, "height": 6},
    "lights": [{"name": "key", "type": "disk", "position": [0, 2, 0]}],
    "objects": [{"type": "plane"}],
}


@pytest.mark.parametrize(
    "call",
    [
        lambda: raytracer.render(None),
        lambda: raytracer.render("lights:\n  - {type: point}"),
        lambda: raytracer.exact(np.zeros((6, 8, 3))),
        lambda: raytracer.exact(SCENE, error="1%"),
        lambda: raytracer.measure(raytracer.render(SCENE, samples=1)),
        lambda: raytracer.load_scene(SCENE, "camera.fov=30"),
        lambda: raytracer.load_scene(SCENE).changed(["camera.fov", 30]),
        lambda: raytracer.scene_from_dict("scene.yaml"),
        lambda: raytracer.compare(SCENE, np.zeros((6, 8, 3))),
        lambda: raytracer.compare(np.zeros((6, 8, 3))),
        lambda: raytracer.compare(np.zeros((3, 6, 8)), SCENE),
        lambda: raytracer.compare(None, SCENE),
        lambda: raytracer.compare([[0, 1], [2]], SCENE),
        lambda: raytracer.study(SCENE, "lights.key.scale=0,1"),
        lambda: raytracer.study(SCENE, {"lights.key.scale": 2}),
        lambda: raytracer.study(SCENE, {"lights.key.scale": [1]}, size=100),
        lambda: raytracer.study(SCENE, {"lights.key.scale": [1]}, line=[0, 1]),
        lambda: raytracer.converge(SCENE, pixels="4,3"),
        lambda: brdf.plot("paint.csv"),
        lambda: brdf.plot({"type": "phong"}),
        lambda: brdf.info(brdf.Phong),
        lambda: brdf.check("paint.csv"),
        lambda: brdf.fit(np.zeros(4)),
        lambda: brdf.save("paint.npz", brdf.Phong()),
    ],
)
def test_a_natural_wrong_call_gets_our_message(call):
    with pytest.raises((raytracer.InputError, brdf.BrdfError)):
        call()


def test_notices_and_hints_reach_the_callers_own_line(tmp_path):
    with pytest.warns(raytracer.Hint, match="power: is not used") as caught:
        raytracer.load_scene(SCENE, {"lighting": "classic", "lights.key.power": 5})
    assert caught[0].filename == __file__
    bright = raytracer.render(raytracer.load_scene(SCENE, {"lights.key.intensity": 1e5}), samples=1)
    with pytest.warns(raytracer.Hint, match='clipped; try `exposure=-.*`exposure="auto"`'):
        bright.save(tmp_path / "a.png")


def test_results_are_arrays_and_show_themselves():
    truth = raytracer.exact(SCENE)
    result = raytracer.render(SCENE, samples=16)
    assert np.abs(np.subtract(result, truth)).max() < 0.01
    for shown in truth, result, brdf.plot([brdf.Phong(), brdf.Blinn()], panels="lobes"):
        assert shown._repr_png_().startswith(b"\x89PNG")
    assert "<img" in raytracer.compare(result)._repr_html_()
