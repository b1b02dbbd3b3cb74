import json
from pathlib import Path

import numpy as np
import pytest
from cli.program import STARTER
from PIL import Image
from scene.specimen import WEDGE

import raytracer
from raytracer.assets.images import load_picture
from raytracer.rendering import film, images


def files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_new_writes_a_scene_that_checks_and_never_replaces_one(command):
    assert command("new", "mine")[0] == 0
    assert command("check", "mine.yaml") == (0, "mine.yaml: fine; 3 objects, 1 light, 1 sensor\n", "")
    Path("mine.yaml").write_text("edited")
    assert command("new", "mine")[0] == 2 and Path("mine.yaml").read_text() == "edited"


def test_check_reports_every_mistake_of_every_file(command):
    Path("bad.yaml").write_text("camera: {fvo: 3}\nlights:\n- {type: pont}\n")
    status, output, errors = command("check", "bad.yaml", "lost.yaml", "scene.yaml")
    assert status == 2 and output.startswith("scene.yaml: fine")
    assert [line.split(": ")[0] for line in errors.splitlines()] == ["bad.yaml:1", "bad.yaml:3", "lost.yaml"]


def test_schema_prints_json(command):
    assert "camera" in json.loads(command("schema")[1])["properties"]


def test_a_short_render_leaves_only_its_picture(render, folder):
    status, output, errors = render()
    assert (status, errors) == (0, "") and "32 × 24, 4 samples" in output and "estimated error" in output
    assert files(folder) == ["renders/scene.png", "scene.yaml"]


def test_every_format_holds_the_same_picture(render):
    endings = ["npy", "exr", "pfm", "hdr", "png", "tif", "JPG"]
    assert render("--exposure", "-1", *(word for ending in endings for word in ("-o", f"a.{ending}")))[0] == 0
    scene = raytracer.load_scene("scene.yaml", {"image.width": 32, "image.height": 24})
    radiance = raytracer.render(scene, samples=4).radiance
    for ending in ("npy", "exr", "pfm"):
        assert np.array_equal(load_picture(Path(f"a.{ending}")).pixels, radiance)
    assert (abs(load_picture(Path("a.hdr")).pixels - radiance) <= 0.01 * radiance.max(axis=2, keepdims=True)).all()
    linear = (radiance / 2).clip(0, 1)
    shown = np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    for ending, white, tolerance in [("png", 255, 0.005), ("tif", 65535, 1e-4), ("JPG", 255, 0.1)]:
        assert abs(load_picture(Path(f"a.{ending}")).pixels / white - shown).max() < tolerance


def test_set_and_seed_change_the_picture(render):
    dark = ("--set", "ambient=null", "--set", "render.adaptive=false")
    render(*dark, "-o", "a.npy")
    render(*dark, "-o", "b.npy", "--set", "lights.key.intensity=7e1")
    render(*dark, "-o", "c.npy", "--set", "lights.key.color=#ff0000")
    render(*dark, "-o", "d.npy", "--seed", 1)
    plain, doubled, red, reseeded = (np.load(f"{name}.npy") for name in "abcd")
    assert np.allclose(doubled, 2 * plain) and np.allclose(red, plain * [1, 0, 0], atol=1e-6) and plain.any()
    assert not np.array_equal(reseeded, plain)


def test_light_layers_sum_to_the_picture_under_safe_names(render, folder):
    second = "lights=[{name: ../a, type: point, position: [0, 3, 0]}, {type: disk, position: [1, 3, 1]}]"
    assert render("-o", "p.npy", "--layers", "lights, Depth", "--set", second)[0] == 0
    parts = ["p.light-___a.npy", "p.light-light1.npy", "p.rest.npy"]
    assert files(folder) == sorted([*parts, "p.depth.npy", "p.npy", "scene.yaml"])
    assert all(np.load(part).any() for part in parts)
    assert np.allclose(sum(map(np.load, parts)), np.load("p.npy"), rtol=1e-4)


def test_both_lightings_stand_side_by_side(render):
    for lighting in ("physical", "classic", "both"):
        assert render("--lighting", lighting, "--set", "lights.key.intensity=1", "-o", f"{lighting}.png")[0] == 0
    physical, classic, both = (np.array(Image.open(f"{name}.png"), int) for name in ("physical", "classic", "both"))
    assert abs(np.hstack([physical, classic]) - both).max() <= 1 < abs(physical - classic).max()


def test_a_model_gets_a_studio_that_can_be_written_and_rendered_again(command):
    Path("wedge.obj").write_text(WEDGE)
    options = ("--size", "32x24", "--samples", 4, "--write-scene", "more/studio.yaml")
    assert command("render", "wedge.obj", *options, "-o", "a.npy")[::2] == (0, "")
    assert command("render", "more/studio.yaml", "-o", "b.npy")[0] == 0
    assert np.array_equal(np.load("a.npy"), np.load("b.npy")) and np.load("a.npy").std() > 0.01


