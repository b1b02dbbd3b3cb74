"""A large picture is planned and developed in bands."""

import numpy as np
import pytest
from support import matte, scene_of

import raytracer
from raytracer.rendering import bands


@pytest.mark.parametrize("bounces", [0, 1])
def test_bands_change_no_bit(monkeypatch, bounces):
    ball = {"type": "sphere", "position": [0, 0.5, 0], "radius": 0.5, "material": matte(0.6)}
    scene = scene_of(
        [{"type": "rectangle", "position": [1, 2, 0], "size": [1, 1], "intensity": 4}],
        [{"type": "plane"}, ball],
        camera={"position": [0, 2, 3], "look_at": [0, 0.3, 0]},
        image={"width": 23, "height": 301},
        render={"bounces": bounces, "samples": 32},
    )
    whole = raytracer.render(scene, layers="samples", threads=1)
    monkeypatch.setattr(bands, "BAND", 500)
    banded = raytracer.render(scene, layers="samples", threads=3)
    assert len(np.unique(whole.layers["samples"])) > 2
    assert np.array_equal(whole.radiance, banded.radiance) and whole.noise == banded.noise
