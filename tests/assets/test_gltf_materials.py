"""glTF's materials as they are read, and as they are drawn."""

import numpy as np
import pytest
from assets.samples import Gltf, write
from support import assert_meters, scene_of

import raytracer
from raytracer.assets.meshes import load_model
from raytracer.assets.reading import observed

TEXTURE = {"index": 0}
HALF_CLEAR = (((255, 0, 0, 51), (255, 0, 0, 255)),)
TRANSMITS = {"KHR_materials_transmission": {"transmissionFactor": 1}}
ROUGHNESS = 0.6
PEAK = 1 / (4 * ROUGHNESS**4)  # π times GGX's lobe, with light and viewer on the normal


def plastic(colour=(1, 1, 1, 1), **keys):
    return {
        "pbrMetallicRoughness": {"baseColorFactor": colour, "metallicFactor": 0, "roughnessFactor": ROUGHNESS} | keys
    }


@pytest.fixture
def read(tmp_path):
    def material_and_warnings(gltf):
        model = load_model(write(tmp_path, "a.glb", gltf.binary()))
        return model.parts[0].material, model.warnings

    return material_and_warnings


@pytest.fixture
def draw(tmp_path):
    """The square seen head-on, under a light that gives white paint the radiance 1."""

    def radiance(gltf, direction=(0, 0, -1), **keys):
        scene = {
            "camera": {"type": "orthographic", "position": [0.5, 0.5, 2], "look_at": [0.5, 0.5, 0], "height": 1},
            "image": {"width": 4, "height": 4},
            "lights": [{"type": "directional", "direction": direction, "irradiance": np.pi}],
            "objects": [{"type": "mesh", "file": str(write(tmp_path, "a.glb", gltf.binary()))}],
        }
        return raytracer.render(raytracer.load_scene(scene | keys), samples=4, threads=1).radiance

    return radiance


def test_a_primitive_without_a_material_is_rough_white_metal(read):
    material, warnings = read(Gltf())
    assert (material.diffuse.colour, material.metallic, material.roughness) == ((1, 1, 1), 1, 1)
    assert material.is_one_sided and not warnings


@pytest.mark.parametrize(
    ("keys", "pixels", "expected"),
    [
        ({}, HALF_CLEAR, (1, False, None, False)),
        ({"alphaMode": "BLEND"}, HALF_CLEAR, (0.4, True, None, True)),
        ({"alphaMode": "BLEND"}, (((9, 9, 9),),), (0.4, False, None, True)),
        ({"alphaMode": "MASK"}, HALF_CLEAR, (0.4, True, 0.5, True)),
        ({"alphaMode": "MASK", "alphaCutoff": 0.1}, HALF_CLEAR, (0.4, True, 0.1, True)),
    ],
)
def test_alpha_counts_only_as_its_mode_says(tmp_path, keys, pixels, expected):
    gltf = Gltf().with_material(plastic((1, 1, 1, 0.4), baseColorTexture=TEXTURE) | keys, pixels)
    gltf.attributes["COLOR_0"] = gltf.accessor(np.float32([[1, 1, 1, 0.5]] * 4))
    model = load_model(write(tmp_path, "a.glb", gltf.binary()))
    material, mesh = model.parts[0].material, model.parts[0].mesh
    assert (material.opacity, bool(material.opacity_map), material.opacity_cutoff, mesh.alphas is not None) == expected
    assert (material.kind, model.warnings) == ("metallic_roughness", ())


@pytest.mark.parametrize(
    ("surface", "extensions", "expected", "notice"),
    [
        ({}, TRANSMITS, ("glass", True, ROUGHNESS), None),
        (
            {"roughnessFactor": 0},
            TRANSMITS | {"KHR_materials_volume": {"thicknessFactor": 1}},
            ("glass", False, 0),
            None,
        ),
        ({"metallicFactor": 1}, TRANSMITS, ("metallic_roughness", False, 0), None),
        ({"metallicFactor": 0.2}, TRANSMITS, ("glass", True, ROUGHNESS), "80% on average"),
        ({}, {"KHR_materials_transmission": {"transmissionFactor": 0.3}}, ("metallic_roughness", False, 0), "opaque"),
        ({"metallicRoughnessTexture": TEXTURE}, TRANSMITS, ("glass", True, 0), "mean roughness"),
        (
            {},
            TRANSMITS
            | {"KHR_materials_volume": {"thicknessFactor": 1, "attenuationDistance": 1, "attenuationColor": [1, 0, 0]}},
            ("glass", False, ROUGHNESS),
            "absorbs nothing",
        ),
    ],
)
def test_transmission(read, surface, extensions, expected, notice):
    material, warnings = read(Gltf().with_material(plastic(**surface) | {"extensions": extensions}))
    assert (material.kind, material.thin, material.glass_roughness) == expected
    assert [notice in warning for warning in warnings] == [True] * bool(notice)


def test_the_normal_maps_coordinates_come_first_and_a_third_set_is_named(tmp_path):
    material = plastic(baseColorTexture=TEXTURE, metallicRoughnessTexture=TEXTURE | {"texCoord": 2})
    gltf = Gltf().with_material(material | {"normalTexture": TEXTURE | {"texCoord": 1}})
    gltf.attributes["TEXCOORD_1"] = gltf.accessor(np.float32([[5, 0]] * 4))
    model = load_model(write(tmp_path, "a.glb", gltf.binary()))
    (part,) = model.parts
    assert (part.mesh.uvs[2].tolist(), part.mesh.second_uvs[2].tolist()) == ([5, 1], [1, 0])
    assert (part.material.normal_map.uses_second_uvs, part.material.diffuse.map.uses_second_uvs) == (False, True)
    assert "third set" in model.warnings[0]


