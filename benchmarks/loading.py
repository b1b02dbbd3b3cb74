"""Loading and changing large scenes, in CPU seconds on one thread: `python benchmarks/loading.py [WORD ...]`.

Words choose the cases whose names hold them.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from generated import CLAY, KEY, matte, on_a_floor, pebble, write_pebble

import raytracer

SMALL = {"image.width": 64, "image.height": 48}
CHANGES = {
    "camera": {"camera.position": [-2.5, 1.2, 2.4], "camera.fov": 40},
    "light": {"lights.0.position": [-1, 3, 2]},
    "material": {"objects.0.material.diffuse": 0.3},
}


def scattered(count: int, make: Callable[[list[float], float], dict[str, Any]]) -> dict[str, Any]:
    """`make` is given a place and a random share."""
    random = np.random.default_rng(1)
    places = (random.random((count, 3)) * [3, 1, 3] - [1.5, 0, 1.5]).round(4).tolist()
    objects = [make(place, share) for place, share in zip(places, random.random(count).round(6).tolist(), strict=True)]
    return on_a_floor(objects, [KEY]) | {"materials": {"clay": CLAY}}


def ball(place: list[float], share: float) -> dict[str, Any]:
    return {"type": "sphere", "position": place, "radius": round(0.004 + share / 200, 5), "material": "clay"}


def painted_ball(place: list[float], share: float) -> dict[str, Any]:
    return ball(place, share) | {"material": matte(share, 0.5, 1 - share)}


def brick(place: list[float], share: float) -> dict[str, Any]:
    return {
        "type": "box",
        "position": place,
        "size": 0.01,
        "rotate": [0, 90 * share, 0],
        "material": matte(0.6, 0.2, 0),
    }


def any_shape(place: list[float], share: float) -> dict[str, Any]:
    x, y, z = place
    rod = {"type": "cylinder", "from": place, "to": [x, y + 0.02, z + share / 50], "radius": 0.002}
    coin = {"type": "disk", "position": place, "normal": [x, 1, z], "radius": 0.006}
    return [ball(place, share), brick(place, share), rod, coin][int(share * 1000) % 4]


def as_yaml(scene: dict[str, Any], folder: Path) -> Path:
    objects = "".join(f"- {json.dumps(thing)}\n" for thing in scene.pop("objects")).replace('"', "")
    settings = "".join(f"{key}: {json.dumps(value)}\n" for key, value in scene.items())
    (file := folder / "scene.yaml").write_text(f"{settings}objects:\n{objects}")
    return file


def instances(count: int, folder: Path) -> dict[str, Any]:
    """A glTF file whose nodes all place one tetrahedron."""
    corners = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]], "<f4") / 50
    (folder / "corners.bin").write_bytes(corners[[0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]].tobytes())
    places = [thing["position"] for thing in scattered(count, ball)["objects"][1:]]
    gltf = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "corners.bin", "byteLength": 144}],
        "bufferViews": [{"buffer": 0, "byteLength": 144}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 12, "type": "VEC3"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "nodes": [{"mesh": 0, "translation": place} for place in places],
        "scenes": [{"nodes": list(range(count))}],
    }
    (file := folder / "instances.gltf").write_text(json.dumps(gltf))
    return on_a_floor([{"type": "mesh", "file": str(file)}], [KEY])


def terrain(triangles: int) -> dict[str, Any]:
    side = int((triangles / 2) ** 0.5) + 1
    x, z = np.meshgrid(*[np.linspace(-1.5, 1.5, side)] * 2)
    vertices = np.stack([x, 0.2 + 0.1 * np.sin(7 * x) * np.cos(5 * z), z], axis=-1).reshape(-1, 3)
    corners = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = (corners + np.array([0, side, 1, 1, side, side + 1])).reshape(-1, 3)
    return on_a_floor([{"type": "mesh", "vertices": vertices, "faces": faces}], [KEY])


def pebbles(folder: Path) -> dict[str, Any]:
    files = [write_pebble(folder / f"{index}.ply", 50_000) for index in range(5)]
    return on_a_floor([pebble(file, index / 2 - 1, scale=0.5) for index, file in enumerate(files)], [KEY])


CASES: dict[str, Callable[[Path], Any]] = {
    "10,000 spheres": lambda _: scattered(10_000, ball),
    "100,000 spheres": lambda _: scattered(100_000, ball),
    "100,000 turned boxes": lambda _: scattered(100_000, brick),
    "100,000 mixed shapes": lambda _: scattered(100_000, any_shape),
    "100,000 colours, a sphere of each": lambda _: scattered(100_000, painted_ball),
    "100,000 spheres in YAML": lambda folder: as_yaml(scattered(100_000, ball), folder),
    "50,000 glTF instances": lambda folder: instances(50_000, folder),
    "500,000 triangles in numpy": lambda _: terrain(500_000),
    "250,000 triangles in five files": pebbles,
    "250,000 triangles in boxes": lambda _: scattered(250_000 // 12, brick),
}


def draw(scene: raytracer.Scene) -> None:
    raytracer.render(scene, samples=1, adaptive=False, threads=1)


def measure(name: str, source: Any) -> None:
    started = time.process_time()
    scene = raytracer.load_scene(source, SMALL)
    loaded = time.process_time()
    draw(scene)
    report = f"{name}: loaded in {loaded - started:.2f} s, drawn by {time.process_time() - started:.2f} s; a new"
    for what, change in CHANGES.items():
        started = time.process_time()
        scene = scene.changed(change)
        draw(scene)
        report += f" {what} {time.process_time() - started:.2f} s,"
    print(report.rstrip(","), flush=True)


if __name__ == "__main__":
    draw(raytracer.load_scene(scattered(1, ball), SMALL))
    for name, make in CASES.items():
        if any(word in name for word in sys.argv[1:] or [""]):
            with tempfile.TemporaryDirectory() as scratch:
                measure(name, make(Path(scratch)))
