"""What users stored with a released version still opens."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import raytracer
from raytracer.rendering.outdated import change_since_version_2

STORED = Path(__file__).with_name("stored")
TRIANGLE = {"type": "mesh", "vertices": [[0, 0, 0], [1, 0, 0], [0, 1, 0]], "faces": [[0, 1, 2]]}
SMALL = {"image.width": 12, "image.height": 9}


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


def test_a_checkpoint_without_its_caustics_gives_its_picture_and_takes_no_new_samples(tmp_path, caplog):
    checkpoint = Path(shutil.copy(STORED / "lens-2.checkpoint", tmp_path))
    with np.load(checkpoint) as stored:
        picture = (stored["pixel_total"] / stored["pixel_count"][:, None]).reshape(9, 12, 3)
    result = raytracer.render(STORED / "lens.yaml", samples=256, checkpoint=checkpoint, resume=True)
    assert np.array_equal(result.radiance, picture.astype(np.float32)) and result.samples <= 16
    assert "left out light that comes by mirrors and glass" in caplog.text and "no new samples" in caplog.text
    assert checkpoint.read_bytes() == (STORED / "lens-2.checkpoint").read_bytes()


@pytest.mark.parametrize(("name", "scene"), [("veil-2", "veil.yaml"), ("veil-studio-2", "veil.obj")])
def test_so_does_one_of_a_model_that_was_read_otherwise_and_a_new_render_sets_it_aside(tmp_path, caplog, name, scene):
    checkpoint = Path(shutil.copy(STORED / f"{name}.checkpoint", tmp_path))
    saved = checkpoint.read_bytes()
    with np.load(checkpoint) as stored:
        picture = (stored["pixel_total"] / stored["pixel_count"][:, None]).reshape(9, 12, 3)
    scene = raytracer.load_scene(STORED / scene, SMALL)
    result = raytracer.render(scene, samples=256, checkpoint=checkpoint, resume=True)
    assert np.array_equal(result.radiance, picture.astype(np.float32)) and checkpoint.read_bytes() == saved
    assert "read this scene's files otherwise" in caplog.text and "no new samples" in caplog.text
    raytracer.render(scene, samples=32, checkpoint=checkpoint)
    assert checkpoint.with_suffix(".1.checkpoint").read_bytes() == saved


@pytest.mark.parametrize(
    ("scene", "changes"),
    [("room.yaml", {}), ("veil.yaml", {"image.width": 13})],
    ids=["no files", "another size"],
)
def test_an_old_checkpoint_of_a_plainly_different_scene_is_refused(tmp_path, scene, changes):
    checkpoint = shutil.copy(STORED / "veil-2.checkpoint", tmp_path)
    with pytest.raises(raytracer.InputError, match="checkpoint of another scene"):
        raytracer.render(raytracer.load_scene(STORED / scene, changes), checkpoint=checkpoint, resume=True)


def test_an_old_checkpoint_of_an_edited_scene_is_given_with_a_warning(tmp_path, caplog):
    checkpoint = shutil.copy(STORED / "veil-2.checkpoint", tmp_path / "veil.checkpoint")
    scene = raytracer.load_scene(STORED / "veil.yaml", {"lights.0.position": [-2, 0.6, 0]})
    assert raytracer.render(scene, samples=256, checkpoint=checkpoint, resume=True).samples < 20
    assert "unless the scene has changed" in caplog.text


def test_a_new_checkpoint_of_a_scene_with_files_is_held_to_its_identity(tmp_path):
    checkpoint = tmp_path / "veil.checkpoint"
    raytracer.render(STORED / "veil.yaml", samples=2, checkpoint=checkpoint)
    with pytest.raises(raytracer.InputError, match="checkpoint of another scene"):
        raytracer.render(STORED / "veil.yaml", samples=2, seed=1, checkpoint=checkpoint, resume=True)


def test_a_version_3_checkpoint_keeps_its_paths_from_the_lights(tmp_path):
    checkpoint = shutil.copy(STORED / "lens-3.checkpoint", tmp_path)
    with np.load(checkpoint) as stored:
        from_camera = (stored["pixel_total"] / stored["pixel_count"][:, None]).reshape(9, 12, 3)
        from_lights = stored["light_halves"].sum(axis=0).T.reshape(9, 12, 3) / stored["light_paths"]
    result = raytracer.render(STORED / "lens.yaml", samples=16, checkpoint=checkpoint, resume=True)
    assert from_lights.mean() > 0.03 * from_camera.mean()
    assert result.radiance == pytest.approx(from_camera + from_lights, rel=1e-6)


@pytest.mark.parametrize(
    ("thing", "has_changed"),
    [
        ({"type": "sphere", "material": {"type": "ggx"}}, False),
        ({"type": "sphere", "tessellation": [8, 4]}, False),
        ({"type": "sphere", "tessellation": [8, 4], "material": {"type": "ggx"}}, True),
        ({"type": "rectangle", "material": {"type": "lambertian", "emissive": 1}}, False),
        ({"type": "plane", "material": {"type": "lambertian", "emissive": 1}}, True),
        ({"type": "rectangle", "material": {"type": "glass", "thin": True}}, True),
        (TRIANGLE, True),
        (TRIANGLE | {"shading": "flat"}, False),
        (TRIANGLE | {"shading": "flat", "faces": [[0, 1, 2], [2, 1, 0]], "colors": np.eye(3)}, True),
    ],
    ids=str,
)
def test_only_scenes_whose_picture_has_changed_are_kept_from_old_samples(thing, has_changed):
    assert bool(change_since_version_2(raytracer.scene_from_dict({"objects": [thing]}))) == has_changed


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
