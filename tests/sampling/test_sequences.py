"""Sample numbers, and the maps that turn them into points."""

import numpy as np
import pytest
from scipy import stats
from support import UP, blank_vecs, level_square, polygon_irradiance, scene_of

from rayjit.entry import entry
from rayjit.language import Pointer, Vec, load, local
from rayjit.memory import Memory
from raytracer.rendering.probes import estimate
from raytracer.sampling import warps
from raytracer.sampling.distribution import Distribution, chance_of, choose_cell, pack_distribution
from raytracer.sampling.sequences import SAMPLERS, Sampler, mixed, numbers, open_stream

UNLIKELY = 1e-5


@entry
def draw(kind: int, pixels: int, samples: int, size: int, dimension: int, dimensions: int, out: Pointer[float]) -> None:
    sampler = local(Sampler)
    sampler.kind, sampler.strata = kind, samples
    for i in range(pixels * samples):
        sampler.seed, sampler.index = mixed(1, i // samples), i % samples
        stream = open_stream(sampler, dimension, size)
        for j in range(size):
            drawn, at = numbers(sampler, stream, j & ~3, dimensions), out + 3 * (i * size + j)
            at[0], at[1], at[2] = drawn.u[j & 3], drawn.v[j & 3], drawn.w[j & 3]


def points(sampler, pixels, samples, size=1, dimension=5, dimensions=3):
    out = np.zeros((pixels, samples * size, 3), np.float32)
    draw(SAMPLERS[sampler], pixels, samples, size, dimension, dimensions, out)
    return out[..., :dimensions].astype(float)


def counts(values, cells):
    return np.histogramdd(values, cells, [(0, 1)] * len(cells))[0].ravel()


@pytest.mark.parametrize(("samples", "size"), [(256, 1), (16, 16), (4, 64), (128, 2)])
def test_a_pixels_sobol_points_fill_every_elementary_interval(samples, size):
    for pixel in points("sobol", 4, samples, size, dimensions=2):
        assert all((counts(pixel, (2**across, 2 ** (8 - across))) == 1).all() for across in range(9))


def test_the_third_sobol_dimension_is_stratified_with_the_others():
    for pixel in points("sobol", 4, 8, 16):
        assert (counts(pixel, (4, 4, 4)) == 2).all()
        assert (counts(pixel, (1, 1, 128)) == 1).all()


def test_more_sobol_samples_continue_the_sequence():
    assert np.array_equal(points("sobol", 2, 64, 4)[:, :40], points("sobol", 2, 10, 4))


@pytest.mark.parametrize(("samples", "size", "cells"), [(36, 1, (6, 6)), (5, 5, (5, 5)), (9, 3, (3, 3, 3))])
def test_stratified_points_have_a_cell_each(samples, size, cells):
    for pixel in points("stratified", 4, samples, size, dimensions=len(cells)):
        assert (counts(pixel, cells) == 1).all()


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_each_sample_is_uniform_and_independent_of_other_dimensions_and_pixels(sampler):
    blocks = [points(sampler, 30_000, 3, 3, dimension).reshape(-1, 3, 3, 3) for dimension in (5, 6)]
    random = np.random.default_rng(1)
    first, second = (block[np.arange(len(block)), :, random.integers(3, size=len(block))] for block in blocks)
    assert 0 <= first.min() <= first.max() < 1
    for index in range(3):
        assert stats.chisquare(counts(first[:, index], (8, 8, 8))).pvalue > UNLIKELY
        both = np.hstack([first[:, index, :2], second[:, index, :2]])
        assert stats.chisquare(counts(both, (5, 5, 5, 5))).pvalue > UNLIKELY
        neighbours = np.column_stack([first[::2, index, 0], first[1::2, index, 0]])
        assert stats.chisquare(counts(neighbours, (16, 16))).pvalue > UNLIKELY


@pytest.mark.parametrize(("sampler", "order"), [("random", 0.5), ("stratified", 1), ("sobol", 1.4)])
def test_error_falls_at_each_samplers_rate(sampler, order):
    scene = scene_of([{"type": "rectangle", "position": [0, 1, 0], "radiance": 1}])
    exact = polygon_irradiance(level_square(1, 1), (0.7, 0, 0.2), UP)
    settings = {"sampler": sampler, "light_sampling": "area", "replicates": 300, "threads": 1}
    few, many = (np.linalg.norm(estimate(scene, (0.7, 0, 0.2), UP, samples=n, **settings) - exact) for n in (16, 1024))
    assert np.log(few / many) / np.log(64) == pytest.approx(order, abs=0.12)


@entry
def warp(u: Pointer[float], v: Pointer[float], count: int, depth: Pointer[float], out: Pointer[Vec]) -> None:
    for i in range(count // 4):
        a, b, at = load(u + 4 * i), load(v + 4 * i), out + 8 * i
        at[0], at[1] = warps.square_to_disk(a, b)
        cone, ball = warps.square_to_cone(a, b, depth[0]), warps.square_to_sphere(a, b)
        at[2], at[3], at[4], at[5], at[6], at[7] = cone.x, cone.y, cone.z, ball.x, ball.y, ball.z


@pytest.mark.parametrize("depth", [2, 0.3, 1e-12])
def test_warps_are_even(depth):
    """Even points have even azimuths, and even heights or squared radii."""
    u, v = np.random.default_rng(1).random((2, 200_000), np.float32)
    out = blank_vecs(2 * len(u))
    warp(u, v, len(u), np.array([depth], np.float32), out)
    columns = out.reshape(-1, 8, 4).transpose(1, 0, 2).reshape(8, -1).astype(float)
    disk, cone, ball = columns[:2], columns[2:5], columns[5:]
    drop = ((cone - [[0], [0], [1]]) ** 2).sum(axis=0) / 2
    for (x, y, *_), share in ((disk, (disk**2).sum(axis=0)), (cone, drop / depth), (ball, (ball[2] + 1) / 2)):
        flattened = np.column_stack([np.arctan2(y, x) / (2 * np.pi) % 1, share])
        assert share.max() < 1 + 1e-5
        assert stats.chisquare(counts(flattened, (12, 12))).pvalue > UNLIKELY
    assert np.abs(np.linalg.norm([cone, ball], axis=1) - 1).max() < 1e-5


@entry
def choose(table: Distribution, pairs: Pointer[float], count: int, out: Pointer[float]) -> None:
    for i in range(count):
        cell = choose_cell(table, pairs[2 * i], pairs[2 * i + 1])
        out[3 * i], out[3 * i + 1] = float(cell.row), float(cell.column)
        out[3 * i + 2] = chance_of(table, cell.row, cell.column)


def test_cells_are_chosen_by_their_weights_and_empty_ones_never():
    random, memory = np.random.default_rng(2), Memory()
    weights = np.pad(random.random((5, 7)) * (random.random((5, 7)) < 0.7), 1)
    pairs = random.random((200_000, 2), np.float32)
    pairs[:4] = (0, 0), (0, 1 - 2**-24), (1 - 2**-24, 0), (1 - 2**-24, 1 - 2**-24)
    out = np.zeros((len(pairs), 3), np.float32)
    choose(pack_distribution(memory, weights), pairs, len(pairs), out)
    cells, chances = (out[:, :2] @ (9, 1)).astype(int), weights.ravel() / weights.sum()
    assert chances[cells].min() > 0
    assert np.abs(out[:, 2] - chances[cells]).max() < 1e-6
    found = np.bincount(cells, minlength=chances.size)
    assert stats.chisquare(found[chances > 0], chances[chances > 0] * len(pairs)).pvalue > UNLIKELY
