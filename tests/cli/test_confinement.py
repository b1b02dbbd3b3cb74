"""With `--confine-to`, nothing outside one folder is opened, quoted or even said to exist."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

import raytracer

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nusemtl wood\nf 1/1 2/2 3/3\n"
USES = {
    "mesh": lambda name: {"objects": [{"type": "mesh", "file": name}]},
    "texture": lambda name: {"materials": {"a": {"type": "lambertian", "diffuse": {"texture": name}}}},
    "table": lambda name: {"materials": {"a": {"type": "tabulated", "file": name}}},
    "spectrum": lambda name: {"lights": [{"type": "point", "color": {"spectrum": name}}]},
    "luminaire": lambda name: {"lights": [{"type": "point", "ies": name}]},
}


@pytest.fixture(autouse=True)
def folders(folder):
    Path("public").mkdir()
    Path("public-not").mkdir()
    Path("public-not/salaries.csv").write_text("newmtl SECRET\nKd SECRET\nSECRET,SECRET\n")
    Image.new("RGB", (2, 2), "orange").save("public-not/photo.png")
    Path("public/link.csv").symlink_to("../public-not/salaries.csv")
    Path("public/door").symlink_to("../public-not")


@pytest.fixture
def check(command):
    def messages(file):
        """They are the same whether or not the private files exist."""
        status, output, errors = command("check", file, "--confine-to", "public")
        shutil.rmtree("public-not")
        assert command("check", file, "--confine-to", "public") == (status, output, errors)
        assert "SECRET" not in errors and "lies outside" in errors
        return status, errors

    return messages


@pytest.mark.parametrize("name", ["../public-not/salaries.csv", "link.csv", "door/salaries.csv", "{}/salaries.csv"])
@pytest.mark.parametrize("use", USES)
def test_a_scene_names_nothing_outside(check, folder, use, name):
    Path("public/a.yaml").write_text(json.dumps(USES[use](name.format(folder / "public-not"))))
    assert check("public/a.yaml")[0] == 2


@pytest.mark.parametrize("file", ["public-not/salaries.csv", "public/link.csv"])
def test_nor_is_the_scene_itself_outside(check, file):
    assert check(file)[0] == 2


@pytest.mark.parametrize(
    ("library", "texture"),
    [
        ("link.csv", ""),
        ("../public-not/salaries.csv", ""),
        ("a.mtl", "../public-not/photo.png"),
        ("a.mtl", "door/PHOTO.png"),
    ],
)
def test_an_obj_file_does_without_what_is_outside(check, library, texture):
    Path("public/a.obj").write_text(f"mtllib {library}\n{TRIANGLE}")
    Path("public/a.mtl").write_text(f"newmtl wood\nmap_Kd {texture}\n")
    assert check("public/a.obj")[0] == 0


def test_a_gltf_buffer_is_not_read_from_outside(check):
    document = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "%2E%2E/public-not/salaries.csv", "byteLength": 36}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "nodes": [{"mesh": 0}],
        "scenes": [{"nodes": [0]}],
    }
    Path("public/a.gltf").write_text(json.dumps(document))
    assert check("public/a.gltf")[0] == 2


def test_python_reads_within_the_folder_and_a_changed_scene_stays_confined():
    shutil.copy("public-not/photo.png", "public")
    Path("alias").symlink_to("public")
    scene = raytracer.scene_from_dict(USES["texture"]("../public/photo.png"), "public", confine_to="alias")
    with pytest.raises(raytracer.SceneError, match="lies outside"):
        scene.changed({"materials.a.diffuse.texture": "door/photo.png"})
    with pytest.raises(raytracer.SceneError, match="lies outside"):
        raytracer.load_scene(USES["texture"]("public-not/photo.png"), confine_to="public")
    assert raytracer.load_scene(USES["texture"]("public-not/photo.png")).files.sources


def test_a_baked_scene_stays_confined():
    Path("public/a.obj").write_text(f"mtllib ../public-not/salaries.csv\n{TRIANGLE}")
    baked = raytracer.bake(raytracer.load_scene("public/a.obj", confine_to="public"), "out", resolution=16, samples=1)
    assert "SECRET" not in str(baked.scene.notices) and "lies outside" in str(baked.scene.notices)


@pytest.mark.parametrize("detour", ["public-not", "nowhere", "public-not/photo.png/.."])
def test_a_detour_does_not_tell_what_exists(detour):
    shutil.copy("public-not/photo.png", "public/wood.png")
    Path("public/a.obj").write_text(f"mtllib a.mtl\n{TRIANGLE}")
    Path("public/a.mtl").write_text(f"newmtl wood\nmap_Kd ../{detour}/../public/wood.png\n")
    assert not [each for each in raytracer.load_scene("public/a.obj", confine_to="public").notices if "wood" in each]
