import argparse

import numpy as np
import pytest
from brdf_library import specimens
from PIL import Image

import brdf
from brdf.workbench.ball import render_ball
from raytracer.cli.brdf_commands import add_parser
from raytracer.errors import InputError

COLOURS = {"diffuse": (0.4, 0.2, 0.1), "specular": (0.3, 0.25, 0.2)}


@pytest.mark.parametrize(
    ("name", "kind", "settings"),
    [
        ("lambertian", brdf.Lambertian, {"diffuse": (0.4, 0.2, 0.1)}),
        ("phong", brdf.Phong, {**COLOURS, "exponent": 200}),
        ("blinn", brdf.Blinn, {**COLOURS, "exponent": 200}),
        ("blinn", brdf.Blinn, {**COLOURS, "exponent": 8}),
        ("ggx", brdf.Ggx, {**COLOURS, "roughness": 0.3}),
    ],
)
def test_fit_recovers_the_parameters_of_a_table(name, kind, settings):
    found = brdf.fit(brdf.tabulate(kind(**settings)), name)
    for key, value in settings.items():
        assert np.allclose(found.material[key], value, rtol=0.01), key
    assert found.error < 0.005


def test_fit_admits_when_the_formula_is_wrong():
    lobe = brdf.Blinn(0.1, 0.05, 300, "schlick")
    assert brdf.fit(lobe, "blinn", schlick=True).error < 0.002 < 0.02 < brdf.fit(lobe, "blinn").error
    assert brdf.fit(lobe, "lambertian").error > 0.3


def table_of(values, theta_l=(0, 90)):
    return brdf.Table([[0, 90], [0], theta_l, [0]], np.broadcast_to(values, (2, 2)).reshape(2, 1, 2, 1))


@pytest.mark.parametrize(
    ("model", "failures"),
    [
        (brdf.Blinn(0.5, 0.4, 100), []),
        (table_of(1 / np.pi), []),
        (table_of(1.01 / np.pi), ["energy"]),
        (brdf.Phong(0.6, 0.5, 5000), ["energy"]),
        (table_of([[0.1, 0.1], [0.1, -0.001]]), ["negative values"]),
        (table_of([0.1, 0.3]), ["reciprocity"]),
        (table_of(0.1, theta_l=(20, 30)), ["coverage"]),
    ],
)
def test_check_finds_each_fault_alone(model, failures):
    assert [finding.name for finding in brdf.check(model) if not finding.passed] == failures


def test_check_knows_how_little_one_incidence_covers(opened):
    rows = specimens.goniometer_rows(16)
    assert brdf.check(opened(specimens.astm_text(rows)))[3].passed
    assert not brdf.check(opened(specimens.astm_text(rows[rows[:, 0] == 26])))[3].passed


def test_plots_show_the_true_curves():
    models = {"matte": brdf.Lambertian(0.5), "$hiny$": brdf.Phong(0, 0.2, 50, "schlick")}
    lobes, albedo, weight = brdf.plot(models, panels=["lobes", "albedo", "weight"], theta=30).axes
    angles, logarithms = lobes.lines[1].get_data()
    assert np.degrees(angles[logarithms.argmax()]) == pytest.approx(30)
    assert 10 ** logarithms.max() == pytest.approx(0.2 * 52 / (2 * np.pi), rel=1e-3)
    assert np.allclose(albedo.lines[0].get_ydata(), 0.5, rtol=2e-3)
    theta, values = weight.lines[1].get_data()
    assert np.allclose(values, 0.2 + 0.8 * (1 - np.cos(np.radians(theta))) ** 5, atol=1e-5)


def test_the_ball_is_lit_from_the_upper_left():
    ball = render_ball(brdf.Lambertian((0.5, 0, 0)), size=40)
    assert ball[12, 12, 0] > ball[28, 28, 0] > 0 == ball[12, 12, 1]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    parser = argparse.ArgumentParser()
    add_parser(parser.add_subparsers())

    def command(*words):
        arguments = parser.parse_args(["brdf", *words])
        return arguments.run(arguments), *capsys.readouterr()

    return command


