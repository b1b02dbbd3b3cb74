"""Irradiance at a scene's sensors, with standard errors, beside the exact value where there is one."""

import json
import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from brdf.colour import LUMINANCE
from raytracer.analysis import sampling
from raytracer.analysis.reference import NoReference, Reference
from raytracer.analysis.reference.light import dimensions_of
from raytracer.analysis.reference.materials import is_spectral
from raytracer.analysis.report import MAX_ROWS_SHOWN, Report, Section, Table, percent
from raytracer.analysis.sampling import Probe, SceneLike
from raytracer.analysis.statistics import mean_and_error, student_quantile
from raytracer.errors import InputError
from raytracer.scene.loading import Scene, as_scene
from raytracer.scene.settings import MAX_SAMPLES

DIRECT_TARGET, BOUNCED_TARGET = 5e-4, 5e-3
TIME_LIMIT = 60.0
REPLICATES = 32
LEAST_SAMPLES = 256  # with fewer, every scramble may miss the same sliver of a light, and agree
MAX_PLOTS = 12
_WORK_AT_ONCE = 1 << 24  # light samples, about a second's worth


@dataclass(eq=False, repr=False)
class Measurement(Report):
    """One row for each meter. Colours are linear sRGB, on a last axis."""

    scene: Scene
    names: list[str]
    positions: np.ndarray
    normals: np.ndarray
    irradiance: np.ndarray
    standard_error: np.ndarray
    lux_error: np.ndarray
    samples: np.ndarray  # in each of the `REPLICATES` scrambles
    exact: np.ndarray  # NaN where none applies
    methods: list[str | None]
    target: float
    hit_time_limit: bool
    notes: list[str]

    @property
    def title(self) -> str:  # type: ignore[override]
        return f"Irradiance in {self.scene.name}"

    @property
    def lux(self) -> np.ndarray:
        return self.irradiance @ LUMINANCE

    @property
    def achieved(self) -> float:
        """The largest standard error, as a share of the brightest meter."""
        return float(self.standard_error.max() / (self.irradiance.max() or 1))

    def interval(self, confidence: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """The ends of each meter's confidence interval."""
        margin = student_quantile((1 + confidence) / 2, REPLICATES - 1) * self.standard_error
        return self.irradiance - margin, self.irradiance + margin

    def rows_of(self, sensor: str) -> np.ndarray:
        """The row numbers of a sensor's meters, in its shape: `m.lux[m.rows_of("desk")]` is a grid's map."""
        start = 0
        description = self.scene.description
        for name, each in zip(description.names("sensors"), description.sensors, strict=True):
            if name == sensor:
                return start + np.arange(math.prod(each.shape)).reshape(each.shape)
            start += math.prod(each.shape)
        raise KeyError(sensor)

    def to_dict(self) -> dict[str, Any]:
        columns = {
            "name": self.names,
            "position": self.positions.tolist(),
            "normal": self.normals.tolist(),
            "irradiance": self.irradiance.tolist(),
            "standard_error": self.standard_error.tolist(),
            "lux": self.lux.tolist(),
            "lux_standard_error": self.lux_error.tolist(),
            "exact": [
                value if method else None for value, method in zip(self.exact.tolist(), self.methods, strict=True)
            ],
            "exact_method": self.methods,
            "samples": (self.samples * REPLICATES).tolist(),
        }
        return {
            "bounces": self.scene.description.render.bounces,
            "hit_time_limit": self.hit_time_limit,
            "notes": self.notes,
            "sensors": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict()) + "\n"

    def headline(self) -> str:
        bounces = self.scene.description.render.bounces
        counted = f"Direct and indirect light (bounces: {bounces})" if bounces else "Direct light only (bounces: 0)"
        error = f"Standard errors are at most {percent(self.achieved)} of the brightest meter"
        stopped = f"; the time limit stopped sampling short of its aim, {percent(self.target)}"
        if self.achieved <= self.target:
            stopped = ", but the time limit stopped sampling so early that those in penumbrae may be understated"
        return f"{counted}. {error}{stopped if self.hit_time_limit else ''}."

    def _spreads(self) -> list[tuple[str, Any]]:
        description = self.scene.description
        return [each for each in zip(description.names("sensors"), description.sensors, strict=True) if each[1].shape]

    def sections(self) -> list[Section]:
        lux = self.lux
        exact = self.exact @ LUMINANCE
        summarised = [self.rows_of(name).ravel() for name, sensor in self._spreads() if math.prod(sensor.shape) > 40]
        listed = np.setdiff1d(np.arange(len(lux)), np.concatenate([[], *summarised]))
        rows = [
            [
                *(self.names[i], " ".join(f"{x:.4g}" for x in self.positions[i].round(12) + 0), lux[i]),
                *(f"{self.lux_error[i]:.2g}", exact[i] if self.methods[i] else None),
                *(f"{channel:.5g}" for channel in self.irradiance[i]),
            ]
            for i in listed[: MAX_ROWS_SHOWN + 1]
        ]
        columns = ["meter", "position", "lux", "± s.e.", "exact lux", "red", "green", "blue"]
        sections = [Section("Meters", table=Table(columns, rows, 2))] if rows else []
        summaries = []
        for name, _ in self._spreads():
            own = self.rows_of(name).ravel()
            values = lux[own]
            gaps = np.abs(lux[own] - exact[own])
            uniformity = f"{values.min() / values.mean():.3f}" if values.mean() > 0 else None
            furthest = None if np.isnan(gaps).all() else f"{np.nanmax(gaps):.2g}"
            summaries.append([name, len(own), values.min(), values.mean(), values.max(), uniformity, furthest])
        if summaries:
            columns = ["sensor", "meters", "min lux", "mean lux", "max lux", "min/mean", "furthest from exact"]
            pictures = [f"{name}.png" for name in self.plots()]
            sections.append(Section("Lines and grids", table=Table(columns, summaries), pictures=pictures))
        return sections + [Section("Notes", self.notes)] * bool(self.notes)

    def tables(self) -> dict[str, Table]:
        columns = ["name", "x", "y", "z", "normal_x", "normal_y", "normal_z", "lux", "lux_standard_error"]
        columns += [f"{what}_{c}" for what in ("irradiance", "standard_error", "exact") for c in "rgb"]
        blocks = (
            self.positions,
            self.normals,
            self.lux,
            self.lux_error,
            self.irradiance,
            self.standard_error,
            self.exact,
        )
        rows = [
            [name, *(None if math.isnan(x) else x for x in numbers), method]
            for name, numbers, method in zip(self.names, np.column_stack(blocks).tolist(), self.methods, strict=True)
        ]
        return {"sensors": Table([*columns, "exact_method"], rows)}

    def attachments(self) -> dict[str, bytes]:
        return {"sensors.json": self.to_json().encode()}

    def plots(self) -> dict[str, Callable[[], Any]]:
        spreads = enumerate(self._spreads()[:MAX_PLOTS])
        return {f"{sensor.type}-{number}": partial(self._plot, name, sensor) for number, (name, sensor) in spreads}

    def _plot(self, name: str, sensor: Any) -> Any:
        from matplotlib.ticker import MaxNLocator

        from raytracer.analysis import plotting

        rows = self.rows_of(name)
        unit = self.scene.description.unit
        lux = self.lux[rows]
        shape = np.clip(sensor.size[1] / (sensor.size[0] or 1), 0.35, 1.1) if sensor.type == "grid" else 0.5
        figure = plotting.new_figure(7, 5.4 * shape + 0.8)
        axes = figure.subplots()
        axes.set_title(f"{plotting.literal(name)}: {lux.min():.4g} to {lux.max():.4g} lux, mean {lux.mean():.4g}")
        if sensor.type == "line":
            along = np.linalg.norm(self.positions[rows] - sensor.start, axis=1)
            if any(self.methods[row] for row in rows):
                axes.plot(along, self.exact[rows] @ LUMINANCE, color="black", linewidth=0.9, label="exact")
            axes.errorbar(along, lux, 2 * self.lux_error[rows], fmt=".", color=plotting.BLUE, label="measured ± 2 s.e.")
            axes.set(xlabel=f"distance along the line ({unit})", ylabel="illuminance (lux)", ylim=(0, None))
            axes.legend()
            return figure
        width, height = (side or 1 for side in sensor.size)
        extent = -width / 2, width / 2, -height / 2, height / 2
        image = axes.imshow(lux.T, cmap="inferno", origin="lower", extent=extent, vmin=0, interpolation="nearest")
        if min(lux.shape) > 3 and np.ptp(lux) > 0.02 * lux.max():
            levels = [
                level for level in MaxNLocator(7).tick_values(lux.min(), lux.max()) if lux.min() < level < lux.max()
            ]
            inks = ["white" if level < 0.6 * lux.max() else "black" for level in levels]
            lines = axes.contour(lux.T, levels, origin="lower", extent=extent, colors=inks, linewidths=0.6)
            axes.clabel(lines, fontsize=7)
        x, y = (", ".join(f"{c:.2g}" for c in axis.round(9) + 0) for axis in sensor.axes[:2])
        axes.set(xlabel=f"from the centre along ({x}), {unit}", ylabel=f"along ({y}), {unit}")
        axes.grid(False)
        figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.035, 1)), label="illuminance (lux)")
        return figure


