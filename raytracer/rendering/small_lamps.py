"""Rods and balls that cover the lamps which a camera's rays would seldom meet: small ones, and thin ones in many parts.

A lamp that is left out, or covered loosely, is only noisier for it.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from raytracer.geometry.sections import Piece
from raytracer.geometry.space import Space
from raytracer.rendering.view import Balls, Rods, View, joined, only
from raytracer.scene import frames
from raytracer.scene.arrangement import runs

_RODS_IN_FOOTPRINT = 8  # more would waste fewer seekers at its edge, but each ray is tested against them all
_GATHERINGS = range(1, 7)  # halvings of a footprint, for the cubes in which triangles are gathered
_MOST_PARTS = 1 << 18
_MOST_BALLS, _MOST_BALLS_OF_ONE = 4096, 1024  # that are looked for in mirrors and glass, unless the lamps are more
_FULL = 0.6  # a cover is tight enough if the surface in it is this share of its outline
_SPARSE = 0.35  # a broad surface has more area than this in the unit cubes that it passes through
_SUN_DISTANCE = 1e6  # times that of the focus


class _Parts(NamedTuple):
    """`Rods` that hold parts of lamps."""

    centres: np.ndarray
    halves: np.ndarray
    radii: np.ndarray
    areas: np.ndarray  # of the surface inside
    lamps: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return 2 * np.linalg.norm(self.halves, axis=1)

    @property
    def rods(self) -> Rods:
        return Rods(self.centres, self.halves, self.radii)


def small_lamps(view: View, lights: np.ndarray, pieces: Sequence[Piece], space: Space) -> Rods:
    """As the camera sees them directly. `lights` are packed records, and include the emissive `pieces`."""
    lights = lights[(lights["is_visible"] | (lights["instance"] >= 0)) & (lights["measure"] > 0) & ~lights["is_sky"]]
    objects = lights[lights["is_object"]]
    glowing = [pieces[index] for index in objects["instance"]]
    boxes = _around_pieces(glowing, space)
    is_sparse = objects["measure"] < _FULL * np.pi * boxes.rods.balls.radii**2
    is_sparse &= np.array([piece.mesh is not None for piece in glowing], bool)
    is_endless = np.array([piece.is_endless for piece in glowing], bool)
    whole = joined([_around_lights(view, lights[~lights["is_object"]]), only(boxes, ~is_sparse & ~is_endless)])
    found = [_finely_cut(view, whole).rods]
    if meshes := [glowing[index] for index in np.flatnonzero(is_sparse & view.may_show(boxes.rods.balls))]:
        triangles = joined([_around_triangles(piece, space, lamp) for lamp, piece in enumerate(meshes)])
        found += _gathered(view, _finely_cut(view, _without_broad_surfaces(view, triangles)))
    return joined(found)


def covering_balls(view: View, lights: np.ndarray, pieces: Sequence[Piece], space: Space) -> tuple[Balls, np.ndarray]:
    """In a row along each lamp, in view or not, and the index of the light that each is on."""
    is_object = lights["is_object"]
    boxes = _around_pieces([pieces[index] for index in lights["instance"][is_object]], space)
    parts = joined([_around_lights(view, lights[~is_object]), boxes])
    wanted = (parts.lengths / (2.5 * parts.radii + 1e-30)).clip(1, _MOST_BALLS_OF_ONE)
    counts = np.ceil(wanted * _MOST_BALLS / max(wanted.sum(), _MOST_BALLS)).astype(int)
    owners, places = runs(0, counts)
    halves = (parts.halves / counts[:, None])[owners]
    centres = parts.centres[owners] + halves * (2 * places + 1 - counts[owners])[:, None]
    return Rods(centres, halves, parts.radii[owners]).balls, np.argsort(is_object, kind="stable")[owners]


def _around_boxes(centres: np.ndarray, halves: np.ndarray) -> _Parts:
    """`halves` has three rows for each: from its centre to three faces."""
    order = np.linalg.norm(halves, axis=2).argsort(axis=1)
    first, second, longest = np.take_along_axis(halves, order[..., None], axis=1).transpose(1, 0, 2)
    radii = np.maximum(np.linalg.norm(first + second, axis=1), np.linalg.norm(first - second, axis=1))
    return _Parts(centres, longest, radii, np.zeros_like(radii), np.arange(len(radii)))


def _around_pieces(pieces: Sequence[Piece], space: Space) -> _Parts:
    corners = space.points(np.reshape([piece.corners for piece in pieces], (-1, 8, 3)))
    return _around_boxes(corners.mean(axis=1), (corners[:, [1, 2, 4]] - corners[:, :1]) / 2)


def _around_lights(view: View, lights: np.ndarray) -> _Parts:
    axes = np.stack([lights[axis][:, :3] for axis in "xyz"], axis=1).astype(float)
    parts = _around_boxes(lights["centre"][:, :3].astype(float), axes * lights["half"][:, :3, None])
    is_round = (lights["bound"] <= lights["half"][:, 3]) | lights["is_distant"]
    parts.halves[is_round] = 0
    parts.radii[is_round] = lights["bound"][is_round]
    is_sun = lights["is_distant"]
    distance = _SUN_DISTANCE * view.camera["focus"]
    parts.centres[is_sun] = view.eye - distance * axes[is_sun, 2]
    parts.radii[is_sun] *= distance
    return parts


def _around_triangles(piece: Piece, space: Space, lamp: int) -> _Parts:
    """Each lies along the longest side, halfway up."""
    assert piece.mesh is not None
    corners = frames.moved(space.matrix(piece.matrix), piece.mesh.vertices)[piece.mesh.faces]
    first = np.linalg.norm(np.roll(corners, -1, axis=1) - corners, axis=2).argmax(axis=1)
    start, end, apex = (corners[np.arange(len(first)), (first + step) % 3] for step in range(3))
    side = end - start
    square = np.maximum((side * side).sum(axis=1), 1e-300)
    rise = apex - start - side * (((apex - start) * side).sum(axis=1) / square)[:, None]
    radii = np.linalg.norm(rise, axis=1) / 2
    return _Parts((start + end + rise) / 2, side / 2, radii, radii * np.sqrt(square), np.full(len(radii), lamp))


def _cut(view: View, parts: _Parts, longest: Callable[[_Parts], np.ndarray]) -> _Parts:
    """Halve them until they are short enough, keeping the thin ones that may show."""
    done: list[_Parts] = []
    while True:
        widths = np.maximum(*(view.small_widths(parts.centres + end * parts.halves) for end in (-1, 1)))
        parts = only(parts, (2 * parts.radii < widths) & view.may_show(parts.rods.balls))
        is_long = parts.lengths > longest(parts)
        if not is_long.any() or sum(len(each.radii) for each in [*done, parts]) + is_long.sum() > _MOST_PARTS:
            return joined([*done, parts])
        done.append(only(parts, ~is_long))
        long = only(parts, is_long)
        short = long._replace(halves=long.halves / 2, areas=long.areas / 2)
        # Side by side, so that evenly spread numbers choose evenly spread parts.
        parts = only(short, np.arange(2 * len(short.radii)) // 2)
        parts.centres[0::2] -= short.halves
        parts.centres[1::2] += short.halves


def _finely_cut(view: View, parts: _Parts) -> _Parts:
    return _cut(
        view, parts, lambda some: np.maximum(2.5 * some.radii, view.footprints(some.centres) / _RODS_IN_FOOTPRINT)
    )


def _cells(parts: _Parts, widths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cubes of about these widths, for each lamp apart: each part's cube, and each cube's first part and width."""
    octaves = np.round(np.log2(np.maximum(widths, 1e-9)))
    places = np.floor(parts.centres / np.exp2(octaves)[:, None] + 0.382)  # so that no lamp's own axis is an edge
    columns = np.column_stack([places, octaves, parts.lamps]).astype(np.int64)
    keys = columns @ np.array([1, 0x9E3779B1, 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D, 0x3C79AC492BA7B653])
    _, firsts, cells = np.unique(keys, return_index=True, return_inverse=True)
    return cells, firsts, np.exp2(octaves[firsts])


