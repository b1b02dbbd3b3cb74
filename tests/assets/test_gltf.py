import pickle

import numpy as np
import pytest
from assets.samples import Gltf, write

from raytracer.assets.meshes import load_model
from raytracer.errors import InputError

QUARTER_TURN_ABOUT_Y = [0, 0.5**0.5, 0, 0.5**0.5]
TEXTURE = {"index": 0}


@pytest.fixture
def load(tmp_path):
    return lambda gltf, **options: load_model(write(tmp_path, "a.glb", gltf.binary()), **options)


def test_the_three_containers_agree(tmp_path):
    gltf = Gltf()
    write(tmp_path, "my data.bin", gltf.data)
    for name, content in (("a.glb", gltf.binary()), ("a.gltf", gltf.text()), ("b.gltf", gltf.text("my%20data.bin"))):
        mesh = load_model(write(tmp_path, name, content)).parts[0].mesh
        assert mesh.area == 1
        assert mesh.uvs.tolist() == [[0, 1], [1, 1], [1, 0], [0, 0]]
        assert mesh.normals.tolist() == [[0, 0, 0]] * 4


def test_strided_normalised_and_sparse_accessors(load):
    gltf = Gltf()
    gltf.attributes["COLOR_0"] = gltf.accessor(np.uint8([[255, 51, 0, 9]] * 4), normalized=True)
    interleaved = gltf.view(np.int8([[5, 0, -128, 127]] * 4).tobytes(), byteStride=4)
    normals = gltf.accessor(np.zeros((4, 3), np.int8), normalized=True, bufferView=interleaved, byteOffset=1)
    gltf.attributes["NORMAL"] = normals
    gltf.json["accessors"][0]["sparse"] = {
        "count": 1,
        "indices": {"bufferView": gltf.view(bytes([2])), "componentType": 5121},
        "values": {"bufferView": gltf.view(np.float32([3, 3, 0]).tobytes())},
    }
    mesh = load(gltf).parts[0].mesh
    assert (mesh.area, mesh.colours_are_srgb) == (3, False)
    assert mesh.normals.tolist() == [[0, -1, 1]] * 4
    np.testing.assert_allclose(mesh.colours, [[1, 0.2, 0]] * 4)


