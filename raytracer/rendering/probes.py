"""Light at chosen points and along chosen rays, from the estimator that makes the pictures."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from rayjit.memory import records
from raytracer.errors import warn_if_dropped
from raytracer.rendering.caustic_plans import lost_share, probe_fields
from raytracer.rendering.kernel import Probe
from raytracer.rendering.order import block_for
from raytracer.rendering.preparation import prepare
from raytracer.rendering.sums import Pixel
from raytracer.rendering.workers import Threads, divide
from raytracer.scene.loading import Scene
from raytracer.shading import paths
from raytracer.threads import thread_count

_KINDS = {"ray": paths.RAY, "meter": paths.METER, "texel": paths.TEXEL}


def share_lost_at(scene: Scene, positions: np.ndarray, normals: np.ndarray, threads: int | None) -> float:
    """Of the light that mirrors and glass bring near these meters, what comes by chains too long to follow."""
    threads = thread_count(threads)
    return lost_share(prepare(scene, threads, np.column_stack([positions, normals])), scene.settings(), threads)


def estimate(
    scene: Scene,
    positions: ArrayLike,
    directions: ArrayLike,
    *,
    kind: Literal["meter", "ray", "texel"] = "meter",
    replicates: int = 1,
    threads: int | None = None,
    **overrides: Any,
) -> np.ndarray:
    """Independent estimates, of shape (probes, replicates, 3), each from `samples` paths of `light_samples` sources.

    A meter gives the irradiance about its direction, and a ray its radiance. A texel is a ray that gives what a white
    matte surface would reflect where it lands, without ambient light. Other keywords override the scene's `render`
    block.
    """
    settings = scene.settings(**{"samples": 1} | overrides)
    threads = thread_count(threads)
    points = np.reshape(positions, (-1, 3)).astype(float)
    towards = np.broadcast_to(np.reshape(directions, (-1, 3)), points.shape)
    if not len(points):
        return np.zeros((0, replicates, 3))
    towards = towards / np.linalg.norm(towards, axis=1, keepdims=True)
    prepared = prepare(scene, threads, np.column_stack([points, towards]) if kind == "meter" else None)
    probes = records(Probe, len(points))
    pixels = records(Pixel, len(points) * replicates)
    probes["position"][:, :3] = prepared.space.points(points)
    probes["direction"][:, :3] = towards
    samples = settings.samples or 1
    pixels["goal"] = samples
    pixels["light_samples"] = settings.light_samples or 1
    fields = probe_fields(prepared, settings, samples, threads) | {
        "probes": probes,
        "probe_kind": _KINDS[kind],
        "replicates": replicates,
        "block": (block := block_for(len(pixels))),
        "order": None,
    }
    workers = Threads(fields, threads)
    layers = np.zeros((len(pixels), 0, 3))
    count = workers.task_count(samples * len(pixels))
    tasks = divide(pixels, layers, pixels["goal"], np.ones(len(pixels)), block, count)
    warn_if_dropped(workers.run(tasks, lambda: False).dropped_samples)
    return pixels["total"].reshape(-1, replicates, 3) * ((np.pi if kind == "meter" else 1) / samples)
