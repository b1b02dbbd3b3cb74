"""What each format's specification says that its numbers mean. Files are put together by hand where that is short."""

import io
import struct
import tracemalloc
import zlib

import numpy as np
import pytest
from assets.samples import encoded, write
from PIL import Image, ImageCms, ImageOps

from raytracer.assets.image_output import save_image
from raytracer.assets.images import as_floats, load_model_picture, load_picture, picture_from_bytes
from raytracer.assets.images.deep import openimageio
from raytracer.errors import InputError

oiio = openimageio()
NOISE = np.random.default_rng(0).integers(0, 256, (3, 5, 4), np.uint8)
ACESCG = (0.713, 0.293, 0.165, 0.83, 0.128, 0.044, 0.32168, 0.33767)
# As published, with Bradford's adaptation where the whites differ.
ACESCG_TO_SRGB = [[1.70505, -0.62179, -0.08326], [-0.13026, 1.14080, -0.01055], [-0.02400, -0.12897, 1.15297]]
ADOBE_TO_SRGB = [[1.39836, -0.39836, 0], [0, 1, 0], [0, -0.04293, 1.04293]]
ADOBE_PRIMARIES = [(0.60974, 0.31111, 0.01947), (0.20528, 0.62567, 0.06087), (0.14919, 0.06322, 0.74457)]


@pytest.fixture
def load(tmp_path):
    return lambda data: load_picture(write(tmp_path, "a.img", data))


def by_pillow(image, kind, **options):
    file = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(np.uint8(image))).save(file, kind, **options)
    return file.getvalue()


def spec_of(pixels, names=None, **attributes):
    spec = oiio.ImageSpec(pixels.shape[1], pixels.shape[0], pixels.shape[2], pixels.dtype.name.replace("32", ""))
    if names:
        spec.channelnames = names
        spec.alpha_channel = -1
    for name, value in attributes.items():
        spec.attribute(name, *(["float[8]"] if name == "chromaticities" else []), value)
    return spec


def by_openimageio(path, pixels, spec):
    writer = oiio.ImageOutput.create(str(path))
    assert writer.open(str(path), spec) and writer.write_image(pixels) and writer.close()
    return load_picture(path)


def exr(folder, pixel, names=None, **attributes):
    pixels = np.float32([[pixel]])
    return by_openimageio(folder / "a.exr", pixels, spec_of(pixels, names, **attributes))


def png(row, width, depth, colour_type, **chunks):
    header = struct.pack(">IIBBBBB", width, 1, depth, colour_type, 0, 0, 0)
    chunks = {"IHDR": header, **chunks, "IDAT": zlib.compress(b"\0" + row), "IEND": b""}
    bodies = [name.encode() + data for name, data in chunks.items()]
    framed = [struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body)) for body in bodies]
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def words(*values):
    return np.array(values, ">u2").tobytes()


def fixed(*values):
    return np.rint(np.multiply(values, 65536)).astype(">i4").tobytes()


def profile(curve, primaries=None):
    tags = {b"kTRC": curve}
    if primaries:
        tags = {name + b"TRC": curve for name in (b"r", b"g", b"b")}
        tags |= {b"%cXYZ" % name: b"XYZ \0\0\0\0" + fixed(*xyz) for name, xyz in zip(b"rgb", primaries, strict=True)}
    return profile_of(tags, b"mntr" + (b"RGB " if primaries else b"GRAY") + b"XYZ ")


def profile_of(tags, kind):
    table = body = b""
    for name, data in tags.items():
        table += struct.pack(">4sII", name, 132 + 12 * len(tags) + len(body), len(data))
        body += data
    header = struct.pack(">I", 132 + len(table) + len(body)) + b"\0\0\0\0\2\0\0\0" + kind + bytes(12) + b"acsp"
    return header.ljust(68, b"\0") + fixed(0.9642, 1, 0.8249).ljust(60, b"\0") + words(0, len(tags)) + table + body


ADOBE = profile(b"curv\0\0\0\0" + words(0, 1, 563, 0), ADOBE_PRIMARIES)


