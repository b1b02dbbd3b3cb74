import pickle

import numpy as np
import pytest
from assets import samples
from assets.samples import CUBE_VERTICES, volume, write

from raytracer.assets.meshes import load_model, ply_elements
from raytracer.assets.meshes.polygons import triangulate
from raytracer.assets.meshes.welding import weld
from raytracer.errors import InputError

ENCODINGS = ["ascii", "binary_little_endian", "binary_big_endian"]
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
CUBE = samples.obj_cube()


def only_mesh(path):
    (part,) = pickle.loads(pickle.dumps(load_model(path))).parts
    assert part.mesh.faces.dtype == np.int32
    return part.mesh


def assert_is_the_cube(mesh):
    assert (mesh.area, volume(mesh), len(mesh.vertices)) == pytest.approx((6, 1, 8))


@pytest.mark.parametrize(
    "text",
    [
        CUBE,
        CUBE.rstrip(),
        CUBE.replace("\n", "\r\n"),
        CUBE.replace("\n", "\r"),
        CUBE.replace(" ", "\t  "),
        CUBE.replace("\n", " # a remark\n\n  "),
        CUBE.replace(" ", " \\\r\n"),
        CUBE.replace(".", ","),
        "\ufeff" + CUBE,
        "# saved in C:\\models\\\n" + CUBE + "l 1 2\np 1\ns off\nvp 0.5\n",
    ],
    ids=["plain", "unended", "crlf", "cr", "tabs", "remarks", "continued", "commas", "bom", "other lines"],
)
def test_obj_as_people_save_it(tmp_path, text):
    assert_is_the_cube(only_mesh(write(tmp_path, "cube.OBJ", text)))


def test_negative_indices_count_back_from_their_own_line(tmp_path):
    mesh = only_mesh(write(tmp_path, "a.obj", TRIANGLE + "f -3 -2 -1\nv 0 0 1\nv 4 0 1\nv 0 1 1\nf -3 -2 -1\n"))
    assert mesh.area == 2.5


def test_obj_corners_of_every_form(tmp_path):
    faces = "f 1 2 3\nf 1//1 2//1 3//1\nf 1/1/ 2/2/ 3/1/\nf 1/2/1 2/1/1 3/-1/-1\n"
    mesh = only_mesh(write(tmp_path, "a.obj", TRIANGLE + "vt .25 .5 0\nvt 1\nvn 0 0 1\n" + faces))
    assert mesh.normals[mesh.faces][:, :, 2].tolist() == [[0] * 3, [1] * 3, [0] * 3, [1] * 3]
    assert mesh.uvs[mesh.faces[3]].tolist() == [[1, 0], [0.25, 0.5], [1, 0]]


@pytest.mark.parametrize("colour", ["1 0.2 0", "255 51 0"])
def test_obj_vertex_colours(tmp_path, colour):
    mesh = only_mesh(write(tmp_path, "a.obj", f"v 0 0 0 {colour}\nv 9 0 0 1\nv 0 9 0\nf 1 2 3"))
    np.testing.assert_allclose(mesh.colours, [[1, 0.2, 0], [1, 1, 1], [1, 1, 1]])


def test_text_keeps_double_precision(tmp_path):
    assert only_mesh(write(tmp_path, "a.obj", "v 1e9 0 0\nv 1000000001 0 0\nv 1e9 1 0\nf 1 2 3")).area == 0.5


@pytest.mark.parametrize("faces_first", [False, True])
@pytest.mark.parametrize("polygons", [samples.CUBE_TRIANGLES, samples.CUBE_QUADS, samples.CUBE_MIXED])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_ply(tmp_path, monkeypatch, encoding, polygons, faces_first):
    monkeypatch.setattr(ply_elements, "BYTES_AT_ONCE", 70)
    mesh = only_mesh(write(tmp_path, "a.ply", samples.ply(encoding, polygons, faces_first=faces_first)))
    assert_is_the_cube(mesh)
    np.testing.assert_array_equal(mesh.normals, CUBE_VERTICES)
    np.testing.assert_array_equal(mesh.uvs, CUBE_VERTICES[:, :2])
    np.testing.assert_allclose(mesh.colours, [[1, 0.2, 0]] * 8)


def square_ply(element, rows):
    vertices = "element vertex 4\nproperty float x\nproperty float y\nproperty float z"
    return f"ply\nformat ascii 1.0\n{vertices}\n{element}\nend_header\n0 0 0\n1 0 0\n0 1 0\n1 1 0\n{rows}\n"


def test_ply_strips(tmp_path):
    text = square_ply("element tristrips 1\nproperty list int int vertex_indices", "9 0 1 2 3 -1 0 1 2 3")
    mesh = only_mesh(write(tmp_path, "a.ply", text))
    a, b, c = np.moveaxis(mesh.vertices[mesh.faces], 1, 0)
    assert np.cross(b - a, c - a).tolist() == [[0, 0, 1]] * 4


