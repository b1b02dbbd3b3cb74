"""Strengths, patterns, falloff and units."""

import numpy as np
import pytest
from support import (
    DOWN,
    UP,
    assert_agrees,
    assert_meters,
    even_directions,
    floor,
    level_square,
    matte,
    polygon_irradiance,
    readings,
    saved,
    scene_of,
    seen,
    unit,
)

from raytracer.rendering.probes import estimate

AIM = {"position": [0.1, 0.2, -0.1], "direction": [0.3, -1, 0.5]}
ENDS = {"from": [-0.5, 0.1, 0.2], "to": [0.4, -0.2, 0.3]}
PATTERN = {0: 1, 30: 0.8, 60: 0.1, 120: 0.3, 150: 0}
LIGHTS = {
    "point": {"type": "point"},
    "patterned point": {"type": "point", "pattern": PATTERN, **AIM},
    "spot": {"type": "spot", "angle": 50, **AIM},
    "fading spot": {"type": "spot", "angle": 60, "inner_angle": 20, "exponent": 3, **AIM},
    "wide spot": {"type": "spot", "angle": 130, "inner_angle": 100, **AIM},
    "spot with a radius": {"type": "spot", "angle": 60, "inner_angle": 30, "radius": 0.4, **AIM},
    "rectangle": {"type": "rectangle", "size": [1, 0.4], **AIM},
    "uniform rectangle": {"type": "rectangle", "emission": "uniform", **AIM},
    "patterned rectangle": {"type": "rectangle", "pattern": PATTERN, **AIM},
    "grid of points": {"type": "rectangle", "points": [3, 2], **AIM},
    "disk": {"type": "disk", **AIM},
    "uniform disk": {"type": "disk", "emission": "uniform", **AIM},
    "polygon": {"type": "polygon", "vertices": [[0, 0, 0], [0.6, 0, 0], [0.2, 0.1, 0.1], [0, 0.5, 0.5]]},
    "sphere": {"type": "sphere"},
    "sphere of points": {"type": "sphere", "points": [6, 5]},
    "tube": {"type": "tube", "radius": 0.1, **ENDS},
    "tube of points": {"type": "tube", "radius": 0.1, "points": [3, 5], **ENDS},
    "line": {"type": "line", **ENDS},
    "line of points": {"type": "line", "points": 3, **ENDS},
    "box": {"type": "volume", "size": [0.3, 1, 0.6]},
    "box of points": {"type": "volume", "size": [0.3, 1, 0.6], "points": [1, 3, 2]},
    "ball": {"type": "volume", "shape": "sphere"},
    "cylinder": {"type": "volume", "shape": "cylinder", "radius": 0.2, **ENDS},
}


def assert_flux(light, flux, count=4000, slack=1e-3):
    outwards = even_directions(count)
    values = estimate(scene_of([light]), 1.5 * outwards, -outwards, replicates=16, light_samples=4, threads=1)
    totals = values.mean(axis=0) * 4 * np.pi * 1.5**2
    assert_agrees(totals.mean(axis=0), totals.std(axis=0, ddof=1) / 4, flux, slack)


@pytest.mark.parametrize("name", LIGHTS)
def test_flux_through_a_sphere_is_the_power(name):
    assert_flux(LIGHTS[name] | {"power": 7}, 7, count=20_000 if name == "spot" else 6000, slack=2e-3)


@pytest.mark.parametrize(
    ("file", "lumens"),
    [
        ("2002_quadrant_192lamps", 9217.18),
        ("2002_full360", 13359.57),
        ("2002_bilateral_latin1", 5821.76),
        ("2002_axial", 531.98),
    ],
)
def test_flux_of_real_luminaires(shared_data, file, lumens):
    light = {"type": "point", "ies": str(shared_data / "luminaires" / f"{file}.ies"), **AIM}
    assert_flux(light, lumens, count=20_000, slack=5e-3)


def candela(gamma, plane):
    """A lamp with the symmetry of a quadrant."""
    return (100 + 60 * np.cos(np.radians(2 * plane)) * np.sin(np.radians(gamma))) * (1 - gamma / 180)


