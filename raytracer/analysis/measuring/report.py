"""What `measure` returns, and how it prints."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from brdf.colour import LUMINANCE
from raytracer.analysis.measuring.estimates import REPLICATES
from raytracer.analysis.report import MAX_ROWS_SHOWN, Report, Section, Table, percent
from raytracer.analysis.statistics import student_quantile
from raytracer.scene.loading import Scene

MAX_PLOTS = 12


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

    def _lines_and_grids(self) -> list[tuple[str, Any]]:
        description = self.scene.description
        return [each for each in zip(description.names("sensors"), description.sensors, strict=True) if each[1].shape]

    def sections(self) -> list[Section]:
        lux = self.lux
        exact = self.exact @ LUMINANCE
        summarised = [
            self.rows_of(name).ravel() for name, sensor in self._lines_and_grids() if math.prod(sensor.shape) > 40
        ]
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
        for name, _ in self._lines_and_grids():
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
        sensors = enumerate(self._lines_and_grids()[:MAX_PLOTS])
        return {f"{sensor.type}-{number}": partial(self._plot, name, sensor) for number, (name, sensor) in sensors}

    def _plot(self, name: str, sensor: Any) -> Any:
        from raytracer.analysis.measuring.plots import grid_figure, line_figure

        rows = self.rows_of(name)
        unit = self.scene.description.unit
        if sensor.type == "grid":
            return grid_figure(name, sensor, self.lux[rows], unit)
        along = np.linalg.norm(self.positions[rows] - sensor.start, axis=1)
        return line_figure(name, along, self.lux[rows], self.lux_error[rows], self.exact[rows] @ LUMINANCE, unit)
