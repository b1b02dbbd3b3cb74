"""Each instrument's format, on files written to it."""

import numpy as np
import pytest
from brdf_library import formulas, specimens
from brdf_library.specimens import BANDS, goniometer_rows, paint

import brdf

PAIRS = formulas.random_pairs(1000, steepest=70)
ANGLES = *formulas.angles(PAIRS[0]), *formulas.angles(PAIRS[1])


def mini_diff_text(rows):
    """The light stands at φ = 180°, and VARS leaves out phi_s."""
    return specimens.astm_text(rows + np.array([0, 180, 0, 180, 0, 0, 0]), "theta_i,phi_i,theta_s,450nm,550nm,650nm")


@pytest.mark.parametrize("write", [specimens.astm_text, specimens.pbrt_text, specimens.bird_text, mini_diff_text])
def test_goniometer_files(opened, write):
    table = opened(write(goniometer_rows(16)))
    assert table.is_isotropic and tuple(table.wavelengths) == BANDS
    errors = np.abs(table.evaluate_directions(*PAIRS, 600) / paint(*ANGLES, 600) - 1)
    assert np.median(errors) < 0.01 and errors.max() < 0.08


@pytest.mark.parametrize("write", [specimens.astm_text, specimens.pbrt_text, specimens.bird_text])
def test_light_and_viewer_are_not_swapped(opened, write):
    rows = goniometer_rows(20)
    rows[:, 4:] = 0.1 + rows[:, :1] / 1000
    assert opened(write(rows)).evaluate(20, 90, 70, 0, 500) == pytest.approx(0.17, rel=0.02)


def test_zemax(opened):
    table = opened(specimens.zemax_text())
    assert np.abs(table.evaluate_directions(*PAIRS)[:, 0] / paint(*ANGLES) - 1).max() < 0.03
    assert table.evaluate(89, 0, 40, 0)[0] == pytest.approx(paint(89, 0, 40, 0), rel=0.02)  # no dark rim
    assert "TIS" in table.notices[0] and "grey" in table.notices[1]


def test_zemax_in_xyz_whose_totals_agree(opened):
    white = ("TristimulusX", 0.9505), ("TristimulusY", 1), ("TristimulusZ", 1.089)
    table = opened(specimens.zemax_text(lambda *_: 0.1, step=10, channels=white, total=0.1 * np.pi))
    assert np.allclose(table.evaluate_directions(*PAIRS), 0.1, rtol=2e-3)
    assert not table.notices


def test_anisotropic_zemax(opened):
    table = opened(specimens.zemax_text(formulas.ward, rotations=range(0, 360, 20)))
    wanted = formulas.ward(*ANGLES)
    assert np.abs(table.evaluate_directions(*PAIRS)[:, 0] - wanted).sum() < 0.1 * wanted.sum()


def test_merl(opened):
    data = specimens.merl_bytes()
    assert len(data) == 34_992_012
    table, pairs = opened(data), formulas.random_pairs(2000, steepest=89.9)
    theta_h, _, theta_d, phi_d = formulas.rusinkiewicz(*pairs)
    wanted = specimens.merl_surface(theta_h, theta_d, phi_d)[:, None] * specimens.MERL_COLOUR
    errors = np.abs(table.evaluate_directions(*pairs) / wanted - 1)
    assert np.quantile(errors, 0.95) < 5e-3 and errors.max() < 0.05


@pytest.mark.parametrize("span", [None, 360, 180, 90])
@pytest.mark.parametrize("wavelength", [None, 512])
def test_rgl(opened, wavelength, span):
    fields = specimens.rgl_fields(wavelength is not None, span)
    pairs = formulas.random_pairs(40)
    wanted = [formulas.rgl(fields, *pair, wavelength) for pair in zip(*pairs, strict=True)]
    assert np.allclose(opened(specimens.rgl_bytes(fields)).evaluate_directions(*pairs, wavelength), wanted, rtol=1e-4)


