"""Facing mirrors and light pipes, whose chains are too many for any guide."""

import numpy as np
import pytest
from support import UP, assert_agrees, floor, from_above, matte, picture, scene_of, settled

import raytracer


def duct(side, height, reflectance):
    """Four upright mirrors around the Y axis."""
    inwards = np.array([(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)])
    material = {"type": "mirror", "specular": reflectance}
    wall = {"type": "rectangle", "size": [side, height], "material": material}
    return [wall | {"position": (0, height / 2, 0) - normal * side / 2, "normal": normal} for normal in inwards]


def from_images(side, height, reflectance, x, z):
    """Of a unit point source on the axis: they form a lattice."""
    i, j = np.meshgrid(*[np.arange(-400, 401)] * 2)
    squares = (side * i - x) ** 2 + (side * j - z) ** 2 + height**2
    return (reflectance ** (abs(i) + abs(j)) * height / squares**1.5).sum()


def test_a_meter_among_four_mirrors_sees_every_image():
    scene = scene_of([{"type": "point", "position": [0, 2.2, 0]}], duct(1.2, 2.3, 0.8))
    assert_agrees(*settled(scene, (0.13, 0, 0.07), UP, samples=512), from_images(1.2, 2.2, 0.8, 0.13, 0.07))


LONG_DUCT = duct(0.02, 1.01, 1)
TOP = {"type": "point", "position": [0, 1, 0]}


def test_a_picture_follows_chains_of_any_length():
    """Lossless walls send all of the beam to the floor. Half of it takes more than 62 turns."""
    scene = scene_of(
        [TOP | {"pattern": {0: 1, 70: 1, 70.01: 0}}], [*LONG_DUCT, floor(matte())], **from_above(0.02, 8, 0.01)
    )
    means = [picture(scene, 128, seed=seed).mean() for seed in range(6)]
    flux = 2 * np.pi * (1 - np.cos(np.radians(70)))
    assert np.mean(means) == pytest.approx(flux / 0.02**2 / np.pi, abs=4 * np.std(means, ddof=1) / np.sqrt(6))
    assert np.std(means, ddof=1) < 0.03 * np.mean(means)


def test_a_meter_says_that_it_cannot():
    scene = scene_of([TOP], LONG_DUCT, sensors=[{"position": [0.003, 0, 0.001]}])
    reading = raytracer.measure(scene, error=0.5, time_limit=1, exact=False)
    assert "surfaces in a row" in " ".join(reading.notes)
    assert reading.lux_error[0] > 0.5 * reading.lux[0] and not reading.reached_aim[0]
