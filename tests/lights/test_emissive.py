"""Objects that glow, and the tree that chooses among many lights."""

import numpy as np
import pytest
from scipy.stats import qmc
from support import (
    DOWN,
    UP,
    assert_agrees,
    assert_meters,
    assert_rays,
    even_directions,
    floor,
    glowing,
    level_square,
    matte,
    mesh,
    polygon_irradiance,
    readings,
    saved,
    scene_of,
    seen,
    settled,
    unit,
)

from raytracer.rendering.probes import estimate

PANEL = {"type": "rectangle", "position": [0, 1, 0], "normal": [0, -1, 0], "material": glowing()}
PLACES = [(0, 0, 0), (0.3, 0.9, -0.2), (2, -3, 1)]
UNDER_PANEL = np.array([polygon_irradiance(level_square(1, 1), place, UP) for place in PLACES])
ONE_SIDE = polygon_irradiance(level_square(1, 1), (0, 0, 0), UP)


def grid_lamp(cells):
    x, z = np.meshgrid(*[np.linspace(-0.5, 0.5, cells + 1)] * 2)
    index = np.arange(x.size).reshape(x.shape)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    faces = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    return mesh(np.stack([x, 0 * x + 1, z], axis=-1).reshape(-1, 3), faces, material=glowing())


SQUARE = grid_lamp(1)
PANELS = {
    "rectangle": PANEL,
    "mirrored rectangle": PANEL | {"transform": [{"scale": [-1, 1, 1]}]},
    "rectangle mirrored across its plane": PANEL
    | {"position": [0, -1, 0], "normal": [0, 1, 0], "transform": [{"scale": [1, -1, 1]}]},
    "tessellated rectangle": PANEL | {"tessellation": [5, 3]},
    "mesh": SQUARE,
    "mirrored mesh": SQUARE | {"scale": [-1, 1, 1]},
    "mesh with collapsed faces": SQUARE | {"faces": [[0, 0, 1], *SQUARE["faces"], [2, 2, 2]]},
    "box": {"type": "box", "position": [0, 1.00001, 0], "size": [1, 2e-5, 1], "material": glowing()},
}


@pytest.mark.parametrize("name", PANELS)
def test_a_glowing_square_however_it_is_made(name):
    scene = scene_of([], [PANELS[name]])
    assert_meters(scene, PLACES, UP, UNDER_PANEL, light_samples=8)
    assert seen(scene, (0.1, 0, 0.2), UP) == pytest.approx(1)
    if name != "box":
        assert not readings(scene, (0, 2, 0), DOWN, samples=64).any()
        assert not seen(scene, (0.1, 2, 0.2), DOWN).any()


@pytest.mark.parametrize("tilt", [0, 27])
@pytest.mark.parametrize("ceiling", [{"type": "plane"}, {"type": "rectangle", "size": [30, 30]}], ids=str)
@pytest.mark.parametrize("name", ["rectangle", "mesh", "disk", "light", "textured"])
def test_a_lamp_flush_in_its_ceiling(name, ceiling, tilt):
    turn = {"transform": [{"rotate_z": tilt}]}
    up = np.array([-np.sin(np.radians(tilt)), np.cos(np.radians(tilt)), 0])
    lamp = PANELS.get(name, PANEL) | turn
    lamp |= {"type": "disk"} if name == "disk" else {}
    if name == "textured":
        lamp["material"] = glowing({"checker": [1, 1]})
    light = {"type": "rectangle", "position": up.tolist(), "look_at": [0, 0, 0], "radiance": 1}
    objects = [ceiling | {"position": [0, 1, 0], "material": matte()} | turn]
    scene = scene_of([light], objects) if name == "light" else scene_of([], [*objects, lamp])
    assert_meters(scene, (0, 0, 0), up, np.pi / 2 if name == "disk" else ONE_SIDE, light_samples=8)
    directions = up + np.random.default_rng(1).uniform(-0.2, 0.2, (300, 3))
    assert seen(scene, np.zeros((300, 3)), directions) == pytest.approx(1, rel=1e-4)


