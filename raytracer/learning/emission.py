"""Where the paths that leave virtual lights are aimed.

Each light has a list of faces, and a ray belongs to the first that it crosses. A lamp's are those of a large cube
around it. A distant light's are the openings, their surrounds, ever larger boxes around what the picture shows, and
the two sides of an endless plane. A table over the faces' cells learns which rays matter.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rayjit.memory import Memory, records
from raytracer.caustics.targets import Face, spread_over_cells
from raytracer.geometry.records import NOTHING
from raytracer.geometry.sections import Pieces
from raytracer.geometry.space import Space
from raytracer.learning.windows import Windows
from raytracer.lights.records import ENDLESS, GLTF_SPOT, SPOT
from raytracer.sampling.distribution import pack_distribution
from raytracer.scene import frames

FINEST = 16  # cells along a face
PATHS_PER_CELL = 12  # at least, among those that the table learns from
CUBE_SIZE = 16  # times the lamp's
NARROW_CONE = 0.5  # in radians: such a spot gets a face of its own
LEAST_UNLEARNED, MOST_UNLEARNED = 0.2, 0.7  # the share of paths that keep to the first guess
FACE_PATHS, AROUND_PATHS = 4, 30  # that the means of a cell's face and of its neighbours count for
LEAST_OF_FACE = 0.03  # of its mean square
FAR_SIDE = 0.05  # of a face's share, if it is turned away from a sun
# First guesses at the worth of a distant light's faces.
OPENINGS_SHARE, SURROUNDS_SHARE, VIEW_SHARE, OUTER_SHARE, PLANE_SHARE = 2, 3, 1.5, 0.4, 0.1
VIEW_MARGIN, BOX_GROWTH, MOST_BOXES = 0.25, 2.2, 5
LARGEST_INNER = 0.4  # of the outermost box's area: the few rays that only just miss a box would be very strong


@dataclass(frozen=True)
class Outline:
    """Of the scene, in the kernels' space."""

    lights: np.ndarray  # their records
    bounds: np.ndarray  # (2, 3), of all that has any
    plane: np.ndarray | None  # the centre, two tangents and the normal of one that has none


def outline_of(lights: np.ndarray, pieces: Pieces, space: Space) -> Outline | None:
    """None without light, and where no faces could hold all its rays.

    That is so for an emissive plane, and for a distant light among planes that cross.
    """
    if not _brightness(lights).any() or (lights["bound"] >= ENDLESS).any():
        return None
    boxes = space.points(pieces.bounds[~pieces.is_endless]).reshape(-1, 3)
    bounds = np.array([boxes.min(axis=0, initial=np.inf), boxes.max(axis=0, initial=-np.inf)])
    if not pieces.is_endless.any():
        return Outline(lights, bounds, None)
    matrices = space.matrix(pieces.matrices[pieces.is_endless])
    normals = np.linalg.inv(matrices)[:, 2, :3]
    x, y, normal = frames.axes(normals[0])
    if lights["is_distant"].any() and not np.allclose(normals @ np.array([x, y]).T, 0):
        return None
    return Outline(lights, bounds, np.array([matrices[0, :3, 3], x, y, normal]))


def _brightness(lights: np.ndarray) -> np.ndarray:
    brightness = np.abs(lights["colour"]["rgb"]).sum(axis=1, dtype=float) * np.abs(lights["strength"])
    return brightness * np.where(lights["is_object"], lights["measure"], 1)