def test_the_commands_in_turn(run, tmp_path):
    formula = "{type: blinn, diffuse: [0.4, 0.2, 0.1], specular: 0.3, exponent: 50}"
    assert run("convert", formula, "a.npz")[0] == 0
    assert run("convert", "a.npz", "-o", "b.csv", "--nodes", "60", "1", "8", "8")[0] == 0
    assert "60 nodes, 0 to 90°" in run("info", "b.csv")[1]
    assert run("check", "b.csv")[0] == 0
    assert run("check", "b.csv", "{type: phong, diffuse: 1}")[0] == 1
    printed = run("fit", "b.csv", "--model", "blinn")[1].partition(": ")[2]
    assert "error: 0." in printed and "exponent=49." in run("info", printed)[1]
    assert run("plot", "b.csv", "--panels", "lobes,albedo,weight,spectrum,map,ball")[0] == 0
    with Image.open(tmp_path / "renders/b-brdf.png") as picture:
        assert picture.width > 1000


def test_options_reach_the_reader_and_notices_the_user(run, tmp_path):
    (tmp_path / "t.txt").write_text(specimens.csv_text("", specimens.grid_rows()[::3]))
    status, _, errors = run("info", "t.txt", "--columns", specimens.GRID_HEADER)
    assert status == 0 and "t.txt: note: only 400 nm" in errors


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["info", "{type: glass}"], "has no BRDF to show"),
        (["info", "{type: phong, shine: 3}"], "shine: unknown key"),
        (["info", "{type: phong, exponent: high}"], "exponent: must be a number"),
        (["info", "{type: phong"], "not valid YAML"),
        (["convert", "{type: phong}", "a.binary"], ".npz or .csv"),
        (["convert", "{type: phong}", "a.npz", "--nodes", "999", "999", "999", "999"], "at most"),
        (["plot", "{type: phong}", "--panels", "pie"], "panels from among"),
        (["plot", "{type: phong}", "--theta", "90"], "less than 90"),
    ],
)
def test_mistakes_are_named(run, words, message):
    with pytest.raises((brdf.BrdfError, InputError), match=message):
        run(*words)


FEW_NODES = "--nodes", "3", "1", "3", "3"


@pytest.mark.parametrize(
    "words",
    [
        ("convert", "{type: phong}", *FEW_NODES, "-o", "a.csv"),
        ("plot", "{type: phong}", "--panels", "weight", "-o", "a.svg"),
    ],
)
def test_a_file_is_replaced_only_when_asked(run, tmp_path, words):
    path = tmp_path / words[-1]
    path.write_text("a week of measurements")
    with pytest.raises(InputError, match=r"exists already.*--overwrite"):
        run(*words)
    assert path.read_text() == "a week of measurements"
    run(*words, "--overwrite")
    assert path.stat().st_size > 100


@pytest.mark.parametrize(
    "words",
    [
        ("convert", "a.csv", "./a.csv"),
        ("convert", "{type: tabulated, file: a.csv}", "a.csv"),
        ("convert", "scene.yaml:paint", "red.csv"),
        ("plot", "{type: phong}", "{type: phong, diffuse: {texture: wood.png}}", "-o", "wood.png"),
    ],
)
def test_an_input_is_never_replaced(run, tmp_path, words):
    run("convert", "{type: phong}", "a.csv", *FEW_NODES)
    (tmp_path / "red.csv").write_text("400,0.1\n700,0.8\n")
    (tmp_path / "scene.yaml").write_text("materials: {paint: {type: phong, diffuse: {spectrum: red.csv}}}")
    Image.new("RGB", (2, 2), "brown").save(tmp_path / "wood.png")
    before = (tmp_path / words[-1]).read_bytes()
    with pytest.raises(InputError, match="would replace"):
        run(*words, "--overwrite")
    assert (tmp_path / words[-1]).read_bytes() == before


def test_a_written_csv_holds_nothing_that_a_spreadsheet_would_run(run, tmp_path):
    (tmp_path / "=a.astm").write_text(specimens.astm_text(specimens.goniometer_rows(40)).replace("Paint", "a;=3+3"))
    run("convert", "=a.astm", "a.csv", *FEW_NODES)
    header, *rows = (tmp_path / "a.csv").read_text().splitlines()
    assert header == "theta_h,phi_h,theta_d,phi_d,wavelength,value"
    assert np.isfinite(np.loadtxt(rows, delimiter=",")).all()
