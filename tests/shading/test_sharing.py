"""Pixels that share their bounces, against pixels that keep their own."""

import numpy as np
import pytest
from support import assert_agrees, glowing, matte, saved, scene_of

import raytracer

LAMP = {"type": "rectangle", "position": [0, 1.9, 0], "size": [1.2, 1.2], "intensity": 4, "name": "lamp"}
SHAPES = [
    {"type": "sphere", "position": [-0.4, 0.4, -0.2], "radius": 0.4},
    {"type": "box", "position": [0.45, 0.3, 0], "size": [0.5, 0.6, 0.5], "rotate": [0, 30, 0]},
]


def room(objects=(), walls=None, lights=(LAMP,), size=(6, 6), bounces=2):
    shell = {"type": "box", "position": [0, 1, 0], "size": [2, 2, 4], "material": walls or matte([0.7, 0.6, 0.4])}
    return scene_of(
        lights,
        [shell, *objects],
        camera={"position": [0, 0.9, 1.9], "look_at": [0, 0.5, 0], "fov": 50},
        image={"width": size[0], "height": size[1]},
        render={"bounces": bounces},
    )


def made_of(*materials):
    return [shape | {"material": material} for shape, material in zip(SHAPES, materials, strict=True)]


def renders(scene, seeds, **settings):
    return np.array([raytracer.render(scene, seed=seed, threads=1, **settings).radiance for seed in seeds], float)


PANE = {"type": "rectangle", "position": [0, 1, 0.3], "normal": [1, 0, 0.1], "size": [1.5, 1.5]}
WINDOW = PANE | {
    "position": [0, 0.9, 1.8],
    "normal": [0, 0, 1],
    "material": {"type": "glass", "thin": True, "ior": 1.01},
}
FACETED = {"tessellation": 24, "shading": "phong"}
CASES = {
    "matte": (made_of(matte([0.8, 0.2, 0.2]), matte({"checker": [0.1, 0.9]})), {}),
    "spectral": (made_of(matte([0.8, 0.2, 0.2]), matte([0.1, 0.3, 0.9])), {"spectral": True}),
    "glossy and mirror": (made_of({"type": "ggx", "roughness": 0.5}, {"type": "mirror", "specular": 0.5}), {}),
    "pane": ([PANE | {"material": {"type": "glass", "thin": True, "ior": 1.05, "tint": [0.9, 0.3, 0.3]}}], {}),
    "partly behind a pane": ([*SHAPES, WINDOW | {"position": [0.75, 0.9, 1.8]}], {}),
    "smooth mesh": ([SHAPES[0] | FACETED], {}),
}


@pytest.mark.parametrize("name", CASES)
def test_sharing_changes_no_part_of_the_picture(name):
    """In patches smaller than a group, which would hide light that went to the wrong member."""
    objects, settings = CASES[name]

    def patches(seeds, samples, **more):
        means = renders(room(objects), seeds, samples=samples, **settings, **more)
        means = means.reshape(-1, 2, 3, 2, 3, 3).mean(axis=(2, 4)).reshape(-1, 4, 3)
        return means.mean(axis=0), means.std(axis=0, ddof=1) / len(seeds) ** 0.5

    means, errors = patches(range(32), 1024)
    exact, exact_errors = patches(range(32, 64), 1024, share_bounces=False, adaptive=False)
    assert_agrees(means, np.hypot(errors, exact_errors), exact, slack=0, scale=exact.max())


@pytest.mark.parametrize("front", [[], [WINDOW]], ids=["open", "behind a pane"])
def test_sharing_lowers_the_error_of_a_matte_room(front):
    scene = room(SHAPES + front, size=(96, 96))
    shared, own = (
        renders(scene, range(2), samples=16, share_bounces=choice).var(axis=0).mean() for choice in (True, False)
    )
    assert shared < own / 3


def test_no_light_is_shared_through_a_thin_wall():
    wall = {"type": "rectangle", "position": [0, 1, 0], "normal": [1, 0, 0], "size": [5, 5]}
    bulb = {"type": "point", "position": [0.5, 1.5, 0]}
    (image,) = renders(room([wall], lights=[bulb], size=(32, 32)), [0], samples=64)
    assert not image[:, :16].any() and image[:, 16:].all()


@pytest.mark.parametrize("irradiance", [1, 1e10])
def test_bounces_that_a_normal_map_turns_into_the_floor_stay_where_they_fall(tmp_path, irradiance):
    tilted = matte(0.8, normal_map=saved(tmp_path, np.full((4, 4, 3), (232, 128, 201), np.uint8)))
    ground = {"type": "rectangle", "size": [4, 4], "material": tilted}
    shade = {"type": "rectangle", "position": [-2, 5, 0], "size": [4, 8], "material": matte(0)}
    scene = scene_of(
        [{"type": "directional", "direction": [0, -1, 0], "irradiance": irradiance}],
        [ground, shade],
        camera={"position": [0, 0.4, 2], "look_at": [0, 0, 0], "fov": 8},
        image={"width": 8, "height": 4},
        render={"bounces": 1, "samples": 256},
    )
    shared, own = (renders(scene, range(32), share_bounces=choice)[..., 0] for choice in (True, False))
    assert shared[:, :, :4].mean() < 1e-4 * irradiance
    lit, lit_alone = shared[:, :, 4:].mean(axis=(1, 2)), own[:, :, 4:].mean(axis=(1, 2))
    assert_agrees(lit.mean(), np.hypot(lit.std(), lit_alone.std()) / 32**0.5, [lit_alone.mean()])


@pytest.mark.parametrize("spectral", [False, True])
def test_the_lights_layers_add_up_to_the_same_picture(spectral):
    bulb = {"type": "point", "position": [0.5, 1.2, 0.5], "color": [1, 0.2, 0.1], "name": "bulb"}
    scene = room(made_of({"type": "mirror"}, glowing(0.3, 0.5)), lights=[LAMP, bulb], size=(21, 13))
    result = raytracer.render(scene, samples=8, layers="lights", spectral=spectral)
    assert sum(result.layers.values()) == pytest.approx(result.radiance, rel=1e-4, abs=1e-5)
    assert result.radiance == pytest.approx(raytracer.render(scene, samples=8, spectral=spectral).radiance, rel=1e-4)


def test_a_checkpoint_holds_a_shared_picture_row_by_row(tmp_path):
    result = raytracer.render(room(SHAPES, size=(21, 13)), samples=4, checkpoint=tmp_path / "a.checkpoint")
    with np.load(tmp_path / "a.checkpoint") as stored:
        picture = stored["pixel_total"] / stored["pixel_count"][:, None]
    assert np.array_equal(picture.reshape(13, 21, 3).astype(np.float32), result.radiance)
