"""A thread's workspace carries nothing from one task to the next."""

from pathlib import Path

import numpy as np
import pytest

import raytracer
from raytracer.rendering import workers

SCENES = Path(__file__).parents[2] / "scenes"
MANY_LIGHTS = [{"type": "disk", "position": [i % 20 / 5 - 2, 2, i // 20 / 5], "radius": 0.05} for i in range(300)]


@pytest.mark.parametrize(
    ("name", "changes"),
    [("glass", {}), ("sunlit_room", {}), ("classic/snooker", {}), ("soft_shadows", {"lights": MANY_LIGHTS})],
)
def test_the_picture_is_the_same_whatever_the_workspace_held(name, changes, monkeypatch):
    scene = raytracer.load_scene(SCENES / f"{name}.yaml", {"image.width": 32, "image.height": 24} | changes)
    expected, kernel = raytracer.render(scene, samples=8).radiance, workers.renderer
    for fill in (0xFF, 0x41):

        def soiled(job, space, tally, fill=fill):
            space.view(np.uint8)[:] = fill
            return kernel(job, space, tally)

        monkeypatch.setattr(workers, "renderer", soiled)
        assert np.array_equal(raytracer.render(scene, samples=8).radiance, expected)
