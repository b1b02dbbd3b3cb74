"""Integration over wavelength."""

import numpy as np
import pytest
from support import DOWN, UP, assert_meters, assert_rays, floor, glowing, matte, saved, scene_of

COLOURS = [[1, 1, 1], [0.8, 0.1, 0.05], [0, 1, 0], [0.1, 0.2, 0.9]]
# The CIE 1931 observer at three wavelengths, and the matrix of sRGB.
OBSERVER = {450: (0.3362, 0.0380, 1.7721), 550: (0.4334, 0.9950, 0.0087), 610: (1.0026, 0.5030, 0.0003)}
TO_RGB = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]])


def line_at(*wavelengths):
    return {"spectrum": {each + step: int(step == 0) for each in wavelengths for step in (-1, 0, 1)}}


def sun(colour):
    return {"type": "directional", "irradiance": np.pi, "color": colour}


@pytest.mark.parametrize("colour", COLOURS, ids=str)
def test_white_on_any_colour_and_any_colour_on_grey_look_as_in_rgb(tmp_path, colour):
    image = saved(tmp_path, np.tile(np.array(colour, float), (2, 2, 1)))
    for lights, material, more in (
        ([sun(1)], matte(colour), {}),
        ([sun(1)], matte({"texture": image}), {}),
        ([sun(np.multiply(colour, 2).tolist())], matte(0.5), {}),
        ([{"type": "environment", "file": image}], matte(), {}),
        ([{"type": "environment"}], {"type": "mirror", "specular": colour}, {}),
        ([], glowing(colour), {}),
        ([], glowing({"texture": image}), {}),
        ([], matte(colour), {"ambient": 1}),
        ([], matte(1, light_map=image), {}),
        ([], {"type": "mirror"}, {"image": {"background": colour}}),
    ):
        assert_rays(scene_of(lights, [floor(material)], **more), UP, DOWN, [colour], spectral=True)


@pytest.mark.parametrize("wavelength", OBSERVER)
def test_a_narrow_line_has_the_observers_colour_and_luminance_one(wavelength):
    exact = TO_RGB @ OBSERVER[wavelength] / OBSERVER[wavelength][1]
    assert_rays(scene_of([sun(line_at(wavelength))], [floor()]), UP, DOWN, [exact], slack=2e-3)


def test_a_narrow_line_picks_out_the_reflectance_there():
    notch = {"spectrum": {400: 0.9, 545: 0.9, 548: 0.1, 552: 0.1, 555: 0.9}}
    lights = [sun(line_at(550)), sun(line_at(610))]
    green, red = (TO_RGB @ OBSERVER[each] / OBSERVER[each][1] for each in (550, 610))
    assert_rays(scene_of(lights, [floor(matte(notch))]), UP, DOWN, [0.1 * green + 0.9 * red], slack=1e-3)


def test_each_wavelength_bounces_on_its_own():
    wall = {"type": "sphere", "material": matte({"spectrum": {500: 0.2, 600: 0.7}})}
    scene = scene_of([{"type": "point", "color": line_at(450, 610)}], [wall])
    xyz = (np.multiply(OBSERVER[450], 0.2 / 0.8) + np.multiply(OBSERVER[610], 0.7 / 0.3)) / (0.0380 + 0.5030)
    assert_meters(scene, (0, 0.5, 0), UP, [TO_RGB @ xyz], slack=1e-3, bounces="unlimited")


def test_a_blackbody_has_its_known_chromaticity():
    """Illuminant A."""
    xyz = np.array([0.44757, 0.40745, 1 - 0.44757 - 0.40745]) / 0.40745
    assert_rays(scene_of([sun({"blackbody": 2856})], [floor()]), UP, DOWN, [TO_RGB @ xyz], slack=1e-3)