def hdr(lines, size=b"-Y 1 +X 1", pixels=bytes([128, 64, 32, 129])):
    return b"#?RADIANCE\n" + lines + b"\n\n" + size + b"\n" + pixels


@pytest.mark.parametrize(
    ("data", "alpha"),
    [
        (png(bytes([0b01000000]), 2, 1, 0, tRNS=words(1)), [255, 0]),
        (png(bytes([0b01110000]), 2, 2, 0, tRNS=words(1)), [0, 255]),
        (png(bytes([0x5F]), 2, 4, 0, tRNS=words(15)), [255, 0]),
        (png(bytes([7, 9]), 2, 8, 0, tRNS=words(9)), [255, 0]),
        (png(words(300, 301), 2, 16, 0, tRNS=words(300)), [0, 65535]),
        (png(bytes([1, 2, 3, 1, 2, 4]), 2, 8, 2, tRNS=words(1, 2, 3)), [0, 255]),
        (png(words(1, 2, 3, 1, 2, 4), 2, 16, 2, tRNS=words(1, 2, 4)), [65535, 0]),
        (png(bytes([0, 1]), 2, 8, 3, PLTE=bytes(6), tRNS=bytes([77])), [77, 255]),
        (png(bytes([9, 10, 9, 200]), 2, 8, 4), [10, 200]),
        (png(words(9, 1000, 9, 1001), 2, 16, 4), [1000, 1001]),
        (by_pillow([[[9, 9, 9, 0], [9, 9, 9, 255]]], "GIF"), [0, 255]),
        (by_pillow([[[9, 9, 9, 3], [9, 9, 9, 255]]], "WEBP", lossless=True), [3, 255]),
        (by_pillow([[[9, 9, 9, 0], [9, 9, 9, 0]]], "PNG"), [0, 0]),
        (by_pillow([[[9, 9, 9, 255], [9, 9, 9, 255]]], "PNG"), [255, 255]),
    ],
    ids=range(14),
)
def test_every_way_to_be_transparent(load, data, alpha):
    picture = load(data)
    assert picture.alpha.tolist() == [alpha]
    assert picture.alpha.dtype == picture.pixels.dtype


def test_a_fourth_channel_that_is_no_alpha(load):
    assert load(encoded([[[200, 100, 50, 0]]], "TGA")).alpha is None
    tiff = encoded([[[200, 100, 50, 10]]], "TIFF")
    unspecified = load(tiff.replace(struct.pack("<HHIH", 338, 3, 1, 2), struct.pack("<HHIH", 338, 3, 1, 0)))
    assert (unspecified.pixels.tolist(), unspecified.alpha) == ([[[200, 100, 50]]], None)


@pytest.mark.parametrize(("kind", "red", "alpha"), [(0, 100, None), (2, 100, None), (3, 100, 128), (4, 199, 128)])
def test_a_tga_says_what_its_fourth_channel_is(load, kind, red, alpha):
    start = encoded([[[100, 50, 0, 128]]], "TGA")[:22]
    extension = struct.pack("<H", 495) + bytes(492) + bytes([kind])
    picture = load(start + extension + struct.pack("<II", len(start), 0) + b"TRUEVISION-XFILE.\0")
    assert picture.pixels[0, 0, 0] == red
    assert (picture.alpha is None) if alpha is None else picture.alpha[0, 0] == alpha


def test_premultiplied_colours_are_divided_but_light_is_not(tmp_path, load):
    tiff = encoded([[[100, 50, 0, 128], [0, 0, 0, 0]]], "TIFF")
    picture = load(tiff.replace(struct.pack("<HHIH", 338, 3, 1, 2), struct.pack("<HHIH", 338, 3, 1, 1)))
    assert (picture.pixels.tolist(), picture.alpha.tolist()) == ([[[199, 100, 0], [0, 0, 0]]], [[128, 0]])
    assert exr(tmp_path, [0.25, 0.125, 0, 0.25]).pixels.tolist() == [[[1, 0.5, 0]]]
    assert exr(tmp_path, [5, 4, 3, 0.25]).pixels.tolist() == [[[5, 4, 3]]]
    assert exr(tmp_path, [5, 4, 3, 1.5]).alpha.tolist() == [[1]]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("code", range(9))
