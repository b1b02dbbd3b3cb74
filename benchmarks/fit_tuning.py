"""Fit the tuned constants: `python benchmarks/fit_tuning.py [--minutes M] [CONSTANT ...]`

A record's cost is the geometric mean, over random scenes and sample counts, of CPU time × error^1.5: the time to equal
error. Error is the geometric mean of the two in race.py, whose scenes are not used here. The result is checked on
further scenes, and printed for raytracer/rendering/tuning.py.
"""

import argparse
import itertools
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from generated import Scene, block, furnished_room, on_a_floor, panel, pebble, room, varnished, write_pebble
from judging import errors

import raytracer
from raytracer.geometry.traversal import MOST_RAYS
from raytracer.rendering.forecast import RATE
from raytracer.rendering.tuning import TUNING, Tuning
from raytracer.shading.virtual_lights import MOST_CANDIDATES

CONSTANTS = [field.name for field in fields(Tuning)]
RANGES = {  # any other need only be positive
    "bounce_rate": (1.0, RATE),
    "first_candidates": (16, MOST_CANDIDATES),
    "later_candidates": (16, MOST_CANDIDATES),
    "rays_per_receiver": (16, MOST_RAYS),
}
SAMPLE_COUNTS = (8, 32)
SIZE = {"image.width": 128, "image.height": 96}
# Error falls about as time^(−2/3). With a lower power, a plan would gain merely by doing less.
ERROR_POWER = 1.5
FIRST_FACTOR, LAST_FACTOR = 2.0, 1.15
LEAST_GAIN = 0.01
CHECK_ROUNDS = 3


@dataclass(frozen=True)
class Case:
    name: str
    scene: raytracer.Scene
    samples: int
    truth: np.ndarray  # only scales the error, so it need not be exact


def _blocks(random: np.random.Generator, count: int, widest: float) -> list[dict[str, Any]]:
    blocks = []
    for _ in range(count):
        x, z = random.uniform(-0.9, 0.9, 2).tolist()
        width, depth = random.uniform(widest / 3, widest, 2).tolist()
        blocks.append(block(x, z, [width, random.uniform(0.2, 1), depth], random.uniform(0, 90)))
    return blocks


def _pebbles(random: np.random.Generator, file: Path) -> list[dict[str, Any]]:
    places = random.uniform(-1, 1, (5, 2)).tolist()
    return [pebble(file, x, z, random.uniform(0.3, 0.9), random.uniform(0, 360)) for x, z in places]


def _panels(random: np.random.Generator, count: int) -> list[dict[str, Any]]:
    places = random.uniform([-2.5, 2, -2.5], [2.5, 3.2, 2.5], (count, 3)).tolist()
    sides = random.uniform(0.3, 1.5, count) / np.sqrt(count)
    return [panel(place, side, 24 / count, look_at=[0, 0, 0]) for place, side in zip(places, sides, strict=True)]


def _globes(random: np.random.Generator) -> list[dict[str, Any]]:
    places = random.uniform([-2, 1.5, -2.5], [2, 2.5, 1], (3, 3)).tolist()
    return [
        {"type": "sphere", "position": place, "radius": random.uniform(0.05, 0.4), "intensity": 6} for place in places
    ]


def _tube_in_view(random: np.random.Generator) -> dict[str, Any]:
    start, end = ([x, random.uniform(0.7, 1.1), random.uniform(-0.5, 0.5)] for x in (-0.8, 0.8))
    return {"type": "tube", "from": start, "to": end, "radius": 0.004, "intensity": 2, "visible": True}


def _metal_rod(random: np.random.Generator) -> dict[str, Any]:
    x, z = random.uniform(-1, 1, 2).tolist()
    metal = {"type": "ggx", "diffuse": 0, "specular": 0.7, "roughness": random.uniform(0.2, 0.4)}
    top = np.add([x, 0.7, z], random.uniform(-0.3, 0.3, 3)).tolist()
    return {"type": "cylinder", "from": [x, 0.05, z], "to": top, "radius": 0.015, "material": metal}


