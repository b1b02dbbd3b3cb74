"""Choosing where to test a scene, and the true values there."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from raytracer.analysis import sampling
from raytracer.analysis.reference import NoReference, Reference
from raytracer.analysis.sampling import Probe
from raytracer.analysis.statistics import mean_and_error
from raytracer.errors import InputError
from raytracer.scene.loading import Scene
from raytracer.scene.settings import MAX_SAMPLES

UNSHADOWED = "unshadowed"
PENUMBRA = "penumbra"
DARK = "no light"
LONG_RUN = "long run"
MAX_PIXELS = 64
_EACH_KIND = 6
_MAX_CANDIDATES = 400
_SEARCH_PATHS = 1 << 16  # among all the candidates, for light that is not direct
_LONG_REPLICATES = 32


class Site(NamedTuple):
    """A probe, and the truth there."""

    probe: Probe
    group: str  # UNSHADOWED, PENUMBRA or DARK
    value: np.ndarray
    uncertainty: float
    method: str
    open_level: float  # its brightest channel if nothing cast shadows
    reason: str  # why there is no exact value, if there is none

    @property
    def level(self) -> float:
        """What its errors are shares of, in the test for bias."""
        return max(self.open_level, float(np.abs(self.value).max()))


def checked_pixels(pixels: Any) -> list[list[int]]:
    """One pair, or any number of them."""
    try:
        pairs = np.array([] if pixels is None else pixels, float)
    except (TypeError, ValueError):
        pairs = np.full(1, np.nan)
    if pairs.size and (pairs.ndim not in (1, 2) or pairs.shape[-1] != 2 or not np.array_equal(pairs, pairs.round())):
        raise InputError("pixels: give pairs of a column and a row, as in [(400, 240), (560, 300)]")
    return pairs.reshape(-1, 2).clip(-1e9, 1e9).astype(int).tolist()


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
    shares = pairs.min(axis=1) / np.maximum(pairs[:, 1], 1e-300)  # a caustic may outshine the open light
    return *pairs.sum(axis=0), np.minimum(shares, 1 - shares).max(axis=0)


def long_run_samples(scene: Scene, tested_samples: int) -> int:
    """Several times those of the runs that it judges, so that more samples always make the test sharper."""
    least = 1 << (17 if sampling.has_indirect_light(scene) else 20)
    return max(least, 1 << (4 * tested_samples - 1).bit_length())


def choose_sites(
    scene: Scene,
    reference: Reference,
    pixels: Sequence[Sequence[int]] | None,
    long_samples: int,
    seed: int,
    threads: int | None,
) -> list[Site]:
    """All the `pixels`; or else a few of the sensors, or of the image's pixels, both in and out of penumbrae."""
    probes = pixel_probes(scene, pixels) if pixels else sampling.meters_of(scene)
    is_automatic = not probes
    probes = _lattice(scene) if is_automatic else [probes[i] for i in _spread(range(len(probes)), _MAX_CANDIDATES)]
    levels, open_levels, depths = _classify(scene, probes, seed, threads)
    if sampling.has_indirect_light(scene):
        paths = _SEARCH_PATHS // len(probes)
        found = sampling.sample(scene, probes, paths, 1, [seed, 2], per_path=1, threads=threads).max(axis=(1, 2))
        depths = np.where((np.minimum(levels, open_levels) == 0) & (found > 0), 0.5, depths)
        levels = np.maximum(levels, found)
        open_levels = np.maximum(open_levels, found)
    groups = np.where(levels <= 0, DARK, np.where(depths > 1e-5, PENUMBRA, UNSHADOWED))
    if not levels.max() > 0:
        names = ", ".join(probe.name for probe in probes[:4]) + ", …" * (len(probes) > 4)
        where = "anything that the camera sees" if is_automatic else f"any probe ({names})"
        cause = "all lie in full shadow" if open_levels.any() else "nothing there faces a light"
        if sampling.has_indirect_light(scene):
            cause += f", and {_SEARCH_PATHS:,} paths found no light that was bounced, reflected or refracted"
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
        sites.append(_site(reference, probe, str(groups[index]), float(level)))
    return _with_long_runs(scene, sites, long_samples, seed, threads)


def _site(reference: Reference, probe: Probe, group: str, level: float) -> Site:
    """Without an exact answer, its value is left for a long run to find."""
    try:
        return Site(probe, group, *probe.exact(reference), level, "")
    except NoReference as reason:
        return Site(probe, group, np.full(3, np.nan), np.nan, LONG_RUN, level, str(reason))


def _with_long_runs(scene: Scene, sites: list[Site], samples: int, seed: int, threads: int | None) -> list[Site]:
    rows = [row for row, site in enumerate(sites) if site.method == LONG_RUN]
    probes = [sites[row].probe for row in rows]
    count = min(samples // _LONG_REPLICATES, MAX_SAMPLES)
    settings: dict[str, Any] = {"sampler": "sobol", "light_sampling": "auto", "threads": threads}
    per_path = sampling.points_per_path(scene)
    run = sampling.sample(scene, probes, count, samples // count, [seed, 3], per_path=per_path, **settings)
    completed = list(sites)
    for row, mean, error in zip(rows, *mean_and_error(run), strict=True):
        group = PENUMBRA if sites[row].group == DARK and mean.any() else sites[row].group
        completed[row] = sites[row]._replace(group=group, value=mean, uncertainty=float(error.max()))
    return completed
