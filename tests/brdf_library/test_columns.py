"""Plain tables as people save them, and the rules for what they leave out."""

import numpy as np
import pytest
from brdf_library import formulas, harness
from brdf_library.specimens import GRID_HEADER, csv_text, goniometer_rows, grid_rows, mesh, paint

import brdf

ROWS = grid_rows()
CLEAN = csv_text(GRID_HEADER, ROWS)
BODY = CLEAN.partition("\n")[2]
RADIANS = np.column_stack([np.radians(ROWS[:, :4]), ROWS[:, 4:]])
COSINE = np.cos(np.radians(ROWS[:, 2]))
NAMES = GRID_HEADER.split(",")


def changed(column, values):
    rows = ROWS.copy()
    rows[:, column] = values
    return rows


SAME = {
    "clean": (CLEAN, {}),
    "semicolons and decimal commas": (CLEAN.replace(",", ";").replace(".", ","), {}),
    "quoted decimal commas": (
        "\n".join('"' + line.replace(",", '","').replace(".", ",") + '"' for line in CLEAN.split()),
        {},
    ),
    "tabs": (CLEAN.replace(",", "\t"), {}),
    "spaces": (CLEAN.replace(",", "   "), {}),
    "capitals and padding": (CLEAN.upper().replace(",", ", "), {}),
    "mark and CRLF": ("\ufeff" + CLEAN.replace("\n", "\r\n"), {}),
    "blank rows": (CLEAN.replace("\n", "\n\n,,,,,\n"), {}),
    "title": ("Paint 7, measured twice,,,,\n2024 batch\n\n" + CLEAN, {}),
    "commented header": ("# " + CLEAN + "# end\n", {}),
    "row of units": (GRID_HEADER + "\nrad,rad,rad,rad,nm,1/sr" + csv_text("", RADIANS), {}),
    "symbols": ("θ_view (°),φ view [deg],Theta In,Azimuth_in (deg),λ (nm),BRDF (1/sr)\n" + BODY, {}),
    "remarks": (CLEAN.replace("value", "value,note").replace("\n20,0,10,0,400", ",odd\n20,0,10,0,400"), {}),
    "other order": (csv_text(",".join(NAMES[::-1]), np.random.default_rng(0).permutation(ROWS)[:, ::-1]), {}),
    "repeated rows": (CLEAN + BODY, {}),
    "no header": (BODY, {"columns": NAMES}),
    "radians": (csv_text(GRID_HEADER, RADIANS), {"angle_unit": "radians"}),
    "micrometres": (csv_text(GRID_HEADER, changed(4, ROWS[:, 4] / 1000)), {}),
    "elevation": (csv_text(GRID_HEADER.replace("theta_l", "elevation_l"), changed(2, 90 - ROWS[:, 2])), {}),
    "negative azimuths": (csv_text(GRID_HEADER, changed(3, ROWS[:, 3] - 360)), {}),
    "f cos": (csv_text(GRID_HEADER, changed(5, ROWS[:, 5] * COSINE)), {"quantity": "f_cos"}),
    "pi f": (csv_text(GRID_HEADER, changed(5, ROWS[:, 5] * np.pi)), {"quantity": "pi_f"}),
    "mirror at 0": (csv_text(GRID_HEADER, changed(1, ROWS[:, 1] + 180)), {"specular_azimuth": 0}),
    "wide": (
        csv_text("theta_v,phi_v,theta_l,phi_l,400,550 nm,0.7um", np.hstack([ROWS[::3, :4], ROWS[:, 5].reshape(-1, 3)])),
        {},
    ),
}


@pytest.mark.parametrize("name", SAME)
def test_reads_like_the_clean_file(opened, name):
    table = opened(SAME[name][0], **SAME[name][1])
    assert table.values.shape == (4, 3, 3, 3, 3)
    assert np.allclose(table.values.ravel(), ROWS[:, 5], rtol=1e-6)
    assert np.allclose(
        np.concatenate([*table.axes, table.wavelengths]), np.concatenate(list(map(np.unique, ROWS.T[:5])))
    )


