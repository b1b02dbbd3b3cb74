"""Bounced light by virtual lights, against plain path tracing."""

import json

import numpy as np
import pytest
from support import assert_agrees, glowing, matte, saved, scene_of

import raytracer
from raytracer.rendering import lighting
from raytracer.rendering.lessons import key_of
from raytracer.rendering.probes import estimate

LAMP = {"type": "rectangle", "position": [0, 1.9, 0], "size": [1.2, 1.2], "intensity": 4, "name": "lamp"}
SHAPES = [
    {"type": "sphere", "position": [-0.4, 0.4, -0.2], "radius": 0.4},
    {"type": "box", "position": [0.45, 0.3, 0], "size": [0.5, 0.6, 0.5], "rotate": [0, 30, 0]},
]


def room(objects=(), walls=None, lights=(LAMP,), size=(6, 6), bounces=2, camera=(), spectral=False):
    shell = {"type": "box", "position": [0, 1, 0], "size": [2, 2, 4], "material": walls or matte([0.7, 0.6, 0.4])}
    return scene_of(
        lights,
        [shell, *objects],
        camera={"position": [0, 0.9, 1.9], "look_at": [0, 0.5, 0], "fov": 50} | dict(camera),
        image={"width": size[0], "height": size[1]},
        render={"bounces": bounces, "spectral": spectral},
    )


def made_of(*materials):
    return [shape | {"material": material} for shape, material in zip(SHAPES, materials, strict=True)]


def renders(scene, seeds, **settings):
    return np.array([raytracer.render(scene, seed=seed, threads=1, **settings).radiance for seed in seeds], float)


PANE = {"type": "rectangle", "position": [0, 1, 0.3], "normal": [1, 0, 0.1], "size": [1.5, 1.5]}
FACETED = {"tessellation": 24, "shading": "phong"}
SPOT = {"type": "spot", "position": [0.5, 1.5, 1], "direction": [-0.2, 1, -1], "intensity": 30, "angle": 12}
BULB = {"type": "point", "position": [0.5, 1.2, 0.5], "color": [1, 0.2, 0.1], "name": "bulb"}
VARNISH = {"type": "ggx", "diffuse": {"checker": [0.2, 0.6]}, "roughness": 0.3}
CASES = {
    "matte": {"objects": made_of(matte([0.8, 0.2, 0.2]), matte({"checker": [0.1, 0.9]}))},
    "one bounce": {"objects": SHAPES, "bounces": 1},
    "glossy and mirror": {"objects": made_of({"type": "ggx", "roughness": 0.5}, {"type": "mirror", "specular": 0.5})},
    "sharp lobes": {"objects": made_of(VARNISH, VARNISH | {"roughness": 0.1}), "walls": VARNISH | {"roughness": 0.35}},
    "not reciprocal": {"walls": {"type": "phong", "exponent": 6, "specular": 0.4, "specular_weight": {0: 1, 90: 0.1}}},
    "pane": {"objects": [PANE | {"material": {"type": "glass", "thin": True, "ior": 1.05, "tint": [0.9, 0.3, 0.3]}}]},
    "veil": {"objects": [PANE | {"material": matte(0.8, opacity=0.5)}]},
    "smooth mesh": {"objects": [SHAPES[0] | FACETED]},
    "spectral": {"objects": made_of(VARNISH, matte([0.1, 0.2, 0.9])), "lights": [LAMP, BULB], "spectral": True},
    "glowing box": {"objects": [SHAPES[1] | {"position": [0.4, 1.4, 0], "material": glowing(2, 0.5)}], "lights": []},
}


def quarters(scene, seeds, **settings):
    means = renders(scene, seeds, samples=512, adaptive=False, **settings)
    means = means.reshape(-1, 2, 3, 2, 3, 3).mean(axis=(2, 4)).reshape(-1, 4, 3)
    return means.mean(axis=0), means.std(axis=0, ddof=1) / len(seeds) ** 0.5


def assert_both_ways_agree(scene, bias=1):
    means, errors = quarters(scene, range(12))
    exact, exact_errors = quarters(scene, range(12, 48), share_bounces=False)
    assert_agrees(bias * means, np.hypot(errors, exact_errors), exact, slack=0, scale=2 * exact.max())


QUICK = ["one bounce", "sharp lobes", "glossy and mirror"]


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in QUICK else pytest.mark.thorough) for name in CASES]
)
def test_they_change_no_part_of_the_picture(name):
    assert_both_ways_agree(room(**CASES[name]))


def test_that_comparison_catches_a_bias_of_one_percent():
    with pytest.raises(AssertionError, match="row"):
        assert_both_ways_agree(room(**CASES["matte"]), bias=1.01)


@pytest.mark.parametrize(
    ("material", "bounces"),
    [(VARNISH, 3), pytest.param({"type": "lambertian"}, "unlimited", marks=pytest.mark.thorough)],
)
def test_they_keep_the_light_that_a_normal_map_turns_into_its_own_surface(tmp_path, material, bounces):
    tilted = saved(tmp_path, np.full((4, 4, 3), (210, 128, 225), np.uint8))
    walls = material | {"diffuse": [0.7, 0.4, 0.1], "normal_map": tilted}
    assert_both_ways_agree(room(walls=walls, bounces=bounces))


def test_they_lower_the_error_of_a_room_that_a_small_patch_lights_in_pixels_and_in_patches():
    scene = room(SHAPES, lights=[SPOT], size=(64, 64), bounces="unlimited")

    def variances(**settings):
        first, second = renders(scene, range(2), samples=16, **settings)
        patches = (first - second).reshape(8, 8, 8, 8, 3).mean(axis=(1, 3))
        return np.array([np.mean((first - second) ** 2), np.mean(patches**2)])

    assert (variances() < variances(share_bounces=False) / 20).all()