def test_noise_does_not_depend_on_tessellation():
    def spread(cells):
        scene = scene_of([], [grid_lamp(cells)])
        assert_meters(scene, PLACES, UP, UNDER_PANEL, light_samples=8)
        return estimate(scene, (1, -1, 0.5), UP, samples=16, light_samples=4, replicates=400, threads=1)[..., 0].std()

    assert 0.5 < spread(100) / spread(1) < 2


SOLIDS = {
    "sphere": ({"type": "sphere", "radius": 0.5}, np.pi),
    "spheroid": (
        {"type": "sphere", "radius": 0.3, "transform": [{"scale": [2, 1, 1]}, {"rotate_z": 30}]},
        0.09 * 2 * np.pi * (1 + 2 * np.arcsin(0.75**0.5) / 0.75**0.5),
    ),
    "disk": ({"type": "disk", "radius": 0.5, "normal": [1, 2, 3]}, np.pi / 4),
    "mirrored ellipse": ({"type": "disk", "radius": 0.3, "transform": [{"scale": [-2, 1, 1]}]}, np.pi * 0.18),
    "cylinder": ({"type": "cylinder", "from": [0, -0.3, -0.4], "to": [0, 0.3, 0.4], "radius": 0.2}, np.pi * 0.48),
    "box": ({"type": "box", "size": [1, 0.5, 0.2], "rotate": [10, 20, 30]}, 1.6),
    "sheared rectangle": ({"type": "rectangle", "transform": [{"rotate_y": 30}, {"scale": [0.5, 1, 1.2]}]}, 0.6),
}


@pytest.mark.parametrize("name", SOLIDS)
def test_flux_is_pi_times_radiance_times_area(name):
    thing, area = SOLIDS[name]
    outwards, scene = even_directions(2000), scene_of([], [thing | {"material": glowing(2)}])
    for radius in (0.8, 3):
        values = estimate(scene, radius * outwards, -outwards, replicates=16, light_samples=32, threads=1)
        totals = values.mean(axis=0) * 4 * np.pi * radius**2
        assert_agrees(totals.mean(axis=0), totals.std(axis=0, ddof=1) / 4, 2 * np.pi * area, slack=5e-4)


@pytest.mark.parametrize("name", SOLIDS)
def test_highlights_of_a_solid_match_what_rays_see_of_it(name):
    lamp, exponent = SOLIDS[name][0] | {"material": glowing()}, 60
    u, v = qmc.Sobol(2, seed=3).random_base2(16).T
    cosine = u ** (1 / (exponent + 1))
    sine = np.sqrt(1 - cosine**2)
    lobe = np.column_stack([sine * np.cos(2 * np.pi * v), -cosine, sine * np.sin(2 * np.pi * v)])
    exact = (seen(scene_of([], [lamp]), np.tile((0.2, 1, 0.1), (len(u), 1)), lobe)[:, 0] * cosine).mean()
    glossy = floor({"type": "phong", "diffuse": 0, "specular": 1, "exponent": exponent}, position=[0, 1, 0])
    exact *= (exponent + 2) / (exponent + 1)
    assert_rays(scene_of([], [lamp, glossy]), (0.2, 0.9, 0.1), UP, exact, slack=2e-3, light_samples=8)


@pytest.mark.parametrize("size", [1e-2, 1e-3, 1e-4, 1e-5])
@pytest.mark.parametrize(
    ("thing", "area"),
    [
        ({"type": "box"}, 1),
        ({"type": "sphere"}, np.pi),
        ({"type": "cylinder", "from": [0, 0, 0], "to": [0, 1, 0], "radius": 1}, np.pi),
        ({"type": "cylinder", "from": [0, 0, 0], "to": [1, 0, 0], "radius": 1}, 2),
    ],
    ids=str,
)
def test_tiny_glowing_objects(thing, area, size):
    lamp = thing | {"material": glowing(size**-2), "transform": [{"scale": size}, {"translate": [0, 10, 0]}]}
    assert_meters(scene_of([], [lamp]), (0, 0, 0), UP, area / 100, slack=2e-3, light_samples=16)


