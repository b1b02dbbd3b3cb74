"""Why a meter reads 0."""

import numpy as np

from raytracer.analysis import sampling
from raytracer.analysis.measuring.open_light import open_light
from raytracer.analysis.sampling import Probe
from raytracer.scene.loading import Scene

_MORE_BOUNCES = 8
_TRIAL_PATHS = 1 << 14  # shared among the dark meters
_LEAST_TRIAL_PATHS = 16


def notes_on_darkness(
    scene: Scene, meters: list[Probe], readings: np.ndarray, seed: int, threads: int | None
) -> list[str]:
    """One note for each cause."""
    dark = [meters[row] for row in np.flatnonzero(~readings.any(axis=1))]
    if not dark:
        return []
    if not (scene.description.lights or sampling.has_glowing_objects(scene)):
        return ["Every meter reads 0: the scene has no lights, and nothing in it glows."]
    light = open_light(scene, dark, seed, threads)
    causes = np.select(
        [light.facing.any(axis=1), light.turned.any(axis=1)],
        ["in shadow, since objects block the direct light", "facing away from the lights; check the `normal`"],
        "no light shines straight that way; check each light's place, aim and strength",
    )
    notes = []
    for cause in np.unique(causes):
        alike = [dark[row] for row in np.flatnonzero(causes == cause)]
        note = f"{_subject(alike, len(meters))} 0: {cause}."
        if sampling.has_optics(scene):
            note += " No light was found by way of mirrors or glass either."
        if _finds_bounced_light(scene, alike, seed, threads):
            advice = "allow more time, or raise" if scene.description.render.bounces else "raise"
            note += f" Only bounced light could reach there; to count it, {advice} `render.bounces`."
        notes.append(note)
    return notes


def _subject(dark: list[Probe], total: int) -> str:
    if len(dark) == 1:
        return f"`{dark[0].name}` reads"
    return "Every meter reads" if len(dark) == total else f"`{dark[0].name}` and {len(dark) - 1:,} more read"


def _finds_bounced_light(scene: Scene, dark: list[Probe], seed: int, threads: int | None) -> bool:
    bounces = scene.description.render.bounces
    if bounces == "unlimited" or not scene.description.objects:
        return False
    tried = dark[:: 1 + len(dark) * _LEAST_TRIAL_PATHS // _TRIAL_PATHS]
    paths = _TRIAL_PATHS // len(tried)
    more = min(bounces + _MORE_BOUNCES, 1_000_000)
    return bool(sampling.sample(scene, tried, paths, 1, [seed], per_path=1, bounces=more, threads=threads).any())
