import json
import re

import numpy as np
import pytest

import raytracer
from raytracer.analysis.convergence import converge
from raytracer.errors import InputError
from raytracer.scene.loading import load_scene

PANEL = {"type": "rectangle", "position": [0, 1, 0]}
BELOW = [{"name": "below", "position": [0, 0, 0]}]
QUICK = {"max_samples": 256, "replicates": 16, "pictures": False}


@pytest.fixture(scope="module")
def penumbra(examples):
    return converge(load_scene(examples / "penumbra.yaml", {"image.width": 120, "image.height": 75}))


@pytest.mark.parametrize("light_sampling", ["area", "solid_angle"])
@pytest.mark.parametrize(
    ("sampler", "group", "steepest", "flattest"),
    [
        ("random", "unshadowed", -0.55, -0.45),
        ("random", "penumbra", -0.55, -0.45),
        ("stratified", "unshadowed", -1.06, -0.94),
        ("sobol", "unshadowed", -1.7, -1.3),
        ("stratified", "penumbra", -0.83, -0.67),
        ("sobol", "penumbra", -0.83, -0.67),
    ],
)
def test_slopes_follow_theory(penumbra, sampler, light_sampling, group, steepest, flattest):
    assert steepest <= penumbra.rate(sampler, light_sampling, group).slope.value <= flattest


def test_the_grid_is_the_midpoint_rule(penumbra):
    assert penumbra.rate("grid").slope.value == pytest.approx(-1, abs=0.05)


def test_probes_are_found_in_and_out_of_the_penumbra(penumbra):
    assert penumbra.passed
    assert {site.group for site in penumbra.sites} >= {"unshadowed", "penumbra"}
    assert {site.method for site in penumbra.sites} == {"closed form", "exact clipping"}
    assert penumbra.limits[0].slope.value == pytest.approx(2, abs=0.05)


def test_a_disk_is_a_point_beyond_five_diameters():
    # On its axis E = I/(d² + r²), which is 1% under I/d² where d = √99 r.
    result = converge({"lights": [{"type": "disk", "position": [0, 1, 0], "radius": 0.2}], "sensors": BELOW}, **QUICK)
    assert result.limits[0].distance == pytest.approx(0.2 * 99**0.5, rel=2e-3)


def test_a_tube_nears_its_point_in_first_order():
    tube = {"type": "tube", "from": [-0.1, 1, 0], "to": [0.1, 1, 0], "radius": 0.1}
    (limit,) = converge({"lights": [tube], "sensors": BELOW}, **QUICK).limits
    assert limit.slope.value == pytest.approx(limit.theory, abs=0.1)


def test_a_sphere_over_a_matte_surface_is_exact_but_not_over_a_glossy_one(examples):
    assert "equals its point source at every size" in str(converge(examples / "globe.yaml", light="globe", **QUICK))
    ball = {"name": "lamp", "type": "sphere", "position": [-2, 2.6, -0.5], "radius": 0.4}
    glossy = converge(load_scene(examples / "glossy-ball.yaml", {"lights.lamp": ball}), pixels=[(100, 300)], **QUICK)
    assert glossy.passed
    assert glossy.sites[0].method == "quadrature"
    assert not glossy.limits[0].is_exact


@pytest.mark.parametrize(
    ("light", "dimensions"),
    [({"type": "line", "from": [0, 1, 0], "to": [1, 1, 0]}, 1), ({"type": "volume", "position": [0.3, 2, 0.2]}, 3)],
)
def test_theory_follows_the_lights_dimension(light, dimensions):
    rate = converge({"lights": [light], "sensors": BELOW}).rate("stratified")
    assert rate.theory == -0.5 - 1 / dimensions
    assert rate.slope.value == pytest.approx(rate.theory, abs=0.12)


def test_without_an_exact_answer_it_says_so_and_uses_a_long_run():
    facets = {"name": "gem", "type": "sphere", "position": [0.1, 0.5, 0], "radius": 0.1, "tessellation": 5}
    result = converge({"lights": [PANEL], "objects": [facets], "sensors": BELOW}, **QUICK)
    assert result.passed
    assert "agrees with a long run" in result.headline()
    assert "No bias found" not in result.headline()
    assert "`gem` is tessellated" in str(result)
    assert np.isfinite(result.rate("random", group="penumbra").errors).all()


