"""Large OBJ files and long thin triangles: `python benchmarks/meshes.py`. It needs Linux and a minute."""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from budgets import process, seconds
from generated import CLAY, KEY, on_a_floor, write_pebble

import raytracer
from raytracer.assets.meshes import load_model

TRIANGLES = 2_000_000


def write_obj(path: Path, triangles: int, is_dressed: bool) -> Path:
    """The pebble, with normals and texture coordinates if it `is_dressed`."""
    mesh = load_model(write_pebble(path.with_suffix(".ply"), triangles)).parts[0].mesh
    outwards = mesh.vertices - mesh.vertices.mean(axis=0)
    tables = {"v %.6f %.6f %.6f\n": mesh.vertices}
    if is_dressed:
        tables["vt %.6f %.6f\n"] = mesh.vertices[:, :2]
        tables["vn %.4f %.4f %.4f\n"] = outwards / np.linalg.norm(outwards, axis=1, keepdims=True)
        tables["f %d/%d/%d %d/%d/%d %d/%d/%d\n"] = np.repeat(mesh.faces + 1, 3, axis=1)
    else:
        tables["f %d %d %d\n"] = mesh.faces + 1
    with path.open("w") as file:
        for line, rows in tables.items():
            file.write(line * len(rows) % tuple(rows.ravel().tolist()))
    return path


def slivers(count: int) -> dict[str, Any]:
    """Straws that cross a cube from corner to corner, so that each one's box is nearly the cube."""
    random = np.random.default_rng(1)
    starts = random.uniform(-0.15, 0.15, (count, 3)) + np.array([-0.6, 0.2, -0.6])
    ends = random.uniform(-0.15, 0.15, (count, 3)) + np.array([0.6, 1.0, 0.6])
    corners = np.stack([starts, ends, ends + random.normal(0, 0.001, (count, 3))], axis=1)
    faces = np.arange(3 * count).reshape(-1, 3)
    return {"type": "mesh", "vertices": corners.reshape(-1, 3).tolist(), "faces": faces.tolist(), "material": CLAY}


def main(folder: Path) -> None:
    for label, is_dressed in (("positions alone", False), ("with normals and texture coordinates", True)):
        file = write_obj(folder / "pebble.obj", TRIANGLES, is_dressed)
        (scene := folder / "scene.json").write_text(
            json.dumps(on_a_floor([{"type": "mesh", "file": str(file)}], [KEY]))
        )
        words = "render", scene, "-o", folder / "out.png", "--size", "64x48"
        process(f"OBJ of {TRIANGLES:,} triangles, {label}", *words, repeats=3)
    for count in (1000, 4000):
        straws = raytracer.load_scene(on_a_floor([slivers(count)], [KEY]))
        print(f"{count:,} slivers: {seconds(straws, samples=4, threads=1):.2f} s on one thread")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
