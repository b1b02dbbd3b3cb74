"""What users stored with a released version still opens."""

import shutil
from pathlib import Path

import numpy as np

import raytracer

STORED = Path(__file__).with_name("stored")


def test_a_version_1_checkpoint_opens_whole_and_takes_more_samples(tmp_path):
    checkpoint = shutil.copy(STORED / "ball.checkpoint", tmp_path)
    with np.load(checkpoint) as stored:
        assert stored["version"] == 1
        picture = (stored["pixel_total"] / stored["pixel_count"][:, None]).reshape(6, 8, 3)

    def resumed(samples):
        return raytracer.render(STORED / "ball.yaml", samples=samples, checkpoint=checkpoint, resume=True)

    assert np.array_equal(resumed(16).radiance, picture.astype(np.float32))
    more = resumed(256)
    assert more.samples > 200
    assert abs(more.radiance.mean() / picture.mean() - 1) < 0.05
