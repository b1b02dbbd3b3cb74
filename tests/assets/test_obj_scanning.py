"""The kernel that reads OBJ, against Python's own parsing, wherever a file is cut into blocks."""

import codecs

import numpy as np
import pytest
from assets.samples import obj_cube, text_stl, write

from raytracer.assets.meshes import load_model, obj_blocks
from raytracer.errors import InputError

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"


def test_every_number_is_the_nearest_double(tmp_path):
    random = np.random.default_rng(1)
    values = random.normal(size=1500) * 10.0 ** random.integers(-12, 13, 1500)
    values = [*values.tolist(), *np.nextafter(2.0 ** np.arange(-12, 12)[:, None], [0, np.inf]).ravel().tolist()]
    forms = ["{!r}", "{:.6f}", "{:+.15g}", "{:.16E}", "{:.18e}", "{:.19e}", "{:.17f}", "{:.30f}"]
    words = [form.format(value) for form in forms for value in values]
    words += ["1.", ".5", "-.5e+3", "007", "9007199254740993", "18446744073709551617", "1e-320", "1e0000", "5e22"]
    rows = "".join(f"v {' '.join(words[start : start + 3])}\n" for start in range(0, len(words), 3))
    positions = obj_blocks.read_contents(write(tmp_path, "a.obj", rows)).tables[0]
    assert positions.ravel().tolist() == list(map(float, words))


def random_obj(random):
    """Its text, and the corners of each material's triangles as (position, texture coordinate, normal)."""
    tables, lines, triangles, name = {"v": [], "vt": [], "vn": []}, [], {}, "a"
    for step in range(300):
        kind = list(tables)[step] if step < 3 else random.choice(["v", "vt", "vn", "f", "f", "usemtl", "# x \\", "g"])
        words = []
        if kind in tables:
            tables[kind].append((random.integers(-99, 99, 2 if kind == "vt" else 3) / 8).tolist())
            words = tables[kind][-1]
        elif kind == "usemtl":
            words = [name := str(random.choice(["red", "blue"]))]
        elif kind == "f":
            for _ in range(3):
                rows = [(table, random.integers(len(table))) for table in tables.values()]
                words.append("/".join(str(row + random.choice([1, -len(table)])) for table, row in rows))
                triangles.setdefault(name, []).append([number for table, row in rows for number in table[row]])
        gaps = random.choice([" ", " ", "\t ", " \\\n", " \\ \r\n"], len(words))
        lines.append(kind + "".join(f"{gap}{word}" for gap, word in zip(gaps, words, strict=True)))
    return "".join(line + random.choice(["\n", "\r\n", " \n  "]) for line in lines), triangles


@pytest.mark.parametrize("block_bytes", [1, 100, 1 << 20])
def test_blocks_of_any_size_read_alike(tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr(obj_blocks, "BLOCK_BYTES", block_bytes)
    text, triangles = random_obj(np.random.default_rng(block_bytes))
    meshes = {part.name: part.mesh for part in load_model(write(tmp_path, "a.obj", text)).parts}
    corners = {name: np.hstack([m.vertices, m.uvs, m.normals])[m.faces.ravel()].tolist() for name, m in meshes.items()}
    assert corners == triangles
    for fault, cause in [("f 1 2 999", "vertex 999"), ("f 1/-999 2 3", "coordinate -999"), ("vn 1 x 3", "'x'")]:
        with pytest.raises(InputError, match=f"a.obj:{text.count(chr(10)) + 1}: .*{cause}"):
            load_model(write(tmp_path, "a.obj", f"{text}{fault}\n{text}"))


ENCODINGS = [("utf-8", b""), ("utf-8", codecs.BOM_UTF8), ("cp1252", b"")]
ENCODINGS += [("utf-16-le", codecs.BOM_UTF16_LE), ("utf-16-be", codecs.BOM_UTF16_BE)]


@pytest.mark.parametrize(("encoding", "mark"), ENCODINGS)
def test_text_in_any_encoding(tmp_path, monkeypatch, encoding, mark):
    def saved(name, text):
        return write(tmp_path, name, mark + text.replace("\n", "\r\n").encode(encoding))

    monkeypatch.setattr(obj_blocks, "BLOCK_BYTES", 20)
    saved("grün.mtl", "# at 20°\nnewmtl Tür\nKd 1 0 0\nnewmtl Tär\nKd\N{NO-BREAK SPACE}0 0 1\n")
    faces = "usemtl\N{NO-BREAK SPACE}Tür\nf 1 2 3\nusemtl Tär\nf 1\N{NO-BREAK SPACE}2 3\n"
    model = load_model(saved("a.obj", f"mtllib grün.mtl\n{TRIANGLE}{faces}"))
    found = [(part.name, part.material.diffuse.colour, part.mesh.area) for part in model.parts]
    assert (found, model.warnings) == ([("Tür", (1, 0, 0), 0.5), ("Tär", (0, 0, 1), 0.5)], ())
    assert load_model(saved("a.stl", text_stl().replace("cube", "Würfel"))).parts[0].mesh.area == 6
    header = (
        "ply\nformat ascii 1.0\ncomment 20°\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n"
    )
    ply = f"{header}element face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n"
    assert load_model(saved("a.ply", ply)).parts[0].mesh.area == 0.5


def test_what_is_not_drawn_is_named(tmp_path):
    (warning,) = load_model(
        write(tmp_path, "a.obj", obj_cube() + "l 1 2\nl 2 3\nsurf 0 1\n#MRGB ff00\n#Made\n")
    ).warnings
    assert all(words in warning for words in ("a.obj", "lines (2 ", "free-form surfaces", "ZBrush colours (1 "))
    with pytest.raises(InputError, match=r"no faces.*curves"):
        load_model(write(tmp_path, "a.obj", TRIANGLE + "curv 0 1 1 2 3\n"))


def test_only_positions_must_be_finite(tmp_path):
    vertices = "v 0 0 0 1 0 0\nv 1 0 0 0 0 1\nv 0 1 0 nan nan nan\n"
    model = load_model(write(tmp_path, "a.obj", f"{vertices}vn 0 0 1\nvn -nan(ind) 0 inf\nf 1//1 2//1 3//2\n"))
    assert model.parts[0].mesh.colours.tolist() == [[1, 0, 0], [0, 0, 1], [0.5, 0, 0.5]]
    assert model.parts[0].mesh.normals.tolist() == [[0, 0, 1], [0, 0, 1], [0, 0, 0]]
    assert [" 1 of its " in warning for warning in model.warnings] == [True, True]


def test_parts_are_named_without_a_library(tmp_path):
    model = load_model(write(tmp_path, "a.obj", f"{TRIANGLE}usemtl Old oak\nf 1 2 3\n"))
    assert [(part.name, part.material) for part in model.parts] == [("Old oak", None)]


@pytest.mark.parametrize("row", [b"v " + b"\\" * 3, b"vn " + b"\\" * 3, b"v " + b"\\" * 6, b"vt \\"], ids=str)
def test_the_densest_rows_fit_their_tables(tmp_path, row):
    path = tmp_path / "dense.obj"
    path.write_bytes((row + b"x\n") * 200_000 + b"f 1 2 3\n")
    with pytest.raises(InputError, match=r"dense\.obj:1: "):
        load_model(path)
