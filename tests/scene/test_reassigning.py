"""A mesh's `materials`."""

import numpy as np
import pytest

import raytracer
from raytracer.analysis.reference import Reference
from raytracer.scene.writing import rebased

VIEW = """
camera: {type: orthographic, position: [0, 3, 0], height: 2}
image: {width: 2, height: 2}
lights: [{type: directional, irradiance: 3.141592653589793}]
materials: {paint: {type: lambertian, diffuse: 0.3}}
"""


@pytest.fixture(autouse=True)
def office(tmp_path):
    (tmp_path / "office.mtl").write_text("newmtl Walls\nKd 1 0 0\nnewmtl Floor\nKd 0 0 1\n")
    corners = "".join(f"v {x} 0 {z}\n" for z in (2, -2) for x in (-2, 0, 2))
    faces = "usemtl Walls\nf 1 2 5 4\nusemtl Floor\nf 2 3 6 5\n"
    (tmp_path / "office.obj").write_text(f"mtllib office.mtl\n{corners}{faces}")


def office_with(keys):
    return f"{VIEW}objects:\n- {{type: mesh, file: office.obj, {keys}}}\n"


def halves(scene):
    return raytracer.render(scene, samples=1, adaptive=False).radiance[0]


@pytest.mark.parametrize(
    ("keys", "left", "right"),
    [
        ("materials: {Walls: paint}", [0.3] * 3, [0, 0, 1]),
        ("materials: {Floor: {type: lambertian, diffuse: 0.6}}", [1, 0, 0], [0.6] * 3),
        ("material: paint, materials: {Floor: {type: lambertian, diffuse: 0.6}}", [0.3] * 3, [0.6] * 3),
    ],
)
def test_named_parts_are_replaced(load, keys, left, right):
    assert halves(load(office_with(keys))) == pytest.approx(np.array([left, right]), abs=1e-4)


def test_it_needs_no_library(load, tmp_path):
    (tmp_path / "office.mtl").unlink()
    assert halves(load(office_with("materials: {Walls: paint}")))[:, 0] == pytest.approx([0.3, 0.7], abs=1e-4)


def test_the_reference_sees_the_new_material(load):
    """A white lamp of radiance 1 fills half of what the meter faces."""
    keys = "scale: 1000, materials: {Walls: {type: lambertian, diffuse: 0, emissive: 1}}"
    scene = load(office_with(keys), {"lights": []})
    assert Reference(scene).irradiance([0, 1, 0], [0, -1, 0]).value == pytest.approx(np.pi / 2, rel=1e-4)


def test_unknown_names_are_refused(refusal):
    said = refusal(office_with("materials: {walls: paint, Roof: pant}"))
    assert (
        "s.yaml:7: objects[0].materials.walls: office.obj has no material named `walls`; did you mean `Walls`?" in said
    )
    assert "no material named `Roof`; it has Walls, Floor" in said
    assert "no material is named `pant`; did you mean `paint`?" in said


def test_an_unused_namesake_gets_a_notice(load):
    [notice] = load(office_with("").replace("paint", "walls")).notices
    assert notice.startswith("s.yaml:5: materials.walls: nothing uses it")
    assert "`materials: {Walls: walls}`" in notice
    assert not load(office_with("materials: {Walls: walls}").replace("paint", "walls")).notices


def test_a_material_named_like_a_key_is_no_path(tmp_path):
    mesh = {"file": "office.obj", "materials": {"Texture": "paint"}}
    assert rebased(mesh, tmp_path, tmp_path / "out") == mesh | {"file": "../office.obj"}


def test_a_reflectance_outside_the_visible_gets_a_notice(load):
    scene = "objects: [{type: plane, material: {type: lambertian, diffuse: {spectrum: {%d: 0.2, 7000: 0.6}}}}]"
    assert "none of 4000-7000 nm is visible, so it is drawn as a grey of 0.2" in load(scene % 4000).notices[0]
    assert not load(scene % 700).notices
