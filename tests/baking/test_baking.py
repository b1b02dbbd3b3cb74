import numpy as np
import pytest

import raytracer
from raytracer.assets.images import load_picture
from raytracer.baking.atlas import make_atlas, pack
from raytracer.baking.triangles import Triangles
from raytracer.cli import main

IMAGE = {"width": 96, "height": 72}
CAMERA = {"position": [0, 2.2, 4], "look_at": [0, 0.3, 0], "fov": 35}
PANEL = {"type": "rectangle", "position": [-1.5, 3, 1.5], "look_at": [0, 0, 0], "size": [1, 1], "intensity": 25}
SKY = {"type": "environment"}
FLOOR = {"name": "floor", "type": "plane"}
BALL = {"name": "ball", "type": "sphere", "position": [0, 0.5, 0], "radius": 0.5}


def matte(diffuse):
    return {"type": "lambertian", "diffuse": diffuse}


def scene_of(objects, lights=(PANEL,), **more):
    return raytracer.load_scene({"camera": CAMERA, "image": IMAGE, "lights": lights, "objects": objects, **more})


def surface_mesh(place, columns, rows):
    u, v = np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1))
    index = np.arange(u.size).reshape(u.shape)
    faces = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=-1).reshape(-1, 4)
    return {"type": "mesh", "vertices": np.column_stack(place(u.ravel(), v.ravel())).round(9), "faces": faces}


def torus(u, v):
    ring = 0.3 + 0.12 * np.cos(2 * np.pi * v)
    return ring * np.cos(2 * np.pi * u), 0.12 * np.sin(2 * np.pi * v), ring * np.sin(2 * np.pi * u)


def compare(scene, folder, rays=64, **options):
    """The rms difference over the mean, and both renders."""
    baked = raytracer.bake(scene, folder, **{"resolution": 192, "samples": 8} | options)
    live, mapped = (raytracer.render(each, samples=rays, adaptive=False) for each in (scene, baked.scene))
    return np.sqrt(np.mean((mapped.radiance - live.radiance) ** 2)) / live.radiance.mean(), live, mapped


def test_a_matte_scene_matches_its_live_render_and_traces_no_shadow_ray(tmp_path):
    objects = [
        FLOOR,
        BALL | {"material": matte({"checker": [[0.7, 0.2, 0.1], 0.8], "scale": 3})},
        {"type": "box", "position": [1.1, 0.3, 0], "size": 0.6, "rotate": [0, 45, 0]},
        {"type": "box", "position": [-1, 0.1, -1], "size": [0.6, 0.8, 0.5], "transform": [{"scale": [-1, 1, 1]}]},
        {"type": "cylinder", "from": [-1.1, 0, 0.2], "to": [-1.1, 0.7, 0.2], "radius": 0.25},
        {"type": "disk", "position": [-1, 0.6, -1], "normal": [0, -1, -1], "radius": 0.4},
        surface_mesh(torus, 32, 16) | {"position": [0.3, 0.12, 1]},
    ]
    error, live, mapped = compare(
        scene_of(objects, ambient=0.03, render={"light_samples": 8}), tmp_path, resolution=None
    )
    assert error < 0.02
    assert mapped.radiance.mean() == pytest.approx(live.radiance.mean(), rel=0.004)
    assert mapped.shadow_rays == 0 < live.shadow_rays


def test_a_room_with_bounces_is_baked_from_the_inside(tmp_path):
    room = {"type": "box", "position": [0, 1.5, 1.5], "size": [4, 3, 6], "material": matte([0.6, 0.5, 0.4])}
    table = {"type": "box", "position": [0.9, 0.3, 0], "size": 0.6, "rotate": [0, 30, 0]}
    lamp = PANEL | {"position": [-0.5, 2.4, 2], "size": [1.5, 1], "look_at": [-0.5, 0, 1.5]}
    scene = scene_of([room, BALL, table], [lamp], render={"bounces": 2}, image={"width": 48, "height": 36})
    error, live, mapped = compare(scene, tmp_path, rays=512, resolution=200, samples=64)
    assert error < 0.02
    assert mapped.radiance.mean() == pytest.approx(live.radiance.mean(), rel=0.005)
    assert mapped.shadow_rays == 0


def test_a_supplied_map_multiplies_the_diffuse_colour(tmp_path):
    np.save(tmp_path / "map.npy", np.full((2, 2, 3), (0.5, 2, 0.25), np.float32))
    floor = FLOOR | {"material": matte([0.8, 0.4, 0.2]) | {"light_map": tmp_path / "map.npy"}}
    result = raytracer.render(scene_of([floor]), samples=1)
    np.testing.assert_allclose(result.radiance[-1], np.tile([0.4, 0.8, 0.05], (96, 1)), rtol=1e-5)
    assert result.shadow_rays == 0


