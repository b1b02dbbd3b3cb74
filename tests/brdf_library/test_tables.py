"""Interpolation, tabulation and our own two formats."""

import math
import subprocess
import sys

import numpy as np
import pytest
from brdf_library import formulas, harness, specimens

import brdf
from brdf.colour import WAVELENGTHS, reflectance_to_rgb
from rayjit.memory import Memory

AXES = [2, 2.001, 2.05, 30, 77], [-20, 15, 200], [0, 10, 55, 90], [5, 100, 130, 300]
BANDS = [400, 433, 590, 700]


def random_table(layout, isotropic=False, channels=None):
    axes = [AXES[0], [40] if isotropic else AXES[1], *AXES[2:]]
    values = np.random.default_rng(0).uniform(0.1, 0.3, (*map(len, axes), channels or len(BANDS)))
    return brdf.Table(axes, values, None if channels else BANDS, layout)


@pytest.mark.parametrize("isotropic", [False, True])
@pytest.mark.parametrize("layout", ["plain", "half_vector"])
def test_linear_on_five_uneven_axes(layout, isotropic):
    table, pairs = random_table(layout, isotropic), formulas.random_pairs(3000, steepest=90)
    wavelength = np.random.default_rng(1).uniform(350, 750, 3000)
    plain = [*formulas.angles(pairs[0]), *formulas.angles(pairs[1])]
    if isotropic:
        plain[3] += 40 - plain[1]
    points = plain if layout == "plain" else formulas.rusinkiewicz(*pairs)
    wanted = formulas.multilinear([*table.axes, BANDS], table.values, [*points, wavelength], [0, 1, 0, 1, 0])
    errors = np.abs(table.evaluate_directions(*pairs, wavelength) / wanted - 1)
    assert errors.max() < 5e-3 and np.quantile(errors, 0.99) < 2e-5


def test_rgb_is_the_spectrum_under_d65_and_the_reverse():
    for table in random_table("plain"), random_table("plain", channels=3):
        spectrum = table.evaluate(20, 30, 40, 50, WAVELENGTHS)
        assert np.allclose(reflectance_to_rgb(spectrum), table.evaluate(20, 30, 40, 50), rtol=1e-5)


@pytest.mark.parametrize("layout", ["plain", "half_vector"])
def test_continuous_across_the_seams(layout):
    table, around = random_table(layout), np.arange(-30, 400, 0.01)
    for values in table.evaluate(25, around, 50, 70, 500), table.evaluate(25, 70, 50, around, 500):
        assert np.abs(np.diff(values)).max() < 3e-4


def test_the_cosine_is_not_in_the_table(opened):
    keys = specimens.mesh([0, 90], [0, 180], [0, 90], [0, 180], [400, 700])
    table = opened(specimens.csv_text(specimens.GRID_HEADER, np.column_stack([keys, np.full(len(keys), 0.5 / np.pi)])))
    pairs = formulas.random_pairs(100)
    assert np.allclose(table.evaluate_directions(*pairs), brdf.Lambertian(0.5).evaluate_directions(*pairs))
    assert np.allclose(table.pack(Memory())["diffuse"]["rgb"], 0.5, rtol=2e-3)
    assert table.notices == ()


@pytest.mark.parametrize(("kind", "formula"), [(brdf.Phong, formulas.phong), (brdf.Blinn, formulas.blinn)])
def test_a_sharp_peak_survives_tabulation(kind, formula):
    pairs = formulas.random_pairs(20_000, steepest=80)
    wanted = formula(*pairs, 0.3, 0.3, 200)
    error = brdf.tabulate(kind(0.3, 0.3, 200)).evaluate_directions(*pairs) - wanted
    assert np.linalg.norm(error) < 0.01 * np.linalg.norm(wanted)


@pytest.mark.parametrize(("layout", "tolerance"), [("half_vector", 0.02), ("plain", 0.1)])
def test_an_anisotropic_function_is_recognised(layout, tolerance, monkeypatch):
    monkeypatch.setattr("brdf.tables.tabulating._MOST_NODES", 500_000)
    table, pairs = brdf.tabulate(formulas.ward, layout=layout), formulas.random_pairs(2000, steepest=60)
    wanted = formulas.ward(*formulas.angles(pairs[0]), *formulas.angles(pairs[1]))
    assert not table.is_isotropic
    assert np.abs(table.evaluate_directions(*pairs)[:, 0] - wanted).sum() < tolerance * wanted.sum()


def thin_streak(theta_v, phi_v, theta_l, phi_l):
    """Ward's lobe with α of 0.02 and 0.3, turned by 20°."""
    x, y, z = np.moveaxis(formulas.unit(theta_v, phi_v - 20) + formulas.unit(theta_l, phi_l - 20), -1, 0)
    lobe = np.exp(-((x / 0.02) ** 2 + (y / 0.3) ** 2) / z**2) * (x * x + y * y + z * z) / (np.pi * 0.02 * 0.3 * z**4)
    return 0.1 / np.pi + 0.3 * lobe


