"""Many objects are handled in arrays, and a change redoes only what it touches."""

import numpy as np
import pytest
from support import floor, from_above, glowing, matte, picture, saved, scene_of

import raytracer
from raytracer.geometry import packing
from raytracer.geometry.pieces import pieces_of
from raytracer.geometry.shapes.sphere import Sphere
from raytracer.rendering.surfaces import surfaces_of
from raytracer.scene.objects import BaseObject

LIGHT = {"type": "point", "position": [0, 4, 1], "intensity": 20}


def crowd(count, spread=2):
    places = np.random.default_rng(1).uniform(-spread, spread, (count, 3)) * [1, 0.1, 1]
    return [{"type": "box", "position": place, "size": 0.2, "material": "clay"} for place in places.tolist()]


def yard(*more):
    objects = [floor(matte(0.5)), *more, *crowd(200), {"type": "sphere", "radius": 0.3, "material": {"type": "glass"}}]
    view = {"camera": {"position": [0, 2, 5]}, "image": {"width": 12, "height": 8}}
    return scene_of([LIGHT], objects, materials={"clay": matte(0.4)}, render={"shadows": False}, **view)


@pytest.fixture
def builds(monkeypatch):
    """Grows by one with each BVH that is built."""
    counted = []
    build = packing.build_bvh
    monkeypatch.setattr(packing, "build_bvh", lambda *given, **more: counted.append(1) or build(*given, **more))
    return counted


def test_a_new_camera_light_or_material_builds_no_bvh_and_gives_the_bits_of_a_fresh_load(builds, tmp_path):
    holes = {"texture": saved(tmp_path, np.eye(2))}
    scene = yard({"type": "rectangle", "position": [0, 1, 0], "material": matte(opacity=holes)})
    before = picture(scene, 1)
    for change in (
        {"camera.position": [-6, 3, 1]},
        {"camera.position": [4000, 3000, 0], "camera.fov": 0.05},
        {"camera.position": [0.5, 0.7, 0.5], "camera.fov": 70},
        {"lights.0.position": [30, 40, 0]},
        {"materials.clay": {"type": "blinn", "diffuse": 0.2}},
        {"objects.1.material.diffuse": 0.3, "camera.position": [0, 3, 0.5], "camera.fov": 30},
        {"objects.7.material": matte(0.9), "objects.0.material.diffuse": 0.1},
    ):
        builds.clear()
        scene = scene.changed(change)
        after = picture(scene, 1)
        assert not builds, change
        assert not np.array_equal(after, before)
        assert np.array_equal(after, picture(raytracer.load_scene(scene.data), 1))
        before = after


@pytest.mark.parametrize(
    "change",
    [
        {"objects.1.position": [0, 1.2, 0]},
        {"objects.1.material": glowing()},
        {"objects.1.material": {"type": "mirror"}},
        {"objects.1.material.opacity": 0.2},
        {"objects.1.tessellation": 3},
        {"objects.1": None},
        {"up": "z"},
    ],
)
def test_stale_geometry_is_never_used(change):
    scene = yard({"type": "sphere", "position": [0, 1, 0], "material": matte(opacity=0.9)})
    before = picture(scene, 1)
    changed = scene.changed(change)
    assert np.array_equal(picture(changed, 1), picture(raytracer.load_scene(changed.data), 1))
    assert not np.array_equal(picture(changed, 1), before)
    assert np.array_equal(picture(scene, 1), before)


def test_a_new_camera_or_light_packs_no_material():
    scene = yard()
    surfaces = surfaces_of(scene)
    assert surfaces_of(scene.changed({"camera.fov": 20, "lights.0.intensity": 3})) is surfaces
    assert surfaces_of(scene.changed({"lighting": "classic"})) is not surfaces


def test_a_change_checks_only_what_it_changes(monkeypatch):
    scene = yard()
    checked = []
    monkeypatch.setattr(BaseObject, "_completed", classmethod(lambda cls, keys: checked.append(cls) or keys))
    scene = scene.changed({"camera.fov": 20, "lights.0.intensity": 3, "materials.clay.diffuse": 0.1})
    scene.changed({"objects.201.radius": 2})
    assert checked == [Sphere]


