"""Files that are easy to misread: each gives the right numbers, or a message that names the cause."""

import itertools
import json

import numpy as np
import pytest
from brdf_library import formulas, specimens
from brdf_library.specimens import csv_text, goniometer_rows, mesh, paint

import brdf


@pytest.fixture
def as_read(opened, monkeypatch):
    """Like `opened`, without the slow search for too much energy."""
    monkeypatch.setattr("brdf.tables.energy.conserving", lambda table: (table, []))
    return opened


@pytest.fixture
def spectrum(tmp_path):
    def load(text, encoding="utf-8", column=None):
        (tmp_path / "s.csv").write_bytes(text.encode(encoding))
        return brdf.load_spectrum(tmp_path / "s.csv", column)

    return load


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("420,0 7,5\n1000,0 61,25\n", (7.5, 61.25)),
        ("420;7,125\n1000;61,250\n", (7.125, 61.25)),
        ("420;7.125\n1000;61.250\n", (7.125, 61.25)),
        ("420,0\t7,125\n1000,0\t61\n", (7.125, 61)),
        ('420,"7,125"\n1000,"1,061,250"\n', (7125, 1_061_250)),
        ("420;7.125,5\n1000;61.250\n", (7125.5, 61250)),
        ("420;7\u00a0125\n1\u00a0000;61'250\n", (7125, 61250)),
        (",x,y\n0,420,0.2\n1,1000,0.4\n", (0.2, 0.4)),
        ("1,420,0.2\n2,1000,0.4\n", (0.2, 0.4)),
        ("R,Longueur d'onde\n0.2,420\n0.4,1000\n", (0.2, 0.4)),
        ("x,E (W/m²/nm)\n420,0.2\n1000,0.4\n", (0.2, 0.4)),
        ("λ / Å,R\n4200,0.2\n10000,0.4\n", (0.2, 0.4)),
        ("Wavelength (A),R\n4200,0.2\n10000,0.4\n", (0.2, 0.4)),
        ("x,R\nÅ,-\n4200,0.2\n10000,0.4\n", (0.2, 0.4)),
        ("wavelength in Angstroms,R\n4200,0.2\n10000,0.4\n", (0.2, 0.4)),
        ("4.2e-7 0.2\n1e-6 0.4\n", (0.2, 0.4)),
        ("nm,%\n420,20\n1000,40\n", (0.2, 0.4)),
        ("nm,%R\n420,0.2\n1000,0.4\n", (0.002, 0.004)),
    ],
)
def test_spectra(spectrum, text, values):
    found = spectrum(text)
    assert found.wavelengths == pytest.approx((420, 1000)) and found.values == pytest.approx(values)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('420,95\n500,"7,125"\n', ":2: column 2 is '7,125', which could be a decimal or thousands"),
        ("nm\tcounts\n420\t95\n500\t7,125\n", ":3: counts is '7,125'"),
        ("420;95\n500;7.125\n", ":2: column 2 is '7.125'"),
        ("420;0.5\n500;7,125\n", ":2: .*mixes decimal points with commas"),
        ("wavenumber (1/cm),R\n15000,0.2\n25000,0.4\n", ":1: .*is no wavelength"),
        ("Energy (eV),R\n2,0.2\n3,0.4\n", ":1: .*is no wavelength"),
        ("pixel,counts\n1,20\n2,40\n", ":1: 'pixel' is no wavelength"),
    ],
)
def test_unclear_spectra(spectrum, text, message):
    with pytest.raises(brdf.BrdfError, match=message):
        spectrum(text)


def test_numbers_in_any_countrys_style_are_right_or_refused(spectrum):
    random = np.random.default_rng(0)
    refused = 0
    styles = (".", "", ","), (".", ",", "\t"), (",", "", ";"), (",", "", " "), (",", "\u202f", ";"), (".", "'", ";")
    for (mark, thousands, separator), decimals in itertools.product(styles, [0, 0, 1, 2, 3, 4] * 3):
        values = (10 ** random.uniform(0, 6.5, 3)).round(decimals)
        cells = [f"{each:,.{decimals}f}".translate({ord(","): thousands, ord("."): mark}) for each in values]
        try:
            found = spectrum("".join(f"{400 + i}{separator}{cell}\n" for i, cell in enumerate(cells)))
            assert found.values == pytest.approx(values, rel=1e-12), cells
        except brdf.BrdfError as error:
            assert "decimal or thousands" in str(error)
            refused += 1
    assert 0 < refused < 15


def bird_text(**variables):
    """A matte surface at a few geometries, with each variable's values at every one of them."""
    keys = mesh([0, 40], [0], [10, 50], [0, 90, 180])
    repeats = len(variables["BRDF"])
    names = "theta_i", "phi_i", "theta_r", "phi_r"
    data = {name: {"unit": "°", "values": keys[:, i].repeat(repeats).tolist()} for i, name in enumerate(names)}
    for name, values in variables.items():
        place = data.setdefault("adhoc_variables", {}) if name in ("side", "run") else data
        place[name] = {"values": list(values) * len(keys)}
    return json.dumps({"data": data}, ensure_ascii=False)