def test_axes_are_refined_until_the_table_fits_and_its_error_is_honest(monkeypatch):
    monkeypatch.setattr("brdf.tables.tabulating._COARSE_COUNTS", (9, 8, 12, 1))  # this f needs no φd
    random = np.random.default_rng(2)
    theta, phi = random.uniform(0, 60, 5000), random.uniform(0, 360, 5000)
    angles = np.abs(theta + random.uniform(-15, 15, 5000)), phi + random.uniform(160, 200, 5000), theta, phi
    for axes, fits in (None, True), ((48, 48, 12, 1), False):
        table = brdf.tabulate(thin_streak, axes=axes)
        error = np.quantile(np.abs(table.evaluate(*angles)[:, 0] / thin_streak(*angles) - 1), 0.99)
        stated = float(table.facts["error"].split()[1].rstrip("%")) / 100
        assert (error < 0.05) == (not table.notices) == fits
        assert 0.5 < stated / error < 2


@pytest.mark.parametrize(("layout", "axes"), [("half_vector", (60, 1, 12, 12)), ("plain", (10, 1, 10, 12))])
def test_a_coarse_table_makes_no_energy_that_its_source_lacks(layout, axes):
    table = brdf.tabulate(brdf.Ggx(0, 0.9, 0.2), layout=layout, axes=axes)
    assert "lowered" in table.notices[0]
    assert max(harness.integrated_albedo(table, formulas.unit(theta, 0))[0] for theta in range(1, 90, 8)) <= 1
    assert brdf.tabulate(lambda *_: 0.5, layout=layout, axes=axes).values.min() == 0.5


def test_functions_of_wavelength_of_rgb_and_of_plain_numbers():
    spectral = brdf.tabulate(specimens.paint, wavelengths=[400, 700])
    assert spectral.is_isotropic
    assert spectral.evaluate(30, 10, 40, 170, 500) == pytest.approx(specimens.paint(30, 10, 40, 170, 500), rel=2e-3)
    coarse = {"axes": ([0, 60], 1, 2, 2), "layout": "plain"}
    scalar = brdf.tabulate(lambda theta_v, *_: (math.cos(math.radians(theta_v)), 0.2, 0.1), **coarse)
    assert np.allclose(scalar.evaluate(60, 0, 20, 0), (0.5, 0.2, 0.1))
    assert brdf.tabulate(lambda a, b, c, d, wavelength: wavelength / 1e4, **coarse).evaluate(
        5, 0, 5, 0, 555
    ) == pytest.approx(0.0555)
    with pytest.raises(brdf.BrdfError, match="finite"):
        brdf.tabulate(lambda *angles: np.nan, **coarse)


@pytest.mark.parametrize("ending", [".npz", ".CSV"])
@pytest.mark.parametrize("channels", [None, 1, 3])
@pytest.mark.parametrize("isotropic", [False, True])
@pytest.mark.parametrize("layout", ["plain", "half_vector"])
def test_round_trip(tmp_path, layout, isotropic, channels, ending):
    table, pairs = random_table(layout, isotropic, channels), formulas.random_pairs(300)
    brdf.save(table, tmp_path / f"t{ending}")
    again = brdf.load(tmp_path / f"t{ending}")
    assert (again.layout, again.is_isotropic, again.is_spectral) == (layout, isotropic, channels is None)
    assert np.allclose(again.evaluate_directions(*pairs, 500), table.evaluate_directions(*pairs, 500), rtol=1e-5)


def test_a_large_spectral_csv_has_a_column_for_each_wavelength(tmp_path, monkeypatch):
    monkeypatch.setattr("brdf.formats.columns._MOST_ROWS", 10)
    brdf.save(random_table("plain"), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text().startswith("theta_v,phi_v,theta_l,phi_l,400nm,433nm,")
    query = 20, 30, 40, 50, BANDS
    assert np.allclose(brdf.load(tmp_path / "t.csv").evaluate(*query), random_table("plain").evaluate(*query))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"brdf_version": 2}, "version 2"),
        ({"values": np.ones(3)}, "shape"),
        ({"theta_v": np.array([5, 4, 3, 2, 1])}, "ascending"),
        ({"phi_l": np.array([0, 1, 2, 360])}, "periodic"),
        ({"values": np.array([{}], object)}, "allow_pickle"),
    ],
)
def test_bad_archives(tmp_path, changes, message):
    brdf.save(random_table("plain"), tmp_path / "t.npz")
    with np.load(tmp_path / "t.npz") as arrays:
        np.savez(tmp_path / "bad.npz", **{**arrays, **changes})
    with pytest.raises(brdf.BrdfError, match=message):
        brdf.load(tmp_path / "bad.npz")


def test_importing_and_opening_need_no_compiler(tmp_path):
    (tmp_path / "paint").write_text(specimens.astm_text(specimens.goniometer_rows(20)))
    script = "import brdf, sys; assert 'scipy' not in sys.modules; brdf.load('paint')"
    script += "; print({'llvmlite', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == "set()"
