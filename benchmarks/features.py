"""What each feature costs, from Python and from the command line: `python benchmarks/features.py [FEATURE ...]`

Each is put on every surface of a yard under direct light, and of a room with bounces. Its cost is its time to equal
error over that of the plain scene, on the assumption that variance falls as one over the time.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from generated import ARCH, KEY, Scene, furnished_room, on_a_floor, pebble, varnished, write_pebble
from judging import errors
from PIL import Image

import brdf
import raytracer

SAMPLES = 16
SMALL, LARGE = (256, 192), (1920, 1080)
BLINN = "kd / pi + ks * (n + 8) / (8 * pi) * dot(N, H)**n"


class Feature(NamedTuple):
    change: Callable[[Scene], Scene] = lambda scene: scene
    layers: tuple[str, ...] = ()
    size: tuple[int, int] = SMALL
    samples: int = SAMPLES


def _everywhere(**keys: Any) -> Callable[[Scene], Scene]:
    """With a `type`, the keys replace each material. Without, they add to it."""

    def change(scene: Scene) -> Scene:
        objects = [
            each | {"material": keys if "type" in keys else each["material"] | keys} for each in scene["objects"]
        ]
        return scene | {"objects": objects}

    return change


def _with_spectra(scene: Scene) -> Scene:
    return scene | {"render": scene.get("render", {}) | {"spectral": True}}


def _with_veils(scene: Scene) -> Scene:
    veils = [
        each | {"material": each["material"] | {"opacity": 0.6}} if each["type"] == "mesh" else each
        for each in scene["objects"]
    ]
    return scene | {"objects": veils}


def features(folder: Path) -> dict[str, Feature]:
    turns = np.linspace(0, 2 * np.pi, 2048)[:, None] * [5, 7, 9]
    grain = 0.5 + 0.5 * np.sin(turns) * np.cos(turns)[:, None]  # smooth, or its own detail would be most of the noise
    Image.fromarray((130 + 80 * grain).astype(np.uint8)).save(folder / "grain.png")
    Image.fromarray(([118, 118, 254] + grain * [20, 20, 0]).astype(np.uint8)).save(folder / "normals.png")
    blinn = {"diffuse": 0.5, "specular": 0.2, "exponent": 40}
    brdf.save(brdf.tabulate(brdf.Blinn(**blinn)), folder / "table.npz")
    formula = {"type": "formula", "f": BLINN, "parameters": {"kd": 0.5, "ks": 0.2, "n": 40}}
    return {
        "plain": Feature(),
        "textures": Feature(_everywhere(diffuse={"texture": str(folder / "grain.png")})),
        "maps": Feature(_everywhere(normal_map=str(folder / "normals.png"))),
        "spectra": Feature(_with_spectra),
        "ggx": Feature(_everywhere(**varnished(0.5, 0.5, 0.5))),
        "tables": Feature(_everywhere(type="tabulated", file=str(folder / "table.npz"))),
        "formulas": Feature(_everywhere(**formula)),
        "opacity": Feature(_with_veils),
        "classic": Feature(lambda scene: scene | {"lighting": "classic", "render": {}}),
        "layers": Feature(layers=("lights", "depth", "normal", "albedo", "shadow")),
        "1080p": Feature(size=LARGE, samples=2),
    }


def _command_seconds(*words: Any) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "raytracer", *map(str, words)], check=True, capture_output=True)
    return time.perf_counter() - started


def _measure(file: Path, feature: Feature) -> tuple[float, float, float]:
    """Seconds in Python and as a command, and the variance of a patch times the seconds for each pixel."""
    scene = raytracer.load_scene(file)
    raytracer.render(scene, samples=1)
    started = time.perf_counter()
    a, b = (
        raytracer.render(scene, samples=feature.samples, seed=seed, layers=feature.layers).radiance for seed in (1, 2)
    )
    seconds = (time.perf_counter() - started) / 2
    words = ["--samples", feature.samples, *(["--layers", ",".join(feature.layers)] if feature.layers else [])]
    command_seconds = _command_seconds("render", file, "-o", file.with_suffix(".png"), *words)
    return seconds, command_seconds, errors(a, b, (a + b) / 2)[1] ** 2 * seconds / a[..., 0].size


def main(folder: Path, names: list[str]) -> None:
    mesh = write_pebble(folder / "pebble.ply", 50_000)
    scenes = {"yard": on_a_floor([*ARCH, pebble(mesh, -0.3, 0.8, 0.6)], [KEY]), "room": furnished_room(mesh, 7, True)}
    chosen = {name: each for name, each in features(folder).items() if name in ("plain", *names) or not names}
    for place, scene in scenes.items():
        costs = {}
        for name, feature in chosen.items():
            width, height = feature.size
            file = folder / f"{place}.json"
            file.write_text(json.dumps(feature.change(scene) | {"image": {"width": width, "height": height}}))
            seconds, command_seconds, costs[name] = _measure(file, feature)
            cost = costs[name] / costs["plain"]
            print(
                f"{place}, {name}: Python {seconds:.2f} s, command {command_seconds:.2f} s, cost {cost:.2f}", flush=True
            )
        if "baking" in names or not names:
            file.write_text(json.dumps(scene))
            seconds = _command_seconds("bake", file, "-o", folder / f"{place} baked")
            print(f"{place}, baking: command {seconds:.2f} s", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:])