def fred_text(form="angles=deg bsdf=value scale=1", turn=0):
    def pair(theta, phi):
        numbers = formulas.unit(theta, phi + turn)[:2] if "sin" in form else (theta, phi + turn)
        return "{:.7f}\t{:.7f}".format(*numbers)

    lines = ["type bsdf_data", f"format {form}"]
    for incidence in 10, 40, 70:
        lines.append(pair(incidence, 0))
        for theta, phi in mesh([10, 25, 40, 55, 70], [0, 15, 45, 90, 180]):
            f = paint(theta, phi, incidence, 180) * (1 + incidence / 100)  # not reciprocal, so that a swap shows
            lines.append(f"{pair(theta, phi)}\t{np.log10(f / 4) if 'log' in form else f:.6f}")
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_spectra_as_windows_saves_them(spectrum, encoding):
    text = "Grün, bei 8°\r\nWellenlänge\u00a0(µm);Grün;Weiß\r\n0,42;\u00a020\u00a0%;1\r\n0,5;40\u00a0%;1\r\n"
    assert spectrum(text, encoding, "grün") == brdf.Spectrum((420, 500), (0.2, 0.4))
    assert spectrum("Å\u00a0R\n4200\u00a00.2\n5000\u00a00.4\n", encoding) == brdf.Spectrum((420, 500), (0.2, 0.4))


TEXTS = {
    "columns": lambda: csv_text(
        "Grün\ntheta_v (°),phi_v\u00a0(°),theta_l,phi_l,wavelength (µm),f",
        specimens.grid_rows() / (1, 1, 1, 1, 1000, 1),
    ),
    "astm": lambda: (
        specimens.astm_text(goniometer_rows(40)).replace("Paint", "Grün, 8°").replace("VARS ", "VARS\u00a0")
    ),
    "pbrt": lambda: specimens.pbrt_text(goniometer_rows(40)).replace("Paint", "Grün").replace(" ", "\u00a0"),
    "zemax": lambda: specimens.zemax_text(step=30).replace("Paint", "Grün").replace(" ", "\u00a0"),
    "fred": lambda: fred_text().replace(" ", "\u00a0"),
    "bird": lambda: bird_text(BRDF=[0.1]),
}


@pytest.mark.parametrize("name", TEXTS)
def test_brdfs_as_windows_saves_them(as_read, name):
    text = TEXTS[name]()
    clean = as_read(text.replace("\u00a0", " "))
    for encoding in "utf-16", "cp1252":
        table = as_read(text.replace("\n", "\r\n").encode(encoding))
        assert np.array_equal(table.values, clean.values) and np.array_equal(table.wavelengths, clean.wavelengths)
        assert table.facts == clean.facts


@pytest.mark.parametrize(
    ("form", "turn"),
    [("angles=deg bsdf=value scale=1", 0), ("angles=deg bsdf=value", 270), ("angles=sin bsdf=log scale=4", 30)],
)
def test_fred(as_read, form, turn):
    table = as_read(fred_text(form, turn))
    angles = np.array([(40, 180, 40, 0), (10, 180, 70, 0), (55, 225, 10, 0), (55, 135, 10, 0)]).T
    assert table.is_isotropic
    assert table.evaluate(*angles)[:, 0] == pytest.approx(paint(*angles) * (1 + angles[2] / 100), rel=0.03)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (fred_text("angles=rad bsdf=value"), ":2: expected `format"),
        (fred_text() + "80", ":81: .*cut off"),
        (fred_text() + "80 0", ":81: .*cut off"),
        (fred_text().replace("angles=deg", "angles=sin"), ":4: .*direction cosines"),
        ("type bsdf_data\nformat angles=deg bsdf=value\n0 0 1\n5 0 1\n", ":3: .*mirror direction"),
        (bird_text(BRDF=[0.2, 0.05], side=["front", "back"]), "differ only in 'side'"),
        (bird_text(BRDF=[0.2, 0.01], wavelength_i=[400, 400], wavelength_r=[400, 450]), "value 2 of wavelength_r"),
        (bird_text(BRDF=[0.2, 0.1], polarization_i="sp", polarization_r="sp"), "polarization_r passes only part"),
        (bird_text(BRDF=[0.2], polarization_i="x"), "value 1 of polarization_i"),
        (bird_text(BRDF=[20]).replace('"BRDF": {', '"BRDF": {"unit": "%", '), "must be 1/sr"),
        ('<?xml version="1.0"?>\n<WindowElement>', "XML files cannot be read"),
    ],
    ids=lambda value: value if len(value) < 35 else "",
)
def test_unclear_brdfs(opened, text, message):
    with pytest.raises(brdf.BrdfError, match=message):
        opened(text)