def test_a_map_holds_irradiance_over_pi(tmp_path):
    scene = scene_of([FLOOR], [{"type": "directional", "irradiance": 2}])
    baked = raytracer.bake(scene, tmp_path, resolution=16)
    np.testing.assert_allclose(load_picture(baked.maps["floor"]).pixels, 2 / np.pi, rtol=1e-4)


@pytest.mark.parametrize(
    "cover",
    [
        {"type": "box", "position": [0, 0.25, 0], "size": [1, 0.5, 1], "rotate": [0, 20, 0]},
        {"type": "cylinder", "from": [0, -0.2, 0], "to": [0, 0.5, 0], "radius": 0.5},
        {"type": "rectangle", "position": [0, 0.002, 0], "size": 1.1, "rotate": [0, 20, 0]},
    ],
    ids=lambda cover: cover["type"],
)
def test_buried_texels_do_not_darken_what_is_seen(cover, tmp_path):
    # Under a sun straight above, all that is seen from above is equally bright.
    camera = {"type": "orthographic", "height": 2, "position": [0, 3, 0], "look_at": [0, 0, 0]}
    scene = scene_of([{"type": "rectangle", "size": 3}, cover], [{"type": "directional"}], camera=camera)
    picture = raytracer.render(raytracer.bake(scene, tmp_path, resolution=32).scene, samples=4).radiance
    np.testing.assert_allclose(picture, 0.7 / np.pi, rtol=0.01)


def test_glass_that_lies_on_a_surface_does_not_bury_it(tmp_path):
    desk = {"name": "desk", "type": "box", "position": [0, -0.02, 0], "size": [9, 0.04, 9], "material": matte(1)}
    top = {"type": "box", "position": [0, 0.003, 0], "size": [9, 0.006, 9], "material": {"type": "glass"}}
    scene = scene_of([desk, top], [{"type": "directional"}], image={"width": 16, "height": 12})
    baked = raytracer.bake(scene, tmp_path, resolution=16, samples=32)
    assert np.quantile(load_picture(baked.maps["desk"]).pixels, 0.9) == pytest.approx(0.96 / 1.04 / np.pi, rel=0.02)
    live, mapped = (raytracer.render(each, samples=64).radiance.mean() for each in (scene, baked.scene))
    assert mapped == pytest.approx(live, rel=0.02)


def test_daylight_does_not_leak_under_a_wall(tmp_path):
    room = {"type": "box", "position": [0, 1, 2], "size": [3, 4, 6]}
    baked = raytracer.bake(scene_of([FLOOR, room], [SKY]), tmp_path, resolution=48, samples=4)
    assert load_picture(baked.maps["floor"]).pixels.max() > 0.5
    assert raytracer.render(baked.scene, samples=4).radiance.max() < 1e-3


def test_the_hidden_side_of_a_closed_mesh_is_baked_outside_whatever_its_winding(tmp_path):
    ring = surface_mesh(torus, 24, 12)
    for name, faces in (("out", ring["faces"]), ("in", ring["faces"][:, ::-1])):
        scene = scene_of([ring | {"faces": faces, "scale": 3}], [SKY])
        baked = raytracer.bake(scene, tmp_path / name, resolution=96, samples=4).scene
        behind = {"camera.position": [0, -2.2, -4]}
        live, mapped = (raytracer.render(each.changed(behind), samples=8).radiance for each in (scene, baked))
        assert np.abs(mapped - live).mean() < 0.01


def test_both_sides_of_an_open_cup_are_baked_where_each_is_seen(tmp_path):
    cup = surface_mesh(lambda u, v: (np.cos(2 * np.pi * u), v, np.sin(2 * np.pi * u)), 40, 1)
    assert compare(scene_of([cup]), tmp_path)[0] < 0.04


@pytest.mark.parametrize("floor", [{"type": "rectangle", "size": [900, 500]}, {"type": "disk", "radius": 400}])
def test_a_vast_floor_keeps_its_shadows(floor, tmp_path):
    assert compare(scene_of([floor, BALL]), tmp_path)[0] < 0.02


