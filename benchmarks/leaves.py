"""Time a tree of cut-out leaves beside the same leaves opaque."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from generated import KEY, Scene, on_a_floor
from PIL import Image

import raytracer

LEAVES = 50_000
SAMPLES = 16
RUNS = 3


def write_leaf(path: Path) -> Path:
    """A pointed oval that covers half of its card, with a soft edge."""
    y, x = np.meshgrid(*[np.linspace(-1, 1, 128)] * 2, indexing="ij")
    alpha = ((0.75 * (1 - y**2) - np.abs(x)) * 64 + 0.5).clip(0, 1)
    Image.fromarray(
        np.rint(255 * np.dstack([0.45 + 0 * x, 0.75 - 0.2 * np.abs(x), 0.3 + 0 * x, alpha])).astype(np.uint8)
    ).save(path)
    return path


def tree(leaf: Path, is_cut_out: bool, bounces: int) -> Scene:
    random = np.random.default_rng(0)
    outwards, along, across = random.normal(size=(3, LEAVES, 3))
    across = np.cross(along, across)
    outwards, along, across = (each / np.linalg.norm(each, axis=1)[:, None] for each in (outwards, along, across))
    centres = (0, 0.7, 0) + outwards * (0.7, 0.4, 0.7) * random.random((LEAVES, 1)) ** (1 / 3)
    uvs = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    corners = centres[:, None] + 0.02 * (uvs - 0.5) @ np.stack([across, along], axis=1)
    texture = {"texture": str(leaf)}
    crown = {
        "type": "mesh",
        "vertices": corners.reshape(-1, 3),
        "faces": np.arange(4 * LEAVES).reshape(-1, 4),
        "uvs": np.tile(uvs, (LEAVES, 1)),
        "shading": "flat",
        "material": {"type": "lambertian", "diffuse": texture, "opacity": texture if is_cut_out else 1},
    }
    trunk = {"type": "cylinder", "from": [0, 0, 0], "to": [0, 0.7, 0], "radius": 0.04}
    sky = {"type": "environment", "radiance": 0.3}
    return on_a_floor([crown, trunk], [KEY, sky]) | {"render": {"bounces": bounces}}


def seconds(scene: Scene, picture: Path | None) -> float:
    """Of the processor, at best. Both trees get the same rays, since sampling is even."""
    loaded = raytracer.load_scene(scene)
    best = np.inf
    for _ in range(RUNS):
        started = time.process_time()
        result = raytracer.render(loaded, samples=SAMPLES, adaptive=False)
        best = min(best, time.process_time() - started)
    if picture:
        result.save(picture)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--picture", type=Path, help="save the cut-out tree here")
    picture = parser.parse_args().picture
    with tempfile.TemporaryDirectory() as folder:
        leaf = write_leaf(Path(folder) / "leaf.png")
        for bounces in (0, 2):
            opaque = seconds(tree(leaf, False, bounces), None)
            cut_out = seconds(tree(leaf, True, bounces), picture)
            print(f"bounces {bounces}: opaque {opaque:.2f} s, cut out {cut_out:.2f} s, {cut_out / opaque:.2f} times")


if __name__ == "__main__":
    main()
