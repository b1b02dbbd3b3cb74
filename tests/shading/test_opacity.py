"""Every ray meets a surface with the chance that its `opacity` gives, and otherwise goes straight on."""

import numpy as np
import pytest
from support import (
    DOWN,
    UP,
    assert_agrees,
    assert_meters,
    assert_rays,
    floor,
    from_above,
    glowing,
    level_square,
    matte,
    mesh,
    picture,
    polygon_irradiance,
    readings,
    saved,
    scene_of,
    settled,
)

import raytracer
from raytracer.analysis.reference import NoReference, Reference

SUN = {"type": "directional", "direction": DOWN}
PANEL = {"type": "rectangle", "position": [0, 3, 0], "size": 1, "radiance": 1}
ORIGIN = (0, 0, 0)


def sheet(height, material, size=4, **more):
    return {"type": "rectangle", "position": [0, height, 0], "size": size, "material": material, **more}


def veil(opacity):
    return matte(0, opacity=opacity)


SHAPES = {
    "rectangle, on its diagonal": (sheet(1, veil(0.3)), 1),
    "plane": (floor(veil(0.3), position=[0, 1, 0]), 1),
    "sphere": ({"type": "sphere", "position": [0, 1.5, 0], "radius": 1, "material": veil(0.3)}, 2),
    "box": ({"type": "box", "position": [0, 1, 0], "size": [3, 1, 3], "material": veil(0.3)}, 2),
    "fine mesh, at a vertex": (sheet(1, veil(0.3), tessellation=[20, 20]), 1),
}


@pytest.mark.parametrize("name", SHAPES)
def test_each_surface_passes_its_share_once(name):
    shape, layers = SHAPES[name]
    assert readings(scene_of([SUN], [shape]), ORIGIN)[0] == pytest.approx(0.7**layers, rel=1e-5)
    bare = polygon_irradiance(level_square(1, 3), ORIGIN, UP)
    for light_samples in (1, 64):
        assert_meters(scene_of([PANEL], [shape]), ORIGIN, UP, bare * 0.7**layers, light_samples=light_samples)
    assert_rays(scene_of([], [shape, floor(glowing())]), (0, 5, 0), DOWN, 0.7**layers, samples=256)


def test_a_hundred_layers_multiply():
    layers = [sheet(1 + index / 100, veil(0.0003)) for index in range(100)]
    assert readings(scene_of([SUN], layers), ORIGIN)[0] == pytest.approx(0.9997**100, rel=1e-4)
    assert_rays(scene_of([], [*layers, floor(glowing())]), (0, 5, 0), DOWN, 0.9997**100, samples=512)


@pytest.mark.parametrize("channels", ["alpha", "grey"])
@pytest.mark.parametrize("copies", [1, 2], ids=["flattened", "instanced"])
def test_a_texture_gives_its_alpha_or_else_its_grey(tmp_path, channels, copies):
    levels = np.repeat([[0, 51, 255]], 4, axis=1).astype(np.uint8)
    pixels = np.dstack([255 - levels] * 3 + [levels] if channels == "alpha" else [levels] * 3)
    card = sheet(1, veil({"texture": saved(tmp_path, pixels)}), 3, tessellation=[9, 9])
    cards = [card | {"position": [0, 1, 10 * copy]} for copy in range(copies)]
    places = [(x, 0, 0.3) for x in (-1, 0, 1)]
    assert readings(scene_of([SUN], cards), places)[:, 0] == pytest.approx([1, 0.8, 0], abs=1e-5)
    above = np.add(places, (0, 5, 0))
    assert_rays(scene_of([], [*cards, floor(glowing())]), above, DOWN, [1, 0.8, 0], samples=256, scale=1)


def test_holes_are_like_missing_triangles():
    """With shared bounces, whose members must agree on what each can see."""
    checks = sheet(0.5, matte(0.8, opacity={"checker": [1, 0]}), 2)
    quarters = [sheet(0.5, matte(0.8), 1) | {"position": [side / 2, 0.5, -side / 2]} for side in (-1, 1)]
    view = from_above(3, 32) | {"render": {"bounces": 2}}
    cut, built = (
        np.array([picture(scene_of([PANEL], [floor(), *parts], **view), 16, seed=seed) for seed in range(12)])
        .reshape(12, 2, 16, 2, 16, 3)
        .mean(axis=(2, 4))
        .reshape(12, 4, 3)
        for parts in ([checks], quarters)
    )
    errors = np.hypot(cut.std(axis=0, ddof=1), built.std(axis=0, ddof=1)) / np.sqrt(12)
    assert_agrees(cut.mean(axis=0), errors, built.mean(axis=0))


