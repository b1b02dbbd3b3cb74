"""What a render promises about its samples: the camera, layers, threads, adaptivity and the reported noise."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import SIGMAS, assert_agrees, floor, from_above, glowing, matte, mesh, picture, scene_of

import raytracer
from raytracer.rendering.noise import reference_squares

KEY = {"name": "key", "type": "rectangle", "position": [-1, 2.5, 1], "look_at": [0, 0, 0], "intensity": 12}
THINGS = [
    floor(matte(0.7)),
    {"type": "sphere", "position": [0.6, 0.4, 0], "radius": 0.4, "material": {"type": "blinn", "exponent": 200}},
    {
        "type": "box",
        "position": [-0.5, 0.3, 0],
        "size": [0.6] * 3,
        "rotate": [0, 30, 0],
        "material": matte([0.7, 0.2, 0.2]),
    },
]


def still_life(lights=(KEY,), objects=THINGS, size=(32, 24), **more):
    image = {"width": size[0], "height": size[1]} | more.pop("image", {})
    return scene_of(lights, objects, camera={"position": [0, 1.6, 3], "look_at": [0, 0.2, 0]}, image=image, **more)


def crowded(extra_lights=0):
    lights = [
        KEY,
        {"name": "bulb", "type": "sphere", "position": [0, 0.9, -0.5], "radius": 0.1, "color": [1, 0.5, 0.2]},
        {"name": "sky", "type": "environment", "radiance": 0.1},
        *({"type": "point", "position": [i / 4, 2, 1], "intensity": 0.2} for i in range(extra_lights)),
    ]
    objects = [
        {"type": "sphere", "position": [0, 0.2, 0.8], "radius": 0.2, "material": {"type": "glass"}},
        {"type": "box", "position": [1, 0.1, 1], "size": [0.2] * 3, "material": glowing(3)},
    ]
    return still_life(lights, THINGS + objects, ambient=0.05, image={"background": 0.1})


@pytest.mark.parametrize("settings", [{}, {"bounces": 3}, {"spectral": True, "bounces": 1}], ids=str)
@pytest.mark.parametrize("extra_lights", [0, 12])
def test_the_lights_layers_sum_to_the_whole(extra_lights, settings):
    result = raytracer.render(crowded(extra_lights), samples=8, layers="lights", **settings)
    assert len(result.layers) == 4 + extra_lights
    assert sum(result.layers.values()) == pytest.approx(result.radiance, rel=1e-4, abs=1e-5)
    assert np.array_equal(result.radiance, picture(crowded(extra_lights), 8, **settings))


def test_a_lights_layer_is_the_picture_with_it_alone():
    lamps = [{"name": name, "type": "point", "position": [x, 2, 1]} for name, x in (("left", -1), ("right", 1))]
    layers = raytracer.render(still_life(lamps, ambient=0.1), samples=4, adaptive=False, layers="lights").layers
    for lamp in lamps:
        assert layers[f"light-{lamp['name']}"] == pytest.approx(picture(still_life([lamp]), adaptive=False), abs=1e-6)
    assert layers["rest"] == pytest.approx(picture(still_life([], ambient=0.1), adaptive=False), abs=1e-6)


@pytest.mark.parametrize("lighting", ["physical", "classic"])
def test_depth_normal_albedo_and_shadow_layers(lighting):
    """The left half of the view is floor, under a shade that hides half of the lamp. The right half is empty."""
    objects = [
        {"type": "rectangle", "position": [-5, 0, 0], "size": [10, 10], "material": matte([0.2, 0.4, 0.6])},
        {"type": "rectangle", "position": [-5, 2, 0], "size": [10, 10]},
    ]
    light = {"type": "disk", "position": [0, 4, 0], "radius": 1}
    scene = scene_of([light], objects, lighting=lighting, **from_above(height=1e-4, size=2, elevation=1.5))
    layers = raytracer.render(scene, samples=1024, adaptive=False, layers="depth,normal,albedo,shadow").layers
    for name, exact in {
        "depth": [1.5] * 3,
        "normal": [0, 1, 0],
        "albedo": [0.2, 0.4, 0.6],
        "shadow": [0.5] * 3,
    }.items():
        assert layers[name][0, 0] == pytest.approx(exact, abs=3e-3)
        assert not layers[name][:, 1].any()


def test_the_shadow_layer_is_the_share_of_direct_light_that_is_lost():
    lights = [KEY, {"type": "point", "position": [1, 2, -1], "intensity": 3}]
    scene = still_life(lights, [floor(), THINGS[2] | {"material": matte()}])
    result = raytracer.render(scene, samples=16, adaptive=False, layers="shadow")
    unshadowed = picture(scene, 16, adaptive=False, shadows=False)
    assert result.layers["shadow"].max() > 0.5
    assert result.radiance == pytest.approx(unshadowed * (1 - result.layers["shadow"]), abs=2e-3)


@pytest.mark.parametrize(
    "settings",
    [{"samples": 16}, {"noise": 0.03, "bounces": 2}, {"samples": 5, "sampler": "stratified", "spectral": True}],
    ids=str,
)
def test_the_same_bits_for_any_thread_count(settings):
    first, *others = (raytracer.render(crowded(12), threads=threads, **settings).radiance for threads in (1, 2, 7))
    assert all(np.array_equal(first, other) for other in others)
    assert not np.array_equal(first, raytracer.render(crowded(12), seed=1, **settings).radiance)


def test_a_large_bvh_is_the_same_for_any_thread_count():
    ball = {"type": "sphere", "tessellation": [200, 100], "radius": 0.5}
    assert np.array_equal(*(picture(still_life(objects=[ball]), threads=threads) for threads in (1, 5)))


def seeded_picture(seed):
    return picture(crowded(), seed=seed, threads=2)


def test_rendering_from_two_threads_at_once():
    scene = crowded()
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(lambda seed: picture(scene, seed=seed, threads=2), range(4)))
    assert np.array_equal(together, [seeded_picture(seed) for seed in range(4)])


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_rendering_in_a_forked_pool_after_a_render():
    serial = [seeded_picture(seed) for seed in range(2)]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert np.array_equal(pool.map_async(seeded_picture, range(2)).get(timeout=120), serial)


@pytest.mark.parametrize("samples", [1, 2, 3, 16, 100])
def test_adaptive_sampling_keeps_the_mean_and_leaves_no_pixel_out(samples):
    counts = raytracer.render(still_life(), samples=samples, layers="samples").layers["samples"]
    assert counts.min() >= 1
    assert counts.mean() == pytest.approx(samples, rel=0.1)
    assert samples < 16 or counts.max() >= 4 * counts.min()


@pytest.mark.parametrize("diameter", [0, 2])
def test_a_wire_a_fiftieth_of_a_pixel_wide_keeps_its_shadow(diameter):
    """The wires hang above the camera, one in every other row of pixels.

    Most first looks miss a wire, so a sampler that averaged them in and then stopped would lose most of its shadow.
    """
    rows = np.arange(-31, 32, 2) + np.random.default_rng(1).uniform(0.2, 0.8, 32)
    corners = [(x, 2, z + side) for z in rows for x, side in ((-99, -0.01), (99, -0.01), (99, 0.01), (-99, 0.01))]
    sun = {"type": "directional", "irradiance": np.pi, "angular_diameter": diameter}
    wires = mesh(corners, np.arange(len(corners)).reshape(-1, 4))
    scene = scene_of([sun], [floor(), wires], **from_above(height=64, size=64, elevation=1))
    lost = np.array([1 - picture(scene, 32, seed=seed).mean(dtype=float) for seed in range(64)]) / (0.02 / 2)
    assert abs(lost.mean() - 1) < SIGMAS * lost.std(ddof=1) / 8 < 0.06


@pytest.mark.parametrize("settings", [{"samples": 16}, {"noise": 0.02}, {"samples": 16, "bounces": 2}], ids=str)
def test_adaptive_pictures_average_to_the_even_one(settings):
    """In each of twelve blocks."""

    def blocks(**keys):
        images = np.array([raytracer.render(scene, seed=seed, threads=1, **keys).radiance for seed in range(48)], float)
        means = images.reshape(48, 3, 8, 4, 8, 3).mean(axis=(2, 4)).reshape(48, 12, 3)
        return means.mean(axis=0), means.std(axis=0, ddof=1) / 48**0.5

    scene = still_life()
    means, errors = blocks(**settings)
    exact, exact_errors = blocks(samples=64, adaptive=False, bounces=settings.get("bounces", 0))
    assert_agrees(means, np.hypot(errors, exact_errors), exact, slack=0, scale=2 * exact.mean())


SCENES = {
    "soft shadows": (still_life, {}),
    "hard shadows": (lambda **keys: still_life([{"type": "point", "position": [1, 2, 1]}], **keys), {}),
    "bounces": (still_life, {"bounces": 3}),
    "even": (still_life, {"adaptive": False}),
    "random": (still_life, {"sampler": "random"}),
    "stratified": (still_life, {"sampler": "stratified"}),
    "spectral": (still_life, {"spectral": True}),
    "sky": (lambda **keys: still_life([{"type": "environment"}], **keys), {}),
}


@pytest.mark.parametrize("samples", [2, 4, 24, 128])
@pytest.mark.parametrize("name", SCENES)
def test_the_reported_noise_is_near_the_true_error(name, samples):
    """Renders are unbiased, so the spread between seeds is their error."""
    make, settings = SCENES[name]
    scene = make(size=(48, 36))
    results = [raytracer.render(scene, samples=samples, seed=seed, threads=1, **settings) for seed in range(4)]
    if name == "stratified" and results[0].noise is None:
        return  # half of its strata say nothing of the whole, so it may decline to guess
    images = np.array([result.radiance.reshape(-1, 3) for result in results], float)
    true = np.sqrt(
        (images.var(axis=0, ddof=1).sum(axis=1) / reference_squares((images.mean(axis=0) ** 2).sum(axis=1))).mean()
    )
    assert 1 / 1.5 < np.mean([result.noise for result in results]) / true < 1.5


@pytest.mark.parametrize(("sampler", "samples"), [("sobol", 1 << 13), ("stratified", 1 << 13), ("random", 1 << 17)])
def test_a_pixel_is_the_mean_over_its_square(sampler, samples):
    """A glowing quarter plane covers the top right, from 0.3 of a pixel right of the middle and 0.25 above it."""
    patch = {"type": "rectangle", "position": [5.3, 0, -5.25], "size": [10, 10], "material": glowing()}
    image = picture(scene_of([], [patch], **from_above(height=4, size=4)), samples, sampler=sampler, adaptive=False)
    # Only the strata that an edge crosses have any variance.
    error = 0.5 * samples**-0.5 if sampler == "random" else 0.75 * samples**-0.75
    assert image[..., 0] == pytest.approx(np.outer([1, 0.75, 0, 0], [0, 0, 0.7, 1]), abs=SIGMAS * error)


def test_the_field_of_view_is_vertical():
    patch = {"type": "rectangle", "position": [0, 0, -2], "normal": [0, 0, 1], "size": [2, 2], "material": glowing()}
    camera = {"position": [0, 0, 0], "look_at": [0, 0, -1], "fov": 90}
    image = picture(scene_of([], [patch], camera=camera, image={"width": 8, "height": 4}))
    assert image[..., 0] == pytest.approx(np.pad(np.ones((2, 2)), ((1, 1), (3, 3))), abs=1e-6)


@pytest.mark.parametrize("depth", [1, 4, 12])
@pytest.mark.parametrize("view", [{"fov": 2 * np.degrees(np.arctan(0.25))}, {"type": "orthographic", "height": 2}])
def test_depth_of_field_blurs_an_edge_by_the_lens_disk(view, depth):
    """Focused at 4, where the picture is 2 high. The lower half of the view glows."""
    wall = {"type": "rectangle", "position": [0, -50, -depth], "normal": [0, 0, 1], "size": [100, 100]}
    camera = {"position": [0, 0, 0], "look_at": [0, 0, -1], "aperture": 0.3, "focus_distance": 4, **view}
    scene = scene_of([], [wall | {"material": glowing()}], camera=camera, image={"width": 1, "height": 16})
    blur = max(0.3 * abs(1 - depth / 4) / (1 if "height" in view else depth / 4), 1e-9)
    x = (np.linspace(-1, 1, 32001)[1::2] / blur).clip(-1, 1)
    exact = (0.5 + (np.arcsin(x) + x * np.sqrt(1 - x * x)) / np.pi).reshape(16, -1).mean(axis=1)
    assert picture(scene, 1 << 16, adaptive=False)[:, 0, 0] == pytest.approx(exact, abs=SIGMAS * 0.25 / 2**8)


def test_no_pixel_is_nan_where_lights_touch_surfaces():
    lights = [
        {"type": "point"},
        {"type": "spot", "direction": [1, 0, 0]},
        {"type": "line", "from": [-1, 0, 0], "to": [1, 0, 0]},
        {"type": "rectangle", "direction": [0, 1, 0]},
        {"type": "disk", "direction": [0, 0, 1]},
        {"type": "sphere", "position": [0, 5, 0]},
        {"type": "tube", "from": [0, 0, 0], "to": [0, 5, 0]},
        {"type": "volume", "size": [1, 0, 1]},
        {"type": "directional", "direction": [1, 0, 0]},
    ]
    for lighting in ("physical", "classic"):
        scene = scene_of(lights, [floor({"type": "phong", "exponent": 0})], lighting=lighting, **from_above(size=9))
        result = raytracer.render(scene, samples=16, bounces=2, layers="lights,shadow,normal,depth")
        assert all(np.isfinite(image).all() for image in (result.radiance, result.noise, *result.layers.values()))
        assert result.radiance.min() > 0


def test_an_empty_scene_is_its_background():
    result = raytracer.render(scene_of(image={"width": 3, "height": 1, "background": [0.1, 0.2, 0.3]}))
    assert result.radiance == pytest.approx(np.tile([0.1, 0.2, 0.3], (1, 3, 1)))
    assert result.noise == pytest.approx(0, abs=1e-6)