def _mirror_beads(random: np.random.Generator) -> list[dict[str, Any]]:
    places = random.uniform([-1, 0.1, -1], [1, 0.8, 1], (4, 3)).tolist()
    return [{"type": "sphere", "position": place, "radius": 0.03, "material": {"type": "mirror"}} for place in places]


def random_scenes(random: np.random.Generator, mesh: Path) -> dict[str, Scene]:
    """One for each kind of noise that the planner weighs."""
    furnished = room()
    furnished["objects"] = [thing for thing in furnished["objects"] if thing["type"] != "box"] + _blocks(random, 4, 0.5)
    return {
        "blocks": on_a_floor(_blocks(random, 5, 0.6), _panels(random, 1)),
        "pebbles": on_a_floor(_pebbles(random, mesh), _panels(random, 2)),
        "wires": on_a_floor(_blocks(random, 12, 0.01), _panels(random, 1)),
        "lamp": on_a_floor(_blocks(random, 4, 0.4), [_tube_in_view(random)]),
        "panels": on_a_floor(_blocks(random, 5, 0.5), _panels(random, 40)),
        "varnish": on_a_floor(
            [each | {"material": varnished(0.3, 0.2, 0.1)} for each in _blocks(random, 6, 0.6)], _globes(random)
        ),
        "metal": on_a_floor([_metal_rod(random) for _ in range(24)] + _blocks(random, 2, 0.6), _panels(random, 4)),
        "yard": on_a_floor(_pebbles(random, mesh), _panels(random, 1)) | {"render": {"bounces": 2}},
        "room": furnished,
        "glossy": furnished_room(mesh, int(random.integers(1, 1 << 30)), has_windows=False),
        "windowed": furnished_room(mesh, int(random.integers(1, 1 << 30)), has_windows=True),
        "beads": on_a_floor(_mirror_beads(random) + _blocks(random, 2, 0.4), _globes(random)),
    }


def draw_cases(random: np.random.Generator, mesh: Path, sets: int, only: str | None) -> list[Case]:
    cases = []
    for number in range(1, sets + 1):
        for kind, description in random_scenes(random, mesh).items():
            scene = raytracer.load_scene(description, SIZE)
            if only and (only == "bounces") != bool(scene.description.render.bounces):
                continue
            truth = render_with(scene, TUNING, max(SAMPLE_COUNTS), seed=0)  # also prepares the scene, untimed
            cases += [Case(f"{kind} {number}, {samples} samples", scene, samples, truth) for samples in SAMPLE_COUNTS]
    return cases


def render_with(scene: raytracer.Scene, tuning: Tuning, samples: int, seed: int) -> np.ndarray:
    with mock.patch.dict(vars(TUNING), asdict(tuning)):
        return raytracer.render(scene, samples=samples, seed=seed, threads=1).radiance


def _cost(case: Case, tuning: Tuning, seed: int) -> float:
    started = time.process_time()
    a = render_with(case.scene, tuning, case.samples, 2 * seed)
    b = render_with(case.scene, tuning, case.samples, 2 * seed + 1)
    seconds = time.process_time() - started
    error = geometric_mean(np.array(errors(a, b, case.truth)))
    return seconds * float(error) ** ERROR_POWER


def cost_ratios(cases: list[Case], new: Tuning, old: Tuning, seeds: Iterator[int]) -> np.ndarray:
    """The two take turns on the same fresh seeds, so that neither a lucky seed nor a busy spell favours one."""
    return np.array([_cost(case, new, seed) / _cost(case, old, seed) for case, seed in zip(cases, seeds, strict=False)])


def geometric_mean(values: np.ndarray, axis: int | None = None) -> np.ndarray:
    return np.exp(np.log(values).mean(axis=axis))


def moved(tuning: Tuning, name: str, factor: float) -> Tuning:
    value = np.clip(getattr(tuning, name) * factor, *RANGES.get(name, (0, np.inf)))
    if not isinstance(getattr(tuning, name), int):
        return replace(tuning, **{name: float(f"{value:.3g}")})
    step = 16 if name in RANGES else 1
    return replace(tuning, **{name: step * max(round(value / step), 1)})


