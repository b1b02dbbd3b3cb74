"""Start-up, size and scaling: `python benchmarks/budgets.py`. It needs Linux, about 4 GB and two minutes."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from generated import ARCH, KEY, ceiling_of_panels, on_a_floor, pebble, write_pebble

import raytracer


def process(label: str, *words: Any, repeats: int = 1) -> None:
    """The best time and the peak memory of a whole `raytracer` command."""
    # Through a small parent of its own: a child's peak memory starts at that of the process that forks it.
    parent = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", parent, sys.executable, "-m", "raytracer", *map(str, words)]
    seconds, kilobytes = min(tuple(map(float, subprocess.check_output(command).split())) for _ in range(repeats))
    print(f"{label}: {seconds:.2f} s, {kilobytes / 1024:.0f} MB", flush=True)


def seconds_to_stop(*words: Any) -> float:
    """From a signal to stop, some way into a `raytracer` command, to the end of its process."""
    command = [sys.executable, "-m", "raytracer", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as running:
        time.sleep(6)
        started = time.perf_counter()
        running.terminate()  # it acts as Ctrl-C does, which a background job ignores
    return time.perf_counter() - started


def seconds(scene: raytracer.Scene, **settings: Any) -> float:
    raytracer.render(scene, samples=2)
    times = []
    for _ in range(3):
        started = time.perf_counter()
        raytracer.render(scene, **settings)
        times.append(time.perf_counter() - started)
    return min(times)


def main(folder: Path) -> None:
    os.environ["RAYTRACER_CACHE"] = str(folder / "cache")

    def render(label: str, scene: dict[str, Any], *words: Any, repeats: int = 1) -> None:
        (file := folder / "scene.json").write_text(json.dumps(scene))
        process(label, "render", file, "-o", folder / "out.png", *words, repeats=repeats)

    arch = on_a_floor(ARCH, [KEY])
    render("first render, with compiling", arch, "--size", "64x48")
    render("64 × 48 render", arch, "--size", "64x48", repeats=3)
    process("--help", "--help", repeats=3)
    for millions in (1, 10):
        file = write_pebble(folder / "large.ply", millions * 10**6)
        smooth = {"type": "mesh", "file": str(file)}
        render(
            f"{millions} million triangles, smoothed, at 4 samples",
            on_a_floor([smooth], [KEY]),
            "--samples",
            4,
            repeats=2,
        )
    file = write_pebble(folder / "small.ply", 70_000)
    copies = [pebble(file, i % 40 / 10 - 2, i // 40 / 10 - 1, 0.08, 37 * i) for i in range(1000)]
    render("1,000 copies of 70,000 triangles, at 4 samples", on_a_floor(copies, [KEY]), "--samples", 4)
    boxes = [{"type": "box", "size": 0.004, "position": [i % 9 / 200, i // 9 / 200, 0]} for i in range(84)]
    grid = [{"count": 100, "step": [0.05, 0, 0]}, {"count": 100, "step": [0, 0, 0.05]}]
    group = {"type": "group", "objects": boxes, "position": [-2.5, 0, -2.5], "repeat": grid}
    render("a group of 1,000 triangles, 10,000 times, at 4 samples", on_a_floor([group], [KEY]), "--samples", 4)
    for samples in (16, 1024):
        render(f"{samples} samples", arch, "--samples", samples, "--set", "render.adaptive=false")
    for bounces in (0, 3):
        words = "--size", "1920x1080", "--samples", 256, "--bounces", bounces, "-o", folder / f"{bounces}.png"
        waited = seconds_to_stop("render", folder / "scene.json", *words)
        print(f"stopping at 1920 × 1080, {bounces} bounces: {waited:.2f} s")

    scene = raytracer.load_scene(on_a_floor([pebble(file)], [KEY]))
    one, two = (seconds(scene, samples=64, threads=count) for count in (1, 2))
    print(f"two threads against one: {one / two:.2f}× as fast")
    if (cores := len(os.sched_getaffinity(0))) > 2:
        print(f"{cores} threads against one: {one / seconds(scene, samples=64, threads=cores):.2f}× as fast")
    larger = scene.changed({"image.width": 640, "image.height": 480})
    for adaptive in (True, False):
        ratio = seconds(larger, samples=32, adaptive=adaptive) / seconds(scene, samples=32, adaptive=adaptive)
        print(f"four times the pixels, adaptive {adaptive}: {ratio:.2f}× the time")
    print(f"four times the pixels, to 0.2%: {seconds(larger, noise=0.002) / seconds(scene, noise=0.002):.2f}× the time")
    print(f"four times the samples: {seconds(scene, samples=256, threads=2) / two:.2f}× the time")
    few, many = (raytracer.load_scene(on_a_floor(ARCH, ceiling_of_panels(side))) for side in (10, 100))
    for adaptive in (True, False):
        ratio = seconds(many, samples=16, adaptive=adaptive) / seconds(few, samples=16, adaptive=adaptive)
        print(f"10,000 lights against 100, adaptive {adaptive}: {ratio:.2f}× the time")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
