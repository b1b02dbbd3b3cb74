"""What the picture would be, had its renderer made one of the usual mistakes in lighting."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from raytracer.analysis import sampling
from raytracer.analysis.comparing.mistakes import Mistake
from raytracer.analysis.exact.lighting.receiver import FROM_BEHIND, REFLECTED, WITHOUT_COSINE
from raytracer.analysis.exact.packing.scenes import PackedScene
from raytracer.analysis.exact.solving import solve
from raytracer.errors import InputError
from raytracer.scene.loading import Scene

_TOLERANCE = 0.01
NO_COSINE = Mistake("cosine", "The cosine at the surface is dropped: multiply each light by N·L.")
NO_LIGHT_COSINE = Mistake("cosine", "The cosine at the light is dropped: a panel dims as it is seen aslant.")
ONE_COSINE = Mistake("cosine", "A cosine is dropped: there is one at the surface, N·L, and one at a panel.")
NO_FALLOFF = Mistake("inverse_square", "The 1/r² is dropped: divide each light by the square of its distance.")
LINEAR_FALLOFF = Mistake("inverse_square", "Light falls off as 1/r, where it should be 1/r².")
NO_SHADOWS = Mistake("shadows", "The shadows are missing.")
LIT_FROM_BEHIND = Mistake("light_behind", "A light behind a surface lights it: use max(N·L, 0), not |N·L|.")
DARKENED_FROM_BEHIND = Mistake("light_behind", "A light behind a surface darkens it: use max(N·L, 0), not N·L.")


def mistaken_pictures(
    scene: Scene, places: np.ndarray, right: np.ndarray, is_centred: bool, threads: int
) -> Iterator[tuple[list[Mistake], np.ndarray]]:
    """Each at these rows and columns, where the exact picture is `right`. It stands in where they have no answer."""

    def picture(changed: Scene, law: int = REFLECTED) -> np.ndarray:
        options: dict[str, Any] = {"tolerance": _TOLERANCE, "is_centred": is_centred, "threads": threads}
        radiance = solve(PackedScene(changed), places, cosine_law=law, **options).radiance
        return np.where(np.isnan(radiance), right if law != FROM_BEHIND else 0, radiance)

    yield [NO_COSINE], picture(scene, WITHOUT_COSINE)
    lights: Any = scene.description.lights
    panels = [hasattr(light, "emission") and not (light.pattern or getattr(light, "ies", None)) for light in lights]
    local = [hasattr(light, "falloff") for light in lights]
    for mistake, chosen, keys in (
        (NO_LIGHT_COSINE, panels, {"emission": "uniform"}),
        (NO_FALLOFF, local, {"falloff": "none"}),
        (LINEAR_FALLOFF, local, {"falloff": {"constant": 0, "linear": 1}}),
    ):
        if any(chosen):
            with suppress(InputError):
                yield [mistake], picture(sampling.with_some_lights(scene, chosen, **keys))
    unshadowed = picture(scene.changed({"render.shadows": False}))
    only_lights = sampling.with_lights(scene, visible=False).changed({"ambient": None, "image.background": None})
    behind = picture(only_lights, FROM_BEHIND)
    for mistakes, front in ([], right), ([NO_SHADOWS], unshadowed):
        if mistakes:
            yield mistakes, front
        yield [LIT_FROM_BEHIND, *mistakes], front + behind
        yield [DARKENED_FROM_BEHIND, *mistakes], front - behind
