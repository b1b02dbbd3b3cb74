import numpy as np
import pytest
from assets.samples import encoded, write

from raytracer.assets.meshes import load_model

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
GREY = encoded([[0, 255]])


def load(folder, statements, library="a.mtl", named=None):
    write(folder, library, f"newmtl Paint #2\n{statements}\n")
    model = load_model(write(folder, "a.obj", f"mtllib {named or library}\n{TRIANGLE}usemtl Paint #2\nf 1 2 3\n"))
    return model.parts[0].material, model.warnings


def test_colours(tmp_path):
    material, warnings = load(tmp_path, "Ka 0.1\n\tkd 2 0,5 -1 # clipped\nKs .3 .3 .3\nNs 40\nKe 17 12 4")
    assert (material.kind, material.exponent, warnings) == ("blinn", 40, ())
    paints = (material.ambient, material.diffuse, material.specular, material.emissive)
    assert [paint.colour for paint in paints] == [(0.1,) * 3, (1, 0.5, 0), (0.3,) * 3, (17, 12, 4)]


@pytest.mark.parametrize(
    ("statements", "kind", "thin"),
    [
        ("Kd .5\nd 1\nTr 0", "lambertian", False),
        ("Kd .5\nd 1\nTr 1", "lambertian", False),
        ("Kd .5\nKs 1\nillum 1", "lambertian", False),
        ("Kd .5\nTf 1 1 1\nNi 1\nillum 4", "lambertian", False),
        ("Kd .8\nKs .5\nillum 3", "blinn", False),
        ("Ks 1\nillum 3", "mirror", False),
        ("Kd .01\nKs .95\nillum 5", "mirror", False),
        ("Ni 1.5\nillum 7", "glass", False),
        ("Kd .8\nd .7\nillum 9", "glass", True),
        ("Kd .8\nTr .9", "lambertian", False),
        ("Kd .8\nPm 1\nPr .2", "metallic_roughness", False),
    ],
)
def test_kinds(tmp_path, statements, kind, thin):
    material, _ = load(tmp_path, statements)
    assert (material.kind, material.thin) == (kind, thin)


@pytest.mark.parametrize(
    ("library", "named"), [("foo bar.mtl", None), ("a.mtl", "A.MTL # paints"), ("b.mtl", "b.mtl b.mtl")]
)
def test_library_names(tmp_path, library, named):
    material, warnings = load(tmp_path, "Kd .25", library, named)
    assert (material.diffuse.colour, warnings) == ((0.25,) * 3, ())


@pytest.mark.parametrize("named", ["maps/1 wood.png", "Maps\\\\1 Wood.PNG", "C:\\Users\\me\\maps\\1 wood.png"])
def test_maps_and_their_options(tmp_path, named):
    write(tmp_path, "maps/1 wood.png", GREY)
    material, warnings = load(tmp_path, f"Kd 0 0 0\nmap_Kd -s 2 3 1 -o .5 -clamp on {named}\nbump -bm 0.2 {named}")
    diffuse = material.diffuse
    assert (diffuse.colour, diffuse.map.wrap, warnings) == ((1, 1, 1), ("clamp", "clamp"), ())
    assert diffuse.map.transform == ((2, 0, 0.5), (0, 3, 0))
    assert material.bump_map.strength == 0.2
    assert material.bump_map.picture is diffuse.map.picture


def test_a_normal_map_named_as_a_bump_map(tmp_path):
    write(tmp_path, "n.png", encoded([[[128, 128, 255]]]))
    material, _ = load(tmp_path, "map_Bump n.png")
    assert material.bump_map is None
    assert material.normal_map.picture.pixels.tolist() == [[[128, 128, 255]]]


def test_lost_textures_and_bad_numbers_are_warnings(tmp_path):
    write(tmp_path, "cut.png", GREY[:40])
    material, warnings = load(tmp_path, "Kd .5\nmap_Kd gone.png\nnorm cut.png\nKs nan")
    assert (material.diffuse.colour, material.diffuse.map, material.normal_map) == ((0.5,) * 3, None, None)
    for line, name in ((3, "gone.png"), (4, "cut.png"), (5, "nan")):
        assert any(f"a.mtl:{line}:" in warning and name in warning for warning in warnings)


def test_a_missing_library_is_named(tmp_path):
    material, (warning,) = load(tmp_path, "", named="gone away.mtl")
    assert material is None
    assert "a.obj:1:" in warning
    assert "gone away.mtl" in warning
    assert load_model(tmp_path / "a.obj", materials=False).warnings == ()


def test_one_part_for_each_material(tmp_path):
    write(tmp_path, "a.mtl", "newmtl red\nKd 1 0 0\n")
    faces = "f 1 2 3\nusemtl red\nf 1 2 4 3\nusemtl blue\nf 1 2 3\nusemtl red\nf 1 2 3\n"
    model = load_model(write(tmp_path, "a.obj", f"mtllib a.mtl\n{TRIANGLE}v 1 1 0\n{faces}"))
    found = [(part.name, part.mesh.area, part.material is None) for part in model.parts]
    assert found == [("a", 0.5, True), ("red", 1.5, False), ("blue", 0.5, True)]
    assert "'blue'" in model.warnings[0]


def test_cornell_boxes(shared_data):
    box = {part.name: part.material for part in load_model(shared_data / "cornell/CornellBox-Original.obj").parts}
    np.testing.assert_allclose(box["leftWall"].diffuse.colour, (0.63, 0.065, 0.05))
    assert [name for name, material in box.items() if any(material.emissive.colour)] == ["light"]
    kinds = {part.name: part.material.kind for part in load_model(shared_data / "cornell/CornellBox-Sphere.obj").parts}
    assert (kinds["leftSphere"], kinds["rightSphere"], kinds["light"]) == ("mirror", "glass", "lambertian")