def test_ply_texture_coordinates_by_corner(tmp_path):
    element = "element face 1\nproperty list uchar int vertex_indices\nproperty list uchar float texcoord"
    mesh = only_mesh(write(tmp_path, "a.ply", square_ply(element, "4 0 1 3 2 8 0 0 2 0 2 2 0 2")))
    np.testing.assert_array_equal(mesh.uvs, 2 * mesh.vertices[:, :2])


FACES = "element face 2\nproperty list uchar int vertex_indices\n"


def test_ply_textures_named_in_comments(tmp_path):
    write(tmp_path, "old oak.png", samples.encoded([[10]]))
    write(tmp_path, "ash.png", samples.encoded([[20]]))
    element = f"{FACES}property list uchar float texcoord\nproperty int texnumber\n"
    element += "comment TextureFile  old oak.png \ncomment texturefile ash.png"
    path = write(tmp_path, "a.ply", square_ply(element, "3 0 1 2 6 0 0 2 0 0 2 1\n3 1 3 2 6 2 0 2 2 0 2 0"))
    parts = load_model(path).parts
    found = [(part.name, part.material.diffuse.map.picture.pixels[0, 0, 0], part.mesh.vertices.sum()) for part in parts]
    assert found == [("old oak", 10, 4), ("ash", 20, 2)]
    np.testing.assert_array_equal(parts[0].mesh.uvs, 2 * parts[0].mesh.vertices[:, :2])
    assert [part.material for part in load_model(path, materials=False).parts] == [None]


def test_a_ply_texture_replaces_vertex_colours_unless_it_is_lost(tmp_path):
    path = write(tmp_path, "a.ply", samples.ply("ascii").replace(b"a cube", b"TextureFile a.png"))
    lost = load_model(path)
    assert "a.png" in lost.warnings[0]
    assert lost.parts[0].mesh.colours is not None
    write(tmp_path, "a.png", samples.encoded([[10]]))
    assert load_model(path).parts[0].mesh.colours is None


def test_ply_colours_by_face(tmp_path):
    element = f"{FACES}property uchar red\nproperty uchar green\nproperty uchar blue"
    mesh = only_mesh(write(tmp_path, "a.ply", square_ply(element, "4 0 1 3 2 255 0 0\n3 0 1 2 0 0 255")))
    assert mesh.colours[mesh.faces].tolist() == [[[1, 0, 0]] * 3] * 2 + [[[0, 0, 1]] * 3]


@pytest.mark.parametrize(("stored", "alphas"), [((255, 51, 0), [1, 0.2, 0]), ((255,) * 3, None), ((0,) * 3, None)])
def test_ply_alpha_counts_where_it_says_something(tmp_path, stored, alphas):
    vertex = "element vertex 3\n" + "".join(f"property uchar {name}\n" for name in (*"xyzrgb", "alpha"))
    rows = "0 0 0 9 9 9 {}\n1 0 0 9 9 9 {}\n0 1 0 9 9 9 {}\n3 0 1 2\n3 0 1 2\n".format(*stored)
    mesh = only_mesh(write(tmp_path, "a.ply", f"ply\nformat ascii 1.0\n{vertex}{FACES}end_header\n{rows}"))
    assert mesh.alphas is None if alphas is None else mesh.alphas == pytest.approx(alphas)


def test_stl_colours_are_named_as_ignored(tmp_path):
    (warning,) = load_model(write(tmp_path, "a.stl", samples.binary_stl()[:-2] + b"\x1f\x80")).warnings
    assert "colours" in warning


def test_ply_with_more_rows_than_it_counts_warns(tmp_path):
    model = load_model(write(tmp_path, "a.ply", samples.ply("ascii").replace(b"face 8", b"face 7")))
    assert "more data" in model.warnings[0]


@pytest.mark.parametrize("content", [samples.binary_stl(), samples.text_stl(), samples.text_stl().upper()], ids=len)
def test_stl_is_welded(tmp_path, content):
    model = load_model(write(tmp_path, "a.stl", content))
    assert_is_the_cube(model.parts[0].mesh)
    assert model.parts[0].mesh.normals is None
    assert not model.warnings


