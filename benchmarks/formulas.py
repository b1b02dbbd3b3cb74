"""Blinn typed as a formula, against the built-in one: the time to the same error, and the time to compile."""

import time
from pathlib import Path
from typing import Any

import numpy as np

import brdf
import raytracer

BLINN = "kd / pi + ks * (n + 2) * (n + 4) / (8 * pi * (2**(-n / 2) + n)) * dot(N, H)**n"
PANEL = {"type": "rectangle", "position": [-1, 3, -2], "look_at": [0, 0, 0], "size": [1.5, 1.5], "intensity": 20}
SKY = {"type": "environment", "file": str(Path(__file__).parents[1] / "scenes/assets/sky.hdr")}
LIGHTING: dict[str, dict[str, Any]] = {
    "point": {"lights": [{"type": "point", "position": [-1, 3, -2], "intensity": 20}]},
    "panel": {"lights": [PANEL]},
    "sky": {"lights": [SKY]},
    "2 bounces": {"lights": [PANEL], "render": {"bounces": 2}},
}
EXPONENTS = 20, 300, 5000
SAMPLES, SEEDS = 32, 6
RATE = 1.25  # variance falls about as time to this power: 1.5 for direct light, and 1 with bounces


def scene_with(material: brdf.Brdf, lighting: dict[str, Any]) -> raytracer.Scene:
    """Every surface has the material, which is the formula's worst case."""
    balls = [{"type": "sphere", "position": [x, 0.5, 0], "radius": 0.5, "material": material} for x in (-0.6, 0.6)]
    view = {"camera": {"position": [0, 1.8, 4], "fov": 30}, "image": {"width": 160, "height": 120}}
    return raytracer.load_scene(view | lighting | {"objects": [{"type": "plane", "material": material}, *balls]})


def seconds_and_variance(scene: raytracer.Scene) -> tuple[float, float]:
    raytracer.render(scene, samples=2)
    pictures, seconds = [], []
    for seed in range(SEEDS):
        started = time.perf_counter()
        pictures.append(raytracer.render(scene, samples=SAMPLES, seed=seed).radiance)
        seconds.append(time.perf_counter() - started)
    return min(seconds), float(np.mean(np.var(pictures, axis=0) / (np.mean(pictures, axis=0) ** 2 + 0.01)))


def main() -> None:
    brdf.Lambertian().albedo(0)
    started = time.perf_counter()
    brdf.Formula(BLINN, kd=0.5, ks=0.2, n=40).evaluate(0, 0, 0, 0)
    print(f"Compiling the formula took {time.perf_counter() - started:.3f} s.")
    print("Its time over the built-in one's, at equal error (and at equal samples):")
    diffuse = (0.4, 0.3, 0.2)
    for name, lighting in LIGHTING.items():
        cells = []
        for exponent in EXPONENTS:
            models = brdf.Formula(BLINN, kd=diffuse, ks=0.3, n=exponent), brdf.Blinn(diffuse, 0.3, exponent)
            slower, noisier = np.divide(*(seconds_and_variance(scene_with(model, lighting)) for model in models))
            cells.append(f"n = {exponent}: {slower * noisier ** (1 / RATE):.2f} ({slower:.2f})")
        print(f"{name:10}", *cells, sep="   ", flush=True)


if __name__ == "__main__":
    main()
