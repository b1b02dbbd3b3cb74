"""Error against time for raytracer, and for Mitsuba 3 if it is installed: `python benchmarks/race.py [SCENE ...]`

Error is the root of the mean of (a − b)² / 2 / (truth² + 0.01) over two seeds a and b, so that neither side is judged
by the other's picture. Each side renders once untimed first. The two sides' mean brightness must agree within 0.3%,
beyond what chance explains. The same is done for the means of 8 × 8 patches, so that mottle counts as well as grain.
"""

import argparse
import importlib.util
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from generated import race_scenes
from judging import errors
from matplotlib.ticker import LogLocator

import raytracer

Renderer = Callable[[int, int], np.ndarray]
LONGEST_SECONDS = 2.0


def point(render: Renderer, samples: int, truth: np.ndarray) -> tuple[float, float, float]:
    """Seconds and errors. A picture of the wrong brightness does not count: `ldsampler` makes such with bounces."""
    started = time.perf_counter()
    a, b = render(samples, 1), render(samples, 2)
    seconds = (time.perf_counter() - started) / 2
    chance = 3 * np.std((a - b).mean(axis=2)) / np.sqrt(2 * a[..., 0].size)
    if samples >= 16 and abs(a.mean() - truth.mean()) > 0.003 * truth.mean() + chance:
        return seconds, np.inf, np.inf
    return seconds, *errors(a, b, truth)


def curve(render: Renderer, counts: Iterable[int], truth: np.ndarray) -> np.ndarray:
    points = []
    for samples in counts:
        points.append(point(render, samples, truth))
        if points[-1][0] > LONGEST_SECONDS:
            break
    return np.array(points)


def rival_curve(scene: raytracer.Scene, truth: np.ndarray) -> tuple[str, np.ndarray]:
    from rival import settings_to_try

    def cost(render: Renderer) -> float:
        render(16, 0)
        seconds, error, _ = point(render, 16, truth)
        return seconds * error**1.5  # error falls about as time^(−2/3)

    name, render = min(settings_to_try(scene.description), key=lambda setting: cost(setting[1]))
    return name, curve(render, (16, 64, 256, 1024), truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", help="default: all")
    parser.add_argument("-o", "--output", type=Path, default=Path("renders/race.png"))
    arguments = parser.parse_args()
    has_rival = importlib.util.find_spec("mitsuba") is not None
    with tempfile.TemporaryDirectory() as folder:
        scenes = race_scenes(Path(folder))
        if unknown := set(arguments.scenes) - set(scenes):
            parser.error(f"no scene is called {', '.join(unknown)}; there are {', '.join(scenes)}")
        names = arguments.scenes or list(scenes)
        columns = min(len(names), 4)
        rows = -(-len(names) // columns)
        figure, grid = plt.subplots(rows, columns, figsize=(3 * columns, 3 * rows), layout="constrained", squeeze=False)
        for name, axes in zip(names, grid.flat, strict=False):
            _race(name, raytracer.load_scene(scenes[name]), axes, has_rival)
    grid[0, 0].legend(frameon=False)
    figure.supxlabel("seconds")
    figure.supylabel("relative error, %")
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(arguments.output, dpi=100)
    print(f"Wrote {arguments.output}" + ("" if has_rival else ". To race Mitsuba: pip install '.[benchmark]'"))


def _seconds_to(error: float, seconds: np.ndarray, reached: np.ndarray) -> float:
    """Never less than the shortest run took. Past the longest, variance is taken to fall as one over the time."""
    if error < reached[-1]:
        return seconds[-1] * (reached[-1] / error) ** 2
    return np.exp(np.interp(np.log(error), np.log(reached[::-1]), np.log(seconds[::-1])))


def _race(name: str, scene: raytracer.Scene, axes: plt.Axes, has_rival: bool) -> None:
    def render(samples: int, seed: int) -> np.ndarray:
        return raytracer.render(scene, samples=samples, seed=seed).radiance

    truth = render(64, 0)
    ours = curve(render, (2**power for power in range(1, 14)), truth)
    axes.loglog(ours[:, 0], 100 * ours[:, 1], "o-", label="raytracer")
    title = name
    line = f"{name}: {ours[-1, 1]:.2%} in {ours[-1, 0]:.2f} s"
    if has_rival:
        setting, theirs = rival_curve(scene, truth)
        axes.loglog(theirs[:, 0], 100 * theirs[:, 1], "s-", label="Mitsuba 3")
        seconds, error, patch_error = theirs[-1]
        if not np.isfinite(error):
            raise SystemExit(f"{name}: the two renderers disagree on the picture's brightness")
        needed = _seconds_to(error, ours[:, 0], ours[:, 1])
        patches = seconds / _seconds_to(patch_error, ours[:, 0], ours[:, 2])
        title = f"{name}: {seconds / needed:.1f}× sooner"
        line = f"{name}: {error:.2%} in {needed:.2f} s; Mitsuba ({setting}) {seconds:.2f} s; "
        line += f"pixels {seconds / needed:.1f}×, patches {patches:.1f}×"
    axes.set_title(title)
    axes.grid(which="both", alpha=0.2)
    axes.tick_params(which="minor", labelbottom=False, labelleft=False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter("{x:g}")
    print(line, flush=True)


if __name__ == "__main__":
    main()
