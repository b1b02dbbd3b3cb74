"""Every example scene renders, with its layers and with bounces. Debug mode runs these too."""

from pathlib import Path

import numpy as np
import pytest

import raytracer

ROOT = Path(__file__).parents[1]
EXAMPLES = sorted((ROOT / "scenes").rglob("*.yaml"))


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_gives_light_and_drops_no_sample(path):
    scene = raytracer.load_scene(path, {"image.width": 24, "image.height": 16})
    for settings in ({}, {"bounces": 3, "layers": "lights,albedo,shadow"}, {"sampler": "random", "spectral": True}):
        result = raytracer.render(scene, samples=4, **settings)
        assert result.dropped_samples == 0
        assert np.isfinite(result.radiance).all() and result.radiance.max() > 0


def test_a_small_bake_gives_light(tmp_path):
    scene = raytracer.load_scene(ROOT / "scenes/soft_shadows.yaml", {"image.width": 24, "image.height": 16})
    baked = raytracer.bake(scene, tmp_path, resolution=16, samples=4)
    assert raytracer.render(baked.scene, samples=2).radiance.max() > 0
