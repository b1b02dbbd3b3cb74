"""Other people's measurements."""

import csv

import numpy as np
import pytest
from brdf_library import harness, specimens
from brdf_library.formulas import unit

import brdf

PAINTS = "astm/cayman.astm", "astm/garnet_red.astm", "astm/krylon_blue.astm", "other/mystique.brdf"
BANDS = np.arange(400, 701, 10)


def test_rgl_matches_mitsuba(shared_data, real):
    rows = list(csv.reader((shared_data / "brdf/rgl/mitsuba_eval_reference.csv").read_text().splitlines()))[1:]
    assert len(rows) >= 200
    for name, *numbers in rows:
        angles, wanted = np.split(np.array(numbers, float), [4])
        found = real(f"rgl/{name}").evaluate(*angles) * np.cos(np.radians(angles[2]))
        assert np.allclose(found[wanted > 0], wanted[wanted > 0], rtol=1e-3, atol=0)


def measurements(path):
    """θl, φl, θv, φv in degrees, then 31 bands."""
    lines = [line.replace(",", " ").split() for line in path.read_text().splitlines()]
    rows = np.array([line for line in lines if len(line) == 35], float)
    assert len(rows) == 1439
    return np.column_stack([np.degrees(rows[:, :4]), rows[:, 4:]])


def median_error(table, rows, above=0):
    found, measured = table.evaluate(*rows.T[[2, 3, 0, 1], :, None], BANDS), rows[:, 4:]
    return np.median(np.abs(found[measured > above] / measured[measured > above] - 1))


@pytest.mark.parametrize("name", PAINTS)
def test_cornell_paints_reproduce_their_samples(shared_data, real, opened, name):
    rows = measurements(shared_data / "brdf" / name)
    assert median_error(real(name), rows) < 0.05
    left_out = np.random.default_rng(0).permutation(len(rows)) < len(rows) // 10
    names = ",".join(["theta_i,phi_i,theta_s,phi_s", *(f"{band}nm" for band in BANDS)])
    thinned = opened(specimens.astm_text(rows[~left_out], names))
    # Most of mystique's values lie under 0.001 /sr, where neighbouring samples differ by their noise.
    assert median_error(thinned, rows[left_out]) < (0.14 if "mystique" in name else 0.1)
    assert median_error(thinned, rows[left_out], above=1e-3) < 0.1


@pytest.mark.parametrize("name", PAINTS)
def test_cornell_paints_make_no_energy(real, name):
    for theta in 0, 40, 65, 80, 85, 89.5:
        for is_light in False, True:
            assert 0 < harness.integrated_albedo(real(name), unit(theta, 0), BANDS, is_light, count=64).max() <= 1


@pytest.mark.parametrize("name", PAINTS[1:3])
def test_cornell_paints_have_no_rings_or_holes(real, name):
    """Seen head-on from any incidence, f falls steadily from the highlight, apart from a gentle rise at the rim."""
    theta = np.arange(0, 60, 0.25)
    for incidence in 0, 5, 15, 25:
        values = real(name).evaluate(theta + incidence, 180, incidence, 0, 550)
        assert (values / np.minimum.accumulate(values)).max() < 1.1
    assert (
        real(name).evaluate(*specimens.mesh(range(0, 91, 6), range(0, 360, 15), range(0, 91, 6), [0]).T).max(1).min()
        > 1e-3
    )


def test_both_garnet_red_files_give_one_result(real):
    assert np.array_equal(real("astm/garnet_red.astm").values, real("other/garnet_red.brdf").values)


def test_an_rgb_astm_file(shared_data, real):
    table = real("astm/garnet_red_RGB.astm")
    assert not table.is_spectral and "negative" in table.notices[-1]
    rows = np.loadtxt(shared_data / "brdf/astm/garnet_red_RGB.astm", delimiter=",", skiprows=22)
    found = table.evaluate(*np.degrees(rows.T[[2, 3, 0, 1]]))
    assert (np.median(np.abs(found - rows[:, 4:]) / found.clip(1e-9), axis=0) < 0.05).all()


def test_zemax_values_and_mismatched_totals(real):
    vinyl = real("zemax/BrownVinyl.bsdf")
    assert np.allclose(vinyl.evaluate([15, 5, 25], [180, 180, 0], 15, 0)[:, 0], (0.06375, 0.05879, 0.04038), rtol=0.01)
    assert "0.0387" in real("zemax/AnoBlackEC1onAlum.bsdf").notices[0]
    assert not real("zemax/IMX455.bsdf").is_isotropic


@pytest.mark.parametrize(
    ("name", "message"), [("example.brdf", "too few rows"), ("spectralon_lowres.pbsdf", "no BRDF")]
)
def test_files_that_hold_no_usable_brdf(real, name, message):
    with pytest.raises(brdf.BrdfError, match=message):
        real(f"other/{name}")


def test_fred_and_zemax_files_of_one_surface_agree(real):
    """The laboratory resampled its scan for each, so their own numbers differ by a few percent."""
    fred, zemax = real("other/fred_AnoBlackEC1onAlum.txt"), real("zemax/AnoBlackEC1onAlum.bsdf")
    mirror = [10, 30, 50, 70], 180, [10, 30, 50, 70], 0
    assert fred.albedo([10, 30, 50]) == pytest.approx(zemax.albedo([10, 30, 50]), rel=0.07)
    assert fred.evaluate(*mirror) == pytest.approx(zemax.evaluate(*mirror), rel=0.07)


def test_a_scan_of_spectralon_keeps_its_rows(shared_data, real):
    table = real("other/spectralon_scan.txt")
    rows = np.loadtxt(shared_data / "brdf/other/spectralon_scan.txt", skiprows=6)
    found = table.evaluate(*rows.T[[2, 3, 0, 1], :, None], table.wavelengths)
    assert np.pi * found == pytest.approx(rows[:, 4:], rel=0.02)
