"""Zemax and Radiant `.bsdf` text, whose angles are centred on the mirror direction."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from brdf.colour import observer
from brdf.directions import direction, spherical
from brdf.errors import BrdfError, LineError
from brdf.formats.numerals import to_numbers
from brdf.formats.pbrt import words_of
from brdf.models.measured import checked_axis, checked_values
from brdf.models.table import HALF_VECTOR, Table
from brdf.quadrature import light_cells
from brdf.tables import energy
from brdf.tables.layouts import half_vector_axes, held_above, nodes_of, to_directions

_SETTINGS = "source", "symmetry", "spectralcontent", "scattertype"
_AXES = {"SampleRotation": 360, "AngleOfIncidence": 90, "ScatterAzimuth": 360, "ScatterRadial": 180}
_LABELS = {"monochrome": ["Monochrome"], "xyz": ["TristimulusX", "TristimulusY", "TristimulusZ"]}
_WITHIN_REACH = 65  # degrees from the normal, or from the mirror direction, that any instrument covers
_RIM = 80  # degrees from the normal, beyond which most do not
_SAME_TOTAL = 0.05


def recognises(lines: list[str]) -> bool:
    opening = [word.lower() for word, _ in itertools.islice(words_of(lines), 8)]
    return len(set(opening[::2]) & set(_SETTINGS)) >= 2


class _Words:
    def __init__(self, lines: list[str]) -> None:
        self._words, self._lines = map(list, zip(*words_of(lines), strict=True))
        self._next = 0

    def take(self, count: int, what: str) -> slice:
        if self._next + count > len(self._words):
            raise LineError(self._lines[-1], f"the file is cut off, within {what}")
        self._next += count
        return slice(self._next - count, self._next)

    def word(self, what: str, *allowed: str) -> str:
        at = self.take(1, what).start
        if allowed and self._words[at].lower() not in map(str.lower, allowed):
            raise LineError(self._lines[at], f"expected {' or '.join(allowed)}, not {self._words[at][:40]!r}")
        return self._words[at].lower()

    def numbers(self, count: int, what: str) -> np.ndarray:
        span = self.take(count, what)
        return to_numbers(self._words[span], self._lines[span], f"a value of {what}")

    def axis(self, name: str, limit: float) -> np.ndarray:
        self.word("the header", name)
        count = max(int(self.numbers(1, name)[0]), 0)
        return checked_axis(name, self.numbers(count, name), -limit if name == "SampleRotation" else 0, limit)


@dataclass
class _Scatter:
    """f over rotation, incidence, azimuth and radial angle."""

    axes: list[np.ndarray]
    values: np.ndarray
    mirrored: bool
    known: np.ndarray  # the nodes that were measured

    def at(self, to_viewer: np.ndarray, to_light: np.ndarray) -> np.ndarray:
        incidence, rotation = spherical(to_light)
        axes = _mirror_frame(incidence, rotation)
        radial, azimuth = spherical(np.stack([np.vecdot(to_viewer, axis) for axis in axes], axis=-1))
        angles = rotation, incidence, 180 - np.abs(180 - azimuth) if self.mirrored else azimuth, radial
        nodes, weights = energy.corners(self.axes, angles, (True, False, not self.mirrored, False))
        return np.einsum("cn,cnk->nk", weights, self.values.reshape(-1, self.values.shape[-1])[nodes])

    def totals(self) -> np.ndarray:
        """The albedo for each incidence and channel, at the first rotation."""
        found = []
        for to_light in direction(self.axes[1], self.axes[0][0]):
            to_viewer, weights = light_cells(to_light, 96, 36)
            found.append(weights[weights > 0] @ self.at(to_viewer[weights > 0], to_light))
        return np.array(found)


def _mirror_frame(incidence: np.ndarray, rotation: np.ndarray) -> list[np.ndarray]:
    """Towards azimuth 0 (the normal's side), towards azimuth 90, and along the mirror direction."""
    return [direction(90 - incidence, rotation), direction(90, rotation + 90), direction(-incidence, rotation)]


def _scattered(rotation: np.ndarray, incidence: np.ndarray, azimuth: np.ndarray, radial: np.ndarray) -> np.ndarray:
    return np.einsum("a...x,...a->...x", _mirror_frame(incidence, rotation), direction(radial, azimuth))


def read(lines: list[str]) -> Table:
    words = _Words(lines)
    settings = {words.word("the header", *_SETTINGS): words.word("the header") for _ in _SETTINGS}
    if settings.get("scattertype") != "brdf":
        raise BrdfError("ScatterType must be BRDF: this library holds reflection, not transmission")
    if settings.get("spectralcontent") not in _LABELS:
        raise BrdfError("SpectralContent must be Monochrome or XYZ")
    if settings.get("symmetry") not in ("planesymmetrical", "asymmetrical", "asymmetrical4d"):
        raise BrdfError("Symmetry must be PlaneSymmetrical, Asymmetrical or Asymmetrical4D")
    axes = [words.axis(name, limit) for name, limit in _AXES.items()]
    claimed, values = _read_blocks(words, _LABELS[settings["spectralcontent"]], tuple(map(len, axes)))
    is_mirrored = settings["symmetry"] == "planesymmetrical"
    scatter, notices = _likeliest_reading(_readings(axes, values, is_mirrored), claimed)
    if values.shape[-1] == 3:
        scatter.values = scatter.values @ observer().xyz_to_rgb.T
    else:
        notices.append("the file is monochrome, so the surface is taken to be grey")

    new_axes = half_vector_axes(64, 1, 28, 48) if len(axes[0]) == 1 else half_vector_axes(32, 36, 14, 24)
    new_axes[0] = _fine_enough(new_axes[0], scatter.axes[3] / 2)
    new_axes[2] = _through_the_peaks(new_axes[2], scatter)
    rings = [held_above(ring.reshape(-1, 4), 89.5) for ring in nodes_of(new_axes)]
    resampled = np.array([scatter.at(*to_directions(ring, HALF_VECTOR)) for ring in rings])
    table, lowered = energy.conserving(Table(new_axes, resampled.reshape(*map(len, new_axes), -1), None, HALF_VECTOR))
    table.notices = (*notices, *lowered)
    table.facts = {"format": "Zemax", "measured θl": f"{axes[1][0]:g}° to {axes[1][-1]:g}°"}
    table.measured, table.measured_values = _measurements(scatter)
    return table


def _fine_enough(theta_h: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """Nodes for θh, with the file's own where those lie closer than they do."""
    is_close = np.diff(measured) < np.interp(measured[1:], theta_h[1:], np.diff(theta_h))
    return _joined(theta_h, np.union1d(measured[:-1][is_close], measured[1:][is_close]))


def _through_the_peaks(theta_d: np.ndarray, scatter: _Scatter) -> np.ndarray:
    """Nodes for θd, with each angle of incidence whose value in the mirror direction they would miss by 10%."""
    incidences = scatter.axes[1]
    peaks = np.abs(scatter.values[0, :, 0, 0]).sum(axis=-1)
    resampled = np.interp(incidences, theta_d, np.interp(theta_d, incidences, peaks))
    missed = incidences[np.abs(resampled - peaks) > 0.1 * peaks]
    return _joined(theta_d, missed)


def _joined(nodes: np.ndarray, more: np.ndarray) -> np.ndarray:
    """With at most three times as many again."""
    some = more[:: len(more) // (3 * len(nodes)) + 1]
    return np.unique(np.append(nodes, some).round(4)) if len(some) else nodes


def _read_blocks(words: _Words, labels: list[str], shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The total scatter that each block claims, and the values; both with the channels last."""
    totals, blocks = [], []
    for label in labels:
        words.word("the data", label)
        words.word("the data", "DataBegin")
        for _ in range(shape[0] * shape[1]):
            words.word("the data", "TIS")
            totals.append(words.numbers(1, "TIS"))
            blocks.append(words.numbers(shape[2] * shape[3], "the data"))
        words.word("the data", "DataEnd")
    values = checked_values("the values", np.reshape(blocks, (-1, *shape)))
    return np.moveaxis(np.reshape(totals, (-1, *shape[:2])), 0, -1), np.moveaxis(values, 0, -1)


def _readings(axes: list[np.ndarray], values: np.ndarray, mirrored: bool) -> Iterator[_Scatter]:
    """A zero means either "no light" or "not measured". These are the ways to tell which, the likeliest first."""
    rotation, incidence, azimuth, radial = np.moveaxis(nodes_of(axes), -1, 0)
    zeniths = spherical(_scattered(rotation, incidence, azimuth, radial))[0]
    is_lit = np.count_nonzero(values, axis=-1) > 0
    is_past_the_last = ~np.logical_or.accumulate(is_lit[..., ::-1], axis=-1)[..., ::-1]
    is_surely_dark = is_past_the_last & (zeniths < _WITHIN_REACH)
    is_dark_ring = is_past_the_last.all(axis=2, keepdims=True) & is_surely_dark.any(axis=2, keepdims=True)
    has_faded = is_past_the_last & is_surely_dark.any(axis=3, keepdims=True)
    has_faded |= np.logical_or.accumulate(is_dark_ring, axis=3)

    yield _dark_beyond(_filled(axes, values, mirrored, is_lit | has_faded))
    yield _dark_beyond(_filled(axes, values, mirrored, is_lit | has_faded | (zeniths < _RIM)))
    yield _filled(axes, values, mirrored, is_lit)


def _filled(axes: list[np.ndarray], values: np.ndarray, mirrored: bool, known: np.ndarray) -> _Scatter:
    """What is not known takes the last known value nearer the mirror direction, or else the first."""
    first = known.argmax(axis=-1)[..., None]
    source = np.maximum.accumulate(np.where(known, np.arange(known.shape[-1]), first), axis=-1)
    return _Scatter(axes, np.take_along_axis(values, source[..., None], axis=3), mirrored, known)


def _dark_beyond(scatter: _Scatter) -> _Scatter:
    """A table of a narrow cone ends where its light does."""
    radial = scatter.axes[3]
    if radial[-1] >= _WITHIN_REACH or len(radial) == 1:
        return scatter
    axes = [*scatter.axes[:3], np.append(radial, radial[-1] * 1.001 + 1e-3)]
    one_more = (0, 0), (0, 0), (0, 0), (0, 1)
    return _Scatter(
        axes, np.pad(scatter.values, (*one_more, (0, 0))), scatter.mirrored, np.pad(scatter.known, one_more)
    )


def _likeliest_reading(readings: Iterator[_Scatter], claimed: np.ndarray) -> tuple[_Scatter, list[str]]:
    """The first that agrees with the stated totals or, with a notice, the first of all."""
    channel = claimed.shape[-1] // 2
    stated = claimed[0, :, channel]
    rejected = []
    for scatter in readings:
        found = scatter.totals()[:, channel]
        mismatch = np.abs(found - stated) / np.maximum(np.maximum(found, stated), 1e-30)
        worst = mismatch.argmax()
        if mismatch[worst] < _SAME_TOTAL:
            return scatter, []
        notice = (
            f"at {scatter.axes[1][worst]:g}° the file states a total scatter (TIS) of {stated[worst]:.3g}, "
            f"but its table, with gaps filled, integrates to {found[worst]:.3g}; it was not rescaled"
        )
        rejected.append((scatter, [notice]))
    return rejected[0]


def _measurements(scatter: _Scatter) -> tuple[np.ndarray, np.ndarray]:
    """The plain angles of each, and its values."""
    rotation, incidence, azimuth, radial = nodes_of(scatter.axes)[scatter.known].T
    parts = []
    for side in (1, -1) if scatter.mirrored else (1,):
        to_viewer = _scattered(rotation, incidence, side * azimuth, radial)
        rows = np.column_stack([*spherical(to_viewer), incidence, rotation, scatter.values[scatter.known]])
        parts.append(rows[to_viewer[:, 2] >= 0])
    angles, values = np.hsplit(np.concatenate(parts).astype(np.float32), [4])
    return angles.copy(), values.copy()
