"""The scene around a bare model, and the glTF cameras and lights that it takes over."""

import numpy as np
import pytest
from assets.samples import Gltf, write
from support import picture, readings, scene_of

import raytracer
from raytracer.analysis import sampling
from raytracer.analysis.reference import Reference

GLOWS = {"pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1]}, "emissiveFactor": [1, 1, 1]}
PAINT = {"pbrMetallicRoughness": {"metallicFactor": 0}}


@pytest.fixture
def studio(tmp_path):
    return lambda gltf, changes=None, **keys: raytracer.load_scene(
        write(tmp_path, "a.glb", gltf.binary()), changes, **keys
    )


def with_node(gltf, **node):
    gltf.json["scenes"][0]["nodes"].append(len(gltf.json["nodes"]))
    gltf.json["nodes"].append(node)
    return gltf


def filmed(kind, height=0.5, **lens):
    """The glowing unit square, seen from 2 away."""
    gltf = with_node(Gltf().with_material(GLOWS), camera=0, translation=[0.5, height, 2])
    gltf.json["cameras"] = [{"type": kind, kind: lens}]
    return gltf


def lit_by(light, **node):
    gltf = with_node(Gltf().with_material(PAINT), extensions={"KHR_lights_punctual": {"light": 0}}, **node)
    gltf.json["extensions"] = {"KHR_lights_punctual": {"lights": [light]}}
    return gltf


def alone(scene, width, height):
    changes = {"objects": scene.data["objects"][:1], "lights": [], "image.width": width, "image.height": height}
    return scene.changed(changes)


@pytest.mark.parametrize(
    "gltf",
    [filmed("perspective", yfov=2 * np.arctan(0.125), aspectRatio=4), filmed("orthographic", xmag=1, ymag=0.25)],
)
def test_a_wide_camera_keeps_its_width_in_any_picture(studio, gltf):
    scene = studio(gltf)
    assert (scene.description.image.width, scene.description.image.height) == (800, 200)
    # Its frame is 2 wide, so the square fills the middle half.
    for height in (2, 8):
        narrow = alone(scene, 8, height)
        assert picture(narrow)[height // 2, :, 0] == pytest.approx([0, 0, 1, 1, 1, 1, 0, 0], abs=1e-3)
        origin, direction = sampling.camera_ray(narrow, 2, height / 2)
        assert origin - direction * origin[2] / direction[2] == pytest.approx([0, 0.5, 0], abs=1e-9)


@pytest.mark.parametrize(("near", "seen"), [(1.99, 1), (2.01, 0)])
@pytest.mark.parametrize(
    ("kind", "lens"), [("perspective", {"yfov": 0.4}), ("orthographic", {"xmag": 0.4, "ymag": 0.4})]
)
def test_nothing_nearer_than_znear_is_seen(studio, kind, lens, near, seen):
    scene = alone(studio(filmed(kind, znear=near, **lens)), 4, 4)
    assert picture(scene) == pytest.approx(seen, abs=1e-5)
    origin, _ = sampling.camera_ray(scene, 0, 0)
    assert origin[2] == pytest.approx(2 - near)


@pytest.mark.parametrize(("far", "count"), [(1.5, 1), (2.5, 0)])
def test_zfar_is_named_only_where_it_would_cut(studio, far, count):
    assert sum("zfar" in notice for notice in studio(filmed("perspective", yfov=1, zfar=far)).notices) == count


def test_a_spot_follows_gltfs_cone_and_range(studio):
    light = {"type": "spot", "intensity": 7, "range": 3, "spot": {"innerConeAngle": 0.2, "outerConeAngle": 0.6}}
    scene = scene_of(studio(lit_by(light, scale=[5, 5, 5])).data["lights"])
    angles, distances = np.array([[0, 0.3, 0.5, 0.7, 0.1, 0.1], [1, 1, 2, 1, 2.9, 3.1]])
    outwards = np.column_stack([np.sin(angles), 0 * angles, -np.cos(angles)])
    cone = ((np.cos(angles) - np.cos(0.6)) / (np.cos(0.2) - np.cos(0.6))).clip(0, 1) ** 2
    exact = 7 * cone * (1 - (distances / 3) ** 4).clip(0) / distances**2
    places = outwards * distances[:, None]
    assert readings(scene, places, -outwards)[:, 0] == pytest.approx(exact, rel=1e-4)
    in_float64 = [Reference(scene).irradiance(*meter).value[0] for meter in zip(places, -outwards, strict=True)]
    assert in_float64 == pytest.approx(exact, rel=1e-9)


@pytest.mark.parametrize(
    ("gltf", "has_floor"),
    [
        (filmed("perspective", yfov=1), True),
        (filmed("perspective", height=-1, yfov=1), False),
        (lit_by({"type": "point"}, translation=[0, -1, 1]), False),
        (lit_by({"type": "directional"}, rotation=[0.3, 0, 0, 1]), False),
        (lit_by({"type": "directional"}, rotation=[-0.3, 0, 0, 1]), True),
    ],
)
def test_no_floor_hides_a_model_from_its_own_camera_or_lights(studio, gltf, has_floor):
    assert ("floor" in studio(gltf).description.names("objects")) == has_floor


def test_up_z_turns_a_models_camera_with_it(studio):
    scene = studio(filmed("perspective", yfov=0.4), up="z")
    assert scene.description.camera.position == pytest.approx((0.5, 2, -0.5))
    assert picture(alone(scene, 4, 4)) == pytest.approx(1, abs=1e-5)


def test_a_card_that_is_not_seen_casts_no_shadow(studio):
    small = {"image.width": 16, "image.height": 12}
    plain = studio(with_node(Gltf().with_material(PAINT), mesh=0, translation=[0, 0, -0.1]), small)
    # The same two cards, and between the camera and them a third that faces away.
    covered = with_node(Gltf().with_material(PAINT), mesh=0, translation=[0, 0, -0.1])
    covered = with_node(covered, mesh=0, translation=[1, 0, 0.01], rotation=[0, 1, 0, 0])
    assert "cull_from" not in plain.data["objects"][0]
    assert picture(studio(covered, small), 64)[5:7, 7:9] == pytest.approx(picture(plain, 64)[5:7, 7:9], rel=0.1)
    behind = {"camera.position": [0.5, 1, -3]}
    for scene in (studio(covered, small | behind), studio(covered, small).changed(behind)):
        assert len(scene.files.model(scene.description.objects[0]).parts) == 1


def test_the_back_of_a_solid_is_not_culled(studio):
    gltf = Gltf().with_material(PAINT)
    corners = np.float32([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]])
    faces = corners[[[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]]
    gltf.json["meshes"][0]["primitives"] = [{"attributes": {"POSITION": gltf.accessor(face)}} for face in faces]
    assert "cull_from" not in studio(gltf).data["objects"][0]


def test_polished_metal_leaves_no_fireflies_on_the_floor(studio):
    gltf = Gltf().with_material({"pbrMetallicRoughness": {"roughnessFactor": 0.05}, "doubleSided": True})
    view = {"type": "orthographic", "position": [0.5, 0.2, 0.9], "look_at": [0.5, 0, 0.9], "height": 0.01}
    scene = studio(gltf, {"camera": view, "image.width": 16, "image.height": 16})
    floor = raytracer.render(scene, threads=1).radiance[..., 1]
    assert floor.max() < 1.08 * np.median(floor)


def pyramid(up, lift):
    """The corners of its faces. Its base lies at the level `lift` along that axis."""
    corners = np.array([[-1, 0, -1], [1, 0, -1], [1, 0, 1], [-1, 0, 1], [0, 3, 0]]) + np.array([0, lift, 0])
    corners = corners if up == "y" else corners[:, [0, 2, 1]] * [1, -1, 1]
    return corners[[[0, 1, 2], [0, 2, 3], [1, 0, 4], [2, 1, 4], [3, 2, 4], [0, 3, 4]]]


@pytest.mark.parametrize("lift", [0, 5])
@pytest.mark.parametrize("up", ["y", "z"])
def test_a_model_on_its_side_gets_a_hint_and_can_be_stood_up(tmp_path, up, lift):
    lines = [f"v {x} {y} {z}\n" for x, y, z in pyramid(up, lift).reshape(-1, 3)]
    path = write(tmp_path, "a.obj", "".join(lines + [f"f {n} {n + 1} {n + 2}\n" for n in range(1, 19, 3)]))
    assert any("--up z" in notice for notice in raytracer.load_scene(path).notices) == (up == "z")
    stood = raytracer.load_scene(path, up=up)
    assert not stood.notices
    assert stood.description.camera.look_at == pytest.approx((0, lift + 1.5, 0))
    assert stood.description.objects[1].position[1] == pytest.approx(lift, abs=0.01)


@pytest.mark.parametrize(("small_parts", "centre"), [(9, 0.5), (5, 50)])
def test_a_part_that_dwarfs_nearly_all_the_faces_is_not_framed(studio, small_parts, centre):
    gltf = Gltf().with_material(PAINT)
    gltf.json |= {"nodes": [{"mesh": 0}] * small_parts + [{"mesh": 0, "scale": [100, 100, 100]}], "scenes": []}
    scene = studio(gltf)
    assert scene.description.camera.look_at == (centre, centre, 0)
    assert len(scene.notices) == (centre == 0.5)


@pytest.mark.parametrize(("texel", "samples"), [((0, 20, 0), None), ((0, 250, 255), 64), ((0, 20, 255), 256)])
def test_only_metal_in_a_texture_costs_more_samples(studio, texel, samples):
    material = {"pbrMetallicRoughness": {"metallicRoughnessTexture": {"index": 0}}}
    assert studio(Gltf().with_material(material, (((0, 20, 0), texel),))).description.render.samples == samples
