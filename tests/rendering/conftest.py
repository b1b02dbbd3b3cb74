import pytest
from cli.program import STARTER

import raytracer


@pytest.fixture(scope="module")
def small_scene():
    return raytracer.load_scene(STARTER, {"image.width": 40, "image.height": 30})


@pytest.fixture
def checkpoint(tmp_path):
    return tmp_path / "a.checkpoint"
