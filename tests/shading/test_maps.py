"""Textures, vertex colours, and normal, bump and light maps."""

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import map_coordinates
from support import UP, floor, from_above, matte, mesh, picture, saved, scene_of, seen, unit

import raytracer

QUAD = [(-1, 0, 1), (1, 0, 1), (1, 0, -1), (-1, 0, -1)]
UVS = [[0, 0], [1, 0], [1, 1], [0, 1]]
CORNERS = np.array([[(1, 0, 0), (0, 1, 0)], [(0, 0, 1), (1, 1, 0)]], float)
SQUARES = {
    "rectangle": {"type": "rectangle", "size": [2, 2]},
    "tessellated rectangle": {"type": "rectangle", "size": [2, 2], "tessellation": [3, 2]},
    "disk": {"type": "disk"},
    "tessellated disk": {"type": "disk", "tessellation": [16, 2]},
    "box": {"type": "box", "size": [2, 2, 2]},
    "mesh": mesh(QUAD, [(0, 1, 2, 3)], uvs=UVS),
    "plane": {"type": "plane", "transform": [{"scale": 2}, {"translate": [-1, 0, 1]}]},
}


def albedo(material, thing=SQUARES["rectangle"], places=((0, 0),), **more):
    scene = scene_of([], [thing | {"material": material}], ambient=1, **more)
    return seen(scene, [(x, 3, z) for x, z in places])


def normals(material, thing=SQUARES["rectangle"], elevation=5, centre=(0.2, 0.1)):
    view = from_above(height=1e-4, size=1, elevation=elevation, centre=centre)
    scene = scene_of([], [thing | {"material": material}], **view)
    return raytracer.render(scene, samples=1, layers="normal", threads=1).layers["normal"][0, 0]


@pytest.mark.parametrize("name", SQUARES)
def test_an_image_lies_upright_seen_from_the_front(tmp_path, name):
    places = [(-0.5, -0.5), (0.5, -0.5), (-0.5, 0.5), (0.5, 0.5)]
    colours = albedo(matte({"texture": saved(tmp_path, CORNERS)}), SQUARES[name], places)
    assert colours == pytest.approx(CORNERS.reshape(4, 3), abs=1e-5)


@pytest.mark.parametrize("shape", [{"type": "sphere"}, {"type": "cylinder", "from": [0, -1, 0], "to": [0, 1, 0]}])
def test_tessellation_keeps_the_texture_in_place(tmp_path, shape):
    ramp = np.random.default_rng(1).random((4, 4, 3))
    thing = shape | {"radius": 1, "material": matte({"texture": saved(tmp_path, ramp)})}
    outwards = unit(np.random.default_rng(2).normal(size=(200, 3)))
    exact, faceted = (
        seen(scene_of([], [thing | more], ambient=1), 3 * outwards, -outwards)
        for more in ({}, {"tessellation": [256, 128]})
    )
    assert np.ptp(exact) > 0.5
    assert faceted == pytest.approx(exact, abs=0.01)


def test_bytes_are_decoded_as_colour_before_they_are_filtered(tmp_path):
    grey = matte({"texture": saved(tmp_path, np.full((1, 1, 3), 128, np.uint8))})
    assert albedo(grey) == pytest.approx(0.215861, abs=1e-6)
    assert albedo(grey, lighting="classic") == pytest.approx(0.501961, abs=1e-6)
    assert albedo(matte({"texture": saved(tmp_path, np.array([[0, 255]], np.uint8), "step")})) == pytest.approx(0.5)


def test_sixteen_bits_stay_distinct(tmp_path):
    Image.fromarray(np.array([[32768, 32769]], np.uint16)).save(tmp_path / "deep.png")
    material = matte({"texture": str(tmp_path / "deep.png"), "wrap": "clamp"})
    values = albedo(material, places=[(-0.9, 0), (0.9, 0)], lighting="classic")[:, 0]
    assert values * 65535 == pytest.approx([32768, 32769], abs=0.01)


