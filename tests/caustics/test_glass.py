"""Glass within glass, meshes wound any way, and glass that keeps its energy."""

import itertools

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
    mesh,
    picture,
    saved,
    scene_of,
    settled,
)

GLASS = {"type": "glass"}
SKY = {"type": "environment"}
SUN = {"type": "directional", "direction": DOWN}
CORNERS = np.array(list(itertools.product((-1, 1), repeat=3))) * (20, 0.1, 20) + (0, 1, 0)
OUTWARDS = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])


def through(*indices):
    """The share that passes parallel faces head-on, with all reflections between them (Stokes)."""
    reflectances = [((a - b) / (a + b)) ** 2 for a, b in itertools.pairwise(indices)]
    return 1 / (1 + sum(each / (1 - each) for each in reflectances))


def layer(low, high, ior, side=40, **more):
    box = {"type": "box", "position": [0, (low + high) / 2, 0], "size": [side, high - low, side]}
    return box | {"material": GLASS | {"ior": ior} | more}


def assert_passes(objects, share):
    assert_meters(scene_of([SUN], objects), (0.1, 0, 0.2), UP, share, slack=1e-3)
    assert_rays(scene_of([], [*objects, floor(glowing())]), (0.1, 5, 0.2), DOWN, share, samples=1024)


@pytest.mark.parametrize("flipped", [[], range(6), [2], [0, 3, 5]], ids=["outwards", "inwards", "one face", "half"])
def test_a_closed_mesh_is_solid_whichever_way_it_is_wound(flipped):
    faces = OUTWARDS.copy()
    faces[flipped] = faces[flipped, ::-1]
    scene = scene_of([], [mesh(CORNERS, faces, material=GLASS), floor(glowing())])
    # Aslant, where glass that was taken for air would reflect everything.
    assert_rays(scene, (0, 2, 0), (np.sin(1.0), -np.cos(1.0), 0), slab_transmittance(1.0), samples=4096)


def slab_transmittance(angle):
    refracted = np.arcsin(np.sin(angle) / 1.5)
    difference, total = angle - refracted, angle + refracted
    reflectance = ((np.sin(difference) / np.sin(total)) ** 2 + (np.tan(difference) / np.tan(total)) ** 2) / 2
    return (1 - reflectance) / (1 + reflectance)


@pytest.mark.parametrize(
    ("objects", "indices"),
    [
        ([layer(1, 2, 1.5), layer(1.3, 1.6, 2.5, 30)], (1, 1.5, 2.5, 1.5, 1)),
        ([layer(1.3, 1.6, 1, 30), layer(1, 2, 1.5)], (1, 1.5, 1, 1.5, 1)),
        ([layer(1, 2, 1.5), layer(1.5, 2.3, 2.5, 30)], (1, 2.5, 1.5, 1)),
        ([layer(1, 2, 1.5), layer(1.2, 2, 1, 30), layer(1.2, 1.7, 2.5, 30)], (1, 2.5, 1.5, 1)),
    ],
    ids=["core", "hollow, listed first", "overlap", "open tank with a filling"],
)
def test_the_smallest_solid_fills_the_space(objects, indices):
    assert_passes(objects, through(*indices))


def test_one_mesh_with_an_inner_shell_is_hollow():
    inner = (CORNERS - (0, 1, 0)) * 0.5 + (0, 1, 0)
    hollow = mesh([*CORNERS, *inner], [*OUTWARDS, *OUTWARDS + 8], material=GLASS)
    assert_passes([hollow], through(1, 1.5, 1, 1.5, 1))


@pytest.mark.parametrize(
    "water", [layer(-3, 1, 1.33), floor(GLASS | {"ior": 1.33}, position=[0, 1, 0])], ids=["box", "plane"]
)
def test_a_camera_under_water_sees_no_ball_of_that_water(water):
    ball = {"type": "sphere", "position": [0, -1, 0], "radius": 0.4, "material": GLASS | {"ior": 1.33}}
    checks = floor(glowing({"checker": [0, 1], "scale": 3}), position=[0, -2, 0])
    view = {
        "camera": {"position": [0.05, 0, 0.02], "look_at": [0, -1, 0], "up": [0, 0, 1]},
        "image": {"width": 8, "height": 8},
    }
    with_ball, without = (
        picture(scene_of([], [water, checks, *more], **view), adaptive=False) for more in ([ball], [])
    )
    assert without.std() > 0.1
    assert with_ball == pytest.approx(without, abs=1e-5)


