import csv
import json

import numpy as np
import pytest

from raytracer.analysis.measuring import measure
from raytracer.errors import InputError
from raytracer.scene.loading import load_scene

SHADOWED = {
    "lights": [{"type": "rectangle", "position": [0, 3, 0], "intensity": 900, "color": [1, 0.5, 0.25]}],
    "objects": [
        {"type": "plane"},
        {"type": "box", "position": [0, 1, 0], "size": [0.8, 0.1, 0.8], "rotate": [0, 25, 0]},
    ],
    "sensors": [{"name": "row", "from": [0.5, 0, 0.1], "to": [0.8, 0, 0.1], "count": 10}],
}


def test_meters_reach_their_aim_and_agree_with_the_exact_value():
    result = measure(SHADOWED, error=1e-4)
    assert result.names[:2] == ["row[0]", "row[1]"]
    assert set(result.methods) == {"exact clipping"}
    assert 0 < result.standard_error.max() <= 1e-4 * result.irradiance.max()
    assert (np.abs(result.irradiance - result.exact) <= 4.5 * result.standard_error + 2e-5 * result.exact.max()).all()
    assert result.lux == pytest.approx(result.irradiance[:, 0] * (0.2126 + 0.7152 / 2 + 0.0722 / 4))
    assert "Direct light only" in str(result)


@pytest.mark.parametrize("turn", [25, 0])
def test_intervals_cover_the_truth_95_times_in_100(turn):
    """An edge along the light's side is the hard case: each scramble can only be one of two values."""
    row = {"from": [0.5, 0, 0.1], "to": [0.813, 0, 0.1], "count": 20}
    scene = load_scene(SHADOWED, {"objects.1.rotate": [0, turn, 0], "sensors": [row]})
    truth, covered = measure(scene).exact[:, 0], []
    for seed in range(50):
        low, high = measure(scene, seed=seed, error=1.5e-3, exact=False).interval(0.95)
        covered.append((low[:, 0] <= truth) & (truth <= high[:, 0]))
    assert 0.925 <= np.mean(covered) <= 0.99  # the standard error of 1,000 trials is 0.007
    assert np.mean(covered, axis=0).min() >= 0.82


def test_a_planted_bias_shows_against_the_exact_value(plant_bias):
    plant_bias(0.01)
    result = measure(SHADOWED)
    assert result.irradiance[-1] / result.exact[-1] == pytest.approx(1.01, abs=2e-3)


def test_bounces_are_counted_and_have_no_exact_value():
    wall = {"type": "sphere", "radius": 2, "material": {"type": "lambertian", "diffuse": 0.5}}
    scene = {"lights": [{"type": "point", "intensity": 4}], "objects": [wall], "sensors": [{"position": [0, -2, 0]}]}
    result = measure(scene | {"render": {"bounces": 2}}, error=1e-3)
    assert result.lux[0] == pytest.approx(1.75, abs=5 * result.lux_error[0] + 1e-4)
    assert result.to_dict()["sensors"][0]["exact"] is None
    assert "bounces has no closed form" in str(result)


def test_a_spectral_lamp_gives_its_candela_in_lux():
    lamp = {"type": "point", "position": [0, 2, 0], "intensity": 400, "color": {"blackbody": 2700}}
    result = measure({"lights": [lamp], "sensors": [{"position": [0, 0, 0]}]})
    assert result.lux[0] == pytest.approx(100, abs=5 * result.lux_error[0] + 0.02)
    assert result.irradiance == pytest.approx(result.exact, abs=5 * result.standard_error.max() + 0.02)
    assert result.exact[0, 0] > 3 * result.exact[0, 2]


def test_the_time_limit_is_reported():
    result = measure(SHADOWED, error=1e-9, time_limit=1e-9)
    assert result.hit_time_limit
    assert "time limit" in result.headline()
    assert result.irradiance.all()


@pytest.mark.parametrize(
    ("change", "message"), [({"sensors": []}, "no sensors"), ({"lighting": "classic"}, "physical")]
)
def test_scenes_that_cannot_be_measured(change, message):
    with pytest.raises(InputError, match=message):
        measure(SHADOWED | change)


def test_the_command_prints_json_and_csv_and_maps_a_grid(command, tmp_path):
    name = "=<i>$\\x$"
    grid = {"name": name, "position": [0, 0, 0], "size": [2, 1], "count": [3, 2]}
    lamp = {"type": "point", "position": [2 / 3, 1, -0.25], "intensity": 5}
    (tmp_path / "room.yaml").write_text(json.dumps({"lights": [lamp], "sensors": [grid]}))
    status, printed, _ = command("measure", "room.yaml", "--json")
    brightest = max(json.loads(printed)["sensors"], key=lambda meter: meter["lux"])
    assert (status, brightest["name"], brightest["exact"]) == (0, f"{name}[2,1]", pytest.approx([5] * 3))
    rows = list(csv.DictReader(command("measure", "room.yaml", "--csv")[1].splitlines()))
    assert (rows[-1]["name"], float(rows[-1]["lux"])) == (f"'{name}[2,1]", pytest.approx(5))
    assert not (tmp_path / "renders").exists()
    assert command("measure", "room.yaml")[0] == 0
    page = (tmp_path / "renders/room-measure/report.html").read_text(encoding="utf-8")
    assert "data:image/png" in page
    assert "<i>" not in page
    assert command("measure", "room.yaml", "-o", "room.yaml")[0] == 2
    assert command("measure", "room.yaml", "--error", "0.1")[0] == 2


def test_a_grid_is_plotted_in_the_rooms_coordinates():
    grid = {"name": "desk", "position": [10, 0.8, -4], "size": [2, 1], "count": [4, 4]}
    result = measure({"lights": [{"type": "point", "position": [10.5, 2, -4]}], "sensors": [grid]})
    axes = result.plots()["grid-0"]().axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("x (m)", "z (m)")
    assert (*axes.get_xlim(), *axes.get_ylim()) == pytest.approx((9, 11, -3.5, -4.5))