def ies_file(folder, last_plane, intensity=candela):
    gammas, planes = np.arange(0, 181, 5), np.arange(0, last_plane + 1, 5)
    numbers = [1, -1, 1, len(gammas), len(planes), 1, 2, 0, 0, 0, 1, 1, 10, *gammas, *planes]
    numbers += intensity(gammas, planes[:, None]).ravel().tolist()
    path = folder / f"to_{last_plane}.ies"
    path.write_text("IESNA:LM-63-2002\nTILT=NONE\n" + "\n".join(map(str, numbers)) + "\n")
    return str(path)


@pytest.mark.parametrize("shape", ["point", "rectangle", "disk"])
def test_power_rescales_a_luminaire(tmp_path, shape):
    assert_flux({"type": shape, "ies": ies_file(tmp_path, 90), "power": 7, **AIM}, 7, slack=2e-3)


@pytest.mark.parametrize("last_plane", [90, 180, 360])
@pytest.mark.parametrize("direction", [DOWN, (1, 0, 0), (0.3, 0.4, -1)])
def test_partial_tables_agree_and_turn_with_the_lamp(tmp_path, last_plane, direction):
    nadir, outwards = unit(direction), even_directions(300)
    x = np.array([1, 0, 0]) if direction == DOWN else unit(np.cross(UP, nadir))
    planes = np.degrees(np.arctan2(outwards @ np.cross(nadir, x), outwards @ x))
    scene = scene_of([{"type": "point", "ies": ies_file(tmp_path, last_plane), "direction": list(direction)}])
    exact = candela(np.degrees(np.arccos(outwards @ nadir)), planes)
    assert readings(scene, outwards, -outwards)[:, 0] == pytest.approx(exact, abs=0.3)


def test_c_planes_run_anticlockwise_seen_from_above(tmp_path):
    file = ies_file(tmp_path, 360, lambda gamma, plane: 2 + np.sin(np.radians(plane)) * np.sin(np.radians(gamma)))
    places = np.array([(1, 0, 0), (0, 0, -1), (-1, 0, 0), (0, 0, 1)])
    assert readings(scene_of([{"type": "point", "ies": file}]), places, -places)[:, 0] == pytest.approx([2, 3, 2, 1])


def test_ten_watts_one_metre_above_white():
    scene = scene_of([{"type": "point", "position": [0, 1, 0], "power": 10}], [floor()])
    assert seen(scene, (0, 0.5, 0)) == pytest.approx(0.253303, rel=1e-5)


@pytest.mark.parametrize(("side", "exact"), [(2, 0.435210), (1, 0.752275), (0.1, 0.996678)])
def test_intensity_is_that_of_the_far_field(side, exact):
    scene = scene_of([{"type": "rectangle", "position": [0, 1, 0], "size": [side, side]}])
    assert_meters(scene, (0, 0, 0), UP, exact, slack=1e-5, light_samples=64)


def test_no_step_where_the_sampling_method_changes():
    heights = np.geomspace(0.01, 3000, 60)
    exact = [polygon_irradiance(level_square(1, 0), (0.2, -height, 0.1), UP) for height in heights]
    places = [(0.2, -height, 0.1) for height in heights]
    for light in ({"type": "rectangle"}, {"type": "polygon", "vertices": level_square(1, 0).tolist()}):
        for method in ("auto", "solid_angle"):
            assert_meters(scene_of([light]), places, UP, exact, 1e-4, light_samples=16, light_sampling=method)


@pytest.mark.parametrize(("shade", "exact"), [([], np.pi / 2), ([0.5], 0.942478)])
def test_a_shadow_hides_particular_sources(shade, exact):
    blockers = [{"type": "disk", "position": [0, height, 0], "radius": height / 2} for height in shade]
    scene = scene_of([{"type": "disk", "position": [0, 1, 0], "radius": 1, "radiance": 1}], blockers)
    assert_meters(scene, (0, 0, 0), UP, exact, light_samples=16)


