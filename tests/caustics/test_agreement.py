"""Paths from the lights, the solver and bounces find the same light, and each keeps a lamp's flux.

No class is tame in these pictures, so they take a lens's light from paths from the lights. Rays take it from the
solver if the lamp is small, and from bounces if it is large.
"""

from functools import partial

import numpy as np
import pytest
from support import DOWN, even_directions, floor, from_above, level_square, matte, mesh, saved, scene_of

import raytracer
from raytracer.caustics import survey
from raytracer.rendering.light_image import LightImage
from raytracer.rendering.probes import estimate

GLASS = {"type": "glass"}
BALL = {"type": "sphere", "position": [0, 1.2, 0], "radius": 0.3, "material": GLASS}
PLACE = [0.1, 3.5, 0.1]
POINT = {"type": "point", "position": PLACE, "intensity": 10}
LOW_SLAB = {"type": "box", "position": [0, 0.15, 0], "size": [1.2, 0.05, 1.2]}
GLOSSY_WALL = {"type": "rectangle", "position": [0.5, 0.5, 0], "normal": [-1, 0, 0], "size": [2, 1]}
GLOWING_MESH = mesh(level_square(0.05, 3.5), [range(4)], material=matte(0, emissive=4000))
VEIL = {"type": "plane", "position": [0, 0.5, 0], "material": matte(0, opacity=0.3)}
FROSTED = BALL | {"position": [0, 0.45, 0], "radius": 0.38, "material": GLASS | {"roughness": 1, "ior": 1.8}}
SIDE = 0.5
CENTRE = 0.02, -0.09  # of the view, so that its quarters differ
RUNS = 10
WANTED = 0.0013
SLACK = 0.002  # for chains that the solver finds too seldom to show in its error

CASES = {
    "smooth mesh": ([POINT], [BALL | {"tessellation": [12, 6]}], {}),
    "cylinder": ([POINT], [{"type": "cylinder", "from": [-0.3, 1.2, 0], "to": [0.3, 1.1, 0.1], "radius": 0.3}], {}),
    "globe": ([POINT | {"type": "sphere", "radius": 0.04}], [BALL], {}),
    "volume": ([POINT | {"type": "volume", "size": [0.06] * 3}], [BALL], {}),
    "grid of points": ([POINT | {"type": "rectangle", "size": 0.1, "points": [2, 2]}], [BALL], {}),
    "linear falloff": ([POINT | {"falloff": {"linear": 1}}], [BALL], {}),
    "sun": ([{"type": "directional", "direction": [0.05, -1, 0], "angular_diameter": 3}], [BALL | {"radius": 0.4}], {}),
    "large panel": ([POINT | {"type": "rectangle", "size": 5}], [LOW_SLAB], {"rays": 1 << 19}),
    "glowing mesh": ([], [BALL, GLOWING_MESH], {}),
    "tree of lights": ([POINT | {"position": [0.2 * i, 3.5, 0.3 * (i % 3)]} for i in range(10)], [LOW_SLAB], {}),
    # Too noisy to show 1% in good time; the test of flux below is the sharp one for frosted glass.
    "frosted, with falloff": ([POINT | {"falloff": {"linear": 1}}], [FROSTED], {"rays": 1 << 19, "wanted": 0.004}),
    "half there": ([POINT], [LOW_SLAB | {"material": GLASS | {"opacity": 0.8, "tint": 0.8}}, VEIL], {}),
    "bounces": ([POINT], [BALL, GLOSSY_WALL | {"material": {"type": "ggx", "specular": 0.5}}], {"bounces": 2}),
    "spectral": ([POINT], [BALL], {"spectral": True}),
}


def mean_and_error(runs):
    return np.mean(runs, axis=0), np.std(runs, axis=0, ddof=1) / np.sqrt(len(runs))