def test_exif_rotation_is_applied_except_in_models(tmp_path, kind, code):
    exif = Image.Exif()
    exif[0x0112] = code or (1 if kind == "TIFF" else 0)
    pixels = NOISE[..., : 3 if kind == "JPEG" else 4]
    stored = Image.open(io.BytesIO(by_pillow(pixels, kind, lossless=True)))
    expected = np.array(stored)
    path = write(tmp_path, "a.img", by_pillow(pixels, kind, lossless=True, exif=exif.tobytes()))
    for picture in (load_model_picture(path), picture_from_bytes(path.read_bytes(), "a")):
        assert np.array_equal(picture.pixels, expected[..., :3])
    assert ("EXIF rotation" in "".join(load_model_picture(path).warnings)) == (code > 1)

    turned = Image.fromarray(expected)
    turned.info["exif"] = exif.tobytes()
    upright = load_picture(path)
    channels = upright.pixels if upright.alpha is None else np.dstack([upright.pixels, upright.alpha])
    assert np.array_equal(channels, ImageOps.exif_transpose(turned))


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP", "JPEG"])
def test_a_profile_changes_colours_but_not_data(load, kind):
    data = by_pillow(NOISE[..., :3], kind, icc_profile=ADOBE)
    picture = load(data)
    stored = np.array(Image.open(io.BytesIO(data))) / 255
    expected = (stored ** (563 / 256) @ np.transpose(ADOBE_TO_SRGB)).clip(0, 1)
    np.testing.assert_allclose(as_floats(picture, srgb=True), expected, atol=5e-4)
    np.testing.assert_allclose(as_floats(picture, srgb=False), stored, atol=1e-6)
    assert picture_from_bytes(data, "in a glTF file").to_srgb is None


@pytest.mark.parametrize(
    ("curve", "expected"),
    [
        (b"curv\0\0\0\0" + words(0, 0), 0.4),
        (b"curv\0\0\0\0" + words(0, 3, 0, 13107, 65535), 0.16),
        (b"para\0\0\0\0" + words(0, 0) + fixed(3), 0.064),
        (b"para\0\0\0\0" + words(1, 0) + fixed(2, 1.25, -0.25), 0.0625),
        (b"para\0\0\0\0" + words(2, 0) + fixed(2, 0.5, 0.1, 0.25), 0.34),
        (b"para\0\0\0\0" + words(3, 0) + fixed(2, 1, 0, 0.5, 0.5), 0.2),
        (b"para\0\0\0\0" + words(4, 0) + fixed(2, 0.5, 0.1, 9, 0.1, 0.5, 9), 0.59),
    ],
    ids=range(7),
)
def test_each_form_of_a_profiles_curve(load, curve, expected):
    picture = load(by_pillow([[102]], "PNG", icc_profile=profile(curve)))
    np.testing.assert_allclose(as_floats(picture, srgb=True), [[[expected] * 3]], atol=1e-4)


def test_srgb_under_any_name_is_left_alone(load):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    chromaticities = struct.pack(">8I", 31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000)
    for data in (
        by_pillow(NOISE, "PNG", icc_profile=srgb),
        png(bytes(3), 1, 8, 2, gAMA=struct.pack(">I", 45455), cHRM=chromaticities),
        png(bytes(3), 1, 8, 2, gAMA=struct.pack(">I", 100000), sRGB=b"\0"),
        png(bytes(3), 1, 8, 2, gAMA=struct.pack(">I", 100000), cICP=bytes([1, 13, 0, 1])),
    ):
        picture = load(data)
        assert (picture.curve, picture.to_srgb, picture.warnings) == (None, None, ())


