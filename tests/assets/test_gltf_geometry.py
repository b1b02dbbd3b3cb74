"""Compression, poses, instances and large node trees."""

import DracoPy
import meshopt
import numpy as np
import pytest
from assets.samples import Gltf, write
from assets.test_damaged_files import survivors

from raytracer.assets.meshes import load_model
from raytracer.errors import InputError

SQUARE = np.float32([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
FACES = np.uint32([[0, 1, 2], [0, 2, 3]])
QUARTER_TURN_ABOUT_Y = [0, 0.5**0.5, 0, 0.5**0.5]


@pytest.fixture
def load(tmp_path):
    return lambda gltf: load_model(write(tmp_path, "a.glb", gltf.binary()))


def corners(part):
    """In the model's space, face by face."""
    return (part.mesh.vertices @ part.matrix[:3, :3].T + part.matrix[:3, 3])[part.mesh.faces]


def with_draco():
    gltf = Gltf().with_material({"alphaMode": "BLEND"})
    colours = np.uint8([[255, 51, 0, 51 * index] for index in range(4)])
    stored = {7: SQUARE[:, :2] * 3, 9: colours}
    data = DracoPy.encode(SQUARE, FACES, quantization_bits=16, generic_attributes=stored)
    position = next(each["unique_id"] for each in DracoPy.decode(data).attributes if each["attribute_type"] == 0)
    gltf.attributes["COLOR_0"] = gltf.accessor(colours, normalized=True)
    for accessor in gltf.json["accessors"]:
        del accessor["bufferView"]
    numbers = {"POSITION": position, "TEXCOORD_0": 7, "COLOR_0": 9}
    gltf.primitive["extensions"] = {
        "KHR_draco_mesh_compression": {"bufferView": gltf.view(data), "attributes": numbers}
    }
    gltf.json["extensionsRequired"] = ["KHR_draco_mesh_compression"]
    return gltf


def with_meshopt(name="EXT_meshopt_compression"):
    gltf = Gltf()
    positions = meshopt.encode_filter_exp(SQUARE * 3, 16)
    for index, rows, keys in (
        (0, positions, {"mode": "ATTRIBUTES", "byteStride": 12, "filter": "EXPONENTIAL"}),
        (2, FACES.ravel(), {"mode": "TRIANGLES", "byteStride": 2}),
    ):
        place = gltf.json["bufferViews"][gltf.view(meshopt.encode_gltf_buffer(rows, keys["mode"]))]
        # The view's own buffer is a placeholder that holds nothing.
        gltf.json["bufferViews"][index] |= {"buffer": 1, "extensions": {name: place | keys | {"count": len(rows)}}}
    gltf.json["buffers"] = [{"byteLength": len(gltf.data)}, {"byteLength": 99}]
    gltf.json["extensionsRequired"] = [name]
    return gltf


def with_skin():
    """The first joint holds the left edge. The second is turned, and holds half of a corner and all of another."""
    gltf = Gltf()
    gltf.attributes["NORMAL"] = gltf.accessor(np.float32([[0, 0, 1]] * 4))
    gltf.attributes["TANGENT"] = gltf.accessor(np.float32([[1, 0, 0, 1]] * 4))
    gltf.attributes["JOINTS_0"] = gltf.accessor(np.uint8([[0, 0, 0, 0], [1, 9, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]))
    weights = np.uint8([[255, 0, 0, 0], [255, 0, 0, 0], [127, 0, 0, 0], [255, 0, 0, 0]])
    gltf.attributes["WEIGHTS_0"] = gltf.accessor(weights, normalized=True)
    gltf.attributes["JOINTS_1"] = gltf.accessor(np.uint8([[1, 0, 0, 0]] * 4))
    gltf.attributes["WEIGHTS_1"] = gltf.accessor(weights * (weights == 127), normalized=True)
    inverses = np.float32([np.eye(4), np.eye(4)])
    inverses[1, 3, 0] = -0.5  # stored by columns
    gltf.json["skins"] = [
        {"joints": [1, 2], "inverseBindMatrices": gltf.accessor(inverses.reshape(2, 16), type="MAT4")}
    ]
    gltf.json["nodes"] = [
        {"mesh": 0, "skin": 0, "scale": [0, 0, 0], "translation": [7, 7, 7]},
        {"children": [2], "translation": [0, 10, 0]},
        {"translation": [0.5, 0, 0], "rotation": QUARTER_TURN_ABOUT_Y},
    ]
    return gltf


def with_morphs():
    gltf = Gltf()
    lift, shift = (gltf.accessor(np.float32([step] * 4)) for step in ([0, 0, 1], [1, 0, 0]))
    gltf.primitive["targets"] = [{"POSITION": lift, "TEXCOORD_0": gltf.attributes["TEXCOORD_0"]}, {"POSITION": shift}]
    gltf.json["meshes"][0]["weights"] = [0.5, 2]
    gltf.json |= {"nodes": [{"mesh": 0}, {"mesh": 0, "weights": [0, -1]}, {"mesh": 0}], "scenes": []}
    return gltf


def with_instances():
    gltf = Gltf()
    attributes = {
        "TRANSLATION": gltf.accessor(np.float32([[1, 0, 0], [0, 0, 5], [0, 0, 0]])),
        "ROTATION": gltf.accessor(np.int8([[0, 0, 0, 127], [0, 90, 0, 90], [0, 0, 0, 127]]), normalized=True),
        "SCALE": gltf.accessor(np.float32([[1, 1, 1], [3, 1, 1], [0, 0, 0]])),
    }
    gltf.json["nodes"][0] |= {"scale": [2, 2, 2], "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}}
    return gltf


def test_draco_attributes_are_found_by_their_numbers(load):
    model = load(with_draco())
    mesh = model.parts[0].mesh
    assert (mesh.area, model.warnings) == (pytest.approx(1, abs=1e-4), ())
    x, y, _ = mesh.vertices.T
    np.testing.assert_allclose(mesh.uvs, np.c_[3 * x, 1 - 3 * y], atol=1e-3)
    np.testing.assert_allclose(mesh.colours, [[1, 0.2, 0]] * 4, atol=1e-6)
    np.testing.assert_allclose(mesh.alphas, np.where(y > 0.5, 0.6 - 0.2 * x, 0.2 * x), atol=1e-4)


@pytest.mark.parametrize("name", ["EXT_meshopt_compression", "KHR_meshopt_compression"])
def test_meshopt_views_are_decoded_and_unfiltered(load, name):
    mesh = load(with_meshopt(name)).parts[0].mesh
    assert (mesh.vertices.tolist(), mesh.area) == ((SQUARE * 3).tolist(), 9)


@pytest.mark.parametrize("make", [with_draco, with_meshopt])
def test_cut_off_compressed_data_is_refused(load, make):
    gltf = make()
    last = gltf.json["bufferViews"][-1 if make is with_draco else 0]
    last.get("extensions", {}).get("EXT_meshopt_compression", last)["byteLength"] = 12
    with pytest.raises(InputError, match="compression: its data is corrupt or cut off"):
        load(gltf)


def test_joints_place_a_skinned_mesh_and_its_node_does_not(load):
    model = load(with_skin())
    (part,) = model.parts
    assert (part.matrix.tolist(), model.warnings) == (np.eye(4).tolist(), ())
    np.testing.assert_allclose(
        part.mesh.vertices, [[0, 10, 0], [0.5, 10, -0.5], [0.75, 11, -0.25], [0, 11, 0]], atol=1e-7
    )
    np.testing.assert_allclose(part.mesh.normals[:3], [[0, 0, 1], [1, 0, 0], [0.5**0.5, 0, 0.5**0.5]], atol=1e-7)
    np.testing.assert_allclose(part.mesh.tangents[1], [0, 0, -1, 1], atol=1e-7)


def test_a_mirroring_skin_keeps_the_front_in_front(load):
    gltf = with_skin()
    gltf.json["nodes"][1:] = [{"children": [2], "scale": [-1, 1, 1]}, {"translation": [0.5, 0, 0]}]
    (part,) = load(gltf).parts
    a, b, c = np.moveaxis(corners(part), 1, 0)
    assert np.cross(b - a, c - a).tolist() == [[0, 0, 1]] * 2
    assert (part.mesh.normals[0].tolist(), part.mesh.tangents[0].tolist()) == ([0, 0, 1], [-1, 0, 0, -1])


def test_a_weighted_joint_beyond_the_skin_is_refused(load):
    gltf = with_skin()
    gltf.json["skins"][0]["joints"] = [1]
    with pytest.raises(InputError, match="JOINTS_0: names a joint beyond"):
        load(gltf)


def test_a_nodes_morph_weights_replace_its_meshs(load):
    first, second, third = (part.mesh for part in load(with_morphs()).parts)
    assert first is third
    assert first.vertices.tolist() == np.add(SQUARE, [2, 0, 0.5]).tolist()
    assert first.uvs[2].tolist() == [1.5, -0.5]
    assert second.vertices.tolist() == np.add(SQUARE, [-1, 0, 0]).tolist()


def test_instances_are_placed_within_their_node(load):
    model = load(with_instances())
    first, second = model.parts
    assert first.mesh is second.mesh
    np.testing.assert_allclose([corners(first)[0, 2], corners(second)[0, 2]], [[4, 2, 0], [0, 2, 4]], atol=1e-6)
    assert "scale of zero" in model.warnings[0]


def test_too_many_instances_are_refused_before_they_are_read(load):
    gltf = with_instances()
    gltf.json["accessors"][-1]["count"] = 10**9
    with pytest.raises(InputError, match="1,000,000,000 parts"):
        load(gltf)


def test_a_hidden_node_hides_its_children_and_their_lights(load):
    gltf = Gltf()
    gltf.json["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "point"}]}}
    gltf.json["nodes"] = [
        {"mesh": 0, "name": "shown", "children": [1]},
        {"mesh": 0, "children": [2], "extensions": {"KHR_node_visibility": {"visible": False}}},
        {"mesh": 0, "extensions": {"KHR_lights_punctual": {"light": 0}}},
    ]
    model = load(gltf)
    assert ([part.name for part in model.parts], model.lights) == (["shown"], ())


def test_a_random_tree_moves_points_as_its_nodes_do_one_by_one(load):
    generator = np.random.default_rng(4)
    parents = [None, *(int(generator.integers(index)) for index in range(1, 60))]
    shifts, axes, scales = generator.uniform(-1.5, 1.5, (3, 60, 3))
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    angles = generator.uniform(0, 6, 60)
    gltf = Gltf()
    gltf.json["nodes"] = [
        {
            "mesh": 0,
            "name": str(index),
            "children": [child for child, parent in enumerate(parents) if parent == index],
            "translation": shifts[index].tolist(),
            "rotation": [*(axes[index] * np.sin(angles[index] / 2)), np.cos(angles[index] / 2)],
            "scale": scales[index].tolist(),
        }
        for index in range(60)
    ]
    parts = load(gltf).parts
    assert len(parts) == 60
    for part in parts:
        index, point = int(part.name), np.array([1.0, 2, 3])
        while index is not None:
            point, axis, angle = point * scales[index], axes[index], angles[index]
            along = axis * (axis @ point)
            point = along + (point - along) * np.cos(angle) + np.cross(axis, point) * np.sin(angle) + shifts[index]
            index = parents[index]
        np.testing.assert_allclose((part.matrix @ [1, 2, 3, 1])[:3], point, atol=1e-9)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("make", [with_draco, with_meshopt, with_skin, with_morphs, with_instances])
def test_damage_gives_a_sound_model_or_one_clear_line(tmp_path, make):
    gltf = make()
    gltf.json.pop("buffers", None)
    for model in survivors(load_model, write(tmp_path, "a.gltf", gltf.text())):
        for part in model.parts:
            assert np.isfinite(corners(part)).all()
