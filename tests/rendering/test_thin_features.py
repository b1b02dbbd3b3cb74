import numpy as np

import raytracer


def test_a_default_render_draws_a_thin_wire_without_gaps():
    wire = {"type": "cylinder", "from": [-3, -0.3, 0], "to": [3, 0.3, 0], "radius": 0.001}
    scene = {
        "camera": {"position": [0, 0, 5], "type": "orthographic", "height": 2},
        "image": {"width": 200, "height": 100, "background": 1},
        "objects": [wire | {"material": {"type": "lambertian", "diffuse": 0}}],
    }
    lost = (1 - raytracer.render(scene).radiance[..., 0]).sum(axis=0)
    width = 0.002 / 0.02 * np.hypot(1, 0.1)  # in pixels, down a column
    assert lost.min() > width / 4
    assert abs(lost.mean() - width) < 4 * lost.std() / np.sqrt(len(lost))
    assert lost.std() < width / 5


def test_adaptive_sampling_finds_edges_among_bounces():
    floor = {"type": "lambertian", "diffuse": {"checker": [0.1, 0.8]}}
    scene = raytracer.load_scene(
        {
            "camera": {"position": [0, 3, 3]},
            "image": {"width": 120, "height": 90},
            "render": {"bounces": 1},
            "lights": [{"type": "directional", "direction": [1, -2, -1]}],
            "objects": [
                {"type": "plane", "material": floor},
                {"type": "sphere", "position": [0, 0.5, 0], "radius": 0.5},
            ],
        }
    )

    def error(adaptive):
        first, second = (raytracer.render(scene, samples=16, seed=seed, adaptive=adaptive).radiance for seed in (1, 2))
        return np.sqrt(np.mean((first - second) ** 2))

    assert error(True) < error(False)
