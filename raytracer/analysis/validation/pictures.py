"""Whole pictures against exact ones. Adaptive sampling acts only there, and never on meters."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from raytracer.analysis import sampling
from raytracer.analysis.reference import Reference
from raytracer.analysis.reference.quadrature import gauss_square
from raytracer.analysis.statistics import compare
from raytracer.analysis.validation.checks import REPLICATES, TESTS, Bench, Check
from raytracer.analysis.validation.lights import BLOCKERS, MATERIALS, PANEL
from raytracer.rendering.images import render
from raytracer.scene.loading import Scene, scene_from_dict


def whole_renders(bench: Bench) -> Iterator[Check]:
    yield _penumbra(bench, "Lambertian", 16)
    yield _penumbra(bench, "Blinn", 4)
    yield _bounce_beside_a_partition(bench)


def from_above(x: float, elevation: float, height: float, side: int) -> dict[str, Any]:
    view = {"position": [x, elevation, 0], "look_at": [x, 0, 0], "up": [0, 0, -1], "height": height}
    return {"camera": {"type": "orthographic"} | view, "image": {"width": side, "height": side}}


def quarters(picture: np.ndarray) -> np.ndarray:
    half = len(picture) // 2
    return picture.reshape(2, half, 2, half, 3).mean(axis=(1, 3), dtype=float).reshape(4, 3)


def rendered_quarters(bench: Bench, scene: Scene, samples: int | None, replicates: int = REPLICATES) -> np.ndarray:
    bench.calls += 1
    seeds = [sampling.derived_seed(bench.seed, bench.calls, number) for number in range(replicates)]
    pictures = (render(scene, samples=samples, seed=seed, threads=bench.threads).radiance for seed in seeds)
    return np.stack([quarters(picture) for picture in pictures], axis=1)


def exact_picture(scene: Scene, order: int = 2) -> np.ndarray:
    """Each pixel by Gauss's rule, which suits a picture without hard edges."""
    reference = Reference(scene)
    image = scene.description.image
    nodes, weights = gauss_square(order)
    return np.array(
        [
            weights @ [reference.radiance(*sampling.camera_ray(scene, x + u, y + v)).value for u, v in nodes]
            for y, x in np.ndindex(image.height, image.width)
        ]
    ).reshape(image.height, image.width, 3)


def _penumbra(bench: Bench, material: str, side: int) -> Check:
    objects = [{"type": "plane", "material": MATERIALS[material]}, BLOCKERS[0]]
    scene = scene_from_dict(from_above(0.1, 0.05, 0.9 * side / 16, side) | {"lights": [PANEL], "objects": objects})
    truth = quarters(exact_picture(scene))
    for batches in (1, 4, 16):
        renders = rendered_quarters(bench, scene, None, REPLICATES * batches)
        comparison = compare(renders, truth, np.full(4, truth.max()), TESTS)
        check = Check("pictures", f"penumbra on {material}", "default render", comparison)
        if comparison.allowed.max() <= check.sharpness:
            break
    return check


def _bounce_beside_a_partition(bench: Bench) -> Check:
    """A level sun lights a two-coloured wall but no floor. A black partition hides each half from the other."""
    colours = np.array([(0.9, 0.6, 0.3), (0.2, 0.5, 0.8)])

    def upright(position: list[float], normal: list[int], size: list[int], colour: Any) -> dict[str, Any]:
        material = {"type": "lambertian", "diffuse": list(colour)}
        return {"type": "rectangle", "position": position, "normal": normal, "size": size, "material": material}

    objects = [
        {"type": "plane", "material": {"type": "lambertian", "diffuse": 1}},
        upright([0, 0.5, -0.5], [1, 0, 0], [1, 1], colours[0]),
        upright([0, 0.5, 0.5], [1, 0, 0], [1, 1], colours[1]),
        upright([1, 1, 0], [0, 0, 1], [2, 2], (0, 0, 0)),
    ]
    sun = {"type": "directional", "direction": [-1, 0, 0], "irradiance": np.pi}
    scene = scene_from_dict(
        from_above(0.45, 3, 0.8, 8) | {"render": {"bounces": 1}, "lights": [sun], "objects": objects}
    )

    steps = (np.arange(400) + 0.5) / 400
    x, z = np.meshgrid(0.05 + 0.8 * steps, 0.8 * steps - 0.4)
    slant = np.hypot(x, 1)
    # The form factor of a wall 1 high, from the nearest point of its foot to each end.
    ends = np.array([abs(z), 1 - abs(z)])
    factor = (np.arctan(ends / x) - x / slant * np.arctan(ends / slant)).sum(axis=0) / (2 * np.pi)
    truth = quarters(colours[(z > 0).astype(int)] * factor[..., None])
    comparison = bench.sharpened(partial(rendered_quarters, bench, scene), truth)
    return Check("pictures", "shared bounces beside a partition", "default", comparison)
