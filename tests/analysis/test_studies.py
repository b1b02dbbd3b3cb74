import io

import numpy as np
import pytest
from PIL import Image

from raytracer.analysis.studies import study
from raytracer.analysis.studies.pictures import sheet_and_animation
from raytracer.analysis.studies.values import checked_values
from raytracer.errors import InputError
from raytracer.scene.loading import load_scene

TINY = {"size": (16, 10), "samples": 4}
FLOOR = {"type": "plane"}
PLATE = {"type": "rectangle", "position": [0, 1, 0], "size": [0.8, 5]}


@pytest.mark.parametrize("kind", ["rectangle", "disk", "line"])
def test_widths_follow_similar_triangles(kind):
    light = {"from": [-0.5, 3, 0], "to": [0.5, 3, 0]} if kind == "line" else {"position": [0, 3, 0]}
    scene = {"lights": [{"type": kind, **light}], "objects": [FLOOR, PLATE]}
    for variant in study(scene, {"lights.0.scale": [0, 0.5, 2]}, **TINY).variants:
        blur = variant.values["lights.0.scale"] * 1 / 2  # size × (plate to floor)/(light to plate)
        measured, geometric = variant.profile.measured, variant.profile.geometric
        assert (geometric.penumbra, geometric.umbra) == pytest.approx((blur, 1.2 - blur), abs=1e-4)
        assert (measured.penumbra, measured.umbra) == pytest.approx((blur, 1.2 - blur), abs=0.01 * blur + 2e-3)


def test_the_suns_penumbra_and_a_shadow_with_no_umbra():
    sun = {"type": "directional", "angular_diameter": 10}
    narrow, wide = study({"lights": [sun], "objects": [FLOOR, PLATE]}, {"objects.1.size.0": [0.1, 1]}, **TINY).variants
    blur = 2 * np.tan(np.radians(5))
    assert wide.profile.measured.penumbra == pytest.approx(blur, rel=0.02)
    assert (narrow.profile.measured.umbra, narrow.profile.geometric.penumbra) == pytest.approx(
        (0, (0.1 + blur) / 2), abs=1e-3
    )


def test_the_line_reaches_past_a_long_penumbra_or_the_width_is_withheld(examples):
    scene, vary = examples / "glossy-ball.yaml", {"lights.lamp.radius": [0.8]}
    measured = study(scene, vary, **TINY).variants[0].profile.measured
    assert measured.edges[-1] - measured.edges[-2] > 0.05
    assert measured.penumbra == pytest.approx(measured.edges[-2] - measured.edges[-3])
    short = study(scene, vary, line=([-1, 0, 0.1], [1.5, 0, 0.1], [0, 1, 0]), **TINY)
    assert short.variants[0].profile.measured.penumbra is None
    assert "ends inside the penumbra" in str(short)


def test_the_profile_follows_the_exact_one(examples):
    line = [0.1, 0, 0.2], [1.5, 0, 0.2], [0, 1, 0]
    (variant,) = study(examples / "penumbra.yaml", {"lights.key.scale": [1]}, line=line, **TINY).variants
    places, exact = variant.profile.exact.T
    assert np.ptp(exact) > 0.9
    assert np.interp(places, variant.profile.places, variant.profile.share) == pytest.approx(exact, abs=3e-3)


def test_pictures_share_one_automatic_exposure():
    scene = {"image": {"exposure": "auto"}, "lights": [{"type": "directional"}], "objects": [FLOOR]}
    result = study(scene, {"lights.0.irradiance": np.array([1, 2])}, **TINY)
    dim, bright = result.displays()
    assert bright.max() > 1.3 * dim.max()
    assert "No shadow profile" in str(result)


