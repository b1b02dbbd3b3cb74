from pathlib import Path

import pytest

import raytracer

SCENES = Path(__file__).parents[2] / "scenes"
EXAMPLES = sorted(path for folder in ("", "lights", "classic", "textures") for path in (SCENES / folder).glob("*.yaml"))


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.relative_to(SCENES).as_posix())
def test_an_example_is_well_exposed_and_draws_no_notice(path):
    scene = raytracer.load_scene(path)
    assert not scene.notices
    image = scene.description.image
    small = scene.changed({"image.width": image.width // 12, "image.height": image.height // 12})
    assert 0.08 < raytracer.render(small, samples=4).display().mean() < 0.75
