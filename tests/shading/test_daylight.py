"""The sky through openings that the render finds for itself."""

import numpy as np
import pytest
from support import assert_agrees, matte, polygon_irradiance, saved, scene_of

import raytracer
from raytracer.rendering import lessons
from raytracer.rendering.probes import estimate
from raytracer.scene import frames

WINDOW = np.array([[1, 0.9, -0.3], [1, 1.3, -0.3], [1, 1.3, 0.3], [1, 0.9, 0.3]])
SKY = {"type": "environment"}
GROUND = {"type": "plane", "position": [0, -0.05, 0], "material": matte(0.6)}


def slab(low, high, turn, material):
    size, centre = np.subtract(high, low), np.add(low, high) / 2
    placed = [{"translate": centre.tolist()}, {"rotate_y": turn}]
    return {"type": "box", "size": size.tolist(), "transform": placed, "material": material}


def room(lights=(SKY,), turn=0, walls=None, more=(), **settings):
    """Two units each way, with `WINDOW` in a thin wall."""
    outer = 1.0001
    bounds = [([-1.1, -0.1, -1.1], [outer, 0, 1.1]), ([-1.1, 2, -1.1], [outer, 2.1, 1.1]), ([-1.1, 0, -1], [-1, 2, 1])]
    bounds += [([-1.1, 0, z], [outer, 2, z + 0.1]) for z in (-1.1, 1)]
    bounds += [([1, 0, -1], [outer, 0.9, 1]), ([1, 1.3, -1], [outer, 2, 1])]
    bounds += [([1, 0.9, z], [outer, 1.3, z + 0.7]) for z in (-1, 0.3)]
    objects = [slab(low, high, turn, walls or matte(0.5)) for low, high in bounds]
    camera = {"position": [0, 1.2, 0.2], "look_at": [-0.6, 0, -0.5], "fov": 70}
    return scene_of(lights, [*objects, *more], camera=camera, image={"width": 16, "height": 16}, render=settings)


@pytest.fixture
def found(monkeypatch):
    windows, find = [], lessons.find_windows
    monkeypatch.setattr(lessons, "find_windows", lambda visits: windows.append(find(visits)) or windows[-1])
    return windows


@pytest.mark.parametrize("turn", [0, 33])
def test_the_window_is_found_however_the_room_is_turned(found, turn):
    raytracer.render(room(turn=turn), samples=2048)
    (windows,) = found
    assert len(windows.centres) == 1 and windows.stray_share < 0.02
    assert sorted(windows.halves[0] / windows.halves.max()) == pytest.approx([2 / 3, 1], abs=0.06)
    assert windows.outwards[0] == pytest.approx(frames.rotation(1, turn)[:3, 0], abs=1e-3)


def test_nothing_is_looked_for_outdoors(found):
    ground = scene_of([SKY], [{"type": "plane"}], camera={"position": [0, 2, 2]}, image={"width": 16, "height": 16})
    raytracer.render(ground, samples=256, bounces=2)
    assert not found


def lux(scene, places, normals, **settings):
    values = estimate(scene, places, normals, replicates=32, **{"samples": 1024, "light_samples": 4} | settings)
    return values.mean(axis=1), values.std(axis=1, ddof=1) / 32**0.5


def test_meters_read_the_windows_form_factor_with_far_less_noise():
    places = np.array([[0, 0.1, 0], [-0.8, 0.5, 0.7], [0.9, 0.8, 0.1]])
    means, errors = lux(room(), places, [0, 1, 0], samples=4096)
    assert_agrees(means, errors, [polygon_irradiance(WINDOW, place, [0, 1, 0]) for place in places], slack=1e-3)
    assert (errors < lux(room(), places, [0, 1, 0], samples=4096, light_sampling="area")[1] / 4)[:2].all()


def test_light_that_passes_through_no_opening_still_counts(monkeypatch):
    find = lessons.find_windows

    def halved(visits):
        windows = find(visits)
        return lessons.replace(windows, halves=windows.halves / 2)

    monkeypatch.setattr(lessons, "find_windows", halved)
    place = [0.6, 0.7, 0]
    means, errors = lux(room(), [place], [0, 1, 0], samples=8192, light_samples=16)
    assert_agrees(means, errors, [polygon_irradiance(WINDOW, place, [0, 1, 0])], slack=1e-3)


