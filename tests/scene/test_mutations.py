"""Whatever a scene file holds, the outcome is a finite picture or a clear error."""

import copy
import random

import numpy as np
import pytest
from scene.specimen import write_specimen

import raytracer
from raytracer.scene import yaml_text

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

NUMBERS = [0, 1, -1, 0.5, 90, 180, 179.999999, 1e-300, 1e-30, 1e-12, 1e-6, 1e6, 1e11, 1e15, 1e30, -1e30, 1e39]
OTHERS = ["", "auto", "classic", "#fff", "wood.png", "wedge.obj", "vertex_colors", "\0", True, [], {}, [0, 0, 0], [[1]]]
BYTES = [*(bytes([each]) for each in b"\t\n\0\xff:,-[]{}#&*!|>'\"% 0"), b"<<: ", b"? ", b"e99", b"&a ", b"*a "]


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def is_numeric(value):
    return type(value) in (int, float) or (isinstance(value, list) and all(map(is_numeric, value)))


def push_to_extremes(data, chance):
    node, key = chance.choice([(node, key) for node, key in places(data) if is_numeric(node[key])])
    number = chance.choice(NUMBERS)
    node[key] = (np.array(node[key], object) * number).tolist() if isinstance(node[key], list) else number


def scramble(data, chance):
    (node, key), (other, other_key) = chance.sample(list(places(data)), 2)
    action = chance.randrange(4)
    if action == 0:
        del node[key]
    elif action == 1 and isinstance(node, dict):
        node[other_key] = copy.deepcopy(other[other_key])
    else:
        node[key] = copy.deepcopy(other[other_key] if action == 2 else chance.choice(OTHERS))


def survives(path, content):
    path.write_bytes(content)
    try:
        scene = raytracer.load_scene(path)
    except raytracer.SceneError as error:
        assert all(line.startswith(f"{path}:") and line.isprintable() for line in str(error).split("\n")), content
        return False
    per_ray = min(scene.description.render.light_samples or 2, 8)
    tiny = scene.changed({"image.width": 6, "image.height": 4})
    result = raytracer.render(tiny, samples=2, light_samples=per_ray, threads=1)
    assert np.isfinite(result.radiance).all() and np.isfinite(result.noise or 0), content
    assert np.isfinite(result.display()).all()
    return True


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.thorough) for seed in range(1, 5))])
@pytest.mark.parametrize("mutate", [push_to_extremes, scramble])
def test_changed_values(tmp_path, mutate, seed):
    path, chance, outcomes = write_specimen(tmp_path), random.Random(seed), []
    original = path.read_bytes()
    for _ in range(30):
        data = yaml_text.parse(original, "s")
        data["lighting"] = chance.choice(["physical", "physical", "classic"])
        if chance.random() < 0.5:  # few lights are sampled in another way, and few objects set the scale
            for section in ("lights", "objects"):
                data[section] = chance.sample(data[section], 2)
        for _ in range(chance.randint(1, 3)):
            mutate(data, chance)
        outcomes.append(survives(path, yaml_text.dump(data).encode()))
    assert any(outcomes) and not all(outcomes)


@pytest.mark.parametrize("albedo", [1e-10, 1e-30])
def test_a_very_dim_picture_is_still_right(albedo):
    scene = {
        "camera": {"type": "orthographic", "height": 1e-3, "position": [0, 0.5, 0]},
        "image": {"width": 4, "height": 4},
        "lights": [{"type": "sphere", "position": [0, 1, 0], "radius": 0.1}],
        "objects": [{"type": "plane", "material": {"type": "lambertian", "diffuse": albedo}}],
    }
    assert raytracer.render(scene, samples=16).radiance.mean(dtype=float) / albedo == pytest.approx(1 / np.pi, rel=0.01)


def test_changed_bytes(tmp_path):
    path, chance, outcomes = write_specimen(tmp_path), random.Random(0), []
    original = path.read_bytes()
    for _ in range(150):
        at = chance.randrange(len(original))
        rest = original[at + chance.choice([0, 1, 1, 20, len(original)]) :]
        outcomes.append(survives(path, original[:at] + chance.choice(BYTES) + rest))
    assert any(outcomes) and not all(outcomes)
