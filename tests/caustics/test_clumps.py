"""A mesh of scattered mirrors."""

from contextlib import nullcontext
from unittest import mock

import numpy as np
import pytest
from support import assert_agrees, matte, scene_of

import raytracer
from raytracer.assets.model import Mesh
from raytracer.caustics import survey
from raytracer.caustics.clumps import clumps_of


def chips(seed, count, size):
    """The corners of level triangles."""
    random = np.random.default_rng(seed)
    centres = random.uniform([-1, 0, -1], [1, 0.2, 1], (count, 1, 3))
    return centres + size * np.array([[-1, 0, -1], [0, 0, 1], [1, 0, -1]])


def mesh_of(corners):
    return Mesh(corners.reshape(-1, 3).astype(np.float32), np.arange(corners.size // 3, dtype=np.int32).reshape(-1, 3))


@pytest.mark.parametrize("seed", range(8))
def test_each_triangle_lies_in_the_box_of_its_clump(seed):
    corners = chips(seed, 5 + 4 * seed, 0.005)
    clumps = clumps_of(mesh_of(corners), 64)
    low, high = clumps.bounds[clumps.numbers].transpose(1, 0, 2)[:, :, None]
    assert 1 < len(clumps.bounds) <= 64 and (low - 1e-6 <= corners).all() and (corners <= high + 1e-6).all()


def test_a_dense_mesh_stays_whole():
    assert clumps_of(mesh_of(chips(0, 200, 0.3)), 64) is None


@pytest.mark.parametrize("bias", [1, 1.01])
def test_a_ceiling_gets_all_the_sunlight_that_they_reflect(bias):
    """With no class tame, paths from the lights carry it. Each chip reflects its area's worth."""
    corners = chips(3, 12, 0.004) * [0.2, 1, 0.2]
    area = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1).sum() / 2
    mesh = {"type": "mesh", "vertices": corners.reshape(-1, 3), "faces": np.arange(36).reshape(-1, 3)}
    ceiling = {"type": "rectangle", "position": [2, 2, 0], "size": [2, 2], "material": matte(1)}
    scene = scene_of(
        [{"type": "directional", "direction": [1, -1, 0], "irradiance": 1e5}],
        [mesh | {"material": {"type": "mirror", "specular": 1}}, ceiling],
        camera={"position": [2, 1, 0], "look_at": [2, 2, 0], "up": [0, 0, 1], "type": "orthographic", "height": 1.6},
        image={"width": 16, "height": 16},
    )
    with mock.patch.object(survey, "TAME_SHARE", 2):
        means = np.array(
            [raytracer.render(scene, samples=256, seed=seed).radiance.mean(axis=(0, 1)) for seed in range(16)]
        )
    exact = np.full((1, 3), 1e5 * area / np.sqrt(2) / (np.pi * 1.6**2))
    with pytest.raises(AssertionError) if bias > 1 else nullcontext():
        assert_agrees(bias * means.mean(axis=0)[None], means.std(axis=0, ddof=1)[None] / 4, exact)
