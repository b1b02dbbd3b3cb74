import numpy as np
import pytest

import brdf
from brdf.colour import WAVELENGTHS, Spectrum, emission_to_rgb, observer, reflectance_to_rgb

# IEC 61966-2-1
XYZ_TO_SRGB = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]])


def chromaticity(emission):
    xyz = np.linalg.solve(XYZ_TO_SRGB, emission_to_rgb(emission))
    return xyz[:2] / xyz.sum()


def test_the_matrix_is_that_of_srgb():
    assert np.allclose(observer().xyz_to_rgb, XYZ_TO_SRGB, atol=1e-3)


@pytest.mark.parametrize(
    ("spectrum", "published"),
    [
        (Spectrum.blackbody(2856), (0.4476, 0.4074)),  # illuminant A
        (Spectrum.of([300, 900], [1, 1]), (0.3333, 0.3333)),  # illuminant E
        (Spectrum.of([519.9, 520, 520.1], [0, 1, 0]), (0.0743, 0.8338)),
        (Spectrum.of([599.9, 600, 600.1], [0, 1, 0]), (0.6270, 0.3725)),
    ],
)
def test_published_chromaticities(spectrum, published):
    assert np.allclose(chromaticity(spectrum.as_emission()), published, atol=4e-4)


def test_white_is_d65():
    assert np.allclose(chromaticity(observer().d65), (0.3127, 0.3290), atol=2e-4)
    assert np.allclose(reflectance_to_rgb(np.ones(len(WAVELENGTHS))), 1)


def test_rgb_becomes_a_reflectance_that_looks_the_same():
    colours = np.vstack([np.eye(3), np.random.default_rng(0).random((50, 3))])
    spectra = colours @ observer().basis.T
    assert np.allclose(reflectance_to_rgb(spectra), colours)
    assert spectra.min() >= -1e-9 and spectra.max() <= 1 + 1e-9


def test_a_line_narrower_than_a_nanometre_keeps_its_area():
    assert Spectrum.of([589.2, 589.25, 589.3], [0, 100, 0]).as_emission().sum() == pytest.approx(5)


def test_reflectances_hold_their_ends_and_emissions_do_not():
    ramp = Spectrum.of([600, 500], [0.8, 0.2])
    places = np.searchsorted(WAVELENGTHS, [400, 550, 700])
    assert np.allclose(ramp.as_reflectance()[places], [0.2, 0.5, 0.8])
    assert np.allclose(ramp.as_emission()[places], [0, 0.5, 0])
    assert np.allclose(np.pi * brdf.Lambertian(ramp).evaluate(0, 0, 0, 0, [400, 550.5, 700]), [0.2, 0.503, 0.8])


@pytest.mark.parametrize("pair", [([], []), ([400, 400], [1, 2]), ([400], [np.nan]), ([400, 500], [1])])
def test_bad_spectra_are_refused(pair):
    with pytest.raises(brdf.BrdfError):
        Spectrum.of(*pair)


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("400,0.25\n500,0.5\n", None),
        ("\ufeffMy lamp, 2024\r\n\r\nWavelength (nm);Value\r\n500;0,5\r\n;\r\n400;0,25\r\n", None),
        ("# a comment\n0.4 2.5e-1\n0.5   .5\n", None),
        ("nm\tR (%)\n400\t25\n500\t50\n", None),
        ('"wavelength","value"\n"400","25%"\n"500","50%"\n', None),
        ("value,λ [µm]\n0.25,0.4\n0.5,0.5\n", None),
        ("wavelength,white,Red\n400,1,0.25\n500,1,0.5\n", "red"),
        ("nm,value,remarks\n400,0.25,dim\n500,0.5,\n", None),
        ("400,1,0.25\n500,1,0.5\n", 2),
    ],
)
def test_spectrum_files_as_people_save_them(tmp_path, text, column):
    (tmp_path / "s.csv").write_bytes(text.encode())
    assert brdf.load_spectrum(tmp_path / "s.csv", column) == Spectrum((400, 500), (0.25, 0.5))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nm,a,b\n400,1,1\n500,1,1\n", "choose `column` from a, b"),
        ("400,1\n500,nan\n", r"s.csv:2: .*not a finite"),
        ("400,x\n500,1\n600,1\n", r"s.csv:1: .*not a number"),
        ("400,1\n500,1\n400,2\n", r"s.csv:3: .*twice"),
        ("nm,value\n400,\n500,1\n600,1\n", r"s.csv:2: .*empty"),
        ("400,1\n", "too few rows"),
        ("", "empty"),
    ],
)
def test_bad_spectrum_files(tmp_path, text, message):
    (tmp_path / "s.csv").write_text(text)
    with pytest.raises(brdf.BrdfError, match=message):
        brdf.load_spectrum(tmp_path / "s.csv")
