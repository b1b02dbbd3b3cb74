"""Work out chosen pixels of a packed scene, on all cores."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any, NamedTuple

import numpy as np

from rayjit.memory import records
from raytracer.analysis.exact.kernel import Workspace, exact_pixels
from raytracer.analysis.exact.lighting.receiver import REFLECTED
from raytracer.analysis.exact.packing.scenes import PackedScene
from raytracer.analysis.exact.records import UNSETTLED, Pixel

_PILOT_PIXELS = 400
_RUN = 16  # pixels that stay together, for the processor's caches
_BATCH_SECONDS = 0.03
_LARGEST_BATCH = 256
ROUNDING = 1e-6  # of a pixel's value: colours and BRDFs are in single precision
LOOSEST = 0.01  # a pixel whose integrals may be off by more than this share has no exact answer


class Solved(NamedTuple):
    """A row for each pixel that was asked for."""

    radiance: np.ndarray  # NaN where there is a doubt
    bound: np.ndarray
    doubts: np.ndarray
    shows: np.ndarray


def _run(job: np.ndarray, pixels: np.ndarray, threads: int, advance: Callable[[int], object]) -> None:
    """Batches are kept short, so that Ctrl-C and the progress bar are prompt."""
    lock = threading.Lock()
    taken = done = 0

    def work() -> None:
        nonlocal taken, done
        space = records(Workspace)
        size = 1
        while True:
            with lock:
                batch = pixels[taken : taken + size]
                taken += size
            if not len(batch):
                return
            started = time.perf_counter()
            exact_pixels(job, space, batch, len(batch))
            is_quick = time.perf_counter() - started < _BATCH_SECONDS
            size = min(2 * size, _LARGEST_BATCH) if is_quick else max(size // 4, 1)
            with lock:
                done += len(batch)

    with ThreadPoolExecutor(threads) as pool:
        try:
            running = {pool.submit(work) for _ in range(threads)}
            shown = 0
            while running:
                ended, running = wait(running, 0.1, FIRST_EXCEPTION)
                for each in ended:
                    each.result()
                latest = done
                advance(latest - shown)
                shown = latest
        finally:
            with lock:
                taken = len(pixels)


def _pixels(places: np.ndarray) -> np.ndarray:
    pixels = records(Pixel, len(places))
    pixels["row"], pixels["column"] = places.T
    return pixels


def _level(packed: PackedScene, places: np.ndarray, threads: int, settings: dict[str, Any]) -> float:
    """About the picture's mean. Were it 0, there would be no scale for the errors in the dark."""
    pilot = _pixels(places[np.random.default_rng(0).integers(len(places), size=_PILOT_PIXELS)])
    _run(packed.job(**settings | {"is_centred": True, "tolerance": 0.01}), pilot, threads, lambda _: None)
    values = np.nan_to_num(np.abs(pilot["value"]).max(axis=1), posinf=0)
    return float(np.minimum(values, np.quantile(values, 0.97) or np.inf).mean())  # a lamp in view would swamp it


def solve(
    packed: PackedScene,
    places: np.ndarray,
    *,
    tolerance: float,
    is_centred: bool,
    threads: int,
    cosine_law: int = REFLECTED,
    advance: Callable[[int], object] = lambda _: None,
) -> Solved:
    """`places` has each pixel's row and column. `advance` hears of the pixels done, in each pass."""
    # In a shuffled order, progress is steady.
    runs = np.random.default_rng(0).permutation(-(-len(places) // _RUN))
    order = (runs[:, None] * _RUN + np.arange(_RUN)).ravel()
    order = order[order < len(places)]
    solved = Solved(np.zeros((len(places), 3)), np.zeros(len(places)), *np.zeros((2, len(places)), np.int32))
    unsettled = np.zeros(len(places))
    for wavelengths, to_rgb in zip(packed.wavelengths, packed.to_rgb, strict=True):
        settings: dict[str, Any] = {"wavelengths": wavelengths, "cosine_law": cosine_law}
        level = _level(packed, places, threads, settings)
        pixels = _pixels(places[order])
        pixels["doubt"] = solved.doubts[order]
        _run(packed.job(**settings, level=level, tolerance=tolerance, is_centred=is_centred), pixels, threads, advance)
        gain = np.abs(to_rgb).sum(axis=0).max()
        rounding = ROUNDING * np.abs(pixels["value"]).max(axis=1)
        unsettled[order] += gain * pixels["error"]
        solved.radiance[order] += pixels["value"] @ to_rgb
        solved.bound[order] += gain * (pixels["error"] + pixels["edge_error"] + rounding)
        solved.doubts[order] = pixels["doubt"]
        solved.shows[order] |= pixels["shows"]
    sizes = np.abs(solved.radiance).max(axis=1)
    known = sizes[(solved.doubts == 0) & np.isfinite(sizes)]
    is_settled = unsettled <= max(LOOSEST, 10 * tolerance) * np.maximum(sizes, known.mean() if len(known) else 0)
    solved.doubts[~(is_settled & np.isfinite(sizes)) & (solved.doubts == 0)] = UNSETTLED
    solved.radiance[solved.doubts != 0] = np.nan
    solved.bound[solved.doubts != 0] = np.nan
    return solved
