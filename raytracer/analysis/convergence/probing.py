"""Choosing where to test a scene, and the true values there."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from raytracer.analysis import sampling
from raytracer.analysis.reference import NoReference, Reference
from raytracer.analysis.sampling import Probe
from raytracer.analysis.statistics import mean_and_error
from raytracer.errors import InputError
from raytracer.scene.loading import Scene

UNSHADOWED = "unshadowed"
PENUMBRA = "penumbra"
DARK = "no light"
LONG_RUN = "long run"
MAX_PIXELS = 64
_EACH_KIND = 6
_MAX_CANDIDATES = 400
BOUNCED_PATHS = 1 << 13  # of a long run
LONG_REPLICATES = 16


class Site(NamedTuple):
    """A probe, and the truth there."""

    probe: Probe
    group: str  # UNSHADOWED, PENUMBRA or DARK
    value: np.ndarray
    uncertainty: float
    method: str
    open_level: float  # its brightest channel if nothing cast shadows
    reason: str  # why there is no exact value, if there is none


def pixel_probes(scene: Scene, pixels: Sequence[Sequence[int]]) -> list[Probe]:
    image = scene.description.image
    if len(pixels) > MAX_PIXELS:
        raise InputError(f"{len(pixels)} pixels are past the limit of {MAX_PIXELS}")
    for x, y in pixels:
        if not (0 <= x < image.width and 0 <= y < image.height):
            raise InputError(f"pixel {x},{y} is outside the {image.width} × {image.height} image; count from 0,0")
    return [Probe(f"pixel {x},{y}", "ray", *sampling.camera_ray(scene, x + 0.5, y + 0.5)) for x, y in pixels]


def _spread(items: Sequence[int] | np.ndarray, most: int) -> list[int]:
    """At most `most` of them, from all along the list."""
    count = min(most, len(items))
    return [int(items[int((step + 0.5) * len(items) / count)]) for step in range(count)]


def _lattice(scene: Scene) -> list[Probe]:
    """Pixels all over the image, on a Fibonacci lattice so that no edge lines up with them."""
    image = scene.description.image
    steps = np.arange(_MAX_CANDIDATES) + 0.5
    places = np.column_stack([steps * 0.6180339887 % 1 * image.width, steps / _MAX_CANDIDATES * image.height])
    pixels = dict.fromkeys(map(tuple, places.astype(int).tolist()))
    return [pixel_probes(scene, [pixel])[0] for pixel in pixels]


def _with_exact_answer(probe: Probe, reference: Reference) -> Probe:
    """The ray; or, where only irradiance is known exactly, a meter on the surface that it meets."""
    try:
        probe.exact(reference)
    except NoReference:
        try:
            if hit := reference.world.cast(probe.position, probe.direction):
                normal = -hit.normal * np.sign(hit.normal @ probe.direction)
                meter = Probe(f"meter at {probe.name}", "meter", hit.position, normal)
                meter.exact(reference)
                return meter
        except NoReference:
            pass
    return probe


def _classify(scene: Scene, probes: list[Probe], seed: int, threads: int | None) -> tuple[np.ndarray, ...]:
    """Each probe's direct light, that without shadows, and how far inside any one light's penumbra it is (0 to ½)."""
    count = len(scene.description.lights)
    alone = [sampling.with_lights(scene, index) for index in range(count)] if 1 < count <= 8 else [scene]
    pairs = np.array([sampling.shadowed_and_open(each, probes, 1024, [seed, 1], threads) for each in alone]).max(axis=3)
    shares = pairs[:, 0] / np.maximum(pairs[:, 1], 1e-300)
    return *pairs.sum(axis=0), np.minimum(shares, 1 - shares).max(axis=0)


def choose_sites(
    scene: Scene, reference: Reference, pixels: Sequence[Sequence[int]] | None, seed: int, threads: int | None
) -> list[Site]:
    """All the `pixels`; or else a few of the sensors, or of the image's pixels, both in and out of penumbrae."""
    probes = pixel_probes(scene, pixels) if pixels else sampling.meters_of(scene)
    is_automatic = not probes
    probes = _lattice(scene) if is_automatic else [probes[i] for i in _spread(range(len(probes)), _MAX_CANDIDATES)]
    levels, open_levels, depths = _classify(scene, probes, seed, threads)
    if scene.description.render.bounces:
        bounced = sampling.sample(scene, probes, 64, 1, [seed, 2], per_path=1, threads=threads).max(axis=(1, 2))
        depths = np.where((levels == 0) & (bounced > 0), 0.5, depths)
        levels = np.maximum(levels, bounced)
        open_levels = np.maximum(open_levels, bounced)
    groups = np.where(levels <= 0, DARK, np.where(depths > 1e-5, PENUMBRA, UNSHADOWED))
    if not levels.max() > 0:
        names = ", ".join(probe.name for probe in probes[:4]) + ", …" * (len(probes) > 4)
        where = "anything that the camera sees" if is_automatic else f"any probe ({names})"
        cause = "all lie in full shadow" if open_levels.any() else "nothing there faces a light"
        raise InputError(f"{scene.source}: nothing to converge: no light reaches {where}: {cause}")
    chosen = list(range(len(probes)))
    if not pixels and (is_automatic or len(probes) > 16):
        bright = (groups == UNSHADOWED) & (levels > 0)
        bright &= levels >= np.quantile(levels[bright], 0.4) if bright.any() else False
        deep = (groups == PENUMBRA) & (depths >= 0.3 * depths.max())
        umbra = (groups == DARK) & (open_levels > 0)
        kinds = (bright, _EACH_KIND - 1), (deep, _EACH_KIND), (umbra, 1)
        chosen = [index for kind, most in kinds for index in _spread(np.flatnonzero(kind), most)]
        chosen = list(dict.fromkeys([int(levels.argmax()), *chosen]))  # the brightest may be a highlight
    sites = []
    for index in chosen:
        probe = probes[index]
        level = open_levels[index]
        if is_automatic and (probe := _with_exact_answer(probe, reference)).kind == "meter":
            level = _classify(scene, [probe], seed, threads)[1][0]
        sites.append(_site(scene, reference, probe, str(groups[index]), float(level), [seed, 3, index], threads))
    return sites


def _site(
    scene: Scene, reference: Reference, probe: Probe, group: str, level: float, seed: list[int], threads: int | None
) -> Site:
    try:
        return Site(probe, group, *probe.exact(reference), level, "")
    except NoReference as reason:
        count = BOUNCED_PATHS if scene.description.render.bounces else 1 << 16
        settings = {"sampler": "sobol", "light_sampling": "auto", "threads": threads}
        run = sampling.sample(
            scene, [probe], count, LONG_REPLICATES, seed, per_path=sampling.points_per_path(scene), **settings
        )
        mean, error = mean_and_error(run)
        return Site(probe, group, mean[0], float(error.max()), LONG_RUN, level, str(reason))
