"""Lamps that a camera's rays would seldom meet by chance."""

from itertools import product

import numpy as np
import pytest
from support import LARGEST_TOLERANCE, SIGMAS, assert_agrees, glowing, level_square, matte, mesh, scene_of, unit

import raytracer
from raytracer.rendering.preparation import prepare

WIDTH, HEIGHT, FOV, SKY = 24, 18, 40, 0.3
PIXEL = 2 * np.tan(np.radians(FOV / 2)) / HEIGHT
BLURRED, SOFT, SHARP = {"aperture": 0.2, "focus_distance": 1}, {"aperture": 0.2, "focus_distance": 3}, {}
PARALLEL = {"type": "orthographic", "height": 3, "aperture": 0.15, "focus_distance": 1}
CAMERAS = {"blurred": BLURRED, "soft": SOFT, "sharp": SHARP, "parallel": PARALLEL}
SPOT = np.array([0.3, 0.1, -4])
ENDS = np.array([(-0.9, -0.5, -2.5), (1.2, 0.7, -5)])
SWARM = np.random.default_rng(4).uniform(-0.8, 0.8, (30, 3)) + SPOT
TURNS = np.linspace(0, 2 * np.pi, 41)
CIRCLE = np.column_stack([np.cos(TURNS), np.sin(TURNS), 0 * TURNS])


def viewed(camera, lights=(), objects=(), **more):
    """From the origin along −Z."""
    camera = {"position": [0, 0, 0], "look_at": [0, 0, -1]} | camera | ({} if "height" in camera else {"fov": FOV})
    image = {"width": WIDTH, "height": HEIGHT}
    return scene_of([{"type": "environment", "radiance": SKY}, *lights], objects, camera=camera, image=image, **more)


def bulb(position=SPOT, intensity=1, radius=0.001):
    return {"type": "sphere", "position": list(position), "radius": radius, "intensity": intensity}


def spread_along(corners, count):
    """Evenly spaced points on the lines from each corner to the next."""
    steps = (np.arange(count)[:, None, None] + 0.5) / count
    return (corners[:-1] + steps * np.diff(corners, axis=0)).reshape(-1, 3)


def lens_of(camera, count):
    """Evenly spread points of it, as complex numbers."""
    steps = np.arange(count if camera else 1) + 0.5
    return camera.get("aperture", 0) * np.sqrt(steps / len(steps)) * np.exp(1j * np.pi * (3 - 5**0.5) * steps)


def binned(places, weights):
    edges = np.arange(HEIGHT + 1) - HEIGHT / 2, np.arange(WIDTH + 1) - WIDTH / 2
    return np.histogram2d(-places.imag.ravel(), places.real.ravel(), edges, weights=weights.ravel() / places.size)[0]


def thin_lens_picture(camera, points, intensity, lens_points=4000):
    """Of point sources, whose summed intensity is a function of the direction. Light goes from them to the film."""
    lens = lens_of(camera, lens_points)
    aside, depths = (points[:, :1] + 1j * points[:, 1:2]), -points[:, 2:]
    focus = camera.get("focus_distance", 1)
    pixel = camera["height"] / HEIGHT if "height" in camera else PIXEL * depths
    places = (aside - lens * (1 - depths / focus)) / pixel
    slopes = -lens / focus + 0 * aside if "height" in camera else (aside - lens) / depths
    towards = np.stack([-slopes.real, -slopes.imag, np.ones(slopes.shape)], axis=-1)
    return binned(places, intensity(unit(towards)) * np.linalg.norm(towards, axis=-1) / pixel**2)


def evenly(towards):
    return 1


LAMPS = {
    "bulb": ([bulb()], [], SPOT[None], evenly),
    "swarm": ([bulb(place, 0.1) for place in SWARM], [], SWARM, lambda towards: 3),
    "tube": (
        [{"type": "tube", "from": list(ENDS[0]), "to": list(ENDS[1]), "radius": 0.0005, "radiance": 500}],
        [],
        spread_along(ENDS, 400),
        lambda towards: 0.5 * np.linalg.norm(np.cross(towards, ENDS[1] - ENDS[0]), axis=-1),
    ),
    "glowing cube": (
        [],
        [{"type": "box", "position": list(SPOT), "size": [0.002] * 3, "material": glowing(2.5e5)}],
        SPOT[None],
        lambda towards: np.abs(towards).sum(axis=-1),
    ),
    "glowing ring": (
        [],
        [
            mesh(
                np.concatenate([0.7 * CIRCLE, 0.701 * CIRCLE]) + SPOT,
                [(i, i + 41, i + 42, i + 1) for i in range(40)],
                material=glowing(500),
            )
        ],
        spread_along(0.7005 * CIRCLE + SPOT, 10),
        lambda towards: 500 * 20 * np.sin(np.pi / 20) * (0.701**2 - 0.7**2) * towards[..., 2],
    ),
    "two specks of one mesh": (
        [],
        [
            mesh(
                np.concatenate([level_square(0.001, 0)[:, [0, 2, 1]] + place for place in SWARM[:2]]),
                [(0, 1, 2, 3), (4, 5, 6, 7)],
                material=glowing(1e6),
            )
        ],
        SWARM[:2],
        lambda towards: 2 * towards[..., 2],
    ),
}