@pytest.mark.parametrize("surface", ["plane", "rectangle", "disk"])
def test_meters_on_a_surface_see_a_point_light(surface):
    normal = unit((0.3, 1, 0.2))
    places = np.cross(normal, np.random.default_rng(1).uniform(-0.2, 0.2, (200, 3)))
    scene = scene_of([{"type": "point", "position": normal.tolist()}], [{"type": surface, "normal": normal.tolist()}])
    exact = np.linalg.norm(places - normal, axis=1) ** -3
    assert readings(scene, places, normal)[:, 0] == pytest.approx(exact, rel=1e-4)


def test_spot_fades_linearly_in_angle():
    angles = np.array([0, 10, 25, 39, 41, 100])
    outwards = np.column_stack([np.sin(np.radians(angles)), -np.cos(np.radians(angles)), 0 * angles])
    exact = np.interp(angles, [20, 40], [1, 0]) * outwards[:, 1] ** 2
    scene = scene_of([{"type": "spot", "angle": 40, "inner_angle": 20, "exponent": 2}])
    assert readings(scene, outwards, -outwards)[:, 0] == pytest.approx(exact, abs=1e-5)


@pytest.mark.parametrize(("inner", "outer"), [(20, 40), (0, 90), (0.1, 0.5)])
def test_gltfs_fade_is_the_square_of_a_ramp_in_the_cosine(inner, outer):
    angles = np.radians(outer * np.array([0, 0.1, 0.55, 0.7, 0.97, 1.03]))
    outwards = np.column_stack([np.sin(angles), -np.cos(angles), 0 * angles])
    top, edge = np.cos(np.radians([inner, outer]))
    flux = 2 * np.pi * (1 - top + (top - edge) / 3)
    exact = np.interp(np.cos(angles), [edge, top], [0, 1]) ** 2
    scene = scene_of([{"type": "spot", "angle": outer, "inner_angle": inner, "fade": "gltf", "power": flux}])
    assert readings(scene, outwards, -outwards)[:, 0] == pytest.approx(exact, abs=1e-4)


def panel_sum(position, normal, counts, term):
    """The mean of term(cosine at the source, distance) · cosine over cell centres of a 2 × 1 panel facing down."""
    x, z = np.meshgrid(*((np.arange(count) + 0.5) / count - 0.5 for count in counts))
    offsets = np.stack([2 * x, 0 * x, z], axis=-1) - position
    distance = np.linalg.norm(offsets, axis=-1)
    return (term(offsets[..., 1] / distance, distance) * (offsets @ unit(normal)).clip(0) / distance).mean()


PANELS = {
    "uniform": ({"emission": "uniform"}, lambda cosine, d: d**-2),
    "pattern": (
        {"pattern": PATTERN},
        lambda cosine, d: np.interp(np.degrees(np.arccos(cosine)), list(PATTERN), list(PATTERN.values())) / d**2,
    ),
    "no falloff": ({"falloff": "none"}, lambda cosine, d: cosine.clip(0)),
    "range": ({"falloff": {"range": 1.8}}, lambda cosine, d: cosine.clip(0) * (1 - d / 1.8).clip(0)),
    "cutoff": ({"falloff": {"cutoff": 1.8}}, lambda cosine, d: cosine.clip(0) * (1 - (d / 1.8) ** 4).clip(0) / d**2),
    "polynomial": (
        {"falloff": {"constant": 0.5, "linear": 2, "quadratic": 3}},
        lambda cosine, d: cosine.clip(0) / (0.5 + 2 * d + 3 * d * d),
    ),
}


@pytest.mark.parametrize("method", ["auto", "area", "solid_angle"])
@pytest.mark.parametrize("name", PANELS)
def test_a_panel_is_the_mean_of_its_point_sources(name, method):
    keys, term = PANELS[name]
    meters = [((0.2, -0.3, 0.1), UP), ((0.5, -1, 0.6), (-1, 1, 0)), ((0.1, 0.4, 0), DOWN), ((1.5, 0, 0), (-1, 0, 0))]
    exact = [panel_sum(*meter, (400, 200), term) for meter in meters]
    scene = scene_of([{"type": "rectangle", "size": [2, 1], **keys}])
    assert_meters(scene, *zip(*meters, strict=True), exact, light_samples=16, light_sampling=method)