@pytest.mark.parametrize(
    ("variables", "notice"),
    [
        ({"BRDF": [0.16, 0.04, 0.02, 0.08], "polarization_i": "sspp", "polarization_r": "spsp"}, "unpolarised"),
        ({"BRDF": [0.1, 0.05, 0.15], "polarization_r": "spu"}, "unpolarised"),
        ({"BRDF": [0.1, 0.05], "polarization_r": [[1, 0, 0, 1], [2, 0, 0, -2]]}, "unpolarised"),
        ({"BRDF": [0.2, 0.2, 0.1], "polarization_i": "ssp", "polarization_r": "uuu"}, "unpolarised"),
        ({"BRDF": [0.2, 0.1, 0.4], "polarization_i": [[1, 1, 0, 0], [1, -1, 0, 0], [1, 0, 1, 0]]}, "unpolarised"),
        ({"BRDF": [0.1, 0.05], "polarization_i": "ss", "polarization_r": "sp"}, "lacks its opposite"),
        ({"BRDF": [0.149, 0.151], "run": [1, 2]}, "not used: run"),
        ({"BRDF": [0.15], "wavelength_i": [500], "wavelength_r": [0.5]}, "500 nm"),
    ],
)
def test_bird_rows_at_one_geometry(as_read, variables, notice):
    table = as_read(bird_text(**variables))
    assert np.allclose(table.values, 0.15, rtol=1e-4) and notice in table.notices[0]


def cone_text(radial, values, total):
    head = (
        "Source Measured\nSymmetry PlaneSymmetrical\nSpectralContent Monochrome\nScatterType BRDF\nSampleRotation 1\n0"
    )
    axes = f"AngleOfIncidence 1\n0\nScatterAzimuth 2\n0 180\nScatterRadial {len(radial.split())}\n{radial}"
    return f"{head}\n{axes}\nMonochrome\nDataBegin\nTIS {total}\n{values}\n{values}\nDataEnd\n"


def ring(inner, outer):
    """The albedo at normal incidence, where f is 1 between these angles."""
    return np.pi * (np.sin(np.radians(outer)) ** 2 - np.sin(np.radians(inner)) ** 2)


@pytest.mark.parametrize(
    ("radial", "values", "total", "albedo"),
    [
        ("0 14 16 50 85", "0.3 0.3 0 0 0", 0.063, 0.3 * ring(0, 15)),
        ("0 14 16 50 85", "0.3 0.3 0 0 0", 1, 0.3 * ring(0, 15)),  # a total that was never filled in
        ("0 14 16", "0.3 0.3 0.3", 0.072, 0.3 * ring(0, 16)),
        ("0 19 21 29 31 85", "0 0 0.3 0.3 0 0", 0.125, 0.3 * ring(20, 30)),
        ("0 20 40 60 85", "0.1 0 0.1 0.1 0", 0, 0.1 * np.pi),  # the detector's shadow, and the rim
        ("0 20 40 60 85", "0.1 0.1 0.1 0 0", 0.314, 0.1 * np.pi),  # the total says that they are gaps
    ],
)
def test_a_zero_in_a_zemax_file_is_darkness_or_a_gap(as_read, radial, values, total, albedo):
    table = as_read(cone_text(radial, values, total))
    assert table.albedo(0)[0] == pytest.approx(albedo, rel=0.03)
    assert ("TIS" in table.notices[0]) == (total in (0, 1))


def test_a_zemax_table_passes_through_each_peak(as_read):
    def rising(theta_v, phi_v, theta_l, phi_l):
        return np.full(theta_v.shape, 0.01 if theta_l <= 40 else 0.3)

    assert as_read(specimens.zemax_text(rising, step=10)).evaluate(40, 180, 40, 0)[0] == pytest.approx(0.01, rel=0.01)


def test_a_white_standard_keeps_its_values(opened):
    keys = mesh(range(0, 81, 10), [0], [0], [0])
    factors = 1.08 - 0.13 * np.sin(np.radians(keys[:, 0])) ** 2  # lit head-on, the albedo is 1.08 − 0.13 / 2
    table = opened(
        csv_text("BRF values\nsrc_z,src_a,view_z,view_a,500nm,600nm", np.column_stack([keys, factors, factors]))
    )
    assert np.pi * table.evaluate(0, 0, keys[:, 0], 0, 550) == pytest.approx(factors, rel=0.02)
    assert table.albedo(0).max() < 1.003 and "all values were lowered by 1." in table.notices[-1]


def test_the_header_outranks_a_title_and_may_give_percent(opened):
    rows = specimens.grid_rows()
    both = np.column_stack([np.pi * rows[:, 5], rows])
    titled = opened("From BRF\n" + csv_text("BRF," + specimens.GRID_HEADER.replace("value", "f"), both))
    percent = opened(csv_text(specimens.GRID_HEADER.replace("value", "BRF (%)"), rows * (1, 1, 1, 1, 1, 100 * np.pi)))
    assert np.allclose(titled.values.ravel(), rows[:, 5]) and np.allclose(percent.values.ravel(), rows[:, 5])
    wide = np.hstack([rows[::3, :4], np.pi * rows[:, 5].reshape(-1, 3)])
    bands = opened(csv_text("vza,vaa,sza,saa,BRF 400nm,BRF 550nm,BRF 700nm", wide))
    assert np.allclose(bands.values.ravel(), rows[:, 5])