def fit(names: list[str], cost_ratio: Callable[[Tuning, Tuning], float], is_late: Callable[[], bool]) -> Tuning:
    """Try each constant up and down by a factor, which shrinks whenever a whole round gains nothing."""

    def gains(new: Tuning, old: Tuning) -> bool:
        # Twice, since among many noisy trials some win by chance.
        return new != old and all(not is_late() and cost_ratio(new, old) < 1 - LEAST_GAIN for _ in range(2))

    best = TUNING
    factor = FIRST_FACTOR
    while factor >= LAST_FACTOR and not is_late():
        before = best
        for name, step in itertools.product(names, (factor, 1 / factor)):
            if getattr(best, name) != getattr(before, name):
                continue  # the other way would only undo the move
            while gains(candidate := moved(best, name, step), best):
                print(f"  {name}: {getattr(best, name):g} -> {getattr(candidate, name):g}", flush=True)
                best = candidate
        if best == before:
            factor **= 0.5
    return best


def check(cases: list[Case], fitted: Tuning, seeds: Iterator[int]) -> None:
    ratios = np.array([cost_ratios(cases, fitted, TUNING, seeds) for _ in range(CHECK_ROUNDS)])
    by_case = geometric_mean(ratios, axis=0)
    print("Cost on held-out scenes, as a share of the current record's:")
    for case, ratio in zip(cases, by_case, strict=True):
        print(f"  {ratio:.3f}  {case.name}")
    mean = geometric_mean(by_case)
    doubt = 2 * np.log(by_case).std(ddof=1) / np.sqrt(len(by_case))
    verdict = "a gain" if np.log(mean) < -doubt else "no clear gain, so keep the current record"
    print(f"  {mean:.3f} +/- {doubt:.3f} in all (two standard errors): {verdict}")


def as_source(tuning: Tuning) -> str:
    lines = [f"    {name}={value!r}," for name, value in asdict(tuning).items()]
    return "\n".join(["TUNING = Tuning(", *lines, ")"])


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the tuned constants on random scenes.")
    parser.add_argument("constants", nargs="*", metavar="CONSTANT", help=f"default: all of {', '.join(CONSTANTS)}")
    parser.add_argument("--minutes", type=float, default=30, help="for the search, before the check (default: 30)")
    parser.add_argument("--sets", type=int, default=1, help="of eleven scenes to fit on, and as many to check on")
    parser.add_argument("--only", choices=["direct", "bounces"], help="the scenes of one sort")
    parser.add_argument("--seed", type=int, default=0, help="draws the scenes")
    arguments = parser.parse_args()
    if unknown := set(arguments.constants) - set(CONSTANTS):
        parser.error(f"no constant is called {', '.join(sorted(unknown))}; there are {', '.join(CONSTANTS)}")
    if not (arguments.minutes > 0 and arguments.sets > 0 and arguments.seed >= 0):
        parser.error("--minutes and --sets must be positive, and --seed cannot be negative")

    random = np.random.default_rng(arguments.seed)
    with tempfile.TemporaryDirectory() as folder:
        mesh = write_pebble(Path(folder, "pebble.ply"), 30_000)
        training = draw_cases(random, mesh, arguments.sets, arguments.only)
        held_out = draw_cases(random, mesh, arguments.sets, arguments.only)
    seeds = itertools.count(1)
    deadline = time.monotonic() + 60 * arguments.minutes

    def cost_ratio(new: Tuning, old: Tuning) -> float:
        return float(geometric_mean(cost_ratios(training, new, old, seeds)))

    def is_late() -> bool:
        return time.monotonic() >= deadline

    print(f"Fitting on {len(training)} cases for up to {arguments.minutes:g} min.", flush=True)
    fitted = fit(arguments.constants or CONSTANTS, cost_ratio, is_late)
    print("Time ran out before the search ended." if is_late() else "The search ended.")
    if fitted == TUNING:
        print("No move gained, so the record stays as it is.")
    else:
        check(held_out, fitted, seeds)
    print(as_source(fitted))


if __name__ == "__main__":
    main()
