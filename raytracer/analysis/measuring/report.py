"""What `measure` returns, and how it prints."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from brdf.colour import LUMINANCE
from raytracer.analysis import sampling
from raytracer.analysis.measuring.aims import DIMMEST, Aim, levels_of
from raytracer.analysis.measuring.readings import REPLICATES, with_lux
from raytracer.analysis.report import MAX_ROWS_SHOWN, Report, Section, Table
from raytracer.analysis.statistics import student_quantile
from raytracer.analysis.wording import percent
from raytracer.scene.loading import Scene

MAX_PLOTS = 12


def _largest_shares(errors: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Of each row. An error of a level of 0 is an infinite share, unless it is 0 too."""
    with np.errstate(divide="ignore"):
        return np.divide(errors, levels, out=np.zeros_like(errors), where=errors > 0).max(axis=1)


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
    aim: Aim
    hit_time_limit: bool
    notes: list[str]

    @property
    def title(self) -> str:  # type: ignore[override]
        return f"Irradiance in {self.scene.name}"

    @property
    def lux(self) -> np.ndarray:
        return self.irradiance @ LUMINANCE

    @property
    def _errors(self) -> np.ndarray:
        return np.column_stack([self.standard_error, self.lux_error])

    @property
    def relative_error(self) -> np.ndarray:
        """Each meter's standard error, as a share of its own value or of a thousandth of the brightest, if more."""
        return _largest_shares(self._errors, levels_of(with_lux(self.irradiance)))

    @property
    def _times_aim(self) -> np.ndarray:
        return _largest_shares(self._errors, self.aim.tolerances(with_lux(self.irradiance)))

    @property
    def _is_dim(self) -> np.ndarray:
        levels = np.abs(self.irradiance).max(axis=1)
        return levels < DIMMEST * levels.max()

    @property
    def reached_aim(self) -> np.ndarray:
        """For each meter. One under a thousandth of the brightest need only meet the aim that is a share of that."""
        return np.where(self._is_dim, self._shares_of_brightest <= self.aim.of_brightest, self._times_aim <= 1)

    @property
    def _shares_of_brightest(self) -> np.ndarray:
        return _largest_shares(self._errors, levels_of(with_lux(self.irradiance)).max(axis=0))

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
        counted = (
            "Direct light, with that by way of mirrors and glass"
            if sampling.has_optics(self.scene)
            else "Direct light only"
        )
        counted = "Direct and indirect light" if bounces else counted
        return f"{counted} (bounces: {bounces}). {self._precision()}"

    def _precision(self) -> str:
        if not sampling.is_random(self.scene):
            return "Nothing was sampled, so the only error is rounding."
        if not self.irradiance.any():
            return f"No light was found. Standard errors, for what may be missed, reach {self.lux_error.max():.2g} lux."
        is_dim = self._is_dim
        reached = f"Standard errors are at most {percent(self.relative_error[~is_dim].max())} of each meter's own value"
        if is_dim.any():
            share = percent(self._shares_of_brightest[is_dim].max())
            reached += f", or {share} of the brightest for the {is_dim.sum():,} under a thousandth of it"
        return f"{reached}.{self._shortfall()}"

    def _shortfall(self) -> str:
        short = np.flatnonzero(~self.reached_aim)
        if not len(short):
            return ""
        times_aim = np.where(self._is_dim, self._shares_of_brightest / self.aim.of_brightest, self._times_aim)
        worst = int(times_aim.argmax())
        if self.hit_time_limit:
            cause = "the time limit stopped sampling"
        elif self.relative_error[worst] < 1.5 * sampling.rounding_of(self.scene):
            cause = "single precision allows no better"
        elif not self.irradiance[worst].any():
            cause = "the search for light there was given up"
        else:
            cause = "it was noisier than its pilot foresaw, and a smaller `error` takes more samples"
        aims = (
            f"{percent(self.aim.of_own_value)} of its own value and {percent(self.aim.of_brightest)} of the brightest"
        )
        return (
            f" {len(short):,} of {len(self.names):,} fell short of the aim for a meter, {aims}. The worst is "
            f"`{self.names[worst]}`, at {self.lux[worst]:.5g} ± {self.lux_error[worst]:.2g} lux: {cause}."
        )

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
        return line_figure(
            name, self.positions[rows], self.lux[rows], self.lux_error[rows], self.exact[rows] @ LUMINANCE, unit
        )
