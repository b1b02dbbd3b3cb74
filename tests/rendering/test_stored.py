"""What users stored with a released version still opens."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import raytracer

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize(
    ("name", "version", "scene", "shape"),
    [("ball", 1, "ball", (6, 8, 3)), ("room-1", 1, "room", (9, 12, 3)), ("room-2", 2, "room", (9, 12, 3))],
)
def test_a_checkpoint_opens_whole_and_takes_more_samples(tmp_path, name, version, scene, shape):
    checkpoint = shutil.copy(STORED / f"{name}.checkpoint", tmp_path)
    with np.load(checkpoint) as stored:
        assert stored["version"] == version
        picture = (stored["pixel_total"] / stored["pixel_count"][:, None]).reshape(shape)

    def resumed(samples):
        return raytracer.render(STORED / f"{scene}.yaml", samples=samples, checkpoint=checkpoint, resume=True)

    assert np.array_equal(resumed(16).radiance, picture.astype(np.float32))
    more = resumed(256)
    assert more.samples > 200
    assert abs(more.radiance.mean() / picture.mean() - 1) < 0.05


def test_a_version_1_checkpoint_from_within_its_pilot_is_finished(tmp_path):
    checkpoint = shutil.copy(STORED / "ball-pilot.checkpoint", tmp_path)
    with np.load(checkpoint) as stored:
        assert (stored["version"], stored["step"]) == (1, 2) and (stored["pilot_count"] < stored["pilot_goal"]).any()
    result = raytracer.render(STORED / "ball.yaml", samples=256, checkpoint=checkpoint, resume=True)
    assert result.samples > 200
    assert result.radiance == pytest.approx(raytracer.render(STORED / "ball.yaml", samples=256).radiance, abs=0.02)


@pytest.mark.parametrize("share_bounces", [True, False])
def test_a_checkpoint_holds_its_pixels_row_by_row(tmp_path, share_bounces):
    scene = raytracer.load_scene(STORED / "room.yaml", {"image.width": 110, "image.height": 90})
    checkpoint = tmp_path / "room.checkpoint"
    result = raytracer.render(scene, samples=2, share_bounces=share_bounces, checkpoint=checkpoint)
    with np.load(checkpoint) as stored:
        picture = stored["pixel_total"] / stored["pixel_count"][:, None]
        assert stored["seconds"] == result.seconds
    assert np.array_equal(picture.astype(np.float32).reshape(90, 110, 3), result.radiance)
