"""That a meter's mean is unbiased, its error honest, and what is said about both true."""

import numpy as np
import pytest

from raytracer.analysis import sampling
from raytracer.analysis.measuring import measure
from raytracer.scene.loading import load_scene

PANEL = {"type": "rectangle", "position": [0, 3, 0], "intensity": 900}
POINT = {"type": "point", "position": [0, 3, 0], "intensity": 900}
FLOOR = {"type": "plane"}
PLATE = {"type": "box", "position": [0, 1, 0], "size": [0.8, 0.1, 0.8], "rotate": [0, 25, 0]}
MIRROR = {"type": "rectangle", "position": [1, 1.5, 0], "normal": [-1, 0, 0], "size": 3, "material": {"type": "mirror"}}
CENTRE = {"name": "centre", "position": [0, 0, 0]}


def at_one_spot(count, position, normal):
    return [{"position": position, "normal": normal, "size": [0, 0], "count": [count, 1]}]


def lit_patch(light, share_of_paths, meters):
    """Meters look down on a disk that few bounces find, and get 25 lux from a lamp beside it. Returns the truth too."""
    radius = np.sqrt(share_of_paths / (1 - share_of_paths))
    beside = {"type": "point", "position": [2, 0, 0], "intensity": 25 * 5**1.5}
    scene = {
        "render": {"bounces": 1, "share_bounces": False},  # virtual lights would find it at once
        "lights": [beside, light],
        "objects": [{"type": "disk", "radius": radius, "material": {"type": "lambertian", "diffuse": 0.5}}],
        "sensors": at_one_spot(meters, [0, 1, 0], [0, -1, 0]),
    }
    return load_scene(scene), 25 + 0.5 * 1e5 * share_of_paths


SUN = {"type": "directional", "direction": [0, -1, 0], "irradiance": 1e5}
# It gives the disk as much as the sun does, but no meter can tell that from where it is.
BEAM = {"type": "point", "position": [0, 0.9, 0], "intensity": 0.81e5, "pattern": {0: 1, 10: 1, 11: 0}}


def coverage(result, truth):
    low, high = result.interval(0.95)
    return (low[:, 1] <= truth) & (truth <= high[:, 1])


@pytest.mark.parametrize("light", [SUN, BEAM], ids=["sun", "beam"])
def test_225_meters_at_one_spot_average_to_the_truth(light):
    scene, truth = lit_patch(light, 2e-4, 225)
    result = measure(scene, error=0.2)
    error_of_mean = result.lux.std(ddof=1) / 15
    assert error_of_mean < (truth - 25) / 10
    assert result.lux.mean() == pytest.approx(truth, abs=4 * error_of_mean)
    assert coverage(result, truth).mean() >= 0.9


def test_225_meters_find_a_small_globe_in_a_mirror():
    globe = {"type": "sphere", "position": [0, 2, 0], "radius": 0.04, "intensity": 100}
    sensors = at_one_spot(225, [0, 0, 0], [0, 1, 0])
    result = measure({"render": {"bounces": 1}, "lights": [globe], "objects": [MIRROR], "sensors": sensors}, error=0.3)
    truth = 25 + 100 * 2 / 8**1.5
    assert result.lux.mean() == pytest.approx(truth, abs=4 * result.lux.std() / 15 + 2e-4 * truth)
    assert coverage(result, truth).mean() >= 0.9


def test_a_lone_meter_allows_for_light_that_it_has_not_found():
    scene, truth = lit_patch(SUN, 4e-5, 1)
    results = [measure(scene, seed=seed, time_limit=1e-9, exact=False) for seed in range(200)]
    assert np.mean([result.lux[0] < 25.01 for result in results]) > 0.2
    assert np.mean([coverage(result, truth) for result in results]) >= 0.9


def test_a_speck_that_hides_a_little_of_a_light_is_allowed_for():
    speck = {"type": "disk", "position": [0.1, 1.5, 0.05], "radius": 0.003}
    result = measure({"lights": [PANEL], "objects": [speck], "sensors": at_one_spot(200, [0, 0, 0], [0, 1, 0])})
    assert coverage(result, result.exact[:, 1]).mean() >= 0.9


def test_dim_meters_indoors_reach_the_aim_beside_one_outdoors():
    scene = {
        "lights": [PANEL, {"type": "directional", "direction": [0, -1, 0], "irradiance": 1e4}],
        "objects": [PLATE, {"type": "rectangle", "position": [0, 4, 0], "size": 6}],
        "sensors": [{"position": [0, 5, 0]}, {"from": [0.55, 0, 0.1], "to": [0.8, 0, 0.1], "count": 6}],
    }
    result = measure(scene)
    assert 1e-3 < result.lux[1] / result.lux[0] < 1e-2
    assert (result.lux_error <= 1e-3 * result.lux).all()
    assert (np.abs(result.irradiance - result.exact) <= 4.5 * result.standard_error).all()
    assert result.reached_aim.all()
    assert "short" not in result.headline()