def test_a_sky_with_a_bright_spot_lights_a_glossy_room_as_it_does_without_openings(tmp_path):
    sky = np.random.default_rng(0).uniform(0.5, 1, (8, 16, 3))
    sky[2, [3, 4, 11, 12]] = 8
    scene = room([SKY | {"file": saved(tmp_path, sky)}], walls={"type": "ggx", "roughness": 0.4, "specular": 0.2})
    rays = {"kind": "ray", "light_samples": 32}
    origins, directions = [[-0.5, 0.6, 0], [0, 1, 0]], [[1, -1, 0], [-1, 0, 0.2]]
    means, errors = lux(scene, origins, directions, **rays)
    exact, exact_errors = lux(scene, origins, directions, light_sampling="solid_angle", samples=4096, **rays)
    assert_agrees(means, np.hypot(errors, exact_errors), exact, slack=0, scale=exact.max())


def test_sunlight_that_bounces_in_from_endless_ground_agrees_with_plain_path_tracing():
    sun = {"type": "directional", "direction": [-1, -1, 0.1], "irradiance": 5}
    scene = room([SKY, sun], more=[GROUND], bounces=2)
    place, normal = [[0.8, 1.3, 0]], [1, -1, 0]
    means, errors = lux(scene, place, normal, samples=8192, light_samples=1)
    exact, exact_errors = lux(scene, place, normal, samples=32768, light_samples=1, share_bounces=False)
    assert_agrees(means, np.hypot(errors, exact_errors), exact, slack=0)


def test_a_far_object_on_endless_ground_makes_no_reading_indoors_wild():
    stone = {"type": "box", "position": [-3000, 0, 0], "size": 0.1}
    scene = room(more=[GROUND, stone], bounces=2)
    readings = estimate(scene, [0, 0.5, 0], [0, 1, 0], replicates=64, samples=8192)
    plain = estimate(scene, [0, 0.5, 0], [0, 1, 0], samples=1 << 16, share_bounces=False)
    assert readings == pytest.approx(plain.mean(), rel=0.1)


def test_a_thin_wall_bounces_as_much_sunlight_on_a_vast_site():
    sun = {"type": "directional", "direction": [-1, -1, 0.1], "irradiance": 5}
    terrain = {"type": "box", "position": [0, -0.6, 0], "size": [6000, 1, 6000], "material": matte(0.5)}
    scene = room([sun], turn=25, more=[terrain], bounces=2)
    means, errors = lux(scene, [[0, 1.5, 0]], [1, -1, 0], samples=1 << 15, light_samples=1)
    plain, plain_error = 0.1271, 1.2e-4  # with `share_bounces: false`
    assert_agrees(means, np.hypot(errors, plain_error), plain, slack=0)


@pytest.mark.thorough
def test_a_porch_that_only_far_ground_lights_agrees_with_plain_path_tracing():
    sun = {"type": "directional", "direction": [0, -1, 0]}
    tar = {"type": "disk", "position": [0, -0.04, 0], "radius": 7, "material": matte(0)}
    sand = tar | {"position": [0, -0.05, 0], "radius": 12, "material": matte(0.8)}
    bounds = [([-1.1, 0, -1], [-1, 2, 1]), ([-1.1, 2, -1.1], [1, 2.1, 1.1])]
    bounds += [([-1.1, 0, z], [1, 2, z + 0.1]) for z in (-1.1, 1)]
    porch = [slab(low, high, 0, matte(0.8)) for low, high in bounds]
    scene = scene_of([sun], [sand, tar, *porch], render={"bounces": 2})
    means, errors = lux(scene, [[0.7, 1.2, 0]], [-1, 0, 0], samples=1 << 17, light_samples=1)
    plain, plain_error = 0.006176, 3e-6  # from 2²⁹ paths with `share_bounces: false`
    assert_agrees(means, np.hypot(errors, plain_error), plain, slack=0)


def test_a_lone_meter_finds_the_window(found):
    lux(room(), [[0, 0.5, 0]], [0, 1, 0], samples=4096)
    assert found[0] is not None