def renders(scene, seeds=16, **settings):
    return [raytracer.render(scene, seed=seed, threads=1, **settings) for seed in range(seeds)]


def assert_shows(scene, exact, slack=1e-3, **settings):
    """The light above the sky's: all of it, and that on each side of two lines through its middle."""
    rows, columns = np.indices(exact.shape)
    left, top = (each <= (each * exact).sum() / exact.sum() for each in (columns, rows))
    regions = np.array([left | ~left, left, ~left, top, ~top])
    for samples in (64, 256, 1024, 2048):
        pictures = [each.radiance[..., 0] - np.float32(SKY) for each in renders(scene, samples=samples, **settings)]
        sums = np.einsum("sij,rij->rs", np.array(pictures, float), regions)
        errors = sums.std(axis=1, ddof=1, keepdims=True) / np.sqrt(len(pictures))
        if SIGMAS * errors.max() < (LARGEST_TOLERANCE - slack) * exact.sum():
            break
    assert_agrees(sums.mean(axis=1, keepdims=True), errors, (regions * exact).sum(axis=(1, 2)), slack, exact.sum())


def assert_knows_its_error(scene, **settings):
    results = renders(scene, 24, **settings)
    pictures = np.array([each.radiance for each in results], float)
    squares = (pictures.mean(axis=0) ** 2).sum(axis=-1)
    level = np.minimum(np.sqrt(squares), 4 * np.sqrt(np.median(squares))).mean()
    true = np.sqrt(np.mean(pictures.var(axis=0, ddof=1).sum(axis=-1) / (squares + level**2 / 4)))
    assert 1 / 1.5 < np.sqrt(np.mean([each.noise**2 for each in results])) / true < 1.5


@pytest.mark.parametrize(
    ("name", "camera"), [*product(LAMPS, ["blurred", "sharp", "parallel"]), ("bulb", "soft"), ("swarm", "soft")]
)
def test_a_small_lamp_shows_as_a_thin_lens_has_it(name, camera):
    lights, objects, points, intensity = LAMPS[name]
    assert_shows(viewed(CAMERAS[camera], lights, objects), thin_lens_picture(CAMERAS[camera], points, intensity))


@pytest.mark.parametrize(
    "settings", [{"sampler": "random"}, {"sampler": "stratified"}, {"adaptive": False}, {"bounces": 2}], ids=str
)
def test_however_the_samples_are_drawn(settings):
    assert_shows(viewed(BLURRED, [bulb()]), thin_lens_picture(BLURRED, SPOT[None], evenly), **settings)


@pytest.mark.parametrize("camera", [BLURRED, SHARP], ids=["blurred", "sharp"])
def test_a_small_sun(camera):
    sun = {"type": "directional", "direction": list(-SPOT), "angular_diameter": 0.05}
    far = 1e6 * unit(SPOT)[None]
    assert_shows(viewed(camera, [sun]), thin_lens_picture(camera, far, lambda towards: 1e12))


def test_each_pixel_of_a_blurred_lamp_is_right_by_default():
    exact = SKY + thin_lens_picture(BLURRED, SPOT[None], evenly, 400_000)
    result = raytracer.render(viewed(BLURRED, [bulb()]), threads=1)
    assert np.sqrt(np.mean((result.radiance[..., 0] / exact - 1) ** 2)) < 2 * result.noise < 0.02


def test_what_hides_part_of_the_lens_hides_that_part_of_the_disc():
    screen = {"type": "rectangle", "position": [-5, 0, -2], "normal": [0, 0, 1], "size": [10, 10]}
    scene = viewed(BLURRED, [bulb((0, 0, -4))], [screen | {"material": glowing(SKY)}])
    exact = thin_lens_picture(BLURRED, np.array([(0, 0, -4)]), lambda towards: towards[..., 0] > 0)
    assert_shows(scene, exact)


