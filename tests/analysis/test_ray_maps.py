"""The closed forms that `validate` holds caustics to, against laws that they were not built from."""

import numpy as np
import pytest

from raytracer.analysis.validation.ray_maps import Ball, Layers


def test_straight_below_a_slab_each_image_has_its_apparent_depth():
    crossings = np.arange(1, 20, 2)
    images = 0.96**2 * 0.04 ** (crossings - 1) / (1.7 + crossings * 0.3 / 1.5) ** 2
    assert Layers([1.5], [0.3]).irradiance(2, 1e-4) == pytest.approx(images.sum(), rel=1e-6)


def test_layers_too_thin_to_bend_light_pass_what_stokes_says():
    layers = Layers([1.4, 2.2, 1.4], [1e-9] * 3)
    assert layers.irradiance(3, 4) == pytest.approx(layers.transmittance(0.6) * 0.6 / 25, rel=5e-5)


def test_a_ball_of_air_changes_nothing():
    ball = Ball(0.2, 1, 2, ior=1 + 1e-9)
    for radius in (0.1, 0.3, 0.7):
        assert ball.irradiance(radius) == pytest.approx(2 / np.hypot(2, radius) ** 3, rel=1e-6)


def test_near_its_axis_a_ball_is_a_thick_lens():
    focal_length = 1.5 * 0.2 / (2 * 0.5)
    spread = 1 + 3 - 1 * 3 / focal_length  # the radius at the floor of a ray, over its angle at the lamp
    # Rays reflected inside add a glory that falls as 1/radius, which this difference takes out.
    near, far = (radius * Ball(0.2, 3, 4, ior=1.5).irradiance(radius) for radius in (0.005, 0.01))
    assert (far - near) / 0.005 == pytest.approx(0.96**2 / spread**2, rel=0.01)


def test_a_mirror_ball_under_a_far_lamp_shines_alike_in_all_directions():
    height = 1e3
    ball = Ball(1e-3, 1, height, specular=0.8)
    for radius in (0.5, 2):
        straight = height / np.hypot(height, radius) ** 3
        intensity = 0.8 * 1e-3**2 / 4 / (height - 1) ** 2
        assert (ball.irradiance(radius) - straight) / intensity == pytest.approx(np.hypot(1, radius) ** -3, rel=5e-3)


def test_the_mean_over_a_square_is_that_of_its_points():
    ball = Ball(0.2, 1, 2, ior=1.5)
    nodes, weights = np.polynomial.legendre.leggauss(5)
    steps = (nodes + 1) / 2
    # Over an eighth of the square, as a fan of lines from the axis.
    values = [[out * ball.irradiance(0.1 * out * np.hypot(1, slope)) for out in steps] for slope in steps]
    assert ball.mean_irradiance(0.1) == pytest.approx(weights @ values @ weights / 2, rel=1e-3)
    with pytest.raises(ValueError, match="shadow"):
        ball.mean_irradiance(1)
