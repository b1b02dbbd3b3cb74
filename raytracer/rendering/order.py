"""Which pixels work together. A film holds them row by row or in groups; blocks and tasks are runs of it."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from raytracer.sampling.joint import GROUP_SIZE
from raytracer.scene.settings import Render

STRIP = 8  # rows
SCATTER = 5.0  # pixels either way


class Order(NamedTuple):
    numbers: np.ndarray  # for each place in the film, the pixel's number row by row
    places: np.ndarray  # the reverse


def has_groups(settings: Render, is_classic: bool) -> bool:
    """Other samplers are there to be compared, so their pixels stay independent."""
    return bool(settings.bounces) and settings.share_bounces and settings.sampler == "sobol" and not is_classic


@lru_cache(maxsize=1)
def group_order(width: int, height: int) -> Order:
    """To and fro along strips. A group shares out one sequence of bounces. Groups mingle, so no squares show."""
    count = width * height
    # Raw bits, since numpy may change its distributions, and every machine of a cluster must agree.
    scatter = ((np.random.PCG64(0).random_raw((2, count)) >> 11) * 2.0**-52 - 1) * SCATTER
    rows, columns = np.divmod(np.arange(count), width) + scatter
    strips = rows.clip(0, height - 1) // STRIP
    along = np.where(strips % 2, width - columns, columns)
    numbers = np.argsort(strips * 2 * (width + 2 * SCATTER) + along, kind="stable")
    places = np.empty(count, np.int32)
    places[numbers] = np.arange(count)
    return Order(numbers.astype(np.int32), places)


def block_for(pixel_count: int, has_groups: bool = False) -> int:
    """Pixels whose samples may share a wavefront. The bits depend on it, so it depends only on the picture's size."""
    block = min(max(pixel_count // 256, 1), 128)
    return max(block // GROUP_SIZE, 1) * GROUP_SIZE if has_groups else block
