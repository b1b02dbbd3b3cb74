"""The statistical comparison that the other tests rest on."""

import pytest
from support import UP, assert_meters, level_square, polygon_irradiance, scene_of

EXACT = polygon_irradiance(level_square(1, 1), (0.4, 0, 0), UP)


def panel(radiance):
    return scene_of([{"type": "rectangle", "position": [0, 1, 0], "radiance": radiance}])


@pytest.mark.parametrize("sampler", ["sobol", "random"])
@pytest.mark.parametrize("radiance", [0.99, 1.01])
def test_a_planted_bias_of_one_percent_is_caught(radiance, sampler):
    settings = {"slack": 2e-3, "sampler": sampler, "light_sampling": "area"}
    assert_meters(panel(1), (0.4, 0, 0), UP, EXACT, **settings)
    with pytest.raises(AssertionError, match="row 0"):
        assert_meters(panel(radiance), (0.4, 0, 0), UP, EXACT, **settings)


def test_too_much_noise_is_no_pass():
    with pytest.raises(AssertionError, match="too noisy"):
        assert_meters(panel(1), (0.4, 0, 0), UP, EXACT, sampler="random", light_sampling="area", most_samples=16)