@dataclass(frozen=True)
class EmissionTable:
    faces: np.ndarray
    lights: np.ndarray  # by face
    guess: np.ndarray  # the chances before any learning: (faces, side, side)
    chances: np.ndarray
    # Summed over the trials so far:
    squares: np.ndarray  # of the worths that each cell's paths have left
    tries: np.ndarray  # the expected paths through each cell

    def pack(self, memory: Memory) -> dict[str, Any]:
        """The fields of `Targets`."""
        side = self.chances.shape[-1]
        table = pack_distribution(memory, self.chances.reshape(-1, side))
        return {"table": table, "faces": self.faces, "face_count": len(self.faces), "side": side, "lights": self.lights}

    def learned(self, cells: np.ndarray, worths: np.ndarray, paths: int) -> "EmissionTable":
        """From what the virtual lights of so many paths were worth, and the cell that each came from."""
        # A worth times the paths through its cell is what it would be if that cell had a single path.
        tries = self.chances * paths
        shares = worths / (worths.sum() or 1) * tries.ravel()[cells]
        squares = self.squares + np.bincount(cells, shares**2, tries.size).reshape(tries.shape)
        tries += self.tries
        if not squares.any():
            return self
        # The root of the mean square gives the least variance. A cell that was seldom tried goes by those around it.
        by_face = squares.sum(axis=(1, 2), keepdims=True) / tries.sum(axis=(1, 2), keepdims=True)
        around = (spread_over_cells(squares) / 16 + FACE_PATHS * by_face) / (spread_over_cells(tries) / 16 + FACE_PATHS)
        by_cell = np.sqrt((squares + AROUND_PATHS * around) / (tries + AROUND_PATHS) + LEAST_OF_FACE * by_face)
        unlearned = np.clip(len(self.faces) * 2 / paths, LEAST_UNLEARNED, MOST_UNLEARNED)
        chances = unlearned * self.guess + (1 - unlearned) * by_cell / by_cell.sum()
        return replace(self, chances=chances, squares=squares, tries=tries)


def first_emission(outline: Outline, windows: Windows | None, view: np.ndarray, paths: int) -> EmissionTable:
    """`view` is a box around what matters to the picture."""
    items = outline.lights
    brightness = _brightness(items)
    parts = []
    if len(lamps := np.flatnonzero(~items["is_distant"])):
        parts.append(_around_lamps(items[lamps], lamps, brightness[lamps] + 1e-30))
    for index in np.flatnonzero(items["is_distant"] & (brightness > 0)).tolist():
        faces, shares = _towards_the_scene(outline, windows, view)
        if not items["is_sky"][index]:
            shares *= np.maximum(-faces["inwards"] @ items["z"][index], 0) + FAR_SIDE
        parts.append((faces, np.full(len(faces), index), shares))
    lists, lights, shares = zip(*parts, strict=True)
    faces = records(Face, sum(map(len, lists)))
    np.concatenate(lists, out=faces)
    faces["instance"] = NOTHING
    side = int(np.clip(np.sqrt(paths / (PATHS_PER_CELL * len(faces))), 1, FINEST))
    by_face = np.concatenate([each / each.sum() for each in shares]) / (len(parts) * side**2)
    guess = np.broadcast_to(by_face[:, None, None], (len(faces), side, side))
    return EmissionTable(faces, np.concatenate(lights).astype(np.int32), guess, guess, 0 * guess, 0 * guess)


