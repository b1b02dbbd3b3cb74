"""Send photons through a scene's mirrors and glass, and make the solver's guide of the seeds that they leave.

All of it follows from the scene alone, whatever the threads or the render's seed.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rayjit.memory import Memory, records
from raytracer.caustics import kernel
from raytracer.caustics.guide import Candidate, Guide, ListedCode, Node
from raytracer.caustics.kernel import caustics_kernel
from raytracer.caustics.optics import Optics
from raytracer.caustics.planting import MOST_CANDIDATES, Ball, Planting, Sorting
from raytracer.caustics.scouts import SHADOWED, Catcher, Scouting
from raytracer.caustics.seeds import Seed
from raytracer.caustics.trials import Merging, Trial
from raytracer.geometry.records import FAR
from raytracer.geometry.traversal import Tracer
from raytracer.scene.arrangement import runs
from raytracer.shading.setup import Setup

FIRST_ROUNDS = (1 << 13, 1 << 13, 1 << 13)  # photons that only learn where to aim
TRIAL_SHARE = 4  # of the rest, one in this many more go to try the guide
FEWEST_TO_JUDGE = 64  # seeds, by which to tell that caustics are faint
MOST_WIDENED, WIDENING = 512, 1.5
WANTED_CAUGHT, MOST_DOUBLINGS = 0.25, 3
ANYWHERE = 0.4
PHOTONS_PER_TASK = 1 << 12
NODES_PER_TASK = 1 << 9
SEEDS_PER_PHOTON = 4  # at most, on average
# A class is tame if the guide led to this share of at least so many chains, none of which focused its light further.
TAME_SHARE, FEWEST_TRIED, MOST_CONCENTRATED = 0.985, 8, 16
MOST_EXAMPLES = 512  # of one code
MOST_TRIED = 256  # of one class


@dataclass(frozen=True)
class Survey:
    memory: Memory
    guide: np.ndarray
    classes: np.ndarray  # the tame ones, in order
    tame: np.ndarray  # the same, as `Caustics` has them
    worths: np.ndarray | None  # of the targets' cells
    is_faint: bool  # so it was brief
    lost_share: float  # of the light that reaches the receivers, what comes by chains too long for the solver


def run_order(optics: Optics, order: int, struct: type, fields: dict[str, Any]) -> Any:
    """Run the kernel on a struct of these fields, and return that as it was left."""
    memory = Memory()
    setup = memory.new(Setup, scene=optics.scene, tracer=records(Tracer))
    job = memory.new(struct, setup=setup, **fields)
    caustics_kernel(order, job)
    return job[0]


def _in_parallel(function: Callable[[Any], Any], arguments: Iterable[Any], threads: int) -> list[Any]:
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, arguments))


class Receivers(NamedTuple):
    """Where the solver will be asked."""

    catchers: np.ndarray
    has_surfaces: bool
    remoteness: Callable[[np.ndarray], np.ndarray]  # of positions from where most questions come, in its own sizes
    most_candidates: int = MOST_CANDIDATES
    faint_flux: float = 0  # if less comes by way of the optics, the survey is brief


def survey(
    optics: Optics, receivers: Receivers, photons: int, threads: int, imposed: np.ndarray | None = None
) -> Survey:
    """`imposed` gives the tame classes, in place of a trial."""
    worths = None
    endless = _taken(receivers.catchers, Catcher, np.arange(len(receivers.catchers)))
    endless["radius"] = FAR  # so that photons which miss the meters still show the way to them
    for number, count in enumerate(FIRST_ROUNDS):
        seeds, _ = _scout(optics, receivers._replace(catchers=endless), worths, number, count, threads)
        worths = _worths(optics, receivers, seeds)
        flux = float(seeds["flux"][~seeds["is_shadowed"]].sum(dtype=float)) / count
        if is_faint := len(seeds) > FEWEST_TO_JUDGE and flux < receivers.faint_flux:
            photons = count
            break
    number = len(FIRST_ROUNDS)
    if not receivers.has_surfaces:  # photons that miss every catcher cost little, so more can be sent
        caught = np.count_nonzero(receivers.remoteness(seeds["position"][:, :3]) < 0.5) / FIRST_ROUNDS[-1]
        photons <<= int(np.clip(np.log2(WANTED_CAUGHT / max(caught, 1e-3)), 0, MOST_DOUBLINGS))
    memory = Memory()
    seeds, lost_flux = _scout(optics, receivers, worths, number, photons, threads)
    lost_share = lost_flux / ((lost_flux + seeds["flux"][~seeds["is_shadowed"]].sum(dtype=float)) or 1)
    _widen_flat_beams(seeds)
    guide, seeds, node_count = _plant(memory, optics, seeds, receivers.most_candidates)
    firsts = range(0, node_count, NODES_PER_TASK)
    jobs = [{"guide": guide, "first": first, "count": min(NODES_PER_TASK, node_count - first)} for first in firsts]
    _in_parallel(partial(run_order, optics, kernel.MERGE, Merging), jobs, threads)
    if imposed is None:
        held_out, _ = _scout(optics, receivers, worths, number + 1, photons // TRIAL_SHARE, threads)
        tame = _tame_classes(optics, guide, held_out, threads)
    else:
        tame = np.array(imposed, np.int64)
    flags = {"is_tame": np.isin(seeds["chain_class"], tame), "is_small": optics.is_small[seeds["light"]]}
    scratch = Memory()
    caustics_kernel(kernel.SORT, scratch.new(Sorting, guide=guide, node_count=node_count, **flags))
    return Survey(memory, guide, tame, _hashed(tame), worths, is_faint, lost_share)


def _scout(
    optics: Optics, receivers: Receivers, worths: np.ndarray | None, number: int, total: int, threads: int
) -> tuple[np.ndarray, float]:
    """The seeds that one round of photons leaves, and the flux of those whose chains were too long to leave one."""
    memory = Memory()
    capacity = SEEDS_PER_PHOTON * PHOTONS_PER_TASK
    fields = {
        "targets": optics.aims.pack(memory, worths),
        "catchers": receivers.catchers,
        "catcher_count": len(receivers.catchers),
        "lands_on_surfaces": receivers.has_surfaces,
        "is_solvable": optics.is_solvable,
        "seed": number,
        "count": PHOTONS_PER_TASK,
        "total": total,
        "capacity": capacity,
    }

    def run(first: int) -> tuple[np.ndarray, float]:
        room = records(Seed, capacity)
        job = run_order(optics, kernel.SCOUT, Scouting, fields | {"first": first, "seeds": room})
        return _as_bytes(room)[: job["seed_count"]].copy(), float(job["lost_flux"])

    parts, lost = zip(*_in_parallel(run, range(0, total, PHOTONS_PER_TASK), threads), strict=True)
    seeds = records(Seed, sum(map(len, parts)))
    np.concatenate(parts, out=_as_bytes(seeds))
    return seeds, sum(lost)


def _worths(optics: Optics, receivers: Receivers, seeds: np.ndarray) -> np.ndarray:
    """Of the targets' cells. Mirrors and bounces lead to questions anywhere, so some photons go everywhere."""
    flux = seeds["flux"].astype(float) * np.where(seeds["is_shadowed"], SHADOWED**2, 1)
    nearby = _by_cell(optics, seeds, flux / (1 + receivers.remoteness(seeds["position"][:, :3]) ** 2) ** 3)
    return nearby + ANYWHERE * _by_cell(optics, seeds, flux) if receivers.has_surfaces else nearby


