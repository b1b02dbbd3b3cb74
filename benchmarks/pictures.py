"""The memory and CPU time of small renders with 8K pictures: `python benchmarks/pictures.py [WORD ...]`.

Words choose the cases whose names hold them. It needs Linux, about 2 GB and a minute.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from generated import KEY, on_a_floor
from PIL import Image

from raytracer.assets.images.deep import openimageio

# The name of each file, with its rows, channels and kind of number. All are 8192 wide.
TEXTURES = {
    "square.png": (8192, 3, np.uint8),
    "square.jpg": (8192, 3, np.uint8),
    "wide.png": (4096, 3, np.uint8),
    "wide.jpg": (4096, 3, np.uint8),
    "square grey.png": (8192, 1, np.uint8),
    "square with alpha.png": (8192, 4, np.uint8),
    "wide 16-bit.png": (4096, 3, np.uint16),
}
ENVIRONMENTS = {"wide.hdr": (4096, 3, np.float32), "wide with alpha.exr": (4096, 4, np.float32)}
# A child's peak memory starts at that of the process that forks it, so each gets a small parent of its own.
PARENT = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
    "used = resource.getrusage(resource.RUSAGE_CHILDREN); print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)"
)


def write_picture(path: Path, rows: int, channels: int, kind: type) -> None:
    tile = np.random.default_rng(1).random((256, 256, channels)) * 0.1 + np.linspace(0.1, 0.8, 256)[:, None, None]
    if kind is np.float32:
        tile[..., 3:] = 1
    else:
        tile *= np.iinfo(kind).max
    pixels = np.tile(tile.astype(kind), (rows // 256, 32, 1))
    if kind is np.uint8:
        Image.fromarray(pixels.squeeze()).save(path, compress_level=1)
    else:
        openimageio().ImageBuf(pixels).write(str(path), "half" if path.suffix == ".exr" else "unknown")


def cost(folder: Path, light: dict[str, Any], diffuse: Any) -> tuple[float, float]:
    """CPU seconds and megabytes."""
    ball = {"type": "sphere", "radius": 0.5, "material": {"type": "lambertian", "diffuse": diffuse}}
    (scene := folder / "scene.json").write_text(json.dumps(on_a_floor([ball], [light])))
    words = ["render", scene, "-o", folder / "out.png", "--size", "160x120", "--samples", "4", "--threads", "1"]
    command = [sys.executable, "-c", PARENT, sys.executable, "-m", "raytracer", *map(str, words)]
    seconds, megabytes = map(float, subprocess.check_output(command).split())
    return seconds, megabytes


def main(folder: Path, words: list[str]) -> None:
    cost(folder, KEY, 0.5)  # it may have to compile
    seconds, bare = cost(folder, KEY, 0.5)
    print(f"no picture: {seconds:.1f} s, {bare:.0f} MB")
    for use, files in (("texture", TEXTURES), ("environment", ENVIRONMENTS)):
        for name, form in files.items():
            if all(word in f"{use}, {name}" for word in words):
                write_picture(folder / name, *form)
                scene = (KEY, {"texture": name}) if use == "texture" else ({"type": use, "file": name}, 0.5)
                seconds, peak = cost(folder, *scene)
                print(f"{use}, {name}: {seconds:.1f} s, {peak:.0f} MB, which is {peak - bare:.0f} MB more", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:])