NOT_FINITE = np.where(CUBE_VERTICES, np.nan, 0)
BAD_FILES = [
    ("obj", "", "is empty"),
    ("obj", TRIANGLE, "no faces"),
    ("obj", TRIANGLE + "f 1 2 4\n", ":4: .*vertex 4"),
    ("obj", TRIANGLE + "f 0 1 2\n", ":4: .*vertex 0"),
    ("obj", TRIANGLE + "f 1 \\\n2 3\nf 1 2 -4\n", ":6: .*vertex -4"),
    ("obj", TRIANGLE + "f 1 2 3.5\n", ":4: '3.5'"),
    ("obj", TRIANGLE + "vn 0 0 1\nf 1//1 2//1 3//2\n", ":5: .*normal 2"),
    ("obj", TRIANGLE + "f 1 2 3\nf 1 2", ":5: .*cut off"),
    ("obj", TRIANGLE + "vt 0 0\nf 1/1 2/1 3", ":5: .*cut off"),
    ("obj", TRIANGLE + "v 1 nan 0\nf 1 2 3\n", ":4: 'nan'"),
    ("obj", TRIANGLE + "v 1 1e300 0\nf 1 2 3\n", ":4: '1e300'"),
    ("obj", TRIANGLE + "v 1 2\nf 1 2 3\n", ":4: .*2 of its 3"),
    *[("ply", samples.ply(encoding)[:-9], "cut off") for encoding in ENCODINGS],
    *[("ply", samples.ply(encoding, [[0, 1, 8]]), "vertex 8") for encoding in ENCODINGS],
    *[("ply", samples.ply(encoding, vertices=NOT_FINITE), "finite") for encoding in ENCODINGS],
    ("ply", samples.ply("ascii", []), "no faces"),
    ("ply", samples.ply("binary_big_endian").replace(b"vertex 8", b"vertex 9000000000000"), "cut off"),
    ("ply", samples.ply("ascii").replace(b"float x", b"real x"), ":5: "),
    ("ply", samples.ply("ascii").replace(b"vertex_indices", b"corners"), "no list named"),
    ("ply", CUBE, "not a PLY"),
    ("stl", samples.binary_stl()[:-1], "cut off"),
    ("stl", samples.binary_stl(NOT_FINITE), "finite"),
    ("stl", samples.text_stl()[:600], "cut off"),
    ("stl", samples.text_stl().replace("vertex 0.0 0.0 0.0", "vertex 0 0", 1), ":4: "),
    ("stl", "solid a\nendsolid a\n", "no faces"),
    ("fbx", CUBE, "endings are"),
]


@pytest.mark.parametrize(("ending", "content", "cause"), BAD_FILES, ids=[f"{row[0]} {row[2]}" for row in BAD_FILES])
def test_bad_files_are_named(tmp_path, ending, content, cause):
    with pytest.raises(InputError, match=f"bad.{ending}.*{cause}"):
        load_model(write(tmp_path, f"bad.{ending}", content))


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(InputError, match=r"gone\.obj: cannot be read"):
        load_model(tmp_path / "gone.obj")
    (tmp_path / "folder.ply").mkdir()
    with pytest.raises(InputError, match="is a folder"):
        load_model(tmp_path / "folder.ply")


@pytest.mark.parametrize("size", [3, 4, 5, 9, 40])
def test_concave_polygons_keep_their_area_and_winding(size):
    random = np.random.default_rng(size)
    for _ in range(50):
        angles = (np.arange(size) + random.uniform(0, 0.4, size)) * 2 * np.pi / size
        x, y = random.uniform(0.05, 1, size) * [np.cos(angles), np.sin(angles)]
        axes = np.linalg.qr(random.normal(size=(3, 3)))[0][:2]
        points = np.column_stack([x, y]) @ axes + random.normal(size=3)
        a, b, c = np.moveaxis(points[triangulate(points, [list(range(size))])], 1, 0)
        areas = np.cross(b - a, c - a) @ np.cross(*axes) / 2
        assert areas.min() >= 0
        assert areas.sum() == pytest.approx((x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2)


@pytest.mark.parametrize(("polygon", "cause"), [([0, 1], "2 corners"), ([0, 1, 8], "outside"), ([0, 1, -1], "outside")])
def test_bad_inline_polygons(polygon, cause):
    with pytest.raises(InputError, match=cause):
        triangulate(CUBE_VERTICES, [polygon])


def test_welding_agrees_with_sorting():
    rows = np.random.default_rng(1).integers(-20, 20, (70_000, 3)) * np.resize([[1.0], [-1.0]], (70_000, 1))
    firsts, numbers = weld(rows)
    np.testing.assert_array_equal(rows[firsts][numbers], rows)
    np.testing.assert_array_equal(firsts, np.sort(np.unique(rows + 0, axis=0, return_index=True)[1]))


def test_other_programs_meshes(shared_data):
    areas = {"concave": 0.2455, "space": 0.2455, "negative": 24, "platonic": 43.06, "CornellBox-Original": 26.548}
    paths = [path for path in (shared_data / "odd_meshes").iterdir() if path.suffix != ".mtl"]
    assert len(paths) == 12
    for path in [*paths, shared_data / "cornell/CornellBox-Original.obj"]:
        area = sum(part.mesh.area for part in load_model(path).parts)
        assert area == pytest.approx(areas.get(path.stem.split("_")[0], 6), rel=2e-4), path
    assert len(only_mesh(shared_data / "meshes/stanford-bunny.obj").faces) == 69_451
