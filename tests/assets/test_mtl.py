import numpy as np
import pytest
from assets.samples import encoded, write

from raytracer.assets.images import as_floats
from raytracer.assets.meshes import load_model
from raytracer.assets.reading import observed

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
        ("Kd .8\nd .3\nillum 4", "glass", True),
        ("Kd .1\nd .3\nNi 1.45\nillum 9", "lambertian", False),
        ("Kd .05\nillum 7", "lambertian", False),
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


@pytest.mark.parametrize(
    ("statements", "opacity"),
    [("d .2", 0.2), ("Tr .25", 0.75), ("d .4\nTr .4", 0.4), ("Tr 1", 1), ("d 0\nTr 0", 1), ("d 7", 1)],
)
def test_dissolve_is_opacity(tmp_path, statements, opacity):
    material, warnings = load(tmp_path, f"Kd .5\nillum 2\n{statements}")
    assert (material.kind, material.opacity, warnings) == ("lambertian", opacity, ())


def test_meshlabs_scans_are_opaque_and_matte(tmp_path):
    material, _ = load(tmp_path, "Kd 1 1 1\nKs 1 1 1\nTr 1\nillum 2\nNs 0")
    assert (material.kind, material.opacity) == ("lambertian", 1)


def opacities(material):
    """At each texel of its first row."""
    picture = material.opacity_map.picture
    values = picture.pixels[0, :, 0] if picture.alpha is None else picture.alpha[0]
    return material.opacity * values / (255 if values.dtype == np.uint8 else 1)


@pytest.mark.parametrize(
    ("statement", "alphas", "expected"),
    [
        ("map_d", (255, 0), [1, 0]),
        ("map_d", (255, 255), [0, 0.2]),
        ("d .5\nmap_d", (255, 0), [0.5, 0]),
        ("d 0\nillum 9\nNi 1.45\nmap_d", (255, 0), [1, 0]),
        ("map_d -imfchan g", (255, 0), [0.4, 0.8]),
        ("map_d -mm 0 .5", (255, 0), [0.5, 0]),
        ("map_d -mm .25 .5", (255, 0), [0.75, 0.25]),
        ("map_Tr", (255, 255), [1, 0.8]),
    ],
)
def test_maps_of_opacity(tmp_path, statement, alphas, expected):
    write(tmp_path, "a.png", encoded([[[0, 102, 0, alphas[0]], [51, 204, 51, alphas[1]]]]))
    material, warnings = load(tmp_path, f"{statement} a.png")
    assert (material.kind, warnings) == ("lambertian", ())
    np.testing.assert_allclose(opacities(material), expected, atol=1e-6)


def test_a_colour_map_with_no_alpha_cuts_nothing_out(tmp_path):
    write(tmp_path, "a.png", GREY)
    material, _ = load(tmp_path, "map_Kd a.png\nmap_d a.png")
    assert (material.opacity, material.opacity_map) == (1, None)


@pytest.mark.parametrize(
    ("statements", "tint"),
    [
        ("illum 7\nTf .1 .9 .2", (0.1, 0.9, 0.2)),
        ("illum 4\nd .3\nKd 1 0 0\nTf .1 .9 .2", (0.1, 0.9, 0.2)),
        ("illum 7\nTf .8", (0.8, 0.8, 0.8)),
        ("illum 7\nTf .1 .1 .1", (1, 1, 1)),
        ("illum 4\nd .4\nTf .4 .4 .4\nKd .4 .2 .2", (1, 0.5, 0.5)),
    ],
)
def test_the_tint_of_glass(tmp_path, statements, tint):
    material, _ = load(tmp_path, statements)
    assert (material.kind, material.diffuse.colour, material.opacity) == ("glass", tint, 1)


@pytest.mark.parametrize(
    ("options", "expected"),
    [("-mm 0 .2", 0.2 * 0.21586), ("-mm .1 .5", 0.1 + 0.5 * 0.21586), ("-colorspace linear", 128 / 255)],
)
def test_options_that_change_a_maps_values(tmp_path, options, expected):
    write(tmp_path, "a b.png", encoded([[128]]))
    material, warnings = load(tmp_path, f"Kd 1\nmap_Kd -colorspace sRGB {options} a\\ b.png")
    assert not warnings
    texel = as_floats(material.diffuse.map.picture, srgb=True)[0, 0]
    np.testing.assert_allclose(texel * material.diffuse.colour, expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("statements", "words"),
    [
        ("map_Ns a.png\nPc .5\nPs 0", "ignoring map_Ns, Pc"),
        ("d -halo .5", "-halo"),
        ("d 0", "invisible"),
        ("map_Kd a.png", "alpha"),
        ("illum 7\nTf .1", "drawn clear"),
    ],
)
def test_what_is_left_out_is_named(tmp_path, statements, words):
    write(tmp_path, "a.png", encoded([[[9, 9, 9, 0], [9, 9, 9, 255]]]))
    _, (warning,) = load(tmp_path, statements)
    assert words in warning


def test_unused_textures_count_among_the_models_files(tmp_path):
    with observed() as asked:
        load(tmp_path, "map_Ns shine.png\nnewmtl other\nmap_Kd other.png")
    assert {"shine.png", "other.png"} < {path.name for path in asked}