@pytest.mark.parametrize("material", [matte(1), {"type": "mirror"}, {"type": "glass", "thin": True}], ids=str)
def test_a_lossless_thing_vanishes_in_a_furnace(material):
    ball = {"type": "sphere", "radius": 1, "material": material | {"opacity": 0.6}}
    scene = scene_of([{"type": "environment"}], [ball], render={"bounces": "unlimited"})
    assert_rays(scene, (0.3, 5, 0), DOWN, 1, samples=1024)


def test_a_decal_in_the_plane_of_its_wall_blends_with_it():
    scene = scene_of([], [sheet(0, veil(0.25)), floor(matte(1))], ambient=1)
    assert_rays(scene, (0.3, 5, 0.1), (0.1, -1, 0), 0.75, samples=256)


def test_a_decal_does_not_shade_its_wall():
    scene = scene_of([SUN], [sheet(0, matte(0.8, opacity=0.5)), floor(matte(0.8))])
    assert_rays(scene, (0.3, 5, 0.1), (0.1, -1, 0), 0.8 / np.pi)


@pytest.mark.parametrize(("material", "share"), [(veil(0.5), 0.5), ({"type": "glass", "thin": True}, 0.96 / 1.04)])
def test_faces_back_to_back_are_one_sheet(material, share):
    doubled = mesh(level_square(4, 1), [range(4), range(3, -1, -1)], material=material)
    assert_meters(scene_of([SUN], [doubled]), (0.3, 0, 0.1), UP, share)
    assert_rays(scene_of([], [doubled, floor(glowing())]), (0.3, 5, 0.1), DOWN, share, samples=256)


@pytest.mark.parametrize("shape", ["rectangle", "mesh"])
def test_it_scales_emission(shape):
    material = glowing(2) | {"opacity": 0.25}
    corners = level_square(1, 1)
    lamp = sheet(1, material, 1, normal=DOWN) if shape == "rectangle" else mesh(corners, [range(4)], material=material)
    scene = scene_of([], [lamp])
    assert_meters(scene, ORIGIN, UP, 0.5 * polygon_irradiance(corners, ORIGIN, UP))
    assert_rays(scene, (0.1, 0, 0.2), UP, 0.5, samples=256)


def test_one_layer_of_a_lamp_shines_through_another():
    near, far = level_square(1, 1), level_square(1, 1.5)
    lamp = mesh([*near, *far], [range(4), range(4, 8)], material=glowing() | {"opacity": 0.5})
    expected = 0.5 * polygon_irradiance(near, ORIGIN, UP) + 0.25 * polygon_irradiance(far, ORIGIN, UP)
    assert_meters(scene_of([], [lamp]), ORIGIN, UP, expected)


def test_a_half_silvered_mirror_and_a_veil_dim_a_reflection():
    lamp = {"type": "point", "position": [0, 1, 0], "intensity": 1}
    mirrors = [sheet(2, {"type": "mirror", "opacity": 0.3}), sheet(1.5, veil(0.2))]
    assert_meters(scene_of([lamp], mirrors), (0.001, 0, 0.002), UP, 1 + 0.3 * 0.8**2 / 9)
    assert_meters(scene_of([lamp], mirrors), (0, 3, 0), DOWN, 0.8 * 0.7 / 4)


def test_a_slab_of_glass_is_met_face_by_face():
    slab = {"type": "box", "position": [0, 1, 0], "size": [9, 0.1, 9], "material": {"type": "glass", "opacity": 0.5}}
    reflectance = 0.5 * 0.04
    assert_meters(scene_of([SUN], [slab]), (0.1, 0, 0.2), UP, (1 - reflectance) / (1 + reflectance))


def test_classic_shadows_and_the_shadow_layer_are_partial():
    objects = [floor(matte(1)), sheet(1, veil(0.3))]
    view = from_above(1, 4, elevation=0.5)
    classic = scene_of([SUN], objects, lighting="classic", **view)
    assert picture(classic) == pytest.approx(0.7, rel=1e-5)
    result = raytracer.render(scene_of([SUN], objects, **view), samples=4, layers="shadow")
    assert result.layers["shadow"] == pytest.approx(0.3, rel=1e-5)


def test_bounces_pass_it_too():
    lit_floor = floor(matte(0.5))
    scene = scene_of([SUN], [lit_floor, floor(veil(0.4), position=[0, 1, 0])], render={"bounces": 1})
    assert_agrees(*settled(scene, (0, 2, 0), DOWN), 0.5 * 0.6**2)


def test_there_is_no_exact_value_to_mislead():
    with pytest.raises(NoReference, match="opacity"):
        Reference(scene_of([SUN], [sheet(1, veil(0.3))])).irradiance(ORIGIN, UP)


@pytest.mark.parametrize("value", [1.5, -0.1, [1, 1, 1], {"checker": [0, 2]}])
def test_an_impossible_opacity_is_refused(value):
    with pytest.raises(raytracer.SceneError, match="opacity"):
        scene_of([], [sheet(1, veil(value))])