def test_a_required_finish_is_named_and_the_rest_is_read(read):
    gltf = Gltf().with_material({"extensions": {"KHR_materials_clearcoat": {"clearcoatFactor": 1}}})
    gltf.json |= {"extensionsRequired": ["KHR_materials_clearcoat"], "extensionsUsed": ["KHR_xmp_json_ld"]}
    (warning,) = read(gltf)[1]
    assert warning.endswith("ignoring KHR_materials_clearcoat")


def test_an_image_that_is_not_drawn_still_belongs_to_the_model(tmp_path, read):
    gltf = Gltf().with_material({"occlusionTexture": TEXTURE})
    gltf.json["images"] = [{"uri": "shade%20map.png"}]
    with observed() as asked:
        read(gltf)
    assert (tmp_path / "shade map.png").resolve() in asked


@pytest.mark.parametrize(
    ("extensions", "metallic", "head_on"),
    [
        ({}, 0, 0.04),
        ({"KHR_materials_ior": {"ior": 3}}, 0, 0.25),
        ({"KHR_materials_ior": {"ior": 3}}, 0.3, 0.25),
        ({"KHR_materials_specular": {"specularFactor": 0}}, 0, 0),
        ({"KHR_materials_specular": {"specularFactor": 0.5, "specularColorFactor": [30, 10, 0]}}, 0, [0.5, 0.2, 0]),
        ({"KHR_materials_ior": {"ior": 0}, "KHR_materials_specular": {"specularColorTexture": TEXTURE}}, 0, 0.2159),
    ],
)
def test_the_index_and_the_specular_extension_set_the_highlight(draw, extensions, metallic, head_on):
    base = np.array([0.2, 0.5, 0.8])
    material = plastic([*base, 1], metallicFactor=metallic) | {"extensions": extensions}
    dielectric = base * (1 - np.max(head_on)) + np.multiply(head_on, PEAK)
    expected = (1 - metallic) * dielectric + metallic * base * PEAK
    assert draw(Gltf().with_material(material, (((128, 128, 128),),)))[1, 1] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("keys", "specular"),
    [
        ({"specularFactor": [0.5, 0.2, 0.1], "glossinessFactor": 1 - ROUGHNESS}, [0.5, 0.2, 0.1]),
        ({"specularGlossinessTexture": TEXTURE, "glossinessFactor": 0.5}, 0.2159),  # sRGB 128, and alpha 0.8
    ],
)
def test_specular_glossiness(draw, keys, specular):
    extension = {"KHR_materials_pbrSpecularGlossiness": {"diffuseFactor": [0.2, 0.5, 0.8, 1]} | keys}
    gltf = Gltf().with_material(plastic((0, 0, 0, 1)) | {"extensions": extension}, (((128, 128, 128, 204),),))
    expected = np.multiply([0.2, 0.5, 0.8], 1 - np.max(specular)) + np.multiply(specular, PEAK)
    assert draw(gltf)[1, 1] == pytest.approx(expected, rel=1e-3)


def test_unlit_shows_its_own_colours_with_hard_texels(draw):
    material = plastic((1, 0.5, 1, 1), baseColorTexture=TEXTURE) | {"extensions": {"KHR_materials_unlit": {}}}
    gltf = Gltf().with_material(material | {"emissiveFactor": [1, 1, 1]}, (((255, 255, 0), (0, 255, 255)),))
    gltf.json["samplers"] = [{"magFilter": 9728}]
    gltf.attributes["COLOR_0"] = gltf.accessor(np.float32([[1, 1, 0.25]] * 4))
    np.testing.assert_allclose(draw(gltf)[1], [[1, 0.5, 0]] * 2 + [[0, 0.5, 0.25]] * 2, atol=1e-5)


@pytest.mark.parametrize(("double_sided", "lux"), [(False, 0), (True, np.pi)])
def test_only_a_double_sided_material_glows_backwards(tmp_path, double_sided, lux):
    gltf = Gltf().with_material(plastic((0, 0, 0, 1)) | {"emissiveFactor": [1, 1, 1], "doubleSided": double_sided})
    card = {"type": "mesh", "file": str(write(tmp_path, "a.glb", gltf.binary()))}
    # The form factor of a unit square, from a unit below its centre.
    form_factor = 4 / np.pi * 5**-0.5 * np.arctan(5**-0.5)
    assert_meters(scene_of([], [card]), (0.5, 0.5, -1), (0, 0, 1), [lux * form_factor], scale=1)


def test_a_turned_normal_map_turns_its_slopes(draw):
    def tilted(texel, rotation):
        texture = TEXTURE | {"extensions": {"KHR_texture_transform": {"rotation": rotation}}}
        return draw(Gltf().with_material(plastic() | {"normalTexture": texture}, ((texel,),)), (-1, -2, -3))

    # Here red points along +x and green along −y. A quarter turn points red along +y and green along +x.
    assert tilted((200, 90, 220), np.pi / 2) == pytest.approx(tilted((90, 255 - 200, 220), 0), rel=1e-4)
    assert tilted((200, 90, 220), np.pi / 2) != pytest.approx(tilted((200, 90, 220), 0), rel=0.02)