def test_the_command_varies_two_keys(command, examples, tmp_path):
    keys = "--vary", "lights.key.size=[1,1],[2,0.5]", "--vary", "lights.key.points=2,4,null"
    status, printed, _ = command(
        "study", examples / "penumbra.yaml", *keys, "--size", "24x16", "--samples", 4, "-o", "out"
    )
    assert (status, printed.count("[2, 0.5]")) == (0, 3)
    with Image.open(tmp_path / "out/animation.gif") as animation, Image.open(tmp_path / "out/sheet.png") as sheet:
        assert (animation.n_frames, sheet.width // animation.width, sheet.height // animation.height) == (6, 3, 2)
    assert len((tmp_path / "out/widths.csv").read_text().splitlines()) == 7
    assert (tmp_path / "out/report.html").read_text(encoding="utf-8").count('src="data:') == 3 + 6


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ("lights.key.sise=1,2", "did you mean `size`"),
        ("lights.kee.size=1,2", "no item `kee`"),
        ("lights.key.scale=1,-1", "scale"),
        ("lights.key.scale", "write a key and its values"),
        ("lights.key.size=[1,2", "--vary"),
        ("render.seed=" + ",".join(map(str, range(65))), "limit of 64"),
    ],
)
def test_a_bad_vary_is_refused_before_rendering(command, examples, tmp_path, vary, message):
    status, _, complaint = command("study", examples / "penumbra.yaml", "--vary", vary)
    assert status == 2
    assert message in complaint
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("turn", [0, 25])
def test_a_glowing_boxs_penumbra_is_measured_to_one_percent(examples, turn):
    scene = load_scene(examples / "penumbra.yaml", {"objects.plate.rotate": [0, turn, 0]})
    (variant,) = study(scene, {"lights.key.type": ["volume"]}, **TINY).variants
    assert variant.profile.measured.penumbra == pytest.approx(variant.profile.geometric.penumbra, rel=0.01)


def test_kinds_of_light_are_equally_bright_from_afar():
    scene = {"lights": [{"type": "disk", "position": [0, 30, 0], "power": 700}], "objects": [FLOOR, PLATE]}
    kinds = ["point", "spot", "rectangle", "disk", "polygon", "sphere", "tube", "line", "volume"]
    for variant in study(scene, {"lights.0.type": kinds}, **TINY).variants:
        assert variant.scene.description.lights[0].type == variant.values["lights.0.type"]
        assert variant.profile.lux.max() == pytest.approx(700 / np.pi / 900, rel=0.005)


@pytest.mark.parametrize(
    ("text", "values"), [("0:0.3:0.1", [0, 0.1, 0.2, 0.3]), ("3:1:-1", [3, 2, 1]), ("1:2.5", [1, 2])]
)
def test_a_range_holds_both_its_ends(text, values):
    assert checked_values({"key": text}) == {"key": values}


@pytest.mark.parametrize("text", ["0:1:0", "1:0:0.5", "0:1e9:1"])
def test_a_range_that_is_endless_or_too_long_is_refused(text):
    with pytest.raises(InputError, match="the range"):
        checked_values({"key": text})


def test_labels_frames_and_the_slider(command, examples, tmp_path):
    words = "--vary", "lights.key.scale=0:1:0.5", "--labels", 'hard,"<b>soft, a bit",softer', "--size", "16x10"
    status, printed, _ = command("study", examples / "penumbra.yaml", *words, "--samples", 2, "-o", "out")
    assert (status, "<b>soft, a bit" in printed) == (0, True)
    assert Image.open(tmp_path / "out/frame-03.png").size == (16, 10)
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert ('type="range"' in page, page.count("<figure"), "<b>" in page) == (True, 3, False)


def test_a_long_caption_is_wrapped_and_not_clipped():
    sheet = sheet_and_animation([np.ones((10, 16, 3))], [["W" * 200]], 1)[0]
    is_inked = np.asarray(Image.open(io.BytesIO(sheet)).convert("L")) < 128
    single = sheet_and_animation([np.ones((10, 16, 3))], [["W"]], 1)[0]
    assert is_inked.sum() == pytest.approx(
        200 * (np.asarray(Image.open(io.BytesIO(single)).convert("L")) < 128).sum(), rel=0.2
    )
