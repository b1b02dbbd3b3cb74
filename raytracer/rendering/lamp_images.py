"""The images of small lamps, listed by the square tiles of the picture that each can touch."""

from typing import Any

import numpy as np

from rayjit.language import Int32, Pointer, Struct, Vec, inline
from raytracer.rendering.view import Rods, View

_MOST_ENTRIES = 1 << 21  # tiles are as small as keeps them and their lists within this


class LampImages(Struct):
    """All null if there is none."""

    discs: Pointer[Vec]  # see `View.discs`
    strips: Pointer[Vec]  # and `View.strips`
    starts: Pointer[Int32]  # of each tile's list in `entries`, and then the end of the last
    entries: Pointer[Int32]
    tile_bits: Int32  # a tile's side is 2 to this power
    tiles_across: Int32


@inline
def listed_at(images: LampImages, column: int, row: int) -> tuple[int, int]:
    """Where a pixel's list starts in `entries`, and its length."""
    tile = (row >> images.tile_bits) * images.tiles_across + (column >> images.tile_bits)
    return images.starts[tile], images.starts[tile + 1] - images.starts[tile]


def pack_lamp_images(view: View, apparent: Rods) -> dict[str, Any]:
    """From rods that lie where the lamps seem to, whether directly or in mirrors and glass."""
    images = np.stack([view.discs(apparent.balls), view.strips(apparent)])
    discs, strips = images[:, view.may_show(apparent.balls) & np.isfinite(images).all(axis=(0, 2))]
    if not len(discs):
        return {}
    reaches = discs[:, 2:3] + np.abs(discs[:, 3:])
    lows, highs = ((discs[:, :2] + side * reaches).clip(0, view.size - 1).astype(int) for side in (-1, 1))
    for tile_bits in range(17):
        across, down = (view.size - 1 >> tile_bits) + 1
        spans = (highs >> tile_bits) - (lows >> tile_bits) + 1
        counts = spans.prod(axis=1)
        if max(counts.sum(), across * down) <= _MOST_ENTRIES:
            break
    owners = np.repeat(np.arange(len(discs), dtype=np.int32), counts)
    places = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
    rows, columns = np.divmod(places, spans[owners, 0]) + (lows >> tile_bits).T[::-1, owners]
    side = 1 << tile_bits
    gaps = [
        np.maximum(np.abs((tiles + 0.5) * side - discs[owners, axis]) - side / 2, 0)
        for axis, tiles in enumerate((columns, rows))
    ]
    touches = np.hypot(*gaps) <= reaches[owners, 0]
    tiles = (rows * across + columns)[touches]
    return {
        "discs": discs.astype(np.float32),
        "strips": strips.astype(np.float32),
        "starts": np.bincount(tiles + 1, minlength=across * down + 1).cumsum(dtype=np.int32),
        "entries": owners[touches][tiles.argsort(kind="stable")],
        "tile_bits": tile_bits,
        "tiles_across": across,
    }
