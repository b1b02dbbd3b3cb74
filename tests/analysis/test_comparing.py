import json

import numpy as np
import pytest
import student
import yaml
from PIL import Image
from student import as_bytes, srgb

import raytracer
from raytracer.scene.python_values import as_data


@pytest.fixture(scope="module")
def truth():
    return raytracer.exact(student.SCENE)


@pytest.fixture(scope="module")
def right():
    return student.render()


def names(judgement):
    return [mistake.name for mistake in judgement.mistakes]


@pytest.mark.parametrize("in_bytes", [False, True])
@pytest.mark.parametrize(
    ("planted", "name"),
    [
        ({"mistakes": ["cosine"]}, "cosine"),
        ({"mistakes": ["light cosine"]}, "cosine"),
        ({"mistakes": ["inverse square"]}, "inverse_square"),
        ({"mistakes": ["absolute"]}, "light_behind"),
        ({"mistakes": ["shadows"]}, "shadows"),
        ({"mistakes": ["acne"]}, "acne"),
        ({"mistakes": ["ball acne"]}, "acne"),
        ({"shift": (0.5, 0.5), "jitter": False}, "shifted"),
        ({"shift": (-3, 1)}, "shifted"),
    ],
)
def test_a_mistake_in_the_renderer_is_named(truth, planted, name, in_bytes):
    image = student.render(**planted)
    judgement = raytracer.compare(as_bytes(srgb(image)) if in_bytes else image, truth)
    assert (judgement.passed, names(judgement)) == (False, [name])


@pytest.mark.parametrize(
    ("spoil", "wanted"),
    [
        (lambda image: image * np.pi, ["missing_pi"]),
        (lambda image: as_bytes(srgb(image / np.pi)), ["doubled_pi"]),
        (lambda image: image * 0.5, ["brightness"]),
        (lambda image: image * 1.01, ["brightness"]),
        (srgb, ["gamma"]),
        (as_bytes, ["gamma"]),
        (lambda image: image[::-1], ["flipped"]),
        (lambda image: image[:, ::-1], ["flipped"]),
        (lambda image: image[..., ::-1], ["channels"]),
        (lambda image: as_bytes(image * np.pi)[::-1], ["flipped", "gamma", "missing_pi"]),
        (lambda image: np.where(image == image.max(), np.nan, image), ["not_finite"]),
        (lambda image: image * 0, ["blank"]),
        (lambda image: srgb(image) * 255, ["range"]),
        (lambda image: image[8:-8, 12:-12].repeat(4, 0).repeat(4, 1)[1::3, 1::3], ["field_of_view"]),
        (lambda image: image + 0.03, []),
        (lambda image: image * (np.arange(student.WIDTH) > 0)[:, None], []),
    ],
)
def test_a_mistake_in_the_output_is_named(truth, right, spoil, wanted):
    judgement = raytracer.compare(spoil(right), truth)
    assert (judgement.passed, names(judgement)) == (False, wanted)
    assert ("No usual mistake" in judgement.headline()) == (not wanted)


def test_negative_light_is_named(truth):
    assert "darkens" in raytracer.compare(student.render(mistakes=["signed"]), truth).headline()