def measure(
    scene: SceneLike,
    *,
    error: float | None = None,
    time_limit: float = TIME_LIMIT,
    exact: bool = True,
    seed: int | None = None,
    threads: int | None = None,
) -> Measurement:
    """Read every sensor of a scene.

    Sampling goes on until each standard error is under `error`, a share of the brightest meter (0.05%, or 0.5% with
    bounces), or for `time_limit` seconds. Exact values get a third as long again.
    """
    scene = as_scene(scene)
    sampling.require_physical(scene, "measuring")
    if not (meters := sampling.meters_of(scene)):
        example = "sensors: [{name: desk, position: [0, 0.8, 0], normal: [0, 1, 0]}]"
        raise InputError(f"{scene.source}: has no sensors to measure; add some, such as `{example}`")
    settings = scene.settings(seed=seed)
    target = error if error is not None else BOUNCED_TARGET if settings.bounces else DIRECT_TARGET
    if not (0 < target < 1 and time_limit > 0):
        raise InputError("the error to reach must lie between 0 and 100%, and the time limit must be above 0")
    replicates, counts, grains, stopped = _sample_until(scene, meters, target, time_limit, settings.seed, threads)
    values, methods, notes = _exact_values(scene, meters if exact else [], len(meters), time_limit / 3)
    if not replicates.any():
        notes.append("Every meter reads 0: check that a light reaches them, and that each `normal` faces it.")
    mean, spread = mean_and_error(replicates)
    return Measurement(
        scene=scene,
        names=[meter.name for meter in meters],
        positions=np.array([meter.position for meter in meters]),
        normals=np.array([meter.direction for meter in meters]),
        irradiance=mean,
        standard_error=np.hypot(spread, grains),
        lux_error=np.hypot(mean_and_error(replicates @ LUMINANCE)[1], grains @ LUMINANCE),
        samples=counts,
        exact=values,
        methods=methods,
        target=target,
        hit_time_limit=stopped,
        notes=notes,
    )