def test_an_endless_glowing_plane():
    scene = scene_of([], [floor(glowing(2), position=[0, 1, 0], normal=[0, -1, 0])])
    normals = unit([UP, (1, 0, 0), (1, 1, 0)])
    assert_meters(scene, np.zeros((3, 3)), normals, np.pi * (1 + normals[:, 1]), light_samples=8)
    assert not readings(scene, (0, 2, 0), DOWN, samples=16).any()


@pytest.mark.parametrize("shadows", [True, False])
@pytest.mark.parametrize("paint", ["checker", "image"])
@pytest.mark.parametrize("name", ["rectangle", "mesh"])
def test_a_textured_emitter(tmp_path, name, paint, shadows):
    """Its half towards −X is red, and the other blue. With shadows off, a blocker changes nothing."""
    pixels = np.repeat([[(2, 0, 0), (0, 0, 1)]], 200, axis=1)
    texture = {"texture": saved(tmp_path, pixels.astype(float)), "wrap": "clamp"}
    checker = {"checker": [[2, 0, 0], [0, 0, 1]], "scale": [1, 0.4]}
    lamp = PANELS[name] | {"material": glowing(checker if paint == "checker" else texture)}
    lamp |= {"uvs": [[0, 0], [1, 0], [0, 1], [1, 1]]} if name == "mesh" else {}
    blockers = [] if shadows else [{"type": "disk", "position": [0.3, 0.95, -0.2], "radius": 0.05}]
    halves = [level_square(1, 1) * (0.5, 1, 1) + (x, 0, 0) for x in (-0.25, 0.25)]
    red, blue = ([polygon_irradiance(half, place, UP) for place in PLACES] for half in halves)
    exact = np.column_stack([red, np.zeros(3), blue]) * (2, 0, 1)
    assert_meters(scene_of([], [lamp, *blockers]), PLACES, UP, exact, light_samples=8, shadows=shadows)


def test_a_glowing_room_is_pi_everywhere_inside():
    corners = [[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
    faces = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]]
    scene = scene_of([], [mesh(corners, faces, material=glowing())])
    assert_meters(scene, [(0, 0, 0), (0.99, 0.99, 0.5), (0.2, -1, 0), (0.999, -1, 0)], UP, np.pi, light_samples=8)


def mixed_lights(count, seed):
    """Lights of four kinds that face every way, and a function for their irradiance, from small sums of points."""
    random = np.random.default_rng(seed)
    centres, axes = random.uniform((-4, 0.5, -4), (4, 3, 4), (count, 3)), unit(random.normal(size=(count, 3)))
    colours = random.random((count, 3)) * random.lognormal(0, 1, (count, 1))
    kinds, lights = np.arange(count) % 4, []
    for kind, centre, axis, colour in zip(kinds, centres, axes, colours, strict=True):
        aim = {"position": centre.tolist(), "direction": axis.tolist()}
        ends = {"from": (centre - 0.005 * axis).tolist(), "to": (centre + 0.005 * axis).tolist()}
        shape = [
            {"type": "point", **aim},
            {"type": "spot", "angle": 50, "inner_angle": 20, **aim},
            {"type": "rectangle", "size": [0.01, 0.005], **aim},
            {"type": "tube", "radius": 1e-4, **ends},
        ][kind]
        lights.append(shape | {"color": colour.tolist()})

    def irradiance(position, normal):
        towards = unit(position - centres)
        cosine = (towards * axes).sum(axis=1)
        fade = np.interp(np.degrees(np.arccos(cosine)), [20, 50], [1, 0])
        pattern = np.choose(kinds, [1, fade, cosine.clip(0), np.sqrt(1 - cosine**2)])
        return pattern * (-towards @ unit(normal)).clip(0) / ((position - centres) ** 2).sum(axis=1) @ colours

    return lights, irradiance