def test_a_large_lamp_behind_a_small_one_is_counted_once():
    wall = {"type": "rectangle", "position": [0, 0, -9], "look_at": [0, 0, 0], "size": 50, "radiance": 1}
    exact = 1 + thin_lens_picture(BLURRED, SPOT[None], evenly)
    assert_shows(viewed(BLURRED, [bulb(radius=0.001), bulb((0, 0, -5), 1e-9, radius=0.5), wall]), exact)


@pytest.mark.parametrize("camera", ["blurred", "soft", "sharp"])
@pytest.mark.parametrize("name", ["swarm", "tube", "glowing ring"])
def test_the_estimated_error_is_the_true_one(name, camera):
    assert_knows_its_error(viewed(CAMERAS[camera], *LAMPS[name][:2]), samples=32)


def test_the_estimated_error_of_one_blurred_lamp_under_the_noise_rule():
    assert_knows_its_error(viewed(BLURRED, [bulb()]))


MIRROR = {"type": "rectangle", "position": [0, 0, -2], "normal": [0, 0, 1], "size": 9, "material": {"type": "mirror"}}
BALL = {"type": "sphere", "position": [0.2, 0.1, -3], "radius": 0.6, "material": {"type": "mirror"}}
SLAB = {"type": "box", "position": [0, 0, -2], "size": [9, 9, 0.3], "material": {"type": "glass"}}
BESIDE = np.array([3, 0.5, -2])


def in_mirror(points):
    return points * (1, 1, -1) + (0, 0, -4)


def ball_picture(camera):
    """Of a point of 100 cd at `BESIDE`, by Coddington's equations."""
    lens = lens_of(camera, 4000)
    eyes = np.column_stack([lens.real, lens.imag, 0 * lens.real])
    spots = np.zeros_like(eyes)
    for _ in range(50):
        normals = unit(unit(BESIDE - spots) + unit(eyes - spots + (0, 0, 1e-15)))
        spots = BALL["position"] + BALL["radius"] * normals
    near, far = (np.linalg.norm(each - spots, axis=1) for each in (BESIDE, eyes))
    cosines = np.sum(normals * unit(eyes - spots), axis=1)
    widths = [near + far + 2 * near * far / BALL["radius"] * each for each in (cosines, 1 / cosines)]
    x, y, z = unit(spots - eyes).T
    places = ((x + 1j * y) / -z + lens / camera.get("focus_distance", 1)) / PIXEL
    return binned(places, 100 / (widths[0] * widths[1] * -(z**3) * PIXEL**2))


def slab_picture(camera):
    """Near the axis: the lamp and its first ghost, each at its apparent depth."""
    once = 0.04
    return sum(
        thin_lens_picture(camera, np.array([(0.02, 0.03, -4 + 0.3 - passes * 0.3 / 1.5)]), evenly)
        * (1 - once) ** 2
        * once ** (passes - 1)
        for passes in (1, 3)
    )


START, END = in_mirror(ENDS).tolist()
OPTICS = {
    "bulb in a mirror": (
        [bulb(in_mirror(SPOT)) | {"visible": False}],
        [MIRROR],
        lambda camera: thin_lens_picture(camera, SPOT[None], evenly),
    ),
    "swarm in a mirror": (
        [bulb(place, 0.1) | {"visible": False} for place in in_mirror(SWARM)],
        [MIRROR],
        lambda camera: thin_lens_picture(camera, *LAMPS["swarm"][2:]),
    ),
    "tube in a mirror": (
        [{"type": "tube", "from": START, "to": END, "radius": 0.004, "radiance": 62.5, "visible": False}],
        [MIRROR],
        lambda camera: thin_lens_picture(camera, *LAMPS["tube"][2:]),
    ),
    "glowing cube in a mirror": (
        [],
        [MIRROR, LAMPS["glowing cube"][1][0] | {"position": list(in_mirror(SPOT))}],
        lambda camera: thin_lens_picture(camera, *LAMPS["glowing cube"][2:]),
    ),
    "sun in a mirror": (
        [{"type": "directional", "direction": list(SPOT * (-1, -1, 1)), "angular_diameter": 0.05}],
        [MIRROR],
        lambda camera: thin_lens_picture(camera, 1e6 * unit(SPOT)[None], lambda towards: 1e12),
    ),
    "bulb in a pane": (
        [bulb(in_mirror(SPOT * (0.1, 0.1, 1)), 13) | {"visible": False}],
        [MIRROR | {"material": {"type": "glass", "thin": True}}],
        lambda camera: thin_lens_picture(camera, SPOT[None] * (0.1, 0.1, 1), evenly),  # it reflects a thirteenth
    ),
    "bulb in a ball": ([bulb(BESIDE, 100, radius=0.004)], [BALL], ball_picture),
    "bulb behind a slab": ([bulb((0.02, 0.03, -4), 1)], [SLAB], slab_picture),
}