LINES = CLEAN.splitlines(keepends=True)
BAD = {
    "unit": (csv_text(GRID_HEADER, RADIANS), {}, "angle unit is unclear"),
    "wrong unit": (CLEAN, {"angle_unit": "radians"}, r":\d+: theta_v = 20 radians lies below"),
    "NaN": (csv_text(GRID_HEADER, changed(5, np.where(np.arange(324) == 7, np.nan, 1))), {}, ":9: value is nan"),
    "typo in the first row": (CLEAN.replace("\n0,0,10,0,400", "\n0,0,1O,0,400"), {}, ":2: theta_l is '1O'"),
    "typo in the first cell": (CLEAN.replace("\n0,0,10,0,400", "\nO,0,10,0,400"), {}, ":2: "),
    "cut within a row": (CLEAN[:-15], {}, ":325: .*cut off"),
    "cut between rows": ("".join(LINES[:-20]), {}, ":305: .*cut off"),
    "few rows": ("".join(LINES[:7]), {}, "too few rows"),
    "no rows": (LINES[0], {}, "too few rows"),
    "theta_s": (CLEAN.replace("theta_v", "theta_s"), {}, ":1: 'theta_s' is the source in textbooks"),
    "no header": (BODY, {}, "no header"),
    "doubled column": (CLEAN.replace("phi_v", "theta_r"), {}, "mean the same"),
    "unknown column": (CLEAN.replace("theta_l", "alpha"), {}, "no column theta_l .not understood: alpha"),
    "unknown azimuth": (CLEAN.replace("phi_l", "beta"), {}, "beta"),
    "unknown wavelength": (CLEAN.replace("wavelength", "colour"), {}, "colour"),
    "wrong count": (CLEAN, {"columns": NAMES[1:]}, "5 columns are named"),
    "wrong option": (CLEAN, {"quantity": "percent"}, "quantity must be one of"),
    "empty": (" \n", {}, "empty"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_message_names_the_cause(opened, name):
    text, options, message = BAD[name]
    with pytest.raises(brdf.BrdfError, match=message):
        opened(text, **options)


def test_a_missing_file_or_a_folder(tmp_path):
    for path, message in (tmp_path / "none.csv", "none.csv: No such file"), (tmp_path, "not a file"):
        with pytest.raises(brdf.BrdfError, match=message):
            brdf.load(path)


def test_missing_nodes_are_filled_not_zero(opened):
    table = opened(csv_text(GRID_HEADER, np.delete(ROWS, [100, *range(150, 156)], axis=0)))
    assert table.layout == "plain" and table.values.min() >= 0.05
    assert "2 of the grid's 108 nodes are missing" in table.notices[0]


def error_against_paint(table, steepest=70):
    pairs = formulas.random_pairs(1000, steepest=steepest)
    wanted = paint(*formulas.angles(pairs[0]), *formulas.angles(pairs[1]))
    return np.quantile(np.abs(table.evaluate_directions(*pairs, 550) / wanted - 1), 0.95)


def half_grid(mirror_at=180):
    keys = mesh(range(0, 91, 5), range(0, 91, 5), range(0, 181, 10))
    values = paint(keys[:, 0], keys[:, 2] + 180 - mirror_at, keys[:, 1], 0)
    return csv_text("theta_v,theta_l,relative azimuth,f", np.column_stack([keys, values]))


def test_relative_azimuths_on_one_side_are_mirrored(opened):
    table = opened(half_grid())
    assert table.is_isotropic and table.layout == "plain" and not table.notices
    assert error_against_paint(table) < 0.04


def test_a_peak_at_backscatter_draws_a_question(opened):
    assert "specular_azimuth" in opened(half_grid(0)).notices[0]
    assert not opened(half_grid(0), specular_azimuth=180).notices
    assert error_against_paint(opened(half_grid(0), specular_azimuth=0)) < 0.04


def test_symmetries_of_an_anisotropic_grid(opened):
    half = csv_text(GRID_HEADER, ROWS[ROWS[:, 1] <= 90])
    assert opened(CLEAN, symmetry="isotropic").is_isotropic
    rows = ROWS[ROWS[:, 1] == 90]
    held = opened(csv_text(GRID_HEADER, rows), symmetry="none")
    assert np.allclose(held.evaluate(rows[:, 0], 10, *rows.T[2:5]), rows[:, 5])
    mirrored = opened(half, symmetry="mirror")
    assert np.allclose(mirrored.evaluate(rows[:, 0], -90, rows[:, 2], -rows[:, 3], rows[:, 4]), rows[:, 5])


def test_an_in_plane_scan_becomes_a_lobe_not_a_ring(opened):
    keys = mesh(range(10, 71, 15), range(-85, 86, 5))
    table = opened(csv_text("theta_i,theta_r,brdf", np.column_stack([keys, paint(keys[:, 1], 180, keys[:, 0], 0)])))
    assert "plane of incidence" in table.notices[0]
    assert error_against_paint(table) < 0.05


def test_one_wavelength_is_grey(opened):
    table = opened(csv_text(GRID_HEADER, ROWS[1::3]))
    assert not table.is_spectral and "550 nm" in table.notices[0]
    assert np.allclose(table.evaluate(*ROWS[100, :4]), ROWS[100, 5])


def test_a_grid_that_makes_energy_is_reported(opened):
    assert "albedo reaches" in opened(csv_text(GRID_HEADER, changed(5, 0.5))).notices[0]


@pytest.mark.parametrize("count", [600, 6000])
def test_scattered_samples(opened, count):
    pairs = formulas.random_pairs(count, seed=5)
    keys = np.column_stack([*formulas.angles(pairs[0]), *formulas.angles(pairs[1])])
    text = csv_text("theta_v,phi_v,theta_l,phi_l,value", np.column_stack([keys, paint(*keys.T)]))
    assert error_against_paint(opened(text, symmetry="isotropic")) < 0.02


def test_scattered_samples_of_a_brushed_surface(opened):
    def keys_of(pairs):
        return np.column_stack([*formulas.angles(pairs[0]), *formulas.angles(pairs[1])])

    keys, others = keys_of(formulas.random_pairs(3000, 5, 75)), keys_of(formulas.random_pairs(500, 6, 65))
    table = opened(csv_text("theta_v,phi_v,theta_l,phi_l,value", np.column_stack([keys, formulas.ward(*keys.T)])))
    assert np.median(np.abs(table.evaluate(*others.T)[:, 0] / formulas.ward(*others.T) - 1)) < 0.06


def test_a_zero_among_scattered_samples_leaves_no_hole(opened):
    rows = goniometer_rows()[:, :5]
    (hole,) = np.flatnonzero((rows[:, :4] == (40, 0, 50, 162)).all(axis=1))
    true, rows[hole, 4] = rows[hole, 4], 0
    table = opened(csv_text("theta_l,phi_l,theta_v,phi_v,value", rows))
    assert "read as missing: 1" in table.notices[0]
    assert table.evaluate(50, 162, 40, 0)[0] == pytest.approx(true, rel=0.02)


def test_interpolation_invents_no_energy(opened):
    rows = goniometer_rows()[:, :5]
    rows[:, 4] = np.where((rows[:, 0] == rows[:, 2]) & (rows[:, 3] == 180), 5000, 0.28)
    table = opened(csv_text("theta_l,phi_l,theta_v,phi_v,value", rows))
    assert "peaks were lowered" in table.notices[0]
    for theta in np.linspace(0.7, 89.7, 12):
        for is_light in False, True:
            assert 0.85 < harness.integrated_albedo(table, formulas.unit(theta, 0), None, is_light)[0] <= 1
    assert table.evaluate(20, 0, 50, 90)[0] == pytest.approx(0.28, rel=0.02)