@pytest.mark.parametrize(("row", "depth"), [(bytes([153, 102, 51]), 8), (words(39321, 26214, 13107), 16)])
def test_gamma_and_chromaticity_chunks(load, row, depth):
    linear = load(png(row, 1, depth, 2, gAMA=struct.pack(">I", 100000)))
    np.testing.assert_allclose(as_floats(linear, srgb=True), [[[0.6, 0.4, 0.2]]], atol=1e-6)
    adobe = struct.pack(">8I", 31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000)
    wide = load(png(row, 1, depth, 2, gAMA=struct.pack(">I", 50000), cHRM=adobe))
    np.testing.assert_allclose(as_floats(wide, srgb=True)[0, 0], np.dot(ADOBE_TO_SRGB, [0.36, 0.16, 0.04]), atol=1e-4)


@pytest.mark.parametrize(
    ("data", "warning"),
    [
        (by_pillow(NOISE, "PNG", icc_profile=ADOBE[:200]), "colour profile"),
        (png(bytes(3), 1, 8, 2, cICP=bytes([9, 16, 0, 1])), "cICP"),
        (by_pillow(Image.new("CMYK", (1, 1)), "JPEG"), "CMYK"),
        (by_pillow([[0]], "GIF", save_all=True, append_images=[Image.new("L", (1, 1), 255)]), "first frame"),
        (b"Pf\n1 1\n-0.5\n" + bytes(4), "scale of 0.5"),
    ],
    ids=range(5),
)
def test_what_is_left_out_is_named(load, data, warning):
    (text,) = load(data).warnings
    assert text.startswith("a.img: ") and warning in text


@pytest.mark.parametrize(
    ("stored", "expected", "warnings"),
    [((137, 0, 0), (128, 128, 128), 0), ((138, 81, 70), (255, 0, 0), 0), ((137, 128, 128), (128, 128, 128), 1)],
)
def test_lab(load, stored, expected, warnings):
    picture = load(by_pillow(Image.frombytes("LAB", (1, 1), bytes(stored)), "TIFF"))
    np.testing.assert_allclose(picture.pixels[0, 0], expected, atol=8 if expected[0] == 255 else 1)
    assert len(picture.warnings) == warnings


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk_follows_its_profile(load, kind):
    """On this press, cyan ink prints middle grey."""
    corners = b"".join(bytes([0 if k else 137 if c else 255, 128, 128]) for c, _, _, k in np.ndindex(2, 2, 2, 2))
    ramp = bytes(range(256))
    table = b"mft1\0\0\0\0\4\3\2\0" + fixed(*np.eye(3).flat) + 4 * ramp + corners + 3 * ramp
    press = profile_of({b"A2B0": table}, b"prtrCMYKLab ")
    picture = load(by_pillow(Image.new("CMYK", (1, 1), (255, 0, 0, 0)), kind, icc_profile=press))
    np.testing.assert_allclose(picture.pixels, 128, atol=2)
    assert not picture.warnings


@pytest.mark.parametrize("compression", ["raw", "jpeg"])
@pytest.mark.parametrize("code", range(1, 9))
def test_a_tiff_in_ycbcr_is_turned_once(load, code, compression):
    grey = Image.fromarray(NOISE[..., 0].repeat(8, 0).repeat(8, 1))
    grey.getexif()[0x0112] = code
    picture = load(by_pillow(grey.convert("YCbCr"), "TIFF", exif=grey.getexif(), compression=compression))
    np.testing.assert_allclose(picture.pixels[..., 1], ImageOps.exif_transpose(grey), atol=3)


@pytest.mark.parametrize("kind", [np.uint8, np.uint16])
def test_a_tiff_where_zero_is_white(load, kind):
    tiff = encoded(np.array([[0, 10]], kind), "TIFF")
    picture = load(tiff.replace(struct.pack("<HHIH", 262, 3, 1, 1), struct.pack("<HHIH", 262, 3, 1, 0)))
    assert picture.pixels[0, :, 0].tolist() == [np.iinfo(kind).max, np.iinfo(kind).max - 10]


