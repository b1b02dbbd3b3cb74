"""The images of small lamps, listed by the square tiles of the picture that each can touch."""

from typing import Any

import numpy as np

from rayjit.language import Int32, Pointer, Struct, Vec, inline
from rayjit.memory import records
from raytracer.rendering.view import Outlines, only
from raytracer.scene.arrangement import runs

_MOST_ENTRIES = 1 << 21  # tiles are as small as keeps them and their lists within this


class Outline(Struct):
    """A row of `Outlines`."""

    centre: Vec
    blur: Vec  # a matrix, by rows
    strip: Vec
    cell: Vec  # its centre
    cells_across: float  # the lens's radius over the cell's
    radius: float
    spread: float  # the largest radius of its blur
    turns: int


class LampImages(Struct):
    """All null if there is none."""

    outlines: Pointer[Outline]
    starts: Pointer[Int32]  # of each tile's list in `entries`, and then the end of the last
    entries: Pointer[Int32]
    tile_bits: Int32  # a tile's side is 2 to this power
    tiles_across: Int32


@inline
def listed_at(images: LampImages, column: int, row: int) -> tuple[int, int]:
    """Where a pixel's list starts in `entries`, and its length."""
    tile = (row >> images.tile_bits) * images.tiles_across + (column >> images.tile_bits)
    return images.starts[tile], images.starts[tile + 1] - images.starts[tile]


def _packed(outlines: Outlines) -> np.ndarray:
    packed = records(Outline, len(outlines.discs))
    packed["centre"][:, :2] = outlines.discs[:, :2]
    packed["blur"] = outlines.blurs.reshape(-1, 4)
    packed["strip"] = outlines.strips
    packed["cell"][:, :2] = outlines.cells[:, :2]
    packed["cells_across"] = 1 / outlines.cells[:, 2]
    packed["radius"] = outlines.discs[:, 2]
    packed["spread"] = outlines.spreads
    packed["turns"] = outlines.turns
    return packed


@np.errstate(invalid="ignore")
def pack_lamp_images(outlines: Outlines, size: np.ndarray) -> dict[str, Any]:
    """`size` is the picture's width and height."""
    centres = outlines.discs[:, :2]
    reaches = outlines.discs[:, 2] + outlines.spreads
    is_listed = (np.abs(centres - size / 2) - size / 2).max(axis=1) <= reaches
    is_listed &= np.isfinite(reaches + outlines.strips.sum(axis=1))
    if not is_listed.any():
        return {}
    return {"outlines": _packed(only(outlines, is_listed))} | _lists(centres[is_listed], reaches[is_listed], size)


def _lists(centres: np.ndarray, reaches: np.ndarray, size: np.ndarray) -> dict[str, Any]:
    lows, highs = ((centres + side * reaches[:, None]).clip(0, size - 1).astype(int) for side in (-1, 1))
    for tile_bits in range(17):
        across, down = (size - 1 >> tile_bits) + 1
        spans = (highs >> tile_bits) - (lows >> tile_bits) + 1
        counts = spans.prod(axis=1)
        if max(counts.sum(), across * down) <= _MOST_ENTRIES:
            break
    owners, places = runs(0, counts)
    owners = owners.astype(np.int32)
    rows, columns = np.divmod(places, spans[owners, 0]) + (lows >> tile_bits).T[::-1, owners]
    side = 1 << tile_bits
    gaps = [
        np.maximum(np.abs((tiles + 0.5) * side - centres[owners, axis]) - side / 2, 0)
        for axis, tiles in enumerate((columns, rows))
    ]
    touches = np.hypot(*gaps) <= reaches[owners]
    tiles = (rows * across + columns)[touches]
    return {
        "starts": np.bincount(tiles + 1, minlength=across * down + 1).cumsum(dtype=np.int32),
        "entries": owners[touches][tiles.argsort(kind="stable")],
        "tile_bits": tile_bits,
        "tiles_across": across,
    }