@pytest.mark.parametrize("camera", ["blurred", "sharp"])
@pytest.mark.parametrize("name", OPTICS)
def test_a_small_lamp_shows_by_way_of_mirrors_and_glass(name, camera):
    lights, objects, picture_of = OPTICS[name]
    assert_shows(viewed(CAMERAS[camera], lights, objects), picture_of(CAMERAS[camera]))


def test_each_of_hundreds_of_lamps_is_found_in_a_mirror():
    places = in_mirror(np.random.default_rng(5).uniform(-0.8, 0.8, (600, 3)) + SPOT)
    scene = viewed(SHARP, [bulb(place) | {"visible": False} for place in places], [MIRROR])
    assert len(prepare(scene, 1).camera["lamp_images"]["outlines"]) == len(places)


def test_a_mirror_that_shows_a_lamp_only_to_the_side_of_the_lens():
    mirror = MIRROR | {"position": [4.52, 0, -2]}
    camera = BLURRED | {"focus_distance": 0.55}
    exact = thin_lens_picture(camera, np.array([(0, 0, -4)]), lambda towards: towards[..., 0] > 0.01 * towards[..., 2])
    assert_shows(viewed(camera, [bulb((0, 0, 0)) | {"visible": False}], [mirror]), exact)


def test_frosted_glass_before_a_small_lamp_passes_its_light_once():
    lamp = {"type": "disk", "position": [0, 0, -4], "look_at": [0, 0, 0], "radius": 0.1, "radiance": 100}
    glass = MIRROR | {"material": {"type": "glass", "thin": True, "roughness": 0.5}}
    sought, hidden = (
        raytracer.render(viewed(BLURRED, [lamp | {"visible": each}], [glass]), samples=4, adaptive=False).radiance
        for each in (True, False)
    )
    assert sought.max() > 1.1 * SKY
    assert sought == pytest.approx(hidden, rel=1e-4)


@pytest.mark.parametrize("name", ["tube in a mirror", "bulb in a ball", "bulb behind a slab"])
def test_the_estimated_error_holds_in_mirrors_and_glass(name):
    assert_knows_its_error(viewed(BLURRED, *OPTICS[name][:2]), samples=32)


def room(*lights):
    wall = {"type": "plane", "position": [0, 0, -6], "normal": [0, 0, 1], "material": matte({"checker": [0.2, 0.8]})}
    ball = {"type": "sphere", "position": [0.5, 0, -3], "radius": 0.25}
    return viewed(BLURRED, lights, [wall, ball, {"type": "plane", "position": [0, -1, 0]}], ambient=0.1)


def test_the_rest_of_the_picture_is_untouched_and_the_layers_add_up():
    settings = {"samples": 8, "adaptive": False, "bounces": 1, "layers": "lights,depth,normal,albedo,shadow"}
    shown, hidden = (raytracer.render(room(bulb() | {"visible": each}), **settings) for each in (True, False))
    lights = [name for name in shown.layers if name.startswith("light-")]
    assert sum(shown.layers[name] for name in [*lights, "rest"]) == pytest.approx(shown.radiance, rel=1e-5)
    assert (shown.layers[lights[1]] - hidden.layers[lights[1]]).max() > 0.5
    for name in shown.layers.keys() - {lights[1]}:
        assert shown.layers[name] == pytest.approx(hidden.layers[name], abs=1e-5)


@pytest.mark.parametrize("bounces", [0, 2])
def test_threads_give_the_same_bits(bounces):
    one, three = (raytracer.render(room(bulb()), samples=64, bounces=bounces, threads=count) for count in (1, 3))
    assert np.array_equal(one.radiance, three.radiance)


@pytest.mark.parametrize(
    ("lights", "objects"),
    [
        ([bulb(radius=1)], []),
        ([bulb(-SPOT), bulb((9, 0, -4)), bulb() | {"visible": False}, {"type": "point", "position": list(SPOT)}], []),
        ([], [{"type": "cylinder", "from": [-9, 0, -4], "to": [9, 0, -4], "radius": 0.5, "tessellation": [64, 400]}]),
    ],
    ids=["large", "unseen", "finely cut"],
)
def test_other_lamps_are_not_sought(lights, objects):
    scene = viewed(SHARP, lights, [each | {"material": glowing()} for each in objects])
    assert not prepare(scene, 1).camera["lamp_images"]