@pytest.mark.parametrize(
    ("names", "expected", "alpha", "warnings"),
    [
        ("v.AO.R v.AO.G v.AO.B v.Combined.R v.Combined.G v.Combined.B", [4, 5, 6], None, 0),
        ("Z A beauty.red beauty.green beauty.blue beauty.alpha", [3, 4, 5], 1, 0),
        ("albedo.R albedo.G albedo.B R G B", [4, 5, 6], None, 0),
        ("N.X N.Y N.Z sky.R sky.G sky.B", [4, 5, 6], None, 0),
        ("a.R a.G a.B b.R b.G b.B", [1, 2, 3], None, 1),
        ("A Y Z", [2, 2, 2], 1, 0),
        ("Z", [1, 1, 1], None, 0),
    ],
)
def test_which_layer_of_an_exr_is_the_picture(tmp_path, names, expected, alpha, warnings):
    picture = exr(tmp_path, np.arange(len(names.split())) + 1, names.split())
    assert picture.pixels.tolist() == [[expected]]
    assert (picture.alpha is None) if alpha is None else picture.alpha[0, 0] == alpha
    assert len(picture.warnings) == warnings


def test_an_exr_of_several_parts(tmp_path):
    parts = {"View.AO": np.float32([[[9, 9, 9]]]), "View.Combined": np.float32([[[1, 2, 3]]])}
    specs = [spec_of(pixels, name=name) for name, pixels in parts.items()]
    path = str(tmp_path / "a.exr")
    writer = oiio.ImageOutput.create(path)
    assert writer.open(path, specs) and writer.write_image(parts["View.AO"])
    assert writer.open(path, specs[1], "AppendSubimage") and writer.write_image(parts["View.Combined"])
    writer.close()
    assert load_picture(path).pixels.tolist() == [[[1, 2, 3]]]


@pytest.mark.parametrize("is_tiled", [False, True])
@pytest.mark.parametrize(("x", "y"), [(12, 21), (7, 18), (13, 23), (100, -100)])
def test_an_exrs_display_window_is_the_picture(tmp_path, x, y, is_tiled):
    pixels = np.float32(NOISE) + 1
    spec = spec_of(pixels)
    spec.x, spec.y, spec.full_x, spec.full_y, spec.full_width, spec.full_height = x, y, 10, 20, 7, 4
    spec.tile_width = spec.tile_height = 16 * is_tiled
    expected = np.zeros((4, 7, 3))
    for row, column in np.ndindex(4, 7):
        if 0 <= row + 20 - y < 3 and 0 <= column + 10 - x < 5:
            expected[row, column] = pixels[row + 20 - y, column + 10 - x, :3]
    picture = by_openimageio(tmp_path / "a.exr", pixels, spec)
    assert np.array_equal(picture.pixels, expected)
    assert np.array_equal(picture.alpha, expected.any(axis=2))


def test_an_exrs_colour_space(tmp_path):
    for attributes in ({"chromaticities": ACESCG}, {"colorInteropID": "lin_ap1_scene"}):
        picture = exr(tmp_path, [3, 2, 1], **attributes)
        np.testing.assert_allclose(picture.pixels[0, 0], np.dot(ACESCG_TO_SRGB, [3, 2, 1]), atol=1e-3)
    xyz = exr(tmp_path, [0.9505, 1, 1.089], chromaticities=(1, 0, 0, 1, 0, 0, 1 / 3, 1 / 3))
    np.testing.assert_allclose(xyz.pixels, 1, atol=1e-3)
    srgb = exr(tmp_path, [3, 2, 1], chromaticities=(0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329))
    assert srgb.pixels.tolist() == [[[3, 2, 1]]]
    assert "'lin_other'" in exr(tmp_path, [3, 2, 1], colorInteropID="lin_other").warnings[0]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (b"GAMMA=1\nPRIMARIES=0 0 0 0 0 0 0 0\nEXPOSURE=0\nFORMAT=32-bit_rle_rgbe", [1, 0.5, 0.25]),
        (b"PRIMARIES= 0.6400 0.3300 0.2900 0.6000 0.1500 0.0600 0.3333 0.3333", [1, 0.5, 0.25]),
        (b"EXPOSURE=0.25\n\tEXPOSURE=7\nEXPOSURE= 2e0\nCOLORCORR=1 2 4", [2, 0.5, 0.125]),
        (b"PRIMARIES=0.64 0.33 0.21 0.71 0.15 0.06 0.3127 0.329", np.dot(ADOBE_TO_SRGB, [1, 0.5, 0.25])),
        (b"FORMAT=32-bit_rle_xyze", [2.3477, -0.0209, 0.2179]),
    ],
    ids=range(5),
)
def test_hdr_headers(load, lines, expected):
    np.testing.assert_allclose(load(hdr(lines)).pixels[0, 0], expected, atol=5e-4)