ROOF = {"type": "rectangle", "position": [0, 0.5, 0], "size": 2}


@pytest.mark.parametrize(
    ("scene", "options", "message"),
    [
        ({"lights": [{"type": "point"}, PANEL | {"scale": 0}]}, {}, "nothing to converge: every light is a point"),
        ({}, {}, "no lights"),
        ({"lights": [PANEL]}, {}, "anything that the camera sees"),
        ({"lights": [PANEL], "objects": [ROOF], "sensors": BELOW}, {}, r"\(below\).*full shadow"),
        ({"lights": [PANEL], "lighting": "classic"}, {}, "physical"),
        ({"lights": [PANEL]}, {"pixels": [(640, 0)]}, "outside the 640 × 480 image"),
        ({"lights": [PANEL | {"name": "key"}]}, {"light": "kye"}, "no light is named"),
    ],
)
def test_clear_messages(scene, options, message):
    with pytest.raises(InputError, match=message):
        converge(scene, **options)


def test_an_edge_along_the_lights_side_raises_no_false_alarm():
    # It hides 128.02 of 256 strata, so most runs of 16 scrambles all count 128, and show no spread.
    edge = {"type": "rectangle", "position": [1 - 0.01 / 256, 50, 0], "size": 2}
    scene = {"lights": [PANEL | {"position": [0, 100, 0]}], "objects": [edge], "sensors": BELOW}
    assert all(converge(scene, seed=seed, **QUICK).passed for seed in range(3))


def test_one_probe_in_full_shadow_is_named():
    sensors = [*BELOW, {"position": [3, 0, 0]}]
    result = converge({"lights": [PANEL], "objects": [ROOF], "sensors": sensors}, **QUICK)
    assert "`below` lies in full shadow" in str(result)


def test_the_exit_status_gives_the_verdict(command, examples, plant_bias, tmp_path):
    words = "converge", examples / "penumbra.yaml", "--pixel", "500,300", "--max-samples", 256, "--no-pictures"
    assert command(*words)[0] == 0
    written = {path.name for path in (tmp_path / "renders/penumbra-converge").iterdir()}
    assert written >= {"report.html", "samples.png", "samples.pdf", "samples.csv", "point-source.png", "bias.csv"}
    plant_bias(0.005)
    status, printed, _ = command(*words)
    assert status == 1
    assert "BIASED" in printed


def test_caustics_that_a_short_run_misses_are_not_called_bias():
    scene = {
        "render": {"bounces": 1},
        "lights": [{"type": "rectangle", "position": [0, 3, 0], "size": 0.2, "intensity": 20}],
        "objects": [
            {"type": "plane"},
            {"type": "sphere", "position": [0, 0.8, 0], "radius": 0.4, "material": {"type": "glass"}},
        ],
        "sensors": [{"position": [0.3, 0, 0]}],
    }
    assert raytracer.converge(scene, max_samples=64, pictures=False).passed is not False


def test_a_lamp_in_a_bowl_gets_no_verdict_from_few_samples(command, tmp_path):
    rim = [[0.3 * np.cos(turn), 1.9, 0.3 * np.sin(turn)] for turn in np.arange(8) * np.pi / 4]
    faces = [[8, side, (side + 1) % 8] for side in range(8)]
    scene = {
        "render": {"bounces": 1},
        "lights": [{"type": "disk", "position": [0, 1.9, 0], "direction": [0, 1, 0], "radius": 0.05}],
        "objects": [{"type": "mesh", "vertices": [*rim, [0, 2.05, 0]], "faces": faces, "material": {"type": "mirror"}}],
        "sensors": [{"name": "beam", "position": [0.1, 0.5, 0.05]}],
    }
    (tmp_path / "bowl.yaml").write_text(json.dumps(scene))
    status, printed, _ = command("converge", "bowl.yaml", "--max-samples", 64, "--replicates", 8)
    assert status == 3
    assert "Undecided: at `beam`" in printed
    assert "No bias found" not in printed