@pytest.mark.parametrize(("mode", "indices"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_strips_and_fans_face_one_way(load, mode, indices):
    gltf = Gltf()
    gltf.primitive |= {"mode": mode, "indices": gltf.accessor(np.uint8(indices))}
    mesh = load(gltf).parts[0].mesh
    a, b, c = np.moveaxis(mesh.vertices[mesh.faces], 1, 0)
    assert np.cross(b - a, c - a).tolist() == [[0, 0, 1]] * 2


def test_nodes_compose_and_share_meshes(load):
    gltf = Gltf()
    gltf.json["nodes"] = [
        {"children": [1, 2, 3], "translation": [10, 0, 0], "rotation": QUARTER_TURN_ABOUT_Y},
        {"mesh": 0, "scale": [-2, 1, 1], "translation": [0, 0, 1]},
        {"mesh": 0, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 5, 0, 1]},
        {"mesh": 0, "scale": [0, 0, 0]},
    ]
    first, second = pickle.loads(pickle.dumps(load(gltf))).parts
    assert first.mesh is second.mesh
    np.testing.assert_allclose(first.matrix @ [1, 0, 0, 1], [11, 0, 2, 1], atol=1e-12)
    np.testing.assert_allclose(second.matrix @ [1, 0, 0, 1], [10, 5, -1, 1], atol=1e-12)


def test_cameras_and_lights_look_down_their_z_axis(load):
    gltf = Gltf()
    gltf.json["cameras"] = [{"type": "perspective", "perspective": {"yfov": np.pi / 6}}]
    spot = {"type": "spot", "intensity": 30, "spot": {"innerConeAngle": np.pi / 18}}
    gltf.json["extensions"] = {"KHR_lights_punctual": {"lights": [spot]}}
    gltf.json["nodes"][0] |= {"camera": 0, "extensions": {"KHR_lights_punctual": {"light": 0}}}
    gltf.json["nodes"][0] |= {"translation": [1, 2, 3], "rotation": QUARTER_TURN_ABOUT_Y, "scale": [2, 2, 2]}
    model = load(gltf)
    (camera,), (light,) = model.cameras, model.lights
    assert [*camera["look_at"], *camera["up"], camera["fov"]] == pytest.approx([0, 2, 3, 0, 1, 0, 30])
    assert [*light["position"], *light["direction"]] == pytest.approx([1, 2, 3, -1, 0, 0])
    assert [light["intensity"], light["inner_angle"], light["angle"]] == pytest.approx([30, 10, 45])


def test_material(load):
    transform = {"offset": [0.25, 0.5], "rotation": np.pi / 2, "scale": [2, 3]}
    texture = TEXTURE | {"extensions": {"KHR_texture_transform": transform}}
    gltf = Gltf().with_material(
        {
            "pbrMetallicRoughness": {"baseColorTexture": texture, "roughnessFactor": 0.3},
            "normalTexture": TEXTURE | {"scale": 0.5},
            "emissiveFactor": [1, 0.5, 0],
            "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 10}},
        }
    )
    material = load(gltf).parts[0].material
    assert (material.metallic, material.roughness, material.emissive.colour) == (1, 0.3, (10, 5, 0))
    assert (material.diffuse.map.wrap, material.normal_map.strength) == (("clamp", "mirror"), 0.5)
    assert material.diffuse.map.picture.pixels.tolist() == [[[255, 0, 0]]]
    # In glTF's terms (0.1, 0.2) is scaled to (0.2, 0.6), turned to (0.6, −0.2) and moved to (0.85, 0.3).
    np.testing.assert_allclose(np.dot(material.diffuse.map.transform, [0.1, 1 - 0.2, 1]), [0.85, 1 - 0.3])
    assert load(gltf, materials=False).parts[0].material is None


def test_a_missing_texture_and_an_optional_extension_are_warnings(load):
    gltf = Gltf().with_material({"normalTexture": TEXTURE})
    gltf.json |= {"images": [{"uri": "gone.png"}], "extensionsUsed": ["KHR_materials_sheen", "KHR_materials_ior"]}
    extension, texture = load(gltf).warnings
    assert extension.endswith("ignoring KHR_materials_sheen")
    assert "gone.png" in texture


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"extensionsRequired": ["KHR_texture_basisu"]}, "needs KHR_texture_basisu"),
        ({"asset": {"version": "1.0"}}, "version"),
        ({"nodes": [{"mesh": 0, "children": [0]}]}, "own ancestor"),
        ({"nodes": [{"children": [n + 1] * 2} for n in range(60)] + [{"mesh": 0}]}, "two parents"),
        ({"nodes": [{"mesh": 3}]}, r"nodes\[0\].mesh: names meshes\[3\]"),
        ({"nodes": [{"mesh": 0, "scale": [1, "2", 3]}]}, "scale: must be 3 finite numbers"),
        ({"nodes": [{}]}, "no faces"),
        ({"buffers": [{"uri": "scheme:a.bin"}]}, "only relative paths"),
        ({"buffers": [{"uri": "gone.bin"}]}, "gone.bin"),
        ({"buffers": [{"uri": "data:,AAAA"}]}, "cut off"),
        ({"accessors": [{"type": "VEC3", "componentType": 5126, "count": 10**12}]}, "far more data"),
        ({"accessors": [{"type": "VEC3", "componentType": 5126, "count": 5, "bufferView": 0}]}, "past the end"),
        (
            {"meshes": [{"primitives": [{}] * 1001}], "nodes": [{"mesh": 0}] * 1000, "scenes": []},
            "1,001,000 parts",
        ),
    ],
)
def test_refusals(load, change, cause):
    gltf = Gltf()
    gltf.json |= change
    with pytest.raises(InputError, match=f"a.glb: .*{cause}"):
        load(gltf)


def test_bad_index_and_cut_off_file(tmp_path, load):
    gltf = Gltf()
    with pytest.raises(InputError, match="cut off"):
        load_model(write(tmp_path, "cut.glb", gltf.binary()[:-4]))
    gltf.primitive["indices"] = gltf.accessor(np.uint32([0, 1, 2**32 - 1]))
    with pytest.raises(InputError, match="names vertex 4294967295"):
        load(gltf)


def test_other_programs_files(shared_data):
    models = {path.name: load_model(path) for path in (shared_data / "gltf").rglob("*.gl*")}
    assert len(models) == 5
    assert not any(model.warnings for model in models.values())
    apartment = models["dream-apartment.plain.glb"].parts
    assert sum(len(part.mesh.faces) for part in apartment) == 177_934
    assert len({part.material for part in apartment}) == 67
    assert len(models["sphere_lights.gltf"].lights) == 4
    assert any(np.linalg.det(part.matrix) < 0 for part in models["NegativeScaleTest.glb"].parts)
