import io
import struct
import subprocess
import sys
from itertools import product

import numpy as np
import OpenImageIO as oiio
import pytest
from assets.samples import encoded, write
from PIL import Image

from raytracer.assets import images
from raytracer.assets.image_output import (
    ENDINGS,
    FLOAT_ENDINGS,
    auto_exposure,
    check_writable,
    png_bytes,
    save_image,
    to_display,
)
from raytracer.assets.images import as_floats, linear_to_srgb, load_picture, picture_from_bytes, srgb_to_linear
from raytracer.errors import InputError

RAMP = np.float32(np.mgrid[:24, :32].sum(axis=0)[..., None] / 54 * [1, 0.8, 0.6])


def test_byte_128_as_colour_and_as_data():
    picture = picture_from_bytes(encoded([[128]]), "grey")
    np.testing.assert_allclose(as_floats(picture, srgb=True), [[[0.215861] * 3]], atol=1e-6)
    np.testing.assert_allclose(as_floats(picture, srgb=False), [[[0.501961] * 3]], atol=1e-6)


def test_the_srgb_curves_undo_each_other():
    values = np.linspace(-0.1, 2, 1000)
    np.testing.assert_allclose(srgb_to_linear(linear_to_srgb(values)), values, atol=1e-7)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("ending", [".png", ".tif"])
def test_sixteen_bits_stay_distinct_and_alpha_stays_apart(tmp_path, ending, channels):
    path = tmp_path / f"deep{ending}"
    spec = oiio.ImageSpec(2, 1, channels, "uint16")
    spec.alpha_channel = channels - 1 if channels % 2 == 0 else -1
    spec.attribute("oiio:UnassociatedAlpha", 1)
    writer = oiio.ImageOutput.create(str(path))
    writer.open(str(path), spec)
    writer.write_image(np.uint16([[[32768] * channels, [32769] * channels]]))
    writer.close()
    for picture in (load_picture(path), picture_from_bytes(path.read_bytes(), "deep")):
        assert picture.pixels.tolist() == [[[32768] * 3, [32769] * 3]]
        assert (picture.alpha is None) == (channels % 2 == 1)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "TGA"])
def test_eight_bit_alpha_is_not_premultiplied(tmp_path, kind):
    picture = load_picture(write(tmp_path, "misnamed.jpg", encoded([[[200, 100, 50, 10]]], kind)))
    assert (picture.pixels.tolist(), picture.alpha.tolist()) == ([[[200, 100, 50]]], [[10]])


@pytest.mark.parametrize(("kind", "mode"), [*product(["PNG", "TIFF"], ["1", "L", "P"]), ("TIFF", "CMYK")])
def test_other_colour_modes(kind, mode):
    file = io.BytesIO()
    image = Image.fromarray(np.uint8([[[0] * 3, [255] * 3]])).convert(mode)
    image.save(file, kind)
    np.testing.assert_allclose(
        as_floats(picture_from_bytes(file.getvalue(), "a"), False), [[[0] * 3, [1] * 3]], atol=0.02
    )


def test_pfm_rows_run_upwards():
    picture = picture_from_bytes(b"Pf\n1 2\n1.0\n" + struct.pack(">2f", 1, 2), "a")
    assert picture.pixels[:, 0, 0].tolist() == [2, 1]