def test_the_samples_that_an_undecided_test_asks_for_decide_it(plant_bias):
    edge = {"type": "rectangle", "position": [0.93, 0.5, 0.2], "size": 2, "rotate": [0, 20, 0]}
    scene = {"lights": [PANEL], "objects": [edge], "sensors": BELOW}
    weak = converge(scene, max_samples=64, replicates=8, pictures=False)
    assert weak.passed is None
    enough = int(re.search(r"--max-samples (\d+)", weak.headline())[1])
    assert converge(scene, max_samples=enough, replicates=8, pictures=False).passed
    plant_bias(0.04)
    assert converge(scene, max_samples=enough, replicates=8, pictures=False).passed is False


def test_light_where_there_should_be_none_is_a_bias(plant, tmp_path):
    plant(lambda light: {"direction": (0, -1, 0)})
    result = converge({"lights": [PANEL | {"direction": [0, 1, 0]}], "sensors": BELOW}, **QUICK)
    assert result.passed is False
    assert "BIASED" in result.save(tmp_path).read_text(encoding="utf-8")


def test_a_blocked_sun_does_not_make_the_test_indoors_look_sharp():
    sun = {"type": "directional", "direction": [0, -1, 0], "irradiance": 1e4, "angular_diameter": 1}
    scene = {"lights": [PANEL, sun], "objects": [ROOF | {"position": [0, 2, 0]}], "sensors": BELOW}
    assert converge(scene, **QUICK).passed is None


def test_a_point_light_is_tested_where_its_light_is_reflected():
    mirror = {
        "type": "rectangle",
        "position": [1, 1, 0],
        "normal": [-1, 0, 0],
        "size": 2,
        "material": {"type": "mirror"},
    }
    scene = {"lights": [{"type": "point", "position": [0, 1, 0]}], "objects": [mirror], "sensors": BELOW}
    result = converge(scene, **QUICK)
    assert {rate.theory for rate in result.rates} == {-0.5}
    assert not result.limits
    with_size = converge(scene | {"lights": [PANEL]}, max_samples=64, replicates=8, pictures=False)
    assert with_size.limits[0].slope.value == pytest.approx(2, abs=0.05)
    assert "of the bare light" in str(with_size)


def test_the_whole_picture_converges_and_nears_that_of_the_point_source(penumbra):
    assert -0.85 < penumbra.picture.slope.value < -0.55
    assert (np.diff(penumbra.shrinking.rms) < 0).all()
    assert "a penumbra narrows without growing fainter" in str(penumbra)


@pytest.mark.parametrize(
    ("light", "near"),
    [
        (PANEL, 0),
        ({"type": "line", "from": [-1, 1, 0], "to": [1, 1, 0]}, -1),
        ({"type": "sphere", "position": [0, 2, 0]}, -2),
    ],
)
def test_irradiance_leaves_the_inverse_square_line_by_the_lights_shape(light, near):
    (curve,) = converge({"lights": [light], "sensors": BELOW}, **QUICK).distances
    assert curve.slopes[[0, -1]] == pytest.approx([near, -2], abs=0.05)
    assert curve.sampled == pytest.approx(curve.exact, rel=1e-3)
    assert curve.sampled[-1] == pytest.approx(curve.inverse_square[-1], rel=1e-3)


def test_a_slope_that_differs_from_theory_gets_a_reason():
    across_horizon = [{"position": [0, 0, 0], "normal": [1, 0.1, 0.4]}]
    result = converge({"lights": [PANEL | {"color": {"blackbody": 3000}}], "sensors": across_horizon}, **QUICK)
    assert re.search(r"Shallower than theory \(.*Sobol.*\): each sample also picks wavelengths", str(result))


def test_pixels_may_be_one_pair_or_an_array(examples):
    for pixels in (400, 240), np.array([[400, 240]]):
        assert [site.probe.name for site in converge(examples / "penumbra.yaml", pixels=pixels, **QUICK).sites] == [
            "pixel 400,240"
        ]
