"""Send photons through a scene's mirrors and glass, and make the solver's guide of the seeds that they leave.

All of it follows from the scene alone, whatever the threads or the render's seed.
"""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from rayjit.memory import Memory, address_of, records
from raytracer.caustics import kernel
from raytracer.caustics.guide import MOST_CANDIDATES, Candidate, Guide, Node, Planting
from raytracer.caustics.kernel import caustics_kernel
from raytracer.caustics.optics import Optics
from raytracer.caustics.scouts import Scouting
from raytracer.caustics.seeds import Seed
from raytracer.caustics.trials import Trial
from raytracer.geometry.traversal import Tracer
from raytracer.shading.setup import Setup

FIRST_ROUNDS = (1 << 14, 1 << 14)  # photons that only learn where to aim; the last of them also try the guide
PHOTONS_PER_TASK = 1 << 12
SEEDS_PER_PHOTON = 4  # at most, on average
# A class is tame if the guide led to this share of at least so many chains, none of which focused its light further.
TAME_SHARE, FEWEST_TRIED, MOST_CONCENTRATED = 0.97, 12, 16


@dataclass(frozen=True)
class Survey:
    memory: Memory
    guide: np.ndarray
    tame: np.ndarray  # see `Caustics`


def run_orders(optics: Optics, order: int, struct: type, jobs: Iterable[dict[str, Any]], threads: int) -> list[Any]:
    """Run the kernel on the fields of each job, and return the structs as it left them."""

    def run(fields: dict[str, Any]) -> Any:
        memory = Memory()
        setup = memory.new(Setup, scene=optics.scene, tracer=records(Tracer))
        job = memory.new(struct, setup=setup, **fields)
        caustics_kernel(order, job)
        return job[0]

    caustics_kernel.load()
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(run, jobs))


def survey(optics: Optics, catchers: np.ndarray, lands_on_surfaces: bool, photons: int, threads: int) -> Survey:
    worths = None
    rounds = []
    for number, count in enumerate((*FIRST_ROUNDS, photons)):
        memory = Memory()
        fields = {
            "targets": optics.aims.pack(memory, worths),
            "catchers": catchers,
            "catcher_count": len(catchers),
            "lands_on_surfaces": lands_on_surfaces,
            "is_solvable": optics.is_solvable,
            "seed": number,
            "total": count,
        }
        seeds, flux = _scout(optics, fields, threads)
        rounds.append(seeds)
        # Between sampling by flux and sampling evenly, so that dim chains get seeds too.
        worths = np.sqrt(flux)
    memory = Memory()
    guide, candidates, seeds = _plant(memory, optics, rounds[-1])
    tame = _tame_classes(optics, guide, rounds[-2], threads)
    candidates["is_tame"] = np.isin(seeds["chain_class"], tame)[candidates["seed"]]
    candidates["is_of_small_light"] = optics.is_small[seeds["light"]][candidates["seed"]]
    return Survey(memory, guide, _hashed(tame))


def _scout(optics: Optics, fields: dict[str, Any], threads: int) -> tuple[np.ndarray, np.ndarray]:
    """The seeds, and the flux through each cell of the targets that left one."""
    total = fields["total"]
    cells = np.zeros(total, np.int32)
    worths = np.zeros(total, np.float32)
    capacity = SEEDS_PER_PHOTON * PHOTONS_PER_TASK
    rooms = records(Seed, SEEDS_PER_PHOTON * total).reshape(-1, capacity)
    jobs = [
        fields
        | {"first": first, "count": PHOTONS_PER_TASK, "cells": cells[first:], "worths": worths[first:]}
        | {"seeds": room, "capacity": capacity}
        for first, room in zip(range(0, total, PHOTONS_PER_TASK), rooms, strict=True)
    ]
    counts = [job["seed_count"] for job in run_orders(optics, kernel.SCOUT, Scouting, jobs, threads)]
    seeds = records(Seed, sum(counts))
    for room, count, end in zip(rooms, counts, np.cumsum(counts), strict=True):
        _as_bytes(seeds)[end - count : end] = _as_bytes(room)[:count]
    return seeds, np.bincount(cells, worths, int(np.prod(optics.aims.shape)))


def _as_bytes(structs: np.ndarray) -> np.ndarray:
    """Numpy copies structs field by field, which is many times slower."""
    return structs.view(np.uint8).reshape(-1, structs.itemsize)


def _taken(structs: np.ndarray, struct: type, indices: np.ndarray) -> np.ndarray:
    chosen = records(struct, len(indices))
    _as_bytes(chosen)[:] = _as_bytes(structs)[indices]
    return chosen


def _plant(memory: Memory, optics: Optics, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The guide, its candidates, and those of the seeds that they use."""
    count = len(seeds)
    positions = seeds["position"][:, :3]
    # Outlying seeds and places belong to the leaves at the edge.
    some = np.sort(positions[:: count // 4096 + 1], axis=0) if count else np.zeros((1, 3))
    low, high = some[len(some) // 500], some[-1 - len(some) // 500]
    balls = records(float, 4 * count).reshape(count, 4)
    balls[:, :3] = positions.clip(low, high)
    balls[:, 3] = seeds["radius"]
    nodes = records(Node, count + 1)
    candidates = records(Candidate, 16 * count + MOST_CANDIDATES)
    lists = np.zeros(32 * count + 2, np.int32)
    lists[:count] = np.arange(count)
    scratch = Memory()
    job = scratch.new(
        Planting,
        guide={"nodes": nodes, "candidates": candidates, "seeds": seeds},
        seed_count=count,
        balls=address_of(balls),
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
    candidates["seed"] = (np.cumsum(is_used) - 1)[candidates["seed"]]
    seeds = _taken(seeds, Seed, np.flatnonzero(is_used))
    guide = memory.new(
        Guide,
        nodes=nodes,
        candidates=candidates,
        seeds=seeds,
        faces=optics.aims.faces,
        face_count=len(optics.aims.faces),
        light_count=len(optics.is_small),
        sizes=optics.sizes,
    )
    return guide, candidates, seeds


def _tame_classes(optics: Optics, guide: np.ndarray, seeds: np.ndarray, threads: int) -> np.ndarray:
    seeds = _taken(seeds, Seed, np.flatnonzero(~seeds["is_shadowed"]))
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
    run_orders(optics, kernel.TRY, Trial, jobs, threads)
    classes, numbers = np.unique(seeds["chain_class"], return_inverse=True)
    tried = np.bincount(numbers)
    focused = np.bincount(numbers, (seeds["concentration"] > MOST_CONCENTRATED) & ~seeds["is_flat"])
    return classes[(tried >= FEWEST_TRIED) & (np.bincount(numbers, found) >= TAME_SHARE * tried) & (focused == 0)]


def _hashed(classes: np.ndarray) -> np.ndarray:
    table = np.zeros(1 << (2 * len(classes)).bit_length(), np.int64)
    for chain_class in classes.tolist():
        slot = (chain_class >> 1) % len(table)
        while table[slot]:
            slot = (slot + 1) % len(table)
        table[slot] = chain_class
    return table
