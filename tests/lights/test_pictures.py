"""Lights with pictures: each way to store one gives the same light, and a coarse table loses none of it."""

import numpy as np
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from support import UP, scene_of, seen, settled

from raytracer.assets.image_output import save_image
from raytracer.assets.images import as_floats, load_picture
from raytracer.assets.model import Picture
from raytracer.lights import pictures

NOISE = np.random.default_rng(0).integers(0, 256, (5, 7, 3), np.uint8)


def with_primaries(path):
    chunks = PngInfo()
    chunks.add(b"gAMA", np.array([55000], ">u4").tobytes())
    chunks.add(b"cHRM", np.array([31270, 32900, 70800, 29200, 17000, 79700, 13100, 4600], ">u4").tobytes())
    Image.fromarray(NOISE).save(path, pnginfo=chunks)


WRITERS = {
    "grey": lambda path: Image.fromarray(NOISE[..., 0]).save(path),
    "deep grey": lambda path: Image.fromarray(NOISE[..., 0] * np.uint16(251)).save(path),
    "deep": lambda path: save_image(path, NOISE / 255, bits=16),
    "with primaries": with_primaries,
}


@pytest.mark.parametrize("kind", WRITERS)
def test_kernels_decode_texels_as_numpy_does(tmp_path, kind):
    WRITERS[kind](tmp_path / "a.png")
    np.save(tmp_path / "a.npy", as_floats(load_picture(tmp_path / "a.png"), srgb=True))
    directions = np.random.default_rng(1).normal(size=(50, 3))
    coded, plain = (
        seen(scene_of([{"type": "environment", "file": str(tmp_path / name)}]), 0 * directions, directions, samples=1)
        for name in ("a.png", "a.npy")
    )
    assert plain.std() > 0.1
    np.testing.assert_allclose(coded, plain, atol=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_a_coarse_table_gives_every_lit_place_its_chance(monkeypatch, seed):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(pictures, "MOST_CELLS", 100)
    height, width = random.integers(11, 60, 2)
    row, column = random.integers(1, height - 1), random.integers(1, width - 1)
    pixels = np.zeros((height, width, 3), np.float32)
    pixels[row, column] = 1
    sums = pictures._sums(Picture(pixels), False, False, False)
    chances = (np.diff(sums.by_row)[:, None] * np.diff(sums.within_rows))[::-1]
    assert chances.size < 150

    # Bilinear filtering spreads a texel to the centres of its neighbours.
    reach = np.linspace(-0.499, 1.499, 9)
    rows = ((row + reach) / height * chances.shape[0]).astype(int)
    columns = ((column + reach) / width * chances.shape[1]).astype(int)
    lit = chances[np.ix_(np.unique(rows), np.unique(columns))]
    assert lit.min() > 0
    assert lit.sum() > 0.7


def test_a_small_sun_keeps_its_light_under_a_coarse_table(tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "MOST_CELLS", 5000)
    sky = np.zeros((101, 203, 3), np.float32)
    sky[20, 50] = 1000
    np.save(tmp_path / "sky.npy", sky)
    angle = 20.5 / 101 * np.pi
    exact = 1000 * np.cos(angle) * np.sin(angle) * (np.pi / 101) * (2 * np.pi / 203)
    mean, error = settled(scene_of([{"type": "environment", "file": str(tmp_path / "sky.npy")}]), [0, 0, 0], UP)[:2]
    assert error.max() < 0.0015 * exact
    np.testing.assert_allclose(mean, exact, atol=5 * error.max() + 5e-4 * exact)


def test_an_environment_stands_on_the_scenes_up(tmp_path):
    np.save(tmp_path / "a.npy", NOISE)
    light = {"type": "environment", "file": str(tmp_path / "a.npy"), "rotate_y": 30}
    directions = np.random.default_rng(2).normal(size=(20, 3))
    x, y, z = directions.T
    with_y_up = seen(scene_of([light]), 0 * directions, directions, samples=1)
    with_z_up = seen(scene_of([light], up="z"), 0 * directions, np.column_stack([x, -z, y]), samples=1)
    np.testing.assert_allclose(with_z_up, with_y_up, atol=1e-4)