def test_a_right_image_is_never_accused(truth):
    ways = [{}, {"jitter": False}, {"filter_width": 0.5}]
    encodings = [lambda image: image, lambda image: as_bytes(srgb(image)), lambda image: as_bytes(image ** (1 / 2.2))]
    for seed in range(100):
        image = student.render(samples=(1, 2, 8)[seed // 9 % 3], seed=seed, **ways[seed % 3])
        assert raytracer.compare(encodings[seed // 3 % 3](image), truth).passed, seed


def test_an_image_too_noisy_to_tell_is_undecided(truth):
    sparse = np.random.default_rng(0).random(truth.bound.shape) < 0.05
    judgement = raytracer.compare(truth.radiance * sparse[..., None] / 0.05, truth)
    assert judgement.passed is None
    assert judgement.headline().startswith("Undecided")


def test_a_firefly_does_not_pass_for_agreement(truth, right):
    image = right.copy()
    image[50, 70] = 1e4
    assert raytracer.compare(image, truth).passed is None


def test_a_fine_texture_that_is_inverted_is_not_taken_for_noise():
    def checkered(*colours):
        changes = {"objects.0.material.diffuse": {"checker": colours, "scale": 5}}
        return raytracer.exact(raytracer.load_scene(student.SCENE, changes), error=1e-3)

    assert raytracer.compare(checkered(0.8, 0.1), checkered(0.1, 0.8)).passed is False


def test_the_figures_are_shares_of_the_references_mean(truth, right):
    judgement = raytracer.compare(right, truth)
    apart = (right - truth.radiance) / truth.radiance.mean()
    assert (judgement.rms, judgement.bias, judgement.covered) == pytest.approx(
        (np.sqrt((apart**2).mean()), apart.mean(), 1)
    )
    regions = judgement.regions
    assert sum(each.pixels for each in regions.values()) == student.WIDTH * student.HEIGHT
    assert regions["penumbrae"].rms > regions["lit parts"].rms > regions["shadows"].rms


def test_two_noisy_images_agree_unless_one_is_wrong(right):
    other = student.render(seed=1, samples=4)
    assert raytracer.compare(right, other).passed
    assert raytracer.compare(as_bytes(srgb(right)), other).passed
    assert names(raytracer.compare(right[::-1] * np.pi, other)) == ["flipped", "missing_pi"]


def test_our_own_file_is_read_by_the_scenes_exposure_and_tone_map(tmp_path):
    scene = raytracer.load_scene(student.SCENE, {"image.exposure": 1.5, "image.tonemap": "filmic"})
    (path,) = raytracer.render(scene, samples=16).save(tmp_path / "ours.png")
    judgement = raytracer.compare(path, scene)
    assert judgement.passed
    assert abs(judgement.bias) < 0.003
    result = raytracer.render(scene.changed({"image.exposure": "auto"}), samples=16)
    assert raytracer.compare(result.save(path)[0], result).passed


@pytest.fixture
def files(command, right):
    with open("scene.yaml", "w") as file:
        yaml.safe_dump(as_data(student.SCENE), file)
    Image.fromarray(as_bytes(srgb(right))).save("mine.ppm")
    np.save("bright.npy", np.pi * right)


def test_the_command_gives_a_report_json_and_a_status(command, files, tmp_path):
    status, printed, _ = command("compare", "mine.ppm", "scene.yaml")
    assert (status, "Agrees" in printed, "penumbrae" in printed) == (0, True, True)
    assert {"comparison.png", "error.png", "report.html"} <= {
        path.name for path in (tmp_path / "renders/mine-compare").iterdir()
    }
    status, printed, _ = command("compare", "bright.npy", "scene.yaml", "--json")
    found = json.loads(printed)
    assert (status, found["covered"], found["mistakes"][0]["name"]) == (1, 1, "missing_pi")
    assert found["bias"] == pytest.approx(np.pi - 1, abs=0.02)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["mine.ppm", "scene.yaml", "--size", "48x32"], "mine.ppm is 96 × 64 pixels, but scene.yaml is 48 × 32"),
        (["mine.ppm", "scene.yaml", "--size", "64x96"], "rows and columns swapped"),
        (["lost.png", "scene.yaml"], "lost.png"),
        (["mine.ppm", "lost.yaml"], "lost.yaml"),
        (["mine.ppm", "scene.yaml", "--bounces", "1"], "direct light only"),
        (["scene.yaml", "mine.ppm"], "the image comes first"),
    ],
)
def test_bad_input_gets_a_message(command, files, words, message):
    status, _, said = command("compare", *words)
    assert (status, message in said) == (2, True)