def test_a_close_view_far_from_the_middle_of_a_large_scene_is_as_sharp_as_one_at_home():
    def speck_at(x):
        speck = {"type": "box", "position": [x, 20.0001, 0], "size": 1e-4, "rotate": [0, 30, 0], "material": matte(0.2)}
        table = {"type": "rectangle", "position": [x, 20, 0], "size": 0.01}
        view = from_above(height=3e-4, size=16, centre=(x, 0))
        view["camera"] |= {"position": [x, 20.001, 0], "look_at": [x, 20, 0]}
        sun = {"type": "directional", "direction": [1, -2, 0.3]}
        return picture(scene_of([sun], [speck, table, *crowd(200, 0.5)], materials={"clay": matte()}, **view))

    at_home = speck_at(0)
    assert np.ptp(at_home) > 0.1
    assert np.abs(speck_at(30_000.123) - at_home).mean() < 0.01 * at_home.mean()


def test_pieces_stand_where_their_keys_say():
    from scipy.spatial.transform import Rotation

    random = np.random.default_rng(2)
    objects = []
    expected = []
    for index in range(40):
        position, degrees, shift = random.uniform(-90, 90, (3, 3))
        size = random.uniform(1, 2, 3)
        steps = [{"translate": shift}, {"rotate_z": degrees[0]}, {"scale": size}][: index % 4]
        keys = {"type": "box", "size": 2 * size} if index % 3 else {"type": "sphere", "radius": size[0]}
        objects.append(keys | {"position": position, "rotate": degrees * (index % 5 > 0), "transform": steps})
        corner = Rotation.from_euler("xyz", objects[-1]["rotate"], True).apply(size if index % 3 else [size[0]] * 3)
        corner += position + shift * (len(steps) > 0)
        corner = Rotation.from_euler("z", degrees[0] * (len(steps) > 1), True).apply(corner)
        expected.append(corner * (size if len(steps) > 2 else 1))
    pieces = pieces_of(scene_of([], objects))
    assert len(pieces.patterns) == 2
    assert [piece.owner for piece in pieces] == list(range(40))
    assert np.array([piece.corners[-1] for piece in pieces]) == pytest.approx(np.array(expected))


def test_a_mistake_is_reported_for_each_object_that_has_it(refusal):
    said = refusal("objects:\n" + "- {type: sphere, material: red}\n- {type: mesh, file: lost.obj}\n" * 2)
    assert [line.split(": ")[1] for line in said.splitlines()] == [
        f"objects[{index}].{'file' if index % 2 else 'material'}" for index in range(4)
    ]


def strip(count=50):
    vertices = np.array([[x, 0, z] for x in range(count) for z in (0, 1)])
    faces = [[i, i + 1, i + 3, i + 2] if i % 4 else [i, i + 1, i + 2] for i in range(0, 2 * count - 2, 2)]
    return {"type": "mesh", "vertices": vertices, "faces": faces}


def test_a_long_written_mesh_is_read_as_a_short_one_is():
    scene = scene_of([], [strip()])
    mesh = scene.description.objects[0]
    assert repr(mesh.vertices[3]) == "(1.0, 0.0, 1.0)"
    assert repr(mesh.faces[:2]) == "((0, 1, 2), (2, 3, 5, 4))"
    assert scene.files.model(mesh).parts[0].mesh.area == pytest.approx(25 / 2 + 24)


@pytest.mark.parametrize(
    ("key", "row"),
    [
        *(("vertices", row) for row in ([0, 1], [0, 1, np.nan], [0, 1, 1e31], [0, 1, True], [0, 1, "2"], 3)),
        *(("faces", row) for row in ([0, 1], [0, 1, 100], [0, 1, -1], [0, 1, 1.5], [0, 1, 10**400])),
    ],
)
def test_a_fault_in_a_long_written_mesh_is_found(key, row):
    mesh = strip()
    mesh[key] = [*mesh[key][:40], row, *mesh[key][41:]]
    with pytest.raises(raytracer.SceneError, match=rf"objects\[0\]\.{key}\[40\]"):
        scene_of([], [mesh])


@pytest.mark.parametrize("shape", ["rectangle", "disk"])
def test_a_mirror_that_lies_in_its_wall_is_seen_whole(shape):
    placed = {"position": [0.1, 0.2, 0.3], "normal": [0.3, 1, 0.2]}
    wall = {"type": "rectangle", "size": 9, "material": matte(0)} | placed
    mirror = {"type": shape, "material": {"type": "mirror"}} | placed
    view = from_above(height=0.3)
    view["image"]["background"] = 1
    assert picture(scene_of([], [wall, mirror], **view)) == pytest.approx(1, abs=1e-4)
