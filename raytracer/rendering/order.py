"""The order in which a film holds its pixels. Tasks, waves and teams are all runs of it."""

from functools import lru_cache

import numpy as np

from raytracer.sampling.joint import TEAM
from raytracer.scene.settings import Render

STRIP = 8  # rows
SCATTER = 6.0  # pixels either way


def has_teams(settings: Render, is_classic: bool) -> bool:
    """Other samplers are there to be compared, so their pixels stay independent."""
    return bool(settings.bounces) and settings.share_bounces and settings.sampler == "sobol" and not is_classic


@lru_cache(maxsize=2)
def pixel_order(width: int, height: int, has_teams: bool) -> np.ndarray:
    """The row-by-row number of each pixel, taken to and fro along strips so that a run is compact.

    A team's pixels have much the same error, so teams are made to mingle: squares would show.
    """
    rows, columns = np.divmod(np.arange(width * height), width)
    if has_teams:
        rows, columns = (each + _scatter(len(rows), salt) for salt, each in enumerate((rows, columns)))
    strips = rows.clip(0, height - 1) // STRIP
    return np.argsort(
        strips * 2 * (width + 2 * SCATTER) + np.where(strips % 2, width - columns, columns), kind="stable"
    ).astype(np.int32)


def _scatter(count: int, salt: int) -> np.ndarray:
    return np.random.Generator(np.random.PCG64(salt)).uniform(-SCATTER, SCATTER, count)


def block_for(pixel_count: int, has_teams: bool = False) -> int:
    """Pixels whose samples may share a wave. The bits depend on it, so it depends on nothing but the picture's size."""
    block = min(max(pixel_count // 256, 1), 128)
    return max(block // TEAM, 1) * TEAM if has_teams else block
