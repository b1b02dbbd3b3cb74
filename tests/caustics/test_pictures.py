"""Caustics beside the renderer's other features."""

import subprocess
import sys

import numpy as np
import pytest
from support import floor, from_above, matte, picture, scene_of

import raytracer
from raytracer.assets.images import load_picture
from raytracer.rendering import schedule

BALL = {"type": "sphere", "position": [0, 0.7, 0], "radius": 0.3, "material": {"type": "glass"}}
LAMP = {"name": "lamp", "type": "point", "position": [-0.3, 2, 0.1], "intensity": 10}
PANEL = {"name": "panel", "type": "rectangle", "position": [1, 2, 0], "size": 0.3, "intensity": 5}
VIEW = from_above(2, 24, elevation=0.05)


@pytest.mark.parametrize("bounces", [0, 2])
def test_threads_give_the_same_bits_and_the_layers_add_up(bounces):
    scenes = [scene_of([LAMP, PANEL], [floor(matte(0.5)), BALL], **VIEW) for _ in range(2)]  # each is surveyed anew
    one, two = (
        raytracer.render(scene, samples=16, bounces=bounces, layers="lights", threads=threads)
        for scene, threads in zip(scenes, (1, 3), strict=True)
    )
    assert np.array_equal(one.radiance, two.radiance) and one.noise == two.noise
    assert sum(one.layers.values()) == pytest.approx(one.radiance, rel=1e-4)
    focus = one.layers["light-lamp"].max()
    assert focus > 3 * 10 / 4 * 0.5 / np.pi


def test_without_shadows_light_goes_straight():
    with_ball, without = (
        picture(scene_of([LAMP], [floor(), *more], render={"shadows": False}, **VIEW), adaptive=False)
        for more in ([BALL], [])
    )
    assert with_ball == pytest.approx(without, rel=1e-5)


def test_a_speck_under_a_large_mirror_gets_its_light_in_a_picture_and_a_map(tmp_path):
    ceiling = {"type": "rectangle", "position": [0, 3, 0], "size": 9, "material": {"type": "mirror"}}
    mat = {"name": "mat", "type": "rectangle", "size": 0.02, "material": matte()}
    scene = scene_of(
        [{"type": "point", "position": [0, 2, 0], "intensity": 16}], [mat, ceiling], **from_above(0.01, 8, 1)
    )
    baked = raytracer.bake(scene, tmp_path, resolution=16)
    white = (16 / 2**2 + 16 / 4**2) / np.pi
    assert load_picture(baked.maps["mat"]).pixels == pytest.approx(white, rel=1e-3)
    assert picture(scene) == pytest.approx(white, rel=1e-3)


def test_a_picture_that_stops_by_its_noise_is_not_too_dark(monkeypatch):
    """Each sample meets a bright speck once in a hundred, and a picture that has not met it looks calm."""
    speck = {"type": "disk", "position": [0, 1, 0], "normal": [0, -1, 0], "radius": 0.1, "material": matte()}
    sun = {"type": "directional", "direction": [1, 1, 0], "irradiance": 100 * np.sqrt(2)}
    mat = {"type": "disk", "radius": 0.01, "material": matte(emissive=0.1)}
    scene = scene_of([sun], [speck, mat], render={"bounces": 1, "adaptive": False}, **from_above(0.001, 1, 0.5))
    truth = 0.1 + 100 / np.pi * 0.01 / 1.01

    def mean_and_error():
        values = [picture(scene, 1024, noise=0.05, seed=seed).mean() for seed in range(300)]
        return np.mean(values), np.std(values) / np.sqrt(len(values))

    mean, error = mean_and_error()
    assert mean == pytest.approx(truth, abs=3.5 * error)
    monkeypatch.setattr(schedule, "twin_of", lambda film: film)
    own_mean, own_error = mean_and_error()
    assert own_mean < truth - 5 * own_error


def test_a_scene_without_optics_never_loads_their_kernels():
    program = """
import raytracer
from raytracer.caustics.kernel import caustics_kernel
from raytracer.rendering.light_tracing import light_tracer

scene = {"lights": [{"type": "disk", "position": [0, 2, 0]}], "objects": [{"type": "plane"}]}
scene |= {"image": {"width": 4, "height": 4}, "render": {"bounces": 1}, "sensors": [{"position": [0, 0, 0]}]}
raytracer.render(scene, samples=2)
raytracer.measure(scene)
assert caustics_kernel._native is None and light_tracer._native is None
"""
    subprocess.run([sys.executable, "-c", program], check=True)
