"""The parts that learn a scene's lighting, on random points."""

import numpy as np
import pytest

from rayjit.memory import Memory, records
from raytracer.learning.regions import Regions, dealt
from raytracer.shading.virtual_lights import VirtualLight


def random_lights(seed, count):
    random = np.random.default_rng(seed)
    lights = records(VirtualLight, count)
    lights["position"][:, :3] = random.normal(size=(count, 3)) * 10.0 ** random.uniform(-2, 2, 3)
    lights["normal"][np.arange(count), random.integers(3, size=count)] = random.choice([-1, 1], count)
    lights["strength"] = random.lognormal(0, 2, count)
    return lights


@pytest.mark.parametrize(("seed", "count", "most"), [(0, 1, 8), (1, 5, 48), (2, 3000, 1), (3, 3000, 256)])
def test_every_point_is_found_in_the_region_that_was_made_of_it(seed, count, most):
    lights = random_lights(seed, count)
    regions = Regions.of(lights, most)
    candidates = dealt([lights], 10, seed, Memory(), regions.nodes)
    assert len(regions) == min(count, most) and (regions.areas() > 0).all()
    assert np.array_equal(lights["region"], regions.numbers())
    strengths = np.bincount(lights["region"], lights["strength"]) / 10
    assert candidates.regions["strength"][: len(regions)] == pytest.approx(strengths, rel=1e-5)


def test_points_in_one_place_make_one_region():
    assert len(Regions.of(random_lights(0, 1)[[0] * 100], 48)) == 1


@pytest.mark.parametrize("seed", range(4))
def test_a_light_stands_as_often_as_its_strength_deserves(seed):
    lights = random_lights(seed, 500)
    candidates = dealt([lights[:200], lights[200:]], 1, seed, Memory(), Regions.of(lights, 6).nodes)
    addresses = candidates.candidates["lights"].ravel()
    counts = np.bincount(
        ((addresses[addresses > 0] - lights.ctypes.data) // lights.itemsize).astype(int), minlength=500
    )
    regions = candidates.regions[lights["region"]]
    assert np.abs(counts - 4 * regions["count"] * lights["strength"] / regions["strength"]).max() < 1.001