@pytest.mark.parametrize("height", [0, 1e-6, 1e-5, 1e-4, 1e-3])
def test_a_wall_shadows_a_two_sided_panel_seen_edge_on(height):
    wall = {"type": "rectangle", "position": [1, 0, 0], "normal": [1, 0, 0], "size": [9, 9]}
    scene = scene_of([{"type": "disk", "emission": "uniform"}], [wall])
    assert not readings(scene, (4, height, 0), (-1, 0, 0), samples=16).any()


@pytest.mark.parametrize("counts", [(1, 1), (4, 3), (13, 9)])
def test_points_give_the_finite_sum(counts):
    scene = scene_of([{"type": "rectangle", "size": [2, 1], "points": list(counts)}])
    exact = panel_sum((0.3, -0.2, 0.1), UP, counts, lambda cosine, d: cosine / d**2)
    assert readings(scene, (0.3, -0.2, 0.1)) == pytest.approx(exact, rel=1e-5)


@pytest.mark.parametrize("method", ["auto", "area", "solid_angle"])
def test_a_screen_shines_its_picture(tmp_path, method):
    """Red at the top left, green at the top right, and blue along the bottom."""
    pixels = np.zeros((64, 64, 3))
    pixels[:32, :32, 0], pixels[:32, 32:, 1], pixels[32:, :, 2] = 1, 3, 0.5
    light = {"type": "rectangle", "direction": [0, 0, 1], "size": [2, 2], "radiance": 1}
    scene = scene_of([light | {"texture": saved(tmp_path, pixels)}])

    def patch(left, right, bottom, top):
        return [(left, bottom, 0), (right, bottom, 0), (right, top, 0), (left, top, 0)]

    places, patches = [(-0.4, 0.3, 0.5), (1, -1, 3)], [patch(-1, 0, 0, 1), patch(0, 1, 0, 1), patch(-1, 1, -1, 0)]
    exact = np.array([[polygon_irradiance(each, place, (0, 0, 1)) for each in patches] for place in places])
    assert_meters(scene, places, (0, 0, -1), exact * (1, 3, 0.5), 5e-4, light_sampling=method, light_samples=16)
    assert seen(scene, [(-0.5, 0.5, 1), (0.5, 0.5, 1), (0, -0.5, 1)], (0, 0, -1)) == pytest.approx(
        np.diag([1, 3, 0.5]), abs=1e-5
    )


@pytest.mark.parametrize(("name", "metres"), [("mm", 1e-3), ("cm", 1e-2), ("ft", 0.3048), ("in", 0.0254)])
@pytest.mark.parametrize(
    "keys",
    [
        {"intensity": 3},
        {"power": 3},
        {"radiance": 3},
        {"falloff": "none"},
        {"falloff": {"constant": 1, "linear": 2, "quadratic": 3}},
    ],
    ids=str,
)
def test_units_change_only_the_numbers_written(name, metres, keys):
    def lux(length, **more):
        light = {"type": "disk", "position": [0, 2 * length, 0], "radius": length / 2, **keys}
        lamp = {"type": "box", "position": [length, length, 0], "size": [length / 4] * 3}
        scene = scene_of([light], [lamp | {"material": matte(emissive=[0, 0, 5])}], **more)
        return readings(scene, (0, 0, 0), samples=256, light_samples=16)

    assert lux(1 / metres, unit=name) == pytest.approx(lux(1), rel=2e-3)


@pytest.mark.parametrize("diameter", [0, 1e-5, 0.53, 40, 120])
def test_the_sun_gives_its_irradiance_at_any_size(diameter):
    sun = {"type": "directional", "direction": [1, -2, 2], "irradiance": 5, "angular_diameter": diameter}
    normals = unit([(-1, 2, -2), (-1, 3, -2)])
    assert_meters(scene_of([sun]), np.zeros((2, 3)), normals, 5 * normals @ normals[0], light_samples=16)