@pytest.mark.parametrize("order", ["-Y+X", "-Y-X", "+Y+X", "+Y-X", "+X+Y", "+X-Y", "-X+Y", "-X-Y"])
def test_each_order_of_an_hdrs_pixels(load, order):
    """X counts to the right, and Y upwards."""
    runs = {"+X": [0, 1, 2], "-X": [2, 1, 0], "+Y": [0, 1], "-Y": [1, 0]}
    slow, fast = order[:2], order[2:]
    places = [{slow[1]: a, fast[1]: b} for a in runs[slow] for b in runs[fast]]
    pixels = b"".join(bytes([128, place["X"], place["Y"], 136]) for place in places)
    picture = load(
        hdr(b"FORMAT=32-bit_rle_rgbe", f"{slow} {len(runs[slow])} {fast} {len(runs[fast])}".encode(), pixels)
    )
    assert picture.pixels[..., 1].tolist() == [[0, 1, 2]] * 2
    assert picture.pixels[..., 2].tolist() == [[1] * 3, [0] * 3]


def test_radiance_finds_the_luminance_that_we_wrote(tmp_path, load):
    save_image(tmp_path / "a.hdr", np.full((1, 1, 3), 1000.0))
    written = (tmp_path / "a.hdr").read_bytes()
    exposure = float(written.partition(b"\nEXPOSURE=")[2].split()[0])
    mantissa, exponent = written[-2:]
    assert 179 * mantissa * 2.0 ** (exponent - 136) / exposure == 1000
    assert load(written).pixels.tolist() == [[[1000] * 3]]
    assert load(written.replace(b"\n\n", b"\nEXPOSURE=4\n\n")).pixels.tolist() == [[[250] * 3]]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (hdr(b"FORMAT=Radiance_spectra"), "holds 'Radiance_spectra'"),
        (hdr(b"EXPOSURE=much"), ":2: 'EXPOSURE=much' needs 1 number"),
        (hdr(b"", b"-Y 1 +Y 1"), "header"),
    ],
    ids=range(3),
)
def test_bad_hdr_headers(load, data, cause):
    with pytest.raises(InputError, match=cause):
        load(data)


@pytest.mark.parametrize(
    ("kind", "channels"), [("PNG", 1), ("PNG", 3), ("PNG", 4), ("TGA", 4), ("TIFF", 4), ("BMP", 3)]
)
def test_a_picture_of_many_bands_is_whole_and_small(tmp_path, kind, channels):
    stored = np.random.default_rng(1).integers(0, 256, (1201, 701, channels), np.uint8)
    stored[:600, :, 3:] = 255
    path = write(tmp_path, "a.img", by_pillow(stored.squeeze(), kind, compress_level=0))
    load_picture(write(tmp_path, "imports.img", by_pillow(stored[:2].squeeze(), kind)))
    tracemalloc.start()
    picture = load_picture(path)
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (picture.pixels == stored[..., :3]).all()
    assert channels < 4 or np.array_equal(picture.alpha, stored[..., 3])
    assert held < 1.1 * stored.nbytes
    assert peak < 1.8 * stored.nbytes