@pytest.mark.parametrize(("wrap", "mode"), [("repeat", "wrap"), ("clamp", "edge"), ("mirror", "symmetric")])
def test_bilinear_filtering_with_scale_offset_and_wrap(tmp_path, wrap, mode):
    random = np.random.default_rng(3)
    pixels, places = random.random((3, 5)), random.uniform(-2, 2, (200, 2))
    paint = {"texture": saved(tmp_path, pixels), "wrap": wrap, "scale": [1.5, -0.7], "offset": [0.2, 0.3], "color": 0.5}
    s, t = (places * (1, -1) * (1.5, -0.7) + (0.2, 0.3)).T
    exact = map_coordinates(np.pad(pixels, 30, mode), [(1 - t) * 3 + 29.5, s * 5 + 29.5], order=1)
    assert albedo(matte(paint), {"type": "plane"}, places)[:, 0] == pytest.approx(exact / 2, abs=1e-4)


def test_a_checker_runs_on_through_the_origin():
    places = np.random.default_rng(4).uniform(-3, 3, (200, 2))
    exact = np.where(np.floor(2 * places * (1, -1)).sum(axis=1) % 2, 0.75, 0.25)
    assert albedo(matte({"checker": [0.25, 0.75]}), {"type": "plane"}, places)[:, 0] == pytest.approx(exact)


@pytest.mark.parametrize("lighting", ["physical", "classic"])
@pytest.mark.parametrize(
    ("kind", "key"),
    [
        ("phong", "diffuse"),
        ("phong", "specular"),
        ("blinn", "specular"),
        ("blinn", "ambient"),
        ("blinn", "emissive"),
        ("ggx", "base_color"),
        ("ggx", "specular"),
        ("mirror", "specular"),
        ("glass", "tint"),
    ],
)
def test_an_even_texture_equals_its_colour(kind, key, lighting):
    def lit(paint):
        lights = [
            {"type": "point", "position": [0.3, 1, 0], "intensity": 0.5},
            {"type": "environment", "radiance": 0.1},
        ]
        objects = [{"type": "rectangle", "size": [2, 2], "material": {"type": kind, key: paint}}]
        return picture(scene_of(lights, objects, ambient=0.1, lighting=lighting, **from_above()), 256, adaptive=False)

    assert lit({"checker": [[0.1, 0.3, 0.4]] * 2}) == pytest.approx(lit([0.1, 0.3, 0.4]), rel=5e-3)


def test_vertex_colours_are_interpolated():
    triangle = mesh(QUAD[:3], [(0, 1, 2)], colors=np.eye(3).tolist())
    weights = np.random.default_rng(5).dirichlet((1, 1, 1), 50)
    for material in (None, matte("vertex_colors")):
        scene = scene_of([], [triangle | ({"material": material} if material else {})], ambient=1)
        assert seen(scene, weights @ QUAD[:3] + UP) == pytest.approx(weights, abs=1e-5)


def tilted_map(folder, normal):
    return saved(folder, np.tile(0.5 + 0.5 * unit(normal), (2, 2, 1)), "normals")


@pytest.mark.parametrize("code", [127, 128])
@pytest.mark.parametrize("thing", [{"type": "sphere"}, {"type": "sphere", "tessellation": [8, 4]}, SQUARES["mesh"]])
def test_flat_maps_equal_no_map(tmp_path, thing, code):
    def lit(**maps):
        material = {"type": "blinn", **maps}
        lights = [{"type": "point", "position": [1, 3, 1]}]
        return picture(scene_of(lights, [thing | {"material": material}], **from_above()), adaptive=False)

    flat = saved(tmp_path, np.full((2, 2, 3), (code, code, 255), np.uint8))
    assert lit(normal_map=flat) == pytest.approx(lit(), abs=1e-5)
    assert lit(bump_map=flat) == pytest.approx(lit(), abs=1e-5)