def test_dim_meters_reach_the_aim_with_bounces():
    scene = {
        "render": {"bounces": 1},
        "lights": [{"type": "directional", "direction": [0, -1, 0], "irradiance": 1e4}],
        "objects": [{"type": "disk", "radius": 0.25, "material": {"type": "lambertian", "diffuse": 0.5}}],
        "sensors": [{"position": [0, 1, 0]}, {"position": [0, 1, 0], "normal": [0, -1, 0]}],
    }
    result = measure(scene)
    assert result.lux_error[1] <= 5e-3 * result.lux[1]
    assert result.lux[1] == pytest.approx(0.5e4 / 17, abs=4 * result.lux_error[1])


def test_the_headline_names_the_meter_that_is_furthest_from_the_aim():
    sensors = [{"position": [2, 0, 0]}, {"name": "edge", "position": [0.42, 0, 0.1]}]
    result = measure({"lights": [PANEL], "objects": [PLATE], "sensors": sensors}, time_limit=1e-9)
    assert result.reached_aim.tolist() == [True, False]
    assert result.relative_error[1] == pytest.approx(result.lux_error[1] / result.lux[1])
    assert "1 of 2 fell short" in result.headline()
    assert "The worst is `edge`" in result.headline()


def test_an_aim_under_the_rounding_is_given_up_and_named():
    result = measure({"lights": [PANEL], "sensors": [CENTRE]}, error=1e-8)
    assert not result.hit_time_limit
    assert "single precision" in result.headline()


def test_only_a_sum_has_no_error():
    scene = {"lights": [POINT, PANEL | {"points": 4}], "objects": [PLATE], "sensors": [{"position": [2, 0, 0]}]}
    result = measure(scene)
    assert not result.standard_error.any()
    assert "Nothing was sampled" in result.headline()


@pytest.mark.parametrize(
    "scene",
    [
        {"lights": [PANEL], "objects": [PLATE]},
        {"lights": [PANEL | {"position": [0, -3, 0], "direction": [0, 1, 0]}]},
        {"lights": [PANEL | {"direction": [0, 1, 0]}]},
        {"lights": [POINT], "objects": [PLATE], "render": {"bounces": 1}},
        {"lights": [POINT], "objects": [MIRROR]},
        {"lights": [POINT | {"color": {"blackbody": 3000}}]},
        {"lights": [{"type": "sphere", "position": [0, 3, 0]}]},
        {"objects": [{"type": "disk", "position": [0, 1, 0], "material": {"type": "lambertian", "emissive": 1}}]},
    ],
    ids=["umbra", "behind", "turned lamp", "bounces", "mirror", "spectral", "globe", "glowing"],
)
def test_whatever_was_sampled_has_an_error(scene):
    result = measure(scene | {"sensors": [CENTRE]}, exact=False)
    assert (result.standard_error > 0).all()
    assert result.lux_error[0] < 0.1
    assert not result.hit_time_limit


def test_dark_meters_take_little_work():
    roof = {"type": "rectangle", "position": [0, 1, 0], "size": 4}
    sensors = [{"position": [0, 2, 0]}, {"position": [0, 0, 0], "size": [1, 1], "count": [20, 20]}]
    result = measure({"render": {"bounces": 1}, "lights": [PANEL], "objects": [roof], "sensors": sensors})
    assert not result.lux[1:].any()
    assert result.samples[1:].max() <= 128
    assert result.reached_aim.all()


@pytest.mark.parametrize(
    ("scene", "cause", "would_bounce"),
    [
        ({"objects": [FLOOR]}, "has no lights", False),
        ({"lights": [POINT | {"position": [0, -3, 0]}]}, "facing away", False),
        ({"lights": [PANEL | {"direction": [0, 1, 0]}]}, "no light shines straight that way", False),
        ({"lights": [POINT], "objects": [{"type": "sphere", "position": [0, 3, 0]}]}, "in shadow", False),
        ({"lights": [POINT], "objects": [MIRROR | {"position": [0, 1, 0], "normal": [0, 1, 0]}]}, "mirrors", False),
        ({"lights": [POINT], "objects": [FLOOR, PLATE]}, "in shadow", True),
        ({"lights": [POINT | {"position": [0, -3, 0]}], "objects": [PLATE]}, "facing away", True),
    ],
)
def test_a_reading_of_0_comes_with_its_cause(scene, cause, would_bounce):
    (note,) = measure(scene | {"sensors": [CENTRE]}, exact=False).notes
    assert cause in note
    assert ("Only bounced light" in note) == would_bounce


def test_optics_are_found_in_the_scene_and_in_its_files(tmp_path):
    (tmp_path / "pane.mtl").write_text("newmtl clear\nillum 7\nNi 1.5\nd 0.1\n")
    (tmp_path / "pane.obj").write_text("mtllib pane.mtl\nusemtl clear\nv 0 1 0\nv 1 1 0\nv 0 1 1\nf 1 2 3\n")
    pane = {"type": "mesh", "file": str(tmp_path / "pane.obj")}

    def has_optics(*objects, **more):
        return sampling.has_optics(load_scene({"objects": list(objects), **more}))

    assert has_optics(FLOOR, MIRROR)
    assert has_optics(pane)
    assert not has_optics(pane | {"material": {"type": "lambertian"}})
    assert not has_optics(FLOOR, materials={"unused": {"type": "glass"}})
    assert not has_optics(MIRROR, render={"shadows": False})
    assert sampling.points_per_path(load_scene({"objects": [MIRROR]})) == 1