def test_a_meter_under_water_reads_what_the_surface_passes():
    assert_meters(scene_of([SUN], [floor(GLASS | {"ior": 1.33}, position=[0, 1, 0])]), (0, 0, 0), UP, through(1, 1.33))


BALL = {"type": "sphere", "radius": 1}
COARSE = BALL | {"tessellation": [8, 4]}


@pytest.mark.parametrize(
    ("shape", "keys"),
    [
        (COARSE, {}),
        (COARSE | {"shading": "flat"}, {"ior": 2.4}),
        (COARSE, {"thin": True}),
        (COARSE, {"roughness": 0.4}),
        (BALL, {"roughness": 1}),
        (BALL, {"roughness": 0.6, "thin": True}),
        (BALL, {"bump_map": None}),
    ],
    ids=str,
)
def test_glass_vanishes_in_a_furnace_to_its_rim(shape, keys, tmp_path):
    if "bump_map" in keys:
        keys = {"bump_map": {"file": saved(tmp_path, np.random.default_rng(1).random((16, 16))), "strength": 3}}
    scene = scene_of([SKY], [shape | {"rotate": [20, 30, 0], "material": GLASS | keys}], **from_above(2.1, 24))
    assert picture(scene, 32) == pytest.approx(1, abs=2e-3)


def test_slightly_frosted_glass_passes_what_clear_glass_does():
    scene = scene_of([], [layer(1, 1.1, 1.5, roughness=0.04), floor(glowing())])
    assert_rays(scene, (0, 2, 0), (np.sin(1.0), -np.cos(1.0), 0), slab_transmittance(1.0), 2e-3, samples=4096)


@pytest.mark.parametrize("thin", [False, pytest.param(True, marks=pytest.mark.thorough)])
def test_sampling_a_lamp_through_frosted_glass_agrees_with_meeting_it(thin):
    """Facets sample a large panel. An endless plane of the same radiance is only met by their walk."""
    pane = floor(GLASS | {"roughness": 0.9, "thin": thin}, position=[0, 1, 0])
    panel = {"type": "rectangle", "position": [0, 0.99, 0], "direction": UP, "size": 60, "radiance": 1}
    met, error = settled(
        scene_of([], [pane, floor(glowing(), position=[0, 0.99, 0])]), (0, 2, 0), (1, -1, 0), kind="ray", samples=4096
    )
    sampled, other_error = settled(scene_of([panel], [pane]), (0, 2, 0), (1, -1, 0), kind="ray", samples=4096)
    assert_agrees(sampled, np.hypot(error, other_error), met)


def test_glass_that_is_nested_too_deep_is_ignored():
    balls = [BALL | {"radius": 1 - i / 20, "material": GLASS | {"ior": 1.1 + i / 10}} for i in range(9)]
    assert picture(scene_of([SKY], balls, **from_above(0.05, 4)), 16) == pytest.approx(1, abs=1e-3)


def test_a_lens_that_is_half_under_water_sees_the_mean_of_both_sides():
    camera = {"position": [0, 0, 0], "look_at": [0, 0, -1], "aperture": 0.2, "focus_distance": 2}
    scene = scene_of([SKY], [layer(-2, 0, 1.5, 6)], camera=camera, image={"width": 8, "height": 8})
    assert picture(scene, 64, adaptive=False).mean() == pytest.approx((1 + 1.5**2) / 2, rel=2e-3)


@pytest.mark.parametrize("heights", [[0], [0, 0.001]])
def test_a_meter_on_the_floor_of_a_pool_is_in_the_water(heights):
    scene = scene_of([SUN], [floor(), layer(0, 2, 1.33, 25)])
    places = [(0, height, 0) for height in heights]
    assert_meters(scene, places, UP, through(1, 1.33) / (1 - (1 - through(1, 1.33)) ** 2), slack=1e-3)


def test_a_tiny_far_bulb_passes_all_of_its_light():
    lamp = {"type": "point", "position": [0, 30, 0], "intensity": 900}
    bulb = BALL | {"position": [0, 30, 0], "radius": 0.0025, "material": GLASS}
    assert_meters(scene_of([lamp], [bulb]), (0, 0, 0), UP, 1, slack=5e-4)