def _without_broad_surfaces(view: View, triangles: _Parts) -> _Parts:
    """A fine mesh's triangles are all small, though it may not be."""
    parts = _cut(view, triangles, lambda some: np.maximum(2.5 * some.radii, view.small_widths(some.centres)))
    cells, firsts, widths = _cells(parts, 4 * view.small_widths(parts.centres))
    areas = np.bincount(parts.lamps, parts.areas / widths[cells] ** 2)
    is_sparse = areas < _SPARSE * np.bincount(parts.lamps[firsts])
    return only(parts, is_sparse[parts.lamps])


def _bundled(parts: _Parts, cells: np.ndarray) -> Rods:
    """A ball around each cube's parts, or a rod along their greatest spread if that is much thinner."""
    count = cells.max(initial=-1) + 1
    centres = np.zeros((count, 3))
    np.add.at(centres, cells, parts.centres / np.bincount(cells)[cells, None])
    ends = np.stack([parts.centres + side * parts.halves - centres[cells] for side in (-1, 1)])
    spreads = np.zeros((count, 3, 3))
    np.add.at(spreads, cells, np.einsum("epi,epj->pij", ends, ends))
    axes = np.linalg.eigh(spreads)[1][..., -1]
    along = np.einsum("epi,pi->ep", ends, axes[cells])
    distances = [np.linalg.norm(ends, axis=2), np.abs(along), np.linalg.norm(np.cross(ends, axes[cells]), axis=2)]
    sizes = np.zeros((count, 3))
    np.maximum.at(sizes, cells, np.max(distances, axis=1).T + parts.radii[:, None])
    reach, half, radii = sizes.T
    is_thin = radii < reach / 2
    return Rods(centres, axes * (half * is_thin)[:, None], np.where(is_thin, radii, reach))


def _gathered(view: View, parts: _Parts) -> list[Rods]:
    """Fewer rods: the largest that their surface still fills."""
    found = []
    for halvings in _GATHERINGS:
        cells = _cells(parts, view.footprints(parts.centres) / 2**halvings)[0]
        rods = _bundled(parts, cells)
        outlines = np.maximum(np.pi * rods.radii, 4 * np.linalg.norm(rods.halves, axis=1)) * rods.radii
        is_full = (np.bincount(cells, parts.areas) >= _FULL * outlines) | (halvings == _GATHERINGS[-1])
        found.append(only(rods, is_full))
        parts = only(parts, ~is_full[cells])
    return found
