"""How long the exact picture takes, and how near the renderer comes to it: `python benchmarks/exact.py [SCENE ...]`"""

import sys
from pathlib import Path

import numpy as np

import raytracer

SCENES = Path(__file__).parents[1] / "scenes"
USUAL = {
    SCENES / "studies/penumbra.yaml": {},
    SCENES / "studies/glossy-ball.yaml": {},
    SCENES / "lights/rectangle.yaml": {"image.width": 320, "image.height": 240},
}
SAMPLES = 64, 512, 2048


def main() -> None:
    for path, changes in (dict.fromkeys(sys.argv[1:], None) or USUAL).items():
        truth = raytracer.exact(raytracer.load_scene(path, changes))
        print(f"{truth.scene.name}: {truth}", flush=True)
        for samples in SAMPLES:
            apart = (raytracer.render(truth.scene, samples=samples).radiance - truth.radiance) / np.nanmean(
                truth.radiance
            )
            print(
                f"  {samples} samples: rms {np.sqrt(np.nanmean(apart**2)):.4%}, bias {np.nanmean(apart):+.5%}",
                flush=True,
            )


if __name__ == "__main__":
    main()