@pytest.mark.parametrize(
    ("count", "settings"),
    [
        (9, {}),
        (37, {"light_samples": 1}),
        (37, {"sampler": "stratified"}),
        (37, {"sampler": "random"}),
        (2000, {"light_samples": 16}),
    ],
    ids=str,
)
def test_many_mixed_lights_add_up(count, settings):
    lights, irradiance = mixed_lights(count, seed=count)
    meters = [((0, 0, 0), UP), ((3, 0.2, -2), (-1, 0.3, 0.2)), ((30, -5, 0), (-1, 1, 0))]
    exact = [irradiance(np.array(position), normal) for position, normal in meters]
    assert_meters(scene_of(lights), *zip(*meters, strict=True), exact, 1e-3, **{"light_samples": 4} | settings)


def test_large_overlapping_lights_in_the_tree_add_up_as_they_do_alone():
    ends = {"from": [-2, 0.4, 0], "to": [2, 0.1, 1]}
    lights = [
        {"type": "rectangle", "position": [0, 1, 0], "size": [6, 2]},
        {"type": "rectangle", "position": [1, 0, 0], "direction": [-1, 0, 0], "size": [2, 2]},
        {"type": "disk", "position": [0, 0.5, 1], "direction": [0, 1, 0], "emission": "uniform"},
        {"type": "spot", "position": [0.5, 1, 0], "radius": 1, "angle": 15},
        {"type": "point", "position": [0, 1, -1], "direction": [0, 1, 0], "pattern": {0: 0, 90: 0, 180: 1}},
        {"type": "point", "position": [0, 1.5, 0], "falloff": "none", "intensity": 0.3},
        {"type": "sphere", "position": [-1, -0.1, 0], "radius": 0.7},
        {"type": "tube", "radius": 0.05, **ends},
        {"type": "line", **ends},
        {"type": "volume", "size": [3, 1, 2]},
        {"type": "polygon", "vertices": level_square(2, 1.5).tolist()},
        {"type": "directional", "direction": [1, -1, 0], "irradiance": 0.5},
        {"type": "environment", "radiance": 0.1},
    ]
    lights = [light | {"visible": False} for light in lights]
    ground = [floor({"type": "blinn", "diffuse": 0.4, "specular": 0.1, "exponent": 200})]
    ray = {"positions": (0, 0.01, 0.01), "directions": (0, -1, -1), "kind": "ray", "light_samples": 8}
    alone = np.array([settled(scene_of([light], ground), scale=0.05, **ray) for light in lights])
    means, errors = settled(scene_of(lights, ground), most_samples=2048, **ray)
    assert_agrees(means, np.sqrt(errors**2 + (alone[:, 1] ** 2).sum(axis=0)), alone[:, 0].sum(axis=0))


def test_rays_find_each_of_many_lights():
    centres = [(x, 1, z) for x in range(7) for z in range(7)]
    lights = [{"type": "disk", "position": list(c), "radius": 0.3, "radiance": i + 1} for i, c in enumerate(centres)]
    assert seen(scene_of(lights), np.multiply(centres, (1, 0, 1)), UP)[:, 0] == pytest.approx(np.arange(49) + 1, 1e-5)


@pytest.mark.parametrize("twin", [[0, 1, 2, 3], [3, 2, 1, 0]], ids=["the same way", "back to back"])
def test_a_doubled_face_shines_once(twin):
    scene = scene_of([], [mesh(level_square(1, 1), [[0, 1, 2, 3], twin], material=glowing())])
    assert_meters(scene, PLACES, UP, UNDER_PANEL, light_samples=8)