def _sample_until(
    scene: Scene, meters: list[Probe], target: float, time_limit: float, seed: int, threads: int | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray, bool]:
    """Each pass starts afresh with four times the samples: pooling passes would slow Sobol's convergence.

    Gives the replicates, their sample counts, the grain, and whether time ran out. The grain is what one sample in a
    penumbra is worth: scrambles may all count the same number blocked, so their spread alone can be too small.
    """
    lights = scene.description.lights
    bounces = scene.description.render.bounces
    spectral = is_spectral(scene)
    cost = min(len(lights) + 1, 8) * (16 if bounces else 4 if spectral else 1) * REPLICATES
    is_sampled = any(dimensions_of(scene, light) and not getattr(light, "points", None) for light in lights)
    is_random = is_sampled or bounces or spectral or len(lights) > 8 or sampling.has_glowing_objects(scene)
    least = LEAST_SAMPLES // (4 if bounces else 1) if is_random else 1
    run = partial(sampling.sample, scene, per_path=1 if spectral or bounces else 64, threads=threads)
    run(meters[:1], 1, 1, [seed])  # compiling and building are not charged to the time limit
    started = time.monotonic()
    seconds_per_sample = 0.0
    count = least
    while count > 1 and count * cost * len(meters) > 4 * _WORK_AT_ONCE:
        count //= 4
    values = np.zeros((len(meters), REPLICATES, 3))
    counts = np.zeros(len(meters), int)
    unfinished = np.arange(len(meters))
    grains = np.zeros((len(meters), 3))
    while len(unfinished):
        step = max(1, _WORK_AT_ONCE // (count * cost))
        for start in range(0, len(unfinished), step):
            chunk = unfinished[start : start + step]
            now = time.monotonic()
            is_late = now + seconds_per_sample * count * len(chunk) > started + time_limit
            if counts[chunk].all() and (is_late or count > MAX_SAMPLES):
                return values, counts, grains, True
            read = partial(run, [meters[i] for i in chunk], count, REPLICATES, [seed, count, start])
            values[chunk] = read()
            grains[chunk] /= 4
            if is_sampled and scene.description.objects and not bounces and count <= least:
                seen, whole = values[chunk].mean(axis=1), read(shadows=False).mean(axis=1)
                grains[chunk] = whole * ((seen > 0) & (seen < whole * (1 - 1e-5))) / (count * REPLICATES)
            counts[chunk] = count
            seconds_per_sample = (time.monotonic() - now) / (count * len(chunk))
        mean, errors = mean_and_error(values)
        unfinished = np.flatnonzero(
            (np.hypot(errors, grains).max(axis=1) > target * np.abs(mean).max()) | (counts < least)
        )
        count *= 4
    return values, counts, grains, False


def _exact_values(
    scene: Scene, meters: list[Probe], rows: int, time_limit: float
) -> tuple[np.ndarray, list[str | None], list[str]]:
    values = np.full((rows, 3), np.nan)
    reasons = Counter[str]()
    methods: list[str | None] = [None] * rows
    reference = Reference(scene)
    deadline = time.monotonic() + time_limit
    try:
        if meters:
            reference.require()
    except NoReference as reason:
        return values, methods, [f"No exact values: {reason}."]
    sizes = [math.prod(sensor.shape) for sensor in scene.description.sensors]
    smallest_first = np.argsort(np.repeat(sizes, sizes), kind="stable")[: len(meters)]
    for done, row in enumerate(smallest_first):
        if time.monotonic() > deadline:
            reasons["their share of the time limit ran out"] = rows - done
            break
        try:
            values[row], _, methods[row] = meters[row].exact(reference)
        except NoReference as reason:
            reasons[str(reason)] += 1
    return (
        values,
        methods,
        [f"No exact value for {n:,} of {rows:,} meters: {why}." for why, n in reasons.most_common(5)],
    )