def test_without_them_pixels_are_independent():
    scene = room(SHAPES, size=(64, 64))
    errors = renders(scene, range(4), samples=8, share_bounces=False, adaptive=False)[..., 0]
    errors -= errors.mean(axis=0)
    correlation = np.mean(errors[:, :, 1:] * errors[:, :, :-1]) / np.mean(errors**2)
    assert abs(correlation) < 4 / np.sqrt(errors.size / 2)


def test_no_light_comes_through_a_thin_wall():
    wall = {"type": "rectangle", "position": [0, 1, 0], "normal": [1, 0, 0], "size": [5, 5]}
    bulb = {"type": "point", "position": [0.5, 1.5, 0]}
    (image,) = renders(room([wall], lights=[bulb], size=(32, 32)), [0], samples=64)
    assert not image[:, :16].any() and image[:, 16:].all()


def test_the_lights_layers_add_up_to_the_same_picture():
    scene = room(made_of({"type": "mirror"}, glowing(0.3, 0.5)), VARNISH, lights=[LAMP, BULB], size=(42, 26))
    result = raytracer.render(scene, samples=16, layers="lights")
    assert sum(result.layers.values()) == pytest.approx(result.radiance, rel=1e-4, abs=1e-5)
    assert result.radiance == pytest.approx(raytracer.render(scene, samples=16).radiance, rel=1e-4)


def test_the_bits_are_the_same_on_any_threads_and_from_a_checkpoint(tmp_path):
    scene = room(made_of(VARNISH, matte(0.5)), lights=[LAMP, BULB], size=(42, 26))
    options = {"noise": "0.01%", "samples": 128}
    whole = raytracer.render(scene, threads=1, **options)
    raytracer.render(scene, threads=3, samples=16, checkpoint=tmp_path / "a.checkpoint")
    resumed = raytracer.render(scene, threads=2, checkpoint=tmp_path / "a.checkpoint", resume=True, **options)
    assert np.array_equal(whole.radiance, resumed.radiance)


def test_meters_get_the_same_bits_on_any_threads():
    scene = room(SHAPES)
    one, three = (
        estimate(scene, [[0, 0.9, 1], [0.5, 1, 0]], [0, -1, 0], replicates=8, samples=1024, threads=threads)
        for threads in (1, 3)
    )
    assert np.array_equal(one, three) and len(np.unique(one[0, :, 0])) == 8


def test_a_checkpoint_holds_a_picture_with_bounces_row_by_row(tmp_path):
    result = raytracer.render(room(SHAPES, size=(21, 13)), samples=4, checkpoint=tmp_path / "a.checkpoint")
    with np.load(tmp_path / "a.checkpoint") as stored:
        picture = stored["pixel_total"] / stored["pixel_count"][:, None]
    assert np.array_equal(picture.reshape(13, 21, 3).astype(np.float32), result.radiance)


def test_paths_from_the_lights_end_on_an_unlit_model(tmp_path):
    corners = np.array([[-1, 0.1, -1], [0, 0.1, 1], [1, 0.1, -1]], "<f4")
    (tmp_path / "card.bin").write_bytes(corners.tobytes())
    bounds = {"min": corners.min(axis=0).tolist(), "max": corners.max(axis=0).tolist()}
    card = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "card.bin", "byteLength": 36}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"} | bounds],
        "materials": [{"extensions": {"KHR_materials_unlit": {}}}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "nodes": [{"mesh": 0}],
        "scenes": [{"nodes": [0]}],
    }
    (tmp_path / "card.gltf").write_text(json.dumps(card))
    assert_both_ways_agree(room([{"type": "mesh", "file": str(tmp_path / "card.gltf")}]))


def test_a_round_never_has_the_key_of_a_trial():
    assert key_of(0, 1 << 32, 3) != key_of(0, 0, 1, 3) and key_of(0, 1 << 32) != key_of(0, 0, 1)


def test_they_still_lower_the_error_beside_bright_light_that_cannot_get_in():
    sun = {"type": "directional", "direction": [1, -2, -1], "irradiance": 1e4}
    scene = room([{"type": "plane", "position": [0, -0.01, 0]}], lights=[SPOT, sun], size=(32, 32), bounces=4)
    shared, own = (renders(scene, range(3), samples=128, share_bounces=choice).var(axis=0) for choice in (True, False))
    assert shared.mean() < own.mean() / 4


def test_they_lower_the_error_of_a_spectral_room():
    scene = room(SHAPES, lights=[SPOT], size=(48, 48), bounces=4, spectral=True)
    shared, own = (renders(scene, range(2), samples=16, share_bounces=choice).var(axis=0) for choice in (True, False))
    assert shared.mean() < own.mean() / 10


@pytest.mark.parametrize("is_indoors", [False, True])
def test_a_picture_with_caustics_has_them_only_indoors(monkeypatch, is_indoors):
    rounds, leave = [], lighting.leave_lights
    monkeypatch.setattr(lighting, "leave_lights", lambda *given: rounds.append(1) or leave(*given))
    scene = room([SHAPES[0] | {"material": {"type": "glass"}}], size=(16, 16))
    if not is_indoors:
        scene = scene.changed({"objects.0": {"type": "plane"}})
    raytracer.render(scene, samples=128)
    assert bool(rounds) == is_indoors