def test_resuming_several_scenes_starts_those_without_a_checkpoint(command, folder):
    Path("other.yaml").write_bytes(STARTER.read_bytes())
    options = ("--size", "16x12", "--samples", 4)
    assert command("render", "scene.yaml", *options, "--checkpoint", "renders/scene.checkpoint")[0] == 0
    assert command("render", "scene.yaml", "other.yaml", *options, "--resume")[0] == 0
    assert Path("renders/other.png").read_bytes() == Path("renders/scene.png").read_bytes()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-o", "scene.yaml/a.png"], "cannot be written"),
        (["-o", "a.gif"], ".png"),
        (["-o", "a.png", "-o", "./a.png"], "two pictures"),
        (["-o", "a.jpg", "--bits", 16], "8 bits"),
        (["--size", "100000x100000"], "limit"),
        (["--size", "big"], "640x480"),
        (["--samples", 0], "1 or more"),
        (["--noise", "low"], "0.5%"),
        (["--time", "soon"], "30s"),
        (["--threads", 0], "threads"),
        (["--layers", "dept"], "did you mean `depth`?"),
        (["--layers", "terms"], "classic"),
        (["--set", "ambient"], "KEY=VALUE"),
        (["--set", "objects.1={type: mesh, file: cut.ply}"], "cut.ply"),
        (["--set", "materials.red.bump_map=wall.png", "-o", "wall.png"], "the scene reads this file"),
        (["--set", "materials.red.bump_map=wall.depth.png", "-o", "wall.png", "--layers", "depth"], "reads this file"),
        (["--checkpoint", "scene.yaml"], "ends in .checkpoint"),
        (["--checkpoint", "scene.yaml/a.checkpoint"], "cannot be written"),
        (["--write-scene", "scene.yaml"], "exists already"),
        (["--watch", "--resume"], "--watch"),
        (["--cluster", "lokal"], "write `local`"),
    ],
)
def test_bad_input_is_found_before_rendering(render, folder, monkeypatch, words, cause):
    header = "ply\nformat binary_little_endian 1.0\nelement vertex 9\n"
    Path("cut.ply").write_text(header + "".join(f"property float {axis}\n" for axis in "xyz") + "end_header\nabc")
    for name in ("wall.png", "wall.depth.png"):
        Image.new("L", (2, 2)).save(name)
    before = {name: Path(name).read_bytes() for name in files(folder)}
    monkeypatch.setattr(images, "prepare", lambda *_: pytest.fail("it started to render"))
    status, output, errors = render(*words)
    assert (status, output) == (2, "") and cause in errors
    assert errors.count("\n") == (2 if "100000x100000" in words else 1)
    assert {name: Path(name).read_bytes() for name in files(folder)} == before


def test_the_twin_and_the_paths_from_the_lights_count_towards_memory(render, monkeypatch):
    monkeypatch.setattr("raytracer.rendering.film._memory", lambda: 32 * 24 * 360)
    assert render()[0] == 0
    assert "too large" in render("--noise", "1%")[2]
    assert "too large" in render("--set", "objects.1.material={type: mirror}")[2]


def test_an_image_too_big_for_memory_is_refused(render, monkeypatch):
    monkeypatch.setattr(film, "_memory", lambda: 2**30)
    status, _, errors = render("--size", "16000x16000")
    assert status == 2 and "too large" in errors and errors.count("\n") == 1


@pytest.mark.parametrize(
    ("changes", "hint"),
    [
        (["objects=[]"], "no objects"),
        (["camera.look_at=[0,9,0]"], "sees no object"),
        (["lights=[]"], "no lights"),
        (["lights.key.look_at=[-1.8,9,1.6]"], "no light shines"),
        (["objects.2={type: sphere, position: [-1.8, 3, 1.6], radius: 1}"], "in shadow"),
        (["objects=[{type: plane, material: {type: lambertian, diffuse: 0}}]"], "camera sees is black"),
        (["lights.key.intensity=1e4"], "is clipped; try `--exposure -"),
        (["lights.key.intensity=0.01"], "nearly black; try `--exposure "),
        (["lighting=classic"], "classic lighting clamps"),
    ],
)
def test_a_black_or_clipped_picture_comes_with_its_cause(render, changes, hint):
    status, _, errors = render(*(word for change in ["ambient=0", *changes] for word in ("--set", change)))
    assert status == 0 and hint in errors and errors.count("\n") == 1


def test_the_advised_exposure_mends_the_picture_and_float_files_need_none(render):
    bright = ("--set", "lights.key.intensity=1e4")
    stops = render(*bright)[2].split("--exposure ")[1].split("`")[0]
    assert render(*bright, "--exposure", stops)[::2] == render(*bright, "-o", "a.exr")[::2] == (0, "")