def sky_directions(rows, columns):
    """The middles of the texels, and their solid angles."""
    down, turn = np.meshgrid((np.arange(rows) + 0.5) / rows, (np.arange(columns) + 0.5) / columns - 0.5, indexing="ij")
    ring = np.sin(np.pi * down)
    directions = np.stack([ring * np.sin(2 * np.pi * turn), np.cos(np.pi * down), -ring * np.cos(2 * np.pi * turn)], -1)
    return directions, ring * 2 * np.pi**2 / (rows * columns)


def sum_over_texels(pixels, normals):
    directions, solid_angles = sky_directions(*pixels.shape[:2])
    return np.array([np.tensordot((directions @ unit(each)).clip(0) * solid_angles, pixels, 2) for each in normals])


def test_environment_is_laid_out_as_documented_and_turns(tmp_path):
    file, directions = saved(tmp_path, 1 + sky_directions(128, 256)[0]), even_directions(100)
    assert seen(scene_of([{"type": "environment", "file": file}]), np.zeros((100, 3)), directions) == pytest.approx(
        1 + directions, abs=1e-3
    )
    turned = scene_of([{"type": "environment", "file": file, "rotate_y": 90, "radiance": 2}])
    assert seen(turned, (0, 0, 0), (0, 0, -1))[0] == pytest.approx([4, 2, 2], abs=1e-3)
    assert_meters(turned, (0, 0, 0), (0, 0, -1), [2 * np.pi * np.array([5 / 3, 1, 1])], light_samples=16)


@pytest.mark.parametrize("method", ["auto", "area"])
def test_environment_with_a_sun_and_black_patches(tmp_path, method):
    pixels = np.random.default_rng(5).random((64, 128, 3)) * (np.arange(128) // 8 % 2)[:, None]
    pixels[20, 0] = 3000, 2000, 1000
    normals = [UP, (0.3, 0.1, 1), (0, -1, -1)]
    scene = scene_of([{"type": "environment", "file": saved(tmp_path, pixels)}])
    exact = sum_over_texels(pixels, normals)
    assert_meters(scene, np.zeros((3, 3)), normals, exact, 1e-3, light_samples=16, light_sampling=method)


def test_a_plane_under_a_real_sunny_sky(shared_data):
    import OpenImageIO

    file = str(shared_data / "environments" / "noon_grass_1k.hdr")
    exact = sum_over_texels(OpenImageIO.ImageBuf(file).get_pixels(OpenImageIO.FLOAT)[..., :3], [UP]) / np.pi
    scene = scene_of([{"type": "environment", "file": file}], [floor()])
    assert_meters(scene, (0, 1, 0), DOWN, exact, kind="ray", light_samples=16)
    single = estimate(scene, (0, 1, 0), DOWN, kind="ray", replicates=4096, light_samples=16, threads=1)
    assert single.max() < 3 * exact.max()


def test_meters_under_a_diagonal_or_an_edge_of_a_polygon():
    random = np.random.default_rng(0)
    for _ in range(10):
        corners = level_square(1, 0.3) * random.uniform(0.3, 2, 3)
        shares = random.uniform(-0.9, 0.9, (4, 1))
        places = np.vstack([corners * shares, corners, corners + (np.roll(corners, 1, 0) - corners) * abs(shares)])
        places[:, 1] = 0
        exact = [polygon_irradiance(corners, place, UP) for place in places]
        scene = scene_of([{"type": "polygon", "vertices": corners.tolist(), "radiance": 1}])
        assert_meters(scene, places, UP, exact, light_samples=16)


@pytest.mark.parametrize(
    "light",
    [{"type": "sphere", "points": 1}, {"type": "tube", "from": [-1, 0, 0], "to": [1, 0, 0], "points": [8, 1]}],
    ids=lambda light: light["type"],
)
def test_one_point_around_a_round_light_shines_to_every_side(light):
    outwards = np.array([UP, DOWN, (0, 0, 1), (0, 0, -1)])
    assert readings(scene_of([light | {"intensity": 1e6}]), 1000 * outwards, -outwards) == pytest.approx(1, rel=2e-3)