def _faces(centres: np.ndarray, xs: np.ndarray, ys: np.ndarray, to_light: np.ndarray) -> np.ndarray:
    faces = records(Face, centres.size // 3).reshape(centres.shape[:-1])
    faces["centre"][..., :3] = centres
    faces["x"][..., :3] = xs
    faces["y"][..., :3] = ys
    faces["inwards"][..., :3] = to_light / np.linalg.norm(to_light, axis=-1, keepdims=True)
    return faces


def _box_faces(centres: np.ndarray, halves: np.ndarray, is_lit_from_within: bool) -> np.ndarray:
    """Six for each box, whose `halves` are three vectors. The first is the one that its z axis points to."""
    halves = halves[..., ::-1, :]
    outwards = np.concatenate([halves, -halves], axis=-2)
    xs, ys = np.roll(outwards, 1, axis=-2), np.roll(outwards, 2, axis=-2)
    return _faces(centres[..., None, :] + outwards, xs, ys, -outwards if is_lit_from_within else outwards)


def _around_lamps(items: np.ndarray, numbers: np.ndarray, brightness: np.ndarray) -> tuple[np.ndarray, ...]:
    sizes = np.maximum(CUBE_SIZE * items["bound"], 1)
    axes = np.stack([items[axis][:, :3] for axis in "xyz"], axis=1)
    cubes = _box_faces(items["centre"][:, :3], axes * sizes[:, None, None], True)
    pattern = items["pattern"]
    is_narrow = np.isin(pattern["kind"], (SPOT, GLTF_SPOT)) & (pattern["outer"] < NARROW_CONE)
    beams = cubes[:, :1].copy()
    narrowing = np.tan(np.minimum(pattern["outer"], NARROW_CONE)) + items["bound"] / sizes + 1e-6
    for side in "xy":
        beams[side] *= narrowing[:, None, None]
    faces = np.concatenate([beams, cubes], axis=1, dtype=cubes.dtype)
    shares = np.where(is_narrow[:, None], [1] + [0.01] * 6, [0] + [1 / 6] * 6) * brightness[:, None]
    is_used = shares > 0
    return faces[is_used], np.broadcast_to(numbers[:, None], shares.shape)[is_used], shares[is_used]


def _area_of(box: np.ndarray) -> float:
    sides = np.ptp(box, axis=0)
    return 2 * float(sides @ np.roll(sides, 1))


def _nested_boxes(view: np.ndarray, whole: np.ndarray) -> list[np.ndarray]:
    """Each holds the last, and the last the whole scene. So no ray near the view stands for a large area."""
    size = max(np.ptp(view, axis=0).max(), 1e-3 * np.ptp(whole, axis=0).max(), 1e-6)
    outwards = np.array([[-1], [1]])
    view = (view + outwards * VIEW_MARGIN * np.ptp(view, axis=0)).clip(*whole)
    whole = whole + outwards * 0.01 * size
    farthest = np.abs(whole - view).max()
    steps = int(np.clip(np.ceil(np.log(farthest / size + 1) / np.log(BOX_GROWTH)), 1, MOST_BOXES))
    margins = size * ((farthest / size + 1) ** (np.arange(steps) / steps) - 0.95)
    boxes = [(view + outwards * margin).clip(*whole) for margin in margins]
    return [box for box in boxes if _area_of(box) < LARGEST_INNER * _area_of(whole)] + [whole]


def _with_ground_around(view: np.ndarray, whole: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """As far on every side as on the farthest. Or a long, thin scene would leave near ground to few, strong rays."""
    reach = np.abs(whole - view).max() * np.sqrt(np.maximum(1 - normal**2, 0))
    return np.array([np.minimum(whole[0], view[0] - reach), np.maximum(whole[1], view[1] + reach)])


def _towards_the_scene(outline: Outline, windows: Windows | None, view: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    whole = np.array([np.minimum(outline.bounds[0], view[0]), np.maximum(outline.bounds[1], view[1])])
    if outline.plane is not None:
        whole = _with_ground_around(view, whole, outline.plane[3])
    lists: list[tuple[np.ndarray, float]] = []
    if windows:
        xs, ys = windows.xs * windows.halves[:, :1], windows.ys * windows.halves[:, 1:]
        lists.append((_faces(windows.centres, xs, ys, windows.outwards), OPENINGS_SHARE))
        # A box, since light that only grazes a window's plane may still land on its sill.
        margins = windows.halves.min(axis=1, keepdims=True)
        halves = [xs + windows.xs * margins / 2, ys + windows.ys * margins / 2, windows.outwards * margins / 2]
        surrounds = _box_faces(windows.centres + halves[2], np.stack(halves, axis=1), False)
        lists.append((np.delete(surrounds, 3, axis=1).ravel(), SURROUNDS_SHARE))  # all but the faces indoors
    for number, box in enumerate(_nested_boxes(view, whole)):
        around = _box_faces(box.mean(axis=0), np.diag(np.ptp(box, axis=0) / 2), False)
        lists.append((around, OUTER_SHARE if number else VIEW_SHARE))
    size = np.linalg.norm(np.ptp(whole, axis=0)) + 1e-3
    if outline.plane is not None:
        centre, x, y, normal = outline.plane
        nearest = view.mean(axis=0) - normal * ((view.mean(axis=0) - centre) @ normal)
        sides = _faces(np.array([nearest] * 2), x * size, y * size, np.array([normal, -normal]))
        sides["is_endless"] = True
        lists.append((sides, PLANE_SHARE))
    faces = np.concatenate([each for each, _ in lists], dtype=lists[0][0].dtype)
    faces["depth"] = 1.1 * size
    areas = [np.linalg.norm(each["x"], axis=1) * np.linalg.norm(each["y"], axis=1) for each, _ in lists]
    return faces, np.concatenate([share * area / area.sum() for area, (_, share) in zip(areas, lists, strict=True)])