def sharpened(run, wanted=WANTED):
    """The means of `run(seed)` and their errors, from enough seeds that a bias of 1% shows in the first."""
    runs = [np.atleast_1d(run(seed)) for seed in range(RUNS)]
    while mean_and_error(runs)[1][0] > wanted * mean_and_error(runs)[0][0]:
        assert len(runs) < 40 * RUNS, "too noisy to judge"
        runs += [np.atleast_1d(run(len(runs) + seed)) for seed in range(RUNS // 2)]
    return mean_and_error(runs)


def assert_same(one, other, wanted=WANTED):
    (mean, error), (other_mean, other_error) = sharpened(one, wanted), sharpened(other, wanted)
    assert (abs(mean - other_mean) < 4 * np.hypot(error, other_error) + SLACK * mean[0]).all(), (mean, other_mean)


def quarters(image):
    """The mean of the whole, and then those of its quarters."""
    rows, columns = image.shape[:2]
    return np.append(image.mean(), image.reshape(2, rows // 2, 2, columns // 2, 3).mean(axis=(1, 3, 4)))


def along_rays(scene, count, seed):
    side = 2 * int(np.sqrt(count) / 2)
    places = (np.indices((side, side)).reshape(2, -1).T + np.random.default_rng(seed).random((side**2, 2))) / side
    z, x = (places.T - 0.5) * SIDE
    origins = np.column_stack([x + CENTRE[0], 0 * x + 0.05, z + CENTRE[1]])
    return quarters(estimate(scene, origins, DOWN, kind="ray", seed=seed, threads=1).reshape(side, side, 3))


def in_picture(scene, seed):
    return quarters(raytracer.render(scene, samples=256, seed=seed, threads=1).radiance)


def by_light_paths(scene):
    """Planned with no tame class. Paths from the lights must then bring most of its light."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(survey, "TAME_SHARE", 2)
        whole = in_picture(scene, 0)
        patch.setattr(LightImage, "add", lambda image, _: setattr(image, "batches", image.batches + 1))
        assert in_picture(scene, 0)[0] < 0.2 * whole[0]
    return partial(in_picture, scene)


def assert_picture_agrees_with_rays(lights, objects, rays=1 << 16, wanted=WANTED, **settings):
    objects = [{"material": GLASS} | each for each in objects] + [floor(matte(0.7))]
    view = from_above(SIDE, 8, elevation=0.05, centre=CENTRE)
    for_picture, for_rays = (scene_of(lights, objects, render=settings, **view) for _ in range(2))
    assert_same(by_light_paths(for_picture), partial(along_rays, for_rays, rays // RUNS), wanted)


@pytest.mark.parametrize("name", CASES)
def test_a_picture_and_rays_agree_on_a_caustic(name):
    lights, objects, settings = CASES[name]
    assert_picture_agrees_with_rays(lights, objects, **settings)


def test_they_agree_under_a_sky_with_a_picture(tmp_path):
    sky = {"type": "environment", "file": saved(tmp_path, np.random.default_rng(0).random((4, 8)))}
    assert_picture_agrees_with_rays([sky], [LOW_SLAB | {"size": [2, 0.05, 2]}], rays=1 << 19)


@pytest.mark.parametrize("size", [0.3, 4])
def test_a_polished_floor_shows_a_panel_through_glass(size):
    """Only bounces can find it, and they do so with little noise."""
    polished = floor({"type": "ggx", "base_color": 1, "metallic": 1, "roughness": 0.05})
    slab = {"type": "box", "position": [0, 1, 0], "size": [9, 0.1, 9], "material": {"type": "glass"}}
    panel = {"type": "rectangle", "position": [0, 2, 0], "size": size, "radiance": 1}
    scene = scene_of([panel], [slab, polished], **from_above(0.05, 8, elevation=0.5))
    image = raytracer.render(scene, samples=64, threads=1).radiance
    assert image.std() < 0.1
    assert image.mean() == pytest.approx(0.96 / 1.04, rel=0.02)


def test_they_agree_under_rippled_water(tmp_path):
    y, x = np.indices((256, 256)) / 256 * 2 * np.pi
    ripples = {"file": saved(tmp_path, 0.5 + 0.5 * np.sin(2 * x) * np.cos(y)), "strength": 2}
    water = {"type": "rectangle", "position": [0, 0.6, 0], "material": GLASS | {"ior": 1.33, "bump_map": ripples}}
    assert_picture_agrees_with_rays([POINT], [water])


@pytest.mark.parametrize(
    "camera",
    [{}, {"aperture": 0.05, "focus_distance": 0.3}, {"type": "orthographic", "height": 0.25, "fov": None}],
    ids=["pinhole", "lens", "parallel"],
)
def test_every_camera_weighs_paths_from_the_lights_as_its_own_rays(camera):
    """A veil of glass with the index of air changes only the method, since no path from a light can end behind it."""
    view = {"position": [0.5, 0.35, 0.4], "look_at": [0, 0, 0], "fov": 20} | camera
    view = {key: value for key, value in view.items() if value is not None}
    veil = {
        "type": "disk",
        "position": [0.48, 0.336, 0.384],
        "normal": view["position"],
        "material": GLASS | {"ior": 1},
    }
    bare, veiled = (
        scene_of([POINT], [BALL, floor(), *more], camera=view, image={"width": 12, "height": 8})
        for more in ([], [veil | {"radius": 0.3 if "height" in view else 0.08}])
    )
    assert_same(by_light_paths(bare), partial(in_picture, veiled))


SHELL = {"type": "sphere", "radius": 0.3}
SHADES = {
    "ball with the lamp off its centre": [SHELL | {"position": [0.1, 0, 0], "material": GLASS}],
    "frosted ball": [SHELL | {"radius": 0.8, "material": GLASS | {"roughness": 0.9}}],
    "frosted sheet": [SHELL | {"radius": 0.8, "material": GLASS | {"roughness": 1, "thin": True}}],
    "mirror beside it": [{"type": "disk", "position": [0, 0.2, 0], "radius": 0.3, "material": {"type": "mirror"}}],
}


@pytest.mark.parametrize("name", SHADES)
def test_lossless_optics_pass_on_all_of_a_lamps_flux(name):
    """It is summed over meters on a sphere of radius 1."""
    directions = even_directions(2048)
    scene = scene_of([{"type": "point", "position": [0, 0, 0]}], SHADES[name])
    samples = 8 if "frosted" in name else 1
    mean, error = sharpened(lambda seed: estimate(scene, directions, -directions, samples=samples, seed=seed).mean())
    assert abs(mean[0] - 1) < 4 * error[0] + 2e-3