@pytest.mark.parametrize("ending", ENDINGS)
def test_every_format_reads_back_and_is_refused_when_cut_off(tmp_path, ending):
    path = tmp_path / "new" / f"a{ending.upper()}"
    save_image(path, RAMP)
    tolerance = {".png": 0.005, ".jpg": 0.03, ".jpeg": 0.03, ".hdr": 0.008}.get(ending, 2e-5)
    np.testing.assert_allclose(as_floats(load_picture(path), srgb=True), RAMP, atol=tolerance)
    assert list(path.parent.iterdir()) == [path]
    with pytest.raises(InputError, match=r"cut\.img: .*(cut off|corrupt)"):
        load_picture(write(tmp_path, "cut.img", path.read_bytes()[: path.stat().st_size * 9 // 10]))


@pytest.mark.parametrize("ending", FLOAT_ENDINGS)
def test_float_files_hold_radiance_as_it_is(tmp_path, ending):
    save_image(tmp_path / f"a{ending}", np.float32([[[-0.5, 2**20, 2**19]]]), exposure=3, tonemap="filmic")
    expected = [0 if ending == ".hdr" else -0.5, 2**20, 2**19]
    assert load_picture(tmp_path / f"a{ending}").pixels.tolist() == [[expected]]


def test_png_values():
    def first_pixel(**options):
        return Image.open(io.BytesIO(png_bytes(np.float32([[[0.215861, -1, np.inf]]]), **options))).getpixel((0, 0))

    assert first_pixel() == (128, 0, 255)
    assert first_pixel(encode_srgb=False) == (55, 0, 255)
    assert first_pixel(encode_srgb=False, exposure=1) == (110, 0, 255)
    deep = picture_from_bytes(png_bytes(RAMP, bits=16, encode_srgb=False), "a")
    np.testing.assert_allclose(deep.pixels, RAMP * 65535, atol=0.51)


def test_filmic_keeps_middle_grey_and_highlights():
    shown = to_display(np.float32([0, 0.18, 1, 2, 4, 1e30]), tonemap="filmic", encode_srgb=False)
    assert shown[[0, 1, 5]] == pytest.approx([0, 0.18, 1], abs=1e-3)
    assert (np.diff(shown) > 0).all()


def test_auto_exposure_ignores_units_black_and_a_small_lamp():
    picture = np.zeros((10, 10, 3), np.float32)
    assert auto_exposure(picture) == 0
    picture[:4], picture[0, 0] = 1024, 1e9
    assert auto_exposure(picture) == pytest.approx(-12)
    np.testing.assert_allclose(to_display(RAMP * 1e-9, "auto"), to_display(RAMP, "auto"), atol=1e-5)


@pytest.mark.parametrize(
    ("array", "cause"),
    [(np.float32([[0, np.nan]]), "column 1"), (np.zeros(5), "shape"), (np.array([[None]]), "holds object")],
)
def test_unusable_arrays(tmp_path, array, cause):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(InputError, match=cause):
        load_picture(tmp_path / "a.npy")


@pytest.mark.parametrize("ending", [".png", ".exr", ".pfm", ".npy"])
def test_size_limit(tmp_path, monkeypatch, ending):
    monkeypatch.setattr(images.stored, "MOST_PIXELS", 100)
    save_image(tmp_path / f"a{ending}", RAMP)
    with pytest.raises(InputError, match="32 × 24"):
        load_picture(tmp_path / f"a{ending}")


def test_check_writable(tmp_path):
    check_writable(tmp_path / "new/deeper/a.png")
    assert not list(tmp_path.iterdir())
    write(tmp_path, "folder.png/file", "")
    causes = {"a.bmp": "endings", "folder.png": "is a folder", "folder.png/file/a.png": "is a file"}
    for name, cause in (causes | {"a" * 300 + ".png": "too long"}).items():
        with pytest.raises(InputError, match=cause):
            check_writable(tmp_path / name)


FULL_DISK = """
import resource, sys, numpy as np
from pathlib import Path
from raytracer.assets.image_output import ENDINGS, save_image
from raytracer.errors import InputError
noise = np.random.default_rng(0).random((40, 40, 3))
for ending in ENDINGS:
    path = Path(sys.argv[1], "a" + ending)
    for missing in (1, 2, 5, 50, 1000):
        resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
        save_image(path, noise)
        saved = path.read_bytes()
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(saved) - missing, -1))
        try:
            save_image(path, noise)
            print("unnoticed", ending, missing)
        except InputError:
            assert path.read_bytes() == saved
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_loses_nothing(tmp_path):
    run = subprocess.run([sys.executable, "-c", FULL_DISK, tmp_path], capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
    assert len(list(tmp_path.iterdir())) == len(ENDINGS)


FORKED = """
import multiprocessing, sys, numpy as np
from raytracer.assets.image_output import save_image
from raytracer.assets.images import load_picture
def save_and_read(name):
    save_image(sys.argv[1] + name, np.full((300, 300, 3), 0.5), encode_srgb=False)
    return float(load_picture(sys.argv[1] + name).pixels.mean())
names = ["a.exr", "a.tif", "a.hdr"]
in_parent = list(map(save_and_read, names))
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.map_async(save_and_read, names).get(30) == in_parent
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only there is forking usual")
def test_a_forked_worker_saves_and_reads_after_its_parent_did(tmp_path):
    subprocess.run([sys.executable, "-c", FORKED, f"{tmp_path}/"], check=True)


def test_writing_png_and_npy_imports_nothing_slow(tmp_path):
    code = (
        "import sys, numpy; from raytracer.assets.image_output import save_image\n"
        "for name in ('a.png', 'a.npy'): save_image(sys.argv[1] + name, numpy.ones((2, 2, 3)))\n"
        "assert not {'OpenImageIO', 'scipy', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, f"{tmp_path}/"], check=True)


def test_other_programs_images(shared_data):
    grey = load_picture(shared_data / "textures/basn0g16.png")
    assert as_floats(grey, srgb=False).mean() == pytest.approx(0.56412, abs=1e-5)
    assert (load_picture(shared_data / "textures/basn2c16.png").pixels % 257).any()
    sky = load_picture(shared_data / "environments/noon_grass_1k.hdr").pixels
    assert sky.shape == (512, 1024, 3)
    assert np.unravel_index(sky.argmax(), sky.shape)[0] < 256