def _by_cell(optics: Optics, seeds: np.ndarray, flux: np.ndarray) -> np.ndarray:
    """Shares that sum to 1. Roots of the flux lie between following and ignoring it, so dim chains get seeds too."""
    numbers = np.unique(seeds["chain_class"], return_inverse=True)[1]
    of_class = np.bincount(numbers, flux)[numbers]
    worths = np.sqrt(np.bincount(seeds["cell"], flux / np.sqrt(of_class + 1e-300), int(np.prod(optics.aims.shape))))
    return worths / (worths.sum() or 1)


def _widen_flat_beams(seeds: np.ndarray) -> None:
    """Let one seed of each serve all of it and more, as a fallback: few photons reach the rim of a soft beam."""
    flat = np.flatnonzero(seeds["is_flat"])
    _, firsts, numbers, counts = np.unique(
        seeds["branch"][flat], return_index=True, return_inverse=True, return_counts=True
    )
    positions = seeds["position"][flat, :3]
    reaches = np.zeros(len(firsts), np.float32)
    np.maximum.at(reaches, numbers, np.abs(positions - positions[firsts][numbers]).max(axis=1, initial=0))
    largest = np.argsort(-counts, kind="stable")[:MOST_WIDENED]
    chosen = flat[firsts[largest]]
    seeds["radius"][chosen] += WIDENING * reaches[largest]
    seeds["cover"][chosen] = np.maximum((2 * SHADOWED * seeds["radius"][chosen]) ** 2, seeds["cover"][chosen])


def _as_bytes(structs: np.ndarray) -> np.ndarray:
    """Numpy copies structs field by field, which is many times slower."""
    return structs.view(np.uint8).reshape(-1, structs.itemsize)


def _taken(structs: np.ndarray, struct: type, indices: np.ndarray) -> np.ndarray:
    chosen = records(struct, len(indices))
    _as_bytes(chosen)[:] = _as_bytes(structs)[indices]
    return chosen


