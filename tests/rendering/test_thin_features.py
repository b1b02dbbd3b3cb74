import numpy as np
import pytest

import raytracer
from raytracer.rendering.preparation import prepare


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


def flat_view(**more):
    """Ten pixels to a unit."""
    camera = {"position": [0, 0, 5], "type": "orthographic", "height": 4}
    return raytracer.load_scene({"camera": camera, "image": {"width": 60, "height": 40, "background": 0.5}} | more)


def spread(scene, **settings):
    results = [raytracer.render(scene, seed=seed, threads=1, **settings) for seed in range(12)]
    return np.array([result.radiance[..., 0] for result in results], float), np.array([each.noise for each in results])


def test_level_wires_between_the_pixels_corners_are_found():
    black = {"type": "lambertian", "diffuse": 0}
    wires = [
        {"type": "cylinder", "from": [-4, y, 0], "to": [4, y, 0], "radius": 0.01, "material": black}
        for y in (0.047, 1.053)
    ]
    adaptive, even = (spread(flat_view(objects=wires), samples=16, adaptive=choice)[0] for choice in (True, False))
    assert adaptive.var(axis=0).mean() < 2 * even.var(axis=0).mean()  # level edges suit even sampling best


@pytest.mark.parametrize("kind", ["light", "object"])
def test_bulbs_far_smaller_than_a_pixel_are_never_lost(kind):
    bulbs = [{"type": "sphere", "position": [x + 0.05, 0.25, 0], "radius": 0.007} for x in range(-2, 3)]
    radiance, glow = 1000, {"type": "lambertian", "diffuse": 0, "emissive": 1000}
    keys = (
        {"lights": [b | {"radiance": radiance} for b in bulbs]}
        if kind == "light"
        else {"objects": [b | {"material": glow} for b in bulbs]}
    )
    images, estimates = spread(flat_view(**keys), samples=16)
    assert images[:, 17, 10:51:10] == pytest.approx(0.5 + radiance * np.pi * 0.07**2, rel=0.5)
    true = np.sqrt((images.var(axis=0, ddof=1) / (images.mean(axis=0) ** 2 + 0.25**2)).mean())
    assert 1 / 1.5 < np.sqrt((estimates**2).mean()) / true < 1.5


@pytest.mark.parametrize("view", [{"fov": 40}, {"type": "orthographic", "height": 4}])
def test_a_thin_tube_is_marked_wherever_it_shows_and_nowhere_far_off(view):
    tube = {"type": "tube", "from": [-1.2, -0.4, 1], "to": [4, 1.5, -2], "radius": 0.01}
    behind = {"type": "sphere", "position": [0, 0, 9], "radius": 0.01}
    scene = raytracer.load_scene(
        {"camera": {"position": [0, 1, 5]} | view, "image": {"width": 60, "height": 40}, "lights": [tube, behind]}
    )
    shows, marked = (
        np.flatnonzero(raytracer.render(scene, samples=256, adaptive=False).radiance[..., 0]),
        prepare(scene, 1).thin_lamps,
    )
    assert len(shows) > 30 and set(shows) <= set(marked) and len(marked) < 4 * len(shows)