@pytest.mark.parametrize("name", SQUARES)
def test_red_tilts_to_the_right_and_green_upwards(tmp_path, name):
    material = matte(normal_map=tilted_map(tmp_path, (0.3, 0.5, 1)))
    assert normals(material, SQUARES[name]) == pytest.approx(unit((0.3, 1, -0.5)), abs=1e-5)


def test_normal_maps_are_data_not_colour(tmp_path):
    material = matte(normal_map=saved(tmp_path, np.full((1, 1, 3), (192, 128, 230), np.uint8)))
    assert normals(material) == pytest.approx(unit(np.array([192, 230, 128]) / 127.5 - 1) * (1, 1, -1), abs=1e-5)


def test_a_normal_map_follows_mirroring_and_flips_with_the_side(tmp_path):
    material, tilt = matte(normal_map=tilted_map(tmp_path, (0.3, 0.5, 1))), unit((0.3, 1, -0.5))
    assert normals(material, elevation=-5) == pytest.approx(-tilt, abs=1e-5)
    for thing in (
        SQUARES["mesh"] | {"scale": [-1, 1, 1]},
        SQUARES["mesh"] | {"uvs": [[1 - u, v] for u, v in UVS]},
        SQUARES["disk"] | {"transform": [{"scale": [-1, 1, 1]}]},
    ):
        assert normals(material, thing) == pytest.approx(tilt * (-1, 1, 1), abs=1e-5)


@pytest.mark.parametrize("kind", ["lambertian", "blinn", "ggx", "mirror"])
def test_no_black_pixel_at_a_grazing_view(tmp_path, kind):
    tilts = np.random.default_rng(6).normal(0, 0.4, (16, 16, 3))
    tilts[..., 2] = 1
    material = {"type": kind, "normal_map": saved(tmp_path, 0.5 + 0.5 * unit(tilts))}
    camera = {"type": "orthographic", "height": 0.2, "position": [0, 5 * np.tan(np.radians(5)), 5]}
    scene = scene_of([{"type": "environment"}], [floor(material)], camera=camera, image={"width": 32, "height": 32})
    assert picture(scene, 4).min() > 0.1


@pytest.mark.parametrize(("rows", "columns"), [(8, 8), (4, 16)])
def test_a_bump_map_tilts_away_from_the_rise(tmp_path, rows, columns):
    """White is a hundredth of the map's width high, times `strength`; this rises to the right and to the top."""
    heights = 0.3 * np.arange(columns) / columns + 0.6 * np.arange(rows)[::-1, None] / columns
    thing = {"type": "rectangle", "size": [2, 2 * rows / columns]}
    material = matte(bump_map={"file": saved(tmp_path, heights), "strength": 50})
    assert normals(material, thing, centre=(0.1, 0.02)) == pytest.approx(unit((-0.15, 1, 0.3)), abs=1e-4)


def test_maps_on_a_mesh_without_texture_coordinates_do_no_harm(tmp_path):
    material = matte({"texture": saved(tmp_path, CORNERS)}, normal_map=tilted_map(tmp_path, (0.3, 0.5, 1)))
    scene = scene_of([{"type": "directional"}], [mesh(QUAD, [(0, 1, 2, 3)], material=material)])
    assert seen(scene, (0.1, 1, 0.2)).min() > 0


@pytest.mark.parametrize("lighting", ["physical", "classic"])
def test_a_light_map_replaces_the_diffuse_term(tmp_path, lighting):
    material = matte([0.2, 0.4, 0.8], light_map=saved(tmp_path, np.full((2, 2), 0.5)))
    objects = [SQUARES["rectangle"] | {"material": material}]
    scene = scene_of([{"type": "directional"}], objects, lighting=lighting, **from_above(height=1))
    result = raytracer.render(scene, samples=2)
    assert result.radiance == pytest.approx(np.broadcast_to([0.1, 0.2, 0.4], (8, 8, 3)))
    assert result.shadow_rays == 0