SMALL = {
    "astm": lambda: specimens.astm_text(goniometer_rows(40)).encode(),
    "pbrt": lambda: specimens.pbrt_text(goniometer_rows(40)).encode(),
    "bird": lambda: specimens.bird_text(goniometer_rows(40)).encode(),
    "zemax": lambda: specimens.zemax_text(step=30).encode(),
    "merl": lambda: specimens.merl_bytes((4, 4, 6)),
    "rgl": lambda: specimens.rgl_bytes(specimens.rgl_fields(spectral=True)),
}


@pytest.mark.parametrize("name", SMALL)
def test_a_cut_off_file_says_so(opened, name):
    data = SMALL[name]()
    with pytest.raises(brdf.BrdfError, match="cut off"):
        opened(data[: len(data) * 2 // 3 + 20])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (specimens.rgl_bytes({"M": np.ones(4, "<f4")}), "holds no BRDF"),
        (specimens.rgl_bytes({**specimens.rgl_fields(), "vndf": np.ones((1, 3, 4, 4), "<f4")}), "vndf has the shape"),
        (specimens.rgl_bytes({**specimens.rgl_fields(), "ndf": np.full((2, 2), np.nan, "<f4")}), "ndf must be finite"),
        (specimens.zemax_text(step=30).replace("Type BRDF", "Type BTDF"), "not transmission"),
        ('{"asset": {}}', "no BiRD BRDF"),
        ('{"data":' + "[" * 100_000, "nested too deeply|damaged"),
        (b"PK\5\6" + bytes(18), "no BRDF table"),
        ("OPTIS - brdf surface file v3.0\n", "Speos"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "neither a known binary format"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 35 else "",
)
def test_wrong_content(opened, content, message):
    with pytest.raises(brdf.BrdfError, match=message):
        opened(content)


def test_options_that_a_format_settles_are_refused(opened):
    with pytest.raises(brdf.BrdfError, match="quantity cannot be set for an RGL file"):
        opened(SMALL["rgl"](), quantity="pi_f")


def mutated(data, random):
    """Damage a few places, most often near the start, where the sizes and names are."""
    data = bytearray(data)
    pieces = b"", b"-", b"0", b"9" * 12, b"e300", b"nan", b"\n", b",", b'"', b"\xff" * 4, b"\0", b"\x7f\x80"
    for _ in range(random.integers(1, 4)):
        at = int(len(data) * random.random() ** 3)
        piece = pieces[random.integers(len(pieces))] if random.random() < 0.7 else random.bytes(1)
        data[at : at + (len(piece) if random.random() < 0.6 else random.integers(12))] = piece
    return bytes(data)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [*SMALL, "csv", "npz", "spectrum"])
def test_damaged_files_give_a_result_or_a_message(tmp_path, name):
    path, random = tmp_path / "damaged.npz", np.random.default_rng(7)
    brdf.save(brdf.tabulate(brdf.Phong(), axes=(3, 1, 3, 3)), path)
    others = {
        "npz": path.read_bytes,
        "csv": specimens.csv_text(specimens.GRID_HEADER, specimens.grid_rows()).encode,
        "spectrum": lambda: b"nm,value\n400,0.5\n500,0.25\n600,1\n",
    }
    sound, refused = (SMALL | others)[name](), 0
    for _ in range(12 if name in ("astm", "pbrt", "bird", "zemax") else 60):
        path.write_bytes(mutated(sound, random))
        try:
            model = brdf.load_spectrum(path) if name == "spectrum" else brdf.load(path)
        except brdf.BrdfError as error:
            assert str(error).startswith(str(path))
            refused += 1
            continue
        if name != "spectrum":
            assert np.isfinite(model.evaluate_directions(*PAIRS, 500)).all()
            assert np.isfinite(model.pdf(PAIRS[0], model.sample(PAIRS[0], *random.random((2, 1000))))).all()
    assert refused