def _listed_codes(seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The guide's `codes` and `examples`. A faint code may yet be bright at a focus, so the chances are nearly even."""
    codes, numbers, counts = np.unique(seeds["code"], return_inverse=True, return_counts=True)
    weights = np.bincount(numbers, seeds["flux"].astype(float)) ** 0.25
    bounds = np.cumsum([0, *(weights + 1e-5 * weights.sum())])
    listed = records(ListedCode, len(codes) + 1)
    listed["code"][:-1] = codes
    listed["bound"] = bounds / (bounds[-1] or 1)
    listed["first"][1:] = np.minimum(counts, MOST_EXAMPLES).cumsum()
    _, places = runs(0, counts)
    return listed, np.argsort(numbers, kind="stable")[places < MOST_EXAMPLES]


def _plant(
    memory: Memory, optics: Optics, seeds: np.ndarray, most_candidates: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """The guide, those of the seeds that it uses, and its number of nodes."""
    count = len(seeds)
    codes, examples = _listed_codes(seeds)
    positions = seeds["position"][:, :3]
    # Outlying seeds and places belong to the leaves at the edge.
    some = np.sort(positions[:: count // 4096 + 1], axis=0) if count else np.zeros((1, 3))
    low, high = some[len(some) // 500], some[-1 - len(some) // 500]
    balls = records(Ball, count)
    balls["centre"][:, :3] = positions.clip(low, high)
    balls["centre"][:, 3] = seeds["radius"]
    for name in ("branch", "irradiance", "cover"):
        balls[name] = seeds[name]
    nodes = records(Node, count + 1)
    candidates = records(Candidate, 16 * count + MOST_CANDIDATES)
    lists = np.zeros(32 * count + 2, np.int32)
    lists[:count] = np.arange(count)
    scratch = Memory()
    job = scratch.new(
        Planting,
        guide={"nodes": nodes, "candidates": candidates, "seeds": seeds},
        seed_count=count,
        balls=balls,
        most_candidates=most_candidates,
        low=low,
        high=high,
        lists=lists,
        list_capacity=len(lists),
        node_capacity=len(nodes),
        candidate_capacity=len(candidates),
    )
    caustics_kernel(kernel.PLANT, job)
    candidates = candidates[: job["candidate_count"][0]]
    is_used = np.zeros(count, bool)
    is_used[candidates["seed"]] = True
    is_used[examples] = True
    numbers = (np.cumsum(is_used) - 1).astype(np.int32)
    candidates["seed"] = numbers[candidates["seed"]]
    seeds = _taken(seeds, Seed, np.flatnonzero(is_used))
    guide = memory.new(
        Guide,
        nodes=nodes,
        candidates=candidates,
        seeds=seeds,
        faces=optics.aims.faces,
        first_faces=optics.aims.first_faces,
        optic_count=len(optics.aims.first_faces) - 1,
        light_count=len(optics.is_small),
        balls=optics.balls,
        codes=codes,
        code_count=len(codes) - 1,
        examples=numbers[examples],
    )
    return guide, seeds, int(job["node_count"][0])


def _tame_classes(optics: Optics, guide: np.ndarray, seeds: np.ndarray, threads: int) -> np.ndarray:
    is_focused = (seeds["concentration"] > MOST_CONCENTRATED) & ~seeds["is_flat"] & ~seeds["is_shadowed"]
    focused = seeds["chain_class"][is_focused]
    lit = np.flatnonzero(~(seeds["is_shadowed"] | np.isin(seeds["chain_class"], focused)))
    lit = lit[np.argsort(seeds["chain_class"][lit], kind="stable")]
    _, counts = np.unique(seeds["chain_class"][lit], return_counts=True)
    _, places = runs(0, counts)
    seeds = _taken(seeds, Seed, lit[(places < MOST_TRIED) & (counts.repeat(counts) >= FEWEST_TRIED)])
    found = np.zeros(len(seeds), bool)
    jobs = [
        {
            "guide": guide,
            "seeds": seeds[first:],
            "count": min(PHOTONS_PER_TASK, len(seeds) - first),
            "found": found[first:],
        }
        for first in range(0, len(seeds), PHOTONS_PER_TASK)
    ]
    _in_parallel(partial(run_order, optics, kernel.TRY, Trial), jobs, threads)
    classes, numbers = np.unique(seeds["chain_class"], return_inverse=True)
    return classes[np.bincount(numbers, found) >= TAME_SHARE * np.bincount(numbers)]


def _hashed(classes: np.ndarray) -> np.ndarray:
    table = np.zeros(1 << (2 * len(classes)).bit_length(), np.int64)
    for chain_class in classes.tolist():
        slot = (chain_class >> 1) % len(table)
        while table[slot]:
            slot = (slot + 1) % len(table)
        table[slot] = chain_class
    return table
