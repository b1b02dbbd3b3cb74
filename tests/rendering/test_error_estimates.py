"""The estimated error against the true one, where a few pixels hold most of it."""

import numpy as np
import pytest
from support import floor, glowing, matte, scene_of

import raytracer
from raytracer.rendering import forecast
from raytracer.rendering.film import Film
from raytracer.rendering.light_image import LightImage
from raytracer.rendering.noise import estimated_noise, reference_squares

WIDTH, HEIGHT = 48, 36
IMAGE = {"width": WIDTH, "height": HEIGHT, "background": 1}
PIXEL_TO_A_UNIT = {"type": "orthographic", "position": [0, 0, 20], "look_at": [0, 0, 0], "height": HEIGHT}
BRIGHT = 1000
MIRROR = {"type": "mirror"}


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def true_error(result, converged):
    squares = np.sum(converged**2, axis=-1).ravel()
    return np.sqrt(np.mean(np.sum((result.radiance - converged) ** 2, axis=-1).ravel() / reference_squares(squares)))


def assert_calibrated(results, errors):
    assert 1 / 1.5 < rms([result.noise for result in results]) / rms(errors) < 1.5


def covered_by_disc(x, y, radius, steps=256):
    """Each pixel's share, summed over thin upright strips."""
    across = (np.arange(WIDTH * steps) + 0.5) / steps - WIDTH / 2
    half = np.sqrt(np.maximum(radius**2 - (across - x) ** 2, 0))
    tops = HEIGHT / 2 - np.arange(HEIGHT)[:, None]
    heights = np.minimum(tops, y + half) - np.maximum(tops - 1, y - half)
    return heights.clip(0).reshape(HEIGHT, WIDTH, steps).mean(axis=2)


def round_lamp(kind, x, y, radius):
    """A scene and its exact picture."""
    globe = {"type": "sphere", "position": [x, y, 0], "radius": radius}
    behind = globe | {"position": [x, y, 40], "radiance": BRIGHT}
    mirror = {"type": "rectangle", "position": [0, 0, 0], "normal": [0, 0, 1], "size": 99, "material": MIRROR}
    lights, objects = {
        "light": ([globe | {"radiance": BRIGHT}], []),
        "object": ([], [globe | {"material": glowing(BRIGHT + 1)}]),
        "reflection": ([behind], [mirror]),
    }[kind]
    exact = 1 + BRIGHT * covered_by_disc(x, y, radius)
    return scene_of(lights, objects, camera=PIXEL_TO_A_UNIT, image=IMAGE), exact[..., None].repeat(3, axis=2)


def renders_of_round_lamps(kind, count, **settings):
    """Each in another place, since the error hangs on how the edge cuts a few pixels."""
    places = np.random.default_rng(1).uniform((-3, -3, 4), (3, 3, 7), (count, 3)).tolist()
    cases = [round_lamp(kind, *place) for place in places]
    results = [raytracer.render(scene, seed=seed, threads=1, **settings) for seed, (scene, _) in enumerate(cases)]
    return results, [true_error(result, exact) for result, (_, exact) in zip(results, cases, strict=True)]


@pytest.mark.parametrize(("kind", "samples"), [("light", 16), ("light", 64), ("object", 16), ("reflection", 16)])
def test_a_large_bright_lamp_in_focus(kind, samples):
    results, errors = renders_of_round_lamps(kind, 24, samples=samples)
    assert_calibrated(results, errors)
    assert rms(errors) < 0.3 / samples


def test_a_large_bright_lamp_that_is_sampled_evenly():
    assert_calibrated(*renders_of_round_lamps("light", 40, samples=64, adaptive=False))


def errors_between_seeds(scene, seeds, **settings):
    results = [raytracer.render(scene, seed=seed, threads=1, **settings) for seed in range(seeds)]
    mean = np.mean([result.radiance for result in results], axis=0, dtype=float)
    return results, np.array([true_error(result, mean) for result in results]) * np.sqrt(seeds / (seeds - 1))


def test_a_large_bright_lamp_out_of_focus():
    camera = {"position": [0, 0, 4], "look_at": [0, 0, 0], "fov": 30, "aperture": 0.06, "focus_distance": 2}
    globe = {"type": "sphere", "position": [0.1, 0.05, 0], "radius": 0.3, "radiance": BRIGHT}
    scene = scene_of([globe], camera=camera, image=IMAGE | {"width": 96, "height": 72})
    results, errors = errors_between_seeds(scene, 32, samples=16)
    assert_calibrated(results, errors)
    assert rms(errors) < 0.08


OPTICS = {
    "mirror": {"type": "rectangle", "position": [0.6, 0.6, 0], "normal": [-1, 0, 0.3], "size": 1, "material": MIRROR},
    "table": {"type": "box", "position": [0, 0.6, 0], "size": [1.5, 0.02, 1.5], "material": {"type": "glass"}},
    "lens": {"type": "sphere", "position": [0, 0.7, 0], "radius": 0.3, "material": {"type": "glass"}},
}


@pytest.mark.parametrize("name", OPTICS)
def test_a_caustic(name):
    lamp = {"type": "point", "position": [-0.3, 2, 0.1], "intensity": 10}
    camera = {"position": [-1, 1.2, 3], "look_at": [0, 0.3, 0]}
    scene = scene_of([lamp], [floor(matte(0.5)), OPTICS[name]], camera=camera, image=IMAGE | {"background": 0})
    assert_calibrated(*errors_between_seeds(scene, 10, samples=16))


def estimate_with_one_odd_pixel(dimmer_half, brighter_half):
    """In a calm picture of ones, that has paths from the lights."""
    film = Film.blank(10, 10, 0, has_groups=False)
    film.light_image = LightImage.blank(100, 0)
    film.light_image.batches = 2
    film.pixels["count"] = film.pixels["goal"] = 16
    film.pixels["total"][:, 0] = 16
    film.pixels["total"][55, 0] = 16 * (dimmer_half + brighter_half) / 2
    film.pixels["change"][55] = ((brighter_half - dimmer_half) / 2) ** 2
    return estimated_noise(film, film.radiance(), scene_of().settings(), 16)


def test_a_firefly_is_measured_against_its_neighbours():
    error_of_pixel = 20 / np.hypot(1, 0.5)
    assert estimate_with_one_odd_pixel(1, 41) == pytest.approx(error_of_pixel / 10, rel=0.01)


def test_a_glint_that_both_halves_of_the_samples_met_is_not():
    assert estimate_with_one_odd_pixel(20, 100) == pytest.approx(40 / 20 / 10, rel=0.01)


def test_a_picture_without_a_steep_edge_keeps_its_plan(monkeypatch):
    lamp = {"type": "disk", "position": [1, 3, 1], "intensity": 30}
    ball = {"type": "sphere", "position": [0, 0.5, 0], "radius": 0.5}
    scene = scene_of([lamp], [floor(), ball], camera={"position": [0, 2, 4], "look_at": [0, 0, 0]}, image=IMAGE)
    usual = raytracer.render(scene, samples=16, threads=1)
    monkeypatch.setattr(forecast, "VARIANCE_PER_CONTRAST", 0)
    assert np.array_equal(usual.radiance, raytracer.render(scene, samples=16, threads=1).radiance)
