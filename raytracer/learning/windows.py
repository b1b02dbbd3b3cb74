"""Find the openings through which a room sees the sky, from the bounces that have reached it.

Those rays crowd together most where they cross the wall that holds the window. So the planes that paths often meet
are tried in turn, and the crossings on the best ones are boxed in rectangles.
"""

from dataclasses import dataclass

import numpy as np

from rayjit.memory import Memory, records
from raytracer.lights.openings import MOST_OPENINGS, Opening4, Openings
from raytracer.ranks import quantile

OUTDOORS = 0.3  # where more of the bounces than this see the sky, they find it well enough
FEWEST_RAYS = 8  # through an opening
MOST_RAYS = 4096  # that are looked at
PLANES_TRIED, MOST_PLANES = 24, 6
CELLS_ACROSS = 24  # the room, in which crowding is judged
LEAST_CLEARNESS = 0.08
LEAST_GAIN = 0.02  # of a cut or of one more plane, in log-likelihood for each ray
LEAST_STRAY_CHANCE = 0.1


@dataclass(frozen=True)
class Windows:
    centres: np.ndarray
    outwards: np.ndarray
    xs: np.ndarray
    ys: np.ndarray
    halves: np.ndarray  # (n, 2)
    clearness: np.ndarray
    stray_share: float  # of the rays that saw the sky, those that passed through none

    def pack(self, memory: Memory) -> np.ndarray:
        count = -(-len(self.centres) // 4)
        fours = records(Opening4, count)

        def by_four(values: np.ndarray, unused: float) -> np.ndarray:
            padded = np.full((4 * count, *values.shape[1:]), unused, float)
            padded[: len(values)] = values
            return np.moveaxis(padded.reshape(count, 4, *values.shape[1:]), 1, -1)

        for name, values in (("centre", self.centres), ("outwards", self.outwards), ("x", self.xs), ("y", self.ys)):
            fours[name] = by_four(values, 0)
        fours["half_width"] = by_four(self.halves[:, 0], 1)
        fours["half_height"] = by_four(self.halves[:, 1], 1)
        fours["clearness"] = by_four(self.clearness, 0)
        stray_chance = min(max(2 * np.sqrt(self.stray_share), LEAST_STRAY_CHANCE), 1)
        return memory.new(Openings, fours=fours, four_count=count, stray_chance=stray_chance)


def _some(values: np.ndarray) -> np.ndarray:
    return values[:: -(-len(values) // MOST_RAYS)]


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def find_windows(visits: np.ndarray) -> Windows | None:
    """From records of `Visit`."""
    bounced = np.flatnonzero(visits["onward"].any(axis=1))
    free = bounced[visits["sees_sky"][bounced]]
    if not 2 * FEWEST_RAYS <= len(free) < OUTDOORS * len(bounced):
        return None
    sample = visits[_some(bounced)]
    origins, directions = (visits[name][_some(free), :3].astype(float) for name in ("position", "onward"))
    positions = sample["position"][:, :3].astype(float)
    size = quantile(np.linalg.norm(positions - positions.mean(axis=0), axis=1), 0.8) * 2
    frames, heights = _common_planes(positions, sample["normal"][:, :3].astype(float), size)
    across, up = _crossings(frames, heights, origins, directions)
    owners = _best_planes(across, up, size / CELLS_ACROSS)
    boxed = _boxes([(plane, np.array([across[plane], up[plane]])[:, owners == plane]) for plane in set(owners) - {-1}])
    if not boxed:
        return None
    planes = [plane for plane, _ in boxed]
    counts = np.array([points.shape[1] for _, points in boxed])
    lows, highs = (np.array([extreme(points, axis=1) for _, points in boxed]) for extreme in (np.min, np.max))
    middles = (lows + highs) / 2
    halves = (highs - lows) / 2 * (1.01 + 6 / counts[:, None]) + 1e-4 * size

    def passes(across: np.ndarray, up: np.ndarray) -> np.ndarray:
        return (np.abs(across - middles[:, :1]) < halves[:, :1]) & (np.abs(up - middles[:, 1:]) < halves[:, 1:])

    tried = passes(*_crossings(frames[planes], heights[planes], positions, sample["onward"][:, :3]))
    passed = passes(across[planes], up[planes])
    clearness = np.minimum(passed.mean(axis=1) * len(free) / ((tried.sum(axis=1) + 1) / len(sample) * len(bounced)), 1)
    kept = np.flatnonzero((clearness >= LEAST_CLEARNESS) & (counts >= FEWEST_RAYS))
    if not len(kept):
        return None
    xs, ys, outwards = frames[planes][kept].transpose(1, 0, 2)
    centres = xs * middles[kept, :1] + ys * middles[kept, 1:] + outwards * heights[planes][kept, None]
    return Windows(centres, outwards, xs, ys, halves[kept], clearness[kept], 1 - passed[kept].any(axis=0).mean())


def _common_planes(positions: np.ndarray, normals: np.ndarray, size: float) -> tuple[np.ndarray, np.ndarray]:
    """Each one's axes, of which the last points away from the side that was seen, and its height along that."""
    heights = -np.einsum("ij,ij->i", positions, normals)
    keys = np.round(normals * 32) @ [1, 128, 128**2] + np.round(heights * (128 / size)) * 128**3
    _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    chosen = firsts[np.argsort(-counts, kind="stable")[:PLANES_TRIED]]
    outwards = -normals[chosen]
    # Rooms are mostly square, so a window's sides run along the commonest normal that lies in its wall.
    guides = np.concatenate([outwards, np.eye(3)])
    cosines = np.abs(outwards @ guides.T)
    xs = np.cross(outwards, guides[np.argmin(np.where(cosines < 0.05, 0, cosines), axis=1)])
    xs /= np.linalg.norm(xs, axis=1, keepdims=True)
    return np.stack([xs, np.cross(outwards, xs), outwards], axis=1), heights[chosen]


def _crossings(frames: np.ndarray, heights: np.ndarray, origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """(2, planes, rays): where each ray leaves through each plane, or NaN."""
    starts, steps = frames @ origins.T, frames @ directions.T
    distances = (heights[:, None] - starts[:, 2]) / steps[:, 2]
    distances[~((distances > 0) & (steps[:, 2] > 0))] = np.nan
    return (starts[:, :2] + steps[:, :2] * distances[:, None]).transpose(1, 0, 2)


def _best_planes(across: np.ndarray, up: np.ndarray, cell: float) -> np.ndarray:
    """For each ray, the one of a few planes where it has the most company; or −1."""
    side = 4 * CELLS_ACROSS
    scores = np.zeros(across.shape)
    for plane, (xs, ys) in enumerate(zip(across, up, strict=True)):
        if len(near := np.flatnonzero(np.isfinite(xs))) < FEWEST_RAYS:
            continue
        columns, rows = (np.floor((each[near] - quantile(each[near], 0.5)) / cell) + side // 2 for each in (xs, ys))
        is_inside = (np.minimum(columns, rows) >= 1) & (np.maximum(columns, rows) < side - 1)
        cells = (rows * side + columns)[is_inside].astype(np.intp)
        counts = np.bincount(cells, minlength=side**2)
        company = counts[cells[:, None] + (np.arange(-1, 2) * side + np.arange(-1, 2)[:, None]).ravel()].sum(axis=1)
        scores[plane, near[is_inside]] = np.log(company)
    best = np.zeros(across.shape[1])
    owners = np.full(across.shape[1], -1)
    for _ in range(MOST_PLANES):
        gains = np.maximum(scores - best - 0.5, 0)
        plane = gains.mean(axis=1).argmax()
        if gains[plane].mean() < LEAST_GAIN:
            break
        owners[gains[plane] > 0] = plane
        best = np.where(gains[plane] > 0, scores[plane], best)
    return owners


def _best_cut(points: np.ndarray) -> tuple[float, np.ndarray]:
    """The gain in log-likelihood from boxing them in two parts, and which points go into the first."""
    count = points.shape[1]
    blur = np.ptp(points, axis=1) * 0.01 + 1e-9

    def likelihoods(ordered: np.ndarray) -> np.ndarray:
        """Of the first one, two and so on. A box of few points is smaller than what they were drawn from."""
        sizes = np.arange(1, count + 1)
        sides = np.maximum.accumulate(ordered, axis=1) - np.minimum.accumulate(ordered, axis=1)
        sides += blur[:, None] + sides[:, -1:] * (2 / sizes**2)
        return sizes * np.log(sizes / sides.prod(axis=0)) - 4

    best = 0.0, np.zeros(count, bool)
    for axis in range(2 if count > FEWEST_RAYS else 0):
        ordered = points[:, points[axis].argsort(kind="stable")]
        forwards = likelihoods(ordered)
        gains = forwards[:-1] + likelihoods(ordered[:, ::-1])[-2::-1] - forwards[-1]
        if gains.max() > best[0]:
            best = gains.max(), points[axis] <= ordered[axis, gains.argmax()]
    return best


def _boxes(groups: list[tuple[int, np.ndarray]]) -> list[tuple[int, np.ndarray]]:
    """Cut the groups of crossings, each with its plane, into those that fill a rectangle well."""
    least = LEAST_GAIN * sum(points.shape[1] for _, points in groups) / 4
    boxes = [(plane, points, *_best_cut(points)) for plane, points in sorted(groups, key=lambda each: each[0])]
    while boxes and len(boxes) < MOST_OPENINGS:
        chosen = int(np.argmax([gain for _, _, gain, _ in boxes]))
        plane, points, gain, is_first = boxes[chosen]
        if gain <= least or is_first.all():
            break
        parts = (points[:, is_first], points[:, ~is_first])
        boxes[chosen : chosen + 1] = [(plane, part, *_best_cut(part)) for part in parts if part.shape[1] >= FEWEST_RAYS]
    return [(plane, points) for plane, points, _, _ in boxes]