def test_highlights_stay_live_and_mirrors_get_no_map(tmp_path):
    gloss = {"type": "blinn", "diffuse": 0.4, "specular": 0.2, "exponent": 60}
    mirror = {"name": "mirror", "type": "box", "position": [1.2, 0.5, -0.5], "material": {"type": "mirror"}}
    scene = scene_of([FLOOR, BALL | {"material": gloss}, mirror])
    assert compare(scene, tmp_path)[0] < 0.025
    assert {path.name for path in tmp_path.glob("*.exr")} == {"floor.light.exr", "ball.light.exr"}


def test_classic_light_above_one_survives_baking(tmp_path):
    scene = scene_of([FLOOR | {"material": matte(0.3)}, BALL], [PANEL | {"intensity": 3}], lighting="classic")
    error, live, _ = compare(scene, tmp_path)
    assert live.radiance[-1].max() > 0.5
    assert error < 0.02
    with pytest.raises(raytracer.SceneError, match="ambient term"):
        raytracer.bake(scene.changed({"lights.0.ambient": 0.2}), tmp_path / "other")


def test_own_coordinates_are_used_only_if_they_do_not_overlap(tmp_path):
    sheet = surface_mesh(lambda u, v: (u, v, 0 * u), 2, 1)
    uvs = sheet["vertices"][:, :2]
    mirrored = np.column_stack([np.abs(uvs[:, 0] - 0.5), uvs[:, 1]])
    objects = [sheet | {"uvs": each, "position": [x, 0, 0]} for x, each in enumerate([uvs, mirrored, 3 * uvs])]
    baked = raytracer.bake(scene_of(objects), tmp_path, resolution=32, samples=1).scene
    assert [thing.light_map.coordinates is None for thing in baked.description.objects] == [True, False, False]


def test_the_command_keeps_an_earlier_bake_and_bakes_a_baked_scene_afresh(tmp_path, capsys):
    (tmp_path / "room.yaml").write_text(scene_of([FLOOR, BALL], render={"bounces": 1}).to_yaml())
    small = ["--resolution", "16", "--samples", "4", "-o"]
    assert main(["bake", str(tmp_path / "room.yaml"), *small, str(tmp_path / "a")]) == 0
    assert main(["bake", str(tmp_path / "room.yaml"), *small, str(tmp_path / "a")]) == 2
    assert "--overwrite" in capsys.readouterr().err
    first = load_picture(tmp_path / "a/floor.light.exr").pixels
    again = ["bake", str(tmp_path / "a/room.yaml"), "--set", "lights.0.intensity=50", "--overwrite"]
    assert main([*again, *small, str(tmp_path / "a")]) == 0
    np.testing.assert_allclose(load_picture(tmp_path / "a/floor.light.exr").pixels, 2 * first, rtol=1e-4)


@pytest.mark.parametrize("options", [{"resolution": 0}, {"resolution": 10**6}, {"samples": 0}])
def test_bad_options_are_refused_before_anything_is_written(options, tmp_path):
    with pytest.raises(raytracer.InputError, match=next(iter(options))):
        raytracer.bake(scene_of([FLOOR]), tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_collapsed_triangles_change_nothing(tmp_path):
    mesh = {"type": "mesh", "vertices": [[0, 0, 0], [1, 0, 0], [0, 1, 0]], "faces": [[0, 1, 2], [0, 0, 1], [2, 2, 2]]}
    assert compare(scene_of([mesh]), tmp_path, resolution=32)[0] < 0.02


@pytest.mark.parametrize("seed", range(4))
def test_packed_charts_lie_within_the_map_and_apart(seed):
    extents = np.random.default_rng(seed).lognormal(0, 1.5, (10 ** (seed % 4), 2))
    corners, spans, size = pack(extents, 64)
    used = np.zeros(size, int)
    for (left, bottom), (right, top) in zip(corners.astype(int), (corners + spans).astype(int), strict=True):
        used[left : right + 2, bottom : top + 2] += 1
    assert used.max() == 1
    assert used.sum() == (spans + 2).prod(axis=1).sum()


def test_a_spiral_ramp_does_not_cover_itself_on_the_map():
    ramp = surface_mesh(lambda u, v: ((1 + v) * np.cos(20 * u), 2 * u, (1 + v) * np.sin(20 * u)), 120, 2)
    corners = ramp["vertices"][ramp["faces"][:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)]
    flat, size, raster = make_atlas(Triangles(corners, None), np.ones(len(corners)), 35, 256)
    heights = np.full(size[0] * size[1], np.nan)
    heights[raster.texels] = (raster.weights * corners[raster.triangles, :, 1]).sum(axis=1)
    columns, rows = flat.mean(axis=1).astype(int).T
    np.testing.assert_allclose(heights[rows * size[0] + columns], corners[..., 1].mean(axis=1), atol=0.05)
